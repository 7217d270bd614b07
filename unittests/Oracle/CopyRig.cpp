//===- CopyRig.cpp - A kernel around one asynchronous copy ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/CopyRig.h"
#include "Conformance/Kernels.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace streamexecutor::conformance {

/// The second block of a cluster starts with the first bytes of global memory.
static constexpr const char *RigPrologue = R"(
.entry rig(.param .align 64 .b8 map[128], .param .u64 slot, .param .u64 global,
           .param .u64 image, .param .u64 out, .param .align 4 .b8 at[20],
           .param .align 2 .b8 offsets[6], .param .u32 sharedOffset) {
  .shared .align 1024 .b8 tile[8192];
  .shared .align 128 .b8 draft[128];
  .shared .align 8 .b64 bar;
  .reg .pred %first, %leads, %q;
  .reg .b16 %o<3>, %mask;
  .reg .b32 %c<5>, %t, %block, %i, %v, %at, %tile, %bar, %draft;
  .reg .b32 %farTile, %farBar;
  .reg .b64 %map, %slot, %global, %p, %w;
  mov.u32 %t, %tid.x;
  mov.u32 %block, %ctaid.x;
  setp.eq.u32 %first, %t, 0;
  setp.eq.u32 %leads, %block, 0;
  mov.u64 %map, map;
  cvta.param.u64 %map, %map;
  ld.param.u64 %slot, [slot];
  ld.param.u64 %global, [global];
  ld.param.u32 %c0, [at];
  ld.param.u32 %c1, [at+4];
  ld.param.u32 %c2, [at+8];
  ld.param.u32 %c3, [at+12];
  ld.param.u32 %c4, [at+16];
  ld.param.u16 %o0, [offsets];
  ld.param.u16 %o1, [offsets+2];
  ld.param.u16 %o2, [offsets+4];
  ld.param.u32 %v, [sharedOffset];
  mov.u32 %tile, tile;
  add.u32 %tile, %tile, %v;
  mov.u32 %bar, bar;
  mov.u32 %draft, draft;
  mad.lo.u32 %at, %t, 4, %draft;
  st.shared.u32 [%at], 0;
  ld.param.u64 %p, [image];
  selp.b64 %p, %p, %global, %leads;
  shl.b32 %i, %t, 2;
fill:
  cvt.u64.u32 %w, %i;
  add.u64 %w, %w, %p;
  ld.global.u32 %v, [%w];
  mov.u32 %at, tile;
  add.u32 %at, %at, %i;
  st.shared.u32 [%at], %v;
  add.u32 %i, %i, 128;
  setp.lt.u32 %q, %i, 8192;
  @%q bra fill;
  @%first mbarrier.init.shared.b64 [%bar], 1;
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 8200;
  fence.proxy.async;
)";

/// The mbarrier expects more than any copy brings, so no wrong guess at a
/// copy's size can hang a GPU. After a pause that a copy cannot outlast, this
/// counts what is still missing.
static constexpr const char *RigEpilogue = R"(
  ld.param.u64 %p, [out];
  mad.wide.u32 %p, %block, 8196, %p;
  @!%first bra counted;
  nanosleep.u32 500000;
  mov.u32 %i, 8200;
count:
  mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%bar], 4;
  sub.u32 %i, %i, 4;
  mbarrier.test_wait.parity.shared.b64 %q, [%bar], 0;
  setp.eq.or.u32 %q, %i, 0, %q;
  @!%q bra count;
  st.global.u32 [%p+8192], %i;
counted:
  bar.sync 0;
  shl.b32 %i, %t, 2;
dump:
  mov.u32 %at, tile;
  add.u32 %at, %at, %i;
  ld.shared.u32 %v, [%at];
  cvt.u64.u32 %w, %i;
  add.u64 %w, %w, %p;
  st.global.u32 [%w], %v;
  add.u32 %i, %i, 128;
  setp.lt.u32 %q, %i, 8192;
  @%q bra dump;
)";

static std::string makeRigPTX(const CopyRig &Rig) {
  const bool IsCluster = Rig.Blocks > 1;
  const std::string Meet =
      IsCluster ? "barrier.cluster.arrive; barrier.cluster.wait;\n"
                : "bar.sync 0;\n";
  std::string Text = RigPrologue + Meet;
  if (IsCluster)
    Text += "mapa.shared::cluster.u32 %farTile, %tile, 1;\n"
            "mapa.shared::cluster.u32 %farBar, %bar, 1;\n";
  Text += "@!%leads bra done;\n" + Rig.Setup + "\n@!%first bra done;\n" +
          Rig.Work +
          "\ncp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\ndone:\n";
  return makePTX(Text + Meet + RigEpilogue + Meet + "}", "sm_90a", "8.6");
}

