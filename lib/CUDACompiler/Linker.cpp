//===- Linker.cpp - Calling nvJitLink -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Linker.h"
#include "Image/Image.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <nvJitLink.h>

namespace streamexecutor::cuda {

namespace {

// clang-format off
#define SE_JIT_LINK_FUNCTIONS(X)                                               \
  X(nvJitLinkAddData)                                                          \
  X(nvJitLinkComplete)                                                         \
  X(nvJitLinkCreate)                                                           \
  X(nvJitLinkDestroy)                                                          \
  X(nvJitLinkGetErrorLog)                                                      \
  X(nvJitLinkGetErrorLogSize)                                                  \
  X(nvJitLinkGetInfoLog)                                                       \
  X(nvJitLinkGetInfoLogSize)                                                   \
  X(nvJitLinkGetLinkedCubin)                                                   \
  X(nvJitLinkGetLinkedCubinSize)                                               \
  X(nvJitLinkGetLinkedPtx)                                                     \
  X(nvJitLinkGetLinkedPtxSize)
// clang-format on

/// One run of nvJitLink.
class Linking {
public:
  Linking() = default;
  Linking(const Linking &) = delete;
  Linking &operator=(const Linking &) = delete;
  ~Linking() {
    if (Handle)
      API.nvJitLinkDestroy(&Handle);
  }

  Expected<CompiledCode> run(const SharedLibrary &Library,
                             llvm::ArrayRef<LinkInput> Inputs,
                             const std::string &Architecture,
                             const std::vector<std::string> &Given) {
    if (Error E = bind(Library))
      return E;
    const std::string Target = "-arch=" + Architecture;
    std::vector<const char *> Flags = {Target.c_str()};
    if (llvm::any_of(Inputs, isLTOIR))
      Flags.push_back("-lto");
    for (const std::string &Flag : Given)
      Flags.push_back(Flag.c_str());
    if (Error E =
            check(API.nvJitLinkCreate(&Handle, Flags.size(), Flags.data()),
                  ErrorKind::InvalidArgument))
      return addContext("the options " + Target + " " + llvm::join(Given, " "),
                        std::move(E));

    for (size_t I = 0; I < Inputs.size(); ++I)
      if (const std::string &Name =
              Texts.emplace_back("input " + std::to_string(I));
          Error E = add(Inputs[I], Name))
        return addContext(Name, std::move(E));
    if (Error E = check(API.nvJitLinkComplete(Handle)))
      return E;

    CompiledCode Result;
    Result.Log = getLog(API.nvJitLinkGetInfoLogSize, API.nvJitLinkGetInfoLog);
    if (Error E = checkLogs(Result.Log))
      return E;
    const bool IsPTX = llvm::is_contained(Given, "-ptx");
    size_t Size = 0;
    if (Error E = check(IsPTX ? API.nvJitLinkGetLinkedPtxSize(Handle, &Size)
                              : API.nvJitLinkGetLinkedCubinSize(Handle, &Size)))
      return E;
    Result.Code.resize(Size);
    char *Code = Result.Code.data();
    if (Error E = check(IsPTX ? API.nvJitLinkGetLinkedPtx(Handle, Code)
                              : API.nvJitLinkGetLinkedCubin(Handle, Code)))
      return E;
    if (IsPTX)
      Result.Code.resize(trimText(Result.Code).size());
    return Result;
  }

private:
  Error bind(const SharedLibrary &Library) {
    // Every library of a major version has the symbols of its first release.
#define SE_BIND(Name)                                                          \
  if (Error E = Library.bind(API.Name, "__" #Name "_" SE_CUDA_MAJOR "_0"))     \
    return E;
    SE_JIT_LINK_FUNCTIONS(SE_BIND)
#undef SE_BIND
    return Error::success();
  }

  Error add(const LinkInput &Input, const std::string &Name) {
    auto Add = [&](nvJitLinkInputType Type, const char *Data, size_t Bytes) {
      return check(
          API.nvJitLinkAddData(Handle, Type, Data, Bytes, Name.c_str()));
    };
    if (Input.Code.empty())
      return invalidArgument("it is empty");
    if (Input.Format == CodeFormat::LTOIR)
      return Add(NVJITLINK_INPUT_LTOIR, Input.Code.data(), Input.Code.size());
    if (Input.Format == CodeFormat::PTX) {
      const std::string &Text =
          Texts.emplace_back(ptx::toASCII(trimText(Input.Code)));
      return Add(NVJITLINK_INPUT_PTX, Text.c_str(), Text.size() + 1);
    }
    Expected<llvm::StringRef> Binary =
        measureCUDABinary(Input.Code.data(), Input.Code.size());
    if (!Binary)
      return Binary.takeError();
    return Add(isELF(*Binary) ? NVJITLINK_INPUT_CUBIN : NVJITLINK_INPUT_FATBIN,
               Binary->data(), Binary->size());
  }

  std::string getLog(nvJitLinkResult (*GetSize)(nvJitLinkHandle, size_t *),
                     nvJitLinkResult (*Get)(nvJitLinkHandle, char *)) const {
    size_t Size = 0;
    if (!Handle || GetSize(Handle, &Size) != NVJITLINK_SUCCESS || !Size)
      return {};
    std::string Log(Size + 1, '\0');
    Get(Handle, Log.data());
    return trimText(Log).rtrim().str();
  }

  /// nvJitLink reports success in spite of these. After LTO, it makes up a
  /// variable that no input defines.
  Error checkLogs(llvm::StringRef Information) const {
    const std::string Errors =
        getLog(API.nvJitLinkGetErrorLogSize, API.nvJitLinkGetErrorLog);
    if (llvm::StringRef(Errors).contains("Multiple definition"))
      return formatError(ErrorKind::CompileFailure,
                         "a symbol is defined twice\n{0}", Errors);
    if (Information.contains("Unresolved extern variable"))
      return formatError(ErrorKind::CompileFailure,
                         "a variable is not defined\n{0}", Information);
    return Error::success();
  }

  Error check(nvJitLinkResult Status,
              ErrorKind Kind = ErrorKind::CompileFailure) const {
    if (Status == NVJITLINK_SUCCESS)
      return Error::success();
    return formatError(
        Kind, "nvJitLink gave error {0}\n{1}", static_cast<int>(Status),
        getLog(API.nvJitLinkGetErrorLogSize, API.nvJitLinkGetErrorLog));
  }

  struct {
#define SE_DECLARE(Name) std::add_pointer_t<decltype(::Name)> Name;
    SE_JIT_LINK_FUNCTIONS(SE_DECLARE)
#undef SE_DECLARE
  } API = {};
  /// nvJitLink keeps pointers to the inputs' names and texts.
  std::deque<std::string> Texts;
  nvJitLinkHandle Handle = nullptr;
};

} // namespace

Expected<CompiledCode>
Linker::link(llvm::ArrayRef<LinkInput> Inputs, const std::string &Architecture,
             const std::vector<std::string> &Flags) const {
  return Linking().run(Library, Inputs, Architecture, Flags);
}

} // namespace streamexecutor::cuda
