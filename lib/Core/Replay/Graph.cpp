//===- Graph.cpp - The public face of a graph -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Routing.h"
#include "Core/Replay/GraphImpl.h"

namespace streamexecutor {

using namespace detail;

Graph::Graph() : Impl(makeRef<GraphImpl>()) {}

GraphStatistics Graph::getStatistics() const {
  return Impl ? Impl->getStatistics() : GraphStatistics();
}

Stream &Stream::thenReplay(Graph &G, llvm::function_ref<void(Stream &)> Body,
                           SourceLocation Where) {
  const Operation Op{"thenReplay", Where};
  // The body may move or destroy the graph.
  const Ref<GraphImpl> Kept = Access::getImpl(G);
  return enqueue(*this, Op, [&](StreamImpl &S) {
    if (Error E = Kept ? checkNotInBody("replay a graph", S)
                       : reportMovedFrom("graph"))
      return E;
    return Kept->replay(S.getQueue(), Op, Body);
  });
}

} // namespace streamexecutor
