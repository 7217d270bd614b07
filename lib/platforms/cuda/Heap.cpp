//===- Heap.cpp - Device memory and pinned memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Heap.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

namespace streamexecutor::cuda {

/// How much freed memory a heap keeps, so that small buffers come and go
/// without mapping any.
constexpr size_t MaxKeptBytes = size_t(64) << 20;

namespace {

class PoolHeap final : public Heap {
public:
  static Expected<std::unique_ptr<Heap>> open(CUdevice Device) {
    auto Self = std::make_unique<PoolHeap>();
    CUmemPoolProps Properties = {};
    Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    Properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, Device};
    if (Error E = Self->Pool.create(Driver.cuMemPoolCreate, &Properties))
      return E;
    cuuint64_t Threshold = MaxKeptBytes;
    if (Error E = Driver.cuMemPoolSetAttribute(
            Self->Pool.get(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &Threshold))
      return E;
    if (Error E =
            Self->Stream.create(Driver.cuStreamCreate, CU_STREAM_NON_BLOCKING))
      return E;
    return Self;
  }

  Expected<void *> allocate(size_t Bytes) override {
    CUdeviceptr Address = 0;
    if (Error E = Driver.cuMemAllocFromPoolAsync(&Address, Bytes, Pool.get(),
                                                 Stream.get()))
      return E;
    if (Error E = Driver.cuStreamSynchronize(Stream.get())) {
      free(toHandle(Address));
      return E;
    }
    return toHandle(Address);
  }

  void free(void *Address) override {
    // The wait is what gives the memory back to its other users.
    Driver.cuMemFreeAsync.Raw(toDevicePointer(Address), Stream.get());
    Driver.cuStreamSynchronize.Raw(Stream.get());
  }

  Expected<uint64_t> getUnusedBytes() const override {
    cuuint64_t Reserved = 0, Used = 0;
    if (Error E = Driver.cuMemPoolGetAttribute(
            Pool.get(), CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &Reserved))
      return E;
    if (Error E = Driver.cuMemPoolGetAttribute(
            Pool.get(), CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &Used))
      return E;
    // Another thread may have allocated between the two questions.
    return Reserved - std::min(Used, Reserved);
  }

  Error share(CUdevice Peer) override {
    const CUmemAccessDesc Access = {{CU_MEM_LOCATION_TYPE_DEVICE, Peer},
                                    CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return Driver.cuMemPoolSetAccess(Pool.get(), &Access, 1);
  }

private:
  Owned<CUmemoryPool, &DriverAPI::cuMemPoolDestroy> Pool;
  /// Has nothing on it but the pool's allocations and frees.
  OwnedStream Stream;
};

class RecyclingHeap final : public Heap {
public:
  explicit RecyclingHeap(SE_ObjectKind Kind) : Kind(Kind) {}
  ~RecyclingHeap() override { releaseKept(); }

  Expected<void *> allocate(size_t Bytes) override {
    if (void *Reused = takeKept(Bytes))
      return Reused;
    if (KeptBytes > PeakBytes)
      trim();
    void *Address = nullptr;
    Error Result = obtain(Address, Bytes);
    if (hasKind(Result, ErrorKind::OutOfMemory) && releaseKept()) {
      consumeError(std::move(Result));
      Result = obtain(Address, Bytes);
    }
    if (Result)
      return Result;
    std::lock_guard Lock(Mutex);
    noteUsed(Address, Bytes);
    return Address;
  }

  void free(void *Address) override {
    std::lock_guard Lock(Mutex);
    const size_t Bytes = Sizes.lookup(Address);
    Sizes.erase(Address);
    Kept.emplace(Bytes, Address);
    KeptBytes += Bytes;
    UsedBytes -= Bytes;
  }

  Expected<uint64_t> getUnusedBytes() const override {
    return KeptBytes.load();
  }

  bool hasSurplus() const override { return KeptBytes > MaxKeptBytes; }

  void trim() override {
    if (hasSurplus())
      releaseKept();
  }

  Error share(CUdevice) override { return Error::success(); }

private:
  Error obtain(void *&Address, size_t Bytes) const {
    if (Kind == SE_OBJECT_HOST_MEMORY)
      return Driver.cuMemHostAlloc(&Address, Bytes, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr Pointer = 0;
    Error Result =
        Kind == SE_OBJECT_MANAGED_MEMORY
            ? Driver.cuMemAllocManaged(&Pointer, Bytes, CU_MEM_ATTACH_GLOBAL)
            : Driver.cuMemAlloc(&Pointer, Bytes);
    Address = toHandle(Pointer);
    return Result;
  }

  /// Needs Mutex.
  void noteUsed(void *Address, size_t Bytes) {
    Sizes[Address] = Bytes;
    UsedBytes += Bytes;
    PeakBytes = std::max(PeakBytes.load(), UsedBytes);
  }

  /// A kept block of which \p Bytes would use at least half, or null.
  void *takeKept(size_t Bytes) {
    std::lock_guard Lock(Mutex);
    const auto Found = Kept.lower_bound(Bytes);
    if (Found == Kept.end() || Found->first / 2 > Bytes)
      return nullptr;
    const auto [Size, Address] = *Found;
    Kept.erase(Found);
    KeptBytes -= Size;
    noteUsed(Address, Size);
    return Address;
  }

  /// Waits for the device, unless nothing was kept. Returns whether any was.
  bool releaseKept() {
    std::unique_lock Lock(Mutex);
    const std::multimap<size_t, void *> Blocks = std::exchange(Kept, {});
    KeptBytes = 0;
    Lock.unlock();
    for (const auto &[Bytes, Address] : Blocks)
      if (Kind == SE_OBJECT_HOST_MEMORY)
        Driver.cuMemFreeHost.Raw(Address);
      else
        Driver.cuMemFree.Raw(toDevicePointer(Address));
    return !Blocks.empty();
  }

  const SE_ObjectKind Kind;
  std::mutex Mutex;
  /// The blocks in use. This and the rest are guarded by Mutex.
  llvm::DenseMap<void *, size_t> Sizes;
  /// The freed blocks, by size.
  std::multimap<size_t, void *> Kept;
  size_t UsedBytes = 0;
  /// These two may be read without the lock.
  std::atomic<size_t> KeptBytes{0}, PeakBytes{0};
};

} // namespace

Expected<std::unique_ptr<Heap>> Heap::openOnDevice(CUdevice Device,
                                                   bool HasPools) {
  if (HasPools)
    return PoolHeap::open(Device);
  return std::make_unique<RecyclingHeap>(SE_OBJECT_DEVICE_MEMORY);
}

std::unique_ptr<Heap> Heap::openOnHost() {
  return std::make_unique<RecyclingHeap>(SE_OBJECT_HOST_MEMORY);
}

std::unique_ptr<Heap> Heap::openManaged() {
  return std::make_unique<RecyclingHeap>(SE_OBJECT_MANAGED_MEMORY);
}

} // namespace streamexecutor::cuda
