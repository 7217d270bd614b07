//===- Settings.cpp - What the environment asks of ptx-cpu ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Settings.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::ptxcpu {

Expected<Settings> Settings::read() {
  Expected<uint64_t> IsChecked =
      getNumberSetting("SE_PTX_CPU_CHECKED", 0, 0, 1);
  if (!IsChecked)
    return IsChecked.takeError();
  static constexpr llvm::StringLiteral Tiers[] = {"", "steps", "strips",
                                                  "whole"};
  const llvm::StringRef Name = getSetting("SE_PTX_CPU_TIER");
  const auto *Found = llvm::find(Tiers, Name);
  if (Found == std::end(Tiers))
    return invalidArgument(
        "SE_PTX_CPU_TIER is '{0}', and should be steps, strips or whole", Name);
  return Settings{*IsChecked != 0, Tier(Found - Tiers)};
}

} // namespace streamexecutor::ptxcpu
