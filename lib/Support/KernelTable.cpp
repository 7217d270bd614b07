//===- KernelTable.cpp - What a module tells of its kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/KernelTable.h"
#include "Support/Structs.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor {

SE_KernelInfo &KernelTable::add(llvm::StringRef Name) {
  auto [Entry, IsNew] = Kernels.try_emplace(Name, makeStruct<SE_KernelInfo>());
  if (IsNew)
    Names.push_back(Entry->getKeyData());
  return Entry->second;
}

SE_KernelInfo *KernelTable::find(llvm::StringRef Name) {
  auto Found = Kernels.find(Name);
  return Found == Kernels.end() ? nullptr : &Found->second;
}

SE_Parameter KernelTable::makeParameter(uint32_t Accepts, uint32_t Bytes,
                                        const Twine &TypeName) {
  return {sizeof(SE_Parameter), Accepts, Bytes,
          llvm::StringSaver(Arena).save(TypeName).data()};
}

void KernelTable::setSignature(SE_KernelInfo &Kernel,
                               llvm::ArrayRef<SE_Parameter> Parameters) {
  Kernel.Parameters =
      Parameters.empty() ? nullptr : Parameters.copy(Arena).data();
  Kernel.ParameterCount = Parameters.size();
  Kernel.Flags |= SE_KERNEL_HAS_SIGNATURE;
}

void KernelTable::setElements(SE_KernelInfo &Kernel,
                              llvm::ArrayRef<SE_ElementType> Elements) {
  Kernel.Elements = Elements.empty() ? nullptr : Elements.copy(Arena).data();
}

void KernelTable::list(SE_ModuleInfo &Info) {
  // A null list would say that the names are unknown, not that there are none.
  Names.reserve(1);
  Info.KernelNames = Names.data();
  Info.KernelCount = Names.size();
}

} // namespace streamexecutor
