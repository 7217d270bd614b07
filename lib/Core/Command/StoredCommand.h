//===- StoredCommand.h - A command that is kept for later -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H

#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// A command with its own copy of all that it points to. It does not keep its
/// resources alive, and never moves.
class StoredCommand {
public:
  using ValueList = llvm::SmallVector<uint64_t, 16>;

  explicit StoredCommand(const Command &New) : Stored(New) { takeCopies(); }
  StoredCommand(const StoredCommand &) = delete;
  StoredCommand &operator=(const StoredCommand &) = delete;

  /// What a command that replaces another has changed.
  struct Change {
    bool Key, Values, Resources;
    /// What it reads and writes may differ.
    bool Uses;
  };
  Change assign(const Command &New);

  /// A condition learns this once its body has been recorded.
  void setBodyCount(uint32_t Count) { Stored.Condition.BodyCount = Count; }

  const Command &get() const { return Stored; }

  /// All that a platform's graph can patch, as words to compare.
  const ValueList &getValues() const { return Values; }

private:
  friend class RepeatedLaunch;

  /// Copies all that Stored points to, and points it at the copies.
  void takeCopies();
  void takeArguments();

  /// Appends to Values, in whole words, and returns the first word's index.
  template <typename T> size_t append(const T *Data, size_t Count = 1);

  Command Stored;
  SE_Arguments Arguments = {};
  /// The only copy of a launch's arguments and of a fill's pattern.
  ValueList Values;
  /// These two point into Values.
  llvm::SmallVector<const void *, 4> Addresses, Parameters;
  llvm::SmallVector<BufferUse, 2> Uses;
  llvm::SmallVector<Resource *, 1> Resources;
  SE_LaunchAttributes Attributes = {};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H
