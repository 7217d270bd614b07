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

#include "platforms/ptx-cpu/Emitter.h"
#include "llvm/IR/Verifier.h"

namespace streamexecutor::ptxcpu {

namespace {

class KernelEmitter {
public:
  KernelEmitter(const Program &P, const Variant &V, bool HasMasks,
                llvm::Function &F)
      : P(P), Facts(P, V), E(P, Facts, V, HasMasks, F), B(E.B), F(F),
        MaskType(B.getIntNTy(V.Width)) {}

  Expected<CodeLayout> run() {
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
      Starts.push_back(E.addBlock());
      Masks.push_back(E.allocate(MaskType));
      if (Facts.getPause(Index) == Pause::None)
        continue;
      Layout.Pauses.emplace_back(Index, Facts.getPause(Index));
      PointOf[Index] = Layout.Pauses.size();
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

    emitWarpLoop();
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
      emitBlock(Index);
    if (Error Failure = E.takeError())
      return Failure;
    return Layout;
  }

private:
  void emitWarpLoop() {
    llvm::BasicBlock *Before = B.GetInsertBlock(), *Head = E.addBlock(),
                     *Dispatch = E.addBlock(), *Start = E.addBlock(),
                     *Done = E.addBlock();
    NextWarp = E.addBlock();
    Patience = E.allocate(B.getInt8Ty());
    B.CreateBr(Head);
    B.SetInsertPoint(Head);
    llvm::PHINode *Warp = B.CreatePHI(B.getInt64Ty(), 2);
    E.Warp = E.wrap(Warp);
    E.Mask = E.load(MaskType, E.wrap(F.getArg(2)) + E.Warp * 4);
    B.CreateStore(B.getInt8(0), Patience);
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
    for (const unsigned R : Facts.getLiveIn(0))
      B.CreateStore(
          llvm::Constant::getNullValue(E.getSlot(R)->getAllocatedType()),
          E.getSlot(R));
    proceed({}, {{0, E.Mask}});

    for (const auto &[Index, Why] : Layout.Pauses) {
      B.SetInsertPoint(E.addBlock());
      Switch->addCase(B.getInt32(PointOf[Index]), B.GetInsertBlock());
      for (const unsigned R : Facts.getLiveIn(Index))
        B.CreateStore(
            E.load(E.getSlot(R)->getAllocatedType(), getSavedAddress(R)),
            E.getSlot(R));
      proceed({}, {{P.Blocks[Index].Successors[0], E.Mask}});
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

  /// A polling loop pauses once in many rounds, and a warp only if lanes are
  /// missing.
  Value mayGoOn(const Block &Source) {
    if (Source.Stop == Pause::Yield) {
      const Value Rounds = E.wrap(B.CreateLoad(B.getInt8Ty(), Patience)) + 1;
      B.CreateStore(Rounds, Patience);
      return (Rounds & 63) != 0;
    }
    const Value Missing =
        E.spread(E.load(MaskType, getLiveAddress()) & ~E.Mask) &
        E.read(Source.Condition, U32);
    return (E.toBits(Missing != 0) & E.Mask) == 0;
  }

  void emitPause(unsigned Index) {
    const Block &Source = P.Blocks[Index];
    if (Source.Stop != Pause::Barrier) {
      llvm::BasicBlock *GoesOn = E.addBlock(), *Stops = E.addBlock();
      B.CreateCondBr(mayGoOn(Source), GoesOn, Stops);
      B.SetInsertPoint(GoesOn);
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
    const Value Waiters =
        SE_FIELD(E, Waiting) +
        (SE_FIELD(E, WarpCount).resize(64) * PointOf[Index] + E.Warp) * 4;
    E.store(E.load(B.getInt32Ty(), Waiters) | E.Mask.resize(32), Waiters);
    E.store(E.scalar(1, 8), SE_FIELD(E, HasWaiters) + PointOf[Index]);
    proceed(Facts.getFrontier(Index), {});
  }

  const Program &P;
  const Analysis Facts;
  Emitter E;
  llvm::IRBuilder<> &B;
  llvm::Function &F;
  llvm::Type *const MaskType;
  CodeLayout Layout;
  std::vector<llvm::BasicBlock *> Starts;
  std::vector<llvm::AllocaInst *> Masks;
  llvm::DenseMap<unsigned, unsigned> PointOf;
  llvm::DenseMap<unsigned, uint64_t> SavedAt;
  llvm::BasicBlock *NextWarp = nullptr;
  llvm::AllocaInst *Patience = nullptr;
};

} // namespace

Expected<CodeLayout> emitKernel(const Program &P, const Variant &V,
                                bool HasMasks, llvm::Module &M,
                                llvm::StringRef Name) {
  llvm::IRBuilder<> B(M.getContext());
  auto *F = llvm::Function::Create(
      llvm::FunctionType::get(B.getVoidTy(),
                              {B.getInt64Ty(), B.getInt32Ty(), B.getInt64Ty()},
                              false),
      llvm::Function::ExternalLinkage, Name, M);
  F->setDoesNotThrow();
  F->addFnAttr("prefer-vector-width", "512");
  F->addFnAttr("min-legal-vector-width", "512");
  Expected<CodeLayout> Layout = KernelEmitter(P, V, HasMasks, *F).run();
  std::string Flaws;
  if (llvm::raw_string_ostream OS(Flaws);
      Layout && llvm::verifyFunction(*F, &OS))
    return make_error("ptx-cpu made invalid code, which is a bug of its own: " +
                      Flaws);
  return Layout;
}

} // namespace streamexecutor::ptxcpu
