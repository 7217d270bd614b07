//===- CopyRig.h - A kernel around one asynchronous copy ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_COPYRIG_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_COPYRIG_H

#include "Oracle/Oracle.h"

#include <optional>

namespace streamexecutor::conformance {

/// What memory holds before a copy.
enum class CopyData {
  /// Each 16 bits hold their own number, so an answer shows where they were.
  Numbered,
  /// Shared and global memory together have each pair of some edge values.
  Edges
};

/// A kernel that runs a few lines between filling and reading back its shared
/// memory. Its answer has each change to shared and global memory, and how many
/// bytes each block's mbarrier was told of.
struct CopyRig {
  static constexpr uint32_t SharedBytes = 8 << 10, GlobalBytes = 64 << 10;

  /// What the first thread of the first block does. It has these registers:
  ///
  /// - `%tile`, `%bar`: shared memory, from SharedOffset on, and an mbarrier
  /// - `%farTile`, `%farBar`: the same of the second block, if there is one
  /// - `%global`: global memory
  /// - `%map`: the tensor map, and `%c0` to `%c4` and `%o0` to `%o2`
  /// - `%slot`, `%draft`: a copy of the map in global memory, and 128 zeros in
  ///   shared memory
  std::string Work;
  /// What the whole first warp does before that. `%first` picks its first
  /// thread.
  std::string Setup;
  unsigned Blocks = 1;
  CopyData Data = CopyData::Numbered;
  /// That of a tensor at the start of global memory.
  std::optional<SE_TensorLayout> Layout;
  std::vector<int32_t> Coordinates;
  std::vector<uint16_t> Offsets;
  uint32_t SharedOffset = 0;

  std::vector<uint32_t> operator()(const Device &Dev) const;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_COPYRIG_H
