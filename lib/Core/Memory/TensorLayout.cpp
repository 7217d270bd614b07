//===- TensorLayout.cpp - The rules of a tensor map -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/TensorLayout.h"
#include "Support/Errors.h"
#include "streamexecutor/detail/Structs.h"
#include "streamexecutor/detail/TensorElements.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace streamexecutor::detail {

template <typename T>
static Error checkField(const Twine &Name, T Value, int64_t Min, int64_t Max) {
  if (Value >= static_cast<T>(Min) && Value <= static_cast<T>(Max))
    return Error::success();
  return invalidArgument("{0} is {1}, but must be from {2} to {3}", Name.str(),
                         Value, Min, Max);
}

template <typename T>
static Error checkEntries(const char *Name, const T *Values, uint32_t Count,
                          int64_t Min, int64_t Max) {
  for (uint32_t I = 0; I < Count; ++I)
    if (Error E =
            checkField(Twine(Name) + "[" + Twine(I) + "]", Values[I], Min, Max))
      return E;
  return Error::success();
}

/// Checks the fields that say how the others are read.
static Error checkKinds(const SE_TensorLayout &L) {
  const struct {
    const char *Name;
    uint32_t Value, Min, Max;
  } Fields[] = {{"Mode", L.Mode, 0, SE_TENSOR_IM2COL},
                {"Element", L.Element, 0, SE_TENSOR_TFLOAT32_FTZ},
                {"Rank", L.Rank, 1, SE_MAX_TENSOR_RANK},
                {"Interleave", L.Interleave, 0, SE_INTERLEAVE_32_BYTES},
                {"Swizzle", L.Swizzle, 0, SE_SWIZZLE_128_BYTES},
                {"L2Promotion", L.L2Promotion, 0, SE_PROMOTE_256_BYTES},
                {"Fill", L.Fill, 0, SE_FILL_NAN}};
  for (const auto &[Name, Value, Min, Max] : Fields)
    if (Error E = checkField(Name, Value, Min, Max))
      return E;
  if (L.Rank < 3 && (L.Mode == SE_TENSOR_IM2COL || L.Interleave))
    return invalidArgument("Rank is {0}, but {1} needs at least 3", L.Rank,
                           L.Interleave ? "an interleaved tensor" : "im2col");
  if (L.Fill == SE_FILL_NAN && L.Element < SE_TENSOR_FLOAT16)
    return invalidArgument("Fill is NaN, but Element is an integer type");
  return Error::success();
}

static SE_TensorLayout normalize(const SE_TensorLayout &Given) {
  auto L = makeStruct<SE_TensorLayout>();
  L.Element = Given.Element;
  L.Rank = Given.Rank;
  L.Interleave = Given.Interleave;
  L.Swizzle = Given.Swizzle;
  L.L2Promotion = Given.L2Promotion;
  L.Fill = Given.Fill;
  L.Mode = Given.Mode;
  std::copy_n(Given.Extents, L.Rank, L.Extents);
  for (uint32_t I = 1; I < L.Rank; ++I)
    L.Strides[I - 1] = Given.Strides[I - 1];
  for (uint32_t I = 0; I < L.Rank; ++I)
    L.ElementStrides[I] = std::max(Given.ElementStrides[I], 1U);
  if (!L.Interleave)
    L.ElementStrides[0] = 1;
  if (L.Mode == SE_TENSOR_TILED) {
    std::copy_n(Given.Box, L.Rank, L.Box);
    return L;
  }
  std::copy_n(Given.LowerCorner, L.Rank - 2, L.LowerCorner);
  std::copy_n(Given.UpperCorner, L.Rank - 2, L.UpperCorner);
  L.ChannelsPerPixel = Given.ChannelsPerPixel;
  L.PixelsPerColumn = Given.PixelsPerColumn;
  return L;
}

/// The size of what the innermost dimension counts: an element, or a pixel's
/// group of channels.
static uint32_t getUnitBytes(const SE_TensorLayout &L) {
  return L.Interleave ? 8 << L.Interleave : getTensorElementBytes(L.Element);
}

/// Checks how the tensor lies in global memory.
static Error checkTensor(const SE_TensorLayout &L, const SE_Memory &Memory) {
  if (Error E = checkEntries("Extents", L.Extents, L.Rank, 1, int64_t(1) << 32))
    return E;
  if (Error E =
          checkEntries("Strides", L.Strides, L.Rank - 1, 0, llvm::maxUIntN(40)))
    return E;
  const unsigned Alignment = L.Interleave == SE_INTERLEAVE_32_BYTES ? 32 : 16;
  uint64_t Span = L.Extents[0] * getUnitBytes(L);
  for (uint32_t I = 0; I + 1 < L.Rank; ++I) {
    if (L.Strides[I] % Alignment)
      return invalidArgument(
          "Strides[{0}] is {1}, but must be a multiple of {2} bytes", I,
          L.Strides[I], Alignment);
    Span =
        llvm::SaturatingMultiplyAdd(L.Strides[I], L.Extents[I + 1] - 1, Span);
  }
  if (Span > Memory.Bytes)
    return invalidArgument(
        "Extents and Strides span {0} bytes, but the memory has only {1}", Span,
        Memory.Bytes);
  if (!Memory.Handle)
    return invalidArgument("the tensor's address is null");
  if (reinterpret_cast<uintptr_t>(Memory.Handle) % Alignment)
    return invalidArgument(
        "the tensor's address is {0}, but must be aligned to {1} bytes",
        Memory.Handle, Alignment);
  return Error::success();
}

