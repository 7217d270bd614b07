//===- RowEmitter.cpp - Registers as rows in memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/RowEmitter.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/CodeGen/LoadedCode.h"
#include "llvm/IR/Module.h"

namespace streamexecutor::ptxcpu {

bool RowEmitter::isSliceable(const Instruction &I, bool IsChecked) {
  // A check must know which lanes it is made for.
  return !I.Meaning->Decode &&
         (I.Meaning->is(Opcode::Pure) ||
          (I.Meaning->is(Opcode::Loads | Opcode::Stores) && !IsChecked));
}

static llvm::Function &declareStep(llvm::Module &M, size_t Number) {
  llvm::IRBuilder<> B(M.getContext());
  return *llvm::Function::Create(
      llvm::FunctionType::get(B.getInt8Ty(), {B.getInt64Ty(), B.getInt64Ty()},
                              false),
      llvm::Function::ExternalLinkage, LoadedCode::getFunctionName(Number), M);
}

RowEmitter::RowEmitter(const Program &P, llvm::Module &M, size_t Number,
                       bool IsSliced, bool IsFull, bool IsChecked)
    : Emitter(P, declareStep(M, Number),
              IsSliced ? Host::get().getVectorLanes() : WarpSize, IsChecked),
      Rows(B, nullptr), AllMask(scalar(UINT32_MAX, 32)) {
  auto Load = [&](size_t Offset, unsigned Bits) {
    return loadOnEntry(wrap(F.getArg(0)), Offset, Bits);
  };
  State = Load(offsetof(WarpState, Block), 64);
  Rows = Load(offsetof(WarpState, Rows), 64);
  CallerFrame = Load(offsetof(WarpState, CallerFrame), 64);
  Warp = Load(offsetof(WarpState, Warp), 32).resize(64);
  if (!IsFull)
    AllMask = Load(offsetof(WarpState, Mask), 32);
  if (!IsSliced)
    Guests = Load(offsetof(WarpState, Guests), 32);
}

void RowEmitter::forEachSlice(llvm::function_ref<void()> Body) {
  llvm::BasicBlock *Before = B.GetInsertBlock(), *Head = addBlock(),
                   *Active = addBlock(), *Next = addBlock(), *Done = addBlock();
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  llvm::PHINode *First = B.CreatePHI(B.getInt64Ty(), 2);
  FirstLane = Width == WarpSize ? scalar(0) : wrap(First);
  FirstThread = Warp * WarpSize + FirstLane;
  Mask = (AllMask.isConstant() ? AllMask : AllMask >> FirstLane.resize(32))
             .resize(Width);
  B.CreateCondBr(Width == WarpSize ? scalar(1, 1) : Mask != 0, Active, Next);
  B.SetInsertPoint(Active);
  Body();
  B.CreateBr(Next);

  B.SetInsertPoint(Next);
  const Value Following = FirstLane + Width;
  First->addIncoming(B.getInt64(0), Before);
  First->addIncoming(Following, Next);
  B.CreateCondBr(Following != WarpSize, Head, Done);

  B.SetInsertPoint(Before->getTerminator());
  for (const PredicateRow &Row : Predicates)
    B.CreateStore(B.getInt32(0), Row.Bits);
  B.SetInsertPoint(Done);
  for (const PredicateRow &Row : std::exchange(Predicates, {}))
    store((wrap(B.CreateLoad(B.getInt32Ty(), Row.Bits)) & AllMask) |
              (load(B.getInt32Ty(), Rows + Row.Offset) & ~AllMask),
          Rows + Row.Offset);
}

Value RowEmitter::locateSlice(Value Offset, unsigned Bits) {
  return Rows + FirstLane * (Bits / 8) + Offset;
}

Value RowEmitter::loadRow(Value Offset, unsigned Bits) {
  if (Bits == 1)
    return toPredicates(
        (load(B.getInt32Ty(), Rows + Offset) >> FirstLane.resize(32))
            .resize(Width));
  return load(vectorOf(B.getIntNTy(Bits)), locateSlice(Offset, Bits));
}

void RowEmitter::storeRow(Value Offset, Value New) {
  if (New.getBits() == 1) {
    llvm::AllocaInst *Bits = allocate(B.getInt32Ty());
    Predicates.push_back({Offset, Bits});
    B.CreateStore(wrap(B.CreateLoad(B.getInt32Ty(), Bits)) |
                      toBits(New).resize(32) << FirstLane.resize(32),
                  Bits);
    return;
  }
  if (!Mask.isAllOnes())
    New = toPredicates(Mask).select(New, loadRow(Offset, New.getBits()));
  store(New, locateSlice(Offset, New.getBits()));
}

Error RowEmitter::finish() {
  B.CreateRet(B.getInt8(1));
  return takeError();
}

} // namespace streamexecutor::ptxcpu
