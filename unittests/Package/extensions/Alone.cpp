//===- Alone.cpp - A static program with its own LLVM ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"
#include "llvm/Support/CommandLine.h"

int main(int Count, char **Arguments) {
  // Were the runtime's LLVM to meet this one, options would be defined twice.
  const llvm::cl::opt<bool> Option("the-programs-own");
  llvm::cl::ParseCommandLineOptions(Count, Arguments);

  se::dieIfError(
      se::PlatformManager::registerPlatform("again", se::cuda::createDriver));
  for (const char *Platform : {"host", "cuda", "again"}) {
    const se::Device Dev = openDevice(Platform);
    const Cell Number = getOrDie(Dev.allocateDeviceMemory<int>(1));
    int Value = 0;
    se::dieIfError(getOrDie(Dev.createStream())
                       .thenFill(Number, 7)
                       .thenCopyD2H(Number, &Value, 1)
                       .blockHostUntilDone());
    require(Value == 7);
    require(se::consumeAndGetDetails(
                Dev.allocateDeviceMemory<char>(1ULL << 60).takeError())
                .Kind == se::ErrorKind::OutOfMemory);
  }

#ifdef HAS_OPENCL
  // The platform is known, whether or not the machine has a driver.
  require(llvm::errorToBool(
      se::PlatformManager::registerPlatform("opencl", se::cuda::createDriver)));
#endif
}
