//===- ImageVariables.h - The variables that code defines -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_EFFECTS_IMAGEVARIABLES_H
#define STREAMEXECUTOR_LIB_EFFECTS_IMAGEVARIABLES_H

#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace streamexecutor {

namespace ptx {
struct Module;
} // namespace ptx

/// A module whose variables take more than this is not kept for reuse.
constexpr size_t MaxReusableVariableBytes = size_t(1) << 20;

/// The global and constant variables of a module.
struct ImageVariables {
  struct Entry {
    std::string Name;
    bool IsConstant;
  };
  std::vector<Entry> Named;
  /// Whether the module is known to have no state besides these.
  bool IsComplete = false;
  /// Whether any variable, named or not, may be other than constant.
  bool MayHaveGlobals = true;
};

ImageVariables findVariables(const ptx::Module &Parsed);

/// Reads code of any format, as far as that can be read.
ImageVariables findVariables(SE_ImageFormat Format, llvm::StringRef Bytes,
                             const SE_DeviceProperties &Device);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_EFFECTS_IMAGEVARIABLES_H
