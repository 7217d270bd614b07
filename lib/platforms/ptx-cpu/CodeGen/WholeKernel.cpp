//===- WholeKernel.cpp - A kernel as one piece of code --------------------===//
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

#include "platforms/ptx-cpu/CodeGen/WholeKernel.h"
#include "platforms/ptx-cpu/Analysis/SplitRegisters.h"
#include "platforms/ptx-cpu/CodeGen/WholeEmitter.h"
#include "llvm/IR/Module.h"

namespace streamexecutor::ptxcpu {

/// Emits the kernel, or a routine.
class FunctionEmitter {
public:
  FunctionEmitter(const WholeKernel &K,
                  llvm::ArrayRef<llvm::Function *> Functions, size_t Number)
      : P(K.P), Facts(K.Facts), Layout(K.Layout), SavedAt(K.SavedAt),
        F(*Functions[Number]), E(P, Facts, K.V, Functions, Number), B(E.B),
        MaskType(B.getIntNTy(E.Width)), Begin(P.Entries[Number]),
        End(Number + 1 < P.Entries.size() ? P.Entries[Number + 1]
                                          : P.Blocks.size()) {}

  Error run() {
    for (unsigned Index = Begin; Index < End; ++Index) {
      Starts[Index] = E.addBlock();
      Masks[Index] = E.allocate(MaskType);
      if (Facts.getPause(Index) == Pause::Converge)
        GuestsOf[P.Blocks[Index].Successors[0]] = E.allocate(MaskType);
    }
    for (size_t Point = 1; Point <= Layout.Pauses.size(); ++Point)
      PointOf[Layout.Pauses[Point - 1].first] = Point;

    Begin ? emitRoutineEntry() : emitWarpLoop();
    for (unsigned Index = Begin; Index < End; ++Index)
      emitBlock(Index);
    return E.takeError();
  }

private:
  void emitStart() {
    for (const unsigned R : Facts.getLiveIn(Begin))
      E.clear(R);
    proceed({}, {{Begin, E.Mask}});
  }

  void emitRoutineEntry() {
    E.Mask = E.wrap(F.getArg(1)).resize(E.Width);
    E.Warp = E.wrap(F.getArg(2));
    E.FirstThread = E.Warp * E.Width;
    E.CallerFrame = E.wrap(F.getArg(3));
    NextWarp = E.addBlock();
    returnIfLost();
    emitStart();
    B.SetInsertPoint(NextWarp);
    B.CreateRet(B.getInt8(1));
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
    E.FirstThread = E.Warp * E.Width;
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
    B.CreateRet(B.getInt8(1));

    B.SetInsertPoint(Dispatch);
    llvm::SwitchInst *Switch = B.CreateSwitch(F.getArg(1), Start);
    B.SetInsertPoint(Start);
    emitStart();

    for (const auto &[Index, Why] : Layout.Pauses) {
      B.SetInsertPoint(E.addBlock());
      Switch->addCase(B.getInt32(PointOf[Index]), B.GetInsertBlock());
      for (const unsigned R : Facts.getLiveIn(Index))
        E.restore(R, getSavedAddress(R));
      const unsigned Next = P.Blocks[Index].Successors[0];
      if (Why == Pause::Converge)
        B.CreateStore(E.load(MaskType, SE_FIELD(E, Admitted) + E.Warp * 4) &
                          ~E.Mask,
                      GuestsOf[Next]);
      proceed({}, {{Next, E.Mask}});
    }
  }

