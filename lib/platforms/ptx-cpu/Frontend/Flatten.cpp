//===- Flatten.cpp - Resolving a kernel's names and branches --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Uses.h"
#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

static bool isInFrame(const ptx::Variable &V) {
  return V.Where == ptx::Space::Local || V.Where == ptx::Space::Parameter;
}

/// Returns the offset of \p V, which it adds to an area.
static uint64_t append(uint64_t &AreaBytes, const ptx::Variable &V) {
  const uint64_t Offset = llvm::alignTo(AreaBytes, V.Alignment);
  AreaBytes = std::min(llvm::SaturatingAdd(Offset, V.getTotalBytes()),
                       ptx::MaxVariableBytes);
  return Offset;
}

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

void Flattener::declare(Instance &In) {
  auto Declare = [&](unsigned Scope, llvm::ArrayRef<ptx::Variable> Variables) {
    for (const ptx::Variable &V : Variables) {
      In.Names[Scope][V.NameCount ? V.Name.str() + '<' : V.Name.str()]
          .Variable = &V;
      // All of a frame must lie below those of its callees.
      if (isInFrame(V))
        place(In, V);
    }
  };
  for (const ptx::Variable *V : ThreadVariables)
    Declare(0, *V);
  Declare(0, In.F.Declaration->Results);
  if (!In.F.Declaration->HasParametersInBody)
    Declare(0, In.F.Declaration->Parameters);
  for (unsigned Scope = 0; Scope < In.Names.size(); ++Scope) {
    Declare(Scope, In.F.Body.Scopes[Scope].Variables);
    for (const ptx::Label &L : In.F.Body.Scopes[Scope].Labels)
      In.Names[Scope][L.Name].Label = &L;
  }
}

std::pair<Flattener::Instance::Name, uint64_t>
Flattener::lookUp(const Instance &In, StringRef Name) const {
  size_t FirstDigit = Name.size();
  while (FirstDigit && llvm::isDigit(Name[FirstDigit - 1]))
    --FirstDigit;
  // A declaration hides an outer one only from where it stands.
  std::pair<Instance::Name, uint64_t> Later;
  auto IsVisible = [&](const Instance::Name &Found, uint64_t Number) {
    if (!Found.Variable ||
        std::less<>()(Found.Variable->Name.data(), Name.data()))
      return true;
    Later = {Found, Number};
    return false;
  };
  for (unsigned Scope = In.Scope;; Scope = In.F.Body.Scopes[Scope].Parent) {
    if (const auto Found = In.Names[Scope].find(Name);
        Found != In.Names[Scope].end() && IsVisible(Found->second, 0))
      return {Found->second, 0};
    // A range's own name may end in digits.
    for (size_t Split =
             std::max(FirstDigit, std::max<size_t>(Name.size(), 20) - 20);
         Split < Name.size(); ++Split) {
      llvm::SmallString<32> Key = Name.take_front(Split);
      Key.push_back('<');
      const Instance::Name Range = In.Names[Scope].lookup(Key);
      if (uint64_t Number = 0;
          Range.Variable && !Name.drop_front(Split).getAsInteger(10, Number) &&
          Number < *Range.Variable->NameCount && IsVisible(Range, Number))
        return {Range, Number};
    }
    if (Scope == 0)
      break;
  }
  if (Module.getModule().findVariable(Name).Declaration ||
      Module.findFunction(Name))
    return {};
  return Later;
}

Operand Flattener::placeInMemory(const ptx::Variable &V) {
  if (isInFrame(V)) {
    FrameAlignment = std::max(FrameAlignment, V.Alignment);
    const uint64_t Offset = append(FrameTop, V);
    FrameBytes = std::max(FrameBytes, FrameTop);
    return B.getFrameAddress(Offset);
  }

  Operand Address;
  if (V.Where != ptx::Space::Shared) {
    const char *Memory = Module.getMemory(V);
    if (!Memory)
      B.fail(ErrorKind::Unsupported,
             "'" + V.Name + "' is not memory that this module defines");
    Address = B.getAddress(Memory);
  } else if (V.IsExtern) {
    SharedAlignment = std::max(SharedAlignment, V.Alignment);
    Address = ProgramBuilder::getSpecial("%se_dynamic_shared");
  } else {
    if (!SharedOffsets.count(&V))
      SharedOffsets[&V] = append(P.StaticSharedBytes, V);
    Address = ProgramBuilder::getSpecial("%se_shared").plus(SharedOffsets[&V]);
  }
  Address.Home = V.Where;
  return Address;
}

Operand Flattener::place(Instance &In, const ptx::Variable &V,
                         uint64_t Number) {
  if (&In != KernelCopy && ThreadVariables.count(&V))
    return place(*KernelCopy, V, Number);
  if (Number && V.Where != ptx::Space::Register)
    return place(In, V).plus(Number * V.getPitch());
  // Its address is loaded anew at each use.
  if (V.isLasting())
    return placeInMemory(V);
  // Nearly all are these, which need less room than an Operand.
  if (V.NameCount && V.VectorWidth == 1 && V.Extents.empty() &&
      V.Where == ptx::Space::Register &&
      (V.Element.getBits() >= 8 || V.Element.Kind == ptx::Type::Predicate)) {
    unsigned &Index = In.RangeRegisters[{&V, Number}];
    if (!Index)
      Index = B.addRegister(V.Element.getBits()).Index;
    return B.getRegister(Index);
  }
  Operand &Place = In.Places[{&V, Number}];
  if (Place.Kind != Operand::Sink)
    return Place;
  if (In.isInRegister(V))
    return Place = B.addRegister(V.getBytes() * 8);
  if (V.Where != ptx::Space::Register)
    return Place = placeInMemory(V);
  if (!V.Extents.empty() ||
      (V.Element.getBits() < 8 && V.Element.Kind != ptx::Type::Predicate))
    B.fail(ErrorKind::Unsupported,
           "'" + V.Name + "' is not a register that ptx-cpu has");
  if (V.VectorWidth == 1)
    return Place = B.addRegister(V.Element.getBits());
  Place.Kind = Operand::Vector;
  while (Place.Parts.size() < V.VectorWidth)
    Place.Parts.push_back(B.addRegister(V.Element.getBits()));
  return Place;
}

