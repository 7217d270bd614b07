//===- Dependencies.h - The order that a script's commands keep -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_DEPENDENCIES_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_DEPENDENCIES_H

#include "Core/Replay/AccessHistory.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor::detail {

/// All that the dependencies of some commands are inferred from. The body of a
/// loop or a branch lies right after it.
struct AccessList {
  struct Node {
    /// Its accesses end here, and begin where the previous node's end.
    uint32_t AccessEnd;
    uint32_t BodyCount;
    /// Whether it may touch anything.
    bool IsUnknown;

    bool operator==(const Node &Other) const {
      return AccessEnd == Other.AccessEnd && BodyCount == Other.BodyCount &&
             IsUnknown == Other.IsUnknown;
    }
  };

  std::vector<Node> Nodes;
  std::vector<ByteAccess> Accesses;
};

/// For each command, those of the same body that it follows directly.
class Dependencies {
public:
  /// No dependency is implied by others, unless more than 32 chains run side by
  /// side. The time is near-linear.
  static Dependencies infer(const AccessList &Commands);

  size_t size() const { return BodyCounts.size(); }
  llvm::ArrayRef<uint32_t> get(size_t Node) const {
    return {All.data() + First[Node], All.data() + First[Node + 1]};
  }
  uint32_t getBodyCount(size_t Node) const { return BodyCounts[Node]; }
  size_t getLongestPath() const { return LongestPath; }

  /// These two are laid out as in an SE_Schedule.
  const uint32_t *getFirst() const { return First.data(); }
  const uint32_t *getAll() const { return All.data(); }

  bool operator==(const Dependencies &Other) const {
    return First == Other.First && All == Other.All &&
           BodyCounts == Other.BodyCounts;
  }

private:
  /// Adds the nodes of one body, and returns its longest path.
  size_t addBody(const AccessList &Commands, uint32_t Begin, uint32_t End);

  std::vector<uint32_t> First = {0}, All, BodyCounts;
  size_t LongestPath = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_DEPENDENCIES_H
