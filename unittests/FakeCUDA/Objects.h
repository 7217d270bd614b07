//===- Objects.h - The fake driver's handles --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FAKECUDA_OBJECTS_H
#define STREAMEXECUTOR_UNITTESTS_FAKECUDA_OBJECTS_H

#include "CPU/WorkQueue.h"
#include "llvm/ADT/StringRef.h"

#include <cudaTypedefs.h>
#include <functional>
#include <map>
#include <optional>

namespace fakecuda {

struct Object {
  virtual ~Object() = default;
};

struct Stream;

struct Context : Object {
  explicit Context(int Device);

  /// The result of every call, once a kernel has faulted.
  CUresult getFault() const;

  const int Device;
  const unsigned long long Id;
  std::atomic<CUresult> Fault{CUDA_SUCCESS};
  std::shared_ptr<Stream> DefaultStream;
};

using Work = std::function<void()>;

struct Graph : Object {
  std::vector<Work> Nodes;
};

struct Stream : Object {
  explicit Stream(Context &Owner) : Owner(Owner) {
    streamexecutor::dieIfError(Queue.start());
  }

  /// Queues \p Task, or adds it to the capture.
  CUresult submit(Work Task);

  Context &Owner;
  streamexecutor::cpu::WorkQueue Queue;
  std::shared_ptr<Graph> Capture;
  CUstreamCaptureStatus CaptureStatus = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t CaptureId = 0;
};

/// \name The table of live handles
/// @{
void *addObject(std::shared_ptr<Object> Made, const void *Type);
/// Null, and a violation, if there is no such handle.
std::shared_ptr<Object> findObject(const void *Handle, const void *Type,
                                   bool Remove);

template <typename T> inline const char TypeOf = 0;

template <typename T, typename HandleT>
CUresult publish(HandleT *Result, std::shared_ptr<T> Made) {
  *Result = static_cast<HandleT>(addObject(std::move(Made), &TypeOf<T>));
  return CUDA_SUCCESS;
}

template <typename T> std::shared_ptr<T> find(const void *Handle) {
  return std::static_pointer_cast<T>(
      findObject(Handle, &TypeOf<T>, /*Remove=*/false));
}

template <typename T> CUresult retire(const void *Handle) {
  return findObject(Handle, &TypeOf<T>, /*Remove=*/true)
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_HANDLE;
}
/// @}

int getVersion();
inline bool isOld() { return getVersion() < 12040; }
constexpr size_t TotalMemoryBytes = size_t(256) << 20;
constexpr int DefaultSharedBytes = 48 << 10;
constexpr int MaxSharedBytes = 227 << 10;

/// Null if the thread has none.
Context *getCurrentContext();
/// Resolves the default streams too.
std::shared_ptr<Stream> findStream(CUstream Handle);

/// Device memory that goes with the result, or null.
std::shared_ptr<char> allocateVariable(size_t Bytes);

/// Fails, and spoils the capture, if another call's capture forbids allocating.
CUresult checkUnsafeCall();
void reportViolation(const std::string &What);
void noteLoweredLimit();

/// Runs \p Task unless the context is lost, which it cannot become meanwhile.
void runUnlessLost(const Context &Owner, const Work &Task);
/// While this is set, the thread is in a host function and may not call CUDA.
inline thread_local bool IsInHostFunction = false;

/// \name The work that streams and graphs share
/// @{
CUresult makeLaunch(const CUDA_KERNEL_NODE_PARAMS &Launch, const Context &On,
                    Work &Task);
CUresult makeCopy(const CUDA_MEMCPY3D &Box, Work &Task);
CUresult makeFill(const CUDA_MEMSET_NODE_PARAMS &Fill, Work &Task);
Work makeHostCall(CUhostFn Function, void *Data);
/// @}

enum CallFlags {
  /// It works on a lost device, and with no current context.
  Anywhere = 0,
  ReportsFault = 1,
  NeedsContext = 2 | ReportsFault,
  Releases = 4,
};

/// Counts a call, and returns the failure that it is to have, if any.
CUresult enterCall(const char *Name, unsigned Flags);
bool registerCall(const char *Name, int Version, void *Address);

template <typename Pointer> struct Wrapper;
template <typename... Ts> struct Wrapper<CUresult (*)(Ts...)> {
  template <const char *Name, unsigned Flags, CUresult (*Body)(Ts...)>
  static CUresult call(Ts... Arguments) {
    const CUresult Failure = enterCall(Name, Flags);
    if (Failure && !(Flags & Releases))
      return Failure;
    const CUresult Result = Body(Arguments...);
    return Failure ? Failure : Result;
  }
};

/// Begins the definition of an entry point, whose type must be the toolkit's.
#define DRIVER_CALL(Name, Version, Flags, ...)                                 \
  static CUresult Name##Body(__VA_ARGS__);                                     \
  static constexpr char Name##Name[] = #Name;                                  \
  static const bool Name##IsKnown = registerCall(                              \
      #Name, Version,                                                          \
      reinterpret_cast<void *>(                                                \
          Wrapper<PFN_##Name##_v##Version>::call<Name##Name, Flags,            \
                                                 Name##Body>));                \
  static CUresult Name##Body(__VA_ARGS__)

} // namespace fakecuda

#endif // STREAMEXECUTOR_UNITTESTS_FAKECUDA_OBJECTS_H
