//===- JIT.cpp - From a Program to the processor's code -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/JIT.h"
#include "Support/Environment.h"
#include "Support/LLVMVersions.h"
#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

namespace orc = llvm::orc;

namespace streamexecutor::ptxcpu {

namespace {

/// The process has one, which is never destroyed: kernels may run until exit.
struct Engine {
  static Expected<Engine *> get() {
    static std::mutex Mutex;
    static Engine *Instance = nullptr;
    std::lock_guard Lock(Mutex);
    if (!Instance)
      if (Error E = create().moveInto(Instance))
        return E;
    return Instance;
  }

  orc::JITTargetMachineBuilder Target;
  std::unique_ptr<orc::LLJIT> Linker;
  bool HasMasks;

private:
  static Expected<Engine *> create() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    // This pass takes time in the square of a kernel's branches. The option
    // belongs to the plugin's own copy of LLVM.
    if (llvm::cl::Option *Disable = llvm::cl::getRegisteredOptions().lookup(
            "disable-x86-domain-reassignment"))
      Disable->addOccurrence(0, Disable->ArgStr, "true");
    Expected<orc::JITTargetMachineBuilder> Target =
        orc::JITTargetMachineBuilder::detectHost();
    if (!Target)
      return Target.takeError();
    if (const llvm::StringRef Features = getSetting("SE_PTX_CPU_FEATURES");
        !Features.empty())
      Target->addFeatures(llvm::SubtargetFeatures(Features).getFeatures());
    Target->setRelocationModel(llvm::Reloc::PIC_)
        .setCodeModel(llvm::CodeModel::Small);
    auto Machine = Target->createTargetMachine();
    // JITLink keeps an object's sections in one block. RuntimeDyld, the default
    // of older LLVMs, may map them too far apart for the small code model.
    auto MakeLayer =
        [](orc::ExecutionSession &Session,
           const auto &...) -> Expected<std::unique_ptr<orc::ObjectLayer>> {
      return std::make_unique<orc::ObjectLinkingLayer>(
          Session, Session.getExecutorProcessControl().getMemMgr());
    };
    auto Linker = Machine ? orc::LLJITBuilder()
                                .setJITTargetMachineBuilder(*Target)
                                .setObjectLinkingLayerCreator(MakeLayer)
                                .create()
                          : Machine.takeError();
    if (!Linker)
      return Linker.takeError();
    // Code may call the C library for what the processor lacks.
    auto Library = orc::DynamicLibrarySearchGenerator::Load(
        "libm.so.6", (*Linker)->getDataLayout().getGlobalPrefix());
    if (!Library)
      return Library.takeError();
    (*Linker)->getMainJITDylib().addGenerator(std::move(*Library));
    const bool HasMasks =
        Target->getTargetTriple().isX86() &&
        (*Machine)->getMCSubtargetInfo()->checkFeatures("+avx512bw,+avx512vl");
    return new Engine{std::move(*Target), std::move(*Linker), HasMasks};
  }
};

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
  llvm::ModulePassManager Passes;
  if (Error E = Builder.parsePassPipeline(
          Passes, std::string("function(mem2reg,early-cse,simplifycfg,") +
                      CombinePass + ",early-cse,adce,simplifycfg)"))
    return E;
  Passes.run(M, Modules);
  return Error::success();
}

} // namespace

Error checkInstructions(const Program &P) {
  llvm::LLVMContext Context;
  llvm::Module M("", Context);
  return emitKernel(P, {}, /*HasMasks=*/true, M, "kernel").takeError();
}

Expected<CompiledKernel> compile(const Program &P, const Variant &V) {
  Expected<Engine *> Found = Engine::get();
  if (!Found)
    return Found.takeError();
  Engine &Shared = **Found;
  auto Machine =
      orc::JITTargetMachineBuilder(Shared.Target).createTargetMachine();
  if (!Machine)
    return Machine.takeError();

  static std::atomic<uint64_t> Count{0};
  const std::string Name = "kernel" + std::to_string(Count++);
  llvm::LLVMContext Context;
  llvm::Module M(Name, Context);
  setTarget(M, **Machine);
  Expected<CodeLayout> Layout = emitKernel(P, V, Shared.HasMasks, M, Name);
  if (Error E = Layout ? optimize(M, **Machine) : Layout.takeError())
    return E;

  auto Object = orc::SimpleCompiler(**Machine)(M);
  if (!Object)
    return Object.takeError();

  CompiledKernel Result = {V,
                           nullptr,
                           std::move(Layout->Pauses),
                           false,
                           Layout->SavedBytesPerWarp,
                           nullptr};
  Result.CanSplit = llvm::any_of(Result.Pauses, [](const auto &Point) {
    return Point.second != Pause::Barrier;
  });
  const orc::ResourceTrackerSP Tracker =
      Shared.Linker->getMainJITDylib().createResourceTracker();
  Result.Memory = std::shared_ptr<void>(nullptr, [Tracker, &Shared](void *) {
    consumeError(Tracker->remove());
    Shared.Linker->getExecutionSession()
        .getSymbolStringPool()
        ->clearDeadEntries();
  });
  if (Error E = Shared.Linker->addObjectFile(Tracker, std::move(*Object)))
    return E;
  auto Symbol = Shared.Linker->lookup(Name);
  if (!Symbol)
    return Symbol.takeError();
  Result.Code = reinterpret_cast<KernelCode>(getAddress(*Symbol));
  return Result;
}

} // namespace streamexecutor::ptxcpu
