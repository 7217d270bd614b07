//===- Emitter.cpp - What an instruction's lowering works with ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "Support/LLVMVersions.h"
#include "platforms/ptx-cpu/Frontend/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/MDBuilder.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

Emitter::Emitter(const Program &P, const Analysis &Facts, const Variant &V,
                 bool HasMasks, llvm::Function &F)
    : B(F.getContext()), P(P), Facts(Facts), V(V), HasMasks(HasMasks),
      Warp(B, nullptr), Mask(B, nullptr), Guests(B, nullptr), F(F),
      Entry(F.getContext()), Slots(P.RegisterBits.size()) {
  Entry.SetInsertPoint(addBlock());
  B.SetInsertPoint(addBlock());
  Entry.SetInsertPoint(Entry.CreateBr(B.GetInsertBlock()));
}

void Emitter::fail(const Twine &Reason, ErrorKind Kind) {
  if (!Failure)
    Failure = consumeAndGetDetails(P.refuse(
        Kind, Current ? Current->Text : P.Blocks[BlockIndex].Text, Reason));
}

void Emitter::emit(const Instruction &Next) {
  Current = &Next;
  IsScalar = !Next.Defs.empty() && Facts.getStride(Next.Defs[0]);
  IsTaken.assign(Next.Modifiers.size(), false);
  OperandsRead = TypesRead = 0;
  Next.Meaning->Lower(*this);

  for (size_t I = 0; I < IsTaken.size(); ++I)
    if (!IsTaken[I])
      fail("ptx-cpu does not have '." + Next.Modifiers[I] + "' here",
           ErrorKind::Unsupported);
  if (OperandsRead < Next.Operands.size() ||
      std::max<size_t>(TypesRead, 1) < Next.Types.size())
    fail("it has too many operands or types");

  for (auto &[Register, New] : Results) {
    llvm::AllocaInst *Slot = getSlot(Register);
    const bool IsBits = !IsScalar && New.getBits() == 1;
    Value Kept = IsBits ? toBits(New) : New;
    if (Facts.needsMask(Register, BlockIndex)) {
      const Value Old = wrap(B.CreateLoad(Kept.getType(), Slot));
      Kept = IsBits ? (Kept & Mask) | (Old & ~Mask)
                    : toPredicates(Mask).select(Kept, Old);
    }
    B.CreateStore(Kept, Slot);
  }
  Results.clear();
  if (!Next.Defs.empty() && Facts.getLikelyStride(Next.Defs[0]))
    emitShadow(Next.Defs[0]);
  Current = nullptr;
  IsScalar = false;
}

Emitter::Shadow Emitter::getShadow(unsigned Register) {
  Shadow &Known = Shadows[Register];
  if (!Known.Holds)
    Known = {allocate(B.getInt64Ty()), allocate(B.getInt1Ty())};
  return Known;
}

void Emitter::emitShadow(unsigned Register) {
  IsScalar = true;
  Value Holds = scalar(1, 1);
  for (const unsigned Used : Current->Uses)
    if (Facts.getLikelyStride(Used))
      Holds = Holds & hasLikelyStride(Used);
  if (Analysis::widens(*Current)) {
    const ptx::Type From = Current->Types.back();
    const int64_t Span =
        Facts.getStride(operand(1)).value_or(0) * (V.Width - 1);
    Holds = Holds & ((in(1, From) + Span).resize(64, From.isSigned()) ==
                     in(1, From).resize(64, From.isSigned()) + Span);
  }
  const Shadow Made = getShadow(Register);
  B.CreateStore(Holds, Made.Holds);
  Current->Meaning->Lower(*this);
  for (const auto &Result : std::exchange(Results, {}))
    B.CreateStore(Result.second, Made.FirstLane);
}

ptx::Type Emitter::type(size_t Index) {
  TypesRead = std::max(TypesRead, Index + 1);
  if (Index < Current->Types.size() && !Current->Types[Index].isOpaque())
    return Current->Types[Index];
  fail("expected a type");
  return U32;
}

const Operand &Emitter::operand(size_t Index) {
  static const Operand None = Operand::makeInteger(0);
  OperandsRead = std::max(OperandsRead, Index + 1);
  if (Index < countOperands())
    return Current->Operands[Index];
  fail("expected at least " + Twine(Index + 1) + " operands");
  return None;
}

bool Emitter::take(StringRef Modifier) {
  bool IsFound = false;
  for (size_t I = 0; I < IsTaken.size(); ++I)
    if (Current->Modifiers[I] == Modifier)
      IsFound = IsTaken[I] = true;
  return IsFound;
}

int Emitter::takeOneOf(StringRef Modifiers) {
  int Position = 0;
  for (const StringRef Modifier : llvm::split(Modifiers, ' '))
    if (++Position, take(Modifier))
      return Position - 1;
  return -1;
}

void Emitter::ignore(StringRef Modifiers) {
  for (const StringRef Modifier : llvm::split(Modifiers, ' '))
    take(Modifier);
}

llvm::AllocaInst *Emitter::allocate(llvm::Type *T) {
  return Entry.CreateAlloca(T);
}

llvm::AllocaInst *Emitter::getSlot(unsigned Register) {
  if (Slots[Register])
    return Slots[Register];
  const unsigned Bits = P.RegisterBits[Register];
  return Slots[Register] =
             allocate(Facts.getStride(Register) ? B.getIntNTy(Bits)
                      : Bits == 1               ? B.getIntNTy(V.Width)
                                                : vectorOf(B.getIntNTy(Bits)));
}

