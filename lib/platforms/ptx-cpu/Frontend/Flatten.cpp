//===- Flatten.cpp - Expanding a kernel's statements ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Uses.h"
#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

/// For a plain `ld.param` or `st.param` at the start of a name, which of its
/// operands is the address.
static std::optional<size_t> findWholeParameter(const ptx::Instruction &I) {
  const size_t Index = I.Opcode == "ld";
  if ((I.Opcode != "ld" && I.Opcode != "st") || I.Operands.size() != 2 ||
      I.Modifiers.size() != 2 ||
      ptx::parseSpace(I.Modifiers[0]) != ptx::Space::Parameter)
    return std::nullopt;
  const ptx::Operand &Address = I.Operands[Index];
  if (Address.Kind != ptx::Operand::Address || Address.Parts.size() != 1 ||
      Address.Parts[0].Kind != ptx::Operand::Name || Address.Parts[0].Bits ||
      !Address.Parts[0].Parts.empty())
    return std::nullopt;
  return Index;
}

/// Moves the names that \p O uses from \p Unused to \p Used.
static void collectNames(const ptx::Operand &O, llvm::StringSet<> &Unused,
                         llvm::StringSet<> &Used) {
  if (O.Kind == ptx::Operand::Name && Unused.erase(O.Text))
    Used.insert(O.Text);
  for (const ptx::Operand &Part : O.Parts)
    collectNames(Part, Unused, Used);
}

/// The declarations that a kernel's instructions find, in their order.
static std::vector<const ptx::Variable *>
listParameters(const Symbols::Function &Kernel) {
  std::vector<const ptx::Variable *> List;
  if (!Kernel.Declaration->HasParametersInBody) {
    for (const ptx::Variable &V : Kernel.Declaration->Parameters)
      List.push_back(&V);
    return List;
  }
  for (const ptx::Scope &Scope : Kernel.Body.Scopes)
    for (const ptx::Variable &V : Scope.Variables)
      if (V.Where == ptx::Space::Parameter)
        List.push_back(&V);
  llvm::sort(List, [](const ptx::Variable *A, const ptx::Variable *B) {
    return A->Name.data() < B->Name.data();
  });
  return List;
}

Flattener::Instance::Instance(const Symbols::Function &F)
    : F(F), Names(F.Body.Scopes.size()) {
  llvm::StringSet<> Parameters;
  auto Add = [&](llvm::ArrayRef<ptx::Variable> Variables) {
    for (const ptx::Variable &V : Variables)
      if (V.Where == ptx::Space::Parameter)
        Parameters.insert(V.Name);
  };
  // A kernel's own are in memory whatever is done with them.
  if (!F.Declaration->IsEntry)
    Add(F.Declaration->Parameters);
  Add(F.Declaration->Results);
  for (const ptx::Scope &Scope : F.Body.Scopes)
    Add(Scope.Variables);
  for (const ptx::Instruction &I : F.Body.Instructions)
    if (!Parameters.empty() && I.Opcode != "call" && !findWholeParameter(I))
      for (const ptx::Operand &O : I.Operands)
        collectNames(O, Parameters, InMemory);
}

bool Flattener::Instance::isInRegister(const ptx::Variable &V) const {
  return V.Where == ptx::Space::Parameter && !V.NameCount &&
         V.Extents.empty() && V.VectorWidth == 1 && V.getBytes() <= 8 &&
         !InMemory.contains(V.Name);
}

Flattener::Flattener(const Symbols &Module, Program &P,
                     const Symbols::Function &Root,
                     llvm::ArrayRef<const Symbols::Function *> Pointees)
    : Module(Module), P(P), RootName(Root.Declaration->Name),
      Pointees(Pointees), B(P) {
  ReservedShared.Where = ptx::Space::Shared;
  ReservedShared.Element = {ptx::Type::Bits, 8};
  ReservedShared.Alignment = 16;
  ReservedShared.Extents = {1024};
  if (Module.hasThreadVariables()) {
    std::vector<const ptx::Function *> Roots = {Root.Declaration};
    for (const Symbols::Function *F : Pointees)
      Roots.push_back(F->Declaration);
    const ptx::Uses Used = ptx::findUses(Module.getModule(), Roots);
    for (const ptx::Variable *V : Used.Variables)
      if (isThreadVariable(*V))
        ThreadVariables.insert(V);
  }

  P.Lines = &Module.getModule().Lines;
  P.ConstantBank = Module.getConstantBank();
  B.Text = RootName;
  B.Frame = B.addRegister(64);
  for (const Operand &Frame : {B.Frame, B.getRegister(Program::FramePointer)})
    B.add("mov", {".u64"}, {Frame, ProgramBuilder::getSpecial("%se_frame")});
}

