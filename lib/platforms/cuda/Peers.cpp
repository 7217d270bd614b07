//===- Peers.cpp - The machine's other GPUs -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Peers.h"
#include "platforms/cuda/KnownRange.h"

namespace streamexecutor::cuda {

Expected<CUcontext> Peers::findContext(const void *Address) {
  Expected<KnownRange> Known = findRange(Address);
  if (!Known)
    return Known.takeError();
  if (Known->Ordinal < 0 || Known->Ordinal == Device)
    return Context;
  if (Known->Context)
    return Known->Context;

  // Any context on its GPU will do for a pool's memory.
  if (std::lock_guard Lock(Mutex); Primaries.count(Known->Ordinal))
    return Primaries[Known->Ordinal]->get();
  auto Primary = std::make_unique<PrimaryContext>();
  if (Error E = Primary->retain(Known->Ordinal))
    return E;
  std::lock_guard Lock(Mutex);
  return Primaries.try_emplace(Known->Ordinal, std::move(Primary))
      .first->second->get();
}

Expected<std::optional<Route>> Peers::findRoute(const SE_Copy &Copy) {
  if (Driver.DeviceCount == 1)
    return std::nullopt;
  Route Ends = {};
  if (Error E = findContext(Copy.Source.Handle).moveInto(Ends.Source))
    return E;
  if (Error E = findContext(Copy.Destination.Handle).moveInto(Ends.Destination))
    return E;
  if (Ends.Source == Context && Ends.Destination == Context)
    return std::nullopt;
  return Ends;
}

} // namespace streamexecutor::cuda
