//===- Dot.h - A schedule, for Graphviz -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_DOT_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_DOT_H

#include "Core/Command/Command.h"
#include "Core/Replay/Dependencies.h"

namespace streamexecutor::detail {

/// Node `nI` is command I. A loop or a branch is a cluster around its body.
std::string writeDot(llvm::ArrayRef<const Command *> Commands,
                     const Dependencies &Order);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_DOT_H