Value Emitter::spread(Value Scalar, int64_t Step) {
  if (IsScalar || Scalar.getType()->isVectorTy())
    return Scalar;
  const Value All = wrap(B.CreateVectorSplat(V.Width, Scalar));
  if (!Step)
    return All;
  llvm::SmallVector<llvm::Constant *, WarpSize> Offsets;
  for (uint64_t Lane = 0; Lane < V.Width; ++Lane)
    Offsets.push_back(llvm::cast<llvm::Constant>(
        static_cast<llvm::Value *>(Scalar.like(Lane * Step))));
  return All + wrap(llvm::ConstantVector::get(Offsets));
}

Value Emitter::canonicalize(Value Bits) {
  return Bits.unless(Bits.asFloat().isNaN(), 0x7FFFFFFF);
}

Value Emitter::readRegister(const Operand &O, ptx::Type T) {
  llvm::AllocaInst *Slot = getSlot(O.Index);
  Value Kept = wrap(B.CreateLoad(Slot->getAllocatedType(), Slot));
  const Stride Step = Facts.getStride(O.Index);
  if (P.RegisterBits[O.Index] == 1 && !Step)
    Kept = toPredicates(Kept);
  if (IsScalar && !Step)
    Kept = wrap(Facts.getLikelyStride(O.Index)
                    ? B.CreateLoad(B.getInt64Ty(), getShadow(O.Index).FirstLane)
                    : B.CreateExtractElement(Kept, uint64_t(0)));

  const bool IgnoresPayload =
      Current &&
      (((Current->Meaning->Flags & Opcode::Arithmetic) && T == F32) ||
       (!Current->Defs.empty() && Facts.isLoose(Current->Defs[0])));
  if (Facts.isLoose(O.Index) && Kept.getBits() == 32 && !IgnoresPayload)
    Kept = canonicalize(Kept);
  return spread(Kept, Step.value_or(0));
}

Value Emitter::read(const Operand &O, ptx::Type T) {
  const unsigned Bits = T.getBits();
  Value Result = constant(0, Bits);
  if (O.Kind == Operand::Register || O.Kind == Operand::Special) {
    Result = O.Source ? O.Source->Read(*this) : readRegister(O, T);
    if (!O.Source && (Bits == 1) != (Result.getBits() == 1))
      fail(Bits == 1 ? "expected a predicate" : "a predicate is not a number");
    Result = (O.Bits ? Result + O.Bits : Result).resize(Bits);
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
    Result =
        constant(Bits == 1 ? O.Bits != 0
                           : encodeConstant(O.Bits, O.Kind == Operand::Single,
                                            O.Kind == Operand::Double, T),
                 Bits);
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
  const unsigned Bits = P.RegisterBits[O.Index];
  if (Bits < New.getBits() || (Bits == 1) != (New.getBits() == 1))
    return fail("a result of " + Twine(New.getBits()) +
                " bits does not go into a register of " + Twine(Bits));

  const bool IsSingle = (Current->Meaning->Flags & Opcode::Arithmetic) &&
                        New.isFloat() && New.getBits() == 32;
  New = New.asBits();
  Results.emplace_back(
      O.Index, (IsSingle && !Facts.isLoose(O.Index) ? canonicalize(New) : New)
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

Value Emitter::getField(size_t Offset, unsigned Bits) {
  if (const auto Known = Fields.find(Offset); Known != Fields.end())
    return Known->second;
  llvm::Type *T = B.getIntNTy(Bits);
  llvm::Value *Address = Entry.CreateIntToPtr(
      Entry.CreateAdd(F.getArg(0), B.getInt64(Offset)), getPointerTo(T));
  return Fields.emplace(Offset, wrap(Entry.CreateLoad(T, Address)))
      .first->second;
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
    return getScratch() + std::exchange(Used, Used + Bits / 8 * V.Width);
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
  for (size_t I = 0; I < std::min<size_t>(Inputs.size(), Lanes::MaxValues); ++I)
    store(spread(Inputs[I].asBits().resize(64)), GetRow(I));
  store(wrap(F.getArg(0)), Frame + offsetof(Lanes, Block));
  store(scalar(reinterpret_cast<uintptr_t>(Current)),
        Frame + offsetof(Lanes, Origin));
  store(scalar(Option), Frame + offsetof(Lanes, Option));
  store(Warp.resize(32), Frame + offsetof(Lanes, Warp));
  store(IsScalar ? scalar(1, 32) : Mask.resize(32),
        Frame + offsetof(Lanes, Mask));
  auto *Signature = llvm::FunctionType::get(
      B.getVoidTy(), {getPointerTo(B.getInt8Ty())}, false);
  B.CreateCall(
      Signature,
      pointer(scalar(reinterpret_cast<uintptr_t>(Function)), Signature),
      {pointer(Frame, B.getInt8Ty())});

  Values Outputs;
  for (size_t I = 0; I < ResultCount; ++I)
    Outputs.push_back(
        load(IsScalar ? B.getInt64Ty() : vectorOf(B.getInt64Ty()), GetRow(I)));
  return Outputs;
}

void Emitter::returnIfFailed() {
  branch(
      load(B.getInt32Ty(),
           wrap(F.getArg(0)) + offsetof(BlockState, HasFailed)) == 0,
      [] { return Values(); },
      [&] {
        B.CreateRetVoid();
        B.SetInsertPoint(addBlock());
        return Values();
      });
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
