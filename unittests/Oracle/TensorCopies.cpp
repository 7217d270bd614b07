//===- TensorCopies.cpp - Copies through a tensor map ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/CopyRig.h"
#include "Oracle/StoredKernels.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

using Element = TensorElement;

/// Such as "{%c0, %c1}".
std::string listRegisters(char Letter, size_t Count) {
  std::string Text = "{";
  for (size_t I = 0; I < Count; ++I)
    Text += llvm::formatv("{0}%{1}{2}", I ? ", " : "", Letter, I);
  return Text + '}';
}

/// Makes the cases of one tensor and one place in it.
class TensorCase {
public:
  TensorCase(std::vector<OracleCase> &Cases, const Twine &Name,
             const SE_TensorLayout &Layout, std::vector<int32_t> Coordinates)
      : Cases(Cases), Name(Name.str()) {
    Rig.Layout = Layout;
    Rig.Coordinates = std::move(Coordinates);
  }
  TensorCase(std::vector<OracleCase> &Cases, const Twine &Name,
             const TensorLayout &Layout, std::vector<int32_t> Coordinates)
      : TensorCase(Cases, Name, Layout.describe(), std::move(Coordinates)) {}

  TensorCase &with(llvm::function_ref<void(CopyRig &)> Change) {
    Change(Rig);
    return *this;
  }
  TensorCase &withEdges() {
    return with([](CopyRig &R) { R.Data = CopyData::Edges; });
  }
  TensorCase &withPlace(std::vector<uint16_t> Offsets, uint32_t SharedOffset) {
    Rig.Offsets = std::move(Offsets);
    Rig.SharedOffset = SharedOffset;
    return *this;
  }

  /// \p Suffix and \p Last are more modifiers and operands.
  TensorCase &load(const std::string &Suffix = "",
                   const std::string &Last = "") {
    return add("load",
               "cp.async.bulk.tensor" + getRank() + ".shared::cluster.global" +
                   (isIm2Col() ? ".im2col" : ".tile") +
                   ".mbarrier::complete_tx::bytes" + Suffix + " [%tile], " +
                   getTensor() + ", [%bar]" + getOffsets() + Last);
  }
  TensorCase &prefetch() {
    return add("prefetch", "cp.async.bulk.prefetch.tensor" + getRank() +
                               ".L2.global" + (isIm2Col() ? ".im2col " : " ") +
                               getTensor() + getOffsets());
  }
  TensorCase &store() { return write("store", "cp", ""); }
  TensorCase &reduce(const std::string &Operation) {
    return write(Operation, "cp.reduce", '.' + Operation);
  }
  /// A write of 32-bit integers adds them.
  TensorCase &move(bool IsLoad) {
    if (IsLoad)
      return load();
    return Rig.Layout->Element == SE_TENSOR_UINT32 ? reduce("add") : store();
  }

private:
  bool isIm2Col() const { return Rig.Layout->Mode == SE_TENSOR_IM2COL; }
  std::string getRank() const {
    return '.' + std::to_string(Rig.Coordinates.size()) + 'd';
  }
  std::string getTensor() const {
    return "[%map, " + listRegisters('c', Rig.Coordinates.size()) + ']';
  }
  std::string getOffsets() const {
    return isIm2Col() ? ", " + listRegisters('o', Rig.Coordinates.size() - 2)
                      : "";
  }
  TensorCase &write(const std::string &Verb, const std::string &Opcode,
                    const std::string &Operation) {
    return add(Verb, Opcode + ".async.bulk.tensor" + getRank() +
                         ".global.shared::cta" + Operation +
                         (isIm2Col() ? ".im2col_no_offs" : "") +
                         ".bulk_group " + getTensor() + ", [%tile]");
  }
  TensorCase &add(const std::string &Verb, const std::string &Work) {
    Rig.Work = Work + ';';
    Cases.push_back({"tensor/" + Name + '/' + Verb, 0, Rig});
    return *this;
  }

