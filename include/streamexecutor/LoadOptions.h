//===- LoadOptions.h - How code is to be loaded ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LOADOPTIONS_H
#define STREAMEXECUTOR_LOADOPTIONS_H

#include "streamexecutor-c/Code.h"
#include "streamexecutor/detail/Counted.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace streamexecutor {

namespace detail {
class DescribedOptions;
} // namespace detail

enum class Optimization : SE_Optimization {
  Default = SE_OPTIMIZE_DEFAULT,
  O0 = SE_OPTIMIZE_O0,
  O1 = SE_OPTIMIZE_O1,
  O2 = SE_OPTIMIZE_O2,
  O3 = SE_OPTIMIZE_O3,
  O4 = SE_OPTIMIZE_O4
};

/// An option for another format than the image's is ignored, so one set of
/// options serves all the forms of a kernel.
class LoadOptions {
public:
  /// Gives the load its own copy of the module, and so of its variables.
  LoadOptions &setPrivate(bool Enable = true) {
    return setFlag(SE_LOAD_PRIVATE, Enable);
  }

  /// \name For OpenCL C
  /// @{

  /// The source's own folder, which is searched first. A file has one unasked.
  LoadOptions &setDirectory(llvm::StringRef Path) {
    Directory = detail::toCString(Path);
    return *this;
  }
  LoadOptions &addIncludePath(llvm::StringRef Path) {
    return append(IncludePaths, Path);
  }
  /// \p Definition is as after `-D`: "NAME", "NAME=VALUE" or "NAME(x)=VALUE".
  LoadOptions &addDefinition(llvm::StringRef Definition) {
    return append(Definitions, Definition);
  }
  /// Such as "CL2.0", or just "2.0".
  LoadOptions &setLanguageVersion(llvm::StringRef Version) {
    LanguageVersion = detail::toCString(Version);
    return *this;
  }
  /// @}

  /// \name For PTX on cuda
  /// @{

  /// Lets each kernel start while the one before it ends, with the same
  /// results. This applies from compute capability 9.0.
  LoadOptions &setOverlap(bool Enable = true) {
    return setFlag(SE_LOAD_OVERLAP, Enable);
  }
  LoadOptions &setOptimization(Optimization Level) {
    Plain.optimization = static_cast<SE_Optimization>(Level);
    return *this;
  }
  /// The most registers that a thread may have, or zero for no limit.
  LoadOptions &setMaxRegisters(unsigned Count) {
    Plain.max_registers = Count;
    return *this;
  }
  /// Keeps the PTX's line information, for profilers and debuggers.
  LoadOptions &setLineInfo(bool Enable = true) {
    return setFlag(SE_LOAD_LINE_INFO, Enable);
  }
  /// @}

private:
  friend detail::DescribedOptions;

  LoadOptions &setFlag(uint32_t Flag, bool Enable) {
    Plain.flags = Enable ? Plain.flags | Flag : Plain.flags & ~Flag;
    return *this;
  }
  LoadOptions &append(std::string &Joined, llvm::StringRef Text) {
    Joined.append(detail::toCString(Text)).push_back('\0');
    return *this;
  }

  /// The options that are not text.
  se_load_options Plain = {};
  std::string Directory, LanguageVersion;
  /// A NUL ends each entry.
  std::string IncludePaths, Definitions;
};

namespace detail {
/// The options as the C API takes them. It points into the original.
class DescribedOptions {
public:
  explicit DescribedOptions(const LoadOptions &Original)
      : Options(Original.Plain) {
    Options.struct_size = sizeof(Options);
    Options.directory = Original.Directory.c_str();
    Options.language_version = Original.LanguageVersion.c_str();
    Options.include_path_count = list(Original.IncludePaths);
    Options.definition_count = list(Original.Definitions);
    Options.include_paths = Texts.data();
    Options.definitions = Texts.data() + Options.include_path_count;
  }
  DescribedOptions(const DescribedOptions &) = delete;
  DescribedOptions &operator=(const DescribedOptions &) = delete;

  const se_load_options *get() const { return &Options; }

private:
  size_t list(llvm::StringRef Joined) {
    const size_t Before = Texts.size();
    for (; !Joined.empty(); Joined = Joined.split('\0').second)
      Texts.push_back(Joined.data());
    return Texts.size() - Before;
  }

  se_load_options Options;
  llvm::SmallVector<const char *> Texts;
};
} // namespace detail

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LOADOPTIONS_H