  Value getSavedAddress(unsigned R) {
    return SE_FIELD(E, Saved) + E.Warp * Layout.SavedBytesPerWarp +
           SavedAt.lookup(R);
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
    E.Mask =
        Facts.isFull(Index) ? E.scalar(UINT32_MAX, E.Width) : getMask(Index);
    E.Guests = GuestsOf.count(Index)
                   ? E.wrap(B.CreateLoad(MaskType, GuestsOf[Index]))
                   : E.Mask.like(0);
    for (const Instruction &I : Source.Instructions)
      E.emitInstruction(I);
    if (Source.Successors.size() == 1 && Source.Successors[0] <= Index)
      returnIfLost();

    if (Facts.getPause(Index) != Pause::None)
      return emitPause(Index);
    if (Source.Successors.empty()) {
      if (!Begin && !Layout.Pauses.empty())
        E.store(E.load(MaskType, getLiveAddress()) & ~E.Mask, getLiveAddress());
      return proceed(Parked, {});
    }
    if (Source.Successors.size() == 1)
      return proceed(Parked, {{Source.Successors[0], E.Mask}});
    if (Facts.getStride(Source.Condition) != 0) {
      const Value Taken = E.readBits(Source.Condition);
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

  void returnIfLost() {
    llvm::LoadInst *IsLost = B.CreateLoad(
        B.getInt8Ty(), E.pointer(SE_FIELD(E, IsLost), B.getInt8Ty()));
    IsLost->setAtomic(llvm::AtomicOrdering::Monotonic);
    E.returnUnless(E.wrap(IsLost) == 0);
  }

  Value mayPollOn() {
    const Value Rounds = E.wrap(B.CreateLoad(B.getInt32Ty(), Patience)) + 1,
                Before = E.wrap(B.CreateLoad(MaskType, Pollers)),
                Looks = (Rounds & (RoundsBetweenLooks - 1)) == 0;
    B.CreateStore(Rounds, Patience);
    B.CreateStore(Before.unless(Looks, E.Mask), Pollers);
    return ~(Looks &
             ((Before == E.Mask) | ((Rounds & (MaxRoundsOfPolling - 1)) == 0)));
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

    for (const unsigned R : Facts.getDirty(Index))
      E.save(R, getSavedAddress(R), Facts.isScattered(Index));
    if (Source.Offer)
      E.emit(*Source.Offer);
    const Value Waiters =
        SE_FIELD(E, Waiting) +
        (SE_FIELD(E, WarpCount).resize(64) * PointOf[Index] + E.Warp) * 4;
    E.store(E.load(B.getInt32Ty(), Waiters) | E.Mask.resize(32), Waiters);
    E.store(E.scalar(1, 8), SE_FIELD(E, HasWaiters) + PointOf[Index]);
    proceed(Facts.getFrontier(Index), {});
  }

  const Program &P;
  const Analysis &Facts;
  const CodeLayout &Layout;
  const llvm::DenseMap<unsigned, uint64_t> &SavedAt;
  llvm::Function &F;
  WholeEmitter E;
  llvm::IRBuilder<> &B;
  llvm::Type *const MaskType;
  /// Its blocks.
  const unsigned Begin, End;
  llvm::DenseMap<unsigned, llvm::BasicBlock *> Starts;
  llvm::DenseMap<unsigned, llvm::AllocaInst *> Masks;
  llvm::DenseMap<unsigned, llvm::AllocaInst *> GuestsOf;
  llvm::DenseMap<unsigned, unsigned> PointOf;
  llvm::BasicBlock *NextWarp = nullptr;
  llvm::AllocaInst *Patience = nullptr, *Pollers = nullptr;
};

bool WholeKernel::isPossible(const Program &P) {
  return llvm::all_of(P.Blocks, [](const Block &B) {
    return llvm::all_of(B.Instructions,
                        [](const Instruction &I) { return I.Meaning->Lower; });
  });
}

static std::string describeWhole(const Program &P, const Variant &V) {
  std::string Key = {'W', char(V.Width), char(V.IsInRows), char(V.IsChecked),
                     char(V.IsFull)};
  P.describe(Key);
  return Key;
}

WholeKernel::WholeKernel(const Program &Source, const Variant &V)
    : P(splitRegisters(Source)), V(V), Facts(P, V),
      Unit(describeWhole(P, V), [this](llvm::Module &M) { return emit(M); }) {
  uint64_t &Total = Layout.SavedBytesPerWarp;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    if (Facts.getPause(Index) == Pause::None)
      continue;
    Layout.Pauses.emplace_back(Index, Facts.getPause(Index));
    for (const unsigned R : Facts.getLiveIn(Index))
      if (!SavedAt.count(R)) {
        const uint64_t Bytes =
            WholeEmitter::getSavedBytes(P, Facts, V.Width, R);
        Total =
            (SavedAt[R] = llvm::alignTo(Total, std::min<uint64_t>(Bytes, 64))) +
            Bytes;
      }
  }
  Total = llvm::alignTo(Total, 64);
}

bool WholeKernel::isTangled() const {
  constexpr uint64_t MaxTestsPerInstruction = 16;
  uint64_t Tests = 0;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const uint64_t Parked = Facts.getFrontier(Index).count();
    Tests += Parked * Parked;
  }
  return Tests > MaxTestsPerInstruction * P.countInstructions();
}

Error WholeKernel::emit(llvm::Module &M) const {
  llvm::IRBuilder<> B(M.getContext());
  std::vector<llvm::Function *> Functions;
  for (const unsigned Entry : P.Entries) {
    // A routine takes the block, the mask, the warp and its caller's frame.
    llvm::SmallVector<llvm::Type *, 4> Parameters = {
        B.getInt64Ty(), B.getInt32Ty(), B.getInt64Ty()};
    if (Entry)
      Parameters.push_back(B.getInt64Ty());
    Functions.push_back(llvm::Function::Create(
        llvm::FunctionType::get(B.getInt8Ty(), Parameters, false),
        Entry ? llvm::Function::InternalLinkage
              : llvm::Function::ExternalLinkage,
        Entry ? "routine" : LoadedCode::getFunctionName(0), M));
  }
  for (size_t Number = 0; Number < Functions.size(); ++Number)
    if (Error E = FunctionEmitter(*this, Functions, Number).run())
      return E;
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
