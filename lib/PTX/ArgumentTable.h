//===- ArgumentTable.h - Arguments in device memory -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Patching a CUDA graph costs a driver call for each kernel whose arguments
/// change. If they read their arguments from a table in device memory, one
/// patch that rewrites the table updates them all.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_ARGUMENTTABLE_H
#define STREAMEXECUTOR_LIB_PTX_ARGUMENTTABLE_H

#include "PTX/Module.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptx {

/// The name of a rewritten kernel's only parameter: its table's global address.
/// The body starts with a comment that gives the offset and size of each
/// original parameter, such as `/* 0:8 8:4 */`.
constexpr llvm::StringLiteral TableParameterName = "__se_table";

/// The most that one kernel reads from its table.
constexpr uint64_t MaxTableBytes = 256;

struct TabledKernel {
  /// Where each parameter lies in the kernel's table, which is aligned to 16
  /// bytes.
  std::vector<uint32_t> Offsets;
  /// Where the last parameter ends. Nothing beyond it is read.
  uint32_t Bytes = 0;
};

struct TabledModule {
  std::string Text;
  /// The kernels that were rewritten. No other may be launched from Text.
  llvm::StringMap<TabledKernel> Kernels;
};

/// Makes kernels read their arguments from a table. \p M is a module that
/// insertWaits() gave (parsed again). A kernel reads its table before it waits,
/// so the table must be complete before the kernel starts.
///
/// A kernel is rewritten if it has 1 to 256 bytes of parameters, aligned to at
/// most 16, which it only loads at constant offsets, and at most 1000
/// instructions. The others are dropped, unless the module refers to them.
/// Every line keeps its number.
TabledModule readArgumentsFromTable(const Module &M);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_ARGUMENTTABLE_H
