//===- Tracer.h - Timing work for the trace's listeners ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_TRACER_H
#define STREAMEXECUTOR_LIB_CORE_TRACER_H

#include "Core/Caller.h"
#include "streamexecutor/Trace.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

class StreamImpl;

inline bool isTracing() {
  return ProcessFlags.load(std::memory_order_relaxed) & Tracing;
}

/// Runs \p Queue between two timed events. \p Command is null for a replay. A
/// failure of the events loses the span, and nothing else.
Error traceOnStream(StreamImpl &S, const Operation &Op,
                    const SE_Command *Command,
                    llvm::function_ref<Error()> Queue);

/// Times a copy that is finished when \p Run returns.
Error traceOnHost(DeviceImpl &Device, const Operation &Op, const SE_Copy &Copy,
                  llvm::function_ref<Error()> Run);

/// Reports those of the stream's spans that are done.
void pollTrace(const StreamImpl &S);

/// Starts the trace that SE_TRACE asks for, if that is still to do.
Error startTraceFromEnvironment();

/// Ends the trace file at exit, before any driver that has started so far ends.
void stopTraceAtExit();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_TRACER_H
