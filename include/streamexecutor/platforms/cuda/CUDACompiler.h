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

#include "streamexecutor/Device.h"

#include <map>
#include <string>
#include <vector>

namespace streamexecutor::cuda {

/// Results are kept on disk, where processes may share them. A cache that is
/// damaged, full or read-only costs time and nothing else.
struct CacheOptions {
  bool IsEnabled = true;
  /// If empty: SE_CACHE_DIR, or `streamexecutor` in the user's cache directory.
  std::string Directory;
  /// Beyond this, the entries that were used least recently are removed.
  uint64_t MaxBytes = uint64_t(1) << 30;
};

enum class CodeFormat { Cubin, PTX, LTOIR };

struct CompileOptions {
  /// Such as "sm_90" or "sm_90a".
  std::string Architecture;
  CodeFormat Output = CodeFormat::Cubin;
  /// What diagnostics call the source.
  std::string FileName = "source.cu";
  /// NVRTC's options, one to a string, such as "-DN=4" or "-I/some/directory".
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

/// Such as "sm_90".
std::string getArchitecture(const Device &Dev);

/// Compiles CUDA C++. A compile failure holds the whole log.
Expected<CompiledCode>
compile(llvm::StringRef Source, const CompileOptions &Options,
        SourceLocation Where = SourceLocation::current());

/// Links relocatable code into a cubin.
Expected<CompiledCode> link(llvm::ArrayRef<LinkInput> Inputs,
                            const LinkOptions &Options,
                            SourceLocation Where = SourceLocation::current());

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_CUDACOMPILER_H
