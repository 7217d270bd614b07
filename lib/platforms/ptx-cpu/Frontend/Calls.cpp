//===- Calls.cpp - Inlining calls, or giving them a stack -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A subroutine's caller leaves, just below its own frame, the number of the
/// call and then the results and the arguments. The subroutine makes its frame
/// below those, and keeps there the registers that a call of itself would
/// spoil. A routine's frame is the same, but the host keeps its registers and
/// its way back.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

/// Past these, a call is not inlined, which keeps a program's size linear.
constexpr size_t MaxInlinedInstructions = 20000;
constexpr size_t MaxInlineDepth = 32;
/// A longer function is a routine if it can be one.
constexpr uint64_t MaxInlinedRoutineSize = 200;

static std::vector<const ptx::Variable *>
listFormals(const Symbols::Function &F) {
  std::vector<const ptx::Variable *> Formals;
  for (const auto *List : {&F.Declaration->Results, &F.Declaration->Parameters})
    for (const ptx::Variable &V : *List)
      Formals.push_back(&V);
  return Formals;
}

/// A subroutine is given the address of such a parameter, in place of a copy.
static bool isUnsized(const ptx::Variable &V) {
  return V.Where == ptx::Space::Parameter && !V.getBytes();
}

static uint64_t getPassedBytes(const ptx::Variable &V) {
  return isUnsized(V) ? sizeof(uint64_t) : V.getBytes();
}

/// Each formal's distance below the caller's frame, and last that of the call's
/// number.
static std::vector<uint64_t> layOutLinkage(const Symbols::Function &F) {
  std::vector<uint64_t> Depths;
  uint64_t Depth = 0;
  for (const ptx::Variable *V : listFormals(F))
    Depths.push_back(Depth += llvm::alignTo(getPassedBytes(*V), 16));
  Depths.push_back(Depth + 16);
  return Depths;
}

void Flattener::addCall(Instance &In, const ptx::Instruction &I) {
  llvm::ArrayRef<ptx::Operand> Rest = I.Operands;
  Arguments Given;
  auto TakeList = [&] {
    if (Rest.empty() || Rest[0].Kind == ptx::Operand::Name)
      return;
    // A list of one constant reads as that constant.
    for (const ptx::Operand &O :
         Rest[0].Kind == ptx::Operand::List
             ? llvm::ArrayRef<ptx::Operand>(Rest[0].Parts)
             : Rest.take_front()) {
      const ptx::Variable *V = O.Kind == ptx::Operand::Name
                                   ? lookUp(In, O.Text).first.Variable
                                   : nullptr;
      Given.Places.emplace_back(
          resolve(In, O),
          V && V->Where != ptx::Space::Register ? V->getBytes() : 0);
    }
    Rest = Rest.drop_front();
  };
  TakeList();
  Given.ResultCount = Given.Places.size();
  if (Rest.empty() || Rest[0].Kind != ptx::Operand::Name)
    return B.fail(ErrorKind::CompileFailure, "expected a function");
  const ptx::Operand &Callee = Rest[0];
  Rest = Rest.drop_front();
  TakeList();

  if (!Rest.empty() && Rest.back().Kind == ptx::Operand::Name)
    return callIndirectly(resolve(In, Callee), Given);
  const Symbols::Function *F = Module.findFunction(Callee.Text);
  if (!F)
    return B.fail(ErrorKind::CompileFailure,
                  "there is no function '" + Callee.Text + "'");
  if (const std::optional<Arguments> Matched = match(*F, Given))
    return callDirectly(*F, *Matched);
  B.fail(ErrorKind::CompileFailure,
         "the arguments do not match '" + Callee.Text + "'");
}

std::optional<Flattener::Arguments> Flattener::match(const Symbols::Function &F,
                                                     Arguments Given) const {
  const std::vector<const ptx::Variable *> Formals = listFormals(F);
  // A last parameter that is unsized may be left out.
  if (Given.Places.size() + 1 == Formals.size() && isUnsized(*Formals.back()))
    Given.Places.emplace_back(B.getFrameAddress(0), 0);
  if (!F.Declaration->IsEntry &&
      F.Declaration->Results.size() == Given.ResultCount &&
      std::equal(Formals.begin(), Formals.end(), Given.Places.begin(),
                 Given.Places.end(),
                 [](const ptx::Variable *V, const auto &Actual) {
                   if (isUnsized(*V))
                     return Actual.first.Home == ptx::Space::Local;
                   return !Actual.second || Actual.second == V->getBytes();
                 }))
    return Given;
  return std::nullopt;
}

void Flattener::callIndirectly(const Operand &Pointer, const Arguments &Given) {
  const unsigned After = B.addBlock();
  for (const Symbols::Function *F : Pointees) {
    const std::optional<Arguments> Matched = match(*F, Given);
    if (!Matched)
      continue;
    const unsigned Call = B.addBlock();
    jumpIfEqual(Pointer, F->Address, Call);
    const unsigned Next = B.getBlock();
    B.setBlock(Call);
    callSubroutine(*F, *Matched);
    B.jump(After);
    B.setBlock(Next);
  }
  B.add("%lost", {}, {});
  B.setBlock(After);
}

