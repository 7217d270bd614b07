//===- ToolkitSearch.cpp - Finding the CUDA toolkit's files ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/ToolkitSearch.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/SharedLibrary.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <cerrno>
#include <dlfcn.h>
#include <sys/auxv.h>

using llvm::StringRef;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;
namespace fs = llvm::sys::fs;

namespace streamexecutor::cuda {

/// CUDA 12's wheels have a suffix, and a folder for each package.
static bool hasFolderPerWheel() { return StringRef(SE_CUDA_MAJOR) == "12"; }

static std::string getWheelName(StringRef Package) {
  return ("nvidia-" + Package +
          (hasFolderPerWheel() ? "-cu12" : "==" SE_CUDA_MAJOR ".*"))
      .str();
}

/// Empty if there is no such file.
static std::string getRealPath(const Twine &Path) {
  llvm::SmallString<128> Real;
  return fs::real_path(Path, Real) ? "" : Real.str().str();
}

static void addSetting(std::vector<std::string> &List, const char *Name) {
  if (const StringRef Value = getSetting(Name); !Value.empty())
    List.push_back(Value.str());
}

/// Python is not asked, since that needs its lock. In a virtual environment the
/// interpreter is a link, so the name that it was started by counts too.
static void addPythonPrefixes(std::vector<std::string> &Prefixes) {
  if (getauxval(AT_SECURE) || !dlsym(RTLD_DEFAULT, "Py_IsInitialized"))
    return;
  const std::string Program = getRealPath("/proc/self/exe");
  for (const char *Name :
       {reinterpret_cast<const char *>(getauxval(AT_EXECFN)),
        const_cast<const char *>(program_invocation_name), Program.c_str()})
    if (Name && !Program.empty() && getRealPath(Name) == Program) {
      llvm::SmallString<128> Path(Name);
      if (fs::make_absolute(Path))
        continue;
      llvm::sys::path::remove_dots(Path);
      const std::string Prefix = parent_path(parent_path(Path)).str();
      if (!llvm::is_contained(Prefixes, Prefix))
        Prefixes.push_back(Prefix);
    }
  if (const StringRef Home = getSetting("HOME"); !Home.empty())
    Prefixes.push_back((Home + "/.local").str());
  if (llvm::is_contained(Prefixes, "/usr"))
    Prefixes.emplace_back("/usr/local");
}

ToolkitPlaces ToolkitPlaces::ofThisProcess() {
  ToolkitPlaces Places;
  Places.LoaderPath = SharedLibrary::getSearchPath();
  Places.Loaded = SharedLibrary::listLoaded();
  for (const char *Name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    addSetting(Places.Toolkits, Name);
  llvm::SmallVector<StringRef> PythonPath;
  llvm::SplitString(getSetting("PYTHONPATH"), PythonPath, ":");
  for (const StringRef Directory : PythonPath)
    Places.PackageDirectories.push_back(Directory.str());
  addSetting(Places.PythonPrefixes, "VIRTUAL_ENV");
  addPythonPrefixes(Places.PythonPrefixes);
  addSetting(Places.PythonPrefixes, "CONDA_PREFIX");
  Places.DefaultToolkits = {SE_CUDA_LIBRARY_DIR, "/usr/local/cuda",
                            "/usr/local/cuda-" SE_CUDA_MAJOR, "/opt/cuda"};
  Places.LoaderCache = "/etc/ld.so.cache";
  return Places;
}

std::string getToolkitFileName(StringRef Name) {
  return ("lib" + Name + ".so." SE_CUDA_MAJOR).str();
}

namespace {

/// Each member says whether it found the library.
class LibrarySearch {
public:
  explicit LibrarySearch(StringRef Name)
      : File(getToolkitFileName(Name)),
        Package(Name == "nvrtc" ? "cuda-nvrtc" : Name.lower()) {}

  Expected<std::string> run(const ToolkitPlaces &Places) {
    auto Any = [&](const std::vector<std::string> &List, auto Member) {
      return llvm::any_of(
          List, [&](const std::string &Each) { return (this->*Member)(Each); });
    };
    if (Any(Places.LoaderPath, &LibrarySearch::tryDirectory) ||
        Any(Places.Loaded, &LibrarySearch::tryLoaded) ||
        Any(Places.Toolkits, &LibrarySearch::tryToolkit) ||
        Any(Places.PackageDirectories, &LibrarySearch::tryPackages) ||
        Any(Places.PythonPrefixes, &LibrarySearch::tryPythonPrefix) ||
        Any(Places.DefaultToolkits, &LibrarySearch::tryToolkit) ||
        tryLoaderCache(Places.LoaderCache))
      return Found;
    return formatError(
        ErrorKind::DriverUnavailable,
        "cannot find {0}. Install the CUDA {1} toolkit and set CUDA_HOME, or "
        "run `pip install '{2}'`. It is not loaded, nor in any of:\n  {3}",
        File, StringRef(SE_CUDA_MAJOR), getWheelName(Package),
        llvm::join(Tried, "\n  "));
  }

private:
  bool tryFile(const Twine &Path) {
    llvm::SmallString<128> Absolute;
    Path.toVector(Absolute);
    if (!fs::is_regular_file(Absolute) || fs::make_absolute(Absolute))
      return false;
    Found = Absolute.str().str();
    return true;
  }

  bool tryDirectory(const std::string &Directory) {
    if (!llvm::is_contained(Tried, Directory))
      Tried.push_back(Directory);
    return tryFile(Twine(Directory) + "/" + File);
  }

  /// It may have been opened by a longer or a shorter name.
  bool tryLoaded(const std::string &Path) {
    const StringRef Stem = StringRef(File).rsplit('.').first;
    if (filename(Path).take_front(Stem.size()) != Stem)
      return false;
    const std::string Sibling = (parent_path(Path) + "/" + File).str();
    return fs::equivalent(Path, Sibling) && tryFile(Sibling);
  }

  /// \p Root may also be the directory of the libraries itself.
  bool tryToolkit(const std::string &Root) {
    return tryDirectory(Root + "/lib64") || tryDirectory(Root + "/lib") ||
           tryDirectory(Root);
  }

  bool tryPackages(const std::string &Directory) {
    std::string Folder = Package;
    std::replace(Folder.begin(), Folder.end(), '-', '_');
    return tryDirectory(Directory + "/nvidia/cu" SE_CUDA_MAJOR "/lib") ||
           tryDirectory(Directory + "/nvidia/" + Folder + "/lib");
  }

  bool tryPythonPrefix(const std::string &Prefix) {
    std::vector<std::string> Versions;
    for (const char *Libraries : {"/lib", "/lib64"}) {
      std::error_code Failure;
      for (fs::directory_iterator Each(Prefix + Libraries, Failure), End;
           !Failure && Each != End; Each.increment(Failure))
        if (filename(Each->path()).take_front(7) == "python3")
          Versions.push_back(Each->path());
    }
    if (Versions.empty())
      Tried.push_back(Prefix + "/lib/python3*");
    llvm::sort(Versions);
    return llvm::any_of(Versions, [&](const std::string &Version) {
      return tryPackages(Version + "/site-packages") ||
             (fs::exists(Version + "/dist-packages") &&
              tryPackages(Version + "/dist-packages"));
    });
  }

  /// In every format of that file, each library's path is a C string.
  bool tryLoaderCache(const std::string &Path) {
    const auto Index = llvm::MemoryBuffer::getFile(Path);
    if (!Index)
      return false;
    Tried.push_back(Path);
    const StringRef Text = (*Index)->getBuffer();
    const std::string Ending = '/' + File + '\0';
    for (size_t At = Text.find(Ending); At != StringRef::npos;
         At = Text.find(Ending, At + 1))
      if (const StringRef Directory = Text.slice(Text.rfind('\0', At) + 1, At);
          Directory.take_front() == "/" && tryDirectory(Directory.str()))
        return true;
    return false;
  }

  const std::string File;
  /// Its wheel's name, without `nvidia-`.
  const std::string Package;
  std::vector<std::string> Tried;
  std::string Found;
};

} // namespace

Expected<std::string> findToolkitLibrary(StringRef Name,
                                         const ToolkitPlaces &Places) {
  return LibrarySearch(Name).run(Places);
}

/// One file or directory from each package of headers.
constexpr const char *HeaderMarks[] = {"/cuda_fp16.h", "/cuda/std",
                                       "/crt/mma.h"};

/// Where the headers would be, for a library in \p Directory.
static std::vector<std::string> listHeaderPlaces(StringRef Directory) {
  const StringRef Root = parent_path(Directory);
  auto BesideRoot = [&](const char *Name) {
    return (parent_path(Root) + Name).str();
  };
  if (filename(Root) == "cuda_nvrtc")
    return {BesideRoot("/cuda_runtime/include"),
            BesideRoot("/cuda_cccl/include"), BesideRoot("/cuda_nvcc/include")};
  // Debian has /usr/lib/<target> and /usr/include.
  const std::string Include = filename(Root) == "lib"
                                  ? BesideRoot("/include")
                                  : (Root + "/include").str();
  return {Include, Include + "/cccl"};
}

std::vector<std::string> findToolkitHeaders(const std::string &Library) {
  // A link leads to the toolkit, unless that is split into many directories
  // and the links are what brings them together.
  for (const std::string &File :
       {getRealPath(Library), getRealPath(parent_path(Library)) + "/."}) {
    std::vector<std::string> Places = listHeaderPlaces(parent_path(File));
    llvm::erase_if(Places, [](const std::string &Place) {
      return llvm::none_of(HeaderMarks, [&](const char *Mark) {
        return fs::exists(Place + Mark);
      });
    });
    if (!Places.empty())
      return Places;
  }
  return {};
}

bool hasAllToolkitHeaders(const std::string &Library) {
  const std::vector<std::string> Places = findToolkitHeaders(Library);
  return llvm::all_of(HeaderMarks, [&](const char *Mark) {
    return llvm::any_of(Places, [&](const std::string &Place) {
      return fs::exists(Place + Mark);
    });
  });
}

std::string describeMissingHeaders(const std::string &Library) {
  return llvm::formatv(
      "the toolkit's headers were sought beside {0}, in {1}. If one of them "
      "is missing, install the whole toolkit, or run `pip install '{2}' '{3}' "
      "'{4}'`",
      Library,
      llvm::join(listHeaderPlaces(parent_path(getRealPath(Library))), ", "),
      getWheelName("cuda-runtime"), getWheelName("cuda-cccl"),
      getWheelName(hasFolderPerWheel() ? "cuda-nvcc" : "cuda-crt"));
}

} // namespace streamexecutor::cuda
