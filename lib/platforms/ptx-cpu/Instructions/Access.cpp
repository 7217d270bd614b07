//===- Access.cpp - An instruction's place in memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/Instructions/Interleave.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace streamexecutor::ptxcpu {

Value restoreAddress(Emitter &E, Value Address, ptx::Space Where) {
  if (Where != ptx::Space::Local && Where != ptx::Space::Parameter &&
      (Where != ptx::Space::Constant || !E.P.ConstantBank))
    return Address;
  Value Base = Where == ptx::Space::Local       ? SE_FIELD(E, Local)
               : Where == ptx::Space::Parameter ? SE_FIELD(E, Parameters)
                                                : SE_FIELD(E, ConstantBank);
  if (Address.getType()->isVectorTy())
    Base = E.spread(Base);
  const Value Wide = Address.resize(64);
  return Wide.unless(
      (Wide >> 32) == 0,
      Base + (Wide - Base).resize(32).resize(64, /*IsSigned=*/true));
}

Access::Access(Emitter &E, const Operand &Address, Decoder::StateSpace Space,
               unsigned ElementBytes, unsigned Count)
    : E(E), Base(Address), Offset(E.getBits(Address)),
      Where(Space.Where == ptx::Space::Generic ? Address.Home : Space.Where),
      IsCluster(Space.IsCluster), ElementBytes(ElementBytes), Count(Count),
      HasMasks(Host::get().HasAVX512 ||
               (Host::get().HasAVX2 && ElementBytes >= 4 && Count == 1 &&
                (E.getStride(Address) || E.getLikelyStride(Address)))) {
  Base.Bits = 0;
}

Value Access::readBase() const {
  return E.read(
      Base, isShared() || (Base.Kind == Operand::Register && Base.Width < 64)
                ? U32
                : U64);
}

/// An inactive lane's shared address may be below zero, and yet be the one that
/// others are found from.
Value Access::toHost(Value Address) const {
  if (Base.Kind == Operand::Register && Base.Home == ptx::Space::Generic)
    Address = restoreAddress(E, Address, Where);
  const Value Start = isShared() ? SE_FIELD(E, Shared) + Offset : Offset;
  return Address.resize(64, isShared()) +
         (Address.getType()->isVectorTy() ? E.spread(Start) : Start);
}

Value Access::getBases() const {
  return E.getStride(Base) == 0 ? E.asScalar([&] { return readBase(); })
                                : readBase();
}

void Access::check() const {
  if (!E.IsChecked)
    return;
  E.callOut(callouts::checkAccesses, getAddresses(), 0,
            getBytes() << 8 | static_cast<unsigned>(Where) |
                (IsCluster ? WholeCluster : 0));
  E.returnIfFailed();
}

/// Unoptimized code is full of such accesses, so their code must be short.
bool Access::isLikelyScattered() const {
  const Stride Step = E.getStride(Base);
  if (Where != ptx::Space::Local &&
      (Where != ptx::Space::Generic || canUnroll()))
    return false;
  return Step ? *Step != 0 && *Step != getBytes() : !E.getLikelyStride(Base);
}

/// Lanes' addresses are most often back to back. Where that cannot be proved,
/// as after an index is widened, it is cheap to look.
Values Access::chooseByLayout(llvm::function_ref<Values(Value)> Contiguous,
                              llvm::function_ref<Values()> Scattered) const {
  const Stride Step = E.getStride(Base);
  if ((Step && *Step != getBytes()) ||
      (Host::get().HasAVX512 && isLikelyScattered()))
    return Scattered();
  const Value First = E.asScalar([&] { return readBase(); });

  if (Step && (HasMasks || E.Mask.isAllOnes()))
    return Contiguous(toHost(First));
  const bool IsLikely = E.getLikelyStride(Base) == int64_t{getBytes()};
  const Value Fits =
      Step       ? E.scalar(1, 1)
      : IsLikely ? E.hasLikelyStride(Base)
                 : (E.toBits(readBase() == E.spread(First, getBytes())) |
                    ~E.Mask) == -1;
  auto AsItIs = [&] { return Contiguous(toHost(First)); };
  if (Host::get().HasAVX512 || E.Mask.isAllOnes())
    return E.branch(Fits, AsItIs, Scattered);
  // The masks of AVX2 cost enough to be kept for the warps that need them.
  return E.branch(
      Fits & (E.Mask == -1),
      [&] {
        const llvm::SaveAndRestore<Value> Whole(E.Mask, E.Mask.like(-1));
        return AsItIs();
      },
      [&] {
        return HasMasks ? E.branch(Fits, AsItIs, Scattered) : Scattered();
      });
}

