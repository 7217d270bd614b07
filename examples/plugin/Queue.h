//===- Queue.h - Tasks that one thread runs in order ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_PLUGIN_QUEUE_H
#define STREAMEXECUTOR_EXAMPLES_PLUGIN_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Queue Queue;

/// Null if there is no memory or no thread.
Queue *createQueue(void);
/// Runs the tasks that are left.
void destroyQueue(Queue *Self);

/// Returns zeroed room for a task's data, aligned to 256 bytes, or null.
void *createTask(void (*Run)(void *Data), size_t Bytes);
/// The task is freed once it has run. This waits while the queue is full, so a
/// program that queues work faster than it runs cannot use up the memory.
void pushTask(Queue *Self, void *Data);

/// A point in a queue. It is freed with its last reference.
typedef struct Mark Mark;

/// Returns a mark that is reached after the tasks queued so far, or null.
/// With \p MayWait, it waits while the queue is full.
Mark *pushMark(Queue *Self, bool MayWait);
/// Replaces the reference in \p Slot, which other threads may be reading.
void storeMark(Mark **Slot, Mark *New);
/// Returns a new reference to the mark in \p Slot.
Mark *loadMark(Mark **Slot);
void releaseMark(Mark *Self);
/// Whether the mark has been reached, and if so when. With \p Block, waits.
bool queryMark(Mark *Self, bool Block, double *Milliseconds);

#endif // STREAMEXECUTOR_EXAMPLES_PLUGIN_QUEUE_H
