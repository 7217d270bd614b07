//===- SourceLocation.h - The caller's file and line ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_SOURCELOCATION_H
#define STREAMEXECUTOR_SOURCELOCATION_H

namespace streamexecutor {

/// A place in the user's program. As a default argument, `current()` is the
/// place of the call.
struct SourceLocation {
  const char *File = nullptr;
  unsigned Line = 0;

  static constexpr SourceLocation current(const char *File = __builtin_FILE(),
                                          unsigned Line = __builtin_LINE()) {
    return {File, Line};
  }
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_SOURCELOCATION_H
