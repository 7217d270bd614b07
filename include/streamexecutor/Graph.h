//===- Graph.h - Work that is replayed as a whole ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_GRAPH_H
#define STREAMEXECUTOR_GRAPH_H

#include "streamexecutor-c/Replay.h"
#include "streamexecutor/detail/Counted.h"

#include <cstddef>

namespace streamexecutor {

/// The order in which a replay's commands may run.
enum class Schedule : se_schedule {
  /// Each follows the one before.
  InOrder = SE_SCHEDULE_IN_ORDER,
  /// Each follows only those whose memory it shares, if either writes it. This
  /// is your word that each kernel keeps within the slices that it is given.
  Inferred = SE_SCHEDULE_INFERRED
};

struct GraphStatistics {
  /// These three count from when the graph was made.
  size_t Replays = 0;
  /// Native graphs that were built. A platform with none builds none.
  size_t Builds = 0;
  /// Nodes of a native graph that were given new values.
  size_t PatchedNodes = 0;
  /// The commands on the latest replay's longest chain of dependencies. A loop
  /// or a branch counts as one, and its body once.
  size_t LongestPath = 0;
  /// The memory that is held for the allocations of this graph's body, and of
  /// those that it shares with.
  size_t ScratchBytes = 0;
};

/// Holds the work of its latest Stream::thenReplay, and keeps alive the kernels
/// and buffers that the work uses. Replays of one graph run one after another,
/// on whichever streams.
class Graph {
public:
  Graph() : Graph(Schedule::InOrder) {}
  explicit Graph(Schedule Order) : Impl(create(Order, nullptr)) {}
  /// The bodies of this and of \p SharesScratch allocate from the same memory,
  /// and their replays run one after another.
  Graph(Schedule Order, const Graph &SharesScratch)
      : Impl(create(Order, SharesScratch.Impl.get())) {}
  Graph(Graph &&) noexcept = default;
  Graph &operator=(Graph &&) noexcept = default;

  GraphStatistics getStatistics() const {
    se_graph_statistics Counts = {sizeof(Counts), 0, 0, 0, 0, 0};
    detail::ignore(se_graph_get_statistics(Impl.get(), &Counts));
    return {Counts.replays, Counts.builds, Counts.patched_nodes,
            Counts.longest_path, Counts.scratch_bytes};
  }

  /// The latest replay's commands and dependencies, for Graphviz. It is empty
  /// in a body and in a callback.
  std::string toDot() const {
    std::string Text;
    detail::ignore(se_graph_to_dot(Impl.get(), detail::makeSink(Text)));
    return Text;
  }

private:
  friend detail::Access;
  explicit Graph(detail::Counted<se_graph> Impl) : Impl(std::move(Impl)) {}

  static se_graph *create(Schedule Order, se_graph *SharesScratch) {
    const se_graph_options Options = {
        sizeof(Options), static_cast<se_schedule>(Order), SharesScratch};
    se_graph *Made = nullptr;
    detail::ignore(se_graph_create_with_options(&Options, &Made));
    return Made;
  }

  detail::Counted<se_graph> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_GRAPH_H
