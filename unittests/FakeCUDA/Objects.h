//===- Objects.h - The fake driver's handles --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FAKECUDA_OBJECTS_H
#define STREAMEXECUTOR_UNITTESTS_FAKECUDA_OBJECTS_H

#include "FakeCUDA/TaskQueue.h"

#include <atomic>
#include <cudaTypedefs.h>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace fakecuda {

struct Object {
  virtual ~Object() = default;
};

struct Stream;

struct Context : Object {
  explicit Context(int Device);

  /// The result of every call, once a kernel has faulted.
  CUresult getFault() const;

  /// A blocking stream takes turns with the legacy default stream.
  std::shared_ptr<Stream> makeStream(bool IsBlocking);
  std::shared_ptr<Stream> getPerThreadStream();
  std::vector<std::shared_ptr<Stream>> getStreams();

  /// Waits for the work that has been queued so far, on every stream.
  void waitForWork();
  /// The same, while other threads' waitIfHeldUp() waits too.
  void waitForWorkHoldingUpOthers();
  void waitIfHeldUp() const { const std::lock_guard Wait(HoldUpMutex); }

  void addPeer(const Context &Peer);
  /// Whether cuCtxEnablePeerAccess has let this use the context of that id.
  bool hasPeer(unsigned long long PeerId) const;

  const int Device;
  const unsigned long long Id;
  std::atomic<CUresult> Fault{CUDA_SUCCESS};
  /// Held by the one host function that is running.
  std::mutex HostFunctionMutex;

private:
  mutable std::mutex HoldUpMutex, Mutex;
  /// These three are guarded by Mutex.
  std::vector<std::weak_ptr<Stream>> Streams;
  std::set<unsigned long long> PeerIds;
  std::map<std::thread::id, std::shared_ptr<Stream>> PerThreadStreams;

public:
  const std::shared_ptr<Stream> LegacyStream;
};

/// Those of a launch's attributes that decide whether it is allowed.
struct LaunchAttributes {
  /// Fails if there is no such attribute, or no such value.
  CUresult set(CUlaunchAttributeID Id, const CUlaunchAttributeValue &Value);

  bool IsCooperative = false, IsProgrammatic = false;
  uint32_t Cluster[3] = {1, 1, 1};
};

struct Graph;

struct Node {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL;
  Work Task;
  /// The positions in the graph of the nodes that must run first.
  std::set<size_t> Dependencies;
  /// Present in a kernel node. Its arguments are gone, and only Task has them.
  std::optional<CUDA_KERNEL_NODE_PARAMS> Launch;
  LaunchAttributes Attributes;
  /// Present in a memset node.
  std::optional<CUDA_MEMSET_NODE_PARAMS> Fill;
  /// Whether it is a copy of more than one row.
  bool IsStrided = false;
  /// Of a child graph's nodes.
  std::vector<CUgraphNodeType> ChildTypes;
  /// \name Of a conditional node
  /// @{
  std::shared_ptr<Graph> Body;
  CUgraph BodyHandle = nullptr;
  std::shared_ptr<unsigned> Condition;
  bool Repeats = false;
  /// @}
  size_t Position = 0;
};

struct Graph : Object {
  /// Retires its bodies.
  ~Graph() override;

  Node &add() {
    Node &Added = Nodes.emplace_back();
    Added.Position = Nodes.size() - 1;
    return Added;
  }

  /// A node's handle is its address.
  std::deque<Node> Nodes;
  /// A conditional handle is the address of one of these.
  std::vector<std::shared_ptr<unsigned>> Conditions;
};

struct Stream : Object {
  Stream(Context &Owner, bool IsBlocking)
      : Owner(Owner), IsBlocking(IsBlocking) {}

  /// Queues \p Task, or adds it to the capture.
  CUresult submit(Work Task, CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL);
  /// A mark after all the work that a task queued now would follow.
  Mark mark();
  /// Whether it has no work, nor, for the legacy stream, has a blocking one.
  bool isIdle();
  /// Invalidates the capture, and returns the error of the call that did so.
  CUresult spoilCapture();
  bool isCapturing() const {
    return CaptureStatus != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  Context &Owner;
  const bool IsBlocking;
  const unsigned long long Id = drawId();
  int Priority = 0;
  TaskQueue Queue;
  std::atomic<CUstreamCaptureStatus> CaptureStatus{
      CU_STREAM_CAPTURE_STATUS_NONE};
  std::atomic<cuuint64_t> CaptureId{0};
  std::mutex CaptureMutex;
  /// Guarded by CaptureMutex.
  std::shared_ptr<Graph> Capture;

private:
  static unsigned long long drawId();
  /// Makes the legacy stream wait for the blocking ones, or one of them for it.
  void takeTurn();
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
bool hasPools();
constexpr int DeviceCount = 2;
constexpr int MultiprocessorCount = 4;
constexpr int MostUrgentPriority = -5;
inline int getComputeCapabilityMajor(int Device) { return 9 + Device; }
constexpr size_t TotalMemoryBytes = size_t(256) << 20;
constexpr int DefaultSharedBytes = 48 << 10;
constexpr int MaxSharedBytes = 227 << 10;

/// Null if the thread has none.
Context *getCurrentContext();
/// Resolves the default streams too.
std::shared_ptr<Stream> findStream(CUstream Handle);

/// Fails, and spoils the capture, if another call's capture forbids allocating
/// and waiting.
CUresult checkUnsafeCall();
void reportViolation(const std::string &What);
void noteLoweredLimit();
/// Counts a programmatic launch or edge, and reports it if the kernel has no
/// wait.
void noteOverlap(CUfunction Later);
void countOverlap();

/// Runs \p Task unless the context is lost, which it cannot become meanwhile.
void runUnlessLost(const Context &Owner, const Work &Task);
/// While this is set, the thread is in a host function and may not call CUDA.
inline thread_local bool IsInHostFunction = false;

/// \name The work that streams and graphs share
/// @{
CUresult checkLaunch(const CUDA_KERNEL_NODE_PARAMS &Launch,
                     const LaunchAttributes &Attributes, const Context &On);
CUresult makeLaunch(const CUDA_KERNEL_NODE_PARAMS &Launch,
                    const LaunchAttributes &Attributes, const Context &On,
                    Work &Task);
/// A graph's copy faults if its pinned memory has been unpinned when it runs.
CUresult makeGraphCopy(const CUDA_MEMCPY3D &Box, Context &On, Work &Task);
CUresult makeFill(const CUDA_MEMSET_NODE_PARAMS &Fill, const Context &On,
                  Work &Task);
Work makeHostCall(CUhostFn Function, void *Data, Context &On);
/// @}

enum CallFlags {
  /// It works on a lost device, and with no current context.
  Anywhere = 0,
  ReportsFault = 1,
  NeedsContext = 2 | ReportsFault,
  Releases = 4,
  /// It waits while another thread's call holds up the current context.
  IsHeldUp = 8 | NeedsContext,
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
