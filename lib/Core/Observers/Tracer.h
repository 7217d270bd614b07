//===- Tracer.h - Timing all work, for listeners --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACER_H
#define STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACER_H

#include "streamexecutor/Trace.h"

namespace streamexecutor::detail {

/// \p Listener is not yet added, and the calling thread may call a driver.
void addListener(TraceListener &Listener);

/// Flushes, and then removes \p Listener, which has been added.
void removeListener(TraceListener &Listener);

/// Has \p Handler called at exit, before any traced device's driver shuts down.
/// It may be called several times.
void setTraceExitHandler(void (*Handler)());

/// Waits for the work traced so far, and gives its events to the listeners.
void flushListeners();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACER_H
