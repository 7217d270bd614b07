//===- Devices.c - Platforms and devices ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

void checkDevices(const Client *C) {
  se_platform *Platform;
  const char *Name;
  OK(se_platform_get(C->Platform, &Platform));
  OK(se_platform_get_name(Platform, &Name));
  CHECK(!strcmp(Name, C->Platform));
  OK(se_device_get_platform_name(C->Device, &Name));
  CHECK(!strcmp(Name, C->Platform));
  Text Names = {0};
  OK(se_platform_list_names(into(&Names)));
  CHECK(Names.Writes > 1 && strstr(Names.Data, C->Platform));
  free(Names.Data);

  se_device *Same;
  OK(se_device_open(C->Platform, 0, &Same));
  CHECK(Same == C->Device);
  se_retain(Same);
  se_release(Same);
  se_device_release(Same);
  FAILS(se_device_open(C->Platform, 1000, &Same), SE_ERROR_INVALID_ARGUMENT);
  CHECK(!Same);

  const SE_DeviceProperties *Properties = describe(C->Device);
  CHECK(*Properties->Name && Properties->Ordinal == 0 &&
        Properties->MaxThreadsPerBlock >= Shape.block[0]);
  uint64_t Free;
  se_error *Refusal = se_device_get_free_memory(C->Device, &Free);
  if (Refusal && !strcmp(C->Platform, "opencl")) {
    FAILS(Refusal, SE_ERROR_UNSUPPORTED);
  } else {
    OK(Refusal);
    CHECK(Free && Free <= Properties->TotalMemoryBytes);
  }
}

void checkRecovery(const Client *C) {
  if (!has(C->Device, SE_CAPABILITY_RECOVERY)) {
    FAILS(se_device_abandon(C->Device, NULL), SE_ERROR_UNSUPPORTED);
    return;
  }
  OK(se_device_abandon(C->Device, "my own reason"));
  se_error *Loss = se_stream_wait(C->Stream);
  CHECK(strstr(se_error_message(Loss), "my own reason"));
  FAILS(Loss, SE_ERROR_DEVICE_LOST);

  se_device *Fresh = openDevice(C->Platform);
  se_stream *Stream;
  OK(se_stream_create(Fresh, &Stream));
  se_memory X = makeFloats(Stream, 1);
  CHECK(Fresh != C->Device && holds(&X, 1));
  se_memory_release(&X);
  se_stream_release(Stream);
  se_device_release(Fresh);
}
