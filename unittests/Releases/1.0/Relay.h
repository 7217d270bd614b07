//===- Relay.h - Platforms in C++ that pass their work on -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each hands its calls to another platform, so it can run whatever that one
/// runs. It declares only the capabilities that it passes on.
///
//===----------------------------------------------------------------------===//

#ifndef CLIENT_RELAY_H
#define CLIENT_RELAY_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/PlatformTypes.h"

#include <algorithm>
#include <memory>

namespace se = streamexecutor;

/// Has only the functions that are required.
class BasicRelay : public se::PlatformDevice {
public:
  /// \p Inner must outlive this.
  explicit BasicRelay(se::PlatformDevice &Inner) : Inner(Inner) {
    const SE_DeviceProperties &From = Inner.getProperties();
    Properties.StructSize = sizeof(Properties);
    std::copy_n("relay", sizeof("relay"), Properties.Name);
    Properties.Ordinal = From.Ordinal;
    Properties.ImageFormats =
        From.ImageFormats &
        (SE_IMAGE_PTX | SE_IMAGE_CUDA_BINARY | SE_IMAGE_OPENCL_C |
         SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION |
         SE_IMAGE_OPENCL_BINARY | SE_IMAGE_NATIVE_KERNEL);
    Properties.Capabilities =
        From.Capabilities &
        (SE_CAPABILITY_FLAT_ADDRESSES | SE_CAPABILITY_HOST_ADDRESSABLE);
    Properties.ComputeCapabilityMajor = From.ComputeCapabilityMajor;
    Properties.ComputeCapabilityMinor = From.ComputeCapabilityMinor;
    Properties.MultiprocessorCount = From.MultiprocessorCount;
    Properties.WarpSize = From.WarpSize;
    Properties.MaxThreadsPerBlock = From.MaxThreadsPerBlock;
    std::copy_n(From.MaxBlock, 3, Properties.MaxBlock);
    std::copy_n(From.MaxGrid, 3, Properties.MaxGrid);
    Properties.MaxSharedBytesPerBlock = From.MaxSharedBytesPerBlock;
    Properties.MaxParameterBytes = From.MaxParameterBytes;
    Properties.MaxFillPatternBytes = From.MaxFillPatternBytes;
    Properties.TotalMemoryBytes = From.TotalMemoryBytes;
  }

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }
  se::Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    return Inner.allocate(Kind, Bytes);
  }
  se::Expected<void *> createStream() override { return Inner.createStream(); }
  se::Expected<void *> createEvent(uint32_t Flags) override {
    return Inner.createEvent(Flags & (SE_EVENT_TIMING | SE_EVENT_FENCE));
  }
  se::Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return Inner.loadModule(Image, Info);
  }
  se::Error getKernel(void *Module, const char *Name,
                      SE_KernelInfo &Info) override {
    return Inner.getKernel(Module, Name, Info);
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    Inner.destroy(Kind, Handle);
  }
  se::Error launch(void *Stream, const SE_Launch &Launch) override {
    return Inner.launch(Stream, Launch);
  }
  se::Error copy(void *Stream, const SE_Copy &Copy) override {
    return Inner.copy(Stream, Copy);
  }
  se::Error fill(void *Stream, const SE_Fill &Fill) override {
    return Inner.fill(Stream, Fill);
  }
  se::Error callback(void *Stream, const SE_Callback &Callback) override {
    return Inner.callback(Stream, Callback);
  }
  se::Error record(void *Stream, void *Event) override {
    return Inner.record(Stream, Event);
  }
  se::Error wait(void *Stream, void *Event) override {
    return Inner.wait(Stream, Event);
  }
  se::Error synchronize(void *Stream) override {
    return Inner.synchronize(Stream);
  }
  se::Expected<bool> queryEvent(void *Event, bool Block) override {
    return Inner.queryEvent(Event, Block);
  }
  se::Expected<double> getElapsedMilliseconds(void *Start, void *End) override {
    return Inner.getElapsedMilliseconds(Start, End);
  }

protected:
  se::PlatformDevice &Inner;
  SE_DeviceProperties Properties = {};
};

