//===- DLPack.h - Sharing tensors with no copy ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This needs dlpack/dlpack.h, from 0.6 on. From DLPack 1.0 on, each function
/// also takes or gives a DLManagedTensorVersioned.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DLPACK_H
#define STREAMEXECUTOR_DLPACK_H

#include "streamexecutor/detail/Native.h"

#include <dlpack/dlpack.h>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace streamexecutor {

/// T's type in DLPack. Specialize it for a type of your own, such as a half.
/// A type that is not what its Value says is refused at run time. So is x86's
/// long double, since kDLFloat stands for the IEEE format of that many bits.
template <typename T> struct DLPackType {
  static_assert(std::is_arithmetic_v<T>, "specialize DLPackType for this type");
  /// DLPack 0.8 gave bool the code 6.
  static constexpr uint8_t Code = std::is_same_v<std::remove_cv_t<T>, bool> ? 6
                                  : std::is_floating_point_v<T> ? int{kDLFloat}
                                  : std::is_signed_v<T>         ? int{kDLInt}
                                                                : int{kDLUInt};
  static constexpr DLDataType Value = {Code, sizeof(T) * 8, 1};
};

namespace detail {

inline DLDevice getDLDevice(const DeviceProperties &Properties) {
  const auto Type = static_cast<DLDeviceType>(Properties.DLPackDeviceType);
  return {Type, Type == kDLCPU ? 0 : static_cast<int>(Properties.Ordinal)};
}

inline std::string describe(DLDataType Type) {
  return ("(code " + Twine(unsigned{Type.code}) + ", " +
          Twine(unsigned{Type.bits}) + " bits, " + Twine(unsigned{Type.lanes}) +
          " lanes)")
      .str();
}

inline std::string describe(DLDevice Place) {
  return ("DLPack device " + Twine(Place.device_id) + " of type " +
          Twine(int{Place.device_type}))
      .str();
}

/// Whether \p Dev can use memory at \p Place. Pinned and managed memory belongs
/// to no one GPU: the CPU and all of its vendor's GPUs can use it.
inline bool canUse(DLDevice Dev, DLDevice Place) {
  switch (Place.device_type) {
  case kDLCUDAHost:
  case kDLCUDAManaged:
    return Dev.device_type == kDLCPU || Dev.device_type == kDLCUDA;
  case kDLROCMHost:
    return Dev.device_type == kDLCPU || Dev.device_type == kDLROCM;
  default:
    return Dev.device_type == Place.device_type &&
           Dev.device_id == Place.device_id;
  }
}

/// The significand's bits in the IEEE format of \p Bits, or zero if it has
/// none.
constexpr int getIEEEPrecision(unsigned Bits) {
  return Bits == 16    ? 11
         : Bits == 32  ? 24
         : Bits == 64  ? 53
         : Bits == 128 ? 113
                       : 0;
}

/// Returns T's type in DLPack, unless another library would misread a T by it.
template <typename T>
Expected<DLDataType> getDLDataType(const char *Operation,
                                   SourceLocation Where) {
  const DLDataType Type = DLPackType<T>::Value;
  auto Refuse = [&](const Twine &Cause) {
    return make_error(
        {ErrorKind::InvalidArgument,
         ("the elements are not DLPack's " + describe(Type) + ": " + Cause)
             .str(),
         Operation, "", Where});
  };
  if (const size_t Bytes = (size_t{Type.bits} * Type.lanes + 7) / 8;
      Bytes != sizeof(T))
    return Refuse("they have " + Twine(sizeof(T)) + " bytes, not " +
                  Twine(Bytes));
  if constexpr (std::is_floating_point_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (Type.code == kDLFloat && Limits::is_specialized &&
        Limits::digits != getIEEEPrecision(Type.bits))
      return Refuse("their significand of " + Twine(Limits::digits) +
                    " bits is not that of the IEEE format");
  }
  return Type;
}

/// The product of the extents. It is SIZE_MAX if it overflows, or if an extent
/// is negative.
inline size_t countElements(llvm::ArrayRef<int64_t> Shape) {
  size_t Count = 1;
  for (const int64_t Extent : Shape) {
    if (Extent < 0)
      return SIZE_MAX;
    Count = Extent ? countBytes(Count, Extent) : 0;
  }
  return Count;
}

/// Returns the tensor's element count, or why it cannot be a buffer.
inline Expected<size_t> checkTensor(const DLTensor &Tensor, const Device &Dev,
                                    DLDataType Type, size_t Alignment,
                                    SourceLocation Where) {
  auto Refuse = [&](ErrorKind Kind, const Twine &Cause) {
    return make_error({Kind, Cause.str(), "fromDLPack", "", Where});
  };
  const DLDevice Ours = getDLDevice(Dev.getProperties());
  if (!canUse(Ours, Tensor.device))
    return Refuse(ErrorKind::DeviceMismatch,
                  "the tensor is on " + describe(Tensor.device) + ", but " +
                      Dev.getName() + " is " + describe(Ours));
  if (describe(Tensor.dtype) != describe(Type))
    return Refuse(ErrorKind::InvalidArgument,
                  "the tensor's elements are " + describe(Tensor.dtype) +
                      ", but the buffer's are " + describe(Type));
  const size_t Count = Tensor.ndim < 0 || (Tensor.ndim && !Tensor.shape)
                           ? SIZE_MAX
                           : countElements({Tensor.shape, size_t(Tensor.ndim)});
  if (Count > INT64_MAX)
    return Refuse(ErrorKind::InvalidArgument,
                  "the tensor's shape is missing, negative or too large");
  if (Count && (reinterpret_cast<uintptr_t>(Tensor.data) + Tensor.byte_offset) %
                   Alignment)
    return Refuse(ErrorKind::InvalidArgument,
                  "the tensor's data is not aligned to " + Twine(Alignment) +
                      " bytes");

  int64_t Dense = 1;
  for (int I = Tensor.ndim - 1; I >= 0 && Count && Tensor.strides; --I) {
    if (Tensor.shape[I] != 1 && Tensor.strides[I] != Dense)
      return Refuse(ErrorKind::InvalidArgument,
                    "the tensor is not contiguous: dimension " + Twine(I) +
                        " has stride " + Twine(Tensor.strides[I]) + ", not " +
                        Twine(Dense));
    Dense *= Tensor.shape[I];
  }
  return Count;
}

template <typename ManagedT, typename = void>
constexpr bool IsVersioned = false;
template <typename ManagedT>
constexpr bool IsVersioned<ManagedT, std::void_t<decltype(ManagedT::version)>> =
    true;

constexpr uint32_t DLPackMajorVersion = 1;
constexpr uint64_t DLPackReadOnly = 1;

} // namespace detail

