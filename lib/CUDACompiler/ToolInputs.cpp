//===- ToolInputs.cpp - What flags and the environment bring in -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/ToolInputs.h"
#include "Support/Errors.h"
#include "Support/Words.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <cstdlib>
#include <unistd.h>

using llvm::StringRef;

namespace streamexecutor::cuda {

/// Each is NAME=VALUE. Prefixes take in the variables of later toolkits too.
static std::vector<std::string> listToolVariables() {
  std::vector<std::string> Variables;
  for (char **Each = environ; Each && *Each; ++Each)
    for (const StringRef Prefix :
         {"NVRTC", "NVJITLINK", "NVVM", "NV_NVVM", "LIBNVVM", "EDG_",
          "LLVM_OVERRIDE_PRODUCER=", "CAN_FINALIZE_DEBUG="})
      if (StringRef(*Each).take_front(Prefix.size()) == Prefix)
        Variables.emplace_back(*Each);
  llvm::sort(Variables);
  return Variables;
}

bool isToolEnvironmentSteady() {
  static const auto *First = new std::vector(listToolVariables());
  return *First == listToolVariables();
}

/// Looks at every word of a flag, since it may pass options on to another tool.
static void readWords(StringRef Flag, FlagEffects &Effects) {
  constexpr llvm::StringLiteral Separators = "=,@\"' \t";
  while (!(Flag = Flag.ltrim(Separators)).empty()) {
    const StringRef Word = Flag.substr(0, Flag.find_first_of(Separators));
    if (StringRef Option = Word; Option.consume_front("-")) {
      Option.consume_front("-");
      Effects.HasDebugInfo |= isOneOf(
          Option, {"G", "g", "device-debug", "lineinfo", "generate-line-info"});
      Effects.ForbidsCaching |=
          Option.contains("pch") ||
          isOneOf(Option, {"Xcudafe", "optf", "options-file", "time",
                           "fdevice-time-trace"});
    } else {
      Effects.ForbidsCaching |= llvm::sys::fs::is_regular_file(Word) ||
                                llvm::sys::fs::is_regular_file(Flag);
    }
    Flag = Flag.drop_front(Word.size());
  }
}

Expected<FlagEffects> FlagEffects::read(llvm::ArrayRef<std::string> Flags) {
  FlagEffects Effects;
  std::vector<std::string> Macros;
  const std::pair<StringRef, std::vector<std::string> *> Lists[] = {
      {"--include-path", &Effects.IncludeDirectories},
      {"-I", &Effects.IncludeDirectories},
      {"--pre-include", &Effects.PreIncludes},
      {"-include", &Effects.PreIncludes},
      {"--define-macro", &Macros},
      {"-D", &Macros},
      {"--undefine-macro", &Macros},
      {"-U", &Macros}};
  for (size_t I = 0; I < Flags.size(); ++I) {
    StringRef Flag = StringRef(Flags[I]).trim();
    const auto *List = llvm::find_if(
        Lists, [&](const auto &L) { return Flag.consume_front(L.first); });
    if (List == std::end(Lists)) {
      readWords(Flag, Effects);
      continue;
    }
    if (!Flag.empty())
      Flag.consume_front("=");
    else if (++I < Flags.size())
      Flag = Flags[I];
    else
      return invalidArgument("the flag {0} has no value", List->first);
    List->second->push_back(Flag.trim().str());
  }

  // The tools use getenv, even where getSetting would not.
  for (const char *Name :
       {"NVRTC_APPEND_FLAGS", "EDG_BASE", "EDG_MODULES_PATH"})
    if (const char *Value = std::getenv(Name))
      Effects.ForbidsCaching |= *Value != '\0';
  return Effects;
}

void FlagEffects::addProcessState(FieldList &Key) const {
  Key.addAll(listToolVariables());
  if (!HasDebugInfo)
    return;
  // This gives PWD if that names the same directory. The tools use both.
  llvm::SmallString<128> Named, Real;
  if (!llvm::sys::fs::current_path(Named) &&
      !llvm::sys::fs::real_path(".", Real))
    Key.add(Named).add(Real);
}

} // namespace streamexecutor::cuda
