//===- CPUDevice.cpp - Memory and queues on the CPU -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/CPUDevice.h"
#include "CPU/HugePages.h"
#include "CPU/QueuePool.h"
#include "CPU/WorkQueue.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <mutex>
#include <unistd.h>

namespace streamexecutor::detail {
namespace {

constexpr size_t MaxPatternBytes = 64;

class CPUEvent {
public:
  explicit CPUEvent(uint32_t Flags) : IsFence(Flags & SE_EVENT_FENCE) {}

  bool isFence() const { return IsFence; }
  void set(std::shared_ptr<const cpu::Mark> Mark) {
    std::lock_guard Lock(Mutex);
    Latest = std::move(Mark);
  }
  std::shared_ptr<const cpu::Mark> get() {
    std::lock_guard Lock(Mutex);
    return Latest;
  }

private:
  const bool IsFence;
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::shared_ptr<const cpu::Mark> Latest;
};

cpu::WorkQueue &getQueue(void *Stream) {
  return *static_cast<cpu::WorkQueue *>(Stream);
}

std::shared_ptr<const cpu::Mark> getMark(void *Event) {
  return static_cast<CPUEvent *>(Event)->get();
}

void fillMemory(char *Begin, size_t Bytes, const char *Pattern, size_t Period) {
  if (std::equal(Pattern + 1, Pattern + Period, Pattern)) {
    std::memset(Begin, *Pattern, Bytes);
    return;
  }
  // Double what is written, but keep the source small enough for the cache.
  std::memcpy(Begin, Pattern, Period);
  for (size_t Done = Period; Done < Bytes;) {
    const size_t Step = std::min({Done, Bytes - Done, size_t(16) << 10});
    std::memcpy(Begin + Done, Begin, Step);
    Done += Step;
  }
}

uint64_t getL2CacheBytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  return std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
#else
  return 0;
#endif
}

/// What the system could give without swapping, which counts its caches.
uint64_t getAvailableBytes() {
  std::ifstream File("/proc/meminfo");
  std::string Key;
  for (uint64_t KiB = 0; File >> Key >> KiB;
       File.ignore(std::numeric_limits<std::streamsize>::max(), '\n'))
    if (Key == "MemAvailable:")
      return KiB << 10;
  return uint64_t(sysconf(_SC_AVPHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

} // namespace

struct CPUDevice::Fault {
  std::once_flag Recorded;
  std::atomic<bool> IsSet{false};
  std::string Cause;
};

CPUDevice::CPUDevice(llvm::StringRef Name, uint32_t Ordinal)
    : Properties(makeStruct<SE_DeviceProperties>()),
      FirstFault(std::make_unique<Fault>()),
      Queues(std::make_unique<cpu::QueuePool>()) {
  setName(Properties, Name);
  Properties.Ordinal = Ordinal;
  Properties.Capabilities =
      SE_CAPABILITY_FLAT_ADDRESSES | SE_CAPABILITY_HOST_ADDRESSABLE |
      SE_CAPABILITY_STRIDED_COPIES | SE_CAPABILITY_PEER_COPIES |
      SE_CAPABILITY_PINNED_ARGUMENTS | SE_CAPABILITY_MANAGED_MEMORY;
  Properties.MultiprocessorCount = ThreadPool::getCPUCount();
  Properties.WarpSize = 1;
  // A GPU's limits, so that a launch which is refused there is refused here.
  Properties.MaxThreadsPerBlock = 1024;
  setExtents(Properties.MaxBlock, 1024, 1024, 64);
  setExtents(Properties.MaxGrid, INT32_MAX, 65535, 65535);
  Properties.MaxSharedBytesPerBlock = 227 << 10;
  Properties.MaxParameterBytes = 32764;
  Properties.MaxFillPatternBytes = MaxPatternBytes;
  Properties.DLPackDeviceType = 1; // kDLCPU
  Properties.L2CacheBytes = getL2CacheBytes();
  Properties.TotalMemoryBytes =
      uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

CPUDevice::~CPUDevice() = default;

void CPUDevice::lose(const Twine &Cause) {
  std::call_once(FirstFault->Recorded, [&] {
    FirstFault->Cause = Cause.str();
    FirstFault->IsSet = true;
  });
}

bool CPUDevice::isFence(void *Event) {
  return static_cast<CPUEvent *>(Event)->isFence();
}

bool CPUDevice::isLost() const { return FirstFault->IsSet; }

const std::atomic<bool> &CPUDevice::getLostFlag() const {
  return FirstFault->IsSet;
}

Error CPUDevice::getFault() const {
  return isLost() ? make_error(ErrorKind::DeviceLost, FirstFault->Cause)
                  : Error::success();
}

Expected<void *> CPUDevice::allocate(SE_ObjectKind, size_t Bytes) {
  void *Memory = nullptr;
  if (Bytes > Properties.TotalMemoryBytes ||
      posix_memalign(&Memory, 256, Bytes) != 0)
    return make_error(ErrorKind::OutOfMemory, "the system has too little");
  // A block that works on a tile of a matrix touches a different small page in
  // each row, so huge pages save many TLB misses.
  cpu::askForHugePages(Memory, Bytes);
  return Memory;
}

Expected<uint64_t> CPUDevice::getFreeMemory() {
  return std::min(getAvailableBytes(), Properties.TotalMemoryBytes);
}

Expected<void *> CPUDevice::createStream() {
  Expected<std::unique_ptr<cpu::WorkQueue>> Queue = Queues->take();
  if (!Queue)
    return Queue.takeError();
  return Queue->release();
}

Expected<void *> CPUDevice::createStreamWithPriority(int32_t) {
  return createStream();
}

Expected<void *> CPUDevice::createEvent(uint32_t Flags) {
  return new CPUEvent(Flags);
}

void CPUDevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_DEVICE_MEMORY || Kind == SE_OBJECT_HOST_MEMORY ||
      Kind == SE_OBJECT_MANAGED_MEMORY)
    std::free(Handle);
  else if (Kind == SE_OBJECT_STREAM)
    Queues->give(std::unique_ptr<cpu::WorkQueue>(&getQueue(Handle)));
  else if (Kind == SE_OBJECT_EVENT)
    delete static_cast<CPUEvent *>(Handle);
}

Error CPUDevice::copy(void *Stream, const SE_Copy &Copy) {
  return getQueue(Stream).push([this, Copy] {
    if (isLost())
      return;
    forEachRow(Copy, [&](size_t From, size_t To) {
      std::memmove(static_cast<char *>(Copy.Destination.Handle) + To,
                   static_cast<const char *>(Copy.Source.Handle) + From,
                   Copy.Extent[0]);
    });
  });
}

Error CPUDevice::fill(void *Stream, const SE_Fill &Fill) {
  std::array<char, MaxPatternBytes> Pattern{};
  std::memcpy(Pattern.data(), Fill.Pattern, Fill.PatternBytes);
  return getQueue(Stream).push(
      [this, Target = Fill.Destination, Pattern, Period = Fill.PatternBytes] {
        if (!isLost())
          fillMemory(static_cast<char *>(Target.Handle), Target.Bytes,
                     Pattern.data(), Period);
      });
}

Error CPUDevice::callback(void *Stream, const SE_Callback &Callback) {
  return getQueue(Stream).push([this, Callback] {
    if (!isLost())
      Callback.Run(Callback.Context);
  });
}

Error CPUDevice::record(void *Stream, void *Event) {
  auto &Recorded = *static_cast<CPUEvent *>(Event);
  // The core records fences where it cannot wait, and only after other work.
  auto Mark = getQueue(Stream).mark(Recorded.isFence() ? cpu::WhenFull::Proceed
                                                       : cpu::WhenFull::Wait);
  if (!Mark)
    return Mark.takeError();
  Recorded.set(std::move(*Mark));
  return Error::success();
}

Error CPUDevice::wait(void *Stream, void *Event) {
  const auto Mark = getMark(Event);
  if (Mark->isReached())
    return Error::success();
  return getQueue(Stream).push([Mark] { Mark->wait(); });
}

Error CPUDevice::synchronize(void *Stream) {
  getQueue(Stream).drain();
  return getFault();
}

Expected<bool> CPUDevice::answerQuery(bool IsOver) const {
  // Another stream's kernel may still be running on a lost device, so the loss
  // is reported only for work that is over.
  if (!IsOver)
    return false;
  if (Error E = getFault())
    return E;
  return true;
}

Expected<bool> CPUDevice::queryStream(void *Stream) {
  return answerQuery(getQueue(Stream).isIdle());
}

Expected<bool> CPUDevice::queryEvent(void *Event, bool Block) {
  const auto Mark = getMark(Event);
  if (Block)
    Mark->wait();
  return answerQuery(Mark->isReached());
}

Expected<double> CPUDevice::getElapsedMilliseconds(void *Start, void *End) {
  const auto From = getMark(Start), To = getMark(End);
  From->wait();
  To->wait();
  return std::chrono::duration<double, std::milli>(To->getTime() -
                                                   From->getTime())
      .count();
}

Expected<void *> CPUDevice::borrow(const SE_Native &Native) {
  if (Native.Kind == SE_OBJECT_BORROWED_MEMORY)
    return Native.Handle;
  return PlatformDevice::borrow(Native);
}

Expected<void *> CPUDevice::lend(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_CONTEXT)
    return this;
  return PlatformDevice::lend(Kind, Handle);
}

Error CPUDevice::allowPeerAccess(void *) { return Error::success(); }

} // namespace streamexecutor::detail