llvm::Value *Access::getElementMask() const {
  return E.B.CreateShuffleVector(E.toPredicates(E.Mask),
                                 llvm::createReplicatedMask(Count, E.Width));
}

constexpr unsigned LineBytes = 64;

static void prefetch(Emitter &E, Value Address, bool IsWrite,
                     unsigned Locality) {
  llvm::Value *Line = E.pointer(Address, E.B.getInt8Ty());
  E.B.CreateIntrinsic(llvm::Intrinsic::prefetch, {Line->getType()},
                      {Line, E.B.getInt32(IsWrite), E.B.getInt32(Locality),
                       /*IsData=*/E.B.getInt32(1)});
}

/// Neighbouring blocks mostly work on neighbouring memory, and a thread of the
/// pool runs them in order. A tile's many short rows defeat the processor's own
/// prefetching.
void Access::prefetchAfter(Value First, bool IsWrite) const {
  constexpr unsigned Distance = 2048;
  if (Where != ptx::Space::Global || !E.HasShortBlocks)
    return;
  for (unsigned At = 0; At < getBytes() * E.Width; At += LineBytes)
    prefetch(E, First + (Distance + At), IsWrite, /*Locality=*/3);
}

/// A loop most often walks through memory in even steps, but by a tile's rows.
void Access::prefetchAhead(Value First, llvm::ArrayRef<int64_t> Pattern) const {
  constexpr unsigned StepsAhead = 4;
  if (Where != ptx::Space::Global)
    return;
  const Value Later = First + E.findStep(First) * StepsAhead;
  llvm::SmallSet<int64_t, 16> Lines;
  for (const int64_t At : Pattern)
    if (Lines.insert(At / int64_t{LineBytes}).second)
      prefetch(E, Later + At, /*IsWrite=*/false, /*Locality=*/2);
}

/// The most that the processor, and PTX, move indivisibly.
constexpr unsigned MaxAtomicBytes = 16;

Values Access::loadOne(Value At, bool IsStrong) const {
  const unsigned Bytes =
      IsStrong ? std::min(getBytes(), MaxAtomicBytes) : ElementBytes;
  llvm::Type *Piece = E.B.getIntNTy(Bytes * 8);
  Values Elements;
  for (unsigned Done = 0; Done < getBytes(); Done += Bytes) {
    llvm::LoadInst *Load = E.B.CreateAlignedLoad(
        Piece, E.pointer(At + Done, Piece), llvm::Align(IsStrong ? Bytes : 1));
    if (IsStrong)
      Load->setAtomic(llvm::AtomicOrdering::Acquire);
    for (unsigned I = 0; I < Bytes / ElementBytes; ++I)
      Elements.push_back(E.wrap(Load).part(I, ElementBytes * 8));
  }
  return Elements;
}

