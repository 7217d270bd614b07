//===- Symbols.h - A module's functions and variables -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_SYMBOLS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_SYMBOLS_H

#include "PTX/Body.h"
#include "platforms/ptx-cpu/Allocations.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptxcpu {

/// A parsed module, whose global and constant variables have their memory.
class Symbols {
public:
  struct Function {
    const ptx::Function *Declaration = nullptr;
    ptx::Body Body;
    /// What stands for the function in a pointer.
    uint64_t Address = 0;
    /// Whether a pointer may hold it.
    bool IsAddressTaken = false;

    /// \name With all that it calls
    /// @{
    /// Whether it may wait for other threads, or end its own.
    bool MayPause = false;
    /// Whether a loop around it may be waiting for another thread.
    bool Polls = false;
    /// Its instructions once all is inlined, or UINT64_MAX if that never ends.
    uint64_t Size = UINT64_MAX;
    /// @}
  };

  struct Variable {
    const ptx::Variable *Declaration = nullptr;
    /// Null unless it is defined here, and is global or constant.
    char *Memory = nullptr;
    uint64_t Bytes = 0;

    uint64_t getAddress() const { return reinterpret_cast<uintptr_t>(Memory); }
  };

  /// \p Source outlives this.
  Error load(llvm::StringRef Source);

  const ptx::Module &getModule() const { return Parsed; }
  /// Each is null if there is none.
  const Function *findFunction(llvm::StringRef Name) const;
  const Variable *findVariable(llvm::StringRef Name) const;
  /// The memory of a global or constant variable that a function declares.
  const Variable &getStatic(const ptx::Variable &Declaration) const {
    return Statics.at(&Declaration);
  }

  uint64_t getConstantBank() const { return Constants.getAddress(); }
  /// Whether \p Address is among the constants, or in a gap between them.
  bool isInConstantBank(uint64_t Address) const {
    return Address - getConstantBank() < ConstantBytes;
  }
  bool isConstant(uint64_t Address, uint64_t Bytes) const;

private:
  /// In CallGraph.cpp.
  void summarizeFunctions();
  Error measure(Variable &V) const;
  Error allocate(llvm::ArrayRef<Variable *> All);
  Error initialize(Variable &V);
  /// Notes the function that \p O names, if it names one, and returns it.
  const Function *takeAddress(const ptx::Operand &O);

  ptx::Module Parsed;
  llvm::StringMap<Function> Functions;
  llvm::StringMap<llvm::StringRef> Aliases;
  llvm::StringMap<Variable> Variables;
  std::map<const ptx::Variable *, Variable> Statics;
  std::vector<Allocation> Globals;
  /// They lie together, so that 32 bits of an address tell the rest.
  Allocation Constants;
  uint64_t ConstantBytes = 0;
  std::vector<const Variable *> InBank;
};

/// The bits of a constant, as a value of type \p T.
uint64_t encodeConstant(uint64_t Bits, bool IsSingle, bool IsDouble,
                        ptx::Type T);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_SYMBOLS_H
