//===- PlatformChecks.h - Hazards inside kernels ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// With SE_CHECK=1, the core finds the hazards between commands. A device that
/// then declares SE_CAPABILITY_CHECKS finds those inside kernels, and downloads
/// of bytes that were never written. The core gives each of its buffers an
/// allocation of its own, and tells it what only the core knows.
///
/// These are plain C, since ABI 1.6, and follow the rules of PlatformTypes.h.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMCHECKS_H
#define STREAMEXECUTOR_PLATFORMCHECKS_H

#include "streamexecutor/PlatformTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What this points to is valid only during the call.
typedef struct SE_Finding {
  size_t StructSize;
  /// One word, such as "race", by which it can be suppressed.
  const char *Kind;
  /// Not shown. Findings of one kind that have the same places are one.
  const char *Places;
  const char *Text;
} SE_Finding;

enum {
  /// The kernel is taken not to write it.
  SE_CHECKED_READ_ONLY = 1 << 0,
  /// The bounds are a slice's, to which an inferred schedule holds the kernel.
  SE_CHECKED_SLICE = 1 << 1
};

/// One of a launch's arguments. It never grows.
typedef struct SE_CheckedArgument {
  /// The memory that the kernel may reach through it. This is all zeros for a
  /// value, and if it is not known.
  SE_Memory Bounds;
  /// SE_CHECKED_* bits.
  uint32_t Flags;
} SE_CheckedArgument;

typedef struct SE_Check {
  size_t StructSize;
  /// Takes a finding in this work. Any thread may call it, with the Tag below,
  /// at any time before the work is done.
  void (*Report)(uint64_t Tag, const SE_Finding *Finding);
  uint64_t Tag;
  /// For a launch, one for each of its SE_Arguments. Otherwise null.
  const SE_CheckedArgument *Arguments;
} SE_Check;

typedef uint32_t SE_BufferEvent;
enum {
  /// The program has been given the buffer, allocated or borrowed.
  SE_BUFFER_MADE = 0,
  /// The program has let go of it. Work that is queued may still use it.
  SE_BUFFER_DROPPED = 1
};

/// Buffers may overlap, and several may be the same bytes. What this points to
/// is valid only during the call.
typedef struct SE_BufferNote {
  size_t StructSize;
  SE_BufferEvent Event;
  SE_Memory Memory;
  /// For SE_BUFFER_MADE: such as "allocated at main.cpp:12", or null.
  const char *Origin;
} SE_BufferNote;

#ifdef __cplusplus
} // extern "C"
#endif

#endif // STREAMEXECUTOR_PLATFORMCHECKS_H
