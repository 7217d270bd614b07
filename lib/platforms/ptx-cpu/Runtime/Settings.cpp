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

static Error readCapability(Settings &S) {
  constexpr const char *Name = "SE_PTX_CPU_CAPABILITY";
  const llvm::StringRef Text = getSetting(Name).trim();
  const auto [Major, Minor] = Text.split('.');
  if (Text.empty() ||
      (!Major.getAsInteger(10, S.Major) && S.Major >= 5 && S.Major <= 99 &&
       Minor.size() == 1 && !Minor.getAsInteger(10, S.Minor)))
    return Error::success();
  return invalidArgument("{0} is '{1}', not a compute capability from 5.0 to "
                         "99.9, such as 8.6",
                         Name, Text);
}

static Error readTimeout(Settings &S) {
  constexpr const char *Name = "SE_PTX_CPU_TIMEOUT";
  // Any limit keeps a deadline from overflowing the clock.
  constexpr unsigned MaxSeconds = 1000000;
  const llvm::StringRef Text = getSetting(Name).trim();
  double Seconds = 0;
  if (!Text.empty() &&
      (Text.getAsDouble(Seconds) || !(Seconds >= 0 && Seconds <= MaxSeconds)))
    return invalidArgument(
        "{0} is '{1}', not a number of seconds from 0 to {2}", Name, Text,
        MaxSeconds);
  S.Timeout = std::chrono::duration<double>(Seconds);
  return Error::success();
}

static Error readTier(Settings &S) {
  static constexpr llvm::StringLiteral Tiers[] = {"", "steps", "strips",
                                                  "whole"};
  const llvm::StringRef Name = getSetting("SE_PTX_CPU_TIER");
  const auto *Found = llvm::find(Tiers, Name);
  if (Found == std::end(Tiers))
    return invalidArgument(
        "SE_PTX_CPU_TIER is '{0}', and should be steps, strips or whole", Name);
  S.Wanted = Tier(Found - Tiers);
  return Error::success();
}

Expected<Settings> Settings::read() {
  Settings S;
  if (Error E =
          getNumberSetting("SE_PTX_CPU_CHECKED", 0, 0, 1).moveInto(S.IsStrict))
    return E;
  if (Error E = getNumberSetting("SE_CHECK", 0, 0, 1).moveInto(S.FindsHazards))
    return E;
  if (Error E = readTier(S))
    return E;
  if (Error E = readCapability(S))
    return E;
  if (Error E = readTimeout(S))
    return E;
  return S;
}

} // namespace streamexecutor::ptxcpu
