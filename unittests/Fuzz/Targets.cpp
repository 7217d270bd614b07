//===- Targets.cpp - libFuzzer's way into each parser ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// SE_FUZZ_TARGET names the one to run. `tools/dev fuzz` does that for each.
///
//===----------------------------------------------------------------------===//

#include "Argument.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "Image/SourceTypes.h"
#include "Image/SymbolIndex.h"
#include "PTX/Interface.h"
#include "Support/Environment.h"
#include "platforms/ptx-cpu/Runtime/Prepare.h"

#ifdef SE_HAS_CUDA
#include "CUDACompiler/DiskCache.h"
#endif

using namespace streamexecutor;
using llvm::StringRef;

static void fuzzPTX(StringRef Text) {
  ptxcpu::Symbols Module;
  if (llvm::errorToBool(Module.load(Text)))
    return;
  KernelTable Table;
  ptx::describeKernels(Module.getModule(), Table);
  for (const ptx::Function &F : Module.getModule().Functions) {
    const ptxcpu::Symbols::Function *Kernel = Module.findFunction(F.Name);
    if (!F.IsEntry || !Kernel)
      continue;
    ptx::findSharedVariables(Module.getModule(), F);
    // An error of no known kind says that the lowering made invalid code.
    if (Error E = ptxcpu::prepareKernel(Module, *Kernel, {}).takeError())
      if (const ErrorDetails Details = consumeAndGetDetails(std::move(E));
          Details.Kind == ErrorKind::Unknown)
        llvm::report_fatal_error(Twine(Details.Cause));
  }
}

static void fuzzImage(StringRef Bytes) {
  consumeError(identifyImage(Bytes).takeError());
  KernelTable Table;
  if (const auto Binary = llvm::expectedToOptional(
          measureCUDABinary(Bytes.data(), Bytes.size())))
    if (const auto Code = llvm::expectedToOptional(findCUDACode(*Binary, 9, 0)))
      describeCubin(*Code, Table);
}

static void fuzzCacheEntry([[maybe_unused]] StringRef Bytes) {
#ifdef SE_HAS_CUDA
  cuda::CacheEntry::decode(Bytes);
#endif
}

static void fuzzArgument(StringRef Text) {
  consumeError(run::parseDimensions(Text).takeError());
  if (const auto Parsed = llvm::expectedToOptional(run::parseArgument(Text));
      Parsed && Parsed->Kind <= run::Argument::Buffer)
    run::formatElements(*Parsed->Type, Parsed->Data);
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Bytes) {
  static const std::map<StringRef, void (*)(StringRef)> Targets = {
      {"ptx", fuzzPTX},
      {"image", fuzzImage},
      {"cache", fuzzCacheEntry},
      {"argument", fuzzArgument},
      {"name", [](StringRef Text) {
         readParameterList(Text);
         consumeError(SymbolIndex("kernel", {"_Z1kIiLi4EEvPT_"}, Text)
                          .find(Text)
                          .takeError());
       }}};
  Targets.at(getSetting("SE_FUZZ_TARGET"))({Data, Bytes});
  return 0;
}
