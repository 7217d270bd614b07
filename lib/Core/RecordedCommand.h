//===- RecordedCommand.h - A command that is kept for later -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H
#define STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H

#include "Core/Caller.h"
#include "Core/KernelImpl.h"

#include "streamexecutor/PackedKernelArgumentArray.h"
#include "llvm/ADT/SmallString.h"

namespace streamexecutor::detail {

/// What no patch can change about a command.
struct CommandShape {
  enum KindTy : uint32_t { Launch, Copy, Fill, Callback } Kind = Launch;
  /// The platform's handle of a launch's kernel.
  void *Kernel = nullptr;
  SE_LaunchAttributes Attributes = {};
  SE_CopyDirection Direction = 0;

  friend bool operator==(const CommandShape &A, const CommandShape &B);
};

/// A checked command, with its own copy of all that it points to. It does not
/// keep its resources alive, and never moves.
class RecordedCommand {
public:
  RecordedCommand() = default;
  RecordedCommand(const RecordedCommand &) = delete;
  RecordedCommand &operator=(const RecordedCommand &) = delete;

  /// What a command that replaces another has changed.
  struct Change {
    bool Shape = false, Values = false, Resources = false;
  };

  /// A launch's \p Used is its kernel, and then its buffers in order.
  Change assign(const Operation &Op, const SE_Command &Command,
                llvm::ArrayRef<Resource *> Used);

  /// Takes a launch that differs from this one at most in its values, and so
  /// needs no check. \p IsChanged is set if it has written any, even on
  /// failure.
  bool tryRepeat(const LaunchRequest &Request, const KernelImpl *Kernel,
                 const PackedKernelArgumentArrayBase &New, bool &IsChanged);

  const Operation &getOperation() const { return Op; }
  const SE_Command &getCommand() const { return Command; }
  const CommandShape &getShape() const { return Shape; }
  llvm::ArrayRef<Resource *> getResources() const { return Used; }

  /// All that a patch can change, as bytes to compare.
  llvm::SmallString<128> getValues() const;

private:
  void assignLaunch(const SE_Launch &New);

  SE_Launch Launch = {};
  SE_Arguments Arguments = {};
  llvm::SmallVector<Resource *, 4> Used;
  llvm::SmallVector<const void *, 4> Addresses, Parameters;
  llvm::SmallVector<size_t, 4> Sizes;
  llvm::SmallVector<uint8_t, 8> Types;
  /// The arguments, each padded to whole words, or a fill's pattern.
  llvm::SmallVector<uint64_t, 12> Words;

  Operation Op = {"", {}};
  CommandShape Shape;
  SE_Command Command = {};
  SE_Copy Copy = {};
  SE_Fill Fill = {};
  SE_Callback Callback = {};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H
