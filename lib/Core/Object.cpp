//===- Object.cpp - The base of the runtime's objects ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Object.h"
#include "Core/Caller.h"
#include "Core/DeviceImpl.h"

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
  if (O->References.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  // A forked child has neither the driver nor the threads to free anything.
  if (isForkedChild())
    return;
  if (DeviceImpl *Device = ThisThread.CallbackDevice)
    return Device->disposeLater(O);
  O->dispose();
}

void finish(Object *O) {
  if (!isForkedChild())
    O->finish();
}

} // namespace streamexecutor::detail
