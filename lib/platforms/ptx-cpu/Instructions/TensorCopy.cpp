//===- TensorCopy.cpp - Copies through a tensor map -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Delivery.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Reduction.h"
#include "platforms/ptx-cpu/Instructions/TensorRows.h"

#include <algorithm>
#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// Moves the rows of one thread's copy.
class RowMover {
public:
  /// \p Address is the copy's in shared memory, as the kernel sees it.
  RowMover(const WarpState &W, unsigned Lane, const TensorRows &Rows,
           uint32_t Address)
      : W(W), Lane(Lane), Rows(Rows), Address(Address),
        SwizzleMask(((1 << Rows.Map.Swizzle) - 1) * ChunkBytes),
        IsChecked(W.isChecked()) {}

  void load(char *Shared) const {
    const bool Rounds = Rows.Map.Element == SE_TENSOR_TFLOAT32 ||
                        Rows.Map.Element == SE_TENSOR_TFLOAT32_FTZ;
    const bool IsWhole = getInside() == Rows.Bytes && !Rounds;
    // Rows lie too far apart for the processor to foresee the next one.
    Rows.forEach([Bytes = getInside()](uint32_t, const char *Global) {
      for (uint32_t I = 0; Global && I < Bytes; I += 64)
        __builtin_prefetch(Global + I, /*rw=*/0, /*locality=*/2);
    });
    Staging Staged;
    Rows.forEach([&](uint32_t Index, char *Global) {
      if (Global && !mayAccess(Global))
        return;
      if (IsChecked && W.Block->Checker)
        noteRow(Shared, Index, Global, /*IsLoad=*/true);
      const char *Source =
          Global && IsWhole ? Global : stage(Staged, Global, Rounds);
      const uint32_t Offset = Index * Rows.Pitch, Bytes = Rows.Bytes;
      if (!SwizzleMask) {
        std::memcpy(Shared + Offset, Source, Bytes);
        return;
      }
      char *const To = Shared;
      for (uint32_t I = 0, Flips = getFlips(Offset); I < Bytes; I += ChunkBytes)
        std::memcpy(To + ((Offset + I) ^ Flips), Source + I, ChunkBytes);
    });
  }

  /// \p Reduce is null for a plain store.
  void store(char *Shared, Reducer Reduce) const {
    Staging Staged;
    Rows.forEach([&](uint32_t Index, char *Global) {
      if (!Global || !mayAccess(Global))
        return;
      if (IsChecked && W.Block->Checker) {
        noteRow(Shared, Index, Global, /*IsLoad=*/false);
        if (W.Block->HasFailed)
          return;
      }
      const uint32_t Offset = Index * Rows.Pitch;
      const char *Source = Shared + Offset;
      if (SwizzleMask) {
        for (uint32_t I = 0, Flips = getFlips(Offset); I < Rows.End;
             I += ChunkBytes)
          std::memcpy(Staged.Bytes + I, Shared + ((Offset + I) ^ Flips),
                      ChunkBytes);
        Source = Staged.Bytes;
      }
      if (Reduce)
        Reduce(Global, Source + Rows.Begin, getInside());
      else
        std::memcpy(Global, Source + Rows.Begin, getInside());
    });
  }

private:
  static constexpr uint32_t ChunkBytes = 16;
  struct Staging {
    alignas(64) char Bytes[TensorRows::MaxBytes];
  };

  uint32_t getInside() const { return Rows.End - Rows.Begin; }

  bool mayAccess(const char *Global) const {
    return !IsChecked ||
           (!W.Block->HasFailed &&
            W.check(Global, ptx::Space::Global, Lane, getInside(), ChunkBytes));
  }

  /// A swizzle mixes the number of a 128-byte line of shared memory into that
  /// of each chunk in it. No swizzled row crosses a line.
  uint32_t getFlips(uint32_t Offset) const {
    return (Address + Offset) / 128 * ChunkBytes & SwizzleMask;
  }

