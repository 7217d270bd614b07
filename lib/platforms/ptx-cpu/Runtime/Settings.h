//===- Settings.h - What the environment asks of ptx-cpu --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H

#include "streamexecutor/Error.h"

#include <chrono>
#include <cstdint>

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
  /// Fails with the name of a variable whose value is wrong.
  static Expected<Settings> read();

  /// Whether generated code checks its own accesses. The checker's watches do
  /// that for it.
  bool emitsChecks() const { return IsStrict && !FindsHazards; }
  bool isChecked() const { return IsStrict || FindsHazards; }

  /// SE_PTX_CPU_CHECKED, and SE_CHECK.
  bool IsStrict = false, FindsHazards = false;
  Tier Wanted = Tier::Automatic;
  /// The compute capability that the device reports.
  uint32_t Major = 9, Minor = 0;
  /// How long one launch may run, or zero for no limit.
  std::chrono::duration<double> Timeout{0};
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_SETTINGS_H