void Access::storeOne(Value At, llvm::ArrayRef<Value> Elements,
                      bool IsStrong) const {
  const unsigned Bytes =
      IsStrong ? std::min(getBytes(), MaxAtomicBytes) : ElementBytes;
  for (unsigned Done = 0; Done < getBytes(); Done += Bytes) {
    const Value Piece =
        pack(Elements.slice(Done / ElementBytes, Bytes / ElementBytes));
    llvm::StoreInst *Store =
        E.B.CreateAlignedStore(Piece, E.pointer(At + Done, Piece.getType()),
                               llvm::Align(IsStrong ? Bytes : 1));
    if (IsStrong)
      Store->setAtomic(llvm::AtomicOrdering::Release);
  }
}

Values Access::getEachAddress() const {
  const Value All = E.spread(getAddresses()),
              Safe = E.Mask.isAllOnes() ? All
                                        : E.toPredicates(E.Mask).select(
                                              All, E.spread(E.getScratch()));
  Values Each;
  for (unsigned Lane = 0; Lane < E.Width; ++Lane)
    Each.push_back(E.wrap(E.B.CreateExtractElement(Safe, Lane)));
  return Each;
}

static Values listAddresses(Value First, llvm::ArrayRef<int64_t> Pattern) {
  Values Each;
  for (const int64_t At : Pattern)
    Each.push_back(First + At);
  return Each;
}

bool Access::isBackToBack(llvm::ArrayRef<int64_t> Pattern) const {
  for (size_t Lane = 0; Lane < Pattern.size(); ++Lane)
    if (Pattern[Lane] != int64_t(Lane * getBytes()))
      return false;
  return true;
}

Values Access::loadByPattern(llvm::ArrayRef<int64_t> Pattern) const {
  const Value First = toHost(E.asScalar([&] { return readBase(); }));
  prefetchAhead(First, Pattern);
  if (isBackToBack(Pattern))
    return loadContiguous(First);
  const auto [Least, Most] =
      std::minmax_element(Pattern.begin(), Pattern.end());
  if (*Least == *Most)
    return loadOne(First, /*IsStrong=*/false);

  // Two vectors that overlap may hold them all, and reach past neither end.
  const int64_t Unit = ElementBytes, Span = (*Most - *Least) / Unit + 1,
                Length = std::min<int64_t>(1 << llvm::Log2_64(Span), E.Width);
  if (Count == 1 && Span <= 2 * int64_t{E.Width} &&
      llvm::all_of(Pattern, [&](int64_t At) { return At % Unit == 0; })) {
    llvm::Type *Half = llvm::FixedVectorType::get(getElementType(), Length);
    llvm::SmallVector<int, 16> Sources;
    for (const int64_t At : Pattern) {
      const int64_t Index = (At - *Least) / Unit;
      Sources.push_back(Index < Length ? Index : Index + 2 * Length - Span);
    }
    return {E.wrap(E.B.CreateShuffleVector(
        E.load(Half, First + *Least),
        E.load(Half, First + (*Most - (Length - 1) * Unit)), Sources))};
  }
  return loadInterleaved(E, listAddresses(First, Pattern), ElementBytes, Count);
}

void Access::storeByPattern(llvm::ArrayRef<int64_t> Pattern,
                            llvm::ArrayRef<Value> Elements) const {
  const Value First = toHost(E.asScalar([&] { return readBase(); }));
  if (isBackToBack(Pattern))
    return storeContiguous(First, Elements);
  storeInterleaved(E, listAddresses(First, Pattern), Elements);
}

Values Access::loadContiguous(Value First) const {
  prefetchAfter(First, /*IsWrite=*/false);
  if (Count > 1 && !HasMasks) {
    Values Each;
    for (unsigned Lane = 0; Lane < E.Width; ++Lane)
      Each.push_back(First + Lane * getBytes());
    return loadInterleaved(E, Each, ElementBytes, Count);
  }
  llvm::Type *Whole =
      llvm::FixedVectorType::get(getElementType(), Count * E.Width);
  llvm::Value *All =
      HasMasks ? E.B.CreateMaskedLoad(Whole, E.pointer(First, Whole),
                                      llvm::Align(1), getElementMask(),
                                      llvm::Constant::getNullValue(Whole))
               : static_cast<llvm::Value *>(E.load(Whole, First));
  Values Elements;
  for (unsigned I = 0; I < Count; ++I)
    Elements.push_back(E.wrap(E.B.CreateShuffleVector(
        All, llvm::createStrideMask(I, Count, E.Width))));
  return Elements;
}

