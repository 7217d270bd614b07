//===- Clock.h - What has happened before a thread --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLOCK_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLOCK_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <cstdint>

namespace streamexecutor::ptxcpu {

/// Counts the synchronizations of one launch. Zero comes before all accesses.
using Tick = uint32_t;

/// A vector clock. For each key, which stands for a thread, it has the tick
/// before which that thread's accesses are known to be over.
///
/// A grid has millions of threads, but they synchronize as warps and blocks,
/// which are aligned ranges of keys. So a clock is a binary trie in which one
/// node speaks for such a range. Nodes never change and are shared, so a copy
/// is free, and a join costs only as much as the two clocks differ.
class Clock {
public:
  Clock() = default;

  /// For the `1 << Bits` keys from \p First on.
  static Clock ofRange(uint64_t First, unsigned Bits, Tick Before);
  /// For each key `First + I` where \p Lanes has bit I.
  static Clock ofLanes(uint64_t First, uint32_t Lanes, Tick Before);

  explicit operator bool() const { return Root != nullptr; }

  Tick get(uint64_t Key) const {
    Tick Found = 0;
    for (const Node *N = Root.get(); N && N->covers(Key);
         N = N->Halves[N->getHalf(Key)].get())
      Found = N->Floor > Found ? N->Floor : Found;
    return Found;
  }

  /// Takes, for each key, the later of the two ticks.
  void join(const Clock &Other) {
    if (Other.Root && Other.Root != Root)
      Root = join(Root, Other.Root);
  }

private:
  struct Node;
  using NodeRef = llvm::IntrusiveRefCntPtr<const Node>;

  struct Node : llvm::RefCountedBase<Node> {
    Node(uint64_t First, unsigned Bits, Tick Floor)
        : Bits(Bits), First(First), Floor(Floor), Ceiling(Floor) {}

    bool covers(uint64_t Key) const { return (Key ^ First) >> Bits == 0; }
    unsigned getHalf(uint64_t Key) const { return Key << 1 >> Bits & 1; }

    unsigned Bits;
    uint64_t First;
    /// What holds for all its keys, and the most that holds for any.
    Tick Floor, Ceiling;
    /// Each lies somewhere in its half of the range, or is null.
    NodeRef Halves[2];
  };

  static NodeRef makeNode(uint64_t First, unsigned Bits, Tick Floor,
                          NodeRef Low, NodeRef High);
  static NodeRef join(const NodeRef &A, const NodeRef &B);

  NodeRef Root;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLOCK_H
