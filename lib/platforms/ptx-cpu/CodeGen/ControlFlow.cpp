//===- ControlFlow.cpp - Branches, masks and pauses -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each block has a mask of the lanes that are at it. A block that ends adds
/// its lanes to its successors' masks, and goes to the earliest block that has
/// any.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

namespace streamexecutor::ptxcpu {

namespace {

/// Emits the kernel, or a routine.
class FunctionEmitter {
public:
  FunctionEmitter(const Program &P, const Analysis &Facts, const Variant &V,
                  bool HasMasks, llvm::ArrayRef<llvm::Function *> Functions,
                  size_t Number)
      : P(P), Facts(Facts), F(*Functions[Number]), E(P, Facts, V, HasMasks, F),
        B(E.B), MaskType(B.getIntNTy(V.Width)), Begin(P.Entries[Number]),
        End(Number + 1 < P.Entries.size() ? P.Entries[Number + 1]
                                          : P.Blocks.size()) {
    E.Functions = Functions;
  }

  Expected<CodeLayout> run() {
    for (unsigned Index = Begin; Index < End; ++Index) {
      Starts[Index] = E.addBlock();
      Masks[Index] = E.allocate(MaskType);
      if (Facts.getPause(Index) == Pause::None)
        continue;
      Layout.Pauses.emplace_back(Index, Facts.getPause(Index));
      PointOf[Index] = Layout.Pauses.size();
      if (Facts.getPause(Index) == Pause::Converge)
        GuestsOf[P.Blocks[Index].Successors[0]] = E.allocate(MaskType);
      for (const unsigned R : Facts.getLiveIn(Index))
        if (SavedAt.try_emplace(R, 0).second) {
          const uint64_t Bytes = llvm::divideCeil(
              E.getSlot(R)->getAllocatedType()->getPrimitiveSizeInBits(), 8);
          SavedAt[R] = llvm::alignTo(Layout.SavedBytesPerWarp,
                                     std::min<uint64_t>(Bytes, 64));
          Layout.SavedBytesPerWarp = SavedAt[R] + Bytes;
        }
    }
    Layout.SavedBytesPerWarp = llvm::alignTo(Layout.SavedBytesPerWarp, 64);

    Begin ? emitRoutineEntry() : emitWarpLoop();
    for (unsigned Index = Begin; Index < End; ++Index)
      emitBlock(Index);
    if (Error Failure = E.takeError())
      return Failure;
    return Layout;
  }

private:
  void emitStart() {
    for (const unsigned R : Facts.getLiveIn(Begin))
      B.CreateStore(
          llvm::Constant::getNullValue(E.getSlot(R)->getAllocatedType()),
          E.getSlot(R));
    proceed({}, {{Begin, E.Mask}});
  }

  void emitRoutineEntry() {
    E.Mask = E.wrap(F.getArg(1)).resize(E.V.Width);
    E.Warp = E.wrap(F.getArg(2));
    E.CallerFrame = F.getArg(3);
    NextWarp = E.addBlock();
    emitStart();
    B.SetInsertPoint(NextWarp);
    B.CreateRetVoid();
  }

  void emitWarpLoop() {
    llvm::BasicBlock *Before = B.GetInsertBlock(), *Head = E.addBlock(),
                     *Dispatch = E.addBlock(), *Start = E.addBlock(),
                     *Done = E.addBlock();
    NextWarp = E.addBlock();
    Patience = E.allocate(B.getInt32Ty());
    Pollers = E.allocate(MaskType);
    B.CreateBr(Head);
    B.SetInsertPoint(Head);
    llvm::PHINode *Warp = B.CreatePHI(B.getInt64Ty(), 2);
    E.Warp = E.wrap(Warp);
    E.Mask = E.load(MaskType, E.wrap(F.getArg(2)) + E.Warp * 4);
    B.CreateStore(B.getInt32(0), Patience);
    B.CreateStore(E.Mask, Pollers);
    B.CreateCondBr(E.Mask != 0, Dispatch, NextWarp);

    B.SetInsertPoint(NextWarp);
    const Value Following = E.Warp + 1;
    Warp->addIncoming(B.getInt64(0), Before);
    Warp->addIncoming(Following, NextWarp);
    B.CreateCondBr(Following < SE_FIELD(E, WarpCount).resize(64), Head, Done);
    B.SetInsertPoint(Done);
    B.CreateRetVoid();

    B.SetInsertPoint(Dispatch);
    llvm::SwitchInst *Switch = B.CreateSwitch(F.getArg(1), Start);
    B.SetInsertPoint(Start);
    emitStart();

    for (const auto &[Index, Why] : Layout.Pauses) {
      B.SetInsertPoint(E.addBlock());
      Switch->addCase(B.getInt32(PointOf[Index]), B.GetInsertBlock());
      for (const unsigned R : Facts.getLiveIn(Index))
        B.CreateStore(
            E.load(E.getSlot(R)->getAllocatedType(), getSavedAddress(R)),
            E.getSlot(R));
      const unsigned Next = P.Blocks[Index].Successors[0];
      if (Why == Pause::Converge)
        B.CreateStore(E.load(MaskType, SE_FIELD(E, Admitted) + E.Warp * 4) &
                          ~E.Mask,
                      GuestsOf[Next]);
      proceed({}, {{Next, E.Mask}});
    }
  }