Operand Flattener::resolveName(Instance &In, const ptx::Operand &O) {
  const auto [Local, LocalNumber] = lookUp(In, O.Text);
  const auto [V, Number] = Local.Variable
                               ? ptx::NamedVariable{Local.Variable, LocalNumber}
                               : Module.getModule().findVariable(O.Text);
  if (!V) {
    if (const Symbols::Function *F = Module.findFunction(O.Text))
      return Operand::makeInteger(F->Address);
    if (StringRef Part = O.Text; Part.consume_front("%reserved_smem_offset_"))
      return placeInMemory(ReservedShared)
          .plus(Part == "end" || Part == "cap" ? ReservedShared.getBytes() : 0);
    Operand Special =
        O.Selector.empty() ? ProgramBuilder::getSpecial(O.Text) : Operand();
    if (findSpecialRegister((O.Text + ".x").str())) {
      Special.Kind = Operand::Vector;
      for (const char *Selector : {".x", ".y", ".z"})
        Special.Parts.push_back(
            ProgramBuilder::getSpecial((O.Text + Selector).str()));
      Special.Parts.push_back(Operand::makeInteger(0));
      return select(Special, O);
    }
    if (Special.Kind == Operand::Sink && O.Text != "_")
      B.fail(ErrorKind::CompileFailure,
             "'" + O.Text + O.Selector +
                 "' is not declared, and is no special register of ptx-cpu");
    return Special;
  }

  Operand Place = place(In, *V, Number);
  if (!O.Parts.empty() && O.Parts[0].Kind == ptx::Operand::Integer)
    return Place.plus(O.Parts[0].Bits * V->Element.getBytes() * V->VectorWidth);
  if (!O.Parts.empty()) {
    Operand Element = B.addRegister(64);
    B.add(
        "mad", {".wide", ".s32"},
        {Element, resolve(In, O.Parts[0]),
         Operand::makeInteger(uint64_t(V->Element.getBytes()) * V->VectorWidth),
         Place});
    Element.Home = Place.Home;
    return Element;
  }
  if (O.Selector.empty())
    return Place;
  return select(Place, O);
}

Operand Flattener::select(const Operand &Place, const ptx::Operand &O) {
  if (O.Selector.empty())
    return Place;
  const size_t Selected = O.Selector.size() == 2
                              ? StringRef("xyzwrgba").find(O.Selector[1])
                              : StringRef::npos;
  if (Selected != StringRef::npos && Selected % 4 < Place.Parts.size())
    return Place.Parts[Selected % 4];
  B.fail(ErrorKind::Unsupported,
         "'" + O.Text + "' has no part '" + O.Selector + "'");
  return {};
}

Operand Flattener::resolveSelection(Instance &In, ptx::Operand O) {
  Selection Selected;
  if (const StringRef Digits = O.Selector.substr(2); !Digits.empty()) {
    Selected.Bits = O.Selector[1] == 'b' ? 8 : O.Selector[1] == 'h' ? 16 : 0;
    Selected.Count = Digits.size();
    if (Selected.Bits && Digits.size() <= 4 &&
        !Digits.getAsInteger(16, Selected.Digits))
      O.Selector = {};
  }
  const bool IsMinus = std::exchange(O.IsMinus, false);
  Operand Result = resolve(In, O);
  Result.Selected = Selected;
  Result.IsMinus = IsMinus;
  return Result;
}

Operand Flattener::resolve(Instance &In, const ptx::Operand &O) {
  Operand Result;
  if (O.Kind <= ptx::Operand::Single) {
    Result.Kind = getConstantKind(O);
    Result.Bits = O.Bits;
  } else if (O.Kind == ptx::Operand::Name && !O.IsMinus) {
    Result = resolveName(In, O);
    Result.Bits += O.Bits;
    Result.IsNegated = O.IsNegated;
  } else if (O.Kind == ptx::Operand::Address && O.Parts.size() == 1) {
    Result = resolve(In, O.Parts[0]);
    Result.IsAddress = true;
  } else if (O.Kind == ptx::Operand::Address) {
    Result.Kind = Operand::Vector;
    Result.IsAddress = true;
    for (const ptx::Operand &Part : O.Parts) {
      const Operand Resolved = resolve(In, Part);
      llvm::append_range(Result.Parts, Resolved.getElements());
    }
  } else if (O.Kind == ptx::Operand::Vector || O.Kind == ptx::Operand::Pair ||
             O.Kind == ptx::Operand::List) {
    Result.Kind = Operand::Vector;
    Result.Parts.reserve(O.Parts.size());
    for (const ptx::Operand &Part : O.Parts)
      Result.Parts.push_back(resolve(In, Part));
    if (Result.Parts.size() == 1)
      return Result.Parts[0];
  } else {
    B.fail(ErrorKind::Unsupported,
           "ptx-cpu does not have this kind of operand");
  }
  return Result;
}

unsigned Flattener::getTarget(Instance &In, StringRef Name) {
  if (const ptx::Label *Found = lookUp(In, Name).first.Label)
    return In.Targets[Found];
  B.fail(ErrorKind::CompileFailure, "there is no label '" + Name + "'");
  return B.getBlock();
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
