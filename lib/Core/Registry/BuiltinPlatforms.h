//===- BuiltinPlatforms.h - The platforms inside the runtime --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H
#define STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H

#include "streamexecutor/PluginABI.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor::detail {

/// Defined beside the platforms, so that the core names none of them.
llvm::ArrayRef<const SE_Plugin *> getBuiltinPlatforms();

/// The platforms to try when the user names none, best first.
llvm::ArrayRef<const char *> getPreferredPlatforms();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H
