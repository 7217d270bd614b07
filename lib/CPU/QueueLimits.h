//===- QueueLimits.h - How far a producer may run ahead ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_QUEUELIMITS_H
#define STREAMEXECUTOR_LIB_CPU_QUEUELIMITS_H

#include <cstddef>

namespace streamexecutor::cpu {

/// A stream may have this many commands that are not done, or this many bytes
/// of them and their arguments, without making its producer wait. It never
/// holds much more than twice as much.
///
/// The limits are generous, because a program may queue thousands of commands
/// behind a callback that it unblocks only afterwards.
constexpr size_t MaxQueuedCommands = size_t(1) << 16;
constexpr size_t MaxQueuedBytes = size_t(32) << 20;

/// What to do with a command for a stream that is full.
enum class WhenFull {
  /// Wait until the stream has caught up.
  Wait,
  /// Queue it all the same, and do not count it as a command. The caller must
  /// bound the number of these in another way.
  Proceed
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_QUEUELIMITS_H
