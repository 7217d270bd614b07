//===- PlatformDevice.h - What a platform implements ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMDEVICE_H
#define STREAMEXECUTOR_PLATFORMDEVICE_H

#include "streamexecutor/Error.h"
#include "streamexecutor/PluginABI.h"
#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace streamexecutor {

namespace detail {
class PluginDevice;
class PluginDriver;

inline Error refuse(const char *What) {
  return make_error(ErrorKind::Unsupported,
                    Twine("this platform cannot ") + What);
}
} // namespace detail

/// Translates checked work into a driver's calls.
///
/// The core has validated every argument and owns every lifetime: it never
/// passes an empty size, and it destroys an object only when no queued work
/// uses it. There are two exceptions: an event may be destroyed at any time,
/// and a stream on which a wait or a fence has failed may still have work,
/// which destroy() waits for. Any function may be called from many threads at
/// once, on the same objects, but never from a callback. Functions that are not
/// pure are optional.
class PlatformDevice {
public:
  PlatformDevice() = default;
  PlatformDevice(const PlatformDevice &) = delete;
  PlatformDevice &operator=(const PlatformDevice &) = delete;
  virtual ~PlatformDevice() = default;

  /// The result never changes, and lives as long as the device.
  virtual const SE_DeviceProperties &getProperties() const = 0;

  /// \name Objects
  /// @{

