//===- TensorMap.h - Descriptors for tensor copies ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TENSORMAP_H
#define STREAMEXECUTOR_TENSORMAP_H

#include "streamexecutor-c/TensorMap.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/detail/Counted.h"
#include "streamexecutor/detail/Structs.h"
#include "streamexecutor/detail/TensorElements.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <string>

namespace streamexecutor {

/// A plain value of 128 bytes, which owns nothing. A launch that is given it as
/// an argument counts as a use of the tensor's buffer, as one that is given a
/// raw pointer does. One that finds it in memory does not.
struct TensorMap : SE_TensorMap {};

enum class TensorElement : SE_TensorElement {
  UInt8 = SE_TENSOR_UINT8,
  UInt16 = SE_TENSOR_UINT16,
  UInt32 = SE_TENSOR_UINT32,
  Int32 = SE_TENSOR_INT32,
  UInt64 = SE_TENSOR_UINT64,
  Int64 = SE_TENSOR_INT64,
  Float16 = SE_TENSOR_FLOAT16,
  Float32 = SE_TENSOR_FLOAT32,
  Float64 = SE_TENSOR_FLOAT64,
  BFloat16 = SE_TENSOR_BFLOAT16,
  /// A reduction flushes subnormal numbers to zero.
  Float32FTZ = SE_TENSOR_FLOAT32_FTZ,
  /// Floats that a load rounds to tf32.
  TFloat32 = SE_TENSOR_TFLOAT32,
  TFloat32FTZ = SE_TENSOR_TFLOAT32_FTZ,
};

/// The size of a group of channels, in a layout such as NC/8HWC8.
enum class TensorInterleave : SE_TensorInterleave {
  None = SE_INTERLEAVE_NONE,
  Bytes16 = SE_INTERLEAVE_16_BYTES,
  Bytes32 = SE_INTERLEAVE_32_BYTES,
};

/// The span within which 16-byte chunks are permuted in shared memory.
enum class TensorSwizzle : SE_TensorSwizzle {
  None = SE_SWIZZLE_NONE,
  Bytes32 = SE_SWIZZLE_32_BYTES,
  Bytes64 = SE_SWIZZLE_64_BYTES,
  Bytes128 = SE_SWIZZLE_128_BYTES,
};

/// How much the L2 cache fetches at once. It never changes a result.
enum class L2Promotion : SE_L2Promotion {
  None = SE_PROMOTE_NONE,
  Bytes64 = SE_PROMOTE_64_BYTES,
  Bytes128 = SE_PROMOTE_128_BYTES,
  Bytes256 = SE_PROMOTE_256_BYTES,
};

/// What a load gives for an element that is outside the tensor.
enum class TensorFill : SE_TensorFill {
  Zero = SE_FILL_ZERO,
  NaN = SE_FILL_NAN,
};

/// A tensor in global memory, and how its parts lie in shared memory. Each list
/// starts with the innermost dimension. Device::createTensorMap() checks it.
class TensorLayout {
public:
  /// Each copy moves a \p Box of elements.
  static TensorLayout tiled(TensorElement Element,
                            llvm::ArrayRef<uint64_t> Extents,
                            llvm::ArrayRef<uint32_t> Box) {
    TensorLayout Result(SE_TENSOR_TILED, Element, Extents);
    Result.setList("Box", Result.Fields.Box, Box);
    return Result;
  }

  /// Each copy moves some channels of a run of pixels. The corners say how far
  /// the first and the last pixel of a run may lie past the image's own, in
  /// each dimension but the first and the last.
  static TensorLayout im2col(TensorElement Element,
                             llvm::ArrayRef<uint64_t> Extents,
                             llvm::ArrayRef<int32_t> LowerCorner,
                             llvm::ArrayRef<int32_t> UpperCorner,
                             uint32_t ChannelsPerPixel,
                             uint32_t PixelsPerColumn) {
    TensorLayout Result(SE_TENSOR_IM2COL, Element, Extents);
    Result.setList("LowerCorner", Result.Fields.LowerCorner, LowerCorner);
    Result.setList("UpperCorner", Result.Fields.UpperCorner, UpperCorner);
    Result.Fields.ChannelsPerPixel = ChannelsPerPixel;
    Result.Fields.PixelsPerColumn = PixelsPerColumn;
    return Result;
  }

