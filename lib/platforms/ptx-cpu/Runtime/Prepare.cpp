//===- Prepare.cpp - A kernel that is ready to compile --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Prepare.h"
#include "PTX/Uses.h"
#include "platforms/ptx-cpu/CodeGen/JIT.h"
#include "platforms/ptx-cpu/Frontend/Flattener.h"

namespace streamexecutor::ptxcpu {

static Expected<Program> withCheckedInstructions(Expected<Program> Flat) {
  if (Error E = Flat ? checkInstructions(*Flat) : Flat.takeError())
    return E;
  return Flat;
}

Expected<Program> prepareKernel(const Symbols &Module,
                                const Symbols::Function &Kernel) {
  auto Try = [&](llvm::ArrayRef<const Symbols::Function *> Pointees) {
    return withCheckedInstructions(Flattener::run(Module, Kernel, Pointees));
  };
  Expected<Program> Whole = Try(Module.getPointees());
  if (Whole || Module.getPointees().empty())
    return Whole;
  llvm::consumeError(Whole.takeError());

  const ptx::Uses Used = ptx::findUses(Module.getModule(), Kernel.Declaration);
  std::vector<const Symbols::Function *> Pointees;
  for (const ptx::Function *Declared : Used.Functions)
    if (const Symbols::Function *F = Module.findFunction(Declared->Name);
        F->IsAddressTaken && !Declared->Body.empty())
      Pointees.push_back(F);
  if (Error E = Try(Pointees).takeError())
    return E;

  for (const Symbols::Function *F : Module.getPointees())
    if (!F->Declaration->IsEntry && !Used.Functions.count(F->Declaration) &&
        !llvm::errorToBool(
            withCheckedInstructions(Flattener::runAlone(Module, *F))
                .takeError()))
      Pointees.push_back(F);
  return Try(Pointees);
}

} // namespace streamexecutor::ptxcpu
