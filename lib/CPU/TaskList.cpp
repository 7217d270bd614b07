//===- TaskList.cpp - Tasks and their data, packed in slabs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/TaskList.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <utility>

namespace streamexecutor::cpu {

TaskList::~TaskList() {
  assert(empty() && "tasks were added and never run");
  std::free(Latest);
}

bool TaskList::addSlab(size_t Needed) {
  // This holds a few hundred launches.
  constexpr size_t UsualBytes = 64 << 10;
  const size_t SlabBytes = std::max(UsualBytes, sizeof(Slab) + Needed);
  void *Memory = std::malloc(SlabBytes);
  if (!Memory)
    return false;
  Latest = new (Memory) Slab{Latest, SlabBytes};
  Bytes += SlabBytes;
  rewindLatestSlab();
  return true;
}

void TaskList::rewindLatestSlab() {
  Free = reinterpret_cast<char *>(Latest + 1);
  End = reinterpret_cast<char *>(Latest) + Latest->Bytes;
}

void TaskList::run() {
  for (Task *Next = std::exchange(Head, nullptr); Next;) {
    Task *Current = Next;
    Next = Current->Next;
    Current->Run(Current);
  }
  Tail = &Head;
  if (!Latest)
    return;
  while (Slab *Previous = Latest->Previous)
    std::free(std::exchange(Latest, Previous));
  Bytes = Latest->Bytes;
  rewindLatestSlab();
}

} // namespace streamexecutor::cpu
