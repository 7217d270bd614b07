//===- Compile.cpp - CUDA C++ through NVRTC -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Includes.h"
#include "CUDACompiler/ToolkitLibrary.h"
#include "CUDACompiler/Tools.h"
#include "Image/Image.h"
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

  Expected<CompiledCode> run(const ToolkitLibrary &Library,
                             const std::string &Source,
                             const CompileOptions &Options) {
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
    for (const std::string &Flag : Options.Flags)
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
  Error bind(const ToolkitLibrary &Library) {
    Expected<SharedLibrary> Opened = Library.open();
    if (!Opened)
      return Opened.takeError();
#define SE_BIND(Name)                                                          \
  if (Error E = Opened->bind(API.Name, #Name))                                 \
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

} // namespace

Expected<CompiledCode> compileCached(llvm::StringRef Text,
                                     const CompileOptions &Options) {
  const std::string Source = trimText(Text).str();
  if (Options.Architecture.empty())
    return invalidArgument("no architecture is given; see getArchitecture()");
  if (const size_t At = Source.find('\0'); At != std::string::npos)
    return invalidArgument("the source has a NUL at byte {0}", At);
  const ToolkitLibrary Library = ToolkitLibrary::find("nvrtc");
  FieldList Key = Library.makeKey();
  Key.add(Source)
      .add(Options.Architecture)
      .add(std::to_string(static_cast<int>(Options.Output)));
  Key.add(Options.FileName)
      .addAll(Options.Flags)
      .addAll(Options.Instantiations);
  for (const auto &[Name, Text] : Options.Headers)
    Key.add(Name).add(Text);
  auto ListFiles = [&] {
    std::vector<std::string> Files = listPossibleIncludes(Source, Options);
    llvm::append_range(Files, Library.listFiles());
    return Files;
  };
  return getOrMake(Options.Cache, Key, ListFiles,
                   [&] { return Compilation().run(Library, Source, Options); });
}

} // namespace streamexecutor::cuda
