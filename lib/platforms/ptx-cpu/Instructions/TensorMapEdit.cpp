//===- TensorMapEdit.cpp - Tensor maps that a kernel builds ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/TensorMap.h"

#include <cstddef>
#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// A field that tensormap.replace can set.
struct MapField {
  Mod Name;
  unsigned Offset, Bytes;
  /// How many entries it has if it is an array, and otherwise zero.
  unsigned Entries = 0;
  /// Whether it is stored less one.
  bool IsCount = false;
  /// If its value must be a constant, how many there are.
  unsigned Choices = 0;
};

constexpr unsigned MaxRank = TensorMap::MaxRank;

/// The instruction numbers the types in its own way.
constexpr SE_TensorElement NumberedElements[] = {
    SE_TENSOR_UINT8,       SE_TENSOR_UINT16,   SE_TENSOR_UINT32,
    SE_TENSOR_INT32,       SE_TENSOR_UINT64,   SE_TENSOR_INT64,
    SE_TENSOR_FLOAT16,     SE_TENSOR_FLOAT32,  SE_TENSOR_FLOAT32_FTZ,
    SE_TENSOR_FLOAT64,     SE_TENSOR_BFLOAT16, SE_TENSOR_TFLOAT32,
    SE_TENSOR_TFLOAT32_FTZ};

constexpr MapField MapFields[] = {
    {Mod::GlobalAddress, offsetof(TensorMap, Address), 8},
    {Mod::Rank, offsetof(TensorMap, LastDimension), 1},
    {Mod::GlobalStride, offsetof(TensorMap, Strides), 8, MaxRank - 1},
    {Mod::GlobalDim, offsetof(TensorMap, LastIndex), 4, MaxRank, true},
    {Mod::BoxDim, offsetof(TensorMap, LastInBox), 1, MaxRank, true},
    {Mod::ElementStride, offsetof(TensorMap, Skipped), 1, MaxRank, true},
    {Mod::Elemtype, offsetof(TensorMap, Element), 1, 0, false,
     std::size(NumberedElements)},
    {Mod::InterleaveLayout, offsetof(TensorMap, Interleave), 1, 0, false, 3},
    {Mod::SwizzleMode, offsetof(TensorMap, Swizzle), 1, 0, false, 4},
    {Mod::FillMode, offsetof(TensorMap, Fill), 1, 0, false, 2}};

Row decodeFieldValue(NativeDecoder &D, const MapField &Field) {
  const ptx::Type T = D.type();
  if (T.getBits() != (Field.Bytes == 8 ? 64 : 32))
    D.fail("this field is not of type " + T.getName());
  if (!Field.Choices)
    return D.input(D.operand(Field.Entries ? 2 : 1), T);
  const uint64_t Choice = D.immediate(1);
  if (Choice >= Field.Choices) {
    D.fail("ptx-cpu has no ." + getSpelling(Field.Name) + " " + Twine(Choice),
           ErrorKind::Unsupported);
    return {};
  }
  return D.input(Operand::makeInteger(Field.Name == Mod::Elemtype
                                          ? NumberedElements[Choice]
                                          : Choice),
                 T);
}

void decodeReplace(NativeDecoder &D) {
  D.ignore({Mod::Tile, Mod::B1024});
  const MapField *Field = llvm::find_if(
      MapFields, [&](const MapField &Each) { return D.take(Each.Name); });
  if (Field == std::end(MapFields))
    return D.fail("expected the name of a field");
  const uint64_t Entry = Field->Entries ? D.immediate(1) : 0;
  if (Entry >= MaxRank)
    return D.fail("a tensor has no dimension " + Twine(Entry));
  const MemoryOperand Map = D.address(D.operand(0), D.takeSpace());
  const Row Value = decodeFieldValue(D, *Field);
  // The last dimension has no stride, but code that sets them all may name it.
  if (Field->Entries && Entry == Field->Entries)
    return;
  D.bind([=](WarpState &W) {
    W.forEachActive([&](unsigned Lane) {
      char *Bytes =
          W.locate(Map, Lane, sizeof(TensorMap), alignof(SE_TensorMap));
      const uint64_t Stored = W.get(Value, Lane) - Field->IsCount;
      if (!W.Block->HasFailed)
        std::memcpy(Bytes + Field->Offset + Entry * Field->Bytes, &Stored,
                    Field->Bytes);
    });
  });
}

void decodePublish(NativeDecoder &D) {
  D.ignoreHints();
  D.ignore({Mod::TensormapGeneric, Mod::Sync, Mod::Aligned});
  const MemoryOperand To = D.address(D.operand(0), D.takeSpace()),
                      From = D.address(D.operand(1), D.takeSpace());
  if (To.Where != ptx::Space::Global || From.Where != ptx::Space::Shared ||
      D.immediate(2) != sizeof(TensorMap))
    return D.fail("expected .global.shared::cta, and a size of 128");
  D.bind([=](WarpState &W) {
    auto Locate = [&](const MemoryOperand &At) {
      return W.locate(At, W.getFirstLane(), sizeof(TensorMap),
                      alignof(SE_TensorMap));
    };
    char *Target = Locate(To);
    const char *Source = Locate(From);
    if (!W.Block->HasFailed)
      std::memcpy(Target, Source, sizeof(TensorMap));
  });
}

} // namespace

llvm::ArrayRef<Opcode> getTensorMapEditOpcodes() {
  static constexpr Opcode Table[] = {
      {"tensormap.replace", "", Opcode::NoResult, decodeReplace},
      {"tensormap.cp_fenceproxy", "",
       Opcode::NoResult | Opcode::Collective | Opcode::Aligned, decodePublish},
      // Each copy reads its map anew, so there is no cache to keep in order.
      {"fence.proxy.tensormap::generic", "", Opcode::NoResult | Opcode::Inert,
       lowerNothing},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
