//===- Link.cpp - Linking, behind the cache -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Duplicates.h"
#include "CUDACompiler/ToolInputs.h"
#include "CUDACompiler/ToolkitLibrary.h"
#include "CUDACompiler/Tools.h"
#include "Image/Spellings.h"
#include "Support/Errors.h"

namespace streamexecutor::cuda {

static Expected<CompiledCode> runLinker(const ToolkitLibrary &Library,
                                        llvm::ArrayRef<LinkInput> Inputs,
                                        const LinkOptions &Options,
                                        std::optional<FileStamps> *Files) {
  const bool IsSteady = isToolEnvironmentSteady();
  Expected<SharedLibrary> Opened = Library.open();
  if (!Opened)
    return Opened.takeError();
  const Linker Tool(*Opened);
  Expected<bool> IsChecked =
      checkDuplicates(Tool, Inputs, Options.Architecture);
  if (!IsChecked)
    return IsChecked.takeError();
  if (Files && *IsChecked && IsSteady && Library.isFileOf(*Opened))
    Files->emplace();
  Expected<CompiledCode> Linked =
      Tool.link(Inputs, Options.Architecture, Options.Flags);
  if (Linked)
    for (const LinkInput &Input : Inputs)
      for (const Spelling &Each : readSpellings(Input.Code))
        appendSpelling(Linked->Code, Each);
  return Linked;
}

Expected<CompiledCode> linkCached(llvm::ArrayRef<LinkInput> Inputs,
                                  const LinkOptions &Options) {
  if (Options.Architecture.empty() || Inputs.empty())
    return invalidArgument(
        "a link needs an architecture and at least one input");
  Expected<FlagEffects> Effects = FlagEffects::read(Options.Flags);
  if (!Effects)
    return Effects.takeError();
  Expected<ToolkitLibrary> Library = ToolkitLibrary::find("nvJitLink");
  if (!Library)
    return Library.takeError();
  auto Run = [&](std::optional<FileStamps> *Files) {
    return runLinker(*Library, Inputs, Options, Files);
  };
  if (Effects->ForbidsCaching)
    return Run(nullptr);

  FieldList Key = Library->makeKey();
  Effects->addProcessState(Key);
  Key.add(Options.Architecture).addAll(Options.Flags);
  for (const LinkInput &Input : Inputs)
    Key.add(std::to_string(static_cast<int>(Input.Format))).add(Input.Code);
  return getOrMake(Options.Cache, Key, Run);
}

} // namespace streamexecutor::cuda