  Value getSavedAddress(unsigned R) {
    return SE_FIELD(E, Saved) + E.Warp * Layout.SavedBytesPerWarp + SavedAt[R];
  }
  Value getLiveAddress() { return SE_FIELD(E, Live) + E.Warp * 4; }

  /// Adds lanes to \p Targets, and goes to the earliest of those and of \p
  /// Parked that has any. Of the targets, at least one does.
  void proceed(const IndexSet &Parked,
               llvm::ArrayRef<std::pair<unsigned, Value>> Targets) {
    IndexSet Pending = Parked;
    unsigned Latest = Targets.empty() ? UINT_MAX : 0;
    for (const auto &[Target, Arrivals] : Targets) {
      B.CreateStore(Parked.test(Target) ? Arrivals | getMask(Target) : Arrivals,
                    Masks[Target]);
      Pending.set(Target);
      Latest = std::max(Latest, Target);
    }

    while (!Pending.empty()) {
      const unsigned Next = Pending.find_first();
      Pending.reset(Next);
      llvm::BasicBlock *Otherwise = Next == Latest ? nullptr : E.addBlock();
      if (Otherwise) {
        llvm::BasicBlock *Taken = E.addBlock();
        B.CreateCondBr(getMask(Next) != 0, Taken, Otherwise);
        B.SetInsertPoint(Taken);
      }
      // A block reads only the masks of its frontier, so only those need a
      // value.
      for (const unsigned Other : Facts.getFrontier(Next))
        if (!Pending.test(Other))
          B.CreateStore(llvm::Constant::getNullValue(MaskType), Masks[Other]);
      B.CreateBr(Starts[Next]);
      if (!Otherwise)
        return;
      B.SetInsertPoint(Otherwise);
    }
    B.CreateBr(NextWarp);
  }

  Value getMask(unsigned Index) {
    return E.wrap(B.CreateLoad(MaskType, Masks[Index]));
  }

  void emitBlock(unsigned Index) {
    const Block &Source = P.Blocks[Index];
    const IndexSet &Parked = Facts.getFrontier(Index);
    B.SetInsertPoint(Starts[Index]);
    E.BlockIndex = Index;
    E.Mask = getMask(Index);
    E.Guests = GuestsOf.count(Index)
                   ? E.wrap(B.CreateLoad(MaskType, GuestsOf[Index]))
                   : E.Mask.like(0);
    for (const Instruction &I : Source.Instructions)
      E.emit(I);

    if (Facts.getPause(Index) != Pause::None)
      return emitPause(Index);
    if (Source.Successors.empty()) {
      if (!Layout.Pauses.empty())
        E.store(E.load(MaskType, getLiveAddress()) & ~E.Mask, getLiveAddress());
      return proceed(Parked, {});
    }
    if (Source.Successors.size() == 1)
      return proceed(Parked, {{Source.Successors[0], E.Mask}});
    if (Facts.getStride(Source.Condition) != 0) {
      const Value Taken = E.toBits(E.read(Source.Condition, Pred));
      return proceed(Parked, {{Source.Successors[0], E.Mask & Taken},
                              {Source.Successors[1], E.Mask & ~Taken}});
    }
    llvm::BasicBlock *Sides[] = {E.addBlock(), E.addBlock()};
    B.CreateCondBr(E.asScalar([&] { return E.read(Source.Condition, Pred); }),
                   Sides[0], Sides[1]);
    for (int I = 0; I < 2; ++I) {
      B.SetInsertPoint(Sides[I]);
      proceed(Parked, {{Source.Successors[I], E.Mask}});
    }
  }

  /// A polling loop pauses once in many rounds. If lanes have left it since the
  /// last look, the rest get longer to follow them, as old code and activemask
  /// count on a warp's coming together after a loop.
  Value mayPollOn() {
    const Value Rounds = E.wrap(B.CreateLoad(B.getInt32Ty(), Patience)) + 1,
                Before = E.wrap(B.CreateLoad(MaskType, Pollers)),
                Looks = (Rounds & 63) == 0;
    B.CreateStore(Rounds, Patience);
    B.CreateStore(Before.unless(Looks, E.Mask), Pollers);
    return ~(Looks & ((Before == E.Mask) | ((Rounds & 1023) == 0)));
  }

