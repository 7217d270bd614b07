//===- Includes.cpp - The files that a compilation may read ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Includes.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

namespace {

class IncludeScanner {
public:
  std::vector<std::string> run(StringRef Source,
                               const CompileOptions &Options) {
    Directories = getFlagValues(Options.Flags, "-I", "--include-path");
    const std::string Home = getParent(Options.FileName);
    for (const std::string &Name :
         getFlagValues(Options.Flags, "-include", "--pre-include"))
      resolve(Name, Home);
    scan(Source, Home);
    for (const auto &[Name, Text] : Options.Headers)
      scan(Text, getParent(Name));

    llvm::DenseSet<llvm::sys::fs::UniqueID> Scanned;
    for (size_t I = 0; I < Paths.size(); ++I) {
      const std::string Path = Paths[I];
      llvm::sys::fs::file_status Status;
      if (llvm::sys::fs::status(Path, Status) || !is_regular_file(Status) ||
          !Scanned.insert(Status.getUniqueID()).second)
        continue;
      if (const auto File = llvm::MemoryBuffer::getFile(Path))
        scan((*File)->getBuffer(), getParent(Path));
    }
    if (HasComputedInclude) {
      addTree(Home, /*MaxDepth=*/0);
      for (const std::string &Directory : Directories)
        addTree(Directory, /*MaxDepth=*/16);
    }
    return std::move(Paths);
  }

private:
  static std::string getParent(StringRef Path) {
    return llvm::sys::path::has_parent_path(Path)
               ? llvm::sys::path::parent_path(Path).str()
               : ".";
  }

  static std::vector<std::string>
  getFlagValues(llvm::ArrayRef<std::string> Flags, StringRef Short,
                StringRef Long) {
    std::vector<std::string> Values;
    for (size_t I = 0; I < Flags.size(); ++I) {
      StringRef Flag = Flags[I];
      if (!Flag.consume_front(Long) && !Flag.consume_front(Short))
        continue;
      if (Flag.empty() && I + 1 < Flags.size())
        Flag = Flags[++I];
      Values.push_back(Flag.ltrim("= ").trim('"').str());
    }
    return Values;
  }

  void add(std::string Path) {
    if (Seen.insert(Path).second)
      Paths.push_back(std::move(Path));
  }

  void resolve(StringRef Name, const std::string &Home) {
    if (llvm::sys::path::is_absolute(Name))
      return add(Name.str());
    add(Home + '/' + Name.str());
    for (const std::string &Directory : Directories)
      add(Directory + '/' + Name.str());
  }

  /// Finds `#include`, `#include_next` and `__has_include(`.
  void scan(StringRef Text, const std::string &Home) {
    constexpr llvm::StringLiteral Word = "include";
    for (size_t At = Text.find(Word); At != StringRef::npos;
         At = Text.find(Word, At + 1)) {
      const bool IsDirective =
          Text.take_front(At).rtrim(" \t").take_back(1) == "#";
      StringRef Rest = Text.drop_front(At + Word.size());
      Rest.consume_front("_next");
      Rest = Rest.ltrim(" \t(").take_front(PATH_MAX);
      if (Rest.consume_front("<") || Rest.consume_front("\""))
        resolve(Rest.take_until(
                    [](char C) { return C == '>' || C == '"' || C == '\n'; }),
                Home);
      else
        HasComputedInclude |= IsDirective;
    }
  }

  void addTree(const std::string &Root, int MaxDepth) {
    add(Root);
    std::error_code Failure;
    for (llvm::sys::fs::recursive_directory_iterator File(Root, Failure), End;
         !Failure && File != End; File.increment(Failure)) {
      add(File->path());
      if (File.level() == MaxDepth)
        File.no_push();
    }
  }

  std::vector<std::string> Directories;
  std::vector<std::string> Paths;
  llvm::StringSet<> Seen;
  bool HasComputedInclude = false;
};

} // namespace

std::vector<std::string> listPossibleIncludes(StringRef Source,
                                              const CompileOptions &Options) {
  return IncludeScanner().run(Source, Options);
}

} // namespace streamexecutor::cuda
