//===- Host.cpp - The processor that code is made for ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "Support/Environment.h"
#include "Support/LLVMVersions.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

namespace streamexecutor::ptxcpu {

static Host detectHost() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  // This pass takes time in the square of a kernel's branches. The option
  // belongs to the plugin's own copy of LLVM.
  if (llvm::cl::Option *Disable = llvm::cl::getRegisteredOptions().lookup(
          "disable-x86-domain-reassignment"))
    Disable->addOccurrence(0, Disable->ArgStr, "true");

  auto Target =
      llvm::cantFail(llvm::orc::JITTargetMachineBuilder::detectHost());
  if (const llvm::StringRef Changes = getSetting("SE_PTX_CPU_FEATURES");
      !Changes.empty())
    Target.addFeatures(llvm::SubtargetFeatures(Changes).getFeatures());
  Host Found;
  Found.Name = Target.getCPU();
  Found.Features = Target.getFeatures().getString();
  // If there is no machine, compiling will say why.
  if (const auto Machine = llvm::expectedToOptional(Found.createMachine());
      Machine && Target.getTargetTriple().isX86()) {
    const llvm::MCSubtargetInfo &Info = *(*Machine)->getMCSubtargetInfo();
    Found.HasAVX2 = Info.checkFeatures("+avx2,+fma,+f16c");
    Found.HasAVX512 = Info.checkFeatures("+avx512bw,+avx512vl,+avx512dq");
  }
  return Found;
}

const Host &Host::get() {
  // Never destroyed, since kernels may run until exit.
  static const Host *const Instance = new Host(detectHost());
  return *Instance;
}

Expected<std::unique_ptr<llvm::TargetMachine>> Host::createMachine() const {
  return llvm::orc::JITTargetMachineBuilder(
             llvm::Triple(llvm::sys::getProcessTriple()))
      .setCPU(Name)
      .setFeatures(Features)
      .setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .createTargetMachine();
}

} // namespace streamexecutor::ptxcpu
