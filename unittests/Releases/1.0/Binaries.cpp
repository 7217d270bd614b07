//===- Binaries.cpp - A cubin and a fatbin that were kept -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: binaries DATA-DIRECTORY PLATFORM
///
/// The platform is `dry-run`, or `cuda` with a Hopper GPU.
///
//===----------------------------------------------------------------------===//

#include "Kernels.h"

/// CUDA 13.0 made the binaries, and older drivers cannot load them.
static se::Module loadOrSkip(const se::Device &Dev, const std::string &Path) {
  se::Expected<se::Module> Loaded = Dev.loadModuleFromFile(Path);
  if (Loaded || isDryRun(Dev))
    return se::getOrDie(std::move(Loaded));
  const se::ErrorDetails Details = se::consumeAndGetDetails(Loaded.takeError());
  if (Details.Kind == se::ErrorKind::Unsupported)
    skip(Details.Cause);
  return se::getOrDie<se::Module>(se::make_error(Details));
}

int main(int Count, char **Arguments) {
  check(Count == 3);
  const se::Device Dev = openDevice(Arguments[2]);
  for (const char *Name : {"/hopper.cubin", "/hopper.fatbin"}) {
    const std::string Path = Arguments[1] + std::string(Name);
    const se::Module M = loadOrSkip(Dev, Path);
    checkSaxpy(Dev, se::getOrDie(M.getKernel<Saxpy>("saxpy")));
    check(fails(M.getKernel<Unpack>("saxpy"), se::ErrorKind::InvalidArgument));

    const std::string Bytes = readFile(Path);
    se::MultiKernelLoaderSpec Spec;
    checkSaxpy(Dev, se::getOrDie(Dev.createKernel<Saxpy>(
                        Spec.addCUDAFatbinInMemory("saxpy", Bytes.data()))));
    checkSaxpy(Dev,
               se::getOrDie(Dev.createKernel<Saxpy>(Spec.addCUDAFatbinInMemory(
                   "saxpy", Bytes.data(), Bytes.size()))));
  }
}
