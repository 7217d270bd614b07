//===- RandomKernels.cpp - The kernels of random bodies -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/RandomKernels.h"

namespace streamexecutor::conformance {

/// A kernel that runs \p Work for each %i below its count, with any grid. %j
/// counts down as %i counts up, so what lies there is another block's work.
static std::string makeLoopKernel(const std::string &Name,
                                  const std::string &Parameters,
                                  const std::string &Setup,
                                  const std::string &Work) {
  return ".visible .entry " + Name + "(" + Parameters +
         R"(, .param .u32 count, .param .u32 value) {
  .reg .pred %done;
  .reg .u32 %i, %j, %n, %v, %x, %y, %block, %width, %stride;
  .reg .u64 %to, %from, %toEntry, %fromEntry, %in, %out;
  ld.param.u32 %n, [count];
  ld.param.u32 %v, [value];
  )" + Setup +
         R"(
  mov.u32 %i, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %stride, %nctaid.x;
  mad.lo.u32 %i, %block, %width, %i;
  mul.lo.u32 %stride, %stride, %width;
next:
  setp.ge.u32 %done, %i, %n;
  @%done ret;
  sub.u32 %j, %n, %i;
  sub.u32 %j, %j, 1;
  )" + Work +
         R"(
  add.u32 %i, %i, %stride;
  bra next;
}
)";
}

static std::string makeRandomBodiesPTX() {
  // to[i] = to[i] * 5 + from[j] + value
  const std::string Mix = R"(
  mad.wide.u32 %in, %j, 4, %from;
  mad.wide.u32 %out, %i, 4, %to;
  ld.u32 %x, [%in];
  ld.u32 %y, [%out];
  add.u32 %x, %x, %v;
  mad.lo.u32 %y, %y, 5, %x;
  st.u32 [%out], %y;)";

  std::string Text = ".visible .global .align 4 .u32 variable[64];\n";
  Text +=
      makeLoopKernel("step", ".param .u64 to", "ld.param.u64 %to, [to];", R"(
  mad.wide.u32 %out, %i, 4, %to;
  ld.global.u32 %y, [%out];
  mad.lo.u32 %y, %y, 3, %v;
  st.global.u32 [%out], %y;)");
  Text += makeLoopKernel("mix", ".param .u64 to, .param .u64 from",
                         "ld.param.u64 %to, [to]; ld.param.u64 %from, [from];",
                         Mix);
  Text += makeLoopKernel(
      "mixInStruct", ".param .align 8 .b8 pair[16]",
      "ld.param.u64 %to, [pair]; ld.param.u64 %from, [pair+8];", Mix);
  Text += makeLoopKernel("mixIndirectly",
                         ".param .u64 toEntry, .param .u32 toOffset, "
                         ".param .u64 fromEntry, .param .u32 fromOffset",
                         R"(
  ld.param.u64 %toEntry, [toEntry];
  ld.param.u64 %fromEntry, [fromEntry];
  ld.param.u32 %x, [toOffset];
  ld.param.u32 %y, [fromOffset];
  ld.global.u64 %to, [%toEntry];
  ld.global.u64 %from, [%fromEntry];
  mad.wide.u32 %to, %x, 4, %to;
  mad.wide.u32 %from, %y, 4, %from;)",
                         Mix);
  Text += makeLoopKernel(
      "mixToVariable", ".param .u64 from",
      "cvta.global.u64 %to, variable; ld.param.u64 %from, [from];", Mix);
  Text += makeLoopKernel(
      "mixFromVariable", ".param .u64 to",
      "ld.param.u64 %to, [to]; cvta.global.u64 %from, variable;", Mix);

  // to[i] = from[j] * 7 + from[0] + value, with a thread for each element, as
  // `__restrict__` compiles. No branch keeps the loads from being moved up.
  return makePTX(Text + R"(
.visible .entry gather(.param .u64 to, .param .u64 from, .param .u32 count,
                       .param .u32 value) {
  .reg .pred %inside;
  .reg .u32 %i, %j, %n, %v, %x, %first, %block, %width;
  .reg .u64 %to, %from, %in, %out;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u32 %n, [count];
  ld.param.u32 %v, [value];
  cvta.to.global.u64 %to, %to;
  cvta.to.global.u64 %from, %from;
  ld.global.nc.u32 %first, [%from];
  mov.u32 %i, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mad.lo.u32 %i, %block, %width, %i;
  setp.lt.u32 %inside, %i, %n;
  sub.u32 %j, %n, %i;
  sub.u32 %j, %j, 1;
  selp.u32 %j, %j, 0, %inside;
  mad.wide.u32 %in, %j, 4, %from;
  ld.global.nc.u32 %x, [%in];
  add.u32 %v, %v, %first;
  mad.lo.u32 %x, %x, 7, %v;
  mad.wide.u32 %out, %i, 4, %to;
  @%inside st.global.u32 [%out], %x;
  ret;
}
)",
                 "sm_75");
}

RandomBodies::Code::Code(const Device &Dev, KernelSet Set,
                         const LoadOptions &Options) {
  if (Set == KernelSet::Portable) {
    Advance = must(Dev.createKernel<Step>(getSpec("step"), Options));
    PortableMix = must(Dev.createKernel<Blend>(getSpec("blend"), Options));
    Variable = must(Dev.allocateDeviceMemory<uint32_t>(VariableWords));
    return;
  }
  const Module M = must(Dev.loadModule(makeRandomBodiesPTX(), Options));
  auto Load = [&](auto &K, const char *Name) {
    K = must(M.getKernel<std::decay_t<decltype(K)>>(Name));
  };
  Load(Advance, "step");
  Load(Mix, "mix");
  Load(MixWithoutConst, "mix");
  Load(MixRaw, "mix");
  Load(MixInStruct, "mixInStruct");
  Load(MixIndirectly, "mixIndirectly");
  Load(MixToVariable, "mixToVariable");
  Load(MixFromVariable, "mixFromVariable");
  Load(Gather, "gather");
  Variable = must(M.getVariable<uint32_t>("variable"));
}

} // namespace streamexecutor::conformance
