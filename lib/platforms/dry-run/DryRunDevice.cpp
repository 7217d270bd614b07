//===- DryRunDevice.cpp - Every check, and no work ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/dry-run/DryRunDevice.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "Support/SimpleDriver.h"
#include "Support/Structs.h"
#include "platforms/dry-run/DryRunModule.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <pthread.h>
#include <unistd.h>

namespace streamexecutor::dryrun {
namespace {

/// Guards the set of live devices and the state of each. There is one mutex for
/// all, which is taken around a fork, so that a child never finds it locked.
std::mutex &getStateMutex() {
  static std::mutex *const Mutex = [] {
    auto Unlock = [] { getStateMutex().unlock(); };
    auto *Made = new std::mutex;
    pthread_atfork([] { getStateMutex().lock(); }, Unlock, Unlock);
    return Made;
  }();
  return *Mutex;
}

/// By these a PlatformDevice is recognized without RTTI.
llvm::DenseSet<const PlatformDevice *> &getLiveDevices() {
  static auto *Devices = new llvm::DenseSet<const PlatformDevice *>;
  return *Devices;
}

/// A stream's handle is its number. An event's handle is twice its number, or 1
/// for one of the core's fences, which are left out of the report.
class DryRunDevice final : public PlatformDevice {
public:
  explicit DryRunDevice(const DeviceDescription &Description)
      : Description(Description) {
    std::lock_guard Lock(Mutex);
    getLiveDevices().insert(this);
  }
  ~DryRunDevice() override {
    std::lock_guard Lock(Mutex);
    getLiveDevices().erase(this);
  }

  /// Gives nothing unless \p Device is a dry-run device that still exists.
  static std::optional<Report> findReport(const PlatformDevice *Device) {
    std::lock_guard Lock(getStateMutex());
    if (!getLiveDevices().contains(Device))
      return std::nullopt;
    return static_cast<const DryRunDevice *>(Device)->Log;
  }

  const SE_DeviceProperties &getProperties() const override {
    return Description.Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    if (Kind == SE_OBJECT_HOST_MEMORY)
      return allocateOnHost(Bytes);
    std::lock_guard Lock(Mutex);
    if (Bytes > getProperties().TotalMemoryBytes - Log.DeviceBytesInUse)
      return formatError(ErrorKind::OutOfMemory, "{0} of {1} bytes are in use",
                         Log.DeviceBytesInUse,
                         getProperties().TotalMemoryBytes);
    const bool IsManaged = Kind == SE_OBJECT_MANAGED_MEMORY;
    Expected<void *> Address =
        IsManaged ? allocateOnHost(Bytes) : inventAddress(Bytes);
    if (!Address)
      return Address;
    Log.DeviceBytesInUse += Bytes;
    Log.PeakDeviceBytes = std::max(Log.PeakDeviceBytes, Log.DeviceBytesInUse);
    Log.Operations.push_back({Operation::Allocate, 0, Bytes,
                              IsManaged ? "allocate managed" : "allocate"});
    Sizes[toNumber(*Address)] = Bytes;
    return Address;
  }

  Expected<uint64_t> getFreeMemory() override {
    std::lock_guard Lock(Mutex);
    return getProperties().TotalMemoryBytes - Log.DeviceBytesInUse;
  }

  Expected<bool> isDeviceAddress(const void *Address, size_t Bytes) override {
    const uintptr_t First = toNumber(Address);
    std::lock_guard Lock(Mutex);
    uintptr_t End = 0;
    if (const auto Next = Sizes.upper_bound(First); Next != Sizes.begin())
      End = std::prev(Next)->first + std::prev(Next)->second;
    if (First >= End) {
      if (First >= FirstAddress && First < NextAddress)
        return invalidArgument("{0} is in no live allocation of the device",
                               Address);
      return false;
    }
    if (Bytes > End - First)
      return invalidArgument("{0} bytes are claimed at {1}, but its allocation "
                             "ends after {2}",
                             Bytes, Address, End - First);
    return true;
  }

