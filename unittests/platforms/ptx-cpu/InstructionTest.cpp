//===- InstructionTest.cpp - Instructions that compilers seldom emit ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, BarriersInMemoryCountArrivalsAndTransactions) {
  expectResults(R"(
    .shared .b64 gate; .shared .u32 words[64]; .reg .b64 %state; .reg .u32 %other;
    setp.eq.u32 %q, %t, 0; @%q mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
    st.shared.u32 words[%t], %t; mbarrier.arrive.shared.b64 %state, [gate];
    first: mbarrier.test_wait.shared.b64 %q, [gate], %state; @!%q bra first;
    sub.u32 %other, 63, %t; ld.shared.u32 %v, words[%other];
    mbarrier.arrive.expect_tx.shared.b64 _, [gate], 2; bar.sync 0;
    mbarrier.test_wait.parity.shared.b64 %q, [gate], 1; @%q mov.u32 %v, 0; bar.sync 0;
    mbarrier.complete_tx.shared.b64 [gate], 2;
    second: mbarrier.try_wait.parity.shared.b64 %q, [gate], 1; @!%q bra second;)",
                [](unsigned T) { return 63 - T; });
}

TEST_F(PTXOnCPU, APairOfFloatsGivesWhatEachWouldAlone) {
  // The threads' values include subnormal numbers and NaNs.
  for (const std::string &Operation : std::vector<std::string>{
           "add", "sub.rz", "mul.rp.ftz", "fma.rn", "fma.rm.ftz"}) {
    auto Apply = [&](const char *Type, const std::string &To,
                     const std::string &X, const std::string &Y) {
      return llvm::formatv("{0}{1}{2}, {3}, {4}{5};", Operation, Type, To, X, Y,
                           Operation[0] == 'f' ? ", " + X : "")
          .str();
    };
    expectResults(".reg .b32 %a, %b, %c, %lo, %hi; .reg .b64 %x, %y;"
                  "mad.lo.u32 %a, %t, 0x04104104, 3; not.b32 %b, %a;"
                  "mad.lo.u32 %c, %t, 0x01234567, 0x3F000001;"
                  "mov.b64 %x, {%a, %c}; mov.b64 %y, {%c, %b};" +
                      Apply(".f32x2 ", "%x", "%x", "%y") +
                      Apply(".f32 ", "%a", "%a", "%c") +
                      Apply(".f32 ", "%b", "%c", "%b") +
                      "mov.b64 {%lo, %hi}, %x; xor.b32 %lo, %lo, %a;"
                      "xor.b32 %hi, %hi, %b; or.b32 %v, %lo, %hi;",
                  [](unsigned) { return 0; });
  }
}

TEST_F(PTXOnCPU, DifferencesOfBytes) {
  expectResults("vabsdiff4.u32.u32.u32.add %v, 0xFF000102, 0x01050003, %t;",
                [](unsigned T) { return T + 261; });
  expectResults("vabsdiff4.s32.s32.s32.sat %v, 0xFF800102, 0x017F0003, 0;",
                [](unsigned) { return 0x027F0101; });
}

} // namespace
} // namespace streamexecutor::conformance
