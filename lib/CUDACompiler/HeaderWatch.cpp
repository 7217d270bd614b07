//===- HeaderWatch.cpp - The files that a compilation depends on ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/HeaderWatch.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

/// Gives one spelling to `./a//b` and `a/b`. A `..` stays, since what it means
/// depends on symbolic links.
static std::string tidyPath(const Twine &Path) {
  llvm::SmallString<128> Tidy;
  Path.toVector(Tidy);
  llvm::sys::path::remove_dots(Tidy, /*remove_dot_dot=*/false);
  return Tidy.empty() ? "." : Tidy.str().str();
}

static std::string getHome(StringRef File) {
  return tidyPath(llvm::sys::path::parent_path(File));
}

static std::vector<std::string> tidyPaths(llvm::ArrayRef<std::string> Paths) {
  std::vector<std::string> Tidy;
  for (const std::string &Path : Paths)
    Tidy.push_back(tidyPath(Path));
  return Tidy;
}

static std::vector<std::string> withHome(std::vector<std::string> Directories,
                                         StringRef File) {
  Directories.push_back(getHome(File));
  return Directories;
}

HeaderWatch::HeaderWatch(const CompileOptions &Options,
                         const FlagEffects &Effects)
    : Options(Options), Effects(Effects),
      Directories(tidyPaths(Effects.IncludeDirectories)),
      Changes(withHome(Directories, Options.FileName)) {}

/// All of them, so that the order of the search does not matter.
std::vector<std::string>
HeaderWatch::listPlaces(const HeaderQuery &Query) const {
  std::vector<std::string> Places;
  auto Add = [&](const std::string &Path) {
    Places.push_back(tidyPath(Path));
    // The front end also tries this suffix for a name that has none.
    if (!llvm::sys::path::has_extension(Path))
      Places.push_back(tidyPath(Path + ".stdh"));
  };
  if (llvm::sys::path::is_absolute(Query.Name))
    Add(Query.Name);
  else
    for (const std::string &Directory :
         Query.Includer ? withHome(Directories, *Query.Includer) : Directories)
      Add((Twine(Directory) + "/" + Query.Name).str());
  return Places;
}

std::optional<FileStamps> HeaderWatch::stamp(const HeaderUse &Use) {
  std::set<HeaderQuery> Queries = Use.Queries;
  for (const std::string &Name : Effects.PreIncludes) {
    Queries.insert({Name, Options.FileName});
    Queries.insert({Name, ""});
  }
  std::map<std::string, ChangeWatch::Use> Paths;
  for (const HeaderQuery &Query : Queries)
    for (std::string &Place : listPlaces(Query)) {
      ChangeWatch::Use &How =
          Paths.emplace(std::move(Place), ChangeWatch::Searched).first->second;
      if (Query.IsTest)
        How = ChangeWatch::Tested;
    }

  for (const std::string &Name : Use.Entered) {
    if (Options.Headers.count(Name) || Name == "__nv_nvrtc_builtin_header.h")
      continue;
    const auto Place = Paths.find(tidyPath(Name));
    if (Place == Paths.end())
      return std::nullopt;
    Place->second = ChangeWatch::Read;
  }
  if (Effects.HasDebugInfo)
    Paths.emplace(tidyPath(Options.FileName), ChangeWatch::Searched);

  FileStamps Stamps;
  for (const auto &[Path, How] : Paths)
    if (!Changes.add(Path, How, Stamps))
      return std::nullopt;
  return Stamps;
}

} // namespace streamexecutor::cuda
