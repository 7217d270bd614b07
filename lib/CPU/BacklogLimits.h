//===- BacklogLimits.h - How far a producer may run ahead -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_BACKLOGLIMITS_H
#define STREAMEXECUTOR_LIB_CPU_BACKLOGLIMITS_H

#include <cstddef>

namespace streamexecutor::cpu {

/// A stream's backlog is the work that has been queued on it and is not done.
/// A stream accepts a backlog of this many commands, or of this many bytes of
/// commands and their arguments, without making its producer wait. It never
/// holds much more than twice as much.
///
/// The limits are generous, because a program may queue thousands of commands
/// behind a callback that it unblocks only afterwards.
constexpr size_t MaxBacklogCommands = size_t(1) << 16;
constexpr size_t MaxBacklogBytes = size_t(32) << 20;

/// What to do with a command for a stream whose backlog is at a limit.
enum class WhenFull {
  /// Wait until the stream has caught up.
  Wait,
  /// Queue it all the same, and do not count it as a command. The caller must
  /// bound the number of these in another way.
  Proceed
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_BACKLOGLIMITS_H
