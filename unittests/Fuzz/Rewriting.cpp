//===- Rewriting.cpp - The check of rewritten PTX -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"
#include "PTX/ArgumentTable.h"
#include "PTX/Interface.h"
#include "PTX/Overlap.h"
#include "PTX/Toolkit.h"

using llvm::StringRef;

namespace streamexecutor::fuzz {

/// Assembles \p Text as a driver would for the oldest GPU that can overlap it.
static Error assemble(StringRef Text, const ptx::Target &Target) {
  const std::string Architecture =
      Target.Major < 9 ? "-arch=sm_90" : "-arch=" + Target.Name.str();
  return conformance::compileWith("ptxas", Text, {Architecture, "-O0"})
      .takeError();
}

void checkRewriting(StringRef Text) {
  if (!conformance::hasAssembler())
    llvm::report_fatal_error("this target needs ptxas, from CUDA 13 or later");
  // A driver reads no further than a NUL.
  const std::string Source = ptx::toASCII(Text.split('\0').first);
  const auto Original = llvm::expectedToOptional(ptx::parseModule(Source));
  if (!Original)
    return;
  const auto Waiting = ptx::insertWaits(*Original, /*MaxTriggeringBlocks=*/66);
  if (!Waiting || llvm::errorToBool(assemble(Source, Original->TheTarget)))
    return;

  auto Check = [&](StringRef Rewritten) {
    if (Rewritten.count('\n') != StringRef(Source).count('\n'))
      llvm::report_fatal_error("the lines have moved in\n" + Rewritten);
    if (Error E = assemble(Rewritten, Original->TheTarget))
      llvm::report_fatal_error(llvm::toString(std::move(E)) + Rewritten);
    return getOrDie(ptx::parseModule(Rewritten));
  };
  Check(ptx::readArgumentsFromTable(Check(Waiting->Text)).Text);
}

} // namespace streamexecutor::fuzz
