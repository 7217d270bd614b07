//===- Pipelines.cpp - Warps that each have a job -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/ThreadKernel.h"

namespace streamexecutor::conformance {

/// A warp fills two stages for two warpgroups, and one thread of each releases
/// them. \p Wait loops until the phase %r7 of the mbarrier at %r6 is over.
static std::string makePipeline(const std::string &Wait) {
  return R"(
    .shared .align 8 .b64 bars[4]; .shared .b32 stages[64];
    .reg .b32 %step, %bars, %at;
    mov.u32 %bars, bars; mov.u32 %step, 0; setp.lt.u32 %p0, %t, 2; mad.lo.u32 %r0, %t, 8, %bars;
    @%p0 mbarrier.init.shared.b64 [%r0], 1; @%p0 mbarrier.init.shared.b64 [%r0+16], 2;
    fence.proxy.async; bar.sync 0;
    setp.ge.u32 %p0, %t, 128; @%p0 bra consume;
    setp.ge.u32 %p0, %t, 32; @%p0 bra done;
  produce:
    and.b32 %r0, %step, 1; mad.lo.u32 %r5, %r0, 8, %bars; add.u32 %r6, %r5, 16;
    bfe.u32 %r7, %step, 1, 1; xor.b32 %r7, %r7, 1;)" +
         Wait + R"(
    mad.lo.u32 %r0, %r0, 32, %t; mov.u32 %at, stages; mad.lo.u32 %at, %r0, 4, %at;
    MIX(%step); st.shared.b32 [%at], %v; bar.warp.sync -1;
    elect.sync _|%p0, -1; @%p0 mbarrier.arrive.shared.b64 _, [%r5];
    add.u32 %step, %step, 1; setp.lt.u32 %p0, %step, 9; @%p0 bra produce;
    bra done;
  consume:
    and.b32 %r0, %step, 1; mad.lo.u32 %r6, %r0, 8, %bars; bfe.u32 %r7, %step, 1, 1;)" +
         Wait + R"(
    shr.u32 %r1, %v, 27; mad.lo.u32 %r0, %r0, 32, %r1; mov.u32 %at, stages; mad.lo.u32 %at, %r0, 4, %at;
    ld.shared.b32 %r0, [%at]; MIX(%r0);
    shr.u32 %r1, %t, 7; bar.sync %r1, 128;
    and.b32 %r1, %t, 127; setp.eq.u32 %p0, %r1, 0; @%p0 mbarrier.arrive.shared.b64 _, [%r6+16];
    add.u32 %step, %step, 1; setp.lt.u32 %p0, %step, 9; @%p0 bra consume;
  done:)";
}

static void addPipelineCases(std::vector<OracleCase> &Cases) {
  const std::string Test =
      "mbarrier.try_wait.parity.shared.b64 %p1, [%r6], %r7;";
  const std::pair<const char *, std::string> Waits[] = {
      {"plain", "{ again:" + Test + "@!%p1 bra again; }"},
      {"jumping", "{ again:" + Test +
                      "@%p1 bra over; nanosleep.u32 20; bra again; over: }"},
      {"carried", "{ setp.eq.u32 %p1, 0, 1; again: @%p1 bra over;" + Test +
                      "bra again; over: }"},
      {"counted", "{ mov.u32 %r4, 0; again: add.u32 %r4, %r4, 1; setp.eq.u32 "
                  "%p1, %r4, 100000000; @%p1 trap;" +
                      Test + "@!%p1 bra again; }"},
      {"voted", "{ again:" + Test +
                    "vote.sync.all.pred %p1, %p1, -1; @!%p1 bra again; }"}};
  for (const auto &[Name, Wait] : Waits)
    Cases.push_back(makeThreadCase(std::string("pipeline/") + Name,
                                   LaunchConfig(384, 3), makePipeline(Wait)));

  Cases.push_back(makeThreadCase("pipeline/named-barriers",
                                 LaunchConfig(256, 2), R"(
    .shared .b32 words[128];
    and.b32 %r0, %t, 127; mov.u32 %r2, words; mad.lo.u32 %r1, %r0, 4, %r2;
    sub.u32 %r0, 127, %r0; mad.lo.u32 %r2, %r0, 4, %r2; mov.u32 %r3, 0;
    setp.ge.u32 %p0, %t, 128; @%p0 bra consume;
    setmaxnreg.dec.sync.aligned.u32 40;
  produce:
    MIX(%r3); st.shared.b32 [%r1], %v; bar.arrive 1, 256; bar.sync 2, 256;
    add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 5; @%p0 bra produce;
    bra done;
  consume:
    bar.sync 1, 256; ld.shared.b32 %r0, [%r2]; MIX(%r0);
    wgmma.fence.sync.aligned; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    setp.lt.s32 %p1, %v, 0; bar.red.popc.u32 %r0, 3, 128, %p1; MIX(%r0); bar.arrive 2, 256;
    add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 5; @%p0 bra consume;
  done:)",
                                 "", ".maxntid 256 .maxnreg 64"));
  Cases.push_back(makeTritonCase("pipeline", LaunchConfig(256, 4)));
}

static const OracleFamily PipelinesFamily("pipelines", addPipelineCases);

} // namespace streamexecutor::conformance
