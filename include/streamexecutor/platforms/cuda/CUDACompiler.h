//===- CUDACompiler.h - Compiling and linking at run time -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Link StreamExecutor::CUDACompiler for these. NVRTC and nvJitLink are opened
/// only when a result is not in the cache, and neither needs a GPU. Calls on
/// different threads run side by side.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_CUDA_CUDACOMPILER_H
#define STREAMEXECUTOR_PLATFORMS_CUDA_CUDACOMPILER_H

#include "streamexecutor-c/CUDACompiler.h"
#include "streamexecutor/Device.h"

#include <map>
#include <string>
#include <vector>

namespace streamexecutor::cuda {

/// Results are kept on disk, where processes may share them. A cache that is
/// damaged, full or read-only costs time and nothing else. A result whose
/// inputs cannot all be known, such as one that uses __TIME__, is not kept.
struct CacheOptions {
  bool IsEnabled = true;
  /// If empty: SE_CACHE_DIR, or `streamexecutor` in the user's cache directory.
  std::string Directory;
  /// Beyond this, the entries that were used least recently are removed.
  uint64_t MaxBytes = uint64_t(1) << 30;
};

enum class CodeFormat {
  Cubin = SE_CODE_CUBIN,
  PTX = SE_CODE_PTX,
  LTOIR = SE_CODE_LTO_IR
};

struct CompileOptions {
  /// Such as "sm_90" or "sm_90a".
  std::string Architecture;
  CodeFormat Output = CodeFormat::Cubin;
  /// What diagnostics call the source.
  std::string FileName = "source.cu";
  /// NVRTC's options, one to a string, such as "-DN=4" or "-I/some/directory".
  /// The toolkit's headers need none, and are searched last.
  std::vector<std::string> Flags;
  /// Headers that need no file, by the name that includes them.
  std::map<std::string, std::string> Headers;
  /// Templates to instantiate, such as "scale<float>".
  std::vector<std::string> Instantiations;
  CacheOptions Cache;
};

struct LinkInput {
  CodeFormat Format;
  /// For CodeFormat::Cubin, a fatbin will do too.
  llvm::StringRef Code;
};

struct LinkOptions {
  std::string Architecture;
  /// nvJitLink's options. `-lto` is added if an input is LTO-IR.
  std::vector<std::string> Flags;
  CacheOptions Cache;
};

struct CompiledCode {
  /// A cubin or PTX is ready for Device::loadModule.
  std::string Code;
  /// The compiler's warnings.
  std::string Log;
  /// The symbol of each of CompileOptions::Instantiations.
  std::vector<std::string> Symbols;
  bool IsFromCache = false;
};

namespace detail {
using namespace streamexecutor::detail;

inline std::vector<const char *>
listStrings(const std::vector<std::string> &Strings) {
  std::vector<const char *> List;
  List.reserve(Strings.size());
  for (const std::string &Each : Strings)
    List.push_back(Each.c_str());
  return List;
}

/// Completes \p Given with the options that both tools have, and calls
/// `Run(Given, Results)`.
template <typename OptionsT, typename F>
Expected<CompiledCode> runTool(const char *Operation, SourceLocation Where,
                               const OptionsT &Options, se_cuda_options Given,
                               F Run) {
  const std::vector<const char *> Flags = listStrings(Options.Flags);
  Given.struct_size = sizeof(Given);
  Given.architecture = Options.Architecture.c_str();
  Given.flags = Flags.data();
  Given.flag_count = Flags.size();
  Given.skips_cache = !Options.Cache.IsEnabled;
  Given.cache_directory = Options.Cache.Directory.c_str();
  Given.max_cache_bytes = &Options.Cache.MaxBytes;

  CompiledCode Made;
  se_cuda_results Results = {sizeof(Results), makeSink(Made.Code),
                             makeSink(Made.Log), makeListSink(Made.Symbols),
                             false};
  if (Error E = importError(Run(&Given, &Results), Operation, Where))
    return E;
  Made.IsFromCache = Results.is_from_cache;
  return Made;
}
} // namespace detail

/// Such as "sm_90".
inline std::string getArchitecture(const Device &Dev) {
  const DeviceProperties &Properties = Dev.getProperties();
  return "sm_" + std::to_string(Properties.ComputeCapabilityMajor) +
         std::to_string(Properties.ComputeCapabilityMinor);
}

/// Compiles CUDA C++. A compile failure holds the whole log.
inline Expected<CompiledCode>
compile(llvm::StringRef Source, const CompileOptions &Options,
        SourceLocation Where = SourceLocation::current()) {
  std::vector<se_cuda_input> Headers;
  Headers.reserve(Options.Headers.size());
  for (const auto &[Name, Text] : Options.Headers)
    Headers.push_back({Name.c_str(), 0, Text.data(), Text.size()});
  const std::vector<const char *> Instantiations =
      detail::listStrings(Options.Instantiations);
  se_cuda_options Given = {};
  Given.output = static_cast<uint32_t>(Options.Output);
  Given.headers = Headers.data();
  Given.header_count = Headers.size();
  Given.instantiations = Instantiations.data();
  Given.instantiation_count = Instantiations.size();
  const se_cuda_input Text = {Options.FileName.c_str(), 0, Source.data(),
                              Source.size()};
  return detail::runTool("compile", Where, Options, Given, [&](auto... Rest) {
    return se_cuda_compile(&Text, Rest...);
  });
}

/// Links relocatable code into a cubin. A symbol that is defined twice, or is
/// used and not defined, is a compile failure.
inline Expected<CompiledCode>
link(llvm::ArrayRef<LinkInput> Inputs, const LinkOptions &Options,
     SourceLocation Where = SourceLocation::current()) {
  std::vector<se_cuda_input> List;
  for (const LinkInput &Input : Inputs)
    List.push_back({nullptr, static_cast<uint32_t>(Input.Format),
                    Input.Code.data(), Input.Code.size()});
  return detail::runTool("link", Where, Options, {}, [&](auto... Rest) {
    return se_cuda_link(List.data(), List.size(), Rest...);
  });
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_CUDACOMPILER_H
