//===- Check.h - What all of the C programs share -----------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A program ends with status 0 if all is well, 1 at its first failed check,
/// and 77 if this machine lacks what it needs. Include this first.
///
//===----------------------------------------------------------------------===//

#ifndef CLIENT_C_CHECK_H
#define CLIENT_C_CHECK_H

#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier)

#include "streamexecutor-c/StreamExecutor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(Condition) check(Condition, "a check failed", __FILE__, __LINE__)
#define OK(Call) checkResult(Call, NULL, __FILE__, __LINE__)
#define FAILS(Call, Kind)                                                      \
  checkResult(Call, &(SE_ErrorKind){Kind}, __FILE__, __LINE__)

static inline void check(bool Holds, const char *Why, const char *File,
                         int Line) {
  if (Holds)
    return;
  fprintf(stderr, "%s:%d: %s\n", File, Line, Why);
  _Exit(1);
}

static inline void checkResult(se_error *Result, const SE_ErrorKind *Kind,
                               const char *File, int Line) {
  check(Kind ? Result && se_error_kind(Result) == *Kind : !Result,
        se_error_message(Result), File, Line);
  se_error_release(Result);
}

/// Passes on any result but an error of this kind.
static inline se_error *skipIf(SE_ErrorKind Kind, se_error *Result) {
  if (!Result || se_error_kind(Result) != Kind)
    return Result;
  fprintf(stderr, "skipped: %s\n", se_error_message(Result));
  _Exit(77);
}

static inline se_device *openDevice(const char *Name) {
  se_platform *Platform;
  se_device *Device;
  size_t Devices;
  OK(skipIf(SE_ERROR_DRIVER_UNAVAILABLE, se_platform_get(Name, &Platform)));
  OK(se_platform_get_device_count(Platform, &Devices));
  if (!Devices)
    skipIf(SE_ERROR_UNSUPPORTED,
           se_error_create(SE_ERROR_UNSUPPORTED, "there is no device"));
  OK(se_platform_open_device(Platform, 0, &Device));
  return Device;
}

static inline const SE_DeviceProperties *describe(se_device *Device) {
  const SE_DeviceProperties *Properties;
  OK(se_device_get_properties(Device, &Properties));
  return Properties;
}

static inline bool has(se_device *Device, uint64_t Capability) {
  return describe(Device)->Capabilities & Capability;
}

/// All that a sink was given, with a NUL after it. Data is to be freed.
typedef struct Text {
  char *Data;
  size_t Bytes, Writes;
} Text;

static inline void append(void *Context, const char *Bytes, size_t Count) {
  Text *To = Context;
  char *Grown = realloc(To->Data, To->Bytes + Count + 1);
  CHECK(Grown && !Bytes[Count]);
  memcpy(Grown + To->Bytes, Bytes, Count + 1);
  *To = (Text){Grown, To->Bytes + Count, To->Writes + 1};
}

static inline se_sink into(Text *To) { return (se_sink){append, To}; }

static inline Text readFile(const char *Path) {
  Text All = {0};
  char Part[4096];
  FILE *File = fopen(Path, "rb");
  CHECK(File);
  for (size_t Count; (Count = fread(Part, 1, sizeof(Part) - 1, File));) {
    Part[Count] = 0;
    append(&All, Part, Count);
  }
  CHECK(!fclose(File) && All.Data);
  return All;
}

/// Each buffer of floats has this many, and each launch a thread for each.
enum { Count = 256, Bytes = Count * sizeof(float) };
static const se_launch_config Shape = {.struct_size = sizeof(Shape),
                                       .grid = {4, 1, 1},
                                       .block = {Count / 4, 1, 1}};

/// That of saxpy(a, x, y), which sets x to a * x + y.
static const se_argument_type Signature[] = {
    {SE_KIND_FLOAT, sizeof(float), false},
    {SE_KIND_GLOBAL_MEMORY, sizeof(void *), false},
    {SE_KIND_GLOBAL_MEMORY, sizeof(void *), true}};

static inline se_error *saxpy(se_stream *Stream, se_kernel *Kernel, float A,
                              const se_memory *X, const se_memory *Y) {
  se_argument_list *List;
  OK(se_argument_list_create(NULL, &List));
  OK(se_argument_list_set(List, 0, Signature[0], &A, sizeof(A)));
  OK(se_argument_list_set(List, 1, Signature[1], X, sizeof(void *)));
  OK(se_argument_list_set(List, 2, Signature[2], Y, sizeof(void *)));
  se_error *Result = se_launch_list(Stream, Kernel, &Shape, List);
  se_release(List);
  return Result;
}

static inline se_error *fill(se_stream *Stream, const se_memory *X,
                             float Value) {
  return se_stream_fill(Stream, X, &Value, sizeof(Value), NULL);
}

/// The fill is only queued.
static inline se_memory makeFloats(se_stream *Stream, float Value) {
  se_device *Device;
  se_memory X;
  OK(se_stream_get_device(Stream, &Device));
  OK(se_memory_allocate(Device, SE_OBJECT_DEVICE_MEMORY, Count, sizeof(float),
                        &X));
  OK(fill(Stream, &X, Value));
  se_device_release(Device);
  return X;
}

/// Whether each float of the range has the value, once its work is done.
static inline bool holds(const se_memory *X, float Value) {
  float Values[Count];
  const se_copy Copy = {
      .struct_size = sizeof(Copy),
      .direction = SE_COPY_DEVICE_TO_HOST,
      .source = {.memory = X},
      .destination = {.address = Values, .bytes = X->view.Bytes},
      .element_size = sizeof(float)};
  se_device *Device;
  CHECK(X->view.Bytes && X->view.Bytes <= sizeof(Values));
  OK(se_memory_wait(X, &Device));
  OK(se_device_copy(Device, &Copy, NULL));
  se_device_release(Device);
  for (size_t I = 0; I < X->view.Bytes / sizeof(float); ++I)
    if (Values[I] != Value)
      return false;
  return true;
}

/// These count in an int that any thread may change.
static inline void countCall(void *Calls) {
  __atomic_add_fetch((int *)Calls, 1, __ATOMIC_SEQ_CST);
}
static inline int getCalls(const int *Calls) {
  return __atomic_load_n(Calls, __ATOMIC_SEQ_CST);
}

#endif // CLIENT_C_CHECK_H
