//===- ThreadKernel.cpp - A kernel that gives a word a thread -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/ThreadKernel.h"
#include "Conformance/Kernels.h"
#include "Oracle/StoredKernels.h"

#include <algorithm>
#include <random>

namespace streamexecutor::conformance {

static std::vector<uint32_t> runOnRandomWords(const Device &Dev,
                                              const DynamicKernel &K,
                                              const LaunchConfig &Config) {
  constexpr size_t Words = 4096;
  std::vector<uint32_t> In(Words);
  std::generate(In.begin(), In.end(), std::mt19937(1));
  const auto Out = upload(Dev, std::vector<uint32_t>(Words));
  KernelArgumentList Arguments;
  Arguments.add(upload(Dev, In)).add(Out);
  finishArguments(Arguments, K, 16 << 10);
  must(must(Dev.createStream())
           .thenLaunch(Config, K, Arguments)
           .blockHostUntilDone());
  return download(Dev, Out);
}

OracleCase makeThreadCase(std::string Name, const LaunchConfig &Config,
                          const std::string &Body,
                          const std::string &Declarations,
                          const std::string &Directives) {
  std::string Text = Declarations +
                     ".entry k(.param .u64 in, .param .u64 out) " + Directives +
                     R"({
    .reg .b32 %t, %b, %v, %r<8>; .reg .b64 %in, %out, %own, %d<4>; .reg .pred %p<4>;
    mov.u32 %t, %tid.x;
    mov.u32 %b, %ctaid.z; mov.u32 %r0, %nctaid.y; mov.u32 %r1, %ctaid.y; mad.lo.u32 %b, %b, %r0, %r1;
    mov.u32 %r0, %nctaid.x; mov.u32 %r1, %ctaid.x; mad.lo.u32 %b, %b, %r0, %r1;
    mov.u32 %r0, %ntid.x; mad.lo.u32 %r0, %b, %r0, %t;
    ld.param.u64 %in, [in]; mad.wide.u32 %own, %r0, 4, %in; ld.u32 %v, [%own];
    ld.param.u64 %out, [out]; mad.wide.u32 %own, %r0, 4, %out;
  )" + Body + " st.u32 [%own], %v; }";
  for (size_t At = 0; (At = Text.find("MIX(", At)) != std::string::npos;) {
    Text[Text.find(')', At)] = ' ';
    Text.replace(At, 4, "mad.lo.u32 %v, %v, 33, ");
  }
  return {std::move(Name), 0, [Config, Text](const Device &Dev) {
            return runOnRandomWords(
                Dev,
                must(must(Dev.loadModule(makePTX(Text, "sm_90a", "8.3")))
                         .getKernel("k")),
                Config);
          }};
}

OracleCase makeTritonCase(const std::string &Name, const LaunchConfig &Config) {
  return {"triton/" + Name, 0, [Name, Config](const Device &Dev) {
            const std::string Path =
                getDataFolder() / "teams" / ("triton_" + Name + ".ptx");
            return runOnRandomWords(
                Dev, must(must(Dev.loadModuleFromFile(Path)).getKernel(Name)),
                Config);
          }};
}

} // namespace streamexecutor::conformance
