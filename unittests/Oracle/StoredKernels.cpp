//===- StoredKernels.cpp - Kernels that are kept as files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/StoredKernels.h"
#include "llvm/Support/FileSystem.h"

namespace streamexecutor::conformance {

std::filesystem::path getDataFolder() {
  const std::filesystem::path Program =
      llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  return Program.parent_path() / "../data/oracle";
}

std::set<std::filesystem::path> listPTX(const std::filesystem::path &Folder) {
  std::set<std::filesystem::path> Files;
  for (const auto &Entry : std::filesystem::directory_iterator(Folder))
    if (Entry.path().extension() == ".ptx")
      Files.insert(Entry.path());
  return Files;
}

void finishArguments(KernelArgumentList &Arguments, const DynamicKernel &K,
                     size_t SharedBytes) {
  while (Arguments.getArgumentCount() < K.getParameters().size())
    Arguments.add(nullptr);
  Arguments.add(SharedDeviceMemory<char>::makeFromElementCount(SharedBytes));
}

} // namespace streamexecutor::conformance
