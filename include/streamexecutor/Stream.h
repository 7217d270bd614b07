//===- Stream.h - A queue of work on a device -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_STREAM_H
#define STREAMEXECUTOR_STREAM_H

#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/Event.h"
#include "streamexecutor/Graph.h"
#include "streamexecutor/Kernel.h"
#include "streamexecutor/PackedKernelArgumentArray.h"
#include "streamexecutor/detail/CopyRequest.h"
#include "streamexecutor/detail/Located.h"
#include "llvm/ADT/FunctionExtras.h"

namespace streamexecutor {

class Device;

namespace detail {
class StreamImpl;
} // namespace detail

/// What a stream's cache of device memory holds, in whole blocks.
struct MemoryCacheStatistics {
  size_t BytesInUse = 0;
  size_t PeakBytesInUse = 0;
  /// All that the cache has from the platform, in use or not.
  size_t BytesHeld = 0;
  size_t PeakBytesHeld = 0;
  size_t Allocations = 0;
  /// How often the cache had to ask the platform.
  size_t PlatformAllocations = 0;
};

/// Runs work in order, and in the background.
///
/// Each `then` function checks its work, queues it, and returns the stream. The
/// first failure stays on the stream, which skips all later work until
/// takeError() is called. Many threads may use one stream at once. Destroying a
/// stream waits for its work.
class Stream {
public:
  Stream() = default;
  Stream(Stream &&) noexcept = default;
  Stream &operator=(Stream &&) noexcept = default;

