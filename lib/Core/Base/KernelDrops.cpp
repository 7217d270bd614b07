//===- KernelDrops.cpp - Objects that host kernels have dropped -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/KernelDrops.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

std::vector<Object *> KernelDrops::takeUnused() {
  if (isEmpty())
    return {};
  // Younger objects stay in Fresh, or they would put off the older ones' turn.
  const std::vector<Object *> Added =
      IsHolding ? std::vector<Object *>() : Fresh.take();
  std::lock_guard Lock(Mutex);
  if (!Added.empty()) {
    llvm::append_range(Held, Added);
    WasZero[0] = WasZero[1] = false;
  }
  for (const int I : {0, 1})
    WasZero[I] |= Calls[I] == 0;
  IsHolding = !Held.empty() && !(WasZero[0] && WasZero[1]);
  if (!IsHolding)
    return std::exchange(Held, {});
  if (WasZero[0] || WasZero[1])
    Current = &Calls[WasZero[1]];
  return {};
}

} // namespace streamexecutor::detail
