//===- Replay.c - Graphs, loops and branches ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

typedef struct Work {
  se_kernel *Saxpy;
  float A;
  se_memory X, Y, One, Flags[3];
} Work;

static void runStep(void *Context, se_stream *Stream) {
  const Work *W = Context;
  se_stream **Owner;
  OK(se_stream_get_body_owner(Stream, &Owner));
  CHECK(*Owner == Stream);
  se_memory Scratch;
  OK(se_stream_allocate(Stream, Count, sizeof(float), &Scratch));
  OK(fill(Stream, &Scratch, 1));
  OK(saxpy(Stream, W->Saxpy, W->A, &W->X, &Scratch));
  OK(saxpy(Stream, W->Saxpy, W->A, &W->Y, &W->One));
  se_memory_release(&Scratch);
}

static se_graph_statistics getStatistics(se_graph *Graph) {
  se_graph_statistics Counts = {.struct_size = sizeof(Counts)};
  OK(se_graph_get_statistics(Graph, &Counts));
  return Counts;
}

static void checkSchedules(const Client *C, Work *W) {
  se_graph *InOrder, *Inferred;
  OK(se_graph_create(&InOrder));
  const se_graph_options Options = {sizeof(Options), SE_SCHEDULE_INFERRED,
                                    InOrder};
  OK(se_graph_create_with_options(&Options, &Inferred));
  W->A = 2;
  OK(se_stream_replay(C->Stream, InOrder, runStep, W, NULL));
  OK(se_stream_replay(C->Stream, Inferred, runStep, W, NULL));
  W->A = 3;
  OK(se_stream_replay(C->Stream, Inferred, runStep, W, NULL));
  OK(se_stream_replay(C->Stream, InOrder, NULL, NULL, NULL));
  CHECK(holds(&W->X, 21) && holds(&W->Y, 21));

  const se_graph_statistics Counts = getStatistics(Inferred);
  CHECK(Counts.replays == 2 && Counts.longest_path == 2 &&
        Counts.scratch_bytes >= Bytes &&
        getStatistics(InOrder).longest_path == 3);
  CHECK(has(C->Device, SE_CAPABILITY_GRAPHS)
            ? Counts.builds && Counts.patched_nodes
            : !Counts.builds);
  Text Dot = {0};
  OK(se_graph_to_dot(Inferred, into(&Dot)));
  CHECK(Dot.Data && strstr(Dot.Data, "saxpy"));
  free(Dot.Data);
  se_graph_release(InOrder);
  se_graph_release(Inferred);
}

static void checkWithNoFunction(const Client *C, const Work *W) {
  se_graph *Graph;
  se_stream *Other;
  se_event *Filled;
  OK(se_graph_create(&Graph));
  OK(se_stream_create(C->Device, &Other));
  OK(se_event_create(C->Device, false, &Filled));
  OK(se_stream_begin_replay(C->Stream, Graph, NULL));
  OK(saxpy(C->Stream, W->Saxpy, 2, &W->X, &W->One));
  OK(fill(Other, &W->X, 4));
  OK(se_stream_record(Other, Filled, NULL));
  OK(se_stream_end_replay(C->Stream, &Filled, 1));
  CHECK(holds(&W->X, 9));

  OK(se_stream_begin_replay(C->Stream, Graph, NULL));
  OK(fill(C->Stream, &W->X, 0));
  OK(se_stream_cancel_replay(C->Stream));
  FAILS(se_stream_replay(C->Stream, Graph, NULL, NULL, NULL),
        SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_take_error(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  CHECK(holds(&W->X, 9));
  se_event_release(Filled);
  se_stream_release(Other);
  se_graph_release(Graph);
}

static void addOneToY(void *Context, se_stream *Stream) {
  const Work *W = Context;
  OK(saxpy(Stream, W->Saxpy, 1, &W->Y, &W->One));
}

/// Each flag takes the value of the next.
static void runRound(void *Context, se_stream *Stream) {
  Work *W = Context;
  OK(saxpy(Stream, W->Saxpy, 1, &W->X, &W->One));
  for (int I = 0; I < 2; ++I) {
    const se_copy Copy = {sizeof(Copy),
                          SE_COPY_DEVICE_TO_DEVICE,
                          {.memory = &W->Flags[I + 1]},
                          {.memory = &W->Flags[I]},
                          4,
                          NULL};
    OK(se_stream_copy(Stream, &Copy, NULL));
  }
  OK(se_stream_if(Stream, &W->Flags[0], addOneToY, W, NULL));
}

static void runTwoRounds(void *Context, se_stream *Stream) {
  Work *W = Context;
  for (int I = 0; I < 3; ++I)
    OK(se_stream_fill(Stream, &W->Flags[I], &(int32_t){I < 2}, 4, NULL));
  OK(se_stream_while(Stream, &W->Flags[0], runRound, W, NULL));
}

static void checkLoops(const Client *C, Work *W) {
  se_graph *Graph;
  OK(se_graph_create(&Graph));
  for (int I = 0; I < 3; ++I)
    OK(se_memory_allocate(C->Device, SE_OBJECT_DEVICE_MEMORY, 1, 4,
                          &W->Flags[I]));
  OK(fill(C->Stream, &W->X, 0));
  OK(fill(C->Stream, &W->Y, 0));
  runTwoRounds(W, C->Stream);
  OK(se_stream_replay(C->Stream, Graph, runTwoRounds, W, NULL));
  OK(se_stream_replay(C->Stream, Graph, NULL, NULL, NULL));
  CHECK(holds(&W->X, 6) && holds(&W->Y, 3));
  for (int I = 0; I < 3; ++I)
    se_memory_release(&W->Flags[I]);
  se_graph_release(Graph);
}

void checkReplay(const Client *C) {
  Work W = {.Saxpy = createSaxpy(C)};
  W.X = makeFloats(C->Stream, 0);
  W.Y = makeFloats(C->Stream, 0);
  W.One = makeFloats(C->Stream, 1);
  const se_parameter_use Uses[] = {SE_USE_NONE, SE_USE_WRITE, SE_USE_READ};
  OK(se_kernel_declare_uses(W.Saxpy, Uses, 3));
  checkSchedules(C, &W);
  checkWithNoFunction(C, &W);
  checkLoops(C, &W);
  se_memory_release(&W.X);
  se_memory_release(&W.Y);
  se_memory_release(&W.One);
  se_kernel_release(W.Saxpy);
}
