//===- Host.cpp - A host that exports its own LLVM ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: host SHARED-OBJECT
///
//===----------------------------------------------------------------------===//

#include "Require.h"
#include "streamexecutor-c/StreamExecutor.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <vector>

extern "C" void checkErrors();
extern int ErrorsChecked;

static std::vector<void (*)(int)> getHandlers() {
  std::vector<void (*)(int)> Handlers;
  for (int Signal = 1; Signal <= SIGSYS; ++Signal) {
    struct sigaction Action = {};
    sigaction(Signal, nullptr, &Action);
    Handlers.push_back(Action.sa_handler);
  }
  return Handlers;
}

static void useRuntime(const char *Path) {
  void *Theirs = dlsym(openLibrary(Path, RTLD_GLOBAL), "checkErrors");
  require(Theirs && Theirs != reinterpret_cast<void *>(checkErrors));
  reinterpret_cast<void (*)()>(Theirs)();
  require(ErrorsChecked > 0);
  checkErrors();

  // This plugin, if it was built, has most of an LLVM.
  se_platform *Platform = nullptr;
  se_error_release(se_platform_get("ptx-cpu", &Platform));
}

int main(int Count, char **Arguments) {
  require(Count == 2);
  llvm::sys::PrintStackTraceOnErrorSignal(Arguments[0]);
  const auto Handlers = getHandlers();
  const size_t Options = llvm::cl::getRegisteredOptions().size();
  useRuntime(Arguments[1]);
  require(getHandlers() == Handlers);
  require(llvm::cl::getRegisteredOptions().size() == Options);
}
