//===- Interpreter.h - Running a script with no graph -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_INTERPRETER_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_INTERPRETER_H

#include "Core/Queue/Queue.h"
#include "Core/Replay/Dependencies.h"
#include "Core/Replay/Script.h"

namespace streamexecutor::detail {

/// Submits the commands one by one. For each test of a loop or a branch, it
/// waits for the stream and reads the flag. \p Nodes has an entry for each.
Error submitEach(Queue &On, llvm::ArrayRef<const Command *> Commands,
                 llvm::ArrayRef<AccessList::Node> Nodes);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_INTERPRETER_H
