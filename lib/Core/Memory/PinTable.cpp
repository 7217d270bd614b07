//===- PinTable.cpp - The host ranges pinned for one device ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/PinTable.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Expected<PinTable::Pin> PinTable::pin(void *Address, size_t Bytes) {
  const char *Begin = static_cast<const char *>(Address), *End = Begin + Bytes;
  std::unique_lock Lock(Mutex);

  // If any range overlaps this one, the last that starts before its end does.
  auto Overlap = Ranges.end();
  Changed.wait(Lock, [&] {
    Overlap = Ranges.lower_bound(End);
    if (Overlap == Ranges.begin() || (--Overlap)->second.End <= Begin)
      Overlap = Ranges.end();
    return Overlap == Ranges.end() || Overlap->second.Shares;
  });
  if (Overlap != Ranges.end()) {
    auto &[OtherBegin, Other] = *Overlap;
    if (Begin < OtherBegin || Other.End < End)
      return invalidArgument(
          "the {0} bytes at {1} overlap the edge of the {2} bytes already "
          "registered at {3}",
          Bytes, Address, Other.End - OtherBegin,
          static_cast<const void *>(OtherBegin));
    ++Other.Shares;
    return Pin(OtherBegin, {this});
  }

  Range &Added = Ranges.emplace(Begin, Range{End, {}, 0}).first->second;
  Lock.unlock();
  PlatformDevice &Backend = Device.getBackend();
  if (Error E = Handle::adopt(Backend, SE_OBJECT_REGISTRATION,
                              Backend.registerHostMemory(Address, Bytes))
                    .moveInto(Added.Registration)) {
    remove(Begin);
    return E;
  }
  Lock.lock();
  Added.Shares = 1;
  Changed.notify_all();
  return Pin(Begin, {this});
}

void PinTable::unpin(const char *Begin) {
  std::unique_lock Lock(Mutex);
  Range &Pinned = Ranges.at(Begin);
  assert(Pinned.Shares && "a pin was released twice");
  if (--Pinned.Shares)
    return;
  Lock.unlock();
  Pinned.Registration.reset();
  remove(Begin);
}

void PinTable::remove(const char *Begin) {
  std::lock_guard Lock(Mutex);
  Ranges.erase(Begin);
  Changed.notify_all();
}

} // namespace streamexecutor::detail