/// Appends a square table of \p Values, whose rows or else columns are
/// constant.
template <typename T>
static void appendPairs(std::string &Bytes, std::initializer_list<T> Values,
                        bool IsByRow) {
  for (const T &Row : Values)
    for (const T &Column : Values)
      Bytes.append(reinterpret_cast<const char *>(IsByRow ? &Row : &Column),
                   sizeof(T));
}

static std::vector<uint32_t> makeContents(CopyData Data, bool IsShared) {
  std::vector<uint32_t> Words(
      (IsShared ? CopyRig::SharedBytes : CopyRig::GlobalBytes) / 4);
  if (Data == CopyData::Numbered) {
    for (uint32_t I = 0, Next = IsShared ? 0x8000 : 0; I < Words.size();
         ++I, Next += 2)
      Words[I] = Next | (Next + 1) << 16;
    return Words;
  }
  std::generate(Words.begin(), Words.end(), std::mt19937(IsShared));
  std::string Pairs;
  appendPairs<uint32_t>(
      Pairs,
      {0,          0x80000000, 1,          0x80000001, 0x007fffff, 0x807fffff,
       0x00800000, 0x80800000, 0x00800001, 0x3f800000, 0x3f801000, 0x3f803000,
       0x3f800fff, 0x3f801001, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000,
       0x7f800001, 0xffffffff, 0x7fffffff, 0x00001000, 0x00003000, 0x007ff000,
       0xffc12345, 0x7f801000, 0xbf801000, 0x7f7ff000, 5,          0x7c01fe00,
       0x7bff0400, 0xfc007c00},
      IsShared);
  appendPairs<uint16_t>(Pairs,
                        {0, 0x8000, 1, 0x8001, 0x3c00, 0x7c00, 0xfc00, 0x7e00,
                         0x7c01, 0xffff, 0x7bff, 0x0400, 0x7f80, 0xff80, 0x7f81,
                         0x0080},
                        IsShared);
  appendPairs<uint64_t>(Pairs,
                        {0, 0x8000000000000000, 1, 0x7ff0000000000000,
                         0xfff0000000000000, 0x7ff8000000000005,
                         0x7ff0000000000007, 0xfff8000000000009},
                        IsShared);
  std::memcpy(Words.data(), Pairs.data(), Pairs.size());
  return Words;
}

std::vector<uint32_t> CopyRig::operator()(const Device &Dev) const {
  const std::vector<uint32_t> Global = makeContents(Data, /*IsShared=*/false),
                              Shared = makeContents(Data, /*IsShared=*/true);
  const auto Memory = upload(Dev, Global);
  TensorMap Map = {};
  if (Layout)
    must(toError(
        se_tensor_map_create(toC(Dev), Memory.getAddress(), &*Layout, &Map)));
  int32_t At[5] = {};
  uint16_t Shifts[3] = {};
  std::copy(Coordinates.begin(), Coordinates.end(), At);
  std::copy(Offsets.begin(), Offsets.end(), Shifts);
  const size_t BlockWords = Shared.size() + 1;
  const auto Out = upload(Dev, std::vector<uint32_t>(Blocks * BlockWords));

  KernelArgumentList Arguments;
  Arguments.add(Map)
      .add(upload<TensorMap>(Dev, {Map}))
      .add(Memory)
      .add(upload(Dev, Shared))
      .add(Out)
      .addBytes(At, sizeof(At))
      .addBytes(Shifts, sizeof(Shifts))
      .add(SharedOffset);
  LaunchConfig Config(32, Blocks);
  if (Blocks > 1)
    Config.setClusterSize(Blocks);
  must(must(Dev.createStream())
           .thenLaunch(
               Config,
               must(must(Dev.loadModule(makeRigPTX(*this))).getKernel("rig")),
               Arguments)
           .blockHostUntilDone());

  std::vector<uint32_t> Answer = download(Dev, Out);
  for (size_t Block = 0; Block < Blocks; ++Block)
    for (size_t I = 0; I < Shared.size(); ++I)
      Answer[Block * BlockWords + I] ^= (Block ? Global : Shared)[I];
  const std::vector<uint32_t> After = download(Dev, Memory);
  for (size_t I = 0; I < Global.size(); ++I)
    Answer.push_back(After[I] ^ Global[I]);
  return Answer;
}

} // namespace streamexecutor::conformance
