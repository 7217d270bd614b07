//===- Callback.h - Queueing the user's code ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_CALLBACK_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_CALLBACK_H

#include "Core/Base/UserContext.h"
#include "Core/Queue/StreamImpl.h"

namespace streamexecutor::detail {

/// Queues `Run(Context)`, after which \p Buffers may be freed.
Error submitCallback(StreamImpl &S, const Operation &Op, void (*Run)(void *),
                     UserContext Context,
                     llvm::ArrayRef<Resource *> Buffers = {});

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_CALLBACK_H
