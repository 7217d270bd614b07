//===- ImageEffects.cpp - What the kernels of an image may touch ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Effects/ImageEffects.h"
#include "Image/Image.h"
#include "PTX/Effects.h"

using llvm::StringRef;

namespace streamexecutor {

struct ImageEffects::ReadPTX {
  explicit ReadPTX(ptx::Module Parsed) : Parsed(std::move(Parsed)) {}

  const ptx::Module Parsed;
  ptx::EffectFinder Finder{Parsed};
};

/// Whether code that is not read has none of the names by which it could print,
/// write a variable of its module, or find a pointer in a constant one.
static bool keepsToArguments(SE_ImageFormat Format, StringRef Bytes) {
  if (Format == SE_IMAGE_NATIVE_KERNEL || Bytes.contains("printf"))
    return false;
  return Format != SE_IMAGE_CUDA_BINARY ||
         (!Bytes.empty() && !Bytes.contains(".nv.global") &&
          !Bytes.contains(".nv.constant3"));
}

ImageEffects::ImageEffects(SE_ImageFormat Format, StringRef Bytes,
                           const SE_DeviceProperties &Device) {
  const auto Code = llvm::expectedToOptional(selectCode(Format, Bytes, Device));
  if (!Code)
    return;
  if (Code->Format != SE_IMAGE_PTX) {
    if (keepsToArguments(Code->Format, Code->Bytes))
      Reach = KernelEffects::Arguments;
  } else if (auto Parsed = llvm::expectedToOptional(
                 ptx::parseModule(trimText(Code->Bytes)))) {
    PTX = std::make_unique<ReadPTX>(std::move(*Parsed));
  }
}

ImageEffects::~ImageEffects() = default;

KernelEffects ImageEffects::find(StringRef Kernel,
                                 const llvm::SmallBitVector &IsBuffer) {
  if (!PTX)
    return {Reach, IsBuffer};
  ptx::Effects Found = PTX->Finder.find(Kernel, IsBuffer);
  return {Found.IsUnknown ? KernelEffects::Anything : KernelEffects::Buffers,
          std::move(Found.Written), std::move(Found.FloatBytes)};
}

} // namespace streamexecutor
