//===- Flusher.h - Flushing queues a little later ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_FLUSHER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_FLUSHER_H

#include "llvm/ADT/FunctionExtras.h"

#include <chrono>

namespace streamexecutor::opencl {

/// A flush makes a driver submit a batch to the device, which can cost more
/// than a launch. This is how long commands may gather before one.
constexpr std::chrono::milliseconds FlushDelay{1};

/// Has a background thread call \p Flush within FlushDelay. One
/// thread serves all queues, and sleeps while none is waiting. Returns false if
/// it cannot be started.
bool flushLater(llvm::unique_function<void()> Flush);

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_FLUSHER_H
