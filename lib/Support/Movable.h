//===- Movable.h - Lets std::vector move its elements -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_MOVABLE_H
#define STREAMEXECUTOR_LIB_SUPPORT_MOVABLE_H

/// Declares the special members of a struct that holds an llvm::SmallVector.
/// Moving one of those is not marked noexcept, so a std::vector that grows
/// would otherwise copy each such struct, with all that it owns.
#define SE_MOVABLE(Name)                                                       \
  Name() = default;                                                            \
  Name(const Name &) = default;                                                \
  Name(Name &&) noexcept = default;                                            \
  Name &operator=(const Name &) = default;                                     \
  Name &operator=(Name &&) noexcept = default

#endif // STREAMEXECUTOR_LIB_SUPPORT_MOVABLE_H
