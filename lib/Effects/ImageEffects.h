//===- ImageEffects.h - What the kernels of an image may touch --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_EFFECTS_IMAGEEFFECTS_H
#define STREAMEXECUTOR_LIB_EFFECTS_IMAGEEFFECTS_H

#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <memory>

namespace streamexecutor {

/// What code shows of the memory that a kernel touches.
struct KernelEffects {
  enum ReachTy : uint8_t {
    /// It is proved to keep to its buffers, and to reading variables.
    Buffers,
    /// Its code was not read, so it may follow any pointer that it is given.
    Arguments,
    /// It may touch memory that no argument shows.
    Anything
  };
  ReachTy Reach = Anything;
  /// One bit for each parameter, set for a buffer that it may write.
  llvm::SmallBitVector Written;
  /// For each parameter, the size of the floats that are all that the code is
  /// seen to access through it, or zero. It may be empty.
  llvm::SmallVector<uint8_t, 16> FloatBytes = {};
};

/// Reads code of any format, as far as that can be read. Not thread-safe.
class ImageEffects {
public:
  /// \p Bytes must outlive this. It is empty for code that has no image.
  ImageEffects(SE_ImageFormat Format, llvm::StringRef Bytes,
               const SE_DeviceProperties &Device);
  ~ImageEffects();

  /// \p IsBuffer has one bit for each parameter, set where a launch passes a
  /// buffer.
  KernelEffects find(llvm::StringRef Kernel,
                     const llvm::SmallBitVector &IsBuffer);

private:
  struct ReadPTX;

  /// Null unless the code is PTX that parses.
  std::unique_ptr<ReadPTX> PTX;
  /// That of every kernel of any other code.
  KernelEffects::ReachTy Reach = KernelEffects::Anything;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_EFFECTS_IMAGEEFFECTS_H
