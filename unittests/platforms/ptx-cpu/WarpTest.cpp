//===- WarpTest.cpp - Warps whose lanes diverge ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, WarpOperationsMeetAcrossBranches) {
  const std::string Swap = "shfl.sync.bfly.b32 %v, %v, 1, 31, -1;";
  expectResults(
      part("add.u32 %v, %t, 100;" + Swap + "add.u32 %v, %v, 1000;" + Swap,
           "mov.u32 %v, %t;" + Swap + Swap),
      [](unsigned T) { return T + (T % 2 ? 100 : 1000); });
  expectResults(part("vote.sync.ballot.b32 %v, !%q, -1;",
                     "setp.eq.u32 %q, %t, 2; vote.sync.ballot.b32 %v, %q, -1;"),
                [](unsigned T) { return T < 32 ? 0xAAAAAAAE : 0xAAAAAAAA; });
  expectResults(
      part("redux.sync.add.u32 %v, 3, -1;", "redux.sync.add.u32 %v, 4, -1;"),
      [](unsigned) { return 16 * 7; });
}

TEST_F(PTXOnCPU, WarpOperationsMeetAcrossRoundsOfALoop) {
  expectResults(R"(
    .reg .u32 %round, %mine, %group;
    mov.u32 %round, 0; and.b32 %mine, %t, 3; and.b32 %group, %t, 24; shl.b32 %group, 255, %group;
    again: setp.eq.u32 %q, %round, %mine; @%q match.any.sync.b32 %v, 5, %group;
    add.u32 %round, %round, 1; setp.lt.u32 %q, %round, 4; @%q bra again;)",
                [](unsigned T) { return 255U << (T & 24); });
}

TEST_F(PTXOnCPU, AWarpGathersAfterTwoBarriersOrALongPoll) {
  const std::string Swap = "shfl.sync.bfly.b32 %v, %v, 1, 31, -1;";
  expectResults(part("add.u32 %v, %t, 7; barrier.sync 0;",
                     "mul.lo.u32 %v, %t, 3; barrier.sync 0;") +
                    Swap,
                [](unsigned T) { return T % 2 ? (T - 1) * 3 : T + 8; });
  expectResults(
      part(
          R"(.reg .u32 %one; again: ld.volatile.u32 %one, [one]; add.u32 %v, %v, %one;
                        setp.lt.u32 %q, %v, 500; @%q bra again;)",
          "") +
          Swap,
      [](unsigned T) { return T % 2 ? 0 : 500; }, ".global .u32 one = 1;");
}

TEST_F(PTXOnCPU, AWarpLeavesALoopOfAtomicsTogether) {
  expectResults(R"(
    .shared .u32 count; .reg .u32 %left;
    and.b32 %left, %t, 3; add.u32 %left, %left, 62;
    again: atom.shared.add.u32 %v, [count], 1;
    sub.u32 %left, %left, 1; setp.ne.u32 %q, %left, 0; @%q bra again;
    activemask.b32 %v;)",
                [](unsigned) { return UINT32_MAX; });
}

} // namespace
} // namespace streamexecutor::conformance
