//===- BuiltinPlatforms.h - The platforms in every program ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H
#define STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H

#include "streamexecutor/PlatformManager.h"

namespace streamexecutor::detail {

/// Defined beside the platforms, so that the core names none of them.
std::vector<std::pair<const char *, PlatformFactory>> getBuiltinPlatforms();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REGISTRY_BUILTINPLATFORMS_H