  std::vector<OracleCase> &Cases;
  const std::string Name;
  CopyRig Rig;
};

/// A layout whose rows are 512 bytes, of which there are twelve.
TensorLayout makeEdgeRows(SE_TensorElement Type) {
  const uint32_t Width =
      std::min(512 / detail::getTensorElementBytes(Type), 256U);
  return TensorLayout::tiled(Element(Type), {Width, 12}, {Width, 12});
}

void addTileCases(std::vector<OracleCase> &Cases) {
  auto Halves = [](llvm::ArrayRef<uint64_t> Extents,
                   llvm::ArrayRef<uint32_t> Box) {
    return TensorLayout::tiled(Element::UInt16, Extents, Box);
  };
  for (const uint32_t Swizzle : {1, 2, 3})
    for (uint32_t Width = 8; Width <= 8U << Swizzle; Width += 8)
      TensorCase(
          Cases, "swizzle " + Twine(16 << Swizzle) + " of " + Twine(Width),
          Halves({128, 32}, {Width, 11}).setSwizzle(TensorSwizzle(Swizzle)),
          {8, 1})
          .with([&](CopyRig &R) { R.SharedOffset = Width * 16; })
          .load()
          .store();
  TensorCase(Cases, "ragged", Halves({21, 4}, {32, 3}).setStrides({64}), {0, 2})
      .load()
      .store()
      .prefetch();
  TensorCase(Cases, "outside", Halves({64, 4}, {16, 2}), {128, 9})
      .load()
      .store();
  TensorCase(Cases, "broadcast", Halves({64, 8}, {16, 3}).setStrides({0}),
             {8, 1})
      .load();
  TensorCase(Cases, "inner step",
             Halves({64, 8}, {32, 3}).setElementStrides({2, 1}), {8, 1})
      .load()
      .store();
  TensorCase(Cases, "multicast",
             Halves({64, 200}, {64, 9}).setSwizzle(TensorSwizzle::Bytes128),
             {-8, 100})
      .with([](CopyRig &R) {
        R.Blocks = 2;
        R.Setup = "createpolicy.fractional.L2::evict_last.b64 %w, 1.0; "
                  "mov.b16 %mask, 3;";
      })
      .load(".multicast::cluster.L2::cache_hint", ", %mask, %w");
}

void addElementCases(std::vector<OracleCase> &Cases) {
  for (SE_TensorElement Type = SE_TENSOR_FLOAT16;
       Type <= SE_TENSOR_TFLOAT32_FTZ; ++Type)
    TensorCase(Cases, "element " + Twine(Type),
               makeEdgeRows(Type).setFill(TensorFill::NaN), {0, 0})
        .withEdges()
        .store()
        .with([](CopyRig &R) { R.Coordinates[1] = -1; })
        .load();
  const std::pair<const char *, std::vector<SE_TensorElement>> Reductions[] = {
      {"add", {2, 3, 4, 6, 7, 8, 9, 10, 11, 12}},
      {"min", {2, 3, 4, 5, 6, 9}},
      {"max", {2, 3, 4, 5, 6, 9}},
      {"inc", {2}},
      {"dec", {2}},
      {"and", {2, 3, 4}},
      {"or", {2, 3, 4}},
      {"xor", {2, 3, 4}}};
  for (const auto &[Operation, Types] : Reductions)
    for (const SE_TensorElement Type : Types)
      TensorCase(Cases, "element " + Twine(Type), makeEdgeRows(Type), {0, 0})
          .withEdges()
          .reduce(Operation);
}

