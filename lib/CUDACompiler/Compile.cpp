//===- Compile.cpp - CUDA C++ through NVRTC -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/HeaderWatch.h"
#include "CUDACompiler/ToolkitLibrary.h"
#include "CUDACompiler/ToolkitSearch.h"
#include "CUDACompiler/Tools.h"
#include "Image/Image.h"
#include "Image/Spellings.h"
#include "Support/Errors.h"

#include <nvrtc.h>

namespace streamexecutor::cuda {

namespace {

// clang-format off
#define SE_NVRTC_FUNCTIONS(X)                                                  \
  X(nvrtcAddNameExpression)                                                    \
  X(nvrtcCompileProgram)                                                       \
  X(nvrtcCreateProgram)                                                        \
  X(nvrtcDestroyProgram)                                                       \
  X(nvrtcGetCUBIN)                                                             \
  X(nvrtcGetCUBINSize)                                                         \
  X(nvrtcGetErrorString)                                                       \
  X(nvrtcGetLoweredName)                                                       \
  X(nvrtcGetLTOIR)                                                             \
  X(nvrtcGetLTOIRSize)                                                         \
  X(nvrtcGetProgramLog)                                                        \
  X(nvrtcGetProgramLogSize)                                                    \
  X(nvrtcGetPTX)                                                               \
  X(nvrtcGetPTXSize)
// clang-format on

/// One run of NVRTC.
class Compilation {
public:
  Compilation() = default;
  Compilation(const Compilation &) = delete;
  Compilation &operator=(const Compilation &) = delete;
  ~Compilation() {
    if (Program)
      API.nvrtcDestroyProgram(&Program);
  }