void Access::storeContiguous(Value First,
                             llvm::ArrayRef<Value> Elements) const {
  prefetchAfter(First, /*IsWrite=*/true);
  const llvm::SmallVector<llvm::Value *, 4> Parts(Elements.begin(),
                                                  Elements.end());
  llvm::Value *All =
      Count == 1
          ? Parts[0]
          : E.B.CreateShuffleVector(llvm::concatenateVectors(E.B, Parts),
                                    llvm::createInterleaveMask(E.Width, Count));
  auto StoreAll = [&] {
    E.store(E.wrap(All), First);
    return Values();
  };
  auto StoreSome = [&] {
    E.B.CreateMaskedStore(All, E.pointer(First, All->getType()), llvm::Align(1),
                          getElementMask());
    return Values();
  };
  if (!HasMasks || E.Mask.isAllOnes())
    StoreAll();
  else if (Host::get().HasAVX512)
    StoreSome();
  else // Some processors are very slow to store under a mask of AVX2.
    E.branch(E.Mask == -1, StoreAll, StoreSome);
}

Values Access::load(bool IsStrong) const {
  if (E.getStride(Base) == 0)
    return loadOne(getAddresses(), IsStrong);
  auto OneByOne = [&] {
    return E.forEachLane(getBases(), [&](llvm::ArrayRef<Value> At) {
      return loadOne(toHost(At[0]), IsStrong);
    });
  };
  if (IsStrong || ElementBytes > 8)
    return OneByOne();
  if (!E.getAddressPattern().empty())
    return loadByPattern(E.getAddressPattern());

  return chooseByLayout(
      [&](Value First) { return loadContiguous(First); },
      [&] {
        if (!Host::get().HasAVX512 || ElementBytes < 4 || Count > 1)
          return canUnroll()
                     ? loadInterleaved(E, getEachAddress(), ElementBytes, Count)
                     : OneByOne();
        llvm::Type *Gathered = E.vectorOf(getElementType());
        return Values{E.wrap(E.B.CreateMaskedGather(
            Gathered, E.pointer(getAddresses(), getElementType()),
            llvm::Align(1), E.toPredicates(E.Mask),
            llvm::Constant::getNullValue(Gathered)))};
      });
}

void Access::store(llvm::ArrayRef<Value> Elements, bool IsStrong) const {
  auto OneByOne = [&] {
    Values Inputs = {getBases()};
    Inputs.append(Elements.begin(), Elements.end());
    return E.forEachLane(Inputs, [&](llvm::ArrayRef<Value> Lane) {
      storeOne(toHost(Lane[0]), Lane.drop_front(), IsStrong);
      return Values();
    });
  };
  if (IsStrong || ElementBytes > 8) {
    OneByOne();
    return;
  }
  if (!E.getAddressPattern().empty())
    return storeByPattern(E.getAddressPattern(), Elements);
  if (Host::get().HasAVX512 && ElementBytes >= 4 && !canUnroll() &&
      isLikelyScattered()) {
    for (uint64_t I = 0; I < Count; ++I)
      E.B.CreateMaskedScatter(
          Elements[I],
          E.pointer(getAddresses() + I * ElementBytes, getElementType()),
          llvm::Align(1), E.toPredicates(E.Mask));
    return;
  }
  chooseByLayout(
      [&](Value First) {
        storeContiguous(First, Elements);
        return Values();
      },
      [&] {
        if (!canUnroll())
          return OneByOne();
        storeInterleaved(E, getEachAddress(), Elements);
        return Values();
      });
}

} // namespace streamexecutor::ptxcpu