/// Draws a small tensor, and a place at which a copy of it may start. Only a
/// load may start before the tensor.
void addRandomCase(std::vector<OracleCase> &Cases, const char *Kind,
                   bool IsIm2Col, unsigned Seed) {
  std::mt19937 Random(Seed);
  auto Draw = [&](int Min, int Max) {
    return Min + int(Random() % (Max - Min + 1));
  };
  const bool IsLoad = Seed % 3;
  const int Rank = Draw(IsIm2Col ? 3 : 1, 5);
  const SE_TensorElement Types[] = {SE_TENSOR_UINT8, SE_TENSOR_FLOAT16,
                                    SE_TENSOR_UINT32, SE_TENSOR_INT64};
  auto L = detail::makeStruct<SE_TensorLayout>();
  L.Mode = IsIm2Col;
  L.Rank = Rank;
  L.Element = Types[Draw(0, 3)];
  L.Fill = L.Element == SE_TENSOR_FLOAT16;
  L.Swizzle = Draw(0, 3);
  const int PerChunk = 16 / detail::getTensorElementBytes(L.Element);

  std::vector<int32_t> At(Rank);
  std::vector<uint16_t> Offsets;
  for (int I = 0; I < Rank; ++I) {
    L.Extents[I] = Draw(2, 4);
    L.Box[I] = Draw(1, Rank > 3 ? 2 : 5);
    L.ElementStrides[I] = I && !Draw(0, 3) ? 2 : 1;
    At[I] = Draw(IsLoad && !Draw(0, 3) ? -1 : 0, 1);
  }
  L.Extents[0] = Draw(2 * PerChunk, 6 * PerChunk);
  L.Box[0] = PerChunk * Draw(1, L.Swizzle ? 1 << L.Swizzle : 6);
  At[0] *= PerChunk;
  uint64_t Bytes = detail::getTensorElementBytes(L.Element);
  for (int I = 0; I + 1 < Rank; ++I)
    L.Strides[I] = Bytes = llvm::alignTo(Bytes * L.Extents[I] + Draw(0, 1), 32);
  if (IsIm2Col) {
    L.ChannelsPerPixel = L.Box[0];
    L.PixelsPerColumn = Draw(1, 40);
    L.ElementStrides[Rank - 1] = 1;
    At[Rank - 1] = Draw(0, 1);
    for (int I = 0; I + 2 < Rank; ++I) {
      At[I + 1] = L.LowerCorner[I] = IsLoad ? Draw(-1, 0) : 0;
      L.UpperCorner[I] = Draw(-1, IsLoad);
      Offsets.push_back(IsLoad ? Draw(0, 2) : 0);
    }
  }

  TensorCase(Cases, Twine(Kind) + " " + Twine(Seed), L, At)
      .withPlace(Offsets, 128 * Draw(0, 7))
      .move(IsLoad);
}

/// As addRandomCase, for a tensor whose dimensions are W, H, D, the groups of
/// channels, and N.
void addInterleavedCase(std::vector<OracleCase> &Cases, unsigned Seed) {
  std::mt19937 Random(Seed);
  auto Draw = [&](int Min, int Max) {
    return Min + int(Random() % (Max - Min + 1));
  };
  const bool IsLoad = Seed % 3;
  const int Rank = Draw(3, 5);
  const SE_TensorElement Types[] = {SE_TENSOR_FLOAT16, SE_TENSOR_UINT32,
                                    SE_TENSOR_INT64};
  auto L = detail::makeStruct<SE_TensorLayout>();
  L.Mode = Seed % 5 < 2;
  L.Rank = Rank;
  L.Element = Types[Draw(0, 2)];
  L.Fill = L.Element == SE_TENSOR_FLOAT16;
  L.Interleave = Draw(1, 2);
  L.Swizzle = Draw(0, 3);
  const int PerChunk = 16 / detail::getTensorElementBytes(L.Element);

  std::vector<int32_t> At(Rank);
  std::vector<uint16_t> Offsets;
  for (int I = 0; I < Rank; ++I) {
    L.Extents[I] = I ? Draw(2, Rank > 4 ? 3 : 4) : Draw(3, 11);
    L.Box[I] =
        I ? Draw(1, Rank > 4 ? 2 : 3) : PerChunk * Draw(1, 16 / PerChunk / 2);
    L.ElementStrides[I] = Draw(0, 3) ? 1 : Draw(2, 3);
    At[I] = IsLoad && !Draw(0, 7) ? -1 : Draw(0, 1);
  }
  uint64_t Bytes = 8 << L.Interleave;
  for (int I = 0; I + 1 < Rank; ++I)
    L.Strides[I] = Bytes = llvm::alignTo(Bytes * L.Extents[I] + Draw(0, 1), 32);
  if (L.Mode == SE_TENSOR_IM2COL) {
    L.ChannelsPerPixel = PerChunk * Draw(1, 3);
    L.PixelsPerColumn = Draw(1, 60);
    for (int I = 0; I + 2 < Rank; ++I) {
      At[I] = L.LowerCorner[I] = IsLoad ? Draw(-1, 0) : 0;
      L.UpperCorner[I] = Draw(-1, IsLoad);
      Offsets.push_back(IsLoad ? Draw(0, 1) : 0);
    }
  }
  TensorCase(Cases, "interleaved " + Twine(Seed), L, At)
      .withPlace(Offsets, 128 * Draw(0, 7))
      .move(IsLoad);
}

