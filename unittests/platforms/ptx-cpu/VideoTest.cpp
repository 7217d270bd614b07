//===- VideoTest.cpp - The video instructions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {

namespace {

TEST_F(PTXOnCPU, VideoInstructionsSelectAndMergeParts) {
  const std::pair<const char *, unsigned> Cases[] = {
      {"vadd.s32.s32.u32 %v, a.b3, b.h0", 0x0284},
      {"vsub.u32.u32.u32.sat %v, b.b0, a.b1", 0},
      {"vabsdiff.u32.u32.u32.add %v, a.b0, b.b1, c", 0x11223345},
      {"vmax.u32.u32.u32 %v.b2, a.b1, b.b0, c", 0x11FF3344},
      {"vshl.u32.u32.u32.clamp %v, a.b1, b.b0", 0xFF0},
      {"vset.s32.u32.lt %v, a.b3, b.b3", 1},
      {"vmad.s32.u32.u32 %v, -a.b0, b.b0, c", 0x1122333C},
      {"vmad.u32.u32.u32.po.shr7 %v, a.b1, b.b0, c", 0x11223741 >> 7},
      {"vadd4.u32.u32.u32.sat %v, a, b, c", 0x8181FF06},
      {"vavrg2.u32.u32.u32 %v.h0, a.h02, b.h33, c", 0x11220203},
      {"vmin4.s32.s32.s32.add %v.b31, a, b, c", 0x11223344 - 129},
      {"vset4.u32.u32.gt %v, a.b0123, b, c", 0x01010101}};
  for (const auto &Case : Cases) {
    SCOPED_TRACE(Case.first);
    expectResults(std::string(".reg .b32 a, b, c; mov.b32 a, 0x807FFF02; "
                              "mov.b32 b, 0x01020304; mov.b32 c, 0x11223344;") +
                      Case.first + ';',
                  [&](unsigned) { return Case.second; });
  }
}

} // namespace

} // namespace streamexecutor::conformance
