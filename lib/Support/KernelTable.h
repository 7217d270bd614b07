//===- KernelTable.h - What a module tells of its kernels -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_KERNELTABLE_H
#define STREAMEXECUTOR_LIB_SUPPORT_KERNELTABLE_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/StringSaver.h"
#include <memory>
#include <vector>

namespace streamexecutor {

/// Owns all that an SE_ModuleInfo and its SE_KernelInfos point to.
class KernelTable {
public:
  /// Returns the kernel's description, which is blank when first asked for.
  SE_KernelInfo &add(llvm::StringRef Name);
  /// Null if there is no such kernel.
  SE_KernelInfo *find(llvm::StringRef Name);

  /// Copies \p TypeName into the table.
  SE_Parameter makeParameter(uint32_t Accepts, uint32_t Bytes,
                             const Twine &TypeName);
  void setSignature(SE_KernelInfo &Kernel,
                    llvm::ArrayRef<SE_Parameter> Parameters);
  /// \p Elements has one entry for each parameter.
  void setElements(SE_KernelInfo &Kernel,
                   llvm::ArrayRef<SE_ElementType> Elements);

  /// Lists the kernels added so far, after which no more may be added.
  void list(SE_ModuleInfo &Info);

private:
  llvm::BumpPtrAllocator Arena;
  llvm::StringMap<SE_KernelInfo> Kernels;
  std::vector<const char *> Names;
};

/// The kinds of argument that fit a value of which only the size is known.
constexpr uint32_t getUntypedKinds(size_t Bytes) {
  return SE_KIND_INTEGER | SE_KIND_FLOAT | SE_KIND_BYTES |
         (Bytes == sizeof(void *) ? SE_KIND_POINTER | SE_KIND_GLOBAL_MEMORY
                                  : 0);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_KERNELTABLE_H
