//===- CUDACompiler.cpp - Compiling CUDA C++ at run time ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CUDACompiler/Tools.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static Call &checkInputs(Call &C, const se_cuda_input *First, size_t Count,
                         bool AreNamed) {
  if (C.array(First, Count, "the array of inputs").isOK())
    for (const se_cuda_input &Input :
         llvm::ArrayRef<se_cuda_input>(First, Count))
      C.array(Input.data, Input.bytes, "an input's data")
          .require(AreNamed ? Input.name != nullptr
                            : Input.format <= SE_CODE_LTO_IR,
                   AreNamed ? "an input's name is null"
                            : "an input's format is not known");
  return C;
}

/// Calls `Tool(OptionsT &)` with the options that both tools have. \p C has
/// checked \p Given's size.
template <typename OptionsT, typename F>
static se_error *runTool(Call &C, const se_cuda_options *Given,
                         se_cuda_results *Results, [[maybe_unused]] F Tool) {
  if (C.isOK())
    C.strings(Given->flags, Given->flag_count, "a flag is null");
  return C.input(Results, "the results").run([&]() -> Error {
#ifdef SE_HAS_CUDA
    OptionsT Options;
    Options.Architecture = Given->architecture ? Given->architecture : "";
    Options.Flags.assign(Given->flags, Given->flags + Given->flag_count);
    Options.Cache.IsEnabled = !Given->skips_cache;
    Options.Cache.Directory =
        Given->cache_directory ? Given->cache_directory : "";
    if (Given->max_cache_bytes)
      Options.Cache.MaxBytes = *Given->max_cache_bytes;

    Expected<cuda::CompiledCode> Made = Tool(Options);
    if (!Made)
      return Made.takeError();
    auto Write = [](const se_sink &To, llvm::ArrayRef<std::string> Texts) {
      if (To.write)
        for (const std::string &Text : Texts)
          write(To, Text);
    };
    Write(Results->code, Made->Code);
    Write(Results->log, Made->Log);
    Write(Results->symbols, Made->Symbols);
    Results->is_from_cache = Made->IsFromCache;
    return Error::success();
#else
    return unsupported("this runtime was built without the CUDA toolkit");
#endif
  });
}

se_error *se_cuda_compile(const se_cuda_input *Source,
                          const se_cuda_options *Given,
                          se_cuda_results *Results) {
  Call C(__func__);
  if (checkInputs(C, Source, 1, /*AreNamed=*/true)
          .input(Given, "the options")
          .isOK()) {
    checkInputs(C, Given->headers, Given->header_count, /*AreNamed=*/true)
        .require(Given->output <= SE_CODE_LTO_IR,
                 "the output's format is not known");
    C.strings(Given->instantiations, Given->instantiation_count,
              "an instantiation is null");
  }
  return runTool<cuda::CompileOptions>(C, Given, Results, [&](auto &Options) {
    Options.FileName = Source->name;
    Options.Output = cuda::CodeFormat(Given->output);
    for (const se_cuda_input &Header :
         llvm::ArrayRef<se_cuda_input>(Given->headers, Given->header_count))
      Options.Headers[Header.name] =
          llvm::StringRef(Header.data, Header.bytes).str();
    Options.Instantiations.assign(Given->instantiations,
                                  Given->instantiations +
                                      Given->instantiation_count);
    return cuda::compileCached({Source->data, Source->bytes}, Options);
  });
}

se_error *se_cuda_link(const se_cuda_input *Inputs, size_t Count,
                       const se_cuda_options *Given, se_cuda_results *Results) {
  Call C(__func__);
  checkInputs(C, Inputs, Count, /*AreNamed=*/false).input(Given, "the options");
  return runTool<cuda::LinkOptions>(C, Given, Results, [&](auto &Options) {
    std::vector<cuda::LinkInput> List;
    for (const se_cuda_input &Input :
         llvm::ArrayRef<se_cuda_input>(Inputs, Count))
      List.push_back(
          {cuda::CodeFormat(Input.format), {Input.data, Input.bytes}});
    return cuda::linkCached(List, Options);
  });
}
