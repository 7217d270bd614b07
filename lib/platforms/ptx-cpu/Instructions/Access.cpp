//===- Access.cpp - An instruction's place in memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "llvm/Analysis/VectorUtils.h"

namespace streamexecutor::ptxcpu {

ptx::Space takeSpace(Emitter &E, ptx::Space Except) {
  for (const llvm::StringRef Modifier : E.get().Modifiers)
    if (const std::optional<ptx::Space> Where =
            ptx::parseSpace(("." + Modifier).str());
        Where && *Where != Except && *Where != ptx::Space::Texture) {
      if (E.get().Text.contains("::cluster"))
        E.fail("ptx-cpu does not have clusters", ErrorKind::Unsupported);
      E.take(Modifier);
      return *Where;
    }
  return ptx::Space::Generic;
}

llvm::ArrayRef<Operand> takeVector(Emitter &E, const Operand &List) {
  const size_t Count = size_t(1) << (E.takeOneOf("v2 v4 v8") + 1);
  if (List.getElements().size() == Count && Count * E.type().getBytes() <= 32)
    return List.getElements();
  E.fail("expected " + Twine(Count) + " elements, of at most 32 bytes in all");
  return List;
}

void ignoreHints(Emitter &E) {
  E.ignore("weak volatile relaxed acquire release acq_rel sc mmio cta cluster "
           "gpu sys gl ca cg cs lu cv wb wt nc L1 L2");
}

Value restoreAddress(Emitter &E, Value Address, ptx::Space Where) {
  if (Where != ptx::Space::Local && Where != ptx::Space::Parameter &&
      (Where != ptx::Space::Constant || !E.P.ConstantBank))
    return Address;
  Value Base = Where == ptx::Space::Local       ? SE_FIELD(E, Local)
               : Where == ptx::Space::Parameter ? SE_FIELD(E, Parameters)
                                                : E.scalar(E.P.ConstantBank);
  if (Address.getType()->isVectorTy())
    Base = E.spread(Base);
  const Value Wide = Address.resize(64);
  return Wide.unless(
      (Wide >> 32) == 0,
      Base + (Wide - Base).resize(32).resize(64, /*IsSigned=*/true));
}

Access::Access(Emitter &E, const Operand &Address, ptx::Space Where,
               unsigned ElementBytes, unsigned Count)
    : E(E), Base(Address), Offset(std::exchange(Base.Bits, 0)),
      Where(Where == ptx::Space::Generic ? Address.Home : Where),
      ElementBytes(ElementBytes), Count(Count) {}

Value Access::readBase() const {
  return E.read(Base, isShared() || (Base.Kind == Operand::Register &&
                                     E.P.RegisterBits[Base.Index] < 64)
                          ? U32
                          : U64);
}

/// An inactive lane's shared address may be below zero, and yet be the one that
/// others are found from.
Value Access::toHost(Value Address) const {
  if (Base.Kind == Operand::Register && Base.Home == ptx::Space::Generic)
    Address = restoreAddress(E, Address, Where);
  const Value Wide = Address.resize(64, isShared()) + Offset;
  return !isShared() ? Wide
                     : Wide + (Address.getType()->isVectorTy()
                                   ? E.spread(SE_FIELD(E, Shared))
                                   : SE_FIELD(E, Shared));
}

Value Access::getAddresses() const {
  return toHost(E.Facts.getStride(Base) == 0
                    ? E.asScalar([&] { return readBase(); })
                    : readBase());
}

void Access::check() const {
  if (!E.V.IsChecked)
    return;
  E.callOut(BlockRunner::checkAccesses, getAddresses(), 0,
            getBytes() << 8 | static_cast<unsigned>(Where));
  E.returnIfFailed();
}

/// Unoptimized code is full of such accesses, so their code must be short.
bool Access::isLikelyScattered() const {
  const Stride Step = E.Facts.getStride(Base);
  if (Where != ptx::Space::Local && Where != ptx::Space::Generic)
    return false;
  return Step ? *Step != 0 && *Step != getBytes()
              : Base.Kind != Operand::Register ||
                    !E.Facts.getLikelyStride(Base.Index);
}

/// Lanes' addresses are most often back to back. Where that cannot be proved,
/// as after an index is widened, it is cheap to look.
Values Access::chooseByLayout(llvm::function_ref<Values(Value)> Contiguous,
                              llvm::function_ref<Values()> Scattered) const {
  const Stride Step = E.Facts.getStride(Base);
  if ((Step && *Step != getBytes()) || (E.HasMasks && isLikelyScattered()))
    return Scattered();
  const Value First = E.asScalar([&] { return readBase(); });

  if (Step && E.HasMasks)
    return Contiguous(toHost(First));
  const bool IsLikely =
      Base.Kind == Operand::Register &&
      E.Facts.getLikelyStride(Base.Index) == int64_t{getBytes()};
  const Value Fits =
      Step       ? E.scalar(1, 1)
      : IsLikely ? E.hasLikelyStride(Base.Index)
                 : (E.toBits(readBase() == E.spread(First, getBytes())) |
                    ~E.Mask) == -1;
  return E.branch(
      E.HasMasks ? Fits : Fits & (E.Mask == -1),
      [&] { return Contiguous(toHost(First)); }, Scattered);
}

llvm::Value *Access::getElementMask() const {
  return E.B.CreateShuffleVector(E.toPredicates(E.Mask),
                                 llvm::createReplicatedMask(Count, E.V.Width));
}

/// Neighbouring blocks mostly work on neighbouring memory, and a thread of the
/// pool runs them in order. A tile's many short rows defeat the processor's own
/// prefetching.
void Access::prefetchAfter(Value First, bool IsWrite) const {
  constexpr unsigned LineBytes = 64, Distance = 2048;
  if (Where != ptx::Space::Global)
    return;
  for (unsigned At = 0; At < getBytes() * E.V.Width; At += LineBytes) {
    llvm::Value *Line = E.pointer(First + (Distance + At), E.B.getInt8Ty());
    E.B.CreateIntrinsic(llvm::Intrinsic::prefetch, {Line->getType()},
                        {Line, E.B.getInt32(IsWrite),
                         /*Locality=*/E.B.getInt32(3),
                         /*IsData=*/E.B.getInt32(1)});
  }
}

Values Access::loadOne(Value At, bool IsStrong) const {
  Values Elements;
  for (uint64_t I = 0; I < Count; ++I) {
    llvm::LoadInst *Load = E.B.CreateAlignedLoad(
        getElementType(), E.pointer(At + I * ElementBytes, getElementType()),
        llvm::Align(IsStrong ? ElementBytes : 1));
    if (IsStrong && ElementBytes <= 8)
      Load->setAtomic(llvm::AtomicOrdering::Acquire);
    Elements.push_back(E.wrap(Load));
  }
  return Elements;
}

void Access::storeOne(Value At, llvm::ArrayRef<Value> Elements,
                      bool IsStrong) const {
  for (uint64_t I = 0; I < Count; ++I) {
    llvm::StoreInst *Store = E.B.CreateAlignedStore(
        Elements[I], E.pointer(At + I * ElementBytes, getElementType()),
        llvm::Align(IsStrong ? ElementBytes : 1));
    if (IsStrong && ElementBytes <= 8)
      Store->setAtomic(llvm::AtomicOrdering::Release);
  }
}

Values Access::load(bool IsStrong) const {
  if (E.Facts.getStride(Base) == 0)
    return loadOne(getAddresses(), IsStrong);
  auto OneByOne = [&] {
    return E.forEachLane(getAddresses(), [&](llvm::ArrayRef<Value> At) {
      return loadOne(At[0], IsStrong);
    });
  };
  if (IsStrong || ElementBytes > 8)
    return OneByOne();

  auto Contiguous = [&](Value First) {
    prefetchAfter(First, /*IsWrite=*/false);
    llvm::Type *Whole =
        llvm::FixedVectorType::get(getElementType(), Count * E.V.Width);
    llvm::Value *All =
        E.HasMasks ? E.B.CreateMaskedLoad(Whole, E.pointer(First, Whole),
                                          llvm::Align(1), getElementMask(),
                                          llvm::Constant::getNullValue(Whole))
                   : static_cast<llvm::Value *>(E.load(Whole, First));
    Values Elements;
    for (unsigned I = 0; I < Count; ++I)
      Elements.push_back(E.wrap(E.B.CreateShuffleVector(
          All, llvm::createStrideMask(I, Count, E.V.Width))));
    return Elements;
  };
  return chooseByLayout(Contiguous, [&] {
    if (!E.HasMasks || ElementBytes < 4 || Count > 1)
      return OneByOne();
    llvm::Type *Gathered = E.vectorOf(getElementType());
    return Values{E.wrap(E.B.CreateMaskedGather(
        Gathered, E.pointer(getAddresses(), getElementType()), llvm::Align(1),
        E.toPredicates(E.Mask), llvm::Constant::getNullValue(Gathered)))};
  });
}

void Access::store(llvm::ArrayRef<Value> Elements, bool IsStrong) const {
  auto OneByOne = [&] {
    Values Inputs = {getAddresses()};
    Inputs.append(Elements.begin(), Elements.end());
    return E.forEachLane(Inputs, [&](llvm::ArrayRef<Value> Lane) {
      storeOne(Lane[0], Lane.drop_front(), IsStrong);
      return Values();
    });
  };
  if (IsStrong || ElementBytes > 8) {
    OneByOne();
    return;
  }
  if (E.HasMasks && ElementBytes >= 4 && isLikelyScattered()) {
    for (uint64_t I = 0; I < Count; ++I)
      E.B.CreateMaskedScatter(
          Elements[I],
          E.pointer(getAddresses() + I * ElementBytes, getElementType()),
          llvm::Align(1), E.toPredicates(E.Mask));
    return;
  }
  chooseByLayout(
      [&](Value First) {
        prefetchAfter(First, /*IsWrite=*/true);
        const llvm::SmallVector<llvm::Value *, 4> Parts(Elements.begin(),
                                                        Elements.end());
        llvm::Value *All =
            Count == 1 ? Parts[0]
                       : E.B.CreateShuffleVector(
                             llvm::concatenateVectors(E.B, Parts),
                             llvm::createInterleaveMask(E.V.Width, Count));
        if (E.HasMasks)
          E.B.CreateMaskedStore(All, E.pointer(First, All->getType()),
                                llvm::Align(1), getElementMask());
        else
          E.store(E.wrap(All), First);
        return Values();
      },
      OneByOne);
}

} // namespace streamexecutor::ptxcpu
