//===- Scheduler.h - Keeping a script's dependencies current ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_SCHEDULER_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_SCHEDULER_H

#include "Core/Replay/Aliasing.h"
#include "Core/Replay/Dependencies.h"
#include "Core/Replay/Script.h"

namespace streamexecutor::detail {

/// Lists what each command of a script may touch, and infers their order.
class Scheduler {
public:
  /// Unless \p Infers, every command counts as unknown.
  explicit Scheduler(bool Infers) : Infers(Infers) {}

  bool infers() const { return Infers; }
  const Dependencies &get() const { return Order; }
  /// One for each command, as of the latest update().
  llvm::ArrayRef<AccessList::Node> getNodes() const { return Known.Nodes; }

  /// Returns whether the dependencies have changed.
  bool update(const Script &Commands);

private:
  const bool Infers;
  /// What Order was inferred from, and room for the next list.
  AccessList Known, Listed;
  /// That of Known, once it has been needed.
  std::optional<Aliasing> KnownAliasing;
  Dependencies Order;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_SCHEDULER_H
