//===- Prepare.cpp - A kernel that is ready to compile --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Prepare.h"
#include "PTX/Uses.h"
#include "platforms/ptx-cpu/Frontend/Flattener.h"

namespace streamexecutor::ptxcpu {

Expected<std::unique_ptr<Kernel>> prepareKernel(const Symbols &Module,
                                                const Symbols::Function &Entry,
                                                Settings Options) {
  auto Make = [&](Expected<Program> Flat) -> Expected<std::unique_ptr<Kernel>> {
    if (!Flat)
      return Flat.takeError();
    return Kernel::create(Module, *Entry.Declaration, std::move(*Flat),
                          Options);
  };
  auto Try = [&](llvm::ArrayRef<const Symbols::Function *> Pointees) {
    return Make(Flattener::run(Module, Entry, Pointees));
  };
  auto Whole = Try(Module.getPointees());
  if (Whole || Module.getPointees().empty())
    return Whole;
  llvm::consumeError(Whole.takeError());

  const ptx::Uses Used = ptx::findUses(Module.getModule(), Entry.Declaration);
  std::vector<const Symbols::Function *> Pointees;
  for (const ptx::Function *Declared : Used.Functions)
    if (const Symbols::Function *F = Module.findFunction(Declared->Name);
        F->IsAddressTaken && !Declared->Body.empty())
      Pointees.push_back(F);
  if (Error E = Try(Pointees).takeError())
    return E;

  for (const Symbols::Function *F : Module.getPointees())
    if (!F->Declaration->IsEntry && !Used.Functions.count(F->Declaration) &&
        !llvm::errorToBool(Make(Flattener::runAlone(Module, *F)).takeError()))
      Pointees.push_back(F);
  return Try(Pointees);
}

} // namespace streamexecutor::ptxcpu
