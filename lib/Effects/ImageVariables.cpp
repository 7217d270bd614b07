//===- ImageVariables.cpp - The variables that code defines ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Effects/ImageVariables.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "PTX/Module.h"

using llvm::StringRef;

namespace streamexecutor {

/// Whether a body may declare a variable that outlasts a launch. As a modifier,
/// the state space touches the word before it.
static bool mayDeclareLasting(StringRef Body) {
  for (size_t At = Body.find(".global"); At != StringRef::npos;
       At = Body.find(".global", At + 1))
    if (!isalnum(static_cast<unsigned char>(Body[At - 1])))
      return true;
  return false;
}

ImageVariables findVariables(const ptx::Module &Parsed) {
  ImageVariables Found;
  Found.IsComplete = llvm::none_of(Parsed.Functions, [](const auto &F) {
    return mayDeclareLasting(F.Body);
  });
  Found.MayHaveGlobals = !Found.IsComplete;
  for (const ptx::Variable &V : Parsed.Variables) {
    Found.MayHaveGlobals |= V.Where == ptx::Space::Global;
    if (!V.isLasting() || V.Element.isOpaque())
      continue;
    if (V.NameCount)
      Found.IsComplete = false;
    else
      Found.Named.push_back({V.Name.str(), V.Where == ptx::Space::Constant});
  }
  return Found;
}

static ImageVariables findInCubin(StringRef Cubin) {
  const auto Symbols = listCubinSymbols(Cubin);
  if (!Symbols)
    return {};
  ImageVariables Found = {{}, /*IsComplete=*/true, /*MayHaveGlobals=*/false};
  for (const CubinSymbol &Each : *Symbols) {
    Found.MayHaveGlobals |= Each.Kind == CubinSymbol::GlobalVariable;
    if (Each.Kind != CubinSymbol::Other)
      Found.Named.push_back(
          {Each.Name.str(), Each.Kind == CubinSymbol::ConstantVariable});
  }
  return Found;
}

ImageVariables findVariables(SE_ImageFormat Format, StringRef Bytes,
                             const SE_DeviceProperties &Device) {
  const auto Code = llvm::expectedToOptional(selectCode(Format, Bytes, Device));
  if (Code && Code->Format == SE_IMAGE_CUDA_BINARY)
    return findInCubin(Code->Bytes);
  if (!Code || Code->Format != SE_IMAGE_PTX)
    return {};
  const auto Parsed =
      llvm::expectedToOptional(ptx::parseModule(trimText(Code->Bytes)));
  return Parsed ? findVariables(*Parsed) : ImageVariables();
}

} // namespace streamexecutor
