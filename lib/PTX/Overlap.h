//===- Overlap.h - Kernels that start before others end ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A programmatic dependent launch lets a kernel start while its predecessor
/// runs. That is safe only if it executes griddepcontrol.wait before it touches
/// memory. These find the kernels that do, and make the others do so.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_OVERLAP_H
#define STREAMEXECUTOR_LIB_PTX_OVERLAP_H

#include "PTX/Module.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace streamexecutor::ptx {

struct KernelWaits {
  /// Whether it or a function that it may call has griddepcontrol.wait.
  bool MayWait = false;
  /// Whether an unpredicated wait comes before any label, branch, call, exit or
  /// ret of the entry itself.
  bool AlwaysWaits = false;
};

/// Kernels that are absent from the result have neither. This is linear in the
/// module, and quick when the text has no griddepcontrol at all.
llvm::StringMap<KernelWaits> findWaits(const Module &M);

struct OverlappedModule {
  std::string Text;
  /// The kernels in which a load that was non-coherent may follow a global or
  /// generic store, atomic or reduction (in text order, in a loop, or in a
  /// callee), so that losing .nc can cost the compiler much freedom.
  llvm::StringSet<> SlowedKernels;
};

/// Makes a wait the first instruction of every kernel, and makes every load
/// coherent, since NVIDIA's compiler may move the others above the wait. A grid
/// of at most \p MaxTriggeringBlocks blocks then lets its successor start.
/// Every line keeps its number. Gives nothing if the module cannot safely be
/// raised to sm_90.
std::optional<OverlappedModule> insertWaits(const Module &M,
                                            unsigned MaxTriggeringBlocks);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_OVERLAP_H