void addImageStepCases(std::vector<OracleCase> &Cases) {
  TensorCase(Cases, "every other image",
             TensorLayout::im2col(Element::UInt16, {16, 3, 2, 5}, {0, 0},
                                  {0, 0}, 8, 20)
                 .setElementStrides({1, 1, 1, 2}),
             {0, 1, 1, 0})
      .load()
      .store();
}

/// Maps that a kernel changes, or builds from zeros.
void addReplaceCases(std::vector<OracleCase> &Cases) {
  auto Replace = [](bool IsShared, const std::vector<std::string> &Changes) {
    std::string Text;
    for (const llvm::StringRef Change : Changes) {
      const auto [Field, Value] = Change.split(' ');
      const bool IsWide = Field == "global_address" || Field == "global_stride";
      Text += llvm::formatv(
          "@%first tensormap.replace.tile.{0}.{1}.b1024.b{2} [{3}], {4};\n",
          Field, IsShared ? "shared::cta" : "global", IsWide ? 64 : 32,
          IsShared ? "%draft" : "%slot", Value);
    }
    Text += IsShared
                ? "bar.warp.sync -1;\n"
                  "tensormap.cp_fenceproxy.global.shared::cta.tensormap::"
                  "generic.release.gpu.sync.aligned [%slot], [%draft], 128;\n"
                : "fence.proxy.tensormap::generic.release.gpu;\n";
    return Text + "fence.proxy.tensormap::generic.acquire.gpu [%slot], 128;\n"
                  "mov.u64 %map, %slot; prefetch.tensormap [%map];";
  };
  const TensorLayout Plain =
      TensorLayout::tiled(Element::UInt16, {64, 8}, {16, 3});
  const std::vector<std::string> Changes[] = {
      {"global_address %p"},
      {"rank 2", "global_dim 2, 3", "global_stride 1, 2048", "box_dim 2, 2"},
      {"global_dim 0, 12", "global_stride 0, 48", "box_dim 1, 7",
       "element_stride 1, 3"},
      {"box_dim 0, 32", "swizzle_mode 2"},
      {"element_stride 0, 2"},
      {"rank 2", "global_dim 2, 3", "global_stride 1, 2048",
       "interleave_layout 1", "box_dim 0, 5", "box_dim 2, 2"}};
  for (const std::vector<std::string> &Change : Changes)
    TensorCase(Cases, "replace " + Change[Change.size() / 2], Plain, {0, 1})
        .with([&](CopyRig &R) {
          R.Setup = "add.u64 %p, %global, 4112;" + Replace(false, Change);
          R.Coordinates.resize(Change[0] == "rank 2" ? 3 : 2);
        })
        .load();

  // The instruction numbers the types in its own way.
  const unsigned Sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  for (unsigned Type = 0; Type < std::size(Sizes); ++Type) {
    const std::string Width = std::to_string(256 / Sizes[Type]);
    TensorCase Case(Cases, "built " + Twine(Type), Plain, {0, 1});
    Case.withEdges().with([&](CopyRig &R) {
      R.Setup = Replace(true, {"global_address %global", "rank 1",
                               "box_dim 0, " + Width, "box_dim 1, 24",
                               "global_dim 0, " + Width, "global_dim 1, 24",
                               "global_stride 0, 256", "element_stride 0, 1",
                               "element_stride 1, 1", "interleave_layout 0",
                               "elemtype " + std::to_string(Type),
                               "fill_mode " + std::to_string(Type >= 6)});
    });
    Case.load();
    if (Type >= 2 && Type < 11)
      Case.reduce(Type == 3 || Type == 5 ? "min" : "add");
  }
}

