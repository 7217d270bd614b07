//===- AccessHistory.h - Who last touched each byte -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_ACCESSHISTORY_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_ACCESSHISTORY_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <map>
#include <vector>

namespace streamexecutor::detail {

/// Bytes that a command reads or writes.
struct ByteAccess {
  /// Zero for flat memory. Ranges in two spaces never overlap.
  uintptr_t Space;
  uintptr_t Begin, End;
  bool IsWrite;

  bool operator==(const ByteAccess &Other) const {
    return Space == Other.Space && Begin == Other.Begin && End == Other.End &&
           IsWrite == Other.IsWrite;
  }
};

/// Finds the earlier commands that an access conflicts with.
///
/// Exact answers can be quadratic, as when many commands read all that many
/// others wrote in slices. So past a limit this answers with one command that
/// follows many, and each access takes logarithmic time on average.
class AccessHistory {
public:
  static constexpr uint32_t MaxExact = 64;

  AccessHistory() { clear(); }
  void clear();

  /// Notes an access by \p Node, which is not below any earlier one. Adds to
  /// \p Earlier the nodes that it must follow, perhaps twice, and perhaps
  /// itself.
  void add(uint32_t Node, const ByteAccess &Access,
           llvm::SmallVectorImpl<uint32_t> &Earlier);

private:
  static constexpr uint32_t None = UINT32_MAX;

  /// An entry of a list, whose tail other lists may share.
  struct Reader {
    uint32_t Node, Next;
    /// Counts this and the rest of the list.
    uint32_t Length;
    /// A node that follows all of those, if one is known.
    uint32_t Follower;
  };

  /// The bytes from one key up to the next.
  struct Piece {
    uint32_t Writer = None;
    /// The latest of those that read it since.
    uint32_t LastReader = None;
  };
  using PieceMap = std::map<std::pair<uintptr_t, uintptr_t>, Piece>;

  /// The piece that begins at this place, which is made if need be.
  PieceMap::iterator split(uintptr_t Space, uintptr_t Place);
  void followReaders(uint32_t Node, uint32_t LastReader,
                     llvm::SmallVectorImpl<uint32_t> &Earlier);

  PieceMap Pieces;
  std::vector<Reader> Readers;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_ACCESSHISTORY_H