/// Has the optional functions too.
class Relay : public BasicRelay {
public:
  explicit Relay(se::PlatformDevice &Inner) : BasicRelay(Inner) {
    const SE_DeviceProperties &From = Inner.getProperties();
    Properties.Capabilities |=
        From.Capabilities &
        (SE_CAPABILITY_COOPERATIVE_LAUNCH | SE_CAPABILITY_CLUSTERS |
         SE_CAPABILITY_CARVEOUT | SE_CAPABILITY_PROGRAMMATIC_LAUNCH |
         SE_CAPABILITY_PRIORITY | SE_CAPABILITY_STRIDED_COPIES |
         SE_CAPABILITY_PEER_COPIES | SE_CAPABILITY_GRAPHS |
         SE_CAPABILITY_STAGED_COPIES);
    Properties.MaxBlocksPerCluster = From.MaxBlocksPerCluster;
    Properties.DLPackDeviceType = From.DLPackDeviceType;
  }

  se::Expected<void *> registerHostMemory(void *Address,
                                          size_t Bytes) override {
    return Inner.registerHostMemory(Address, Bytes);
  }
  bool isPinned(const void *Address) override {
    return Inner.isPinned(Address);
  }
  se::Expected<uint32_t> getOccupancy(void *Kernel, uint32_t Threads,
                                      size_t SharedBytes) override {
    return Inner.getOccupancy(Kernel, Threads, SharedBytes);
  }
  se::Expected<void *>
  createGraph(llvm::ArrayRef<SE_Command> Commands) override {
    return Inner.createGraph(Commands);
  }
  se::Error updateGraph(void *Graph, size_t Index,
                        const SE_Command &Command) override {
    return Inner.updateGraph(Graph, Index, Command);
  }
  se::Error launchGraph(void *Stream, void *Graph) override {
    return Inner.launchGraph(Stream, Graph);
  }
  se::Error getVariable(void *Module, const char *Name,
                        SE_Memory &Memory) override {
    return Inner.getVariable(Module, Name, Memory);
  }
  se::Error exportModule(void *Module, SE_Image &Image) override {
    return Inner.exportModule(Module, Image);
  }
  se::Expected<void *> borrow(const SE_Native &Native) override {
    return Inner.borrow(Native);
  }
  se::Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override {
    return Inner.lend(Kind, Handle);
  }
  se::Error allowPeerAccess(void *PeerContext) override {
    return Inner.allowPeerAccess(PeerContext);
  }
};

/// Puts a RelayT in front of each device of another driver.
template <typename RelayT> class RelayDriver : public se::PlatformDriver {
public:
  using OpenedDevice = se::Expected<std::unique_ptr<se::PlatformDevice>>;

  static se::Expected<std::unique_ptr<se::PlatformDriver>>
  create(se::Expected<std::unique_ptr<se::PlatformDriver>> Inner) {
    if (!Inner)
      return Inner.takeError();
    return std::make_unique<RelayDriver>(std::move(*Inner));
  }

  explicit RelayDriver(std::unique_ptr<se::PlatformDriver> Inner)
      : Inner(std::move(Inner)) {}

  size_t getDeviceCount() const override { return Inner->getDeviceCount(); }
  OpenedDevice openDevice(size_t Index) override {
    return wrap(Inner->openDevice(Index));
  }
  se::Error locate(const SE_Native &Native, SE_Place &Place) override {
    return Inner->locate(Native, Place);
  }
  OpenedDevice openContext(const SE_Place &Place) override {
    return wrap(Inner->openContext(Place));
  }

private:
  struct OwningRelay : RelayT {
    explicit OwningRelay(std::unique_ptr<se::PlatformDevice> Opened)
        : RelayT(*Opened), Owned(std::move(Opened)) {}
    std::unique_ptr<se::PlatformDevice> Owned;
  };

  static OpenedDevice wrap(OpenedDevice Opened) {
    if (!Opened)
      return Opened.takeError();
    return std::make_unique<OwningRelay>(std::move(*Opened));
  }

  std::unique_ptr<se::PlatformDriver> Inner;
};

#endif // CLIENT_RELAY_H
