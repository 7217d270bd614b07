//===- ToolkitSearch.h - Finding the CUDA toolkit's files -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITSEARCH_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITSEARCH_H

#include "streamexecutor/Error.h"

#include <string>
#include <vector>

namespace streamexecutor::cuda {

/// Where a toolkit may be, in the order of the search.
struct ToolkitPlaces {
  /// Directories that hold libraries.
  std::vector<std::string> LoaderPath;
  /// The files of the libraries that the process has loaded.
  std::vector<std::string> Loaded;
  /// Toolkits and conda environments that the user names.
  std::vector<std::string> Toolkits;
  /// Directories that hold Python packages, and prefixes that have such.
  std::vector<std::string> PackageDirectories;
  std::vector<std::string> PythonPrefixes;
  /// The toolkit of the build, and the usual places.
  std::vector<std::string> DefaultToolkits;
  /// The loader's index of the system's libraries.
  std::string LoaderCache;

  static ToolkitPlaces ofThisProcess();
};

/// Returns the absolute path of `lib<Name>.so.<major>`, without opening it.
/// A failure says where it was sought, and what to install.
Expected<std::string> findToolkitLibrary(llvm::StringRef Name,
                                         const ToolkitPlaces &Places);

/// The include directories of the toolkit that the file \p Library is part of.
std::vector<std::string> findToolkitHeaders(const std::string &Library);

/// Whether that toolkit has the headers of the runtime, of CCCL and of nvcc.
bool hasAllToolkitHeaders(const std::string &Library);

/// Says where the headers of \p Library were sought, and what to install.
std::string describeMissingHeaders(const std::string &Library);

/// The name of the library's file for the major version of this build.
std::string getToolkitFileName(llvm::StringRef Name);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITSEARCH_H
