//===- GraphImpl.h - Recording and replaying --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_GRAPHIMPL_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_GRAPHIMPL_H

#include "Core/Replay/PlatformGraph.h"
#include "Core/Replay/Recorder.h"
#include "streamexecutor-c/Replay.h"

namespace streamexecutor::detail {

class GraphImpl final : public Object {
public:
  /// \p SharesScratch may be null.
  GraphImpl(bool Infers, const GraphImpl *SharesScratch)
      : Object(HandleKind::Graph),
        Shared(SharesScratch ? SharesScratch->Shared : makeRef<Family>()),
        Schedule(Infers) {}

  class Replay;

  /// Records \p Body, unless it is null, and launches what was recorded last.
  Error replay(Queue &On, const Operation &Op,
               llvm::function_ref<void(StreamImpl &)> Body);

  se_graph_statistics getStatistics() const;
  /// Waits for a replay that another thread is queueing.
  Expected<std::string> toDot() const;

  /// The platform's graph that the latest replay launched.
  Expected<Ref<PlatformGraph>> getLaunched() const;

private:
  /// How many topologies keep their graphs.
  static constexpr size_t MaxGraphs = 8;

  /// What the graphs that share scratch memory have in common.
  struct Family final : Object {
    /// Their replays take turns, each from the start of its body until it is
    /// queued. The rest is guarded by this.
    Turn Replaying;
    ScratchPool Scratch;
    /// Where the latest replay was queued.
    Stamp Latest = {nullptr, 0};
    Moment LatestChecked;
  };

  /// What a replay lets go of. Its deleters run after the replay's turn.
  struct Discarded {
    /// The script of another device, and one that a body has not finished.
    std::unique_ptr<Script> Foreign, Draft;
    Leftovers Objects;
  };

  /// Gives the script for a body on \p On to write over.
  Script &takeDraft(Queue &On, Discarded &Old);
  /// Queues what was recorded last. \p IsFresh if that was in this turn.
  Error submit(Queue &On, const Operation &Op, bool IsFresh, Discarded &Old);
  Error checkResources(const Queue &On) const;
  void updateSchedule(Discarded &Old);
  /// Leaves a graph that matches the script first in Graphs.
  Error prepareGraph(Discarded &Old);
  void discardGraphs(size_t From, size_t To, Discarded &Old);
  void setLaunched(PlatformGraph *Graph, Discarded &Old);
  Error launch(Queue &On, const Operation &Op, Discarded &Old);

  /// Each is written only during a turn.
  std::atomic<size_t> Replays{0}, Builds{0}, PatchedNodes{0}, LongestPath{0};

  mutable LeafMutex Mutex;
  /// Null if there is none. It is written during a turn, under Mutex.
  Ref<PlatformGraph> Launched;

  const Ref<Family> Shared;
  /// The rest is guarded by the family's turn.
  Scheduler Schedule;
  Ref<DeviceImpl> Device;
  /// Absent until a body has run to its end.
  std::unique_ptr<Script> Commands;
  /// The most recently used is first.
  llvm::SmallVector<Ref<PlatformGraph>, 1> Graphs;
  /// The device's CodeEpoch when the schedule was last updated.
  uint64_t CodeEpoch = 0;
  /// Whether a body has been seen to leave the native stream alone.
  bool IsTrusted = false;
};

/// One replay, step by step on one thread. If it is dropped with its body
/// unfinished, the graph holds no work.
class GraphImpl::Replay {
public:
  /// \p On must outlive this.
  Replay(GraphImpl &Graph, Queue &On, const Operation &Op)
      : Graph(&Graph), On(On), Op(Op) {}
  ~Replay();

  /// Waits for the graph's turn.
  Error begin();
  /// These two are left out if there is no body.
  StreamImpl &beginBody();
  Error endBody();
  Error submit() { return Graph->submit(On, Op, Body.has_value(), Old); }

private:
  /// The body may release the graph.
  const Ref<GraphImpl> Graph;
  Queue &On;
  const Operation Op;
  Discarded Old;
  std::unique_lock<Turn> Mine;
  std::optional<Recorder::Run> Body;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_GRAPHIMPL_H
