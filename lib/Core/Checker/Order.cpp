//===- Order.cpp - Which commands precede which ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Order.h"

#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

Step Moment::getFollowed(const Strand &Other) const {
  if (&Other == On.get())
    return At;
  if (!Follows)
    return 0;
  const auto *Found = llvm::partition_point(
      *Follows, [&](const Entry &E) { return E.On->Id < Other.Id; });
  return Found != Follows->end() && Found->On.get() == &Other ? Found->Last : 0;
}

void Moment::follow(const Moment &Earlier) {
  Clock Merged;
  auto Add = [&](const Entry &E) {
    if (E.On && E.Last > E.On->get(HostMarks::Waited) &&
        E.Last > getFollowed(*E.On))
      Merged.push_back(E);
  };
  Add({Earlier.On, Earlier.At});
  if (Earlier.Follows)
    llvm::for_each(*Earlier.Follows, Add);
  if (Merged.empty())
    return;

  if (Follows)
    llvm::copy_if(*Follows, std::back_inserter(Merged), [](const Entry &E) {
      return E.Last > E.On->get(HostMarks::Waited);
    });
  // Of two entries for one stream, the later comes first and is kept.
  llvm::sort(Merged, [](const Entry &A, const Entry &B) {
    return std::pair(A.On->Id, B.Last) < std::pair(B.On->Id, A.Last);
  });
  Merged.erase(
      std::unique(Merged.begin(), Merged.end(),
                  [](const Entry &A, const Entry &B) { return A.On == B.On; }),
      Merged.end());

  while (Merged.size() > MaxEntries) {
    auto *Oldest = std::min_element(
        Merged.begin(), Merged.end(),
        [](const Entry &A, const Entry &B) { return A.Last < B.Last; });
    Oldest->On->Own.raise(HostMarks::Settled, Oldest->Last);
    Merged.erase(Oldest);
  }
  Follows = std::make_shared<const Clock>(std::move(Merged));
}

void Moment::mark(HostMarks::Stage Stage) const {
  if (On)
    On->Own.raise(Stage, At);
  if (Follows)
    for (const Entry &E : *Follows)
      E.On->Own.raise(Stage, E.Last);
}

} // namespace streamexecutor::detail
