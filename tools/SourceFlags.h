//===- SourceFlags.h - The flags for OpenCL C that tools share ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SOURCEFLAGS_H
#define STREAMEXECUTOR_TOOLS_SOURCEFLAGS_H

#include "Support/Files.h"
#include "streamexecutor/LoadOptions.h"
#include "llvm/Support/CommandLine.h"

namespace streamexecutor {

struct SourceFlags {
  explicit SourceFlags(llvm::cl::OptionCategory &Category)
      : IncludePaths("I", llvm::cl::Prefix, llvm::cl::value_desc("DIR"),
                     llvm::cl::desc("Search there for OpenCL C's headers"),
                     llvm::cl::cat(Category)),
        Definitions("D", llvm::cl::Prefix, llvm::cl::value_desc("NAME[=VALUE]"),
                    llvm::cl::desc("Define a macro of OpenCL C"),
                    llvm::cl::cat(Category)),
        LanguageVersion("cl-std", llvm::cl::value_desc("VERSION"),
                        llvm::cl::desc("OpenCL C's version, such as CL2.0"),
                        llvm::cl::cat(Category)) {}

  /// The options for the source in the file \p Path.
  LoadOptions makeOptions(llvm::StringRef Path) const {
    LoadOptions Options;
    for (const std::string &Directory : IncludePaths)
      Options.addIncludePath(Directory);
    for (const std::string &Definition : Definitions)
      Options.addDefinition(Definition);
    return Options.setDirectory(getDirectoryOf(Path))
        .setLanguageVersion(LanguageVersion);
  }

private:
  llvm::cl::list<std::string> IncludePaths, Definitions;
  llvm::cl::opt<std::string> LanguageVersion;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_TOOLS_SOURCEFLAGS_H
