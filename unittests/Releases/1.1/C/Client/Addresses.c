//===- Addresses.c - Work on bare addresses -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

void checkAddresses(const Client *C) {
  float Values[Count], Results[Count], A = 2;
  const float Pattern[] = {10, 20};
  void *X, *Y, *Parameters[] = {&A, &X, &Y};
  for (int I = 0; I < Count; ++I)
    Values[I] = (float)I;
  OK(se_malloc(C->Stream, 0, &X));
  CHECK(!X);
  OK(se_free(C->Stream, X));

  OK(se_malloc(C->Stream, Bytes, &X));
  OK(se_malloc(C->Stream, Bytes, &Y));
  CHECK((uintptr_t)X % 256 == 0);
  OK(se_memcpy(C->Stream, X, Values, Bytes));
  OK(se_memfill(C->Stream, Y, Pattern, sizeof(Pattern), Count / 2));
  se_launch_config Config = Shape;
  Config.struct_size = offsetof(se_launch_config, flags);
  OK(se_launch(C->Stream, C->Saxpy, &Config, Parameters, 3));

  // These never change a result.
  Config = Shape;
  Config.flags = SE_LAUNCH_PROGRAMMATIC;
  Config.carveout_percent = 50;
  Config.priority = -1;
  A = 1;
  OK(se_launch(C->Stream, C->Saxpy, &Config, Parameters, 3));
  OK(se_free(C->Stream, Y));
  OK(se_memcpy(C->Stream, Results, X, Bytes));
  OK(se_free(C->Stream, X));
  OK(se_stream_wait(C->Stream));
  for (int I = 0; I < Count; ++I)
    CHECK(Results[I] == 2 * (Values[I] + Pattern[I % 2]));
}
