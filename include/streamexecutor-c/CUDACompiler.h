//===- CUDACompiler.h - Compiling CUDA C++ at run time --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// NVRTC and nvJitLink are opened only when a result is not in the cache, and
/// neither needs a GPU. A runtime that was built without the CUDA toolkit
/// refuses these as unsupported.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_CUDACOMPILER_H
#define STREAMEXECUTOR_C_CUDACOMPILER_H

#include "streamexecutor-c/Base.h"

SE_BEGIN_C

enum { SE_CODE_CUBIN = 0, SE_CODE_PTX = 1, SE_CODE_LTO_IR = 2 };

/// Some text or code, and what it is.
typedef struct se_cuda_input {
  /// For a source, what diagnostics call it. For a header, the name that
  /// includes it. For a link, it is not read.
  const char *name;
  /// For a link, an SE_CODE_* value. For a cubin, a fatbin will do too.
  uint32_t format;
  const char *data;
  size_t bytes;
} se_cuda_input;

typedef struct se_cuda_options {
  size_t struct_size;
  /// Such as "sm_90" or "sm_90a".
  const char *architecture;
  /// The options of NVRTC or nvJitLink, one to a string.
  const char *const *flags;
  size_t flag_count;

  /// These are for compiling alone: an SE_CODE_* value, headers that need no
  /// file, and templates to instantiate.
  uint32_t output;
  const se_cuda_input *headers;
  size_t header_count;
  const char *const *instantiations;
  size_t instantiation_count;

  bool skips_cache;
  /// If null: SE_CACHE_DIR, or `streamexecutor` in the user's cache directory.
  const char *cache_directory;
  /// If null, the cache holds 1 GiB.
  const uint64_t *max_cache_bytes;
} se_cuda_options;

/// Where the results go. A sink with no function is skipped.
typedef struct se_cuda_results {
  size_t struct_size;
  se_sink code;
  /// The compiler's warnings.
  se_sink log;
  /// The symbol of each instantiation.
  se_sink symbols;
  bool is_from_cache;
} se_cuda_results;

/// The toolkit's headers need no flag. A compile failure holds the whole log.
SE_API se_error *se_cuda_compile(const se_cuda_input *source,
                                 const se_cuda_options *options,
                                 se_cuda_results *results);

/// Links relocatable code into a cubin. A symbol that is defined twice, or is
/// used and not defined, is a compile failure.
SE_API se_error *se_cuda_link(const se_cuda_input *inputs, size_t count,
                              const se_cuda_options *options,
                              se_cuda_results *results);

SE_END_C

#endif // STREAMEXECUTOR_C_CUDACOMPILER_H
