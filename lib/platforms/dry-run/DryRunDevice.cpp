//===- DryRunDevice.cpp - Every check, and no work ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "Support/SimpleDriver.h"
#include "Support/Structs.h"
#include "platforms/dry-run/DryRunModule.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"
#include "llvm/ADT/DenseSet.h"
#include <atomic>
#include <cstdlib>
#include <mutex>

namespace streamexecutor::dryrun {
namespace {

/// The live devices, by which a PlatformDevice is recognized without RTTI.
struct DeviceSet {
  std::mutex Mutex;
  llvm::DenseSet<const PlatformDevice *> Members;

  static DeviceSet &get() {
    static auto *Set = new DeviceSet;
    return *Set;
  }
};

/// A stream's handle is its number. An event's is its number, doubled, plus one
/// if the event is the core's own and so is left out of the report.
class DryRunDevice final : public PlatformDevice {
public:
  explicit DryRunDevice(const DeviceDescription &Description)
      : Description(Description) {
    std::lock_guard Lock(DeviceSet::get().Mutex);
    DeviceSet::get().Members.insert(this);
  }
  ~DryRunDevice() override {
    std::lock_guard Lock(DeviceSet::get().Mutex);
    DeviceSet::get().Members.erase(this);
  }

  Report getReport() {
    std::lock_guard Lock(Mutex);
    return Log;
  }

  const SE_DeviceProperties &getProperties() const override {
    return Description.Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    // The program reads and writes its host memory itself.
    if (void *Memory = nullptr; Kind == SE_OBJECT_HOST_MEMORY) {
      if (posix_memalign(&Memory, 256, Bytes) != 0)
        return make_error(ErrorKind::OutOfMemory, "the system has too little");
      return Memory;
    }
    std::lock_guard Lock(Mutex);
    if (Bytes > getProperties().TotalMemoryBytes - Log.DeviceBytesInUse)
      return formatError(ErrorKind::OutOfMemory, "{0} of {1} bytes are in use",
                         Log.DeviceBytesInUse,
                         getProperties().TotalMemoryBytes);
    Log.DeviceBytesInUse += Bytes;
    Log.PeakDeviceBytes = std::max(Log.PeakDeviceBytes, Log.DeviceBytesInUse);
    Log.Operations.push_back({Operation::Allocate, 0, Bytes, "allocate"});
    void *Address = inventAddress(Bytes);
    Sizes[Address] = Bytes;
    return Address;
  }

  Expected<void *> createStream() override { return toHandle(++StreamCount); }
  Expected<void *> createEvent(uint32_t Flags) override {
    return toHandle(Flags & SE_EVENT_FENCE ? 1 : 2 * ++EventCount);
  }

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    auto Module = std::make_unique<DryRunModule>();
    if (Error E = Module->load(Image, getProperties(), Info))
      return E;
    Info.Handle = Module.release();
    return Error::success();
  }
  Error getKernel(void *Module, const char *Name,
                  SE_KernelInfo &Info) override {
    if (Error E = static_cast<DryRunModule *>(Module)->getKernel(
            Name, getProperties(), Info))
      return E;
    std::lock_guard Lock(Mutex);
    StaticShared[Info.Handle] = Info.StaticSharedBytes;
    return Error::success();
  }
  Error getVariable(void *Module, const char *Name,
                    SE_Memory &Memory) override {
    Error Result =
        static_cast<DryRunModule *>(Module)->getVariableBytes(Name).moveInto(
            Memory.Bytes);
    Memory.Handle = inventAddress(Memory.Bytes);
    return Result;
  }

