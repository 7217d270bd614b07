//===- Optimize.cpp - The passes that generated code gets -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Optimize.h"
#include "Support/LLVMVersions.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"

namespace streamexecutor::ptxcpu {

namespace {

/// With no mask registers, LLVM turns bits into predicates by way of bytes. It
/// is quicker for each lane to test its own bit.
struct ExpandMasksPass : llvm::PassInfoMixin<ExpandMasksPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &) {
    for (llvm::Instruction &I :
         llvm::make_early_inc_range(llvm::instructions(F))) {
      const auto *To = llvm::dyn_cast<llvm::FixedVectorType>(I.getType());
      if (!llvm::isa<llvm::BitCastInst>(I) || !To ||
          !To->isIntOrIntVectorTy(1) ||
          !I.getOperand(0)->getType()->isIntegerTy() ||
          To->getNumElements() > 32)
        continue;
      llvm::SmallVector<uint32_t, 32> Bits;
      while (Bits.size() < To->getNumElements())
        Bits.push_back(1U << Bits.size());
      llvm::IRBuilder<> B(&I);
      llvm::Value *Own = llvm::ConstantDataVector::get(F.getContext(), Bits),
                  *All = B.CreateVectorSplat(
                      Bits.size(),
                      B.CreateZExt(I.getOperand(0), B.getInt32Ty()));
      I.replaceAllUsesWith(B.CreateICmpEQ(B.CreateAnd(All, Own), Own));
      I.eraseFromParent();
    }
    return llvm::PreservedAnalyses::none();
  }
};

} // namespace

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
  if (!Host::get().HasAVX512)
    Passes.addPass(ExpandMasksPass());
  llvm::createModuleToFunctionPassAdaptor(std::move(Passes)).run(M, Modules);
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