/// Checks one row in shared memory, whose \p Elements the field \p Name gives.
static Error checkRow(const SE_TensorLayout &L, const char *Name,
                      uint32_t Elements) {
  const uint32_t Bytes = Elements * getTensorElementBytes(L.Element);
  if (Bytes % 16)
    return invalidArgument(
        "{0} is {1}, which makes {2} bytes, but must make a multiple of 16",
        Name, Elements, Bytes);
  if (const uint32_t Span = 16 << L.Swizzle;
      L.Swizzle && !L.Interleave && Bytes > Span)
    return invalidArgument("{0} is {1}, which makes {2} bytes, but must not "
                           "exceed the {3} of Swizzle",
                           Name, Elements, Bytes, Span);
  return Error::success();
}

static Error checkBox(const SE_TensorLayout &L) {
  if (Error E = checkEntries("Box", L.Box, L.Rank, 1, 256))
    return E;
  return checkRow(L, "Box[0]", L.Box[0]);
}

static Error checkColumn(const SE_TensorLayout &L) {
  // A corner's offsets share 16 bits.
  const uint32_t Count = L.Rank - 2, Bits = 16 / Count;
  for (const auto &[Name, Corner] : {std::pair("LowerCorner", L.LowerCorner),
                                     std::pair("UpperCorner", L.UpperCorner)})
    if (Error E = checkEntries(Name, Corner, Count, llvm::minIntN(Bits),
                               llvm::maxIntN(Bits)))
      return E;
  for (uint32_t I = 0, Dimension = !L.Interleave; I < Count; ++I, ++Dimension)
    if (static_cast<int64_t>(L.Extents[Dimension]) + L.UpperCorner[I] <=
        L.LowerCorner[I])
      return invalidArgument("LowerCorner[{0}] and UpperCorner[{0}] leave no "
                             "pixel of the {1} in Extents[{2}]",
                             I, L.Extents[Dimension], Dimension);
  if (Error E = checkField("PixelsPerColumn", L.PixelsPerColumn, 1, 1024))
    return E;
  if (Error E = checkField("ChannelsPerPixel", L.ChannelsPerPixel, 1, 256))
    return E;
  return checkRow(L, "ChannelsPerPixel", L.ChannelsPerPixel);
}

/// The size of a copy, if it is made of groups of channels or else of elements.
static uint64_t getCopyBytes(const SE_TensorLayout &L, bool InGroups) {
  uint64_t Bytes =
      InGroups ? getUnitBytes(L) : getTensorElementBytes(L.Element);
  if (L.Mode == SE_TENSOR_IM2COL)
    return Bytes * L.PixelsPerColumn * (InGroups ? 1 : L.ChannelsPerPixel);
  for (uint32_t I = 0; I < L.Rank; ++I)
    if (!InGroups || I + 2 != L.Rank)
      Bytes *= llvm::divideCeil(L.Box[I], L.ElementStrides[I]);
  return Bytes;
}

static Error checkFitsInShared(const SE_TensorLayout &L, uint32_t SharedBytes) {
  const bool IsTiled = L.Mode == SE_TENSOR_TILED;
  // The driver counts in elements, even where the GPU moves groups.
  const uint64_t Bytes =
      std::max(getCopyBytes(L, false), getCopyBytes(L, L.Interleave));
  if (Bytes <= SharedBytes)
    return Error::success();
  return invalidArgument(
      "{0} makes a copy of {1} bytes, but a block's shared memory has only {2}",
      IsTiled ? "Box" : "PixelsPerColumn", Bytes, SharedBytes);
}

Expected<SE_TensorLayout> checkTensorLayout(const SE_TensorLayout &Given,
                                            const SE_Memory &Memory,
                                            const SE_DeviceProperties &Device) {
  if (Error E = checkKinds(Given))
    return E;
  SE_TensorLayout L = normalize(Given);
  if (Error E = checkTensor(L, Memory))
    return E;
  if (Error E = checkEntries("ElementStrides", L.ElementStrides, L.Rank, 1, 8))
    return E;
  if (Error E = L.Mode == SE_TENSOR_TILED ? checkBox(L) : checkColumn(L))
    return E;
  if (Error E = checkFitsInShared(L, Device.MaxSharedBytesPerBlock))
    return E;
  return L;
}

} // namespace streamexecutor::detail
