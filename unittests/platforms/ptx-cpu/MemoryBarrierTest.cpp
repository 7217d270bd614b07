//===- MemoryBarrierTest.cpp - Waiting for an mbarrier --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {

namespace {

/// An mbarrier that expects \p Count, and at which all 64 threads arrive.
std::string arriveAtBarrierOf(unsigned Count) {
  return ".shared .b64 bar; setp.eq.u32 %q, %t, 0; @%q "
         "mbarrier.init.shared.b64 [bar], " +
         std::to_string(Count) +
         "; bar.sync 0; mbarrier.arrive.shared.b64 _, [bar]; mov.u32 %v, 0;\n";
}

const std::string TryWait = "mbarrier.try_wait.parity.shared.b64 %q, [bar], 0;";

TEST_F(PTXOnCPU, AllThreadsMayInitializeAnMbarrierWithoutMeeting) {
  const std::string Use =
      "mbarrier.arrive.shared.b64 _, [bar]; again:" + TryWait +
      "@!%q bra again; mov.u32 %v, 1;";
  auto One = [](unsigned) { return 1; };
  expectResults("mbarrier.init.shared.b64 [bar], 64;" + Use, One,
                ".shared .b64 bar;");
  // A function this long would not be inlined if it could not pause.
  std::string Long = "mbarrier.init.shared.b64 [bar], 64;";
  for (int I = 0; I < 500; ++I)
    Long += "add.u32 %n, %n, 1;";
  expectResults("call set; call set;" + Use, One,
                ".shared .b64 bar; .func set() { .reg .u32 %n;" + Long + "}");
}

TEST_F(PTXOnCPU, OnlyTheCheckedModeMindsDataOverAnMbarrier) {
  const std::string Body =
      ".shared .b64 bar; setp.eq.u32 %q, %t, 0; @%q mbarrier.init.shared.b64 "
      "[bar], 64; @%q st.shared.u64 [bar], 7; bar.sync 0; "
      "mbarrier.arrive.shared.b64 _, [bar]; again:" +
      TryWait + "@!%q bra again; ld.shared.u32 %v, [bar];";
  expectFault("1", Body, {"mbarrier.arrive", "has been overwritten"});
  expectFault("1", ".shared .b64 bar;" + TryWait, {"has not been initialized"});
  expectResults(Body, [](unsigned) { return 7; });
}

TEST_F(PTXOnCPU, AnMbarrierThatCanNeverCompleteIsAnError) {
  const std::string Stuck = arriveAtBarrierOf(65),
                    Wait = "again:" + TryWait + "@!%q bra again;";
  for (const char *IsChecked : {"0", "1"})
    expectFault(IsChecked, Stuck + Wait,
                {"kernel 'k'", "block (0, 0, 0)", "thread (0, 0, 0)", "line 7",
                 "mbarrier.try_wait", "an mbarrier that can never complete"});
  // A count of tries that decides nothing cannot end the loop.
  expectFault("0",
              Stuck + "again:" + TryWait +
                  "selp.u32 %t, 1, 0, %q; add.u32 %v, %v, 1; setp.ne.u32 %q, "
                  "%t, 0; @%q bra over; nanosleep.u32 9; bra again; over:",
              {"never complete"});
  expectFault("0", Stuck + "outer:" + Wait + "red.add.u32 [%p], 1; bra outer;",
              {"never complete"});
  // The threads that could arrive wait for the one that sleeps.
  const std::string OneSleeps =
      Stuck + "setp.ne.u32 %q, %t, 37; @%q bra meet;" + Wait + "meet:";
  for (const char *Meeting :
       {"bar.sync 0;", "bar.sync 1, 64;", "bar.warp.sync -1; bar.sync 0;"})
    expectFault("0",
                OneSleeps + Meeting + "mbarrier.arrive.shared.b64 _, [bar];",
                {"thread (37, 0, 0)", "an mbarrier that can never complete"});
  expectFault("0",
              ".shared .b64 bar; setp.ne.u32 %q, %t, 0; @%q ret; "
              "mbarrier.init.shared.b64 [bar], 1;"
              "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;" +
                  Wait,
              {"never complete"});
}

TEST_F(PTXOnCPU, AWaitThatCanGiveUpIsNoError) {
  const std::string Loop =
      arriveAtBarrierOf(65) +
      ".reg .u64 %start, %now; mov.u64 %start, %globaltimer; again:" + TryWait +
      "@%q trap;";
  expectResults(
      Loop + "add.u32 %v, %v, 1; setp.lt.u32 %q, %v, 3000; @%q bra again;",
      [](unsigned) { return 3000; });
  expectResults(Loop + "mov.u64 %now, %globaltimer; sub.u64 %now, %now, "
                       "%start; setp.lt.u64 %q, %now, 2000000; @%q bra again;",
                [](unsigned) { return 0; });
  // Word 0 starts as 0, and the last thread sets it after some rounds.
  expectResults(arriveAtBarrierOf(65) +
                    "setp.ne.u32 %q, %t, 63; @%q bra again;"
                    "late:" +
                    TryWait +
                    "add.u32 %v, %v, 1; setp.lt.u32 %q, %v, 100; @%q bra late; "
                    "st.volatile.u32 [%p], 9;"
                    "again:" +
                    TryWait +
                    "@%q trap; ld.volatile.u32 %v, [%p]; setp.eq.u32 %q, %v, "
                    "0; @%q bra again;",
                [](unsigned) { return 9; });
}

TEST_F(PTXOnCPU, SleepersOutlastAThreadThatPolls) {
  expectResults(arriveAtBarrierOf(65) +
                    "setp.ne.u32 %q, %t, 40; @%q bra again;"
                    "late: atom.add.u32 %v, [%p], 1; setp.lt.u32 %q, %v, 5000; "
                    "@%q bra late; mbarrier.arrive.shared.b64 _, [bar];"
                    "again:" +
                    TryWait + "@!%q bra again; ld.volatile.u32 %v, [%p];",
                [](unsigned) { return 5001; });
}

TEST_F(PTXOnCPU, CheckedModeFindsBadCountsOfArrivals) {
  expectFault("1", arriveAtBarrierOf(0), {"mbarrier.init", "count of 0"});
  expectFault("1",
              arriveAtBarrierOf(65) + "mbarrier.arrive.shared.b64 _, [bar], 2;",
              {"line 7", "more arrivals"});
}

TEST_F(PTXOnCPU, AWarpgroupMeetsAtItsWait) {
  // The first warp reads what the second writes before its wait.
  expectResults(".shared .u32 word; setp.eq.u32 %q, %t, 63; "
                "wgmma.fence.sync.aligned; @%q st.shared.u32 [word], 77;"
                "wgmma.commit_group.sync.aligned; "
                "wgmma.wait_group.sync.aligned 0; ld.shared.u32 %v, [word];",
                [](unsigned) { return 77; });
}

} // namespace

} // namespace streamexecutor::conformance
