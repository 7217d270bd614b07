//===- PluginDevice.h - A table of C functions as a C++ platform ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// PluginAdapter.h is its mirror image.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_PLUGINDEVICE_H
#define STREAMEXECUTOR_DETAIL_PLUGINDEVICE_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/detail/Structs.h"

namespace streamexecutor::detail {

/// A later minor version may have kinds that this one lacks.
inline ErrorKind importErrorKind(SE_ErrorKind Kind) {
  return Kind <= SE_ERROR_HAZARD ? ErrorKind(Kind) : ErrorKind::Unknown;
}

[[gnu::noinline]] inline Error importPluginError(const SE_Plugin &Table,
                                                 SE_Error *Failure) {
  const ErrorKind Kind = importErrorKind(Table.GetErrorKind(Failure));
  const char *Message = Table.GetErrorMessage(Failure);
  Error Result =
      make_error(Kind, Message ? Message : "the plugin gave no reason");
  Table.DestroyError(Failure);
  return Result;
}

/// A plugin's driver or device, and the means to call it. Its members have
/// unusual names because users' classes inherit them, and a common name would
/// hide the user's own function or variable.
class PluginObject {
public:
  const SE_Plugin *getOriginalTable() const { return OriginalTable; }
  void *getPluginSelf() const { return PluginSelf; }
  /// Whether this closes the driver or device.
  bool ownsPluginSelf() const { return OwnsPluginSelf; }
  void disownPluginSelf() { OwnsPluginSelf = false; }

protected:
  PluginObject(const SE_Plugin &Table, void *Self, bool IsOwner)
      : PluginTable(completeStruct(Table)), PluginSelf(Self),
        OriginalTable(&Table), OwnsPluginSelf(IsOwner) {}

  template <typename F, typename... Ts>
  Error callPlugin(F *Function, Ts... Arguments) const {
    SE_Error *Failure = Function(PluginSelf, Arguments...);
    return LLVM_LIKELY(!Failure) ? Error::success()
                                 : importPluginError(PluginTable, Failure);
  }

  /// Calls a function that gives a T through its last parameter.
  template <typename T = void *, typename F, typename... Ts>
  Expected<T> askPlugin(F *Function, Ts... Arguments) const {
    T Result{};
    if (Error E = callPlugin(Function, Arguments..., &Result))
      return E;
    return Result;
  }

  const SE_Plugin PluginTable;
  void *const PluginSelf;

private:
  const SE_Plugin *const OriginalTable;
  bool OwnsPluginSelf;
};

inline SE_DeviceProperties readProperties(const SE_Plugin &Table,
                                          void *Device) {
  auto Properties = makeStruct<SE_DeviceProperties>();
  Table.GetProperties(Device, &Properties);
  Properties.Name[sizeof(Properties.Name) - 1] = '\0';
  Properties.PCIAddress[sizeof(Properties.PCIAddress) - 1] = '\0';
  Properties.MaxFillPatternBytes = std::max(Properties.MaxFillPatternBytes, 1U);
  return Properties;
}

class PluginDevice : public PlatformDevice, private PluginObject {
public:
  PluginDevice(const SE_Plugin &Table, void *Self, bool IsOwner)
      : PluginObject(Table, Self, IsOwner),
        Properties(readProperties(Table, Self)) {
    AsPluginForwarder = this;
  }
  ~PluginDevice() override {
    if (ownsPluginSelf())
      PluginTable.CloseDevice(PluginSelf);
  }

