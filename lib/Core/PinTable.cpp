//===- PinTable.cpp - The host ranges pinned for one device ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/PinTable.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Expected<PinTable::Pin> PinTable::pin(void *Address, size_t Bytes) {
  const char *Begin = static_cast<const char *>(Address), *End = Begin + Bytes;
  std::lock_guard Lock(Mutex);

  // If any range overlaps this one, the last that starts before its end does.
  if (auto Next = Ranges.lower_bound(End); Next != Ranges.begin()) {
    auto &[OtherBegin, Other] = *std::prev(Next);
    if (OtherBegin <= Begin && End <= Other.End) {
      ++Other.Shares;
      return Pin(OtherBegin, {this});
    }
    if (Begin < Other.End)
      return invalidArgument(
          "the {0} bytes at {1} overlap the edge of the {2} bytes already "
          "registered at {3}",
          Bytes, Address, Other.End - OtherBegin,
          static_cast<const void *>(OtherBegin));
  }

  Expected<Handle> Registration =
      Handle::adopt(Backend, SE_OBJECT_REGISTRATION,
                    Backend.registerHostMemory(Address, Bytes));
  if (!Registration)
    return Registration.takeError();
  Ranges.emplace(Begin, Range{End, std::move(*Registration), 1});
  return Pin(Begin, {this});
}

void PinTable::unpin(const char *Begin) {
  std::lock_guard Lock(Mutex);
  auto Found = Ranges.find(Begin);
  if (--Found->second.Shares == 0)
    Ranges.erase(Found);
}

} // namespace streamexecutor::detail
