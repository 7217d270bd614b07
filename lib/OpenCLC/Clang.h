//===- Clang.h - OpenCL C, read by Clang ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Clang runs as a process of its own, so that its LLVM meets no other. It is
/// the program that SE_CLANG names, or else `clang` or `clang-N` on the PATH.
/// It compiles for a 64-bit device that has every extension.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_OPENCLC_CLANG_H
#define STREAMEXECUTOR_LIB_OPENCLC_CLANG_H

#include "OpenCLC/Signatures.h"

namespace streamexecutor::openclc {

/// What Clang calls the source. As `-`, that would have the working directory
/// for its own folder, and search it first.
constexpr const char *ClangInput = "/dev/stdin";

struct ClangResult {
  KernelList Kernels;
  /// Its warnings.
  std::string Log;
};

/// Fails as DriverUnavailable if there is no Clang, and as a compile failure,
/// with the log, if that refuses \p Source. \p Options may be null. \p
/// MoreFlags go to Clang as they are.
Expected<ClangResult> readWithClang(llvm::StringRef Source,
                                    const SE_LoadOptions *Options,
                                    llvm::ArrayRef<std::string> MoreFlags = {});

} // namespace streamexecutor::openclc

#endif // STREAMEXECUTOR_LIB_OPENCLC_CLANG_H
