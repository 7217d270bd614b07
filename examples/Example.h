//===- Example.h - What the examples have in common -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_EXAMPLE_H
#define STREAMEXECUTOR_EXAMPLES_EXAMPLE_H

#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;

/// Opens device 0 of the first of these platforms that is available. If none
/// is, ends the program with the status that CTest counts as a skip.
inline se::Device openFirstOf(llvm::ArrayRef<const char *> Names) {
  for (const char *Name : Names) {
    se::Expected<se::Platform *> Found =
        se::PlatformManager::getPlatformByName(Name);
    if (Found) {
      se::Device Dev = se::getOrDie((*Found)->getDevice(0));
      llvm::outs() << "Running on " << Name << ": " << Dev.getName() << '\n';
      return Dev;
    }
    llvm::outs() << "Not using " << Name << ": "
                 << se::consumeAndGetDetails(Found.takeError()).Cause << '\n';
  }
  std::exit(77);
}

/// Prints what became of a graph's replays.
inline void describe(const se::Graph &G) {
  const se::GraphStatistics Counts = G.getStatistics();
  llvm::outs() << "replays: " << Counts.Replays << ", builds: " << Counts.Builds
               << ", patched nodes: " << Counts.PatchedNodes
               << ", longest path: " << Counts.LongestPath
               << ", scratch bytes: " << Counts.ScratchBytes << '\n';
}

/// Prints the verdict, and returns the program's exit status.
inline int conclude(bool IsRight) {
  llvm::outs() << (IsRight ? "The result is correct.\n"
                           : "The result is WRONG.\n");
  return IsRight ? 0 : 1;
}

#endif // STREAMEXECUTOR_EXAMPLES_EXAMPLE_H
