//===- Symbols.h - A module's functions and variables -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_SYMBOLS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_SYMBOLS_H

#include "PTX/FaultMap.h"
#include "PTX/LocalDeclarations.h"
#include "platforms/ptx-cpu/Frontend/Allocations.h"
#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptxcpu {

class Listing;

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

  /// \p Source outlives this. What is wrong in one function or variable is kept
  /// for getFaults, and fails here only as ptx::FaultMap::read does.
  Error load(llvm::StringRef Source);

  /// With SE_CHECK, what owns the source.
  void setListing(std::shared_ptr<const Listing> Owner) {
    Text = std::move(Owner);
  }
  const std::shared_ptr<const Listing> &getListing() const { return Text; }

  const ptx::Module &getModule() const { return Parsed; }
  const ptx::FaultMap &getFaults() const { return Faults; }
  /// Null if there is none.
  const Function *findFunction(llvm::StringRef Name) const;
  /// Null unless \p V is global or constant, is defined here, and has been laid
  /// out. A function may declare it.
  char *getMemory(const ptx::Variable &V) const { return Memory.lookup(&V); }

  /// Whether the variables are few enough that their first values were kept.
  bool canReset() const { return FirstValues.has_value(); }
  void reset();

  /// The functions with a body and no fault that a pointer may hold.
  llvm::ArrayRef<const Function *> getPointees() const { return Pointees; }
  /// Whether any register or local memory belongs to the module.
  bool hasThreadVariables() const { return HasThreadVariables; }

  uint64_t getConstantBank() const { return Constants.getAddress(); }
  /// Whether \p Address is among the constants, or in a gap between them.
  bool isInConstantBank(uint64_t Address) const {
    return Address - getConstantBank() < ConstantBytes;
  }
  bool isConstant(uint64_t Address, uint64_t Bytes) const;

private:
  /// In CallGraph.cpp.
  void summarizeFunctions();
  /// A variable that needs memory, and where it is declared.
  struct Definition {
    const ptx::Variable *Declaration;
    /// Null for one of the module's.
    const Function *Owner = nullptr;
    unsigned Scope = 0;
  };
  std::vector<Definition> listDefinitions() const;
  void addFault(const Definition &D, Error E);
  void allocateGlobal(const Definition &D);
  void allocateConstants(std::vector<Definition> All);
  /// \p Locals are those of the variable's owner, if it has one.
  Error initialize(const Definition &D, const ptx::LocalDeclarations *Locals);
  void keepFirstValues(llvm::ArrayRef<Definition> All);
  /// Notes the function that \p O names, if it names one, and returns it.
  const Function *takeAddress(const ptx::Operand &O);

  std::shared_ptr<const Listing> Text;
  ptx::Module Parsed;
  ptx::FaultMap Faults;
  /// One for each of Parsed.Functions.
  std::vector<Function> Functions;
  std::vector<const Function *> Pointees;
  bool HasThreadVariables = false;
  llvm::DenseMap<const ptx::Variable *, char *> Memory;
  std::vector<Allocation> Globals;
  /// They lie together, so that 32 bits of an address tell the rest.
  Allocation Constants;
  uint64_t ConstantBytes = 0;
  /// The address and the size of each constant.
  std::vector<std::pair<uint64_t, uint64_t>> InBank;
  std::optional<std::vector<std::pair<char *, std::string>>> FirstValues;
};

/// Before PTX 3.0, registers and local memory may belong to the module.
inline bool isThreadVariable(const ptx::Variable &V) {
  return V.Where == ptx::Space::Register || V.Where == ptx::Space::Local;
}

inline Operand::KindTy getConstantKind(const ptx::Operand &Constant) {
  return Constant.Kind == ptx::Operand::Integer  ? Operand::Integer
         : Constant.Kind == ptx::Operand::Single ? Operand::Single
                                                 : Operand::Double;
}

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_SYMBOLS_H