  /// Tells the checker of a row, in the pieces that are whole on both sides.
  void noteRow(char *Shared, uint32_t Index, char *Global, bool IsLoad) const {
    const uint32_t Offset = Index * Rows.Pitch, Flips = getFlips(Offset);
    for (uint32_t I = 0, End = 0; I < Rows.Bytes; I = End) {
      const bool IsInside = Global && I >= Rows.Begin && I < Rows.End;
      End = IsInside ? Rows.End : I < Rows.Begin ? Rows.Begin : Rows.Bytes;
      if (SwizzleMask)
        End = std::min(End, (I / ChunkBytes + 1) * ChunkBytes);
      char *const InShared = Shared + ((Offset + I) ^ Flips),
                  *const InGlobal =
                      IsInside ? Global + (I - Rows.Begin) : nullptr;
      if (IsLoad)
        W.Block->Checker->noteCopy(W, Lane, InShared, InGlobal, End - I);
      else if (IsInside)
        W.Block->Checker->noteCopy(W, Lane, InGlobal, InShared, End - I);
    }
  }

  /// Makes a row that is not simply what lies in global memory.
  const char *stage(Staging &Staged, const char *Global, bool Rounds) const {
    // These bits, repeated, are a NaN of each type.
    const uint16_t Fill = Rows.Map.Fill == SE_FILL_NAN ? 0x7FF7 : 0;
    if (!Global || getInside() != Rows.Bytes)
      for (size_t I = 0, End = Rows.Bytes; I < End; I += sizeof(Fill))
        std::memcpy(Staged.Bytes + I, &Fill, sizeof(Fill));
    if (!Global)
      return Staged.Bytes;
    std::memcpy(Staged.Bytes + Rows.Begin, Global, getInside());
    if (Rounds)
      for (size_t I = Rows.Begin, End = Rows.End; I < End; I += 4)
        roundToTF32(Staged.Bytes + I);
    return Staged.Bytes;
  }

  /// To the nearest even, with one NaN for all.
  static void roundToTF32(char *Element) {
    constexpr uint32_t Infinity = 0x7F800000, Dropped = 0x1FFF;
    uint32_t Bits = 0;
    std::memcpy(&Bits, Element, sizeof(Bits));
    const bool IsNaN = (Bits & INT32_MAX) > Infinity;
    Bits =
        (IsNaN ? INT32_MAX : Bits + Dropped / 2 + (Bits >> 13 & 1)) & ~Dropped;
    std::memcpy(Element, &Bits, sizeof(Bits));
  }

  const WarpState &W;
  const unsigned Lane;
  const TensorRows &Rows;
  const uint32_t Address, SwizzleMask;
  const bool IsChecked;
};

/// The operand `[Map, {X, Y}]`, with the modifiers and offsets that go with it.
class TensorOperand {
public:
  TensorOperand(NativeDecoder &D, bool IsLoad) {
    Common.IsLoad = IsLoad;
    Common.Rank =
        D.takeOneOf({Mod::Dim1, Mod::Dim2, Mod::Dim3, Mod::Dim4, Mod::Dim5}) +
        1;
    if (!D.take(Mod::Tile) && D.take(IsLoad ? Mod::Im2col : Mod::Im2colNoOffs))
      Common.Mode = SE_TENSOR_IM2COL;
    const llvm::ArrayRef<Operand> Parts = D.operand(IsLoad).getElements();
    if (Common.Rank < (isIm2Col() ? 3 : 1) || Parts.size() != Common.Rank + 1) {
      D.fail("expected a map, and as many coordinates as it has dimensions, of "
             "which im2col needs at least 3");
      return;
    }
    Map = D.address(Parts[0], {});
    for (const Operand &Part : Parts.drop_front())
      Coordinates.push_back(D.input(Part, S32));
    if (isIm2Col() && IsLoad)
      Offsets = D.inputs(3, Common.Rank - 2, {ptx::Type::Unsigned, 16});
  }

  bool isIm2Col() const { return Common.Mode == SE_TENSOR_IM2COL; }