Expected<Program>
Flattener::run(const Symbols &Module, const Symbols::Function &Kernel,
               llvm::ArrayRef<const Symbols::Function *> Pointees) {
  if (Error E = Module.getFaults().check(Kernel.Declaration))
    return E;
  // ptxas lays shared variables out as they are declared, and MLIR's code
  // counts on that for the alignment of tensor copies. Only flattening tells
  // which of them a kernel uses, and that places each at its first use.
  auto IsDeclaredBefore = [](const ptx::Variable *A, const ptx::Variable *B) {
    return std::less<>()(A->Name.data(), B->Name.data());
  };
  std::vector<const ptx::Variable *> Shared;
  Expected<Program> P = flatten(Module, Kernel, Pointees, Shared);
  if (!P || llvm::is_sorted(Shared, IsDeclaredBefore))
    return P;
  llvm::sort(Shared, IsDeclaredBefore);
  return flatten(Module, Kernel, Pointees, Shared);
}

Expected<Program>
Flattener::flatten(const Symbols &Module, const Symbols::Function &Kernel,
                   llvm::ArrayRef<const Symbols::Function *> Pointees,
                   std::vector<const ptx::Variable *> &Shared) {
  Program P;
  Flattener Self(Module, P, Kernel, Pointees);
  for (const ptx::Variable *V : Shared)
    Self.placeInMemory(*V);
  Instance In(Kernel);
  Self.KernelCopy = &In;
  for (const ptx::Variable *V : listParameters(Kernel)) {
    P.ParameterOffsets.push_back(append(P.ParameterBytes, *V));
    Operand &Address = In.Places[{V, 0}] =
        ProgramBuilder::getSpecial("%se_parameters")
            .plus(P.ParameterOffsets.back());
    Address.Home = ptx::Space::Parameter;
  }
  Self.expand(In);
  if (Error E = Self.finish())
    return E;
  Shared.clear();
  for (const auto &[V, Offset] : Self.SharedOffsets)
    if (V != &Self.ReservedShared)
      Shared.push_back(V);
  return P;
}

Expected<Program> Flattener::runAlone(const Symbols &Module,
                                      const Symbols::Function &F) {
  Program P;
  Flattener Self(Module, P, F, {});
  Instance Caller(F);
  Self.KernelCopy = &Caller;
  Arguments Given;
  Given.ResultCount = F.Declaration->Results.size();
  Given.Places.assign(Given.ResultCount + F.Declaration->Parameters.size(),
                      {Self.B.getFrameAddress(0), 0});
  Self.callSubroutine(F, Given);
  Self.B.exit();
  if (Error E = Self.finish())
    return E;
  return P;
}

Error Flattener::finish() {
  const uint64_t KernelFrameBytes = FrameBytes;
  expandSubroutines();

  B.Text = RootName;
  P.DynamicSharedOffset = llvm::alignTo(P.StaticSharedBytes, SharedAlignment);
  P.LocalBytes = llvm::alignTo(KernelFrameBytes, FrameAlignment);
  if (P.AllocaBytes)
    initializeStackTop();
  if (P.StackBytes) {
    const uint64_t Least = LinkageBytes + SpareStackBytes,
                   Room = MaxLocalBytes -
                          std::min(P.LocalBytes + P.AllocaBytes, MaxLocalBytes);
    P.StackBytes = std::max(std::min(P.StackBytes + Least, Room), Least);
  }
  P.StackBytes = llvm::alignTo(P.StackBytes + P.AllocaBytes, FrameAlignment);
  P.LocalBytes += P.StackBytes;
  if (P.LocalBytes > MaxLocalBytes)
    B.fail(ErrorKind::CompileFailure,
           "its " + Twine(P.LocalBytes) +
               " bytes of local memory exceed the limit of " +
               Twine(MaxLocalBytes));
  if (Error E = B.hasFailed() ? B.takeError() : orderBlocks(P))
    return E;
  markWaitingLoops(P);
  return Error::success();
}

void Flattener::jumpIfEqual(const Operand &Value, uint64_t Constant,
                            unsigned Target) {
  const Operand IsEqual = B.addRegister(1);
  B.add("setp", {".eq", ".b32"},
        {IsEqual, Value, Operand::makeInteger(Constant)});
  B.jumpIf(IsEqual, Target);
}

std::vector<std::pair<size_t, unsigned>> Flattener::addTargets(Instance &In) {
  std::vector<const ptx::Label *> Labels;
  for (const ptx::Scope &Scope : In.F.Body.Scopes)
    for (const ptx::Label &L : Scope.Labels)
      Labels.push_back(&L);
  llvm::sort(Labels, [](const ptx::Label *Left, const ptx::Label *Right) {
    return std::pair(Left->Position, Left->Name.data()) <
           std::pair(Right->Position, Right->Name.data());
  });
  // Loops with one first block are one loop, and a wait must stay apart from a
  // loop that begins with it.
  const std::vector<ptx::Instruction> &Statements = In.F.Body.Instructions;
  auto IsWait = [&](size_t Position) {
    return Position < Statements.size() &&
           (getOpcodeFlags(Statements[Position].Opcode).value_or(0) &
            Opcode::TestsPhase);
  };
  std::vector<std::pair<size_t, unsigned>> Starts;
  for (const ptx::Label *L : Labels) {
    if (Starts.empty() || Starts.back().first != L->Position ||
        IsWait(L->Position))
      Starts.emplace_back(L->Position, B.addBlock());
    In.Targets[L] = Starts.back().second;
  }
  return Starts;
}

