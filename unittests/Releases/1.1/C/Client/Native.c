//===- Native.c - The driver's handles, and a library's work --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

#include <dlfcn.h>

typedef struct Clearing {
  bool IsCUDA;
  void *Memory;
} Clearing;

/// The platform has the driver open already, so it stays so.
static void findInDriver(const char *Library, const char *Name,
                         void *Function) {
  void *Driver = dlopen(Library, RTLD_NOW);
  CHECK(Driver);
  void *Found = dlsym(Driver, Name);
  CHECK(Found && !dlclose(Driver));
  memcpy(Function, (const void *)&Found, sizeof(Found));
}

static se_error *clear(void *Context, void *Native) {
  const Clearing *Job = Context;
  if (Job->IsCUDA) {
    int (*Find)(const char *, void *, int, uint64_t, int *);
    int (*Set)(void *, unsigned, size_t, void *);
    findInDriver("libcuda.so.1", "cuGetProcAddress_v2", (void *)&Find);
    CHECK(!Find("cuMemsetD32Async", (void *)&Set, 3020, 0, NULL));
    CHECK(!Set(Job->Memory, 0, Count, Native));
  } else if (Native) {
    int (*Set)(void *, void *, const void *, size_t, size_t, size_t, unsigned,
               const void *, void *);
    findInDriver("libOpenCL.so.1", "clEnqueueFillBuffer", (void *)&Set);
    CHECK(!Set(Native, Job->Memory, &(float){0}, 4, 0, Bytes, 0, NULL, NULL));
  } else {
    memset(Job->Memory, 0, Bytes);
  }
  return NULL;
}

static se_error *failAtOnce(void *Context, void *Native) {
  return se_error_create(SE_ERROR_COMPILE_FAILURE, "my own cause");
}

static void checkNativeCalls(const Client *C, const se_memory *One) {
  se_memory X = makeFloats(C->Stream, 5);
  Clearing Job = {!strcmp(C->Platform, "cuda"), NULL};
  OK(se_memory_get_native(C->Platform, &X, &Job.Memory));
  const se_memory_use Use = {&X, true};
  se_native_call Call = {sizeof(Call), &Use, 1, clear, NULL, &Job, 1};
  OK(se_stream_native(C->Stream, &Call, NULL));
  CHECK(holds(&X, 0));

  se_graph *Graph;
  OK(se_graph_create(&Graph));
  for (int Round = 0; Round < 2; ++Round) {
    OK(se_stream_begin_replay(C->Stream, Graph, NULL));
    OK(fill(C->Stream, &X, 5));
    OK(se_stream_native(C->Stream, &Call, NULL));
    OK(saxpy(C->Stream, C->Saxpy, 1, &X, One));
    OK(se_stream_end_replay(C->Stream, NULL, 0));
    CHECK(holds(&X, 1));
  }
  se_graph_release(Graph);

  Call.run = failAtOnce;
  FAILS(se_stream_native(C->Stream, &Call, NULL), SE_ERROR_COMPILE_FAILURE);
  FAILS(se_stream_take_error(C->Stream), SE_ERROR_COMPILE_FAILURE);
  se_memory_release(&X);
}

static void checkBorrowedMemory(const Client *C, const se_memory *One) {
  static int Deletions;
  se_memory X = makeFloats(C->Stream, 2), Borrowed;
  se_borrowed_memory Theirs = {sizeof(Theirs), .count = Count,
                               .element_size = sizeof(float),
                               .deleter = {countCall, NULL, &Deletions}};
  OK(se_memory_get_native(NULL, &X, &Theirs.handle));
  OK(se_memory_borrow(NULL, C->Device, &Theirs, &Borrowed));
  OK(saxpy(C->Stream, C->Saxpy, 2, &Borrowed, One));
  CHECK(holds(&Borrowed, 5) && holds(&X, 5) && !getCalls(&Deletions));
  se_memory_release(&Borrowed);
  awaitCall(C, &Deletions);
  se_memory_release(&X);
}

/// Gives the driver's handles back, and launches through what wraps them.
static void checkBorrowedHandles(const Client *C) {
  SE_Native Context = {sizeof(Context), .Kind = SE_OBJECT_CONTEXT};
  SE_Native Function = {sizeof(Function), .Kind = SE_OBJECT_KERNEL};
  void *Queue;
  OK(se_get_native(C->Platform, C->Device, SE_OBJECT_CONTEXT, &Context.Handle));
  if (!strcmp(C->Platform, "opencl"))
    OK(se_get_native(NULL, C->Device, SE_OBJECT_NATIVE_DEVICE,
                     &Context.Device));
  OK(se_get_native(NULL, C->Saxpy, SE_OBJECT_KERNEL, &Function.Handle));
  OK(se_get_native(NULL, C->Stream, SE_OBJECT_STREAM, &Queue));

  se_device *Device;
  se_stream *Stream;
  se_kernel *Kernel;
  OK(se_device_borrow(C->Platform, &Context, &Device));
  OK(se_stream_borrow(C->Platform, NULL, Queue, &Stream));
  OK(se_kernel_borrow(C->Platform, Device, &Function, &Kernel));
  se_memory X = makeFloats(Stream, 2), Y = makeFloats(Stream, 1);
  OK(saxpy(Stream, Kernel, 4, &X, &Y));
  CHECK(holds(&X, 9));
  FAILS(se_get_native("host", Stream, SE_OBJECT_STREAM, &Queue),
        SE_ERROR_DEVICE_MISMATCH);
  se_memory_release(&X);
  se_memory_release(&Y);
  se_kernel_release(Kernel);
  se_stream_release(Stream);
  se_device_release(Device);
}

void checkNative(const Client *C) {
  se_memory One = makeFloats(C->Stream, 1);
  checkNativeCalls(C, &One);
  checkBorrowedMemory(C, &One);
  if (hasDriver(C))
    checkBorrowedHandles(C);
  se_memory_release(&One);
}
