//===- Common.h - What these programs share -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_COMMON_H
#define STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_COMMON_H

#include "Require.h"
#include "streamexecutor/StreamExecutor.h"

namespace se = streamexecutor;
using Cell = se::GlobalDeviceMemory<int>;

static inline se::Device openDevice(const char *Platform) {
  return getOrDie(
      getOrDie(se::PlatformManager::getPlatformByName(Platform))->getDevice(0));
}

static inline bool mentions(llvm::StringRef Text, llvm::StringRef Part) {
  return Text.contains(Part);
}

/// What an extension does for the program. Its function getExtension gives it.
struct Extension {
  se::Platform *(*GetPlatform)();
  se::Device (*GetDevice)();
  se::Stream (*CreateStream)();
  /// Queues a kernel that appends a decimal digit to the cell.
  void (*Append)(se::Stream &, const Cell &, int Digit);
  void (*Wait)(se::Stream &);
  /// Launches a kernel of PTX, whose code is none of the extension's.
  void (*LaunchPTX)(se::Stream &, const se::Device &, unsigned Threads);
  se::Error (*Fail)();
};

#endif // STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_COMMON_H
