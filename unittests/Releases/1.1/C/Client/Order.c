//===- Order.c - Streams, events and callbacks ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

static void readGate(void *Gate) {
  char Byte;
  CHECK(read(*(int *)Gate, &Byte, 1) == 1);
}

/// While a callback holds up one stream, nothing that follows it is done.
static void checkHeldWork(const Client *C) {
  se_stream *Other;
  se_event *Start, *End;
  OK(se_stream_create_with_priority(C->Device, -1, &Other));
  OK(se_event_create(C->Device, true, &Start));
  OK(se_event_create(C->Device, true, &End));
  se_memory X = makeFloats(C->Stream, 1), Y = makeFloats(C->Stream, 1);
  // A driver may wait for all work at a kernel's first launch.
  OK(saxpy(C->Stream, C->Saxpy, 1, &X, &Y));
  OK(se_stream_wait(C->Stream));

  int Gate[2];
  CHECK(!pipe(Gate));
  OK(se_stream_record(C->Stream, Start, NULL));
  OK(se_stream_callback(C->Stream, (se_closure){readGate, NULL, Gate}, NULL));
  OK(saxpy(C->Stream, C->Saxpy, 2, &X, &Y));
  OK(se_stream_record(C->Stream, End, NULL));
  OK(se_stream_wait_event(Other, End, NULL));
  OK(saxpy(Other, C->Saxpy, 3, &X, &Y));

  bool IsDone[6];
  for (int IsOpen = 0; IsOpen < 2; ++IsOpen) {
    const uint64_t Limit = IsOpen ? SE_NO_TIME_LIMIT : 1000000;
    CHECK(!IsOpen || write(Gate[1], "", 1) == 1);
    OK(se_event_wait_for(End, Limit, &IsDone[0]));
    OK(se_memory_wait_for(&X, Limit, &IsDone[1]));
    OK(se_stream_wait_for(Other, Limit, NULL, &IsDone[2]));
    OK(se_device_wait_for(C->Device, Limit, &IsDone[3]));
    OK(se_event_is_done(End, &IsDone[4]));
    // On opencl, the first poll may say no although the work is done.
    do
      OK(se_stream_is_done(Other, NULL, &IsDone[5]));
    while (IsOpen && !IsDone[5]);
    for (int I = 0; I < 6; ++I)
      CHECK(IsDone[I] == IsOpen);
  }
  double Milliseconds = -1;
  OK(se_event_wait(End));
  OK(se_event_get_milliseconds(Start, End, &Milliseconds));
  CHECK(Milliseconds >= 0 && holds(&X, 16) && !close(Gate[0]) &&
        !close(Gate[1]));
  se_memory_release(&X);
  se_memory_release(&Y);
  se_event_release(Start);
  se_event_release(End);
  se_stream_release(Other);
}

static void checkDetaching(const Client *C) {
  static int Runs, Releases;
  se_stream *Stream;
  OK(se_stream_create(C->Device, &Stream));
  OK(se_stream_callback(Stream, (se_closure){countCall, NULL, &Runs}, NULL));
  se_stream_detach(Stream);
  OK(se_device_wait(C->Device));
  CHECK(getCalls(&Runs) == 1);

  FAILS(se_stream_callback(NULL, (se_closure){readGate, countCall, &Releases},
                           NULL),
        SE_ERROR_INVALID_ARGUMENT);
  awaitCall(C, &Releases);
}

void checkOrder(const Client *C) {
  checkHeldWork(C);
  checkDetaching(C);
}
