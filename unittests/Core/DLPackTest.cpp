//===- DLPackTest.cpp - Tensors in and out --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#if __has_include(<dlpack/dlpack.h>)

#include "streamexecutor/DLPack.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

class DLPack : public testing::Test {
protected:
  DLPack() {
    Tensor.dl_tensor = {Values,  {kDLCPU, 0},  2, {kDLFloat, 32, 1}, Shape,
                        Strides, sizeof(float)};
    Tensor.manager_ctx = &Deletions;
    Tensor.deleter = [](DLManagedTensor *Self) {
      ++*static_cast<int *>(Self->manager_ctx);
    };
  }

  const Device Dev =
      must(must(PlatformManager::getPlatformByName("host"))->getDevice(0));
  float Values[7] = {};
  int64_t Shape[2] = {2, 3}, Strides[2] = {3, 1};
  int Deletions = 0;
  DLManagedTensor Tensor = {};
};

TEST_F(DLPack, ImportIsDeletedAfterItsWork) {
  Stream S = must(Dev.createStream());
  Gate Closed(S);
  S.thenFill(must(fromDLPack<float>(Dev, &Tensor)), 2);
  EXPECT_EQ(Deletions, 0);
  Closed.open();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Deletions, 1);
  EXPECT_EQ(std::vector(Values, Values + 7),
            (std::vector<float>{0, 2, 2, 2, 2, 2, 2}));
}

TEST_F(DLPack, ImportIsChecked) {
  EXPECT_FAILURE(fromDLPack<int>(Dev, &Tensor), InvalidArgument, "code 2",
                 "code 0");
  Strides[0] = 4;
  EXPECT_FAILURE(fromDLPack<float>(Dev, &Tensor), InvalidArgument,
                 "not contiguous", "stride 4");
  Shape[0] = -1;
  EXPECT_FAILURE(fromDLPack<float>(Dev, &Tensor), InvalidArgument, "negative");
  Tensor.dl_tensor.device.device_type = kDLCUDA;
  EXPECT_FAILURE(fromDLPack<float>(Dev, &Tensor), DeviceMismatch, "type 2",
                 "type 1");
  EXPECT_EQ(Deletions, 0);
}

#if DLPACK_MAJOR_VERSION >= 1
using VersionedTensor = DLManagedTensorVersioned;
#else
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

TEST_F(DLPack, VersionedTensorMayBeReadOnly) {
  const GlobalDeviceMemorySlice<const int> Constant =
      upload(Dev, makeSequence<int>(8));
  VersionedTensor *Exported = must(toDLPack<VersionedTensor>(Constant));
  EXPECT_FAILURE(fromDLPack<int>(Dev, Exported), InvalidArgument, "read-only");
  ++Exported->version.major;
  EXPECT_FAILURE(fromDLPack<const int>(Dev, Exported), InvalidArgument,
                 "version 2");
  --Exported->version.major;
  EXPECT_EQ(must(fromDLPack<const int>(Dev, Exported)).getElementCount(), 8U);
}

TEST_F(DLPack, ExportKeepsItsMemory) {
  auto Memory = upload(Dev, makeSequence<int>(8));
  EXPECT_FAILURE(toDLPack(Memory, {3, 3}), InvalidArgument, "9 elements",
                 "has 8");
  DLManagedTensor *Exported = must(toDLPack(Memory.asSlice().slice(2), {3, 2}));
  EXPECT_EQ(Exported->dl_tensor.data,
            static_cast<const int *>(Memory.getHandle()) + 2);
  EXPECT_EQ(Exported->dl_tensor.strides[0], 2);
  Memory = {};
  EXPECT_EQ(download(Dev, must(fromDLPack<int>(Dev, Exported))),
            makeSequence<int>(6, 2));
}

} // namespace
} // namespace streamexecutor::conformance

#endif
