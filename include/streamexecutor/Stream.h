//===- Stream.h - A queue of work on a device -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_STREAM_H
#define STREAMEXECUTOR_STREAM_H

#include "streamexecutor/Error.h"
#include "streamexecutor/Event.h"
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
  /// there, such as a launch or a wait, is an error. It must not throw.
  Stream &thenCallback(llvm::unique_function<void()> Callback,
                       SourceLocation Where = SourceLocation::current());

  /// Makes \p E stand for the work queued so far.
  Stream &thenRecord(const Event &E,
                     SourceLocation Where = SourceLocation::current());

  /// Holds later work until what \p E stands for now is done.
  Stream &thenWait(const Event &E,
                   SourceLocation Where = SourceLocation::current());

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
  Stream &copy(const detail::CopyRequest &Request, SourceLocation Where);
  Stream &fill(const detail::MemoryRange &Dst, const void *Pattern,
               size_t PatternBytes, SourceLocation Where);

  detail::Owner<detail::StreamImpl> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_STREAM_H
