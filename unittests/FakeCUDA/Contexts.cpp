//===- Contexts.cpp - The fake driver's devices and contexts --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Objects.h"
#include "llvm/ADT/STLExtras.h"

#include <cstdio>
#include <cstring>

namespace fakecuda {

namespace {

struct Primary {
  CUcontext Handle = nullptr;
  int References = 0;
};

std::mutex PrimaryMutex;
Primary Primaries[DeviceCount];

/// Trivial to destroy, so that it works in the destructors of static objects.
thread_local struct {
  Context *Entries[16];
  size_t Depth;
} Stack;

CUresult makeContext(CUcontext *Result, CUdevice Device) {
  return publish(Result, std::make_shared<Context>(Device));
}

} // namespace

static unsigned long long drawContextId() {
  static std::atomic<unsigned long long> Next{1};
  return Next++;
}

Context::Context(int Device)
    : Device(Device), Id(drawContextId()),
      LegacyStream(makeStream(/*IsBlocking=*/false)) {}

std::shared_ptr<Stream> Context::makeStream(bool IsBlocking) {
  auto Made = std::make_shared<Stream>(*this, IsBlocking);
  std::lock_guard Lock(Mutex);
  llvm::erase_if(Streams, [](const auto &S) { return S.expired(); });
  Streams.push_back(Made);
  return Made;
}

std::shared_ptr<Stream> Context::getPerThreadStream() {
  const std::thread::id Self = std::this_thread::get_id();
  if (std::lock_guard Lock(Mutex); PerThreadStreams.count(Self))
    return PerThreadStreams[Self];
  const auto Made = makeStream(/*IsBlocking=*/true);
  std::lock_guard Lock(Mutex);
  return PerThreadStreams[Self] = Made;
}

std::vector<std::shared_ptr<Stream>> Context::getStreams() {
  std::vector<std::shared_ptr<Stream>> Live;
  std::lock_guard Lock(Mutex);
  for (const std::weak_ptr<Stream> &Known : Streams)
    if (auto S = Known.lock())
      Live.push_back(std::move(S));
  return Live;
}

void Context::waitForWork() {
  std::vector<Mark> Ends;
  for (const auto &S : getStreams())
    Ends.push_back(S->Queue.mark());
  for (const Mark &End : Ends)
    End.wait();
}

void Context::waitForWorkHoldingUpOthers() {
  std::lock_guard Lock(HoldUpMutex);
  waitForWork();
}

void Context::addPeer(const Context &Peer) {
  std::lock_guard Lock(Mutex);
  PeerIds.insert(Peer.Id);
}

bool Context::hasPeer(unsigned long long PeerId) const {
  std::lock_guard Lock(Mutex);
  return PeerIds.count(PeerId);
}

Context *getCurrentContext() {
  return Stack.Depth ? Stack.Entries[Stack.Depth - 1] : nullptr;
}

DRIVER_CALL(cuDeviceGetCount, 2000, Anywhere, int *Count) {
  *Count = DeviceCount;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceGet, 2000, Anywhere, CUdevice *Device, int Ordinal) {
  *Device = Ordinal;
  return Ordinal < DeviceCount ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

DRIVER_CALL(cuDeviceGetName, 2000, Anywhere, char *Name, int Capacity,
            CUdevice) {
  std::snprintf(Name, Capacity, "Fake GPU");
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceGetUuid, 11040, Anywhere, CUuuid *Id, CUdevice Device) {
  std::memset(Id->bytes, 0xA0 + Device, sizeof(Id->bytes));
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceGetPCIBusId, 4010, Anywhere, char *Address, int Capacity,
            CUdevice Device) {
  std::snprintf(Address, Capacity, "0000:%02X:00.0", 0x3B + Device);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceTotalMem, 3020, Anywhere, size_t *Bytes, CUdevice) {
  *Bytes = TotalMemoryBytes;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceGetAttribute, 2000, Anywhere, int *Value,
            CUdevice_attribute Attribute, CUdevice Device) {
  const std::map<CUdevice_attribute, int> Answers = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
       getComputeCapabilityMajor(Device)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, MultiprocessorCount},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MaxSharedBytes},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, hasPools()},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, 0},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1}};
  *Value = Answers.at(Attribute);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDeviceCanAccessPeer, 4000, Anywhere, int *CanAccess,
            CUdevice Device, CUdevice Peer) {
  *CanAccess = Device != Peer;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDevicePrimaryCtxGetState, 7000, Anywhere, CUdevice Device,
            unsigned *Flags, int *IsActive) {
  std::lock_guard Lock(PrimaryMutex);
  *Flags = 0;
  *IsActive = Primaries[Device].References != 0;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDevicePrimaryCtxRetain, 7000, Anywhere, CUcontext *Result,
            CUdevice Device) {
  std::lock_guard Lock(PrimaryMutex);
  if (Primaries[Device].References++ == 0)
    makeContext(&Primaries[Device].Handle, Device);
  *Result = Primaries[Device].Handle;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuDevicePrimaryCtxRelease, 11000, Releases, CUdevice Device) {
  std::lock_guard Lock(PrimaryMutex);
  return --Primaries[Device].References
             ? CUDA_SUCCESS
             : retire<Context>(Primaries[Device].Handle);
}

DRIVER_CALL(cuCtxGetCurrent, 4000, Anywhere, CUcontext *Result) {
  *Result = reinterpret_cast<CUcontext>(getCurrentContext());
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuCtxPushCurrent, 4000, Anywhere, CUcontext Handle) {
  Context *Pushed = find<Context>(Handle).get();
  if (!Pushed || Stack.Depth == std::size(Stack.Entries))
    return CUDA_ERROR_INVALID_CONTEXT;
  Stack.Entries[Stack.Depth++] = Pushed;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuCtxPopCurrent, 4000, Releases, CUcontext *Result) {
  if (!Stack.Depth)
    return CUDA_ERROR_INVALID_CONTEXT;
  *Result = reinterpret_cast<CUcontext>(Stack.Entries[--Stack.Depth]);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuCtxCreate, 3020, Anywhere, CUcontext *Result, unsigned,
            CUdevice Device) {
  makeContext(Result, Device);
  return cuCtxPushCurrentBody(*Result);
}

DRIVER_CALL(cuCtxDestroy, 4000, Releases, CUcontext Handle) {
  return retire<Context>(Handle);
}

DRIVER_CALL(cuCtxGetDevice, 2000, NeedsContext, CUdevice *Device) {
  *Device = getCurrentContext()->Device;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuCtxGetId, 12000, Anywhere, CUcontext Handle,
            unsigned long long *Id) {
  const auto Found = find<Context>(Handle);
  *Id = Found ? Found->Id : 0;
  return Found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

DRIVER_CALL(cuCtxEnablePeerAccess, 4000, NeedsContext, CUcontext Handle,
            unsigned) {
  const auto Peer = find<Context>(Handle);
  Context &Current = *getCurrentContext();
  if (Peer->Device == Current.Device)
    return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  if (Current.hasPeer(Peer->Id))
    return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  Current.addPeer(*Peer);
  return CUDA_SUCCESS;
}

} // namespace fakecuda
