//===- Structs.h - C structs that may grow --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_STRUCTS_H
#define STREAMEXECUTOR_DETAIL_STRUCTS_H

#include <cstddef>
#include <cstring>

namespace streamexecutor::detail {

/// A zeroed struct with its size set.
template <typename T> T makeStruct() {
  T Result{};
  Result.StructSize = sizeof(T);
  return Result;
}

/// \p Theirs, which may come from another version of the ABI, at this header's
/// size. The fields that it lacks are zero.
template <typename T> T completeStruct(const T &Theirs) {
  if (Theirs.StructSize == sizeof(T))
    return Theirs;
  T Ours{};
  std::memcpy(&Ours, &Theirs,
              Theirs.StructSize < sizeof(T) ? Theirs.StructSize : sizeof(T));
  Ours.StructSize = sizeof(T);
  return Ours;
}

/// An element of an array that may come from another version of the ABI.
template <typename T> const T &getElement(const T *First, size_t Index) {
  return *reinterpret_cast<const T *>(reinterpret_cast<const char *>(First) +
                                      Index * First->StructSize);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_STRUCTS_H