  Expected<uint32_t> getOccupancy(void *Kernel, uint32_t Threads,
                                  size_t SharedBytes) override {
    constexpr size_t ReservedPerBlock = 1024;
    std::lock_guard Lock(Mutex);
    return std::min<size_t>(
        {Description.MaxBlocksPerMultiprocessor,
         Description.MaxThreadsPerMultiprocessor / llvm::alignTo(Threads, 32),
         Description.SharedBytesPerMultiprocessor /
             (SharedBytes + StaticShared.lookup(Kernel) + ReservedPerBlock)});
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_HOST_MEMORY)
      std::free(Handle);
    if (Kind == SE_OBJECT_MODULE)
      delete static_cast<DryRunModule *>(Handle);
    if (Kind != SE_OBJECT_DEVICE_MEMORY)
      return;
    std::lock_guard Lock(Mutex);
    Log.Operations.push_back({Operation::Free, 0, Sizes[Handle], "free"});
    Log.DeviceBytesInUse -= Sizes[Handle];
    Sizes.erase(Handle);
  }

  Error launch(void *Stream, const SE_Launch &Launch) override {
    return note(Operation::Launch, Stream, Launch.Arguments->SharedBytes,
                "launch " + *static_cast<std::string *>(Launch.Kernel) +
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
  Expected<bool> queryEvent(void *, bool) override { return true; }
  Expected<double> getElapsedMilliseconds(void *, void *) override {
    return 0.0;
  }

private:
  static void *toHandle(uintptr_t Number) {
    return reinterpret_cast<void *>(Number);
  }

  /// No process can map these, so a stray access faults.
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
  std::atomic<uintptr_t> NextAddress{uintptr_t(1) << 62};
  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  Report Log;
  llvm::DenseMap<void *, size_t> Sizes;
  llvm::DenseMap<void *, uint32_t> StaticShared;
};

/// Has the report of \p Device, which is never destroyed, written at exit.
Error reportAtExit(DryRunDevice &Device, llvm::StringRef Path) {
  // There is no one to tell of a failure at exit, so try the file now.
  if (Error E = writeFile(Path, ""))
    return addContext("SE_DRY_RUN_REPORT", std::move(E));
  static std::pair<DryRunDevice *, std::string> Pending;
  Pending = {&Device, Path.str()};
  std::atexit([] {
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    std::lock_guard Lock(DeviceSet::get().Mutex);
    if (!DeviceSet::get().Members.contains(Pending.first))
      return;
    Pending.first->getReport().print(OS);
    consumeError(writeFile(Pending.second, Text));
  });
  return Error::success();
}

Expected<std::unique_ptr<PlatformDevice>> openConfiguredDevice(size_t) {
  DeviceDescription Description = DeviceDescription::getHopper();
  if (const auto Path = getSetting("SE_DRY_RUN_DEVICE"); !Path.empty()) {
    auto File = readFile(Path);
    if (!File)
      return File.takeError();
    if (Error E = DeviceDescription::parse((*File)->getBuffer())
                      .moveInto(Description))
      return addContext(Path, std::move(E));
  }
  auto Device = std::make_unique<DryRunDevice>(Description);
  if (const auto Path = getSetting("SE_DRY_RUN_REPORT"); !Path.empty())
    if (Error E = reportAtExit(*Device, Path))
      return E;
  return Device;
}

} // namespace

void Report::print(llvm::raw_ostream &OS) const {
  for (const Operation &Op : Operations) {
    if (Op.Stream)
      OS << "stream " << Op.Stream << ": ";
    OS << Op.Text;
    if (Op.Bytes)
      OS << ", " << Op.Bytes
         << (Op.Kind == Operation::Launch ? " shared bytes" : " bytes");
    OS << '\n';
  }
  OS << "peak device memory: " << PeakDeviceBytes << " bytes\n";
}

std::unique_ptr<PlatformDevice>
createDevice(const DeviceDescription &Description) {
  return std::make_unique<DryRunDevice>(Description);
}

Expected<Report> getReport(const Device &Dev) {
  PlatformDevice &Backend = Dev.getPlatformDevice();
  if (std::lock_guard Lock(DeviceSet::get().Mutex);
      !DeviceSet::get().Members.contains(&Backend))
    return invalidArgument("{0} is not a dry-run device", Dev.getName());
  return static_cast<DryRunDevice &>(Backend).getReport();
}

Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  return makeSimpleDriver(1, openConfiguredDevice);
}

} // namespace streamexecutor::dryrun
