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
#include "Conformance/Testing.h"
#include "Core/Checker/Settings.h"
#include "Effects/ImageEffects.h"
#include "Effects/ImageVariables.h"
#include "Fatbin.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "Image/LoadRequest.h"
#include "Image/SourceTypes.h"
#include "Image/Spellings.h"
#include "Image/SymbolIndex.h"
#include "OpenCLC/Signatures.h"
#include "PTX/Interface.h"
#include "PTX/Overlap.h"
#include "PTX/SourceMap.h"
#include "Rewriting.h"
#include "Support/Environment.h"
#include "platforms/dry-run/DryRunDevice.h"
#include "platforms/ptx-cpu/Runtime/Prepare.h"

#ifdef SE_HAS_CUDA
#include "CUDACompiler/Definitions.h"
#include "CUDACompiler/DiskCache.h"
#include "CUDACompiler/Listing.h"
#endif

using namespace streamexecutor;
using llvm::StringRef;

static SE_DeviceProperties describeHopper() {
  SE_DeviceProperties Device = {};
  Device.ComputeCapabilityMajor = 9;
  return Device;
}

/// What the core and the cuda platform read from PTX.
static void analyzePTX(StringRef Text) {
  const auto Module = llvm::expectedToOptional(ptx::parseModule(Text));
  if (!Module)
    return;
  KernelTable Table;
  ptx::describeKernels(*Module, Table);
  ptx::findWaits(*Module);
  findVariables(*Module);
  const ptx::SourceMap Locations(Text);
  ImageEffects Effects(SE_IMAGE_PTX, Text, describeHopper());
  for (const ptx::Function &F : Module->Functions) {
    if (!F.IsEntry || F.Body.empty())
      continue;
    ptx::findSharedVariables(*Module, F);
    Effects.find(F.Name, llvm::SmallBitVector(F.Parameters.size(), true));
    Locations.describe(F.Body.end());
  }
#ifdef SE_HAS_CUDA
  cuda::listPTXDefinitions(Text);
#endif
}

static void fuzzPTX(StringRef Text) {
  analyzePTX(Text);
  ptxcpu::Symbols Module;
  if (llvm::errorToBool(Module.load(Text)))
    return;
  for (const ptx::Function &F : Module.getModule().Functions) {
    const ptxcpu::Symbols::Function *Kernel = Module.findFunction(F.Name);
    if (!F.IsEntry || !Kernel)
      continue;
    // An error of no known kind says that the lowering made invalid code.
    if (Error E = ptxcpu::prepareKernel(Module, *Kernel, {}).takeError())
      if (const ErrorDetails Details = consumeAndGetDetails(std::move(E));
          Details.Kind == ErrorKind::Unknown)
        llvm::report_fatal_error(Twine(Details.Cause));
  }
}

static void fuzzImage(StringRef Bytes) {
  if (const auto Format = llvm::expectedToOptional(identifyImage(Bytes)))
    describeImage(Bytes, *Format);
  readSpellings(Bytes);
  if (std::string PTX; mgpu::isFatbin(Bytes))
    se_error_release(mgpu::extractPTX(Bytes, 90, PTX));
  const auto Binary =
      llvm::expectedToOptional(measureCUDABinary(Bytes.data(), Bytes.size()));
  if (!Binary)
    return;
  findVariables(SE_IMAGE_CUDA_BINARY, *Binary, describeHopper());
  if (const auto Code = llvm::expectedToOptional(findCUDACode(*Binary, 9, 0))) {
    KernelTable Table;
    describeCubin(*Code, Table);
    listCubinSymbols(*Code);
  }
}

/// The lines are a definition, a version of the language, and the source.
static void fuzzOpenCLSource(StringRef Text) {
  const std::string Definition = Text.split('\n').first.str();
  const auto [VersionLine, Source] = Text.split('\n').second.split('\n');
  const std::string Version = VersionLine.str();
  const char *const Definitions[] = {Definition.c_str()};
  se_load_options Options = {};
  Options.struct_size = sizeof(Options);
  Options.definitions = Definitions;
  Options.definition_count = 1;
  Options.language_version = Version.c_str();
  consumeError(identifyImage(Source).takeError());
  consumeError(LoadRequest::make(SE_IMAGE_OPENCL_C, Source.data(),
                                 Source.size(), Options)
                   .takeError());
}

static void fuzzJSON(StringRef Text) {
  consumeError(dryrun::parseDescription(Text).takeError());
  KernelTable Table;
  if (const auto Kernels =
          llvm::expectedToOptional(openclc::decodeKernels(Text)))
    for (const openclc::Kernel &K : *Kernels)
      openclc::describeKernel(K, Table);
}

/// An entry of the cache, or NVRTC's two reports with a `~` between them.
static void fuzzCompilerFiles([[maybe_unused]] StringRef Bytes) {
#ifdef SE_HAS_CUDA
  cuda::CacheEntry::decode(Bytes);
  cuda::readReports(Bytes.split('~').first, Bytes.split('~').second);
#endif
}

static void fuzzArgument(StringRef Text) {
  consumeError(run::parseDimensions(Text).takeError());
  if (const auto Parsed = llvm::expectedToOptional(run::parseArgument(Text));
      Parsed && Parsed->Kind <= run::Argument::Buffer)
    run::formatElements(*Parsed->Type, Parsed->Data);
}

static void fuzzName(StringRef Text) {
  readParameterList(Text);
  consumeError(
      SymbolIndex("kernel", {"_Z1kIiLi4EEvPT_"}, Text).find(Text).takeError());
}

static void fuzzSuppressions(StringRef Text) {
  const conformance::TemporaryDirectory Directory;
  setenv("SE_CHECK_SUPPRESS", Directory.write("file", Text).c_str(), true);
  if (const auto Read = llvm::expectedToOptional(detail::CheckSettings::read()))
    Read->isSuppressed("race", "a race on shared memory, in kernel 'scan' at "
                               "scan.cu:12, between threads (0, 0, 0) and 1");
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Bytes) {
  static const std::map<StringRef, void (*)(StringRef)> Targets = {
      {"ptx", fuzzPTX},
      {"rewriting", fuzz::checkRewriting},
      {"image", fuzzImage},
      {"opencl", fuzzOpenCLSource},
      {"json", fuzzJSON},
      {"compiler", fuzzCompilerFiles},
      {"argument", fuzzArgument},
      {"name", fuzzName},
      {"suppressions", fuzzSuppressions}};
  Targets.at(getSetting("SE_FUZZ_TARGET"))({Data, Bytes});
  return 0;
}
