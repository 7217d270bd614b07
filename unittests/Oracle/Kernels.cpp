//===- Kernels.cpp - Kernels that compilers made --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each kernel takes the same input and writes one word for each thread. Its
/// name tells the rest: one that begins with `near` writes inexact floats, one
/// with `Square` has blocks of two dimensions, and one with `Grid` is
/// cooperative.
///
//===----------------------------------------------------------------------===//

#include "Oracle/Oracle.h"
#include "Oracle/StoredKernels.h"
#include "PTX/Module.h"
#include "Support/Files.h"

#include <random>

namespace streamexecutor::conformance {

static std::vector<uint32_t> runKernel(const Device &Dev,
                                       const std::string &Path,
                                       llvm::StringRef Name, unsigned Threads) {
  std::mt19937 Random(1);
  std::vector<uint32_t> In(4096);
  std::generate(In.begin(), In.end(), Random);
  const unsigned Blocks = Name.contains("near") ? 1 : 4;
  const auto Out = upload(Dev, std::vector<uint32_t>(size_t(Blocks) * 256));
  const DynamicKernel K =
      must(must(Dev.loadModuleFromFile(Path)).getKernel(Name));
  KernelArgumentList Arguments;
  Arguments.add(upload(Dev, In)).add(Out);
  finishArguments(Arguments, K, 16 << 10);
  const BlockDimensions Block =
      Name.contains("Square") ? BlockDimensions(16, 16)
      : Name.contains("Odd")  ? BlockDimensions(7, 5, 3)
                              : BlockDimensions(Threads);
  must(
      must(Dev.createStream())
          .thenLaunch(
              LaunchConfig(Block, Blocks).setCooperative(Name.contains("Grid")),
              K, Arguments)
          .blockHostUntilDone());
  return download(Dev, Out);
}

static void addKernelCases(std::vector<OracleCase> &Cases) {
  for (const std::filesystem::path &File : listPTX(getDataFolder())) {
    const auto Text = getOrDie(readFile(File.string()));
    for (const ptx::Function &F :
         getOrDie(ptx::parseModule(Text->getBuffer())).Functions)
      if (F.IsEntry && F.Name.take_front(2) != "_Z")
        Cases.push_back(
            {File.stem().string() + '/' + F.Name.str(),
             F.Name.contains("near") ? 1e-5 : 0,
             [File, Name = F.Name.str(),
              Threads = F.RequiredBlock[0] ? F.RequiredBlock[0]
                                           : 256](const Device &Dev) {
               return runKernel(Dev, File.string(), Name, Threads);
             }});
  }
}

static const OracleFamily KernelsFamily("kernels", addKernelCases);

} // namespace streamexecutor::conformance