  /// What \p Device forwards to, or null if it is no PluginDevice.
  static const PluginObject *getPluginObject(const PlatformDevice &Device) {
    return Device.AsPluginForwarder;
  }

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    return askPlugin(PluginTable.Allocate, Kind, Bytes);
  }
  Expected<void *> createStream() override {
    return askPlugin(PluginTable.CreateStream);
  }
  Expected<void *> createEvent(uint32_t Flags) override {
    return askPlugin(PluginTable.CreateEvent, Flags);
  }
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return callPlugin(PluginTable.LoadModule, &Image, &Info);
  }
  Error getKernel(void *M, const char *Name, SE_KernelInfo &Info) override {
    return callPlugin(PluginTable.GetKernel, M, Name, &Info);
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    PluginTable.Destroy(PluginSelf, Kind, Handle);
  }
  Error launch(void *S, const SE_Launch &Launch) override {
    return callPlugin(PluginTable.Launch, S, &Launch);
  }
  Error copy(void *S, const SE_Copy &Copy) override {
    return callPlugin(PluginTable.Copy, S, &Copy);
  }
  Error fill(void *S, const SE_Fill &Fill) override {
    return callPlugin(PluginTable.Fill, S, &Fill);
  }
  Error callback(void *S, const SE_Callback &Callback) override {
    return callPlugin(PluginTable.Callback, S, &Callback);
  }
  Error record(void *S, void *E) override {
    return callPlugin(PluginTable.Record, S, E);
  }
  Error wait(void *S, void *E) override {
    return callPlugin(PluginTable.Wait, S, E);
  }
  Error synchronize(void *S) override {
    return callPlugin(PluginTable.Synchronize, S);
  }
  Expected<bool> queryEvent(void *E, bool Block) override {
    return askPlugin<int>(PluginTable.QueryEvent, E, Block);
  }
  Expected<double> getElapsedMilliseconds(void *Start, void *End) override {
    return askPlugin<double>(PluginTable.GetElapsedMilliseconds, Start, End);
  }

  Expected<void *> registerHostMemory(void *Address, size_t Bytes) override {
    return PluginTable.RegisterHostMemory
               ? askPlugin(PluginTable.RegisterHostMemory, Address, Bytes)
               : PlatformDevice::registerHostMemory(Address, Bytes);
  }
  bool isPinned(const void *Address) override {
    return PluginTable.IsPinned && PluginTable.IsPinned(PluginSelf, Address);
  }
  Expected<uint32_t> getOccupancy(void *K, uint32_t Threads,
                                  size_t Shared) override {
    return PluginTable.GetOccupancy
               ? askPlugin<uint32_t>(PluginTable.GetOccupancy, K, Threads,
                                     Shared)
               : PlatformDevice::getOccupancy(K, Threads, Shared);
  }
  Error checkCommand(const SE_Command &Command) override {
    return PluginTable.CheckCommand
               ? callPlugin(PluginTable.CheckCommand, &Command)
               : PlatformDevice::checkCommand(Command);
  }
  Expected<void *> createGraph(llvm::ArrayRef<SE_Command> Commands) override {
    return PluginTable.CreateGraph ? askPlugin(PluginTable.CreateGraph,
                                               Commands.data(), Commands.size())
                                   : PlatformDevice::createGraph(Commands);
  }
  Error updateGraph(void *G, size_t Index, const SE_Command &C) override {
    return PluginTable.UpdateGraph
               ? callPlugin(PluginTable.UpdateGraph, G, Index, &C)
               : PlatformDevice::updateGraph(G, Index, C);
  }
  Error launchGraph(void *S, void *G) override {
    return PluginTable.LaunchGraph ? callPlugin(PluginTable.LaunchGraph, S, G)
                                   : PlatformDevice::launchGraph(S, G);
  }
  Error getVariable(void *M, const char *Name, SE_Memory &Memory) override {
    return PluginTable.GetVariable
               ? callPlugin(PluginTable.GetVariable, M, Name, &Memory)
               : PlatformDevice::getVariable(M, Name, Memory);
  }
  Error exportModule(void *M, SE_Image &Image) override {
    return PluginTable.ExportModule
               ? callPlugin(PluginTable.ExportModule, M, &Image)
               : PlatformDevice::exportModule(M, Image);
  }
  Expected<void *> borrow(const SE_Native &Native) override {
    return PluginTable.Borrow ? askPlugin(PluginTable.Borrow, &Native)
                              : PlatformDevice::borrow(Native);
  }
  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override {
    return PluginTable.Lend ? askPlugin(PluginTable.Lend, Kind, Handle)
                            : PlatformDevice::lend(Kind, Handle);
  }
  Error allowPeerAccess(void *Peer) override {
    return PluginTable.AllowPeerAccess
               ? callPlugin(PluginTable.AllowPeerAccess, Peer)
               : PlatformDevice::allowPeerAccess(Peer);
  }

  Expected<void *> createStreamWithPriority(int32_t Priority) override {
    return PluginTable.CreateStreamWithPriority
               ? askPlugin(PluginTable.CreateStreamWithPriority, Priority)
               : PlatformDevice::createStreamWithPriority(Priority);
  }
  Expected<bool> queryStream(void *S) override {
    if (!PluginTable.QueryStream)
      return PlatformDevice::queryStream(S);
    return askPlugin<int>(PluginTable.QueryStream, S);
  }
  Expected<uint64_t> getFreeMemory() override {
    return PluginTable.GetFreeMemory
               ? askPlugin<uint64_t>(PluginTable.GetFreeMemory)
               : PlatformDevice::getFreeMemory();
  }
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override {
    return PluginTable.GetClusterOccupancy
               ? askPlugin<uint32_t>(PluginTable.GetClusterOccupancy, &Launch)
               : PlatformDevice::getClusterOccupancy(Launch);
  }
  Expected<bool> isDeviceAddress(const void *Address, size_t Bytes) override {
    if (!PluginTable.IsDeviceAddress)
      return PlatformDevice::isDeviceAddress(Address, Bytes);
    return askPlugin<int>(PluginTable.IsDeviceAddress, Address, Bytes);
  }

  Error loadModuleWithOptions(const SE_Image &Image,
                              const SE_LoadOptions &Options,
                              SE_ModuleInfo &Info) override {
    return PluginTable.LoadModuleWithOptions
               ? callPlugin(PluginTable.LoadModuleWithOptions, &Image, &Options,
                            &Info)
               : PlatformDevice::loadModuleWithOptions(Image, Options, Info);
  }
  Expected<void *> createScheduledGraph(const SE_Schedule &Work) override {
    return PluginTable.CreateScheduledGraph
               ? askPlugin(PluginTable.CreateScheduledGraph, &Work)
               : PlatformDevice::createScheduledGraph(Work);
  }
  Expected<void *> captureNative(void *S, const SE_NativeCall &Call,
                                 void *Earlier) override {
    return PluginTable.CaptureNative
               ? askPlugin(PluginTable.CaptureNative, S, &Call, Earlier)
               : PlatformDevice::captureNative(S, Call, Earlier);
  }
  Error launchCapture(void *S, void *Capture) override {
    return PluginTable.LaunchCapture
               ? callPlugin(PluginTable.LaunchCapture, S, Capture)
               : PlatformDevice::launchCapture(S, Capture);
  }
  void beginWatch(void *S) override {
    if (PluginTable.BeginWatch)
      PluginTable.BeginWatch(PluginSelf, S);
  }
  Expected<bool> endWatch(void *S) override {
    if (!PluginTable.EndWatch)
      return false;
    return askPlugin<int>(PluginTable.EndWatch, S);
  }
  Error runNative(void *S, const SE_NativeCall &Call) override {
    return PluginTable.RunNative ? callPlugin(PluginTable.RunNative, S, &Call)
                                 : PlatformDevice::runNative(S, Call);
  }
  Error resetModule(void *M) override {
    return PluginTable.ResetModule ? callPlugin(PluginTable.ResetModule, M)
                                   : PlatformDevice::resetModule(M);
  }

  Error encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                        SE_TensorMap &Map) override {
    return PluginTable.EncodeTensorMap
               ? callPlugin(PluginTable.EncodeTensorMap, Address, &Layout, &Map)
               : PlatformDevice::encodeTensorMap(Address, Layout, Map);
  }
  Error abandonWork(const char *Cause) override {
    return PluginTable.AbandonWork ? callPlugin(PluginTable.AbandonWork, Cause)
                                   : PlatformDevice::abandonWork(Cause);
  }
  Error checkForLoss() override {
    return PluginTable.CheckForLoss ? callPlugin(PluginTable.CheckForLoss)
                                    : PlatformDevice::checkForLoss();
  }

  void setCheck(const SE_Check *Check) override {
    if (PluginTable.SetCheck)
      PluginTable.SetCheck(PluginSelf, Check);
  }
  void noteBuffer(const SE_BufferNote &Note) override {
    if (PluginTable.NoteBuffer)
      PluginTable.NoteBuffer(PluginSelf, &Note);
  }

