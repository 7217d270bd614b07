//===- LLVMVersions.h - What differs from LLVM 14 to 22 ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Only code that generates code needs this. What the rest of the project uses
/// of LLVM Support is the same in every version.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_LLVMVERSIONS_H
#define STREAMEXECUTOR_LIB_SUPPORT_LLVMVERSIONS_H

#include "streamexecutor/Error.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

#if LLVM_VERSION_MAJOR >= 17
#include "llvm/TargetParser/Host.h"
#else
#include "llvm/Support/Host.h"
#endif

namespace streamexecutor {

#if LLVM_VERSION_MAJOR >= 18
using CodeGenLevel = llvm::CodeGenOptLevel;
constexpr auto AssemblyFile = llvm::CodeGenFileType::AssemblyFile;
#else
using CodeGenLevel = llvm::CodeGenOpt::Level;
constexpr auto AssemblyFile = llvm::CGFT_AssemblyFile;
#endif

/// Later versions end the process if one round of combining is not enough.
constexpr const char *CombinePass = LLVM_VERSION_MAJOR >= 18
                                        ? "instcombine<no-verify-fixpoint>"
                                        : "instcombine";

/// The address of what an ORC lookup has found.
template <typename SymbolT> uint64_t getAddress(const SymbolT &Symbol) {
#if LLVM_VERSION_MAJOR >= 15
  return Symbol.getValue();
#else
  return Symbol.getAddress();
#endif
}

inline llvm::PointerType *getPointerTo(llvm::Type *Element,
                                       unsigned AddressSpace = 0) {
#if LLVM_VERSION_MAJOR >= 17
  return llvm::PointerType::get(Element->getContext(), AddressSpace);
#else
  return Element->getPointerTo(AddressSpace);
#endif
}

inline void setTarget(llvm::Module &M, const llvm::TargetMachine &Machine) {
  M.setDataLayout(Machine.createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  M.setTargetTriple(Machine.getTargetTriple());
#else
  M.setTargetTriple(Machine.getTargetTriple().str());
#endif
}

inline Expected<std::unique_ptr<llvm::TargetMachine>>
createUnoptimizingMachine(const char *TripleName, llvm::StringRef CPU) {
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple Triple(TripleName);
#else
  const std::string Triple = TripleName;
#endif
  std::string Failure;
  const llvm::Target *Found =
      llvm::TargetRegistry::lookupTarget(Triple, Failure);
  if (!Found)
    return make_error(ErrorKind::Unsupported, Failure);
  return std::unique_ptr<llvm::TargetMachine>(Found->createTargetMachine(
      Triple, CPU, "", {}, llvm::Reloc::PIC_, {}, CodeGenLevel::None));
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_LLVMVERSIONS_H
