//===- ExitDrain.h - Waiting for queued work at exit ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXITDRAIN_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXITDRAIN_H

namespace streamexecutor::opencl {

/// Makes this process wait for every queue when it exits, before static objects
/// are destroyed. Any thread that launches a kernel calls this first.
///
/// PoCL compiles a kernel on a thread of its own when a launch is about to run,
/// and crashes if exit() destroys its compiler's static objects meanwhile.
///
/// Queued work may never end, and that must not keep the process alive. So the
/// wait is given up after ten seconds, or after half a second for a queue that
/// is held up by one of the program's callbacks.
void drainQueuesAtExit();

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXITDRAIN_H
