//===- Stream.h - A queue of work on a device -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_STREAM_H
#define STREAMEXECUTOR_STREAM_H

#include "streamexecutor-c/Stream.h"
#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/Event.h"
#include "streamexecutor/Graph.h"
#include "streamexecutor/Kernel.h"
#include "streamexecutor/MemoryUse.h"
#include "streamexecutor/PackedKernelArgumentArray.h"
#include "streamexecutor/detail/CopyRequest.h"
#include "streamexecutor/detail/Located.h"
#include "llvm/ADT/FunctionExtras.h"
#include <chrono>

namespace streamexecutor {

class Device;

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
    return launch(se_launch_prechecked, detail::makeConfig(Block, Grid), K,
                  PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  /// The same, with a LaunchConfig.
  template <typename... Ts>
  Stream &thenLaunch(const detail::LocatedConfig &Config,
                     const Kernel<Ts...> &K,
                     detail::Argument<Ts>... Arguments) {
    return launch(se_launch_prechecked, detail::makeConfig(Config), K,
                  PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  /// \name Launches that are checked at run time
  /// These take a KernelArgumentList, or arguments of exactly the parameters'
  /// types.
  /// @{
  template <typename KernelT, typename... Ts,
            detail::EnableIfDynamic<KernelT> = 0>
  Stream &thenLaunch(const detail::LocatedBlock &Block, GridDimensions Grid,
                     const KernelT &K, const Ts &...Arguments) {
    return launchDynamic(detail::makeConfig(Block, Grid), K, Arguments...);
  }

  template <typename KernelT, typename... Ts,
            detail::EnableIfDynamic<KernelT> = 0>
  Stream &thenLaunch(const detail::LocatedConfig &Config, const KernelT &K,
                     const Ts &...Arguments) {
    return launchDynamic(detail::makeConfig(Config), K, Arguments...);
  }

  /// A kernel with a type takes a list too.
  Stream &thenLaunch(const detail::LocatedBlock &Block, GridDimensions Grid,
                     const KernelBase &K, const KernelArgumentList &Arguments) {
    return launchDynamic(detail::makeConfig(Block, Grid), K, Arguments);
  }
  Stream &thenLaunch(const detail::LocatedConfig &Config, const KernelBase &K,
                     const KernelArgumentList &Arguments) {
    return launchDynamic(detail::makeConfig(Config), K, Arguments);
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
    return copy("thenCopyH2D", Where,
                detail::makeCopy(SE_COPY_HOST_TO_DEVICE, Src,
                                 detail::writeTo(Dst), sizeof(T), Amount));
  }

  template <typename T>
  Stream &thenCopyD2H(const detail::DeviceRange<T> &Src,
                      detail::HostDestination<T, true> Dst,
                      detail::CopyAmount Amount = {},
                      SourceLocation Where = SourceLocation::current()) {
    return copy("thenCopyD2H", Where,
                detail::makeCopy(SE_COPY_DEVICE_TO_HOST, detail::readFrom(Src),
                                 Dst, sizeof(T), Amount));
  }

  template <typename T, typename U, typename = detail::EnableIfViewable<T, U>>
  Stream &thenCopyD2D(const detail::DeviceRange<U> &Src,
                      const detail::DeviceRange<T> &Dst,
                      detail::CopyAmount Amount = {},
                      SourceLocation Where = SourceLocation::current()) {
    return copy("thenCopyD2D", Where,
                detail::makeCopy(SE_COPY_DEVICE_TO_DEVICE,
                                 detail::readFrom(Src), detail::writeTo(Dst),
                                 sizeof(T), Amount));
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
    return copy("thenCopyPeer", Where,
                detail::makeCopy(SE_COPY_PEER, detail::readFrom(Src),
                                 detail::writeTo(Dst), sizeof(T), Amount));
  }
  /// @}

  /// Sets every element of a buffer or a slice to \p Value.
  template <typename T>
  Stream &thenFill(const detail::DeviceRange<T> &Dst,
                   const detail::NonDeduced<T> &Value,
                   SourceLocation Where = SourceLocation::current()) {
    return queue("thenFill", Where, se_stream_fill, detail::writeTo(Dst).memory,
                 std::addressof(Value), sizeof(T));
  }

  /// Calls \p Callback on another thread, after earlier work and before later
  /// work. It may destroy any object. Whatever else would reach the device from
  /// there, such as a launch or a wait, is an error. If it throws, the device
  /// is lost.
  Stream &thenCallback(llvm::unique_function<void()> Callback,
                       SourceLocation Where = SourceLocation::current()) {
    return queue("thenCallback", Where, se_stream_callback,
                 detail::makeClosure(std::move(Callback)));
  }

  /// Makes \p E stand for the work queued so far.
  Stream &thenRecord(const Event &E,
                     SourceLocation Where = SourceLocation::current()) {
    return queue("thenRecord", Where, se_stream_record, toC(E));
  }

  /// Holds later work until what \p E stands for now is done.
  Stream &thenWait(const Event &E,
                   SourceLocation Where = SourceLocation::current()) {
    return queue("thenWait", Where, se_stream_wait_event, toC(E));
  }

  /// Calls \p Body, records the work that it gives this stream, and queues that
  /// as one graph. What is the same as in \p G's last replay is not built
  /// again. If any of the work is refused, none of it runs. A body may
  /// allocate; it may not wait on the host, use an event on this stream,
  /// replay, or give work to the native stream other than by thenNative().
  ///
  /// Work that any thread gives to the body's argument is recorded, and so is
  /// the calling thread's work on this stream. Other threads' work on this
  /// stream is queued as usual. Threads must be done with the argument when the
  /// body returns.
  ///
  /// With no body, this queues \p G's latest work again.
  Stream &thenReplay(Graph &G,
                     llvm::function_ref<void(Stream &)> Body = nullptr,
                     SourceLocation Where = SourceLocation::current()) {
    return queue("thenReplay", Where, se_stream_replay, toC(G),
                 Body ? runBody : nullptr, &Body);
  }

  /// Calls \p Round once, as thenReplay() does a body, and queues its work to
  /// run for as long as \p Flag, one int, is not zero before a round. Where the
  /// device cannot test the flag itself, the call that queues the loop waits
  /// for each test.
  template <typename T, typename = detail::EnableIfViewable<T, const int>>
  Stream &thenWhile(const detail::DeviceRange<T> &Flag,
                    llvm::function_ref<void(Stream &)> Round,
                    SourceLocation Where = SourceLocation::current()) {
    return queue("thenWhile", Where, se_stream_while, &detail::getRange(Flag),
                 Round ? runBody : nullptr, &Round);
  }

  /// The same, for at most one round.
  template <typename T, typename = detail::EnableIfViewable<T, const int>>
  Stream &thenIf(const detail::DeviceRange<T> &Flag,
                 llvm::function_ref<void(Stream &)> Then,
                 SourceLocation Where = SourceLocation::current()) {
    return queue("thenIf", Where, se_stream_if, &detail::getRange(Flag),
                 Then ? runBody : nullptr, &Then);
  }

  /// Queues a library's work, such as that of cuBLAS. \p Call, an
  /// `Error(void *NativeStream)`, must queue it on the driver's stream that it
  /// is given, and on no other. A platform with no such streams gives null,
  /// once earlier work is done. \p Uses is all the memory that the work
  /// touches; with none, it may touch any.
  ///
  /// In a body, cuda calls \p Call at once and captures its work. Other
  /// platforms keep it, and call it each time that the work is due, which is
  /// after the body's own variables are gone.
  ///
  /// A \p Version other than zero is your word that the work depends on nothing
  /// but that number and the uses. A replay then keeps what it captured last
  /// time, if those are the same, and saves the call.
  template <typename F>
  Stream &thenNative(llvm::ArrayRef<MemoryUse> Uses, F Call,
                     uint64_t Version = 0,
                     SourceLocation Where = SourceLocation::current()) {
    static_assert(std::is_invocable_r_v<Error, F &, void *>,
                  "the call takes the native stream, and returns an Error");
    llvm::SmallVector<se_memory_use, 8> Listed;
    for (const MemoryUse &Use : Uses)
      Listed.push_back({&Use.Range, Use.IsWritten});
    auto *Run = +[](void *Context, void *Native) {
      return detail::exportError((*static_cast<F *>(Context))(Native));
    };
    if constexpr (std::is_pointer_v<F>)
      Run = Call ? Run : nullptr;
    const se_native_call Described = {
        sizeof(Described),        Listed.data(),          Listed.size(), Run,
        detail::deleteContext<F>, new F(std::move(Call)), Version};
    return queue("thenNative", Where, se_stream_native, &Described);
  }

  /// \name By address
  /// An address inside one of the runtime's allocations stands for that buffer,
  /// which then outlives the work and must be of this stream's device. Any
  /// other is foreign, and passes through as it is. A DevicePointer gives an
  /// address to the functions above.
  /// @{

  /// Takes memory from this stream's cache, until deallocate().
  Expected<void *>
  allocateBytes(size_t Bytes,
                SourceLocation Where = SourceLocation::current()) {
    detail::announceBuffer(Where);
    return detail::ask<void *>("allocateBytes", Where, se_malloc, Impl.get(),
                               Bytes);
  }

  /// Does not wait. The memory is not used again before the work that was given
  /// its address is done, and all the work that is queued on this stream.
  Error deallocate(void *Address,
                   SourceLocation Where = SourceLocation::current()) {
    return detail::importError(se_free(Impl.get(), Address), "deallocate",
                               Where);
  }

  /// Copies in the direction that the addresses tell.
  Stream &thenCopyBytes(void *To, const void *From, size_t Bytes,
                        SourceLocation Where = SourceLocation::current()) {
    return copy("thenCopyBytes", Where,
                detail::makeCopy(SE_COPY_FIND_DIRECTION,
                                 {nullptr, From, SE_UNKNOWN_SIZE},
                                 {nullptr, To, SE_UNKNOWN_SIZE}, 1, Bytes));
  }

  /// Launches as cuLaunchKernel does: each of \p Parameters points to the value
  /// of one of the code's parameters.
  Stream &thenLaunchParameters(const detail::LocatedConfig &Config,
                               const KernelBase &K,
                               llvm::ArrayRef<void *> Parameters,
                               size_t SharedBytes = 0) {
    se_launch_config Shape = detail::makeConfig(Config);
    Shape.shared_bytes = SharedBytes;
    Shape.site.operation = "thenLaunchParameters";
    detail::ignore(se_launch(Impl.get(), toC(K), &Shape, Parameters.data(),
                             Parameters.size()));
    return *this;
  }
  /// @}

  /// \name Allocation in stream order
  /// @{

  /// Takes memory, which is not initialized, from this stream's cache. It goes
  /// back when it is dropped. Any stream of the device may use it.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  allocate(size_t ElementCount,
           SourceLocation Where = SourceLocation::current()) {
    return detail::createMemory<GlobalDeviceMemory<T>>(
        "allocate", Where, se_stream_allocate, Impl.get(), ElementCount,
        sizeof(T));
  }

  MemoryCacheStatistics getCacheStatistics() const {
    se_memory_cache_statistics Counts = {sizeof(Counts), 0, 0, 0, 0, 0, 0};
    detail::ignore(se_stream_get_cache_statistics(Impl.get(), &Counts));
    return {Counts.bytes_in_use, Counts.peak_bytes_in_use,
            Counts.bytes_held,   Counts.peak_bytes_held,
            Counts.allocations,  Counts.platform_allocations};
  }

  /// While the cache holds more than this, it keeps no memory that it can give
  /// back. The limit never fails an allocation. By default there is none.
  void setCacheLimit(size_t Bytes) {
    detail::ignore(se_stream_set_cache_limit(Impl.get(), Bytes));
  }

  /// Gives back unused memory, until the cache holds at most \p KeptBytes.
  void trimCache(size_t KeptBytes = 0) {
    detail::ignore(se_stream_trim_cache(Impl.get(), KeptBytes));
  }
  /// @}

  /// Lets this stream's work use \p Peer's buffers and wait for its events,
  /// which is otherwise a device mismatch.
  inline Error
  enablePeerAccess(const Device &Peer,
                   SourceLocation Where = SourceLocation::current());
  inline void disablePeerAccess(const Device &Peer);

  /// Waits for all queued work, and returns getStatus().
  Error blockHostUntilDone(SourceLocation Where = SourceLocation::current()) {
    return waitFor(SE_NO_TIME_LIMIT, "blockHostUntilDone", Where).takeError();
  }

  /// The same, but gives false if the time is over first.
  Expected<bool>
  blockHostFor(std::chrono::duration<double> Limit,
               SourceLocation Where = SourceLocation::current()) {
    const double Time = Limit.count() * 1e9;
    return waitFor(Time >= 1e19 ? SE_NO_TIME_LIMIT
                   : Time > 0   ? static_cast<uint64_t>(Time)
                                : 0,
                   "blockHostFor", Where);
  }

  /// Whether all queued work is done. This does not wait, but true is as good
  /// as a wait.
  Expected<bool> isDone(SourceLocation Where = SourceLocation::current()) {
    const se_site Site = detail::makeSite("isDone", Where);
    return detail::ask<bool>(Site.operation, Where, se_stream_is_done,
                             Impl.get(), &Site);
  }

  /// Lets go of the stream without waiting, and leaves this empty. Its work
  /// still runs.
  void detach() { se_stream_detach(Impl.take()); }

  /// Whether the stream has seen no failure. This does not wait.
  bool isOK() const {
    se_error *Failure = se_stream_get_status(Impl.get());
    detail::ignore(Failure);
    return !Failure;
  }

  /// Returns the first failure, which stays on the stream.
  Error getStatus() const {
    return detail::importError(se_stream_get_status(Impl.get()), "");
  }

  /// Returns the first failure and makes the stream usable again, unless the
  /// device is lost.
  Error takeError() {
    return detail::importError(se_stream_take_error(Impl.get()), "");
  }

  inline Expected<Device> getDevice() const;

private:
  friend detail::Access;
  explicit Stream(detail::Counted<se_stream> Impl) : Impl(std::move(Impl)) {}

  /// Calls a function that queues work, and takes a site last.
  template <typename F, typename... Ts>
  Stream &queue(const char *Operation, SourceLocation Where, F *Function,
                Ts... Arguments) {
    const se_site Site = detail::makeSite(Operation, Where);
    detail::ignore(Function(Impl.get(), Arguments..., &Site));
    return *this;
  }

  Stream &copy(const char *Operation, SourceLocation Where,
               const se_copy &Copy) {
    return queue(Operation, Where, se_stream_copy, &Copy);
  }

  Stream &launch(decltype(se_launch_typed) *Function,
                 const se_launch_config &Config, const KernelBase &K,
                 const PackedKernelArgumentArrayBase &Arguments) {
    detail::ignore(Function(Impl.get(), toC(K), &Config, &Arguments.Described));
    return *this;
  }

  Stream &launchDynamic(const se_launch_config &Config, const KernelBase &K,
                        const KernelArgumentList &Arguments) {
    if (!Arguments.Impl.get())
      return launch(se_launch_typed, Config, K, Arguments);
    detail::ignore(
        se_launch_list(Impl.get(), toC(K), &Config, Arguments.Impl.get()));
    return *this;
  }

  template <typename... Ts>
  Stream &launchDynamic(const se_launch_config &Config, const KernelBase &K,
                        const Ts &...Arguments) {
    return launch(se_launch_typed, Config, K,
                  PackedKernelArgumentArray<Ts...>(Arguments...));
  }

  Expected<bool> waitFor(uint64_t Nanoseconds, const char *Operation,
                         SourceLocation Where) {
    const se_site Site = detail::makeSite(Operation, Where);
    return detail::ask<bool>(Operation, Where, se_stream_wait_for, Impl.get(),
                             Nanoseconds, &Site);
  }

  /// A body may keep a reference to its Stream, so that is the runtime's own
  /// place for the handle.
  static void runBody(void *Body, se_stream *Given) {
    static_assert(sizeof(Stream) == sizeof(se_stream *));
    se_stream **Owner = nullptr;
    detail::ignore(se_stream_get_body_owner(Given, &Owner));
    (*static_cast<llvm::function_ref<void(Stream &)> *>(Body))(
        *reinterpret_cast<Stream *>(Owner));
  }

  detail::Counted<se_stream> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_STREAM_H
