//===- Host.h - The processor that code is made for -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_HOST_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_HOST_H

#include "streamexecutor/Error.h"

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace streamexecutor::ptxcpu {

/// The processor, with the changes that SE_PTX_CPU_FEATURES asks for.
struct Host {
  static const Host &get();

  /// Each thread that compiles needs its own.
  Expected<std::unique_ptr<llvm::TargetMachine>> createMachine() const;

  /// The 32-bit values in one of its vectors, but at least eight.
  unsigned getVectorLanes() const { return HasAVX512 ? 16 : 8; }

  /// With FMA and F16C.
  bool HasAVX2 = false;
  /// It then loads, stores, gathers and scatters under a mask.
  bool HasAVX512 = false;
  std::string Name;
  /// As LLVM spells them, such as "+avx2,-avx512f".
  std::string Features;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_HOST_H
