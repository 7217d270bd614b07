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
#include <cstring>

namespace streamexecutor::detail {

/// \p Theirs at this header's size, with nulls for what it lacks.
inline SE_Plugin completeTable(const SE_Plugin &Theirs) {
  SE_Plugin Table = {};
  std::memcpy(&Table, &Theirs, std::min(Theirs.StructSize, sizeof(Table)));
  return Table;
}

[[gnu::noinline]] inline Error importPluginError(const SE_Plugin &Table,
                                                 SE_Error *Failure) {
  const SE_ErrorKind Kind = Table.GetErrorKind(Failure);
  const char *Message = Table.GetErrorMessage(Failure);
  // A later minor version may have kinds that this one lacks.
  Error Result =
      make_error(Kind <= SE_ERROR_DRIVER_UNAVAILABLE ? ErrorKind(Kind)
                                                     : ErrorKind::Unknown,
                 Message ? Message : "the plugin gave no reason");
  Table.DestroyError(Failure);
  return Result;
}

/// A plugin's driver or device, and the means to call it.
class Remote {
public:
  const SE_Plugin *getOriginalTable() const { return Original; }
  void *getSelf() const { return Self; }
  /// Whether this closes the driver or device.
  bool isOwner() const { return IsOwner; }
  void disown() { IsOwner = false; }

protected:
  Remote(const SE_Plugin &Table, void *Self, bool IsOwner)
      : Table(completeTable(Table)), Self(Self), Original(&Table),
        IsOwner(IsOwner) {}

  template <typename F, typename... Ts>
  Error call(F *Function, Ts... Arguments) const {
    SE_Error *Failure = Function(Self, Arguments...);
    return LLVM_LIKELY(!Failure) ? Error::success()
                                 : importPluginError(Table, Failure);
  }

  /// Calls a function that gives a T through its last parameter.
  template <typename T = void *, typename F, typename... Ts>
  Expected<T> ask(F *Function, Ts... Arguments) const {
    T Result{};
    if (Error E = call(Function, Arguments..., &Result))
      return E;
    return Result;
  }

  const SE_Plugin Table;
  void *const Self;

private:
  const SE_Plugin *const Original;
  bool IsOwner;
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

class PluginDevice : public PlatformDevice, private Remote {
public:
  PluginDevice(const SE_Plugin &Table, void *Self, bool IsOwner)
      : Remote(Table, Self, IsOwner), Properties(readProperties(Table, Self)) {
    Forwarder = this;
  }
  ~PluginDevice() override {
    if (isOwner())
      Table.CloseDevice(Self);
  }

  /// What \p Device forwards to, or null if it is no PluginDevice.
  static const Remote *getRemote(const PlatformDevice &Device) {
    return Device.Forwarder;
  }

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    return ask(Table.Allocate, Kind, Bytes);
  }
  Expected<void *> createStream() override { return ask(Table.CreateStream); }
  Expected<void *> createEvent(uint32_t Flags) override {
    return ask(Table.CreateEvent, Flags);
  }
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return call(Table.LoadModule, &Image, &Info);
  }
  Error getKernel(void *M, const char *Name, SE_KernelInfo &Info) override {
    return call(Table.GetKernel, M, Name, &Info);
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    Table.Destroy(Self, Kind, Handle);
  }
  Error launch(void *S, const SE_Launch &Launch) override {
    return call(Table.Launch, S, &Launch);
  }
  Error copy(void *S, const SE_Copy &Copy) override {
    return call(Table.Copy, S, &Copy);
  }
  Error fill(void *S, const SE_Fill &Fill) override {
    return call(Table.Fill, S, &Fill);
  }
  Error callback(void *S, const SE_Callback &Callback) override {
    return call(Table.Callback, S, &Callback);
  }
  Error record(void *S, void *E) override { return call(Table.Record, S, E); }
  Error wait(void *S, void *E) override { return call(Table.Wait, S, E); }
  Error synchronize(void *S) override { return call(Table.Synchronize, S); }
  Expected<bool> queryEvent(void *E, bool Block) override {
    return ask<int>(Table.QueryEvent, E, Block);
  }
  Expected<double> getElapsedMilliseconds(void *Start, void *End) override {
    return ask<double>(Table.GetElapsedMilliseconds, Start, End);
  }

