//===- Memory.c - Buffers, copies and allocators --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

static se_error *copyRanges(se_stream *Stream, SE_CopyDirection Direction,
                            const se_memory *From, const se_memory *To,
                            const se_copy_shape *Box) {
  const se_copy Copy = {sizeof(Copy),   Direction,     {.memory = From},
                        {.memory = To}, sizeof(float), Box};
  return se_stream_copy(Stream, &Copy, NULL);
}

static void checkSlices(const Client *C) {
  se_memory X = makeFloats(C->Stream, 1), Front, Back, Beyond;
  OK(se_memory_slice(&X, sizeof(float), Count / 2, Count / 2, &Back));
  OK(se_memory_drop(&X, sizeof(float), 0, Count / 2, &Front));
  OK(se_memory_slice(&X, sizeof(float), Count, 1, &Beyond));
  CHECK(Back.buffer == X.buffer && Back.offset == Bytes / 2 &&
        Front.offset == 0 && Front.view.Bytes == Bytes / 2);
  se_memory_release(&X);
  CHECK(!X.buffer && !X.view.Bytes);

  OK(fill(C->Stream, &Back, 2));
  CHECK(holds(&Front, 1) && holds(&Back, 2));
  OK(se_memory_check_elements(&Back, sizeof(double), sizeof(double)));
  FAILS(se_memory_check_elements(&Back, 3, 1), SE_ERROR_INVALID_ARGUMENT);
  FAILS(fill(C->Stream, &Beyond, 0), SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_take_error(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  se_memory_release(&Front);
  se_memory_release(&Back);
  se_memory_release(&Beyond);
}

static void checkHostMemory(const Client *C) {
  static float Mine[Count];
  se_memory X = makeFloats(C->Stream, -1), Y = makeFloats(C->Stream, 0), Pinned,
            Registered;
  void *Address;
  OK(se_memory_allocate(C->Device, SE_OBJECT_HOST_MEMORY, Count, sizeof(float),
                        &Pinned));
  OK(se_memory_register(C->Device, Mine, Count, sizeof(float), &Registered));
  OK(se_memory_get_address(&Pinned, &Address));
  for (int I = 0; I < Count; ++I)
    ((float *)Address)[I] = (float)I;

  // Two planes of two rows of three, from rows of 16 to rows of 4.
  const se_copy_shape Box = {3, 2, 2, 16, 4, 4, 2};
  OK(copyRanges(C->Stream, SE_COPY_HOST_TO_DEVICE, &Pinned, &X, &Box));
  OK(copyRanges(C->Stream, SE_COPY_DEVICE_TO_DEVICE, &X, &Y, NULL));
  OK(copyRanges(C->Stream, SE_COPY_FIND_DIRECTION, &Y, &Registered, NULL));
  se_memory_unregister(&Registered);
  CHECK(Mine[2] == 2 && Mine[3] == -1 && Mine[4] == 16 && Mine[14] == 82 &&
        Mine[16] == -1);
  se_memory_release(&Registered);
  se_memory_release(&Pinned);
  se_memory_release(&Y);

  if (has(C->Device, SE_CAPABILITY_MANAGED_MEMORY)) {
    OK(se_memory_allocate(C->Device, SE_OBJECT_MANAGED_MEMORY, Count,
                          sizeof(float), &Y));
    OK(se_memory_get_address(&Y, &Address));
    OK(fill(C->Stream, &Y, 1));
    OK(saxpy(C->Stream, C->Saxpy, 2, &Y, &X));
    OK(se_stream_wait(C->Stream));
    CHECK(((float *)Address)[5] == 19);
    se_memory_release(&Y);
  }
  se_memory_release(&X);
}

static void checkPeerCopy(const Client *C) {
  se_device *Host = openDevice("host");
  se_stream *Theirs;
  OK(se_stream_create(Host, &Theirs));
  se_memory Far = makeFloats(Theirs, 4), Near = makeFloats(C->Stream, 0);
  if (Host == C->Device)
    OK(se_stream_wait(Theirs));
  OK(copyRanges(C->Stream, SE_COPY_PEER, &Far, &Near, NULL));
  CHECK(holds(&Near, 4));
  se_memory_release(&Far);
  se_memory_release(&Near);
  se_stream_release(Theirs);
  se_device_release(Host);
}

static void checkCache(const Client *C) {
  se_stream *Stream;
  se_memory X;
  se_memory_cache_statistics Counts = {.struct_size = sizeof(Counts)};
  OK(se_stream_create(C->Device, &Stream));
  OK(se_stream_set_cache_limit(Stream, 1));
  OK(se_stream_allocate(Stream, Count, sizeof(float), &X));
  OK(fill(Stream, &X, 3));
  OK(se_stream_get_cache_statistics(Stream, &Counts));
  CHECK(holds(&X, 3) && Counts.allocations == 1 &&
        Counts.platform_allocations == 1);
  CHECK(Counts.bytes_in_use >= Bytes &&
        Counts.bytes_held >= Counts.bytes_in_use);
  se_memory_release(&X);
  OK(se_stream_wait(Stream));
  OK(se_stream_trim_cache(Stream, 0));
  OK(se_stream_get_cache_statistics(Stream, &Counts));
  CHECK(!Counts.bytes_in_use && !Counts.bytes_held &&
        Counts.peak_bytes_in_use >= Bytes && Counts.peak_bytes_held >= Bytes);
  se_stream_release(Stream);
}

/// It has only the host's memory, so for a GPU it has none.
typedef struct Pool {
  bool HasMemory;
  int Allocations, Deallocations, Releases;
} Pool;

static void *takeFromPool(void *Context, size_t Size) {
  Pool *From = Context;
  void *Memory;
  countCall(&From->Allocations);
  return From->HasMemory && !posix_memalign(&Memory, 256, Size) ? Memory : NULL;
}

static void giveToPool(void *Context, void *Address, size_t Size) {
  CHECK(Size >= Bytes);
  countCall(&((Pool *)Context)->Deallocations);
  free(Address);
}

static void releasePool(void *Context) {
  countCall(&((Pool *)Context)->Releases);
}

static void checkAllocator(const Client *C) {
  Pool Mine = {has(C->Device, SE_CAPABILITY_HOST_ADDRESSABLE), 0, 0, 0};
  const se_allocator Allocator = {sizeof(Allocator), takeFromPool, giveToPool,
                                  releasePool, &Mine};
  se_memory X;
  OK(se_device_set_allocator(C->Device, &Allocator));
  if (Mine.HasMemory) {
    X = makeFloats(C->Stream, 5);
    CHECK(holds(&X, 5));
  } else {
    FAILS(se_memory_allocate(C->Device, SE_OBJECT_DEVICE_MEMORY, Count, 1, &X),
          SE_ERROR_OUT_OF_MEMORY);
  }
  OK(se_device_set_allocator(C->Device, NULL));
  se_memory_release(&X);
  awaitCall(C, &Mine.Releases);
  CHECK(getCalls(&Mine.Allocations) &&
        getCalls(&Mine.Deallocations) == Mine.HasMemory);
}

void checkMemory(const Client *C) {
  checkSlices(C);
  checkHostMemory(C);
  checkPeerCopy(C);
  checkCache(C);
  if (has(C->Device, SE_CAPABILITY_FLAT_ADDRESSES))
    checkAllocator(C);
}
