//===- Interleave.cpp - Between lanes' vectors and registers --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A processor moves elements within each 16-byte *chunk* of a vector more
/// cheaply than between chunks. So each lane's elements are put straight into
/// the chunk where the lane belongs, and are then transposed within the chunks.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Interleave.h"
#include "llvm/Analysis/VectorUtils.h"

namespace streamexecutor::ptxcpu {

namespace {

constexpr unsigned ChunkBytes = 16;

/// One transposition, of the elements that lie within 16 bytes of each lane's
/// address. Those make the lane's *item*.
struct Transposition {
  Transposition(Emitter &E, unsigned ElementBytes, unsigned Elements)
      : E(E), ElementBytes(ElementBytes),
        Count(std::min(Elements, ChunkBytes / ElementBytes)),
        ChunkLength(Count == 1 ? E.Width : ChunkBytes / ElementBytes) {}

  unsigned getItemBytes() const { return ElementBytes * Count; }
  /// Of one vector.
  llvm::Type *getItemsType() const {
    return llvm::FixedVectorType::get(E.B.getIntNTy(getItemBytes() * 8),
                                      E.Width / Count);
  }
  llvm::Type *getElementsType() const {
    return E.vectorOf(E.B.getIntNTy(ElementBytes * 8));
  }
  llvm::Type *getChunkType() const {
    return llvm::FixedVectorType::get(E.B.getIntNTy(ElementBytes * 8), Count);
  }

  /// Which vector has a lane's item, and as which of its items.
  std::pair<unsigned, unsigned> place(unsigned Lane) const {
    const unsigned PerChunk = ChunkLength / Count;
    return {Lane % ChunkLength / PerChunk,
            Lane / ChunkLength * PerChunk + Lane % PerChunk};
  }

  /// Each element of a chunk comes from that which \p Choose gives, among those
  /// of the same chunk of \p A and then of \p B.
  template <typename F> Value mix(Value A, Value B, F Choose) const {
    llvm::SmallVector<int, WarpSize> Sources;
    for (unsigned I = 0; I < E.Width; ++I) {
      const unsigned From = Choose(I % ChunkLength);
      Sources.push_back(From / ChunkLength * E.Width + I - I % ChunkLength +
                        From % ChunkLength);
    }
    return E.wrap(E.B.CreateShuffleVector(A, B, Sources));
  }

  Values toElements(Values Vectors) const {
    for (unsigned Round = 1; Round < Count; Round *= 2) {
      Values Next;
      for (unsigned Odd = 0; Odd < 2; ++Odd)
        for (unsigned I = 0; I < Count; I += 2)
          Next.push_back(mix(Vectors[I], Vectors[I + 1],
                             [&](unsigned At) { return 2 * At + Odd; }));
      Vectors = Next;
    }
    return Vectors;
  }

  Values toItems(Values Vectors) const {
    for (unsigned Round = 1; Round < Count; Round *= 2) {
      Values Next;
      for (unsigned I = 0; I < Count; ++I)
        Next.push_back(
            mix(Vectors[I / 2], Vectors[I / 2 + Count / 2], [&](unsigned At) {
              return At % 2 * ChunkLength + (I % 2 * ChunkLength + At) / 2;
            }));
      Vectors = Next;
    }
    return Vectors;
  }

  Emitter &E;
  const unsigned ElementBytes, Count, ChunkLength;
};

} // namespace

Values loadInterleaved(Emitter &E, llvm::ArrayRef<Value> Addresses,
                       unsigned ElementBytes, unsigned Count) {
  const Transposition T(E, ElementBytes, Count);
  const bool IsChunk = T.getItemBytes() == ChunkBytes;
  Values Elements;
  for (unsigned Done = 0; Done < Count; Done += T.Count) {
    std::vector<llvm::SmallVector<llvm::Value *, 16>> Items(T.Count);
    for (unsigned Lane = 0; Lane < E.Width; ++Lane)
      Items[T.place(Lane).first].push_back(
          E.load(IsChunk ? T.getChunkType() : T.getItemsType()->getScalarType(),
                 Addresses[Lane] + Done * ElementBytes));
    Values Vectors;
    for (const auto &List : Items) {
      llvm::Value *All = IsChunk ? llvm::concatenateVectors(E.B, List)
                                 : llvm::PoisonValue::get(T.getItemsType());
      for (size_t I = 0; !IsChunk && I < List.size(); ++I)
        All = E.B.CreateInsertElement(All, List[I], I);
      Vectors.push_back(E.wrap(E.B.CreateBitCast(All, T.getElementsType())));
    }
    Elements.append(T.toElements(Vectors));
  }
  return Elements;
}

void storeInterleaved(Emitter &E, llvm::ArrayRef<Value> Addresses,
                      llvm::ArrayRef<Value> Elements) {
  const Transposition T(E, Elements[0].getBits() / 8, Elements.size());
  for (unsigned Done = 0; Done < Elements.size(); Done += T.Count) {
    const Values Vectors = T.toItems(
        Values(Elements.begin() + Done, Elements.begin() + Done + T.Count));
    for (unsigned Lane = 0; Lane < E.Width; ++Lane) {
      const auto [Which, Item] = T.place(Lane);
      E.store(
          E.wrap(T.getItemBytes() == ChunkBytes
                     ? E.B.CreateShuffleVector(Vectors[Which],
                                               llvm::createSequentialMask(
                                                   Item * T.Count, T.Count, 0))
                     : E.B.CreateExtractElement(
                           E.B.CreateBitCast(Vectors[Which], T.getItemsType()),
                           Item)),
          Addresses[Lane] + Done * T.ElementBytes);
    }
  }
}

} // namespace streamexecutor::ptxcpu
