//===- Environment.h - Settings from the environment ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_ENVIRONMENT_H
#define STREAMEXECUTOR_LIB_SUPPORT_ENVIRONMENT_H

#include "streamexecutor/Error.h"

namespace streamexecutor {

/// The variable's value, which is empty if it is not set.
llvm::StringRef getSetting(const char *Name);

/// A whole number from \p Min to \p Max, or \p Default if there is no value.
Expected<uint64_t> getNumberSetting(const char *Name, uint64_t Default,
                                    uint64_t Min, uint64_t Max);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_ENVIRONMENT_H