  /// Calls `Move(Lane, Rows, Mover)` for each thread's copy to or from \p
  /// Shared.
  template <typename F>
  void forEachCopy(const WarpState &W, const MemoryOperand &Shared,
                   F Move) const {
    W.forEachActive([&](unsigned Lane) {
      const char *Bytes =
          W.locate(Map, Lane, sizeof(TensorMap), alignof(SE_TensorMap));
      if (W.Block->HasFailed)
        return;
      TensorMap Read;
      std::memcpy(&Read, Bytes, sizeof(Read));
      Expected<TensorRows> Rows = TensorRows::plan(Read, getRequest(W, Lane));
      if (!Rows)
        return W.fail(Lane, consumeAndGetDetails(Rows.takeError()).Cause);
      const uint32_t Address = W.get(Shared.Base, Lane) + Shared.Offset;
      if (Address % 128)
        return W.fail(Lane, "its shared address 0x" +
                                Twine::utohexstr(Address) +
                                " is not aligned to 128 bytes");
      Move(Lane, *Rows, RowMover(W, Lane, *Rows, Address));
    });
  }

private:
  TensorRequest getRequest(const WarpState &W, unsigned Lane) const {
    TensorRequest Request = Common;
    for (size_t I = 0; I < Coordinates.size(); ++I)
      Request.Coordinates[I] =
          static_cast<int32_t>(W.get(Coordinates[I], Lane));
    for (size_t I = 0; I < Offsets.size(); ++I)
      Request.Offsets[I] = W.get(Offsets[I], Lane);
    return Request;
  }

  TensorRequest Common;
  MemoryOperand Map;
  std::vector<Row> Coordinates, Offsets;
};

void decodeTensorLoad(NativeDecoder &D, Decoder::StateSpace To) {
  const TensorOperand Tensor(D, /*IsLoad=*/true);
  D.bind([Tensor,
          Place = Delivery(D, To, 2, Tensor.isIm2Col() ? 4 : 3)](WarpState &W) {
    Tensor.forEachCopy(
        W, Place.getPlace(),
        [&](unsigned Lane, const TensorRows &Rows, const RowMover &Mover) {
          Place.run(W, Lane, Rows.getSharedSpan(), Rows.Count * Rows.Bytes,
                    [&](char *Shared) { Mover.load(Shared); });
        });
  });
}

void decodeTensorStore(NativeDecoder &D, Decoder::StateSpace From,
                       std::optional<Mod> Operation) {
  D.bind([Tensor = TensorOperand(D, /*IsLoad=*/false),
          Source = D.address(D.operand(1), From), Operation](WarpState &W) {
    Tensor.forEachCopy(
        W, Source,
        [&](unsigned Lane, const TensorRows &Rows, const RowMover &Mover) {
          const Reducer Reduce =
              Operation ? findReducer(*Operation, Rows.Map.Element) : nullptr;
          if (Operation && !Reduce)
            return W.fail(Lane, "there is no ." + getSpelling(*Operation) +
                                    " for its map's type of element");
          char *Shared = W.locate(Source, Lane, Rows.getSharedSpan(), 16);
          if (!W.Block->HasFailed)
            Mover.store(Shared, Reduce);
        });
  });
}

template <bool Reduces> void decodeTensorCopy(NativeDecoder &D) {
  D.ignoreHints();
  D.ignorePolicy();
  const Decoder::StateSpace To = D.takeSpace(), From = D.takeSpace();
  if (!Reduces && To.Where == ptx::Space::Shared &&
      From.Where == ptx::Space::Global)
    return decodeTensorLoad(D, To);
  if (To.Where != ptx::Space::Global || From.Where != ptx::Space::Shared ||
      From.IsCluster || !D.take(Mod::BulkGroup))
    return D.fail("it cannot copy in this direction, or complete in this way");
  decodeTensorStore(D, From,
                    Reduces ? std::optional(takeReduction(D)) : std::nullopt);
}

} // namespace

llvm::ArrayRef<Opcode> getTensorCopyOpcodes() {
  static constexpr Opcode Table[] = {
      {"cp.async.bulk.tensor", "", Opcode::NoResult, decodeTensorCopy<false>},
      {"cp.reduce.async.bulk.tensor", "", Opcode::NoResult,
       decodeTensorCopy<true>},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
