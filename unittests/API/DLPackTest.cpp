//===- DLPackTest.cpp - Tensors in and out --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#if __has_include(<dlpack/dlpack.h>)

#include "streamexecutor/DLPack.h"
#include "Conformance/Testing.h"

#include <cfloat>

namespace {
struct alignas(16) PaddedVector {
  float X, Y, Z;
};
struct PackedNibbles {
  uint8_t Both;
};
} // namespace

template <> struct streamexecutor::DLPackType<PaddedVector> {
  static constexpr DLDataType Value = {kDLFloat, 32, 3};
};
template <> struct streamexecutor::DLPackType<PackedNibbles> {
  static constexpr DLDataType Value = {kDLUInt, 4, 2};
};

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

  /// The type that a buffer of T is exported with.
  template <typename T> Expected<DLDataType> exportType() const {
    Expected<DLManagedTensor *> Exported =
        toDLPack(must(Dev.allocateDeviceMemory<T>(2)));
    if (!Exported)
      return Exported.takeError();
    const DLDataType Type = (*Exported)->dl_tensor.dtype;
    (*Exported)->deleter(*Exported);
    return Type;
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

TEST_F(DLPack, CPUTakesPinnedAndManagedTensors) {
  Stream S = must(Dev.createStream());
  for (const DLDeviceType Type : {kDLCUDAHost, kDLCUDAManaged, kDLROCMHost}) {
    // Some producers give the number of the GPU that allocated the memory.
    Tensor.dl_tensor.device = {Type, 1};
    ASSERT_OK(S.thenFill(must(fromDLPack<float>(Dev, &Tensor)), Type)
                  .blockHostUntilDone());
    EXPECT_EQ(Values[6], static_cast<float>(Type));
  }
  EXPECT_EQ(Deletions, 3);
}

TEST_F(DLPack, OpenCLRefusesPinnedAndManagedTensors) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName("opencl");
  if (!Found)
    GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
  for (const DLDeviceType Type : {kDLCUDAHost, kDLCUDAManaged, kDLROCMHost}) {
    Tensor.dl_tensor.device = {Type, 0};
    EXPECT_FAILURE(fromDLPack<float>(must((*Found)->getDevice(0)), &Tensor),
                   DeviceMismatch, "type 4");
  }
}

TEST_F(DLPack, ArithmeticTypesHaveTheirCodes) {
  EXPECT_EQ(must(exportType<double>()).code, kDLFloat);
  EXPECT_EQ(must(exportType<int16_t>()).code, kDLInt);
  EXPECT_EQ(must(exportType<const uint64_t>()).code, kDLUInt);
  EXPECT_EQ(must(exportType<bool>()).code, 6);
  EXPECT_EQ(must(exportType<volatile bool>()).code, 6);
}

TEST_F(DLPack, ExtendedPrecisionIsNotIEEE) {
  if (LDBL_MANT_DIG != 64)
    GTEST_SKIP() << "long double is not x86's";
  EXPECT_FAILURE(exportType<long double>(), InvalidArgument, "toDLPack",
                 "64 bits", "IEEE");

  long double Storage[6] = {};
  Tensor.dl_tensor.data = Storage;
  Tensor.dl_tensor.byte_offset = 0;
  Tensor.dl_tensor.dtype = {kDLFloat, sizeof(long double) * 8, 1};
  EXPECT_FAILURE(fromDLPack<const long double>(Dev, &Tensor), InvalidArgument,
                 "fromDLPack", "IEEE");
  EXPECT_EQ(Deletions, 0);
}

TEST_F(DLPack, SpecializationMustHaveItsTypesSize) {
  EXPECT_EQ(must(exportType<PackedNibbles>()).lanes, 2);
  EXPECT_FAILURE(exportType<PaddedVector>(), InvalidArgument,
                 "16 bytes, not 12");
  Tensor.dl_tensor.dtype = DLPackType<PaddedVector>::Value;
  EXPECT_FAILURE(fromDLPack<PaddedVector>(Dev, &Tensor), InvalidArgument,
                 "16 bytes, not 12");
}

TEST_F(DLPack, EmptyExportHasNoData) {
  // An address holds a slice's offset on the host, but not on OpenCL.
  std::vector<Device> Devices = {Dev};
  if (Expected<Platform *> Found = PlatformManager::getPlatformByName("opencl"))
    Devices.push_back(must((*Found)->getDevice(0)));
  else
    consumeError(Found.takeError());

  for (const Device &Owner : Devices) {
    const auto Full = must(Owner.allocateDeviceMemory<int>(8)).asSlice();
    for (const auto &Empty :
         {Full.slice(3, 0), Full.slice(8),
          must(Owner.allocateDeviceMemory<int>(0)).asSlice()}) {
      DLManagedTensor *Exported = must(toDLPack(Empty, {2, 0}));
      EXPECT_EQ(Exported->dl_tensor.data, nullptr);
      EXPECT_EQ(Exported->dl_tensor.byte_offset, 0U);
      EXPECT_EQ(must(fromDLPack<int>(Owner, Exported)).getElementCount(), 0U);
    }
  }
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
