//===- UncachedCopy.h - A copy that passes by the caches --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_UNCACHEDCOPY_H
#define STREAMEXECUTOR_LIB_SUPPORT_UNCACHEDCOPY_H

#include <cstddef>

namespace streamexecutor {

/// Does what memcpy does, without reading the destination into the caches
/// first. That is about twice as fast where many threads fill far more memory
/// than the caches hold. The C library does it only for a single large call.
void copyUncached(char *To, const char *From, size_t Bytes);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_UNCACHEDCOPY_H