/// Hopper's code stands in for that of \p Target where only it runs.
std::vector<uint32_t> runTriton(const Device &Dev, const std::string &Name,
                                unsigned Target) {
  constexpr uint32_t Rows = 70, Columns = 56, Blocks = 3;
  std::vector<uint32_t> Values(size_t(Rows) * Columns);
  std::generate(Values.begin(), Values.end(), std::mt19937(1));
  const auto In = upload(Dev, Values), Out = upload(Dev, Values);
  KernelArgumentList Arguments;
  if (Name == "from_host") {
    const TensorLayout Layout =
        TensorLayout::tiled(Element::Int32, {Columns, Rows}, {32, 32})
            .setSwizzle(TensorSwizzle::Bytes128);
    for (const auto *Tensor : {&In, &Out})
      Arguments.add(must(Dev.createTensorMap(*Tensor, Layout)))
          .add(Rows)
          .add(Columns)
          .add(uint64_t(Columns))
          .add(uint64_t(1));
  } else {
    Arguments.add(In).add(Out).add(Rows).add(Columns);
  }
  // Each block builds its two maps in Triton's scratch memory.
  Arguments.add(must(Dev.allocateDeviceMemory<TensorMap>(size_t(2) * Blocks)))
      .add(nullptr)
      .add(SharedDeviceMemory<char>::makeFromElementCount(32 << 10));
  const std::string File =
      llvm::formatv("{0}_{1}.ptx", Name,
                    Dev.supports(Capability::LaterTargets) ? Target : 90);
  const Module M = must(
      Dev.loadModuleFromFile((getDataFolder() / "tensor" / File).string()));
  must(must(Dev.createStream())
           .thenLaunch(128, Blocks, must(M.getKernel(Name)), Arguments)
           .blockHostUntilDone());
  return download(Dev, Out);
}

void addTensorCopyCases(std::vector<OracleCase> &Cases) {
  addTileCases(Cases);
  addElementCases(Cases);
  for (unsigned Seed = 0; Seed < 48; ++Seed) {
    addRandomCase(Cases, "tiled", false, Seed);
    addRandomCase(Cases, "im2col", true, Seed);
  }
  for (unsigned Seed = 0; Seed < 60; ++Seed)
    addInterleavedCase(Cases, Seed);
  addImageStepCases(Cases);
  addReplaceCases(Cases);
  for (const auto &Kernel : {std::pair("on_device", 90U),
                             {"on_device", 100},
                             {"from_host", 90},
                             {"from_host", 120}})
    Cases.push_back(
        {llvm::formatv("tensor/triton {0} {1}", Kernel.first, Kernel.second), 0,
         [Kernel](const Device &Dev) {
           return runTriton(Dev, Kernel.first, Kernel.second);
         }});
}

const OracleFamily TensorCopies("tensor-copies", addTensorCopyCases);

} // namespace
} // namespace streamexecutor::conformance
