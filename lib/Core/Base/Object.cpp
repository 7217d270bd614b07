//===- Object.cpp - The base of the runtime's objects ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Object.h"
#include "Core/Base/Caller.h"

namespace streamexecutor::detail {

bool Object::tryRetain() {
  uint32_t Count = References.load(std::memory_order_relaxed);
  while (Count != 0)
    if (References.compare_exchange_weak(Count, Count + 1,
                                         std::memory_order_relaxed))
      return true;
  return false;
}

void retain(Object *O) {
  O->References.fetch_add(1, std::memory_order_relaxed);
}

void release(Object *O) {
  const uint32_t Count = O->References.fetch_sub(1, std::memory_order_acq_rel);
  assert(Count != 0 && "an object was released too often");
  if (Count != 1 || isForkedChild())
    return;
  assertNoLockIsHeld();
  if (DropList *Later = ThisThread.Dropped)
    return Later->add(O);
  O->dispose();
}

void finish(Object *O) {
  if (!isForkedChild())
    O->finish();
}

void DropList::add(Object *Dropped) {
  std::lock_guard Lock(Mutex);
  Objects.push_back(Dropped);
  IsEmpty = false;
}

std::vector<Object *> DropList::take() {
  if (isEmpty())
    return {};
  std::lock_guard Lock(Mutex);
  IsEmpty = true;
  return std::exchange(Objects, {});
}

} // namespace streamexecutor::detail
