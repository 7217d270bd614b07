//===- Emitter.cpp - What an instruction's lowering works with ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "Support/LLVMVersions.h"
#include "llvm/IR/MDBuilder.h"

namespace streamexecutor::ptxcpu {

Emitter::Emitter(const Program &P, llvm::Function &F, unsigned Width,
                 bool IsChecked)
    : Decoder(P), B(F.getContext()), Width(Width), IsChecked(IsChecked),
      State(B, nullptr), Warp(B, nullptr), FirstLane(scalar(0)),
      FirstThread(B, nullptr), Mask(B, nullptr), Guests(scalar(0, Width)),
      CallerFrame(scalar(0)), F(F), Entry(F.getContext()) {
  Entry.SetInsertPoint(addBlock());
  B.SetInsertPoint(addBlock());
  Entry.SetInsertPoint(Entry.CreateBr(B.GetInsertBlock()));
}

Emitter::ResultList Emitter::lower() {
  Current->Meaning->Lower(*this);
  return std::exchange(Results, {});
}

void Emitter::emit(const Instruction &Next) {
  begin(Next);
  IsScalar = !Next.Defs.empty() &&
             getStride(Operand::makeRegister(Next.Defs[0], /*Width=*/0));
  for (const auto &[Place, New] : lower())
    storeRegister(Place, New);
  checkAllTaken();
  IsScalar = false;
}

Stride Emitter::getStride(const Operand &O) const {
  return O.isConstant() ||
                 (O.Source && O.Source->Kind == SpecialRegister::Uniform)
             ? Stride(0)
             : Stride();
}

void Emitter::callRoutine(const Operand &, Value) {
  llvm_unreachable("the interpreter calls routines itself");
}

llvm::AllocaInst *Emitter::allocate(llvm::Type *T) {
  return Entry.CreateAlloca(T);
}

Value Emitter::spread(Value Scalar, int64_t Step) {
  if (IsScalar || Scalar.getType()->isVectorTy())
    return Scalar;
  const Value All = wrap(B.CreateVectorSplat(Width, Scalar));
  if (!Step)
    return All;
  llvm::SmallVector<llvm::Constant *, WarpSize> Offsets;
  for (uint64_t Lane = 0; Lane < Width; ++Lane)
    Offsets.push_back(llvm::cast<llvm::Constant>(
        static_cast<llvm::Value *>(Scalar.like(Lane * Step))));
  return All + wrap(llvm::ConstantVector::get(Offsets));
}

Value Emitter::canonicalize(Value Bits) {
  return Bits.unless(Bits.asFloat().isNaN(), 0x7FFFFFFF);
}

Value Emitter::readRegister(const Operand &O, ptx::Type T) {
  Value Kept = loadRegister(O);
  if (holdsLoose(O.Index) && Kept.getBits() == 32 &&
      !(Current->Meaning->is(Opcode::Arithmetic) && T == F32) &&
      (Current->Defs.empty() || !takesLoose(Current->Defs[0])))
    Kept = canonicalize(Kept);
  return spread(Kept, getStride(O).value_or(0));
}

void callouts::convertConstant(Lanes &L) {
  L.Values[0][0] =
      encodeConstant(L.Values[0][0], Operand::KindTy(L.Option & 0xFF),
                     {ptx::Type::KindTy(L.Option >> 8 & 0xFF),
                      uint8_t(L.Option >> 16), uint8_t(L.Option >> 24)});
}

Value Emitter::readConstant(const Operand &O, ptx::Type T) {
  const Value Bits = getBits(O);
  if (T.getBits() == 1)
    return Bits != 0;
  if (keepsItsBits(O.Kind, T))
    return Bits;
  if (const std::optional<uint64_t> Known = Bits.getConstant())
    return scalar(encodeConstant(*Known, O.Kind, T));
  return asScalar([&] {
    return callOut(callouts::convertConstant, Bits, 1,
                   O.Kind | T.Kind << 8 | T.LaneBits << 16 | T.Lanes << 24)[0];
  });
}

Value Emitter::read(const Operand &O, ptx::Type T) {
  const unsigned Bits = T.getBits();
  Value Result = constant(0, Bits);
  if (O.Kind == Operand::Register || O.Kind == Operand::Special) {
    Result = O.Source ? O.Source->Read(*this) : readRegister(O, T);
    if (!O.Source && (Bits == 1) != (Result.getBits() == 1))
      fail(Bits == 1 ? "expected a predicate" : "a predicate is not a number");
    if (O.Bits)
      Result = Result + spread(getBits(O).resize(Result.getBits(), true));
    Result = Result.resize(Bits);
  } else if (O.Kind == Operand::Vector &&
             Bits % std::max<size_t>(O.Parts.size(), 1) == 0 &&
             !O.Parts.empty()) {
    Values Parts;
    for (const Operand &Part : O.Parts)
      Parts.push_back(
          Part.Kind == Operand::Vector
              ? constant(0, Bits / O.Parts.size())
              : read(Part, {ptx::Type::Bits, uint8_t(Bits / O.Parts.size())}));
    Result = pack(Parts);
  } else if (O.Kind == Operand::Sink || O.Kind == Operand::Vector) {
    fail("expected a value");
  } else {
    Result = spread(readConstant(O, T).resize(Bits));
  }
  if (O.IsNegated)
    Result = ~Result;
  return T == F32 || T == F64 ? Result.asFloat() : Result;
}

void Emitter::write(const Operand &O, Value New, bool IsSigned) {
  if (O.Kind == Operand::Sink)
    return;
  New = spread(New);
  if (O.Kind == Operand::Vector && !O.Parts.empty() &&
      New.getBits() % O.Parts.size() == 0) {
    for (size_t I = 0; I < O.Parts.size(); ++I)
      write(O.Parts[I], New.asBits().part(I, New.getBits() / O.Parts.size()));
    return;
  }
  if (O.Kind != Operand::Register ||
      !llvm::is_contained(Current->Defs, O.Index))
    return fail("expected a register for the result");
  const unsigned Bits = O.Width;
  if (Bits < New.getBits() || (Bits == 1) != (New.getBits() == 1))
    return fail("a result of " + Twine(New.getBits()) +
                " bits does not go into a register of " + Twine(Bits));

  const bool IsSingle = (Current->Meaning->Flags & Opcode::Arithmetic) &&
                        New.isFloat() && New.getBits() == 32;
  New = New.asBits();
  Results.emplace_back(
      O, (IsSingle && !takesLoose(O.Index) ? canonicalize(New) : New)
             .resize(Bits, IsSigned));
}

void Emitter::outAgreed(llvm::function_ref<Value()> Body) {
  const bool WasScalar = std::exchange(IsScalar, false);
  const Value All = Body();
  IsScalar = WasScalar;
  out(IsScalar ? wrap(B.CreateExtractElement(All, uint64_t(0))) : All);
}

void Emitter::outPair(Value First, Value Second) {
  const llvm::ArrayRef<Operand> Places = operand(0).getElements();
  if (Places.empty() || Places.size() > 2)
    return fail("expected one result, or two");
  write(Places[0], First);
  if (Places.size() == 2)
    write(Places[1], Second);
}

llvm::Value *Emitter::pointer(llvm::Value *Address, llvm::Type *Element) {
  llvm::Type *Pointer = getPointerTo(Element);
  return B.CreateIntToPtr(
      Address, Address->getType()->isVectorTy() ? vectorOf(Pointer) : Pointer);
}

Value Emitter::loadOnEntry(Value Base, size_t Offset, unsigned Bits) {
  llvm::Type *T = B.getIntNTy(Bits);
  return wrap(Entry.CreateLoad(
      T, Entry.CreateIntToPtr(Entry.CreateAdd(Base, B.getInt64(Offset)),
                              getPointerTo(T))));
}

Value Emitter::getField(size_t Offset, unsigned Bits) {
  if (const auto Known = Fields.find(Offset); Known != Fields.end())
    return Known->second;
  return Fields.emplace(Offset, loadOnEntry(State, Offset, Bits)).first->second;
}

Value Emitter::getScratch() {
  if (!Scratch) {
    llvm::AllocaInst *Memory =
        allocate(llvm::ArrayType::get(B.getInt8Ty(), sizeof(Lanes)));
    Memory->setAlignment(llvm::Align(alignof(Lanes)));
    Scratch = Entry.CreatePtrToInt(Memory, B.getInt64Ty());
  }
  return wrap(Scratch);
}

Values
Emitter::forEachLane(llvm::ArrayRef<Value> Inputs,
                     llvm::function_ref<Values(llvm::ArrayRef<Value>)> Body) {
  if (IsScalar)
    return Body(Inputs);
  // Vectors go through memory, one after another. A scalar serves every lane.
  uint64_t Used = 0;
  auto Reserve = [&](unsigned Bits) {
    return getScratch() + std::exchange(Used, Used + Bits / 8 * Width);
  };
  Values Places;
  for (const Value Input : Inputs) {
    Places.push_back(Input.getType()->isVectorTy() ? Reserve(Input.getBits())
                                                   : Input);
    if (Input.getType()->isVectorTy())
      store(Input, Places.back());
  }

  llvm::BasicBlock *Before = B.GetInsertBlock(), *Loop = addBlock(),
                   *After = addBlock();
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  llvm::PHINode *Rest = B.CreatePHI(Mask.getType(), 2);
  Rest->addIncoming(Mask, Before);
  const Value Lane =
      wrap(Rest).call(llvm::Intrinsic::cttz, {B.getTrue()}).resize(64);
  Values Elements;
  for (size_t I = 0; I < Inputs.size(); ++I)
    Elements.push_back(Inputs[I].getType()->isVectorTy()
                           ? load(Inputs[I].getType()->getScalarType(),
                                  Places[I] + Lane * (Inputs[I].getBits() / 8))
                           : Inputs[I]);
  Values Outputs = asScalar([&] { return Body(Elements); });
  Places.clear();
  for (const Value Output : Outputs) {
    Places.push_back(Reserve(Output.getBits()));
    store(Output, Places.back() + Lane * (Output.getBits() / 8));
  }
  const Value Others = wrap(Rest) & (wrap(Rest) - 1);
  Rest->addIncoming(Others, B.GetInsertBlock());
  B.CreateCondBr(Others != 0, Loop, After);

  B.SetInsertPoint(After);
  for (size_t I = 0; I < Outputs.size(); ++I)
    Outputs[I] = load(vectorOf(Outputs[I].getType()), Places[I]);
  return Outputs;
}

Values Emitter::callOut(Callout Function, llvm::ArrayRef<Value> Inputs,
                        unsigned ResultCount, uint64_t Option) {
  const Value Frame = getScratch();
  auto GetRow = [&](size_t Index) {
    return Frame + (offsetof(Lanes, Values) + Index * sizeof(Lanes::Values[0]));
  };
  if (Inputs.size() > Lanes::MaxValues) {
    fail("it has too many operands");
    Inputs = {};
  }
  for (size_t I = 0; I < Inputs.size(); ++I)
    store(spread(Inputs[I].asBits().resize(64)), GetRow(I));
  const Value Caller = Frame + offsetof(Lanes, Caller);
  store(State, Caller + offsetof(WarpState, Block));
  store(Warp.resize(32), Caller + offsetof(WarpState, Warp));
  store(IsScalar ? scalar(1, 32) : Mask.resize(32),
        Caller + offsetof(WarpState, Mask));
  store(getOrigin(), Caller + offsetof(WarpState, Origin));
  store(scalar(Option), Frame + offsetof(Lanes, Option));
  const auto *Symbol = llvm::find_if(CalloutSymbols, [&](const auto &Known) {
    return Known.second == Function;
  });
  assert(Symbol != std::end(CalloutSymbols) && "Callouts.h must list it");
  B.CreateCall(F.getParent()->getOrInsertFunction(Symbol->first, B.getVoidTy(),
                                                  getPointerTo(B.getInt8Ty())),
               {pointer(Frame, B.getInt8Ty())});

  Values Outputs;
  for (size_t I = 0; I < ResultCount; ++I)
    Outputs.push_back(
        load(IsScalar ? B.getInt64Ty() : vectorOf(B.getInt64Ty()), GetRow(I)));
  return Outputs;
}

void Emitter::returnUnless(Value Condition) {
  llvm::BasicBlock *GoesOn = addBlock(), *Returns = addBlock();
  B.CreateCondBr(Condition, GoesOn, Returns,
                 llvm::MDBuilder(B.getContext()).createBranchWeights(1000, 1));
  B.SetInsertPoint(Returns);
  B.CreateRet(B.getInt8(0));
  B.SetInsertPoint(GoesOn);
}

void Emitter::returnIfFailed() {
  returnUnless(load(B.getInt32Ty(), State + offsetof(BlockState, HasFailed)) ==
               0);
}

Values Emitter::branch(Value Condition, llvm::function_ref<Values()> IfTrue,
                       llvm::function_ref<Values()> IfFalse) {
  llvm::BasicBlock *Sides[] = {addBlock(), addBlock()}, *After = addBlock();
  B.CreateCondBr(Condition, Sides[0], Sides[1],
                 llvm::MDBuilder(B.getContext()).createBranchWeights(50, 1));
  Values Outputs[2];
  for (int I = 0; I < 2; ++I) {
    B.SetInsertPoint(Sides[I]);
    Outputs[I] = I ? IfFalse() : IfTrue();
    Sides[I] = B.GetInsertBlock();
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
  for (size_t N = 0; N < Outputs[0].size(); ++N) {
    llvm::PHINode *Merged = B.CreatePHI(Outputs[0][N].getType(), 2);
    for (int I = 0; I < 2; ++I)
      Merged->addIncoming(Outputs[I][N], Sides[I]);
    Outputs[0][N] = wrap(Merged);
  }
  return Outputs[0];
}

} // namespace streamexecutor::ptxcpu
