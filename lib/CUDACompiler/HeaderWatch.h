//===- HeaderWatch.h - The files that a compilation depends on --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_HEADERWATCH_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_HEADERWATCH_H

#include "CUDACompiler/Listing.h"
#include "CUDACompiler/ToolInputs.h"

namespace streamexecutor::cuda {

/// Turns the names that NVRTC looked for into the stamps of every path where it
/// could have found them. Make it before NVRTC runs.
class HeaderWatch {
public:
  /// \p Effects has all the include directories. Both outlive this.
  HeaderWatch(const CompileOptions &Options, const FlagEffects &Effects);

  /// Call this last before NVRTC runs.
  void start() { Changes.waitForTick(); }

  /// No value if a file changed meanwhile, or if NVRTC read one that the names
  /// and the directories do not account for.
  std::optional<FileStamps> stamp(const HeaderUse &Use);

private:
  std::vector<std::string> listPlaces(const HeaderQuery &Query) const;

  const CompileOptions &Options;
  const FlagEffects &Effects;
  std::vector<std::string> Directories;
  ChangeWatch Changes;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_HEADERWATCH_H
