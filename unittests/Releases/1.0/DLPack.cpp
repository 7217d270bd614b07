//===- DLPack.cpp - Tensors out and in again ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: dlpack PLATFORM
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/DLPack.h"
#include "Check.h"

namespace {

struct Half {
  uint16_t Bits;
};

#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION >= 1
using VersionedTensor = DLManagedTensorVersioned;
#else
/// As DLPack 1.0 declares it.
struct VersionedTensor {
  struct {
    uint32_t major, minor;
  } version;
  void *manager_ctx;
  void (*deleter)(VersionedTensor *);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

} // namespace

template <> struct se::DLPackType<Half> {
  static constexpr DLDataType Value = {kDLFloat, 16, 1};
};

static_assert(se::DLPackType<int>::Code == kDLInt &&
              se::DLPackType<double>::Value.bits == 64);

int main(int Count, char **Arguments) {
  check(Count == 2);
  const se::Device Dev = openDevice(Arguments[1]);
  se::Stream S = se::getOrDie(Dev.createStream());

  // The tensor keeps its memory alive.
  DLManagedTensor *Matrix =
      se::getOrDie(se::toDLPack(upload(Dev, Ints{1, 2, 3, 4, 5, 6}), {2, 3}));
  const DLTensor &View = Matrix->dl_tensor;
  check(View.ndim == 2 && View.shape[1] == 3 && View.dtype.code == kDLInt);
  check(static_cast<uint32_t>(View.device.device_type) ==
        Dev.getProperties().DLPackDeviceType);
  check(fails(se::fromDLPack<float>(Dev, Matrix),
              se::ErrorKind::InvalidArgument));

  // Another library's tensor is deleted once no work uses it.
  bool IsDeleted = false;
  DLManagedTensor Theirs = {View, &IsDeleted, [](DLManagedTensor *Self) {
                              *static_cast<bool *>(Self->manager_ctx) = true;
                            }};
  finish(S.thenFill(
      se::getOrDie(se::fromDLPack<int>(Dev, &Theirs)).asSlice().slice(4), 9));
  check(IsDeleted);
  const se::GlobalDeviceMemory<int> Owner =
      se::getOrDie(se::fromDLPack<int>(Dev, Matrix));
  check(download(Dev, Owner) == Ints{1, 2, 3, 4, 9, 9});

  const se::GlobalDeviceMemorySlice<const int> Constant(Owner, 3, 2);
  VersionedTensor *ReadOnly =
      se::getOrDie(se::toDLPack<VersionedTensor>(Constant));
  check(ReadOnly->version.major == 1 && ReadOnly->dl_tensor.ndim == 1);
  check(fails(se::fromDLPack<int>(Dev, ReadOnly),
              se::ErrorKind::InvalidArgument));
  check(download(Dev, se::getOrDie(se::fromDLPack<const int>(Dev, ReadOnly))) ==
        Ints{4, 9});

  DLManagedTensor *Halves =
      se::getOrDie(se::toDLPack(se::getOrDie(S.allocate<Half>(8))));
  check(Halves->dl_tensor.dtype.code == kDLFloat &&
        Halves->dl_tensor.dtype.bits == 16);
  Halves->deleter(Halves);
}