/// Views a contiguous tensor on \p Dev as a buffer. On success the buffer owns
/// \p Tensor, and deletes it once no work uses it; on failure the caller still
/// does. The producer's own work on the tensor must be done, or ordered.
///
/// A tensor in CUDA's pinned or managed memory counts as being on every CUDA
/// device, and on every device that runs on the CPU.
template <typename T, typename ManagedT>
Expected<GlobalDeviceMemory<T>>
fromDLPack(const Device &Dev, ManagedT *Tensor,
           SourceLocation Where = SourceLocation::current()) {
  auto Refuse = [&](const Twine &Cause) {
    return make_error(
        {ErrorKind::InvalidArgument, Cause.str(), "fromDLPack", "", Where});
  };
  if (!Tensor)
    return Refuse("the tensor is null");
  if constexpr (detail::IsVersioned<ManagedT>) {
    if (Tensor->version.major != detail::DLPackMajorVersion)
      return Refuse("the tensor is of DLPack version " +
                    Twine(Tensor->version.major) + ", not 1");
    if (!std::is_const_v<T> && (Tensor->flags & detail::DLPackReadOnly))
      return Refuse("the tensor is read-only, so its buffer must be const");
  }
  Expected<DLDataType> Type =
      detail::getDLDataType<std::remove_const_t<T>>("fromDLPack", Where);
  if (!Type)
    return Type.takeError();
  const DLTensor &View = Tensor->dl_tensor;
  Expected<size_t> Count =
      detail::checkTensor(View, Dev, *Type, alignof(T), Where);
  if (!Count)
    return Count.takeError();
  auto Release = [Tensor] {
    if (Tensor->deleter)
      Tensor->deleter(Tensor);
  };
  return detail::borrowMemory<T>(nullptr, toC(Dev), View.data, View.byte_offset,
                                 *Count, Release, Where);
}

/// Waits for the work queued on a buffer or a slice, and describes it as a
/// row-major tensor, by default of one dimension. The tensor keeps the memory
/// alive until its deleter is called. As DLPack asks, an empty one has null for
/// its data.
template <typename ManagedT = DLManagedTensor, typename T>
Expected<ManagedT *>
toDLPack(const detail::DeviceRange<T> &Memory,
         llvm::ArrayRef<int64_t> Shape = {},
         SourceLocation Where = SourceLocation::current()) {
  Expected<DLDataType> Type =
      detail::getDLDataType<std::remove_const_t<T>>("toDLPack", Where);
  if (!Type)
    return Type.takeError();
  Expected<Device> Dev = detail::create<Device, se_device>(
      "toDLPack", Where, se_memory_wait, &detail::getRange(Memory));
  if (!Dev)
    return Dev.takeError();
  if (!Dev->getProperties().DLPackDeviceType)
    return make_error({ErrorKind::Unsupported,
                       "DLPack has no device type for " + Dev->getName(),
                       "toDLPack", "", Where});

  struct Holder {
    ManagedT Tensor = {};
    detail::OwnedMemory Range;
    std::vector<int64_t> Shape, Strides;
  };
  auto Held = std::make_unique<Holder>();
  Held->Range = detail::getRange(Memory);
  Held->Shape = Shape;
  if (Shape.empty())
    Held->Shape.push_back(Memory.getElementCount());
  if (const size_t Count = detail::countElements(Held->Shape);
      Count != Memory.getElementCount())
    return make_error(
        {ErrorKind::InvalidArgument,
         ("the shape has " + Twine(Count) + " elements, but the memory has " +
          Twine(Memory.getElementCount()))
             .str(),
         "toDLPack", "", Where});
  Held->Strides.assign(Held->Shape.size(), 1);
  for (size_t I = Held->Shape.size() - 1; I > 0 && Memory.getElementCount();
       --I)
    Held->Strides[I - 1] = Held->Strides[I] * Held->Shape[I];

  const SE_Memory View =
      Memory.getElementCount() ? Held->Range.view : SE_Memory{};
  Held->Range.exposeHandle();
  ManagedT &Tensor = Held->Tensor;
  Tensor.dl_tensor = {View.Handle,
                      detail::getDLDevice(Dev->getProperties()),
                      static_cast<int>(Held->Shape.size()),
                      *Type,
                      Held->Shape.data(),
                      Held->Strides.data(),
                      View.Offset};
  if constexpr (detail::IsVersioned<ManagedT>) {
    Tensor.version = {detail::DLPackMajorVersion, 0};
    Tensor.flags = std::is_const_v<T> ? detail::DLPackReadOnly : 0;
  }
  Tensor.deleter = [](ManagedT *Self) {
    delete static_cast<Holder *>(Self->manager_ctx);
  };
  Tensor.manager_ctx = Held.release();
  return &Tensor;
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DLPACK_H
