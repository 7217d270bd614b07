//===- ValueGraph.h - Straight code as a graph of values --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_VALUEGRAPH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_VALUEGRAPH_H

#include "platforms/ptx-cpu/IR/Program.h"

#include <deque>

namespace streamexecutor::ptxcpu {

/// For a load or a store: how far each lane's address lay from that of the
/// first lane of its slice, each time that it was watched. Empty if that
/// varied.
using AddressPattern = llvm::SmallVector<int64_t, 16>;

/// Instructions of which none writes memory that another touches, and which so
/// may run in any order that gives each its operands.
struct ValueGraph {
  static constexpr unsigned None = UINT_MAX;

  /// What a register holds on entry, or from one node on.
  struct Version {
    unsigned Register, Maker = None;
  };

  struct Node {
    /// Whether it loads from an address in a register.
    bool isLoad() const {
      return Source->Meaning->is(Opcode::Loads) && !Uses.empty();
    }

    const Instruction *Source;
    /// Only an access whose address can be foreseen has one.
    llvm::ArrayRef<int64_t> Pattern;
    /// The versions of the instruction's Uses and of its Defs.
    llvm::SmallVector<unsigned, 4> Uses, Defs;
    /// Whether it depends on a load or a clock, and so cannot be foreseen.
    bool FollowsLoad = false;
  };

  /// \p Patterns is empty, or has one for each instruction. \p Wanted are the
  /// registers that are written and then read by other code.
  ValueGraph(llvm::ArrayRef<Instruction> Instructions,
             llvm::ArrayRef<AddressPattern> Patterns,
             llvm::ArrayRef<unsigned> Wanted);

  /// Each comes after those that it needs.
  std::vector<Node> Nodes;
  std::vector<Version> Versions;
  /// The last versions of the wanted registers, in the order of their makers.
  std::vector<unsigned> Results;

private:
  void combineLoads();
  void combine(llvm::ArrayRef<std::pair<int64_t, unsigned>> Neighbours);

  std::deque<Instruction> Combined;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_VALUEGRAPH_H