  /// The bytes between neighbours, in each dimension but the first. Without
  /// this, the tensor has no gaps. An interleaved tensor needs this.
  TensorLayout &setStrides(llvm::ArrayRef<uint64_t> Bytes) {
    HasStrides = true;
    return setList("Strides", Fields.Strides, Bytes);
  }
  /// Has a copy take every Nth element.
  TensorLayout &setElementStrides(llvm::ArrayRef<uint32_t> Steps) {
    return setList("ElementStrides", Fields.ElementStrides, Steps);
  }
  TensorLayout &setInterleave(TensorInterleave Interleave) {
    Fields.Interleave = static_cast<SE_TensorInterleave>(Interleave);
    return *this;
  }
  TensorLayout &setSwizzle(TensorSwizzle Swizzle) {
    Fields.Swizzle = static_cast<SE_TensorSwizzle>(Swizzle);
    return *this;
  }
  TensorLayout &setL2Promotion(L2Promotion Promotion) {
    Fields.L2Promotion = static_cast<SE_L2Promotion>(Promotion);
    return *this;
  }
  TensorLayout &setFill(TensorFill Fill) {
    Fields.Fill = static_cast<SE_TensorFill>(Fill);
    return *this;
  }

  /// The layout as the C API takes it.
  SE_TensorLayout describe() const {
    SE_TensorLayout Result = Fields;
    uint64_t Bytes = detail::getTensorElementBytes(Fields.Element);
    for (size_t I = 0; !HasStrides && I + 1 < SE_MAX_TENSOR_RANK; ++I)
      Result.Strides[I] = Bytes =
          llvm::SaturatingMultiply(Bytes, Fields.Extents[I]);
    return Result;
  }

private:
  friend class Device;

  TensorLayout(SE_TensorMode Mode, TensorElement Element,
               llvm::ArrayRef<uint64_t> Extents) {
    Fields.Mode = Mode;
    Fields.Element = static_cast<SE_TensorElement>(Element);
    Fields.Rank = Extents.size();
    setList("Extents", Fields.Extents, Extents);
  }

  /// A list is as much shorter than the rank as its array is than the longest.
  template <typename T, size_t Size>
  TensorLayout &setList(const char *Name, T (&To)[Size],
                        llvm::ArrayRef<T> From) {
    std::copy_n(From.begin(), std::min(From.size(), Size), To);
    // The runtime reports a rank that is too low for the list.
    constexpr size_t Fewer = SE_MAX_TENSOR_RANK - Size;
    if (Fields.Rank >= Fewer && From.size() != Fields.Rank - Fewer)
      Misuse = (Twine(Name) + " has " + Twine(From.size()) +
                " entries, but a tensor of rank " + Twine(Fields.Rank) +
                " needs " + Twine(Fields.Rank - Fewer))
                   .str();
    return *this;
  }

  Expected<TensorMap> encode(se_device *Dev, const se_memory &Memory,
                             SourceLocation Where) const {
    constexpr const char *Operation = "createTensorMap";
    auto Refuse = [&](const std::string &Cause) {
      return make_error(
          {ErrorKind::InvalidArgument, Cause, Operation, "", Where});
    };
    if (!Misuse.empty())
      return Refuse(Misuse);
    if (Fields.Interleave && !HasStrides)
      return Refuse("Strides must be set, since Interleave is");
    const SE_TensorLayout Layout = describe();
    return detail::ask<TensorMap>(
        Operation, Where, se_tensor_map_create_in_range, Dev, &Memory, &Layout);
  }

  SE_TensorLayout Fields = detail::makeStruct<SE_TensorLayout>();
  bool HasStrides = false;
  /// Set if a list had the wrong length, which Fields cannot show.
  std::string Misuse;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_TENSORMAP_H