  Expected<void *> registerHostMemory(void *Address, size_t Bytes) override {
    return Table.RegisterHostMemory
               ? ask(Table.RegisterHostMemory, Address, Bytes)
               : PlatformDevice::registerHostMemory(Address, Bytes);
  }
  bool isPinned(const void *Address) override {
    return Table.IsPinned && Table.IsPinned(Self, Address);
  }
  Expected<uint32_t> getOccupancy(void *K, uint32_t Threads,
                                  size_t Shared) override {
    return Table.GetOccupancy
               ? ask<uint32_t>(Table.GetOccupancy, K, Threads, Shared)
               : PlatformDevice::getOccupancy(K, Threads, Shared);
  }
  Error checkCommand(const SE_Command &Command) override {
    return Table.CheckCommand ? call(Table.CheckCommand, &Command)
                              : PlatformDevice::checkCommand(Command);
  }
  Expected<void *> createGraph(llvm::ArrayRef<SE_Command> Commands) override {
    return Table.CreateGraph
               ? ask(Table.CreateGraph, Commands.data(), Commands.size())
               : PlatformDevice::createGraph(Commands);
  }
  Error updateGraph(void *G, size_t Index, const SE_Command &C) override {
    return Table.UpdateGraph ? call(Table.UpdateGraph, G, Index, &C)
                             : PlatformDevice::updateGraph(G, Index, C);
  }
  Error launchGraph(void *S, void *G) override {
    return Table.LaunchGraph ? call(Table.LaunchGraph, S, G)
                             : PlatformDevice::launchGraph(S, G);
  }
  Error getVariable(void *M, const char *Name, SE_Memory &Memory) override {
    return Table.GetVariable ? call(Table.GetVariable, M, Name, &Memory)
                             : PlatformDevice::getVariable(M, Name, Memory);
  }
  Error exportModule(void *M, SE_Image &Image) override {
    return Table.ExportModule ? call(Table.ExportModule, M, &Image)
                              : PlatformDevice::exportModule(M, Image);
  }
  Expected<void *> borrow(const SE_Native &Native) override {
    return Table.Borrow ? ask(Table.Borrow, &Native)
                        : PlatformDevice::borrow(Native);
  }
  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override {
    return Table.Lend ? ask(Table.Lend, Kind, Handle)
                      : PlatformDevice::lend(Kind, Handle);
  }
  Error allowPeerAccess(void *Peer) override {
    return Table.AllowPeerAccess ? call(Table.AllowPeerAccess, Peer)
                                 : PlatformDevice::allowPeerAccess(Peer);
  }

  Expected<void *> createStreamWithPriority(int32_t Priority) override {
    return Table.CreateStreamWithPriority
               ? ask(Table.CreateStreamWithPriority, Priority)
               : PlatformDevice::createStreamWithPriority(Priority);
  }
  Expected<bool> queryStream(void *S) override {
    if (!Table.QueryStream)
      return PlatformDevice::queryStream(S);
    return ask<int>(Table.QueryStream, S);
  }
  Expected<uint64_t> getFreeMemory() override {
    return Table.GetFreeMemory ? ask<uint64_t>(Table.GetFreeMemory)
                               : PlatformDevice::getFreeMemory();
  }
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override {
    return Table.GetClusterOccupancy
               ? ask<uint32_t>(Table.GetClusterOccupancy, &Launch)
               : PlatformDevice::getClusterOccupancy(Launch);
  }
  Expected<bool> isDeviceAddress(const void *Address, size_t Bytes) override {
    if (!Table.IsDeviceAddress)
      return PlatformDevice::isDeviceAddress(Address, Bytes);
    return ask<int>(Table.IsDeviceAddress, Address, Bytes);
  }

protected:
  /// A subclass's constructor may change these.
  SE_DeviceProperties Properties;
};

class PluginDriver final : public PlatformDriver, private Remote {
public:
  PluginDriver(const SE_Plugin &Table, void *Self, size_t Count)
      : Remote(Table, Self, /*IsOwner=*/true), Count(Count) {
    Forwarder = this;
  }
  ~PluginDriver() override {
    if (isOwner() && Table.CloseDriver)
      Table.CloseDriver(Self);
  }

  /// What \p Driver forwards to, or null if it is no PluginDriver.
  static Remote *getRemote(PlatformDriver &Driver) { return Driver.Forwarder; }

  size_t getDeviceCount() const override { return Count; }
  Expected<std::unique_ptr<PlatformDevice>> openDevice(size_t Index) override {
    return adopt(ask(Table.OpenDevice, Index));
  }
  Error locate(const SE_Native &Native, SE_Place &Place) override {
    return Table.Locate ? call(Table.Locate, &Native, &Place)
                        : PlatformDriver::locate(Native, Place);
  }
  Expected<std::unique_ptr<PlatformDevice>>
  openContext(const SE_Place &Place) override {
    return Table.OpenContext ? adopt(ask(Table.OpenContext, &Place))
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