  /// \p Kind is SE_OBJECT_DEVICE_MEMORY, SE_OBJECT_HOST_MEMORY or, with its
  /// capability, SE_OBJECT_MANAGED_MEMORY. Addresses are aligned to 256 bytes.
  virtual Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) = 0;

  /// Pins host memory. A null handle says that there is nothing to undo.
  virtual Expected<void *> registerHostMemory(void * /*Address*/,
                                              size_t /*Bytes*/) {
    return nullptr;
  }

  /// Whether anyone has pinned this host memory, so that staging gains nothing.
  virtual bool isPinned(const void * /*Address*/) { return false; }
  virtual Expected<void *> createStream() = 0;

  /// \p Flags holds SE_EVENT_* bits.
  virtual Expected<void *> createEvent(uint32_t Flags) = 0;

  /// Fails as unsupported if the image is sound but meant for another device,
  /// which makes the core try the kernel's next form.
  virtual Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) = 0;

  /// Calls for one module do not overlap, and succeed once for each name. For a
  /// kernel that cannot be compiled, \p Info may still tell the parameters.
  virtual Error getKernel(void *Module, const char *Name,
                          SE_KernelInfo &Info) = 0;

  /// How many such blocks one multiprocessor holds at once; by default, one.
  virtual Expected<uint32_t> getOccupancy(void * /*Kernel*/,
                                          uint32_t /*Threads*/,
                                          size_t /*SharedBytes*/) {
    return 1;
  }

  virtual void destroy(SE_ObjectKind Kind, void *Handle) = 0;
  /// @}

  /// \name Work, in stream order
  /// @{
  virtual Error launch(void *Stream, const SE_Launch &Launch) = 0;
  virtual Error copy(void *Stream, const SE_Copy &Copy) = 0;
  virtual Error fill(void *Stream, const SE_Fill &Fill) = 0;
  virtual Error callback(void *Stream, const SE_Callback &Callback) = 0;
  virtual Error record(void *Stream, void *Event) = 0;

  /// Waits for the event's latest record at the time of this call.
  virtual Error wait(void *Stream, void *Event) = 0;

  /// Fails if the platform would refuse \p Command, and queues nothing. The
  /// core asks before it submits a replay's commands one by one, so that a
  /// replay runs whole or not at all. By default nothing is refused.
  virtual Error checkCommand(const SE_Command & /*Command*/) {
    return Error::success();
  }
  /// @}

  /// \name Waiting
  /// Only events that have been recorded are waited for, here and in wait().
  /// @{
  virtual Error synchronize(void *Stream) = 0;

  /// Whether the event is done. With \p Block, waits until it is.
  virtual Expected<bool> queryEvent(void *Event, bool Block) = 0;

  /// The time between two timed events, both done.
  virtual Expected<double> getElapsedMilliseconds(void *Start, void *End) = 0;
  /// @}

  /// \name Graphs, with SE_CAPABILITY_GRAPHS
  /// Calls for one graph do not overlap.
  /// @{

  /// Builds a graph that runs \p Commands in order.
  virtual Expected<void *>
  createGraph(llvm::ArrayRef<SE_Command> /*Commands*/) {
    return detail::refuse("build a graph");
  }
  /// Replaces one command, for later launches only, by one of the same kind,
  /// direction and attributes. After a failure the core builds a new graph.
  virtual Error updateGraph(void * /*Graph*/, size_t /*Index*/,
                            const SE_Command & /*Command*/) {
    return detail::refuse("update a graph");
  }
  /// If this or createGraph() fails as unsupported, the core submits the
  /// commands one by one. Ordinary memory that a command copies may have been
  /// pinned or unpinned since the last launch.
  virtual Error launchGraph(void * /*Stream*/, void * /*Graph*/) {
    return detail::refuse("launch a graph");
  }
  /// @}

  /// \name Embedding
  /// @{
  virtual Error getVariable(void * /*Module*/, const char * /*Name*/,
                            SE_Memory & /*Memory*/) {
    return detail::refuse("reach a module's variables");
  }
  /// Describes the module's compiled code, which lives as long as the module.
  /// Calls for one module do not overlap.
  virtual Error exportModule(void * /*Module*/, SE_Image & /*Image*/) {
    return detail::refuse("export compiled code");
  }
  /// Gives a handle to the driver's stream or memory. Destroying the handle
  /// leaves the driver's object alone.
  virtual Expected<void *> borrow(const SE_Native & /*Native*/) {
    return detail::refuse("borrow this kind of object");
  }
  /// Gives the driver's own handle. \p Handle is null for the context.
  virtual Expected<void *> lend(SE_ObjectKind /*Kind*/, void * /*Handle*/) {
    return detail::refuse("lend this kind of object");
  }
  /// Lets this device's memory be used by the kernels of another device of the
  /// platform, whose lent context is \p PeerContext.
  virtual Error allowPeerAccess(void * /*PeerContext*/) {
    return detail::refuse("let one device use another's memory");
  }
  /// @}

  /// \name Since ABI 1.2
  /// @{

  /// \p Priority is not zero, and lower numbers are scheduled first. The
  /// platform clamps it to its range, which may be just zero.
  virtual Expected<void *> createStreamWithPriority(int32_t /*Priority*/) {
    return detail::refuse("give a stream a priority");
  }
  /// Whether synchronize() would find nothing to wait for. This does not wait.
  virtual Expected<bool> queryStream(void * /*Stream*/) {
    return detail::refuse("poll a stream");
  }
  /// How much device memory could be allocated now.
  virtual Expected<uint64_t> getFreeMemory() {
    return detail::refuse("tell its free memory");
  }
  /// With SE_CAPABILITY_CLUSTERS: how many clusters of \p Launch the device
  /// holds at once. Its grid is one cluster, and of its arguments only
  /// SharedBytes is set.
  virtual Expected<uint32_t> getClusterOccupancy(const SE_Launch & /*Launch*/) {
    return detail::refuse("tell a cluster's occupancy");
  }
  /// Whether memory that the runtime did not allocate is on this device, and
  /// not on the host. It fails for another device's, and for device memory
  /// that ends before \p Bytes. Only a device with flat addresses that the host
  /// cannot dereference is asked.
  virtual Expected<bool> isDeviceAddress(const void * /*Address*/,
                                         size_t /*Bytes*/) {
    return detail::refuse("tell where a foreign address lies");
  }
  /// @}

  /// \name Since ABI 1.3
  /// @{

  /// By default the options are ignored; see SE_MODULE_TOOK_OPTIONS.
  virtual Error loadModuleWithOptions(const SE_Image &Image,
                                      const SE_LoadOptions & /*Options*/,
                                      SE_ModuleInfo &Info) {
    Error Result = loadModule(Image, Info);
    Info.Flags &= ~SE_MODULE_TOOK_OPTIONS;
    return Result;
  }
  /// With SE_CAPABILITY_GRAPHS: builds a graph for updateGraph() and
  /// launchGraph(). If this fails as unsupported, the core tries createGraph(),
  /// unless there is a condition or a capture among the commands.
  virtual Expected<void *> createScheduledGraph(const SE_Schedule & /*Work*/) {
    return detail::refuse("build a graph from a schedule");
  }
  /// Runs \p Call on a stream of the driver's, and keeps the work that it
  /// queues there in place of running it. The work is meant for \p Stream. If
  /// \p Earlier is not null, that capture's work is replaced, for later
  /// launches only, and it is the result. If this fails as unsupported without
  /// running the call, the core runs the call wherever the work is due.
  virtual Expected<void *> captureNative(void * /*Stream*/,
                                         const SE_NativeCall & /*Call*/,
                                         void * /*Earlier*/) {
    return detail::refuse("capture a native call");
  }
  virtual Error launchCapture(void * /*Stream*/, void * /*Capture*/) {
    return detail::refuse("launch a capture");
  }
  /// Until the matching endWatch(), the platform holds back whatever work it
  /// can that reaches the stream through its native handle. Watches may
  /// overlap.
  virtual void beginWatch(void * /*Stream*/) {}
  /// Whether there was such work, which is then dropped. The watch ends even if
  /// this fails.
  virtual Expected<bool> endWatch(void * /*Stream*/) { return false; }
  /// Runs \p Call on the stream's own native handle, where no watch holds its
  /// work back. If this fails as unsupported without running the call, the core
  /// runs it on what lend() gives.
  virtual Error runNative(void * /*Stream*/, const SE_NativeCall & /*Call*/) {
    return detail::refuse("run a native call");
  }
  /// @}

  /// \name Since ABI 1.4
  /// @{

  /// Makes a module with SE_MODULE_REUSABLE as it was when it was loaded: its
  /// variables have their first values when this returns. No work uses it, and
  /// its kernels stay valid. After a failure the core loads the image again.
  virtual Error resetModule(void * /*Module*/) {
    return detail::refuse("reset a module");
  }
  /// @}

  /// \name Since ABI 1.5
  /// @{

  /// With SE_CAPABILITY_TENSOR_MAPS: describes the tensor at \p Address. \p Map
  /// is zeroed.
  virtual Error encodeTensorMap(void * /*Address*/,
                                const SE_TensorLayout & /*Layout*/,
                                SE_TensorMap & /*Map*/) {
    return detail::refuse("encode a tensor map");
  }
  /// With SE_CAPABILITY_RECOVERY: loses the device with \p Cause, unless it is
  /// lost already. Running kernels end soon after, and queued work is skipped.
  /// This does not wait. It may be called from a callback, as may the next.
  virtual Error abandonWork(const char * /*Cause*/) {
    return detail::refuse("abandon its work");
  }
  /// With SE_CAPABILITY_RECOVERY: fails with the first cause if the device is
  /// lost. This does not wait.
  virtual Error checkForLoss() { return Error::success(); }
  /// @}

  /// \name Since ABI 1.6, with SE_CAPABILITY_CHECKS
  /// @{

  /// Describes the launches and copies that the calling thread queues until its
  /// next call of this, which passes null. \p Check is valid until then.
  virtual void setCheck(const SE_Check * /*Check*/) {}

  /// This may be called from a callback.
  virtual void noteBuffer(const SE_BufferNote & /*Note*/) {}
  /// @}

private:
  friend detail::PluginDevice;
  /// Set if this only forwards to a table of C functions.
  const detail::PluginDevice *AsPluginForwarder = nullptr;
};

/// A platform's list of devices. It outlives the devices that it opens.
class PlatformDriver {
public:
  virtual ~PlatformDriver() = default;

  virtual size_t getDeviceCount() const = 0;

  /// \p Index is in range. It succeeds at most once, and once more for each
  /// device that has taken abandonWork(), which may then still be open.
  virtual Expected<std::unique_ptr<PlatformDevice>>
  openDevice(size_t Index) = 0;

  /// Finds the context that a driver's own object belongs to.
  virtual Error locate(const SE_Native & /*Native*/, SE_Place & /*Place*/) {
    return detail::refuse("borrow a driver's objects");
  }
  /// Opens a context that locate() found, and that is not one of the devices.
  virtual Expected<std::unique_ptr<PlatformDevice>>
  openContext(const SE_Place & /*Place*/) {
    return detail::refuse("borrow a context");
  }

private:
  friend detail::PluginDriver;
  /// Set if this only forwards to a table of C functions.
  detail::PluginDriver *AsPluginForwarder = nullptr;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PLATFORMDEVICE_H
