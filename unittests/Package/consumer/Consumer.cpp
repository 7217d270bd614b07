//===- Consumer.cpp - A program with its own LLVM -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs a kernel on every platform that is available, and checks that none has
/// taken the program's options or signal handlers.
///
//===----------------------------------------------------------------------===//

#include "kernel.cl.h"
#include "llvm/Support/CommandLine.h"

#include <csignal>

namespace se = streamexecutor;

static void onSignal(int) {}

static bool runsOn(se::Platform &P) {
  se::MultiKernelLoaderSpec Spec = kernel_cl_kernels::mine_spec();
  Spec.addHostKernel("mine", [](const se::HostBlock &, int *Out) { *Out = 7; });
  Spec.addCUDAPTXInMemory(
      "mine", {{{5, 0},
                ".version 6.4 .target sm_50 .address_size 64 .entry "
                "mine(.param .u64 p) {"
                ".reg .u64 %p; ld.param.u64 %p, [p]; st.u32 [%p], 7; }"}});
  const se::Device Dev = getOrDie(P.getDevice(0));
  const auto Out = getOrDie(Dev.allocateDeviceMemory<int>(1));
  int Result = 0;
  se::dieIfError(
      getOrDie(Dev.createStream())
          .thenLaunch(
              1, 1,
              getOrDie(Dev.createKernel<kernel_cl_kernels::mine_kernel>(Spec)),
              Out)
          .thenCopyD2H(Out, &Result, 1)
          .blockHostUntilDone());
  llvm::outs() << P.getName() << " gave " << Result << '\n';
  return Result == 7;
}

int main(int Count, char **Arguments) {
  const llvm::cl::opt<bool> Option("the-programs-own");
  llvm::cl::ParseCommandLineOptions(Count, Arguments);
  std::signal(SIGSEGV, onSignal);
  const size_t Options = llvm::cl::getRegisteredOptions().size();
  bool IsRight =
      runsOn(*getOrDie(se::PlatformManager::getPlatformByName("twin")));
  for (const char *Name : {"host", "ptx-cpu", "cuda"})
    if (const auto P = llvm::expectedToOptional(
            se::PlatformManager::getPlatformByName(Name)))
      IsRight &= runsOn(**P);
  IsRight &= std::signal(SIGSEGV, SIG_DFL) == onSignal &&
             llvm::cl::getRegisteredOptions().size() == Options;

  // What an OpenCL driver does to handlers is beyond the runtime's control.
  if (const auto P = llvm::expectedToOptional(
          se::PlatformManager::getPlatformByName("opencl")))
    IsRight &= runsOn(**P);
  return IsRight ? 0 : 1;
}
