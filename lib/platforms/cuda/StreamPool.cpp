//===- StreamPool.cpp - Idle streams, kept for reuse ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/StreamPool.h"
#include "platforms/cuda/Context.h"

#include <algorithm>
#include <cassert>

namespace streamexecutor::cuda {

Error StreamPool::open(CUcontext Owner) {
  Context = Owner;
  if (Error E = inContext(Context, [&] {
        return Driver.cuCtxGetStreamPriorityRange(&Highest, &Lowest);
      }))
    return E;
  Idle = std::vector<StreamList>(Highest - Lowest + 1);
  return Error::success();
}

int StreamPool::clamp(int Priority) const {
  return std::clamp(Priority, Lowest, Highest);
}

StreamPool::StreamList &StreamPool::getIdle(int Priority) {
  assert(Priority == clamp(Priority) && "the priority is out of range");
  return Idle[Priority - Lowest];
}

Expected<OwnedStream> StreamPool::take(int Priority) {
  if (std::lock_guard Lock(Mutex); !getIdle(Priority).empty())
    return getIdle(Priority).pop_back_val();
  OwnedStream Made;
  if (Error E = inContext(Context, [&] {
        return Made.create(Driver.cuStreamCreateWithPriority,
                           CU_STREAM_NON_BLOCKING, Priority);
      }))
    return E;
  return Made;
}

void StreamPool::give(OwnedStream Finished, int Priority) {
  if (std::lock_guard Lock(Mutex); getIdle(Priority).size() < MaxPerPriority)
    return getIdle(Priority).push_back(std::move(Finished));
  const ContextScope Scope(Context);
  Finished.reset();
}

} // namespace streamexecutor::cuda