/// In a subroutine, the lanes' frames may lie at different depths.
bool Flattener::canCallRoutine(const Symbols::Function &F) const {
  return !F.MayPause && ThreadVariables.empty() &&
         (!Outermost || Outermost->Entry);
}

void Flattener::callDirectly(const Symbols::Function &F,
                             const Arguments &Given) {
  if (F.Declaration->Body.empty())
    return callLibrary(F, Given);
  if ((F.Size > MaxInlinedRoutineSize && canCallRoutine(F)) ||
      llvm::is_contained(BeingExpanded, &F) || SubroutineOf.count(&F) ||
      BeingExpanded.size() > MaxInlineDepth ||
      P.Blocks.size() + B.getInstructionCount() > MaxInlinedInstructions)
    return callSubroutine(F, Given);
  callInline(F, Given);
}

void Flattener::callLibrary(const Symbols::Function &F,
                            const Arguments &Given) {
  const std::string Name = '%' + F.Declaration->Name.str();
  static constexpr const char *Library[] = {"%vprintf", "%__assertfail",
                                            "%malloc", "%free"};
  if (!llvm::is_contained(Library, Name))
    return B.fail(ErrorKind::Unsupported,
                  "'" + F.Declaration->Name +
                      "' is not defined, here or by ptx-cpu");
  const std::vector<const ptx::Variable *> Formals = listFormals(F);
  std::vector<Operand> Values;
  for (size_t I = 0; I < Formals.size(); ++I) {
    Values.push_back(B.addRegister(64));
    if (I >= Given.ResultCount)
      B.copy(Values[I], Given.Places[I].first, Formals[I]->getBytes());
  }
  B.add(Name, {}, Values);
  for (size_t I = 0; I < Given.ResultCount; ++I)
    B.copy(Given.Places[I].first, Values[I], Formals[I]->getBytes());
}

void Flattener::callInline(const Symbols::Function &F, const Arguments &Given) {
  Instance Callee(F);
  Callee.Return = B.addBlock();
  const uint64_t CallerTop = FrameTop;
  const std::vector<const ptx::Variable *> Formals = listFormals(F);
  auto IsShared = [&](size_t I) {
    return Formals[I]->Where == ptx::Space::Parameter &&
           !Callee.isInRegister(*Formals[I]) &&
           Given.Places[I].first.Home == ptx::Space::Local;
  };
  for (size_t I = 0; I < Formals.size(); ++I)
    if (IsShared(I))
      Callee.Places[{Formals[I], 0}] = Given.Places[I].first;
    else if (I >= Given.ResultCount)
      B.copy(place(Callee, *Formals[I]), Given.Places[I].first,
             Formals[I]->getBytes());

  const llvm::StringRef Call = B.Text;
  expand(Callee);
  B.Text = Call;
  B.setBlock(*Callee.Return);
  for (size_t I = 0; I < Given.ResultCount; ++I)
    if (!IsShared(I))
      B.copy(Given.Places[I].first, place(Callee, *Formals[I]),
             Formals[I]->getBytes());
  FrameTop = CallerTop;
}

void Flattener::callSubroutine(const Symbols::Function &F,
                               const Arguments &Given) {
  const bool IsRoutine = canCallRoutine(F);
  Subroutine *&S = (IsRoutine ? RoutineOf : SubroutineOf)[&F];
  if (!S) {
    S = &Subroutines.emplace_back(F);
    S->Prologue = B.addBlock();
    S->Frame =
        IsRoutine ? B.addRegister(64) : B.getRegister(Program::FramePointer);
    P.HasSubroutines |= !IsRoutine;
    if (IsRoutine) {
      S->Entry = P.Entries.size();
      P.Entries.push_back(S->Prologue);
    }
  }
  const std::vector<const ptx::Variable *> Formals = listFormals(F);
  const std::vector<uint64_t> Depths = layOutLinkage(F);
  LinkageBytes = std::max(LinkageBytes, Depths.back());

  for (size_t I = Given.ResultCount; I < Formals.size(); ++I) {
    Operand From = Given.Places[I].first;
    if (isUnsized(*Formals[I])) {
      From = B.addRegister(64);
      B.add("mov", {".u64"}, {From, Given.Places[I].first});
    }
    B.copy(B.getFrameAddress(-Depths[I]), From, getPassedBytes(*Formals[I]));
  }
  if (IsRoutine) {
    B.add(F.Polls ? "%pollingcall" : "%call", {},
          {Operand::makeInteger(S->Entry), B.Frame});
  } else {
    B.copy(B.getFrameAddress(-Depths.back()),
           Operand::makeInteger(S->Continuations.size()), 4);
    B.jump(S->Prologue);
    S->Continuations.push_back(B.getBlock());
  }
  for (size_t I = 0; I < Given.ResultCount; ++I)
    B.copy(Given.Places[I].first, B.getFrameAddress(-Depths[I]),
           Formals[I]->getBytes());
}

