//===- CallGraph.cpp - What a function does through its callees -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Symbols.h"
#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

namespace {

struct CallNode {
  /// Once for each call.
  std::vector<Symbols::Function *> Callers;
  size_t CallsLeft = 0;
  uint64_t Size = 0;
  bool MayLoop = false;
};

bool mayPause(const ptx::Instruction &I) {
  const unsigned Flags = getOpcodeFlags(I.Opcode).value_or(0);
  return I.Opcode == "bar" || I.Opcode == "barrier" || I.Opcode == "exit" ||
         (Flags & Opcode::Meets) ||
         ((Flags & Opcode::MayYield) &&
          llvm::is_contained(I.Modifiers, ".init")) ||
         ((Flags & Opcode::Collective) &&
          llvm::any_of(I.Modifiers, [](llvm::StringRef Modifier) {
            return Modifier.split("::").first == ".sync";
          }));
}

void countNames(const ptx::Operand &O, llvm::StringMap<unsigned> &Counts) {
  if (O.Kind == ptx::Operand::Name)
    ++Counts[O.Text];
  for (const ptx::Operand &Part : O.Parts)
    countNames(Part, Counts);
}

bool mayPoll(const ptx::Instruction &I) {
  const unsigned Flags = getOpcodeFlags(I.Opcode).value_or(0);
  return (Flags & Opcode::Polls) ||
         ((Flags & Opcode::Loads) &&
          llvm::any_of(I.Modifiers, [](llvm::StringRef Modifier) {
            const std::optional<Mod> M = parseModifier(Modifier.drop_front());
            return M && isStrongOrder(*M);
          }));
}

/// An atomic whose result nothing else names waits for nothing.
bool mayPoll(const ptx::Function &F, const ptx::Body &Body) {
  llvm::StringMap<unsigned> Counts;
  for (const ptx::Instruction &I : Body.Instructions) {
    if (!mayPoll(I))
      continue;
    if (I.Opcode != "atom" || I.Operands.empty() ||
        I.Operands[0].Kind != ptx::Operand::Name)
      return true;
    if (Counts.empty()) {
      for (const ptx::Variable &Result : F.Results)
        ++Counts[Result.Name];
      for (const ptx::Instruction &Other : Body.Instructions)
        for (const ptx::Operand &O : Other.Operands)
          countNames(O, Counts);
    }
    if (Counts[I.Operands[0].Text] > 1 && I.Operands[0].Text != "_")
      return true;
  }
  return false;
}

bool mayLoop(const ptx::Body &Body) {
  llvm::StringMap<size_t> Earliest;
  for (const ptx::Scope &Scope : Body.Scopes)
    for (const ptx::Label &L : Scope.Labels) {
      size_t &Position = Earliest.try_emplace(L.Name, L.Position).first->second;
      Position = std::min(Position, L.Position);
    }
  for (size_t Position = 0; Position < Body.Instructions.size(); ++Position)
    if (const ptx::Instruction &I = Body.Instructions[Position];
        I.Opcode == "brx" || (I.Opcode == "bra" && !I.Operands.empty() &&
                              Earliest.lookup(I.Operands[0].Text) <= Position))
      return true;
  return false;
}

} // namespace

void Symbols::summarizeFunctions() {
  // This one calls all that a pointer may hold, and every indirect call is to
  // it.
  Function Pointee;
  llvm::DenseMap<const Function *, CallNode> Nodes;
  auto AddCall = [&](Function &Caller, const Function *Callee) {
    Nodes[Callee ? Callee : &Pointee].Callers.push_back(&Caller);
    ++Nodes[&Caller].CallsLeft;
  };
  std::vector<Function *> All = {&Pointee};
  for (Function &F : Functions) {
    if (F.Declaration->IsEntry)
      continue;
    All.push_back(&F);
    Nodes[&F].Size = F.Body.Instructions.size();
    Nodes[&F].MayLoop = mayLoop(F.Body);
    F.Polls = mayPoll(*F.Declaration, F.Body);
    if (F.IsAddressTaken)
      AddCall(Pointee, &F);
    for (const ptx::Instruction &I : F.Body.Instructions) {
      F.MayPause |= mayPause(I);
      const auto Callee = llvm::find_if(I.Operands, [](const ptx::Operand &O) {
        return O.Kind == ptx::Operand::Name;
      });
      // Only an indirect call ends with the name of a prototype or a list.
      if (I.Opcode == "call" && Callee != I.Operands.end())
        AddCall(F, Callee + 1 != I.Operands.end() &&
                           I.Operands.back().Kind == ptx::Operand::Name
                       ? nullptr
                       : findFunction(Callee->Text));
    }
  }
  Nodes.try_emplace(&Pointee);

  for (std::vector<Function *> Work = All; !Work.empty();) {
    Function &F = *Work.back();
    Work.pop_back();
    F.MayPause |= F.Polls && Nodes[&F].MayLoop;
    for (Function *Caller : Nodes[&F].Callers)
      if ((F.MayPause && !Caller->MayPause) || (F.Polls && !Caller->Polls)) {
        Caller->MayPause |= F.MayPause;
        Caller->Polls |= F.Polls;
        Work.push_back(Caller);
      }
  }

  llvm::erase_if(All, [&](const Function *F) { return Nodes[F].CallsLeft; });
  for (size_t I = 0; I < All.size(); ++I) {
    const CallNode &Done = Nodes[All[I]];
    All[I]->Size = Done.Size;
    for (Function *Caller : Done.Callers) {
      CallNode &Waiting = Nodes[Caller];
      Waiting.Size = llvm::SaturatingAdd(Waiting.Size, Done.Size);
      if (--Waiting.CallsLeft == 0)
        All.push_back(Caller);
    }
  }
}

} // namespace streamexecutor::ptxcpu
