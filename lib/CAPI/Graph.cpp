//===- Graph.cpp - Replay -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Replay/Recorder.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_graph_create(se_graph **Out) {
  return Call(__func__).result(Out).run(
      [&] { return share(*new GraphImpl(/*Infers=*/false, nullptr), Out); });
}

se_error *se_graph_create_with_options(const se_graph_options *Options,
                                       se_graph **Out) {
  Call C(__func__);
  if (C.input(Options, "the options").isOK()) {
    C.require(Options->schedule <= SE_SCHEDULE_INFERRED,
              "the schedule is not known");
    if (Options->share_scratch_with)
      C.handle(Options->share_scratch_with);
  }
  return C.result(Out).run([&] {
    const se_graph *Other = Options->share_scratch_with;
    return share(*new GraphImpl(Options->schedule == SE_SCHEDULE_INFERRED,
                                Other ? &unwrap(Other) : nullptr),
                 Out);
  });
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

se_error *se_graph_to_dot(se_graph *Graph, se_sink Text) {
  return Call(__func__)
      .handle(Graph)
      .pointer(Text.write, "the sink")
      .perform([&] {
        Expected<std::string> Dot = unwrap(Graph).toDot();
        if (Dot)
          write(Text, *Dot);
        return Dot.takeError();
      });
}

static auto bindBody(se_body Body, void *Context) {
  return [=](StreamImpl &Given) {
    Body(Context, reinterpret_cast<se_stream *>(static_cast<Object *>(&Given)));
  };
}

se_error *se_stream_replay(se_stream *Stream, se_graph *Graph, se_body Body,
                           void *Context, const se_site *Site) {
  Call C(__func__, Site);
  return C.handle(Graph).enqueue(Stream, [&](StreamImpl &On) -> Error {
    if (Error E = checkNotInBody("replay a graph", On))
      return E;
    const auto Run = bindBody(Body, Context);
    return unwrap(Graph).replay(On.getQueue(), C.getOperation(),
                                Body ? Recorder::BodyTy(Run) : nullptr);
  });
}

namespace {
/// A replay whose body lies between two calls.
struct OpenReplay {
  OpenReplay(GraphImpl &Graph, Queue &Target, const Operation &Op)
      : On(&Target), Op(Op), Steps(Graph, Target, Op) {}

  static std::unique_ptr<OpenReplay> &ofThisThread() {
    static thread_local std::unique_ptr<OpenReplay> Open;
    return Open;
  }

  const Ref<Queue> On;
  const Operation Op;
  GraphImpl::Replay Steps;
};
} // namespace

se_error *se_stream_begin_replay(se_stream *Stream, se_graph *Graph,
                                 const se_site *Site) {
  Call C(__func__, Site);
  return C.handle(Graph).enqueue(Stream, [&](StreamImpl &On) -> Error {
    if (Error E = checkNotInBody("replay a graph", On))
      return E;
    auto Open = std::make_unique<OpenReplay>(unwrap(Graph), On.getQueue(),
                                             C.getOperation());
    if (Error E = Open->Steps.begin())
      return E;
    Open->Steps.beginBody();
    OpenReplay::ofThisThread() = std::move(Open);
    return Error::success();
  });
}

/// Null, with a failed check in \p C, unless this thread has one on \p Stream.
static std::unique_ptr<OpenReplay> takeOpenReplay(Call &C, se_stream *Stream) {
  std::unique_ptr<OpenReplay> &Open = OpenReplay::ofThisThread();
  if (C.handle(Stream).isOK())
    C.require(Open && Open->On.get() == &unwrap(Stream).getQueue(),
              "this thread has begun no replay on the stream");
  return C.isOK() ? std::move(Open) : nullptr;
}

se_error *se_stream_end_replay(se_stream *Stream, se_event *const *After,
                               size_t Count) {
  Call C(__func__);
  const std::unique_ptr<OpenReplay> Open = takeOpenReplay(C, Stream);
  if (!Open)
    return C.run([] { return Error::success(); });
  C.array(After, Count, "the array of events");
  for (size_t I = 0; I < Count && C.isOK(); ++I)
    C.handle(After[I]);

  Error Recorded = Open->Steps.endBody();
  se_error *Status = C.enqueue(Stream, [&](StreamImpl &) -> Error {
    if (Recorded)
      return Open->Op.annotate(std::move(Recorded));
    for (size_t I = 0; I < Count; ++I)
      if (Error E = unwrap(After[I]).makeWait(*Open->On))
        return E;
    return Open->Op.annotate(Open->Steps.submit());
  });
  consumeError(std::move(Recorded));
  return Status;
}

se_error *se_stream_cancel_replay(se_stream *Stream) {
  Call C(__func__);
  takeOpenReplay(C, Stream).reset();
  return C.run([] { return Error::success(); });
}

/// The one int that \p Given stands for.
static Expected<MemoryRange> resolveFlag(MemoryRange Given,
                                         const DeviceImpl &Device) {
  if (Given.isByAddress() && Given.View.Bytes == SE_UNKNOWN_SIZE)
    Given.View.Bytes = sizeof(int32_t);
  Expected<MemoryRange> Flag = resolveOwned(Given, Device, "the flag");
  if (!Flag)
    return Flag;
  if (Flag->View.Bytes != sizeof(int32_t))
    return invalidArgument("the flag has {0} bytes, and must be one int",
                           Flag->View.Bytes);
  if (!Flag->View.Handle || Flag->getStart() % alignof(int32_t))
    return invalidArgument("the flag is null, or not aligned as an int");
  if (Flag->Base && Flag->Base->isOnHost())
    return invalidArgument("the flag is host memory, and must be the device's");
  return Flag;
}

static se_error *queueCondition(Call C, se_stream *Stream, bool Repeats,
                                const se_memory *Given, se_body Body,
                                void *Context) {
  C.pointer(Given, "the flag").memory(Given).pointer(Body, "the body");
  return C.enqueue(Stream, [&](StreamImpl &On) -> Error {
    Expected<MemoryRange> Flag =
        resolveFlag(MemoryRange::of(*Given), On.getQueue().getDevice());
    if (!Flag)
      return Flag.takeError();
    auto Record = [&](StreamImpl &To) {
      return static_cast<Recorder &>(To).submitCondition(
          {C.getOperation(),
           SE_Condition{sizeof(SE_Condition), Flag->View, Repeats, 0},
           BufferUse::of(*Flag, BufferUse::Read)},
          bindBody(Body, Context));
    };
    if (On.isRecorder())
      return Record(On);

    // Outside a replay, it is the whole body of a graph of its own.
    if (Error E =
            checkNotInBody("begin a loop or a branch on another stream", On))
      return E;
    return makeRef<GraphImpl>(/*Infers=*/false, nullptr)
        ->replay(On.getQueue(), C.getOperation(), [&](StreamImpl &To) {
          consumeError(enqueue(To, C.getOperation(), Record));
        });
  });
}

se_error *se_stream_while(se_stream *Stream, const se_memory *Flag,
                          se_body Body, void *Context, const se_site *Site) {
  return queueCondition(Call(__func__, Site), Stream, /*Repeats=*/true, Flag,
                        Body, Context);
}

se_error *se_stream_if(se_stream *Stream, const se_memory *Flag, se_body Body,
                       void *Context, const se_site *Site) {
  return queueCondition(Call(__func__, Site), Stream, /*Repeats=*/false, Flag,
                        Body, Context);
}

se_error *se_stream_get_body_owner(se_stream *Body, se_stream ***Out) {
  return Call(__func__).handle(Body).result(Out).run([&]() -> Error {
    if (!unwrap(Body).isRecorder() || !unwrap(Body).isOpen())
      return invalidArgument("the stream is not that of a running body");
    static_assert(sizeof(Owner<StreamImpl>) == sizeof(se_stream *));
    *Out = reinterpret_cast<se_stream **>(
        &static_cast<Recorder &>(unwrap(Body)).getOwner());
    return Error::success();
  });
}