protected:
  /// A subclass's constructor may change these.
  SE_DeviceProperties Properties;
};

class PluginDriver final : public PlatformDriver, private PluginObject {
public:
  PluginDriver(const SE_Plugin &Table, void *Self, size_t Count)
      : PluginObject(Table, Self, /*IsOwner=*/true), Count(Count) {
    AsPluginForwarder = this;
  }
  ~PluginDriver() override {
    if (ownsPluginSelf() && PluginTable.CloseDriver)
      PluginTable.CloseDriver(PluginSelf);
  }

  /// What \p Driver forwards to, or null if it is no PluginDriver.
  static PluginObject *getPluginObject(PlatformDriver &Driver) {
    return Driver.AsPluginForwarder;
  }

  size_t getDeviceCount() const override { return Count; }
  Expected<std::unique_ptr<PlatformDevice>> openDevice(size_t Index) override {
    return adopt(askPlugin(PluginTable.OpenDevice, Index));
  }
  Error locate(const SE_Native &Native, SE_Place &Place) override {
    return PluginTable.Locate ? callPlugin(PluginTable.Locate, &Native, &Place)
                              : PlatformDriver::locate(Native, Place);
  }
  Expected<std::unique_ptr<PlatformDevice>>
  openContext(const SE_Place &Place) override {
    return PluginTable.OpenContext
               ? adopt(askPlugin(PluginTable.OpenContext, &Place))
               : PlatformDriver::openContext(Place);
  }

private:
  Expected<std::unique_ptr<PlatformDevice>> adopt(Expected<void *> Device) {
    if (!Device)
      return Device.takeError();
    return std::make_unique<PluginDevice>(*getOriginalTable(), *Device,
                                          /*IsOwner=*/true);
  }

  const size_t Count;
};

/// \p Table has every required function.
inline Expected<std::unique_ptr<PlatformDriver>>
startDriver(const SE_Plugin &Table) {
  void *Driver = nullptr;
  size_t Count = 0;
  if (SE_Error *Failure = Table.Initialize(&Driver, &Count))
    return importPluginError(Table, Failure);
  return std::make_unique<PluginDriver>(Table, Driver, Count);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_PLUGINDEVICE_H
