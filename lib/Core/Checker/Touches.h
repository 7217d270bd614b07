//===- Touches.h - What a command reads and writes --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_TOUCHES_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_TOUCHES_H

#include "Core/Checker/History.h"
#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// One use of memory. Its bytes are counted from the start of the buffer or, if
/// there is none, are addresses.
struct Touch {
  const BufferUse *Use;
  ByteBox Bytes;
  AccessMode Mode;
};

/// What is known of a command that is not a replay. Making it may read a
/// kernel's code, so no lock is held.
struct Touches {
  explicit Touches(const Command &C);

  Place By;
  /// For a copy, the source and then the destination.
  llvm::SmallVector<Touch, 8> List;
  /// Whether it may write other memory, whose address it knows.
  bool MayWriteMore;

private:
  void addLaunch(const Command &C);
};

/// What a device that checks kernels is told of each of a launch's arguments.
/// The caller does not hold CheckerMutex.
void listCheckedArguments(const Command &Launch,
                          llvm::SmallVectorImpl<SE_CheckedArgument> &Listed);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_TOUCHES_H