  Value hasAllMembers(const Block &Source) {
    const Value Missing =
        E.spread(E.load(MaskType, getLiveAddress()) & ~E.Mask) &
        E.read(Source.Condition, U32);
    return (E.toBits(Missing != 0) & E.Mask) == 0;
  }

  void emitPause(unsigned Index) {
    const Block &Source = P.Blocks[Index];
    if (Source.Stop != Pause::Barrier) {
      llvm::BasicBlock *GoesOn = E.addBlock(), *Stops = E.addBlock();
      B.CreateCondBr(Source.Stop == Pause::Yield ? mayPollOn()
                                                 : hasAllMembers(Source),
                     GoesOn, Stops);
      B.SetInsertPoint(GoesOn);
      if (Source.Stop == Pause::Converge)
        B.CreateStore(E.Mask.like(0), GuestsOf[Source.Successors[0]]);
      proceed(Facts.getFrontier(Index), {{Source.Successors[0], E.Mask}});
      B.SetInsertPoint(Stops);
    }

    for (const unsigned R : Facts.getDirty(Index)) {
      llvm::Type *T = E.getSlot(R)->getAllocatedType();
      Value Kept = E.wrap(B.CreateLoad(T, E.getSlot(R)));
      if (Facts.isScattered(Index) && !Facts.getStride(R)) {
        const Value Old = E.load(T, getSavedAddress(R));
        Kept = T->isVectorTy() ? E.toPredicates(E.Mask).select(Kept, Old)
                               : (Kept & E.Mask) | (Old & ~E.Mask);
      }
      E.store(Kept, getSavedAddress(R));
    }
    if (Source.Stop == Pause::Converge)
      emitOffer(E);
    const Value Waiters =
        SE_FIELD(E, Waiting) +
        (SE_FIELD(E, WarpCount).resize(64) * PointOf[Index] + E.Warp) * 4;
    E.store(E.load(B.getInt32Ty(), Waiters) | E.Mask.resize(32), Waiters);
    E.store(E.scalar(1, 8), SE_FIELD(E, HasWaiters) + PointOf[Index]);
    proceed(Facts.getFrontier(Index), {});
  }

  const Program &P;
  const Analysis &Facts;
  llvm::Function &F;
  Emitter E;
  llvm::IRBuilder<> &B;
  llvm::Type *const MaskType;
  /// Its blocks.
  const unsigned Begin, End;
  CodeLayout Layout;
  llvm::DenseMap<unsigned, llvm::BasicBlock *> Starts;
  llvm::DenseMap<unsigned, llvm::AllocaInst *> Masks;
  llvm::DenseMap<unsigned, llvm::AllocaInst *> GuestsOf;
  llvm::DenseMap<unsigned, unsigned> PointOf;
  llvm::DenseMap<unsigned, uint64_t> SavedAt;
  llvm::BasicBlock *NextWarp = nullptr;
  llvm::AllocaInst *Patience = nullptr, *Pollers = nullptr;
};

} // namespace

Expected<CodeLayout> emitKernel(const Program &P, const Variant &V,
                                bool HasMasks, llvm::Module &M,
                                llvm::StringRef Name) {
  llvm::IRBuilder<> B(M.getContext());
  std::vector<llvm::Function *> Functions;
  for (const unsigned Entry : P.Entries) {
    // A routine takes the block, the mask, the warp and its caller's frame.
    llvm::SmallVector<llvm::Type *, 4> Parameters = {
        B.getInt64Ty(), B.getInt32Ty(), B.getInt64Ty()};
    if (Entry)
      Parameters.push_back(B.getInt64Ty());
    auto *F = llvm::Function::Create(
        llvm::FunctionType::get(B.getVoidTy(), Parameters, false),
        Entry ? llvm::Function::InternalLinkage
              : llvm::Function::ExternalLinkage,
        Entry ? "routine" : Name, M);
    F->setDoesNotThrow();
    F->addFnAttr("prefer-vector-width", "512");
    F->addFnAttr("min-legal-vector-width", "512");
    Functions.push_back(F);
  }

  const Analysis Facts(P, V);
  auto Emit = [&](size_t Number) {
    return FunctionEmitter(P, Facts, V, HasMasks, Functions, Number).run();
  };
  Expected<CodeLayout> Layout = Emit(0);
  for (size_t Number = 1; Layout && Number < Functions.size(); ++Number)
    if (Error E = Emit(Number).takeError())
      return E;
  std::string Flaws;
  if (llvm::raw_string_ostream OS(Flaws); Layout && llvm::verifyModule(M, &OS))
    return make_error("ptx-cpu made invalid code, which is a bug of its own: " +
                      Flaws);
  return Layout;
}

} // namespace streamexecutor::ptxcpu
