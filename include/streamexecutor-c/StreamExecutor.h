//===- StreamExecutor.h - The whole C API ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This is C99, and links as `-lstreamexecutor`. Its rules:
///
/// - A function that can fail returns null, or an error that the caller
///   releases. Results come through its last parameters, and are zero after a
///   failure.
/// - A handle that a function gives is the caller's to release, at any time: an
///   object lives on for as long as queued work or another object needs it.
/// - A pointer may be null only if its name or its comment says so.
/// - A struct that begins with `struct_size` may grow at its end. Zero it, and
///   set that field to its size.
/// - Any thread may call any function, on the same objects too.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_STREAMEXECUTOR_H
#define STREAMEXECUTOR_C_STREAMEXECUTOR_H

#include "streamexecutor-c/Backend.h"
#include "streamexecutor-c/Base.h"
#include "streamexecutor-c/Bindings.h"
#include "streamexecutor-c/CUDACompiler.h"
#include "streamexecutor-c/Check.h"
#include "streamexecutor-c/Code.h"
#include "streamexecutor-c/Device.h"
#include "streamexecutor-c/Memory.h"
#include "streamexecutor-c/Native.h"
#include "streamexecutor-c/Replay.h"
#include "streamexecutor-c/Stream.h"
#include "streamexecutor-c/TensorMap.h"
#include "streamexecutor-c/Trace.h"

#endif // STREAMEXECUTOR_C_STREAMEXECUTOR_H
