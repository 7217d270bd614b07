//===- Optimize.cpp - The passes that generated code gets -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Optimize.h"
#include "Support/LLVMVersions.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/CodeGen/SplitMasks.h"
#include "llvm/Passes/PassBuilder.h"

namespace streamexecutor::ptxcpu {

/// The code is already in vectors and its loops are unrolled, so little is left
/// to do, and every pass here takes time in proportion to its size.
Error optimize(llvm::Module &M, llvm::TargetMachine &Machine) {
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Components;
  llvm::ModuleAnalysisManager Modules;
  llvm::PassBuilder Builder(&Machine);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  llvm::FunctionPassManager Passes;
  if (Error E = Builder.parsePassPipeline(
          Passes, std::string("mem2reg,early-cse,simplifycfg,") + CombinePass +
                      ",early-cse,adce,simplifycfg"))
    return E;
  llvm::createModuleToFunctionPassAdaptor(std::move(Passes)).run(M, Modules);
  if (!Host::get().HasAVX512)
    for (llvm::Function &F : M)
      splitMasks(F);
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
