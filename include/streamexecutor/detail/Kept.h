//===- Kept.h - Objects that live until the process ends ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_KEPT_H
#define STREAMEXECUTOR_DETAIL_KEPT_H

#include <atomic>

namespace streamexecutor::detail {

/// Returns a T that \p Matches, which is made from \p Arguments if this library
/// has none yet. It takes no lock, so the child of a fork may call it.
template <typename T, typename F, typename... Ts>
[[gnu::visibility("hidden")]] T &keep(F Matches, const Ts &...Arguments) {
  struct Node {
    T Value;
    Node *Next;
  };
  static std::atomic<Node *> First{nullptr};
  for (Node *Each = First; Each; Each = Each->Next)
    if (Matches(Each->Value))
      return Each->Value;
  auto *Made = new Node{T(Arguments...), First};
  while (!First.compare_exchange_weak(Made->Next, Made))
    ;
  return Made->Value;
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_KEPT_H
