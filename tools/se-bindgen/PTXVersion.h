//===- PTXVersion.h - PTX that older drivers take -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BINDGEN_PTXVERSION_H
#define STREAMEXECUTOR_TOOLS_SE_BINDGEN_PTXVERSION_H

#include "streamexecutor/Error.h"

#include <string>

namespace streamexecutor::bindgen {

/// A driver refuses PTX whose .version is newer than itself, whatever it uses.
/// This lowers that to \p Version, and fails unless \p Ptxas, which knows the
/// version that each feature needs, still accepts the text.
Expected<std::string> lowerPTXVersion(llvm::StringRef Code,
                                      llvm::StringRef Version,
                                      llvm::StringRef Ptxas);

} // namespace streamexecutor::bindgen

#endif // STREAMEXECUTOR_TOOLS_SE_BINDGEN_PTXVERSION_H