void Flattener::expandSubroutines() {
  // The list grows meanwhile.
  for (Subroutine &S : Subroutines) {
    Outermost = &S;
    B.Frame = S.Frame;
    FrameTop = FrameBytes = 0;
    S.Blocks.first = P.Blocks.size();
    S.Registers.first = P.RegisterBits.size();
    for (const ptx::Variable *V : listFormals(S.Copy.F)) {
      if (isUnsized(*V))
        (S.Copy.Places[{V, 0}] = B.addRegister(64)).Home = ptx::Space::Local;
      place(S.Copy, *V);
    }
    S.Copy.Return = B.addBlock();
    B.setBlock(S.Body = B.addBlock());
    expand(S.Copy);
    S.Blocks.second = P.Blocks.size();
    S.Registers.second = P.RegisterBits.size();
    S.FrameBytes = FrameBytes;
  }
  for (Subroutine &S : Subroutines)
    addPrologueAndEpilogue(S);
}

/// A register that some block reads before it writes it may live across a call.
std::vector<unsigned>
Flattener::findRegistersToSave(const Subroutine &S) const {
  std::vector<bool> IsExposed(S.Registers.second);
  for (unsigned Index = S.Blocks.first; Index < S.Blocks.second; ++Index) {
    llvm::DenseSet<unsigned> Written;
    auto Read = [&](unsigned R) {
      IsExposed[R] = IsExposed[R] || !Written.contains(R);
    };
    for (const Instruction &I : P.Blocks[Index].Instructions) {
      llvm::for_each(I.Uses, Read);
      Written.insert(I.Defs.begin(), I.Defs.end());
    }
    Read(P.Blocks[Index].Condition.Index);
  }
  for (const ptx::Variable &V : S.Copy.F.Declaration->Results)
    IsExposed[S.Copy.Places.lookup({&V, 0}).Index] = true;

  std::vector<unsigned> Saved;
  for (unsigned R = S.Registers.first; R < S.Registers.second; ++R)
    if (IsExposed[R])
      Saved.push_back(R);
  return Saved;
}

void Flattener::addPrologueAndEpilogue(Subroutine &S) {
  B.Text = S.Copy.F.Declaration->Name;
  const std::vector<const ptx::Variable *> Formals = listFormals(S.Copy.F);
  const size_t ResultCount = S.Copy.F.Declaration->Results.size();
  const std::vector<uint64_t> Depths = layOutLinkage(S.Copy.F);
  const std::vector<unsigned> Saved =
      S.Entry ? std::vector<unsigned>() : findRegistersToSave(S);
  const uint64_t SavedAt = llvm::alignTo(S.FrameBytes, 16);
  const uint64_t Bytes = llvm::alignTo(
      SavedAt + 16 * Saved.size() + Depths.back(), FrameAlignment);
  P.StackBytes += Bytes;
  const Operand Frame = B.Frame = S.Frame;
  auto GetLinked = [&](uint64_t Depth) {
    return B.getFrameAddress(Bytes - Depth);
  };
  auto CopySaved = [&](bool IsRestoring) {
    for (size_t I = 0; I < Saved.size(); ++I) {
      const Operand Slot = B.getFrameAddress(SavedAt + 16 * I),
                    Register = B.getRegister(Saved[I]);
      B.copy(IsRestoring ? Register : Slot, IsRestoring ? Slot : Register,
             llvm::divideCeil(P.RegisterBits[Saved[I]], 8));
    }
  };

  B.setBlock(S.Prologue);
  B.add("sub", {".u64"},
        {Frame,
         S.Entry ? ProgramBuilder::getSpecial("%se_caller_frame") : Frame,
         Operand::makeInteger(Bytes)});
  // Its own calls write below its frame before their checks are made.
  B.add("%checkstack", {}, {Frame.plus(-LinkageBytes)});
  CopySaved(/*IsRestoring=*/false);
  for (size_t I = ResultCount; I < Formals.size(); ++I) {
    Operand To = place(S.Copy, *Formals[I]);
    // The register itself is set, and not what it points to.
    if (isUnsized(*Formals[I]))
      To.Home = ptx::Space::Generic;
    B.copy(To, GetLinked(Depths[I]), getPassedBytes(*Formals[I]));
  }
  B.jump(S.Body);

  B.setBlock(*S.Copy.Return);
  for (size_t I = 0; I < ResultCount; ++I)
    B.copy(GetLinked(Depths[I]), place(S.Copy, *Formals[I]),
           Formals[I]->getBytes());
  if (S.Entry)
    return;
  CopySaved(/*IsRestoring=*/true);
  const Operand Number = B.addRegister(32);
  B.copy(Number, GetLinked(Depths.back()), 4);
  B.add("add", {".u64"}, {Frame, Frame, Operand::makeInteger(Bytes)});
  for (size_t I = 0; I < S.Continuations.size(); ++I)
    I + 1 == S.Continuations.size()
        ? B.jump(S.Continuations[I])
        : jumpIfEqual(Number, I, S.Continuations[I]);
}

} // namespace streamexecutor::ptxcpu
