//===- PTXVersion.cpp - PTX that older drivers take -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTXVersion.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/VersionTuple.h"

using llvm::StringRef;

namespace streamexecutor::bindgen {

Expected<std::string> lowerPTXVersion(StringRef Code, StringRef Version,
                                      StringRef Ptxas) {
  llvm::VersionTuple Wanted, Own;
  if (Wanted.tryParse(Version) || Version.count('.') != 1)
    return invalidArgument("'{0}' is not a version of PTX, such as 8.0",
                           Version);
  Expected<ptx::Module> M = ptx::parseModule(Code);
  if (!M)
    return M.takeError();
  if (!Own.tryParse(M->Version) && Own <= Wanted)
    return Code.str();
  std::string Lowered = Code.str();
  Lowered.replace(M->Version.data() - Code.data(), M->Version.size(),
                  Version.str());

  const auto Program = llvm::sys::findProgramByName(Ptxas);
  if (!Program)
    return formatError(ErrorKind::DriverUnavailable,
                       "'{0}' is not on the PATH; name it with --ptxas", Ptxas);
  // Toolkits have dropped the oldest architectures, but not their PTX.
  const ptx::Target &Target = M->TheTarget;
  const std::string Architecture =
      Target.Major < 8 ? "80" : Target.Name.split('_').second.str();
  const std::string Flags[] = {"-arch=sm_" + Architecture, "-O0", "-o",
                               "/dev/null", "/dev/stdin"};
  Expected<ProcessResult> Ran =
      runProgram(*Program, Flags, ptx::toASCII(Lowered));
  if (!Ran)
    return Ran.takeError();
  if (!Ran->HasSucceeded)
    return formatError(ErrorKind::CompileFailure,
                       "ptxas refuses it as version {0}:\n{1}", Version,
                       Ran->Errors);
  return Lowered;
}

} // namespace streamexecutor::bindgen
