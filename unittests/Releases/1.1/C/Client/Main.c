//===- Main.c - A client of the C API, on any platform --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
///   release-1.1-c-client DATA-OF-1.0 PLATFORM
///
//===----------------------------------------------------------------------===//

#include "Client.h"

#include <time.h>

void awaitCall(const Client *C, const int *Calls) {
  for (int Round = 0; Round < 60000 && !getCalls(Calls); ++Round) {
    se_memory X = makeFloats(C->Stream, 0);
    OK(se_device_wait(C->Device));
    se_memory_release(&X);
    nanosleep(&(struct timespec){0, 1000000}, NULL);
  }
  CHECK(getCalls(Calls) == 1);
}

int main(int ArgumentCount, char **Arguments) {
  CHECK(ArgumentCount == 3);
  checkConstants();
  checkLayouts();

  Client C = {.Platform = Arguments[2], .Device = openDevice(Arguments[2])};
  snprintf(C.PTXPath, sizeof(C.PTXPath), "%s/kernels.ptx", Arguments[1]);
  snprintf(C.OpenCLPath, sizeof(C.OpenCLPath), "%s/kernels.cl", Arguments[1]);
  OK(se_stream_create(C.Device, &C.Stream));
  C.Saxpy = createSaxpy(&C);

  checkDevices(&C);
  checkOrder(&C);
  checkErrors(&C);
  checkMemory(&C);
  checkAddresses(&C);
  checkCode(&C);
  checkBindings(&C);
  checkReplay(&C);
  checkNative(&C);
  checkTensorMaps(&C);
  checkTraces(&C);
  OK(se_stream_wait(C.Stream));
  checkRecovery(&C);

  se_device_release(C.Device);
  se_kernel_release(C.Saxpy);
  se_stream_release(C.Stream);
  return 0;
}
