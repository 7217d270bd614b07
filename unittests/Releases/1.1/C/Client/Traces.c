//===- Traces.c - Listeners, and a trace's file ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

typedef struct Heard {
  int Launches, Fills;
  uint64_t LaunchStream, FillStream;
} Heard;

static void hear(void *Context, const se_trace_event *Event) {
  Heard *All = Context;
  CHECK(*Event->device_name && Event->start_nanoseconds > 0 &&
        Event->duration_nanoseconds >= 0);
  if (Event->kind == SE_TRACE_LAUNCH) {
    CHECK(!strcmp(Event->name, "saxpy") && Event->grid[0] == Shape.grid[0] &&
          Event->block[0] == Shape.block[0]);
    All->LaunchStream = Event->stream_id;
    ++All->Launches;
  } else if (Event->kind == SE_TRACE_FILL) {
    CHECK(Event->bytes == Bytes && !strcmp(Event->file, "mine.c") &&
          Event->line == 9);
    All->FillStream = Event->stream_id;
    ++All->Fills;
  }
}

void checkTraces(const Client *C) {
  char Path[] = "/tmp/se-trace-XXXXXX";
  CHECK(!close(mkstemp(Path)));
  se_memory X = makeFloats(C->Stream, 0), Y = makeFloats(C->Stream, 0);
  Heard All = {0};
  OK(se_trace_add_listener(hear, &All));
  OK(se_trace_start(Path));
  OK(se_stream_fill(C->Stream, &X, &(float){1}, 4,
                    &(se_site){NULL, "mine.c", 9}));
  OK(saxpy(C->Stream, C->Saxpy, 1, &X, &Y));
  OK(se_trace_flush());
  CHECK(All.Launches == 1 && All.Fills == 1 && All.FillStream &&
        All.FillStream == All.LaunchStream);

  OK(se_trace_remove_listener(&All));
  OK(saxpy(C->Stream, C->Saxpy, 1, &X, &Y));
  OK(se_trace_stop());
  const Text Written = readFile(Path);
  CHECK(All.Launches == 1 && strstr(Written.Data, "saxpy") && !unlink(Path));
  free(Written.Data);
  se_memory_release(&X);
  se_memory_release(&Y);
}
