//===- BulkCopyTest.cpp - Bulk and tensor copies --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/CopyRig.h"
#include "platforms/ptx-cpu/Fixture.h"

#include <map>

namespace streamexecutor::conformance {
namespace {

/// The 16-bit words that a copy changed, by their index. In the rig, global
/// word I starts as I, and shared word I as FirstShared + I.
using Changes = std::map<unsigned, unsigned>;
constexpr unsigned FirstShared = 0x8000;

struct CopyOutcome {
  Changes Shared, Global;
  uint32_t CountedBytes = 0;
};

CopyOutcome runRig(const Device &Dev, const CopyRig &Rig) {
  const std::vector<uint32_t> Answer = Rig(Dev);
  auto Decode = [&](size_t Start, size_t Bytes, unsigned First) {
    Changes Found;
    for (unsigned I = 0; I < Bytes / 2; ++I)
      if (const uint16_t Flipped = Answer[Start + I / 2] >> I % 2 * 16)
        Found[I] = Flipped ^ (First + I);
    return Found;
  };
  constexpr size_t Count = CopyRig::SharedBytes / 4;
  return {Decode(0, CopyRig::SharedBytes, FirstShared),
          Decode(Count + 1, CopyRig::GlobalBytes, 0), Answer[Count]};
}

/// \p Count words from \p Index on, whose values start at \p First.
struct WordRun {
  unsigned Index, First, Count = 8, Step = 1;
};
constexpr WordRun makeFill(unsigned Index, unsigned Count = 8,
                           unsigned Value = 0) {
  return {Index, Value, Count, 0};
}

Changes listChanges(const std::vector<WordRun> &Runs) {
  Changes All;
  for (const WordRun &Run : Runs)
    for (unsigned I = 0; I < Run.Count; ++I)
      All[Run.Index + I] = Run.First + I * Run.Step;
  return All;
}

CopyRig makeRig(const std::string &Work,
                const std::optional<TensorLayout> &Layout = std::nullopt) {
  CopyRig Rig;
  Rig.Work = Work + ';';
  if (Layout)
    Rig.Layout = Layout->describe();
  return Rig;
}

/// \p At has the coordinates.
std::string spellLoad(llvm::StringRef At, const char *Mode = "",
                      const char *Offsets = "") {
  return "cp.async.bulk.tensor." + std::to_string(At.count(',') + 1) +
         "d.shared::cluster.global" + Mode +
         ".mbarrier::complete_tx::bytes [%tile], [%map, {" + At.str() +
         "}], [%bar]" + Offsets;
}
std::string spellStore(llvm::StringRef At, const std::string &Operation = "",
                       const char *Mode = "") {
  return (Operation.empty() ? "cp" : "cp.reduce") +
         (".async.bulk.tensor." + std::to_string(At.count(',') + 1)) +
         "d.global.shared::cta" + Operation + Mode + ".bulk_group [%map, {" +
         At.str() + "}], [%tile]";
}

TensorLayout makeHalves(llvm::ArrayRef<uint64_t> Extents,
                        llvm::ArrayRef<uint32_t> Box) {
  return TensorLayout::tiled(TensorElement::Float16, Extents, Box);
}

TEST_F(PTXOnCPU, BulkCopiesMoveAndCountTheirBytes) {
  const CopyOutcome In = runRig(
      open(), makeRig("cp.async.bulk.shared::cluster.global.mbarrier::complete_"
                      "tx::bytes [%tile+16], [%global+48], 32, [%bar]"));
  EXPECT_EQ(In.Shared, listChanges({{8, 24, 16}}));
  EXPECT_EQ(In.CountedBytes, 32U);
  EXPECT_EQ(
      runRig(open(), makeRig("cp.async.bulk.global.shared::cta.bulk_group "
                             "[%global+32], [%tile+16], 16"))
          .Global,
      listChanges({{16, FirstShared + 8}}));
}

TEST_F(PTXOnCPU, AMulticastReachesTheBlocksOfItsMask) {
  CopyRig Rig =
      makeRig("cp.async.bulk.shared::cluster.global.mbarrier::complete_"
              "tx::bytes.multicast::cluster [%tile], [%global+64], 16, "
              "[%bar], 2");
  Rig.Blocks = 2;
  // The second block's words start as their indices, and each gains 32.
  constexpr size_t BlockWords = CopyRig::SharedBytes / 4 + 1;
  std::vector<uint32_t> Wanted(2 * BlockWords + CopyRig::GlobalBytes / 4);
  std::fill_n(&Wanted[BlockWords], 4, 0x00200020);
  Wanted[2 * BlockWords - 1] = 16;
  EXPECT_EQ(Rig(open()), Wanted);
}

TEST_F(PTXOnCPU, ATensorLoadFillsWhatIsOutside) {
  const CopyOutcome Out = runRig(
      open(), makeRig(spellLoad("-8, 2"), makeHalves({13, 3}, {24, 2})
                                              .setStrides({64})
                                              .setFill(TensorFill::NaN)));
  EXPECT_EQ(Out.Shared, listChanges({makeFill(0, 8, 0x7FF7),
                                     {8, 64, 13},
                                     makeFill(21, 27, 0x7FF7)}));
  EXPECT_EQ(Out.CountedBytes, 96U);
}

TEST_F(PTXOnCPU, ATensorStoreIsClippedTo16Bytes) {
  EXPECT_EQ(
      runRig(open(), makeRig(spellStore("8, 1"),
                             makeHalves({19, 3}, {24, 4}).setStrides({64})))
          .Global,
      listChanges({{40, FirstShared, 16}, {72, FirstShared + 24, 16}}));
}

TEST_F(PTXOnCPU, ATensorCopyStepsThroughEachDimension) {
  const CopyOutcome Out =
      runRig(open(), makeRig(spellLoad("0, 1, 0, 1, 1"),
                             makeHalves({8, 4, 2, 2, 3}, {8, 3, 1, 1, 2})
                                 .setElementStrides({1, 2, 1, 1, 1})));
  EXPECT_EQ(Out.Shared,
            listChanges({{0, 200}, {8, 216}, {16, 328}, {24, 344}}));
  EXPECT_EQ(Out.CountedBytes, 64U);
}

TEST_F(PTXOnCPU, ASwizzleGoesByTheSharedAddress) {
  // Each row takes 64 bytes, though it has 32, and the first is in line 3.
  const TensorLayout Layout =
      makeHalves({16, 3}, {16, 3}).setSwizzle(TensorSwizzle::Bytes64);
  CopyRig Rig = makeRig(spellLoad("0, 0"), Layout);
  Rig.SharedOffset = 384;
  const CopyOutcome Out = runRig(open(), Rig);
  EXPECT_EQ(
      Out.Shared,
      listChanges({{216, 0}, {208, 8}, {248, 16}, {240, 24}, {256, 32, 16}}));
  EXPECT_EQ(Out.CountedBytes, 96U);
  Rig.Work = spellStore("0, 1") + ';';
  EXPECT_EQ(runRig(open(), Rig).Global, listChanges({{16, FirstShared + 216},
                                                     {24, FirstShared + 208},
                                                     {32, FirstShared + 248},
                                                     {40, FirstShared + 240}}));
}

TEST_F(PTXOnCPU, Im2ColWrapsAtTheCorners) {
  // The filter's middle column and top row, over padded images of 2 by 2.
  const CopyOutcome Out = runRig(
      open(), makeRig(spellLoad("0, 0, -1, 0", ".im2col", ", {1, 0}"),
                      TensorLayout::im2col(TensorElement::UInt16, {8, 2, 2, 2},
                                           {-1, -1}, {-1, -1}, 8, 8)));
  EXPECT_EQ(Out.Shared, listChanges({makeFill(0),
                                     {8, 0, 16},
                                     makeFill(24, 16),
                                     {40, 32, 16},
                                     makeFill(56)}));
}

TEST_F(PTXOnCPU, AnInterleavedCopyTakesOneGroupOfChannels) {
  // Pixels 3 and 4 of 5, in group 1 of both images.
  const CopyOutcome Out =
      runRig(open(), makeRig(spellLoad("3, 1, 0"),
                             makeHalves({5, 4, 2}, {8, 2, 2})
                                 .setInterleave(TensorInterleave::Bytes16)
                                 .setStrides({96, 384})));
  EXPECT_EQ(
      Out.Shared,
      listChanges(
          {{0, 72, 16}, makeFill(16, 48), {64, 264, 16}, makeFill(80, 48)}));
  EXPECT_EQ(Out.CountedBytes, 256U);
}

TEST_F(PTXOnCPU, AKernelBuildsAMapFromZeros) {
  CopyRig Rig = makeRig(spellLoad("8, 1"));
  for (const char *Change :
       {"global_address.b1024.b64 [%p], %global", "rank.b1024.b32 [%p], 1",
        "elemtype.b1024.b32 [%p], 10", "global_dim.b1024.b32 [%p], 0, 16",
        "global_dim.b1024.b32 [%p], 1, 2",
        "global_stride.b1024.b64 [%p], 0, 80", "box_dim.b1024.b32 [%p], 0, 8",
        "box_dim.b1024.b32 [%p], 1, 2"})
    Rig.Setup += std::string("cvta.shared.u64 %p, draft; @%first "
                             "tensormap.replace.tile.") +
                 Change + ';';
  Rig.Setup += "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
               "release.gpu.sync.aligned [%slot], [%draft], 128;"
               "fence.proxy.tensormap::generic.acquire.gpu [%slot], 128;"
               "mov.u64 %map, %slot;";
  EXPECT_EQ(runRig(open(), Rig).Shared, listChanges({{0, 48}, makeFill(8)}));
}

TEST_F(PTXOnCPU, TensorElementsAreRoundedAndReduced) {
  // Gives the first shared or global word, after a copy between such words.
  auto Copy = [](TensorElement Element, const std::string &Operation,
                 uint32_t Global, uint32_t Shared = 0) {
    CopyRig Rig =
        makeRig(Operation.empty() ? spellLoad("0") : spellStore("0", Operation),
                TensorLayout::tiled(Element, {8}, {8}));
    Rig.Setup = "st.global.u32 [%global], " + std::to_string(Global) +
                "; st.shared.u32 [%tile], " + std::to_string(Shared) + ';';
    const CopyOutcome Out = runRig(open(), Rig);
    const Changes &Found = Operation.empty() ? Out.Shared : Out.Global;
    return Found.at(0) | Found.at(1) << 16;
  };
  using Element = TensorElement;
  EXPECT_EQ(Copy(Element::TFloat32, "", 0x3F801000), 0x3F800000U);
  EXPECT_EQ(Copy(Element::TFloat32, "", 0x3F803000), 0x3F804000U);
  EXPECT_EQ(Copy(Element::TFloat32, "", 0xFF800001), 0x7FFFE000U);
  EXPECT_EQ(Copy(Element::Float32, ".add", 0x00400001, 2), 0x00400003U);
  EXPECT_EQ(Copy(Element::Float32FTZ, ".add", 0x00400001, 0x00800001),
            0x00800001U);
  EXPECT_EQ(Copy(Element::Float16, ".add", 0x3C007C00, 0x4000FC00),
            0x42007FFFU);
  EXPECT_EQ(Copy(Element::BFloat16, ".min", 0x7FC00000, 0x3F808000),
            0x3F808000U);
  EXPECT_EQ(Copy(Element::Int32, ".max", 0xFFFFFFFF, 7), 7U);
  EXPECT_EQ(Copy(Element::UInt32, ".max", 0xFFFFFFFF, 7), 0xFFFFFFFFU);
  EXPECT_EQ(Copy(Element::UInt32, ".dec", 9, 7), 7U);
}

TEST_F(PTXOnCPU, BulkReductionsFromManyBlocksLoseNothing) {
  const Device Dev = open();
  const auto Sums = upload(Dev, std::vector<float>(64));
  const DynamicKernel K = must(load(
      ".shared .align 16 .f32 part[64]; mov.u32 %v, part; mad.lo.u32 %v, %t, "
      "4, "
      "%v; st.shared.f32 [%v], 0.5; bar.sync 0; setp.eq.u32 %q, %t, 0; @%q "
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%p], "
      "[part], "
      "256;"));
  ASSERT_OK(must(Dev.createStream())
                .thenLaunch(64, 2000, K, Sums)
                .blockHostUntilDone());
  EXPECT_EQ(download(Dev, Sums), std::vector<float>(64, 1000));
}

void expectCopyToFail(const Device &Dev, const CopyRig &Rig,
                      const char *Phrase) {
  try {
    Rig(Dev);
    ADD_FAILURE() << Rig.Work << " did not fail";
  } catch (const std::runtime_error &Failure) {
    EXPECT_TRUE(llvm::StringRef(Failure.what()).contains(Phrase))
        << Failure.what();
  }
}

TEST_F(PTXOnCPU, AWrongTensorCopyIsAFault) {
  const TensorLayout Rows = makeHalves({64, 8}, {8, 2});
  for (const auto &[Work, Phrase] :
       std::vector<std::pair<std::string, const char *>>{
           {spellLoad("3, 0"), "first coordinate, 3,"},
           {spellLoad("0"), "1 dimensions, but its map has 2"},
           {spellStore("0, -1"), "negative coordinate"},
           {spellStore("0, 0", ".inc"), "no .inc"},
           {"add.u32 %tile, %tile, 64;" + spellLoad("0, 0"), "aligned to 128"},
           {"mov.u64 %map, %global;" + spellLoad("0, 0"),
            "not one that ptx-cpu made"},
           {"cp.async.bulk.global.shared::cta.bulk_group [%global], [%tile], 8",
            "size, 8,"}})
    expectCopyToFail(open(), makeRig(Work, Rows), Phrase);
  for (const std::string Operation : {".add", ".and", ".or", ".xor"})
    expectCopyToFail(
        open(),
        makeRig(spellStore("0", Operation),
                TensorLayout::tiled(TensorElement::Int64, {8}, {8})),
        ("no " + Operation).c_str());
}

TEST_F(PTXOnCPU, AWrongIm2ColCopyIsAFault) {
  auto Image = [](int32_t Lower, int32_t Upper) {
    return TensorLayout::im2col(TensorElement::UInt16, {8, 4, 2}, {Lower},
                                {Upper}, 8, 4);
  };
  const std::string Store = spellStore("0, 0, 0", "", ".im2col_no_offs");
  expectCopyToFail(open(), makeRig(Store, Image(-1, 0)), "outside the image");
  expectCopyToFail(open(), makeRig(Store, Image(0, 1)), "outside the image");
  expectCopyToFail(
      open(), makeRig(spellLoad("0, 3, 0", ".im2col", ", {0}"), Image(0, -1)),
      "corners allow 0 to 2");
  expectCopyToFail(open(), makeRig(spellLoad("0, 0, 0"), Image(0, 0)),
                   "made for im2col");
  expectCopyToFail(
      open(),
      makeRig(spellLoad("0, 0, 0, 0", ".im2col", ", {0, 256}"),
              TensorLayout::im2col(TensorElement::UInt16, {8, 2, 2, 2}, {0, 0},
                                   {0, 0}, 8, 4)),
      "offset 1 is 256");
}

TEST_F(PTXOnCPU, CheckedModeFindsACopyOutOfBounds) {
  expectInFreshProcess([] {
    setenv("SE_PTX_CPU_CHECKED", "1", 1);
    const std::string Stretch = "mov.u64 %map, %slot; tensormap.replace.tile."
                                "global_stride.global.b1024.b64 [%slot], 0, "
                                "0x8000000000;";
    for (const std::string &Work :
         {"add.u32 %tile, %tile, 0x10000;" + spellLoad("0, 0"),
          Stretch + spellLoad("0, 0"), Stretch + spellStore("0, 0"),
          std::string("cp.async.bulk.global.shared::cta.bulk_group "
                      "[%global+65520], [%tile], 32")})
      expectCopyToFail(open(), makeRig(Work, makeHalves({64, 8}, {8, 2})),
                       "out of bounds");
  });
}

} // namespace
} // namespace streamexecutor::conformance
