//===- Errors.cpp - Making and examining errors ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Errors.h"

namespace streamexecutor {

bool hasKind(Error &E, ErrorKind Kind) {
  if (!E)
    return false;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  bool Matches = Details.Kind == Kind;
  E = make_error(std::move(Details));
  return Matches;
}

Error addContext(const Twine &Context, Error E) {
  if (!E)
    return E;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  Details.Cause = (Context + ": " + Details.Cause).str();
  return make_error(std::move(Details));
}

} // namespace streamexecutor
