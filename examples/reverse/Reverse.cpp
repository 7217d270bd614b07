//===- Reverse.cpp - One program, on any platform -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reverses an array through shared memory, on the platform that the argument
/// names, or else on the GPU if there is one and on the CPU if not.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"

#include <numeric>

using Reverse =
    se::Kernel<se::SharedDeviceMemory<int>, se::GlobalDeviceMemory<int>, int>;

static const char *const PTX = R"(
.version 6.4
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 tile[];
.visible .entry reverse(.param .u64 data, .param .s32 n) {
  .reg .s32 %t, %n, %v, %tile, %slot;
  .reg .u64 %at;
  ld.param.u64 %at, [data];
  ld.param.s32 %n, [n];
  mov.u32 %t, %tid.x;
  mov.u32 %tile, tile;
  mad.wide.s32 %at, %t, 4, %at;
  ld.s32 %v, [%at];
  mad.lo.s32 %slot, %t, 4, %tile;
  st.shared.s32 [%slot], %v;
  bar.sync 0;
  sub.s32 %t, %n, %t;
  mad.lo.s32 %slot, %t, 4, %tile;
  ld.shared.s32 %v, [%slot+-4];
  st.s32 [%at], %v;
})";

static const char *const OpenCL = R"(
kernel void reverse(local int *tile, global int *data, int n) {
  int t = get_local_id(0);
  tile[t] = data[t];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[t] = tile[n - 1 - t];
})";

static void reverseOnHost(const se::HostBlock &, int *Tile, int *Data, int N) {
  std::copy_n(Data, N, Tile);
  std::reverse_copy(Tile, Tile + N, Data);
}

int main(int Count, char **Arguments) {
  constexpr int N = 256;
  std::vector<int> Values(N);
  std::iota(Values.begin(), Values.end(), 0);
  const std::vector<int> Expected(Values.rbegin(), Values.rend());

  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("reverse", {{{5, 0}, PTX}})
      .addOpenCLTextInMemory("reverse", OpenCL)
      .addHostKernel("reverse", reverseOnHost);

  const se::Device Dev = Count > 1 ? openFirstOf(Arguments[1])
                                   : openFirstOf({"cuda", "ptx-cpu", "host"});
  se::Stream S = getOrDie(Dev.createStream());
  const Reverse K = getOrDie(Dev.createKernel<Reverse>(Spec));
  auto Host = getOrDie(Dev.registerHostMemory<int>(Values));
  const auto Data = getOrDie(Dev.allocateDeviceMemory<int>(N));

  S.thenCopyH2D(Host, Data)
      .thenLaunch(/*Block=*/N, /*Grid=*/1, K,
                  se::SharedDeviceMemory<int>::makeFromElementCount(N), Data, N)
      .thenCopyD2H(Data, Host);
  se::dieIfError(S.blockHostUntilDone());

  llvm::outs() << "0, 1, ..., " << N - 1 << " became " << Values[0] << ", "
               << Values[1] << ", ..., " << Values.back() << '\n';
  return conclude(Values == Expected);
}
