//===- JIT.cpp - From an expression, through LLVM, to a launch ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Usage: jit EXPRESSION [PLATFORM], as in `jit "2 * x + y / (x + 1)"`.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "Expression.h"
#include "Support/LLVMVersions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/TargetSelect.h"

#include <cmath>

/// Defines `map(float *Out, const float *X, const float *Y, int Count)`.
static void emitKernel(llvm::Module &M, const std::vector<Step> &Steps) {
  llvm::IRBuilder<> B(M.getContext());
  llvm::Type *Float = B.getFloatTy(),
             *Array = se::getPointerTo(Float, /*AddressSpace=*/1);
  auto *F = llvm::Function::Create(
      llvm::FunctionType::get(B.getVoidTy(),
                              {Array, Array, Array, B.getInt32Ty()}, false),
      llvm::Function::ExternalLinkage, "map", M);
  F->setCallingConv(llvm::CallingConv::PTX_Kernel);
  auto AddBlock = [&] {
    return llvm::BasicBlock::Create(M.getContext(), "", F);
  };
  llvm::BasicBlock *Entry = AddBlock(), *Body = AddBlock(), *Exit = AddBlock();

  B.SetInsertPoint(Entry);
  auto Read = [&](llvm::Intrinsic::ID Register) {
    return B.CreateIntrinsic(Register, llvm::ArrayRef<llvm::Type *>(), {});
  };
  llvm::Value *Index =
      B.CreateAdd(B.CreateMul(Read(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x),
                              Read(llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x)),
                  Read(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x));
  B.CreateCondBr(B.CreateICmpSLT(Index, F->getArg(3)), Body, Exit);

  B.SetInsertPoint(Body);
  auto GetElement = [&](unsigned Argument) {
    return B.CreateGEP(Float, F->getArg(Argument), Index);
  };
  auto *Result = evaluate<llvm::Value *>(
      Steps, [&](Step S, llvm::Value *L, llvm::Value *R) -> llvm::Value * {
        switch (S.Kind) {
        case Step::Constant:
          return llvm::ConstantFP::get(Float, S.Value);
        case Step::X:
          return B.CreateLoad(Float, GetElement(1));
        case Step::Y:
          return B.CreateLoad(Float, GetElement(2));
        case Step::Negate:
          return B.CreateFNeg(R);
        case Step::Add:
          return B.CreateFAdd(L, R);
        case Step::Subtract:
          return B.CreateFSub(L, R);
        case Step::Multiply:
          return B.CreateFMul(L, R);
        default:
          return B.CreateFDiv(L, R);
        }
      });
  B.CreateStore(Result, GetElement(0));
  B.CreateBr(Exit);
  B.SetInsertPoint(Exit);
  B.CreateRetVoid();
}

static std::string compileToPTX(const std::vector<Step> &Steps) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // At no optimization the back end fuses no multiply, so the host can check
  // every bit.
  const std::unique_ptr<llvm::TargetMachine> Machine = se::getOrDie(
      se::createUnoptimizingMachine("nvptx64-nvidia-cuda", "sm_70"));
  llvm::LLVMContext Context;
  llvm::Module M("expression", Context);
  se::setTarget(M, *Machine);
  emitKernel(M, Steps);

  llvm::SmallString<0> Text;
  llvm::raw_svector_ostream OS(Text);
  llvm::legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, OS, nullptr, se::AssemblyFile);
  Passes.run(M);
  return Text.str().str();
}

static float evaluateOnHost(const std::vector<Step> &Steps, float X, float Y) {
  return evaluate<float>(Steps, [&](Step S, float L, float R) {
    const float Results[] = {S.Value, X, Y, -R, L + R, L - R, L * R, L / R};
    return Results[S.Kind];
  });
}

int main(int Count, char **Arguments) {
  if (Count < 2)
    se::dieIfError(se::make_error("usage: jit EXPRESSION [PLATFORM]"));
  const std::vector<Step> Steps = se::getOrDie(parseExpression(Arguments[1]));
  const se::Device Dev =
      Count > 2 ? openFirstOf(Arguments[2]) : openFirstOf({"cuda", "ptx-cpu"});
  const se::DynamicKernel Map =
      getOrDie(getOrDie(Dev.loadModule(compileToPTX(Steps))).getKernel("map"));

  constexpr int N = 1000;
  std::vector<float> X(N), Y(N), Out(N);
  for (int I = 0; I < N; ++I)
    Y[I] = 0.5F * (X[I] = static_cast<float>(I)) + 1;
  se::Stream S = getOrDie(Dev.createStream());
  const auto DeviceX = getOrDie(S.allocate<float>(N)),
             DeviceY = getOrDie(S.allocate<float>(N)),
             DeviceOut = getOrDie(S.allocate<float>(N));
  se::KernelArgumentList List;
  List.add(DeviceOut).add(DeviceX).add(DeviceY).add(N);
  S.thenCopyH2D(X, DeviceX)
      .thenCopyH2D(Y, DeviceY)
      .thenLaunch(128, (N + 127) / 128, Map, List)
      .thenCopyD2H(DeviceOut, Out);
  se::dieIfError(S.blockHostUntilDone());

  bool IsRight = true;
  for (int I = 0; I < N; ++I) {
    const float Expected = evaluateOnHost(Steps, X[I], Y[I]);
    IsRight &=
        Out[I] == Expected || (std::isnan(Out[I]) && std::isnan(Expected));
    if (I < 4)
      llvm::outs() << llvm::format("x = %g, y = %g: %g\n", X[I], Y[I], Out[I]);
  }
  return conclude(IsRight);
}