  Expected<void *> createStream() override { return toHandle(++StreamCount); }
  Expected<void *> createStreamWithPriority(int32_t) override {
    return createStream();
  }
  Expected<void *> createEvent(uint32_t Flags) override {
    return toHandle(Flags & SE_EVENT_FENCE ? 1 : 2 * ++EventCount);
  }

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return loadModuleWithOptions(Image, makeStruct<SE_LoadOptions>(), Info);
  }
  Error loadModuleWithOptions(const SE_Image &Image,
                              const SE_LoadOptions &Options,
                              SE_ModuleInfo &Info) override {
    auto Module = std::make_unique<DryRunModule>();
    if (Error E = Module->load(Image, Options, getProperties(), Info))
      return E;
    Info.Handle = Module.release();
    return Error::success();
  }
  Error getKernel(void *Module, const char *Name,
                  SE_KernelInfo &Info) override {
    return static_cast<DryRunModule *>(Module)->getKernel(Name, getProperties(),
                                                          Info);
  }
  Error getVariable(void *Module, const char *Name,
                    SE_Memory &Memory) override {
    if (Error E = static_cast<DryRunModule *>(Module)
                      ->getVariableBytes(Name)
                      .moveInto(Memory.Bytes))
      return E;
    Memory.Handle = inventAddress(Memory.Bytes);
    std::lock_guard Lock(Mutex);
    Sizes[toNumber(Memory.Handle)] = Memory.Bytes;
    Variables.emplace(Module, toNumber(Memory.Handle));
    return Error::success();
  }

  Expected<uint32_t> getOccupancy(void *Kernel, uint32_t Threads,
                                  size_t SharedBytes) override {
    constexpr size_t ReservedPerBlock = 1024;
    SharedBytes += static_cast<DryRunKernel *>(Kernel)->StaticSharedBytes;
    return std::min<size_t>(
        {Description.MaxBlocksPerMultiprocessor,
         Description.MaxThreadsPerMultiprocessor / llvm::alignTo(Threads, 32),
         Description.SharedBytesPerMultiprocessor /
             (SharedBytes + ReservedPerBlock)});
  }

  /// A GPU may hold fewer, since it keeps each cluster within one group of
  /// multiprocessors.
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override {
    Expected<uint32_t> Blocks = getOccupancy(
        Launch.Kernel, getVolume(Launch.Block), Launch.Arguments->SharedBytes);
    if (!Blocks)
      return Blocks;
    return std::min<uint64_t>(uint64_t(*Blocks) *
                                  getProperties().MultiprocessorCount /
                                  getVolume(Launch.Grid),
                              UINT32_MAX);
  }

  /// No kernel runs, so only the core reads the map.
  Error encodeTensorMap(void *Address, const SE_TensorLayout &,
                        SE_TensorMap &Map) override {
    Map.Words[0] = reinterpret_cast<uintptr_t>(Address);
    return Error::success();
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_MODULE) {
      forgetVariables(Handle);
      delete static_cast<DryRunModule *>(Handle);
      return;
    }
    if (Kind == SE_OBJECT_DEVICE_MEMORY || Kind == SE_OBJECT_MANAGED_MEMORY) {
      std::lock_guard Lock(Mutex);
      const size_t Bytes = Sizes[toNumber(Handle)];
      Log.Operations.push_back({Operation::Free, 0, Bytes, "free"});
      Log.DeviceBytesInUse -= Bytes;
      Sizes.erase(toNumber(Handle));
    }
    if (Kind == SE_OBJECT_HOST_MEMORY || Kind == SE_OBJECT_MANAGED_MEMORY)
      std::free(Handle);
  }

  Error launch(void *Stream, const SE_Launch &Launch) override {
    return note(Operation::Launch, Stream, Launch.Arguments->SharedBytes,
                "launch " + static_cast<DryRunKernel *>(Launch.Kernel)->Name +
                    ", grid " + formatExtents(Launch.Grid) + ", block " +
                    formatExtents(Launch.Block));
  }
  Error copy(void *Stream, const SE_Copy &Copy) override {
    return note(Operation::Copy, Stream, getCopiedBytes(Copy),
                describeDirection(Copy.Direction));
  }
  Error fill(void *Stream, const SE_Fill &Fill) override {
    return note(Operation::Fill, Stream, Fill.Destination.Bytes, "fill");
  }
  Error callback(void *Stream, const SE_Callback &) override {
    return note(Operation::Callback, Stream, 0, "callback");
  }
  Error record(void *Stream, void *Event) override {
    return noteEvent(Operation::Record, Stream, Event, "record event ");
  }
  Error wait(void *Stream, void *Event) override {
    return noteEvent(Operation::Wait, Stream, Event, "wait for event ");
  }
  Error synchronize(void *Stream) override {
    return note(Operation::Synchronize, Stream, 0, "synchronize");
  }
  Expected<bool> queryStream(void *) override { return true; }
  Expected<bool> queryEvent(void *, bool) override { return true; }
  Expected<double> getElapsedMilliseconds(void *, void *) override {
    return 0.0;
  }

private:
  static constexpr uintptr_t FirstAddress = uintptr_t(1) << 62;