  /// Launches a kernel. The arguments convert as in a call to a function of the
  /// kernel's signature, and are copied before this returns.
  template <typename... Ts>
  Stream &thenLaunch(const detail::LocatedBlock &Block, GridDimensions Grid,
                     const Kernel<Ts...> &K,
                     detail::Argument<Ts>... Arguments) {
    return launch({Block, Grid}, K,
                  PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  /// The same, with a LaunchConfig.
  template <typename... Ts>
  Stream &thenLaunch(const detail::LocatedConfig &Config,
                     const Kernel<Ts...> &K,
                     detail::Argument<Ts>... Arguments) {
    return launch(Config, K, PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  /// \name Launches that are checked at run time
  /// These take a KernelArgumentList, or arguments of exactly the parameters'
  /// types.
  /// @{
  template <typename... Ts>
  Stream &thenLaunch(const detail::LocatedBlock &Block, GridDimensions Grid,
                     const DynamicKernel &K, const Ts &...Arguments) {
    return launchDynamic({Block, Grid}, K, Arguments...);
  }

  template <typename... Ts>
  Stream &thenLaunch(const detail::LocatedConfig &Config,
                     const DynamicKernel &K, const Ts &...Arguments) {
    return launchDynamic(Config, K, Arguments...);
  }
  /// @}

  /// \name Copies
  /// The device's side is a buffer or a slice. The host's is registered memory,
  /// a slice of it, or ordinary memory: a container, an ArrayRef or a pointer.
  /// \p Amount is a count of elements or a CopyShape; without it, the two sizes
  /// must match.
  ///
  /// Ordinary memory must stay alive and untouched until the host has waited
  /// for the copy, and the call may itself wait for the stream.
  /// @{
  template <typename T>
  Stream &thenCopyH2D(detail::HostSource<T, true> Src,
                      const detail::DeviceRange<T> &Dst,
                      detail::CopyAmount Amount = {},
                      SourceLocation Where = SourceLocation::current()) {
    return copy(
        {SE_COPY_HOST_TO_DEVICE, Src, detail::writeTo(Dst), sizeof(T), Amount},
        Where);
  }

  template <typename T>
  Stream &thenCopyD2H(const detail::DeviceRange<T> &Src,
                      detail::HostDestination<T, true> Dst,
                      detail::CopyAmount Amount = {},
                      SourceLocation Where = SourceLocation::current()) {
    return copy(
        {SE_COPY_DEVICE_TO_HOST, detail::readFrom(Src), Dst, sizeof(T), Amount},
        Where);
  }

  template <typename T, typename U, typename = detail::EnableIfViewable<T, U>>
  Stream &thenCopyD2D(const detail::DeviceRange<U> &Src,
                      const detail::DeviceRange<T> &Dst,
                      detail::CopyAmount Amount = {},
                      SourceLocation Where = SourceLocation::current()) {
    return copy({SE_COPY_DEVICE_TO_DEVICE, detail::readFrom(Src),
                 detail::writeTo(Dst), sizeof(T), Amount},
                Where);
  }
  /// One side is on this stream's device, and the other on any, even one of
  /// another platform. The copy comes after the work that is already queued on
  /// that other buffer. Where the devices have no direct path, it goes through
  /// the host, and the call waits for it.
  template <typename T, typename U, typename = detail::EnableIfViewable<T, U>>
  Stream &thenCopyPeer(const detail::DeviceRange<U> &Src,
                       const detail::DeviceRange<T> &Dst,
                       detail::CopyAmount Amount = {},
                       SourceLocation Where = SourceLocation::current()) {
    return copyPeer({SE_COPY_DEVICE_TO_DEVICE, detail::readFrom(Src),
                     detail::writeTo(Dst), sizeof(T), Amount},
                    Where);
  }
  /// @}

  /// Sets every element of a buffer or a slice to \p Value.
  template <typename T>
  Stream &thenFill(const detail::DeviceRange<T> &Dst,
                   const detail::NonDeduced<T> &Value,
                   SourceLocation Where = SourceLocation::current()) {
    return fill(*detail::writeTo(Dst).Range, std::addressof(Value), sizeof(T),
                Where);
  }

  /// Calls \p Callback on another thread, after earlier work and before later
  /// work. It may destroy any object. Whatever else would reach the device from
  /// there, such as a launch or a wait, is an error. If it throws, the device
  /// is lost.
  Stream &thenCallback(llvm::unique_function<void()> Callback,
                       SourceLocation Where = SourceLocation::current());

  /// Makes \p E stand for the work queued so far.
  Stream &thenRecord(const Event &E,
                     SourceLocation Where = SourceLocation::current());

  /// Holds later work until what \p E stands for now is done.
  Stream &thenWait(const Event &E,
                   SourceLocation Where = SourceLocation::current());

  /// Calls \p Body, records the launches, copies, fills and callbacks that it
  /// gives this stream, and queues them as one graph. What is the same as in
  /// \p G's last replay is not built again. If any of the work is refused, none
  /// of it runs. A body may allocate; it may not wait on the host, use an event
  /// on this stream, or replay.
  ///
  /// Work that any thread gives to the body's argument is recorded, and so is
  /// the calling thread's work on this stream. Other threads' work on this
  /// stream is queued as usual. Threads must be done with the argument when the
  /// body returns.
  ///
  /// With no body, this queues \p G's latest work again.
  Stream &thenReplay(Graph &G,
                     llvm::function_ref<void(Stream &)> Body = nullptr,
                     SourceLocation Where = SourceLocation::current());

  /// \name Allocation in stream order
  /// @{

  /// Takes memory, which is not initialized, from this stream's cache. It goes
  /// back when it is dropped. Any stream of the device may use it.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  allocate(size_t ElementCount,
           SourceLocation Where = SourceLocation::current()) {
    detail::MemoryRange Range;
    if (Error E = allocateInto(Range, ElementCount, sizeof(T), Where))
      return E;
    return GlobalDeviceMemory<T>(std::move(Range));
  }

  MemoryCacheStatistics getCacheStatistics() const;

  /// While the cache holds more than this, it keeps no memory that it can give
  /// back. The limit never fails an allocation. By default there is none.
  void setCacheLimit(size_t Bytes);

  /// Gives back unused memory, until the cache holds at most \p KeptBytes.
  void trimCache(size_t KeptBytes = 0);
  /// @}

  /// Lets this stream's work use \p Peer's buffers and wait for its events,
  /// which is otherwise a device mismatch.
  Error enablePeerAccess(const Device &Peer,
                         SourceLocation Where = SourceLocation::current());
  void disablePeerAccess(const Device &Peer);

  /// Waits for all queued work, and returns getStatus().
  Error blockHostUntilDone(SourceLocation Where = SourceLocation::current());

  /// Whether the stream has seen no failure. This does not wait.
  bool isOK() const;

  /// Returns the first failure, which stays on the stream.
  Error getStatus() const;

  /// Returns the first failure and makes the stream usable again, unless the
  /// device is lost.
  Error takeError();

  Expected<Device> getDevice() const;

private:
  friend detail::Access;

  Stream &launch(const detail::LaunchRequest &Request, const KernelBase &K,
                 const PackedKernelArgumentArrayBase &Arguments);
  Stream &launchChecked(const detail::LaunchRequest &Request,
                        const DynamicKernel &K,
                        const PackedKernelArgumentArrayBase &Arguments);

  Stream &launchDynamic(const detail::LaunchRequest &Request,
                        const DynamicKernel &K,
                        const KernelArgumentList &Arguments);

  template <typename... Ts>
  Stream &launchDynamic(const detail::LaunchRequest &Request,
                        const DynamicKernel &K, const Ts &...Arguments) {
    return launchChecked(Request, K,
                         PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  Error allocateInto(detail::MemoryRange &Range, size_t Count, size_t Size,
                     SourceLocation Where);
  Stream &copy(const detail::CopyRequest &Request, SourceLocation Where);
  Stream &copyPeer(const detail::CopyRequest &Request, SourceLocation Where);
  Stream &fill(const detail::MemoryRange &Dst, const void *Pattern,
               size_t PatternBytes, SourceLocation Where);

  detail::Owner<detail::StreamImpl> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_STREAM_H
