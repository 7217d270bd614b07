//===- Environment.cpp - Settings from the environment --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Environment.h"
#include "Support/Errors.h"
#include <cstdlib>

namespace streamexecutor {

llvm::StringRef getSetting(const char *Name) {
  // Settings name code to load and files to write, so a privileged program
  // must not take them from its caller.
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

Expected<uint64_t> getNumberSetting(const char *Name, uint64_t Default,
                                    uint64_t Min, uint64_t Max) {
  const llvm::StringRef Text = getSetting(Name).trim();
  uint64_t Value = Default;
  if (!Text.empty() &&
      (Text.getAsInteger(10, Value) || Value < Min || Value > Max))
    return invalidArgument("{0} is '{1}', not a number from {2} to {3}", Name,
                           Text, Min, Max);
  return Value;
}

} // namespace streamexecutor
