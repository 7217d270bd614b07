//===- Graph.h - Work that is replayed as a whole ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_GRAPH_H
#define STREAMEXECUTOR_GRAPH_H

#include "streamexecutor/detail/Ref.h"

#include <cstddef>

namespace streamexecutor {

namespace detail {
class GraphImpl;
} // namespace detail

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
  Graph();
  Graph(Graph &&) noexcept = default;
  Graph &operator=(Graph &&) noexcept = default;

  GraphStatistics getStatistics() const;

private:
  friend detail::Access;
  detail::Ref<detail::GraphImpl> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_GRAPH_H