  static void *toHandle(uintptr_t Number) {
    return reinterpret_cast<void *>(Number);
  }
  static uintptr_t toNumber(const void *Handle) {
    return reinterpret_cast<uintptr_t>(Handle);
  }

  /// The program reads and writes pinned and managed memory itself.
  static Expected<void *> allocateOnHost(size_t Bytes) {
    void *Memory = nullptr;
    if (posix_memalign(&Memory, 256, Bytes) != 0)
      return make_error(ErrorKind::OutOfMemory, "the system has too little");
    return Memory;
  }

  void forgetVariables(void *Module) {
    std::lock_guard Lock(Mutex);
    for (const auto &Each : llvm::make_range(Variables.equal_range(Module)))
      Sizes.erase(Each.second);
    Variables.erase(Module);
  }

  /// Returns an address that no process can map, so a stray access faults.
  void *inventAddress(size_t Bytes) {
    return toHandle(NextAddress.fetch_add(llvm::alignTo(Bytes + 1, 256)));
  }

  Error note(Operation::KindTy Kind, void *Stream, size_t Bytes,
             std::string Text) {
    std::lock_guard Lock(Mutex);
    Log.Operations.push_back(
        {Kind, reinterpret_cast<uintptr_t>(Stream), Bytes, std::move(Text)});
    return Error::success();
  }
  Error noteEvent(Operation::KindTy Kind, void *Stream, void *Event,
                  const char *Verb) {
    const auto Code = reinterpret_cast<uintptr_t>(Event);
    return Code % 2 ? Error::success()
                    : note(Kind, Stream, 0, Verb + std::to_string(Code / 2));
  }

  const DeviceDescription Description;
  std::atomic<uintptr_t> StreamCount{0};
  std::atomic<uintptr_t> EventCount{0};
  /// No two devices invent the same address.
  static inline std::atomic<uintptr_t> NextAddress{FirstAddress};
  std::mutex &Mutex = getStateMutex();
  /// The rest is guarded by Mutex.
  Report Log;
  /// Of device memory, managed memory and variables, by address.
  std::map<uintptr_t, size_t> Sizes;
  /// The addresses of each module's variables.
  std::multimap<void *, uintptr_t> Variables;
};

/// Arranges for the report of \p Device to be written when this process exits.
/// The child of a fork inherits the handler, and must leave the file alone.
Error reportAtExit(DryRunDevice &Device, llvm::StringRef Path) {
  // There is no one to tell of a failure at exit, so try the file now.
  if (Error E = writeFile(Path, ""))
    return addContext("SE_DRY_RUN_REPORT", std::move(E));
  static struct {
    const PlatformDevice *Device;
    std::string Path;
    pid_t Process;
  } Pending;
  Pending = {&Device, Path.str(), getpid()};
  std::atexit([] {
    if (getpid() != Pending.Process)
      return;
    const std::optional<Report> Log = DryRunDevice::findReport(Pending.Device);
    if (!Log)
      return;
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    Log->print(OS);
    consumeError(writeFile(Pending.Path, Text));
  });
  return Error::success();
}

Expected<std::unique_ptr<PlatformDevice>> openConfiguredDevice(size_t) {
  DeviceDescription Description = describeHopper();
  if (const auto Path = getSetting("SE_DRY_RUN_DEVICE"); !Path.empty()) {
    auto File = readFile(Path);
    if (!File)
      return File.takeError();
    if (Error E = parseDescription((*File)->getBuffer()).moveInto(Description))
      return addContext(Path, std::move(E));
  }
  auto Device = std::make_unique<DryRunDevice>(Description);
  if (const auto Path = getSetting("SE_DRY_RUN_REPORT"); !Path.empty())
    if (Error E = reportAtExit(*Device, Path))
      return E;
  return Device;
}

} // namespace

std::unique_ptr<PlatformDevice>
openDevice(const DeviceDescription &Description) {
  return std::make_unique<DryRunDevice>(Description);
}

std::optional<Report> findReport(const PlatformDevice &Device) {
  return DryRunDevice::findReport(&Device);
}

Expected<std::unique_ptr<PlatformDriver>> openDriver() {
  return makeSimpleDriver(1, openConfiguredDevice);
}

} // namespace streamexecutor::dryrun
