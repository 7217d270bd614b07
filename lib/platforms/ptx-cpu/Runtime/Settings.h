//===- Settings.h - What the environment asks of ptx-cpu --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H

#include "streamexecutor/Error.h"

namespace streamexecutor::ptxcpu {

/// How a kernel's code is made. The answers are the same.
enum class Tier : uint8_t {
  /// Steps at first, and the others for code that proves hot.
  Automatic,
  Steps,
  /// For every block that has run once.
  Strips,
  /// Wherever that is possible.
  Whole,
};

struct Settings {
  static Expected<Settings> read();

  bool IsChecked = false;
  Tier Wanted = Tier::Automatic;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H