void Flattener::expand(Instance &In) {
  BeingExpanded.push_back(&In.F);
  declare(In);
  const std::vector<std::pair<size_t, unsigned>> Starts = addTargets(In);
  const std::vector<ptx::Instruction> &Statements = In.F.Body.Instructions;

  // What a function takes with `alloca` is freed as it returns.
  const std::optional<unsigned> Return = In.Return;
  std::optional<Operand> CallersTop;
  if (Return && llvm::any_of(Statements, usesAlloca)) {
    CallersTop = loadStackTop();
    In.Return = B.addBlock();
  }

  auto Next = Starts.begin();
  for (size_t Position = 0; !B.hasFailed(); ++Position) {
    for (; Next != Starts.end() && Next->first == Position; ++Next)
      B.fallInto(Next->second);
    if (Position == Statements.size())
      break;
    const ptx::Instruction &I = Statements[Position];
    In.Scope = I.Scope;
    B.Text = {
        I.Opcode.data(),
        size_t((I.Modifiers.empty() ? I.Opcode : I.Modifiers.back()).end() -
               I.Opcode.data())};
    if (I.Guard.Text.empty()) {
      addStatement(In, I);
    } else if (I.Opcode == "bra" && I.Operands.size() == 1) {
      B.jumpIf(resolve(In, I.Guard), getTarget(In, I.Operands[0].Text));
    } else {
      Operand IsSkipped = resolve(In, I.Guard);
      IsSkipped.IsNegated ^= true;
      const unsigned After = B.addBlock();
      B.jumpIf(IsSkipped, After);
      addStatement(In, I);
      B.fallInto(After);
    }
  }
  In.Return ? B.jump(*In.Return) : B.exit();
  if (CallersTop) {
    B.setBlock(*std::exchange(In.Return, Return));
    storeStackTop(*CallersTop);
    B.jump(*Return);
  }
  BeingExpanded.pop_back();
}

/// Makes a move of an access to a parameter that is in a register.
bool Flattener::moveParameter(Instance &In, const ptx::Instruction &I) {
  const std::optional<size_t> Index = findWholeParameter(I);
  const ptx::Variable *V =
      Index ? lookUp(In, I.Operands[*Index].Parts[0].Text).first.Variable
            : nullptr;
  if (!V || !In.isInRegister(*V) || place(In, *V).Home != ptx::Space::Generic)
    return false;
  B.add("mov", I.Modifiers[1],
        {resolve(In, I.Operands[0]), resolve(In, I.Operands[1])});
  return true;
}

void Flattener::branchIndirectly(Instance &In, const ptx::Instruction &I) {
  const ptx::Label *List = lookUp(In, I.Operands[1].Text).first.Label;
  if (!List)
    return B.fail(ErrorKind::CompileFailure, "expected a list of targets");
  uint64_t Index = 0;
  // The first label that is missing ends a range, however long it claims to be.
  for (const ptx::LabelRange &Range : List->Targets)
    for (uint64_t N = 0; N < Range.Count.value_or(1) && !B.hasFailed(); ++N)
      jumpIfEqual(resolve(In, I.Operands[0]), Index++,
                  getTarget(In, Range.Name.str() +
                                    (Range.Count ? std::to_string(N) : "")));
  B.add("%lost", {}, {});
  B.exit();
}

void Flattener::addStatement(Instance &In, const ptx::Instruction &I) {
  // Such names stand for this platform's own steps.
  if (I.Opcode[0] == '%')
    return B.fail(ErrorKind::CompileFailure, "expected an instruction");
  if (moveParameter(In, I))
    return;
  if (I.Opcode == "bra" && I.Operands.size() == 1)
    return B.jump(getTarget(In, I.Operands[0].Text));
  if (I.Opcode == "ret" && In.Return)
    return B.jump(*In.Return);
  if (I.Opcode == "ret" || I.Opcode == "exit")
    return B.exit();
  if (I.Opcode == "call")
    return addCall(In, I);
  if (I.Opcode == "brx" && I.Operands.size() == 2)
    return branchIndirectly(In, I);
  if (usesAlloca(I))
    return addAllocaStatement(In, I);

  // An instruction that is not known may have operands that are not either.
  std::vector<Operand> Operands;
  Operands.reserve(I.Operands.size());
  if (const std::optional<unsigned> Flags = getOpcodeFlags(I.Opcode);
      Flags || I.Opcode == "bar")
    for (const ptx::Operand &O : I.Operands)
      Operands.push_back(Flags.value_or(0) & Opcode::Selects
                             ? resolveSelection(In, O)
                             : resolve(In, O));
  B.add(I.Opcode, I.Modifiers, std::move(Operands));
  if (I.Opcode == "trap")
    B.exit();
}

} // namespace streamexecutor::ptxcpu
