//===- Graph.cpp - Replay -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_graph_create(se_graph **Out) {
  return Call(__func__).result(Out).run(
      [&] { return share(*new GraphImpl, Out); });
}

se_error *se_graph_get_statistics(se_graph *Graph, se_graph_statistics *Out) {
  return Call(__func__)
      .handle(Graph)
      .output(Out, "the statistics")
      .run([&]() -> Error {
        se_graph_statistics Counts = unwrap(Graph).getStatistics();
        Counts.struct_size = Out->struct_size;
        *Out = Counts;
        return Error::success();
      });
}

se_error *se_stream_replay(se_stream *Stream, se_graph *Graph,
                           void (*Body)(void *, se_stream *), void *Context,
                           const se_site *Site) {
  Call C(__func__, Site);
  return C.handle(Graph).enqueue(Stream, [&](StreamImpl &On) -> Error {
    if (Error E = checkNotInBody("replay a graph", On))
      return E;
    auto Run = [&](StreamImpl &Given) {
      Body(Context,
           reinterpret_cast<se_stream *>(static_cast<Object *>(&Given)));
    };
    // The body may release the graph.
    return Ref<GraphImpl>(&unwrap(Graph))
        ->replay(On.getQueue(), C.getOperation(),
                 Body ? llvm::function_ref<void(StreamImpl &)>(Run) : nullptr);
  });
}

se_error *se_stream_get_body_owner(se_stream *Body, se_stream ***Out) {
  return Call(__func__).handle(Body).result(Out).run([&]() -> Error {
    if (ThisThread.Body != &unwrap(Body))
      return invalidArgument("this thread is not running the stream's body");
    static_assert(sizeof(Owner<StreamImpl>) == sizeof(se_stream *));
    *Out =
        reinterpret_cast<se_stream **>(&unwrap(Body).getQueue().getBodyOwner());
    return Error::success();
  });
}
