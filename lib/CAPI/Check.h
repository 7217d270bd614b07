//===- Check.h - New buffers, as the checker sees them ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CAPI_CHECK_H
#define STREAMEXECUTOR_LIB_CAPI_CHECK_H

#include "CAPI/Call.h"
#include "Core/Checker/Shadows.h"

namespace streamexecutor::detail {

/// Hands a new buffer over to the user, and shows it to the checker.
Error giveNew(Expected<MemoryRange> Made, BufferShadow::OriginTy Origin,
              se_memory *Out);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CAPI_CHECK_H