  /// \p Given takes the place of the flags in \p Options.
  Expected<CompiledCode> run(const SharedLibrary &Library,
                             const std::string &Source,
                             const CompileOptions &Options,
                             llvm::ArrayRef<std::string> Given) {
    if (Error E = bind(Library))
      return E;
    std::vector<const char *> Names, Texts;
    for (const auto &[Name, Text] : Options.Headers) {
      Names.push_back(Name.c_str());
      Texts.push_back(trimText(Text).data());
    }
    if (Error E = check(API.nvrtcCreateProgram(
            &Program, Source.c_str(), Options.FileName.c_str(),
            static_cast<int>(Names.size()), Texts.data(), Names.data())))
      return E;
    for (const std::string &Name : Options.Instantiations)
      if (Error E = check(API.nvrtcAddNameExpression(Program, Name.c_str())))
        return E;

    const std::string Target = "--gpu-architecture=" + Options.Architecture;
    std::vector<const char *> Flags = {Target.c_str()};
    if (Options.Output == CodeFormat::LTOIR)
      Flags.push_back("-dlto");
    for (const std::string &Flag : Given)
      Flags.push_back(Flag.c_str());
    const nvrtcResult Status = API.nvrtcCompileProgram(
        Program, static_cast<int>(Flags.size()), Flags.data());
    if (Error E = fetch(API.nvrtcGetProgramLogSize, API.nvrtcGetProgramLog,
                        Result.Log))
      return E;
    Result.Log = trimText(Result.Log).rtrim().str();
    if (Error E = check(Status))
      return E;
    if (Error E = fetchOutputs(Options))
      return E;
    return std::move(Result);
  }

private:
  Error bind(const SharedLibrary &Library) {
#define SE_BIND(Name)                                                          \
  if (Error E = Library.bind(API.Name, #Name))                                 \
    return E;
    SE_NVRTC_FUNCTIONS(SE_BIND)
#undef SE_BIND
    return Error::success();
  }

  Error check(nvrtcResult Status) const {
    if (Status == NVRTC_SUCCESS)
      return Error::success();
    const ErrorKind Kind =
        Status == NVRTC_ERROR_COMPILATION     ? ErrorKind::CompileFailure
        : Status == NVRTC_ERROR_OUT_OF_MEMORY ? ErrorKind::OutOfMemory
        : Status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
            ? ErrorKind::DriverUnavailable
        : Status == NVRTC_ERROR_INTERNAL_ERROR ? ErrorKind::Unknown
                                               : ErrorKind::InvalidArgument;
    return formatError(Kind, "NVRTC gave {0}{1}{2}",
                       API.nvrtcGetErrorString(Status),
                       Result.Log.empty() ? "" : "\n", Result.Log);
  }

  Error fetch(nvrtcResult (*GetSize)(nvrtcProgram, size_t *),
              nvrtcResult (*Get)(nvrtcProgram, char *),
              std::string &Bytes) const {
    size_t Size = 0;
    if (Error E = check(GetSize(Program, &Size)))
      return E;
    Bytes.resize(Size);
    return Size ? check(Get(Program, Bytes.data())) : Error::success();
  }

  Error fetchOutputs(const CompileOptions &Options) {
    if (Error E =
            Options.Output == CodeFormat::Cubin
                ? fetch(API.nvrtcGetCUBINSize, API.nvrtcGetCUBIN, Result.Code)
            : Options.Output == CodeFormat::PTX
                ? fetch(API.nvrtcGetPTXSize, API.nvrtcGetPTX, Result.Code)
                : fetch(API.nvrtcGetLTOIRSize, API.nvrtcGetLTOIR, Result.Code))
      return E;
    if (Options.Output == CodeFormat::PTX)
      Result.Code.resize(trimText(Result.Code).size());
    if (Result.Code.empty())
      return invalidArgument(
          "NVRTC gives no code of the format asked for with {0} and these "
          "flags; a cubin needs an architecture such as sm_90",
          Options.Architecture);

    for (const std::string &Name : Options.Instantiations) {
      const char *Symbol = nullptr;
      if (Error E =
              check(API.nvrtcGetLoweredName(Program, Name.c_str(), &Symbol)))
        return E;
      Result.Symbols.emplace_back(Symbol);
    }
    return Error::success();
  }

  struct {
#define SE_DECLARE(Name) std::add_pointer_t<decltype(::Name)> Name;
    SE_NVRTC_FUNCTIONS(SE_DECLARE)
#undef SE_DECLARE
  } API = {};
  nvrtcProgram Program = nullptr;
  CompiledCode Result;
};

/// A source and its options, with the toolkit that is to compile them.
struct CompileJob {
  const std::string &Source;
  const CompileOptions &Options;
  ToolkitLibrary Library;
  /// The user's flags, and then the toolkit's include directories.
  std::vector<std::string> Flags;
  FlagEffects Effects;

  FieldList makeKey() const {
    FieldList Key = Library.makeKey();
    Effects.addProcessState(Key);
    Key.add(Source)
        .add(Options.Architecture)
        .add(std::to_string(static_cast<int>(Options.Output)));
    Key.add(Options.FileName).addAll(Flags).addAll(Options.Instantiations);
    for (const auto &[Name, Text] : Options.Headers)
      Key.add(Name).add(Text);
    return Key;
  }

  /// NVRTC opens its builtins by name alone, which succeeds off the loader's
  /// path only if they are loaded already. Returns their file, if NVRTC will
  /// get the one that was installed with it.
  std::optional<ToolkitLibrary> loadBuiltins(const SharedLibrary &NVRTC) const {
    decltype(nvrtcVersion) *GetVersion = nullptr;
    int Major = 0, Minor = 0;
    if (llvm::errorToBool(NVRTC.bind(GetVersion, "nvrtcVersion")) ||
        GetVersion(&Major, &Minor) != NVRTC_SUCCESS)
      return std::nullopt;
    const std::string Name =
        llvm::formatv("libnvrtc-builtins.so.{0}.{1}", Major, Minor);
    ToolkitLibrary Builtins = Library.getSibling(Name);
    if (llvm::errorToBool(Builtins.open().takeError()))
      return std::nullopt;
    const auto Used = llvm::expectedToOptional(SharedLibrary::open(Name));
    if (!Used || !Builtins.isFileOf(*Used))
      return std::nullopt;
    return Builtins;
  }

  Expected<CompiledCode> run(std::optional<FileStamps> *Files) const {
    // The watch comes first, so that opening NVRTC uses up its wait.
    HeaderWatch Watch(Options, Effects);
    const bool IsSteady = isToolEnvironmentSteady();
    Expected<SharedLibrary> NVRTC = Library.open();
    if (!NVRTC)
      return NVRTC.takeError();
    const std::optional<ToolkitLibrary> Builtins = loadBuiltins(*NVRTC);
    auto Compile = [&](std::vector<std::string> AllFlags) {
      llvm::append_range(AllFlags, Flags);
      return Compilation().run(*NVRTC, Source, Options, AllFlags);
    };
    if (!Files || !IsSteady || !Builtins || !Library.isFileOf(*NVRTC))
      return Compile({});

    const ReportFiles Reports;
    Watch.start();
    Expected<CompiledCode> Result = Compile(Reports.getFlags());
    if (!Result) {
      if (Reports.getFlags().empty() || Reports.wereWritten())
        return Result;
      // Perhaps this NVRTC does not have those flags.
      consumeError(Result.takeError());
      return Compile({});
    }
    if (const std::optional<HeaderUse> Use = Reports.read())
      *Files = Watch.stamp(*Use);
    if (*Files)
      (**Files)[Builtins->getPath()] = Builtins->getStamp();
    return Result;
  }
};

} // namespace

/// Adds what to install, if a header was not found and the toolkit lacks some.
static Error explainFailure(Error E, const ToolkitLibrary &Library) {
  if (!hasKind(E, ErrorKind::CompileFailure) ||
      hasAllToolkitHeaders(Library.getPath()))
    return E;
  std::string Cause = consumeAndGetDetails(std::move(E)).Cause;
  if (llvm::StringRef(Cause).contains("open source file"))
    Cause += "\nnote: " + describeMissingHeaders(Library.getPath());
  return make_error(ErrorKind::CompileFailure, Cause);
}

Expected<CompiledCode> compileCached(llvm::StringRef Text,
                                     const CompileOptions &Options) {
  const std::string Source = trimText(Text).str();
  if (Options.Architecture.empty())
    return invalidArgument("no architecture is given; see getArchitecture()");
  if (const size_t At = Source.find('\0'); At != std::string::npos)
    return invalidArgument("the source has a NUL at byte {0}", At);
  Expected<FlagEffects> Effects = FlagEffects::read(Options.Flags);
  if (!Effects)
    return Effects.takeError();
  Expected<ToolkitLibrary> Library = ToolkitLibrary::find("nvrtc");
  if (!Library)
    return Library.takeError();

  CompileJob Job = {Source, Options, *Library, Options.Flags,
                    std::move(*Effects)};
  for (std::string &Directory : findToolkitHeaders(Library->getPath())) {
    Job.Flags.push_back("--include-path=" + Directory);
    Job.Effects.IncludeDirectories.push_back(std::move(Directory));
  }
  Expected<CompiledCode> Result =
      Job.Effects.ForbidsCaching
          ? Job.run(nullptr)
          : getOrMake(Options.Cache, Job.makeKey(),
                      [&](auto *Files) { return Job.run(Files); });
  if (!Result)
    return explainFailure(Result.takeError(), *Library);
  if (Options.Output != CodeFormat::LTOIR)
    for (const auto &[Symbol, Name] :
         llvm::zip(Result->Symbols, Options.Instantiations))
      appendSpelling(Result->Code, {Symbol, Name});
  return Result;
}

} // namespace streamexecutor::cuda
