//===- Properties.cpp - What a GPU can do ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Properties.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

namespace streamexecutor::cuda {

/// Leaves zeros for what the driver cannot tell, as of a GPU that is on no bus.
static void identify(CUdevice Device, SE_DeviceProperties &P) {
  if (CUuuid Id = {}; Driver.cuDeviceGetUuid.Raw(&Id, Device) == CUDA_SUCCESS)
    std::memcpy(P.UUID, Id.bytes, sizeof(P.UUID));
  char Address[sizeof(P.PCIAddress)] = {};
  if (Driver.cuDeviceGetPCIBusId.Raw(Address, sizeof(Address) - 1, Device) ==
      CUDA_SUCCESS)
    llvm::transform(Address, P.PCIAddress, llvm::toLower);
}

Expected<DeviceDescription> describeDevice(CUdevice Device) {
  auto P = makeStruct<SE_DeviceProperties>();
  uint32_t HasPools = 0, HasCooperative = 0, HasClusters = 0, HasPriorities = 0;
  uint32_t ReachesPageableMemory = 0, HasManagedMemory = 0, L2CacheBytes = 0;
  uint32_t HasUnifiedAddresses = 0, UsesHostPointers = 0;
  const std::pair<CUdevice_attribute, uint32_t *> Questions[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &P.ComputeCapabilityMajor},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &P.ComputeCapabilityMinor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &P.MultiprocessorCount},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &P.WarpSize},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &P.MaxThreadsPerBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &P.MaxBlock[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &P.MaxBlock[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &P.MaxBlock[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &P.MaxGrid[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &P.MaxGrid[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &P.MaxGrid[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
       &P.MaxSharedBytesPerBlock},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &L2CacheBytes},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, &HasManagedMemory},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, &HasUnifiedAddresses},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
       &UsesHostPointers},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &HasPools},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
       &ReachesPageableMemory},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, &HasCooperative},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, &HasClusters},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, &HasPriorities}};
  for (const auto &[Attribute, Answer] : Questions) {
    int Value = 0;
    if (Error E = Driver.cuDeviceGetAttribute(&Value, Attribute, Device))
      return E;
    *Answer = Value;
  }
  if (Error E = Driver.cuDeviceGetName(P.Name, sizeof(P.Name) - 1, Device))
    return E;
  if (Error E = Driver.cuDeviceTotalMem(&P.TotalMemoryBytes, Device))
    return E;
  identify(Device, P);

  const uint32_t Major = P.ComputeCapabilityMajor;
  P.Ordinal = Device;
  P.L2CacheBytes = L2CacheBytes;
  P.ImageFormats = SE_IMAGE_PTX | SE_IMAGE_CUDA_BINARY | SE_IMAGE_NATIVE_KERNEL;
  P.Capabilities = SE_CAPABILITY_FLAT_ADDRESSES | SE_CAPABILITY_STRIDED_COPIES |
                   SE_CAPABILITY_PEER_COPIES | SE_CAPABILITY_GRAPHS |
                   SE_CAPABILITY_STAGED_COPIES;
  for (const auto &[IsPresent, Capability] :
       {std::pair<bool, uint64_t>(HasCooperative,
                                  SE_CAPABILITY_COOPERATIVE_LAUNCH),
        {HasClusters, SE_CAPABILITY_CLUSTERS},
        {HasPriorities, SE_CAPABILITY_PRIORITY},
        {HasManagedMemory, SE_CAPABILITY_MANAGED_MEMORY},
        {HasUnifiedAddresses && UsesHostPointers,
         SE_CAPABILITY_PINNED_ARGUMENTS},
        {Major >= 9, SE_CAPABILITY_PROGRAMMATIC_LAUNCH},
        {Major >= 9 && Driver.cuTensorMapEncodeTiled &&
             Driver.cuTensorMapEncodeIm2col,
         SE_CAPABILITY_TENSOR_MAPS},
        {Major >= 7 && Driver.Version >= 12050, SE_CAPABILITY_CARVEOUT}})
    P.Capabilities |= IsPresent ? Capability : 0;
  if (HasClusters)
    P.MaxBlocksPerCluster = Major == 9 || Major == 10 ? 16 : 8;
  P.MaxParameterBytes = Major >= 7 && Driver.Version >= 12010 ? 32764 : 4096;
  P.MaxFillPatternBytes = 4;
  P.DLPackDeviceType = 2; // kDLCUDA
  return DeviceDescription{P, HasPools != 0, ReachesPageableMemory != 0};
}

} // namespace streamexecutor::cuda
