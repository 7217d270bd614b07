//===- Client.h - The parts of the client -------------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef CLIENT_C_CLIENT_H
#define CLIENT_C_CLIENT_H

#include "../Check.h"

typedef struct Client {
  const char *Platform;
  /// Release 1.0's kernels.
  char PTXPath[4096], OpenCLPath[4096];
  se_device *Device;
  se_stream *Stream;
  se_kernel *Saxpy;
} Client;

/// Whether it is a platform that has a driver, and so the driver's handles.
static inline bool hasDriver(const Client *C) {
  return !strcmp(C->Platform, "cuda") || !strcmp(C->Platform, "opencl");
}

/// Keeps the device at work until something that it has put off has been
/// counted.
void awaitCall(const Client *C, const int *Calls);

void checkAddresses(const Client *C);
void checkBindings(const Client *C);
void checkCode(const Client *C);
void checkConstants(void);
void checkDevices(const Client *C);
void checkErrors(const Client *C);
void checkLayouts(void);
void checkMemory(const Client *C);
void checkNative(const Client *C);
void checkOrder(const Client *C);
void checkRecovery(const Client *C);
void checkReplay(const Client *C);
void checkTensorMaps(const Client *C);
void checkTraces(const Client *C);

/// Makes saxpy from whichever of its forms the device takes.
se_kernel *createSaxpy(const Client *C);

#endif // CLIENT_C_CLIENT_H
