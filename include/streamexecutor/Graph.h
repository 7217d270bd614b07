//===- Graph.h - Work that is replayed as a whole ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_GRAPH_H
#define STREAMEXECUTOR_GRAPH_H

#include "streamexecutor-c/Stream.h"
#include "streamexecutor/detail/Counted.h"

#include <cstddef>

namespace streamexecutor {

/// What a Graph has done since it was made.
struct GraphStatistics {
  size_t Replays = 0;
  /// Native graphs that were built. A platform with none builds none.
  size_t Builds = 0;
  /// Nodes of a native graph that were given new values.
  size_t PatchedNodes = 0;
};

/// Holds the work of its latest Stream::thenReplay, and keeps alive the kernels
/// and buffers that the work uses. Replays of one graph run one after another,
/// on whichever streams.
class Graph {
public:
  Graph() {
    se_graph *Made = nullptr;
    detail::ignore(se_graph_create(&Made));
    Impl = detail::Counted(Made);
  }
  Graph(Graph &&) noexcept = default;
  Graph &operator=(Graph &&) noexcept = default;

  GraphStatistics getStatistics() const {
    se_graph_statistics Counts = {sizeof(Counts), 0, 0, 0};
    detail::ignore(se_graph_get_statistics(Impl.get(), &Counts));
    return {Counts.replays, Counts.builds, Counts.patched_nodes};
  }

private:
  friend detail::Access;
  explicit Graph(detail::Counted<se_graph> Impl) : Impl(std::move(Impl)) {}

  detail::Counted<se_graph> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_GRAPH_H
