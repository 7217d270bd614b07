//===- Queue.c - Tasks that one thread runs in order ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/// One lock guards every queue and mark, which is simple and slow.
static pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t Changed = PTHREAD_COND_INITIALIZER;

/// A queue is full when its tasks take this much. It is generous, because a
/// program may queue much behind a callback that it unblocks only afterwards.
enum { MaxQueuedBytes = 64 << 20 };

typedef struct Task {
  struct Task *Next;
  void (*Run)(void *Data);
  size_t Bytes;
  _Alignas(256) char Data[];
} Task;

struct Queue {
  Task *First, *Last;
  size_t Bytes;
  bool IsStopping;
  pthread_t Worker;
};

struct Mark {
  int References;
  bool IsReached;
  double Milliseconds;
};

static void unlockAndWake(void) {
  pthread_cond_broadcast(&Changed);
  pthread_mutex_unlock(&Lock);
}

static void *work(void *Argument) {
  Queue *Self = Argument;
  for (;;) {
    pthread_mutex_lock(&Lock);
    while (!Self->First && !Self->IsStopping)
      pthread_cond_wait(&Changed, &Lock);
    Task *Next = Self->First;
    Self->First = Next ? Next->Next : NULL;
    if (Self->Bytes >= MaxQueuedBytes)
      pthread_cond_broadcast(&Changed);
    Self->Bytes -= Next ? Next->Bytes : 0;
    pthread_mutex_unlock(&Lock);
    if (!Next)
      return NULL;
    Next->Run(Next->Data);
    free(Next);
  }
}

Queue *createQueue(void) {
  Queue *Self = calloc(1, sizeof(Queue));
  if (Self && pthread_create(&Self->Worker, NULL, work, Self) == 0)
    return Self;
  free(Self);
  return NULL;
}

void destroyQueue(Queue *Self) {
  pthread_mutex_lock(&Lock);
  Self->IsStopping = true;
  unlockAndWake();
  pthread_join(Self->Worker, NULL);
  free(Self);
}

void *createTask(void (*Run)(void *), size_t Bytes) {
  void *Memory = NULL;
  if (posix_memalign(&Memory, _Alignof(Task), sizeof(Task) + Bytes) != 0)
    return NULL;
  Task *Made = memset(Memory, 0, sizeof(Task) + Bytes);
  Made->Run = Run;
  Made->Bytes = sizeof(Task) + Bytes;
  return Made->Data;
}

static void append(Queue *Self, void *Data, bool MayWait) {
  Task *Added = (Task *)((char *)Data - offsetof(Task, Data));
  pthread_mutex_lock(&Lock);
  while (MayWait && Self->Bytes >= MaxQueuedBytes)
    pthread_cond_wait(&Changed, &Lock);
  Self->Bytes += Added->Bytes;
  *(Self->First ? &Self->Last->Next : &Self->First) = Added;
  Self->Last = Added;
  unlockAndWake();
}

void pushTask(Queue *Self, void *Data) { append(Self, Data, true); }

static void reach(void *Data) {
  Mark *Self = *(Mark **)Data;
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  pthread_mutex_lock(&Lock);
  Self->IsReached = true;
  Self->Milliseconds = (double)Now.tv_sec * 1e3 + (double)Now.tv_nsec / 1e6;
  unlockAndWake();
  releaseMark(Self);
}

Mark *pushMark(Queue *Self, bool MayWait) {
  Mark *Made = calloc(1, sizeof(Mark));
  Mark **Data = Made ? createTask(reach, sizeof(void *)) : NULL;
  if (!Data) {
    free(Made);
    return NULL;
  }
  Made->References = 2;
  *Data = Made;
  append(Self, Data, MayWait);
  return Made;
}

void storeMark(Mark **Slot, Mark *New) {
  pthread_mutex_lock(&Lock);
  Mark *Old = *Slot;
  *Slot = New;
  pthread_mutex_unlock(&Lock);
  if (Old)
    releaseMark(Old);
}

Mark *loadMark(Mark **Slot) {
  pthread_mutex_lock(&Lock);
  Mark *Found = *Slot;
  ++Found->References;
  pthread_mutex_unlock(&Lock);
  return Found;
}

void releaseMark(Mark *Self) {
  pthread_mutex_lock(&Lock);
  if (--Self->References == 0)
    free(Self);
  pthread_mutex_unlock(&Lock);
}

bool queryMark(Mark *Self, bool Block, double *Milliseconds) {
  pthread_mutex_lock(&Lock);
  while (Block && !Self->IsReached)
    pthread_cond_wait(&Changed, &Lock);
  const bool IsReached = Self->IsReached;
  if (Milliseconds)
    *Milliseconds = Self->Milliseconds;
  pthread_mutex_unlock(&Lock);
  return IsReached;
}
