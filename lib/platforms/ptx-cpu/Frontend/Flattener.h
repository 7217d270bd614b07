//===- Flattener.h - From a kernel's syntax to a Program --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_FLATTENER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_FLATTENER_H

#include "platforms/ptx-cpu/Frontend/ProgramBuilder.h"
#include "platforms/ptx-cpu/Frontend/Symbols.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <list>

namespace streamexecutor::ptxcpu {

/// Drops unreachable blocks, and sorts the rest so that threads which part meet
/// again as early as they can. Each loop gets one latch, which comes last in
/// it.
Error orderBlocks(Program &P);

/// Makes the loops that test a barrier's phase pause in every round, or sleep.
/// The blocks must be in order.
void markWaitingLoops(Program &P);

/// Flatten.cpp has its statements, Names.cpp its names, Calls.cpp its calls,
/// and Alloca.cpp what they allocate on the stack.
class Flattener {
public:
  static constexpr uint64_t MaxLocalBytes = 512 << 10;
  /// The stack has this much beyond one frame of each subroutine.
  static constexpr uint64_t SpareStackBytes = 32 << 10;
  /// What a thread can hold from `alloca` at once.
  static constexpr uint64_t MaxAllocaBytes = 32 << 10;

  /// An indirect call may reach any of \p Pointees.
  static Expected<Program>
  run(const Symbols &Module, const Symbols::Function &Kernel,
      llvm::ArrayRef<const Symbols::Function *> Pointees);
  static Expected<Program> run(const Symbols &Module,
                               const Symbols::Function &Kernel) {
    return run(Module, Kernel, Module.getPointees());
  }

  /// A kernel that only calls \p F, for finding out what is wrong with \p F.
  static Expected<Program> runAlone(const Symbols &Module,
                                    const Symbols::Function &F);

private:
  /// One copy of a function's body.
  struct Instance {
    explicit Instance(const Symbols::Function &F);

    /// Whether \p V is a parameter that a register can stand for.
    bool isInRegister(const ptx::Variable &V) const;

    struct Name {
      const ptx::Variable *Variable = nullptr;
      const ptx::Label *Label = nullptr;
    };

    const Symbols::Function &F;
    /// For each scope. A range of registers is under its prefix and a `<`.
    std::vector<llvm::StringMap<Name>> Names;
    /// What each variable, or each register of a range, has been given.
    llvm::DenseMap<std::pair<const ptx::Variable *, uint64_t>, Operand> Places;
    /// The same for the plain registers of ranges, by their indices.
    llvm::DenseMap<std::pair<const ptx::Variable *, uint64_t>, unsigned>
        RangeRegisters;
    /// The names of the parameters that are more than one plain value.
    llvm::StringSet<> InMemory;
    /// The block that starts at each label.
    llvm::DenseMap<const ptx::Label *, unsigned> Targets;
    /// Absent for the kernel.
    std::optional<unsigned> Return;
    unsigned Scope = 0;
  };

  /// A function that is not inlined.
  struct Subroutine {
    explicit Subroutine(const Symbols::Function &F) : Copy(F) {}

    Instance Copy;
    /// A routine's number among the program's entries. Zero for a function
    /// that is jumped to.
    size_t Entry = 0;
    Operand Frame;
    unsigned Prologue = 0, Body = 0;
    std::vector<unsigned> Continuations;
    /// Its blocks, and the registers that it made.
    std::pair<unsigned, unsigned> Blocks, Registers;
    uint64_t FrameBytes = 0;
  };

  /// \p Root is the function that the program is made for.
  Flattener(const Symbols &Module, Program &P, const Symbols::Function &Root,
            llvm::ArrayRef<const Symbols::Function *> Pointees);
  /// Places the variables of \p Shared first, and then sets it to all the
  /// static shared variables that the kernel uses, in the order in which they
  /// lie.
  static Expected<Program>
  flatten(const Symbols &Module, const Symbols::Function &Kernel,
          llvm::ArrayRef<const Symbols::Function *> Pointees,
          std::vector<const ptx::Variable *> &Shared);
  /// Adds the subroutines, and lays out the program's memory.
  Error finish();

  /// \name Names
  /// @{
  void declare(Instance &In);
  /// Also gives a register's number within its range.
  std::pair<Instance::Name, uint64_t> lookUp(const Instance &In,
                                             llvm::StringRef Name) const;
  Operand place(Instance &In, const ptx::Variable &V, uint64_t Number = 0);
  Operand placeInMemory(const ptx::Variable &V);
  /// Returns the offset of \p V, which it adds to an area.
  static uint64_t append(uint64_t &AreaBytes, const ptx::Variable &V);
  Operand resolve(Instance &In, const ptx::Operand &O);
  Operand resolveName(Instance &In, const ptx::Operand &O);
  /// As resolve(), for an Opcode::Selects.
  Operand resolveSelection(Instance &In, ptx::Operand O);
  /// The part of \p Place that \p O names, such as `.x`.
  Operand select(const Operand &Place, const ptx::Operand &O);
  unsigned getTarget(Instance &In, llvm::StringRef Label);
  /// @}

  /// Gives the labels their blocks. Returns those, in order, each after its
  /// position among the statements.
  std::vector<std::pair<size_t, unsigned>> addTargets(Instance &In);
  void expand(Instance &In);
  void addStatement(Instance &In, const ptx::Instruction &I);
  bool moveParameter(Instance &In, const ptx::Instruction &I);
  void branchIndirectly(Instance &In, const ptx::Instruction &I);
  void jumpIfEqual(const Operand &Value, uint64_t Constant, unsigned Target);

  /// \name Calls
  /// @{
  struct Arguments {
    /// The results, and then the parameters, each with its size.
    std::vector<std::pair<Operand, uint64_t>> Places;
    size_t ResultCount = 0;
  };
  void addCall(Instance &In, const ptx::Instruction &I);
  void callIndirectly(const Operand &Pointer, const Arguments &Given);
  /// \p Given as \p F takes them, or nothing if they do not fit.
  std::optional<Arguments> match(const Symbols::Function &F,
                                 Arguments Given) const;
  void callDirectly(const Symbols::Function &F, const Arguments &Given);
  bool canCallRoutine(const Symbols::Function &F) const;
  void callLibrary(const Symbols::Function &F, const Arguments &Given);
  void callInline(const Symbols::Function &F, const Arguments &Given);
  void callSubroutine(const Symbols::Function &F, const Arguments &Given);
  void expandSubroutines();
  void addPrologueAndEpilogue(Subroutine &S);
  std::vector<unsigned> findRegistersToSave(const Subroutine &S) const;
  /// @}

  /// \name alloca
  /// @{
  static bool usesAlloca(const ptx::Instruction &I);
  void addAllocaStatement(Instance &In, const ptx::Instruction &I);
  /// A new register with the top of what `alloca` has given out.
  Operand loadStackTop();
  void storeStackTop(const Operand &Top);
  /// Runs the step \p Failure in threads for which \p Left < \p Right.
  void failIfBelow(const Operand &Left, const Operand &Right,
                   llvm::StringRef Failure);
  /// Makes the kernel begin by setting the top.
  void initializeStackTop();
  /// @}

  const Symbols &Module;
  Program &P;
  const llvm::StringRef RootName;
  const llvm::ArrayRef<const Symbols::Function *> Pointees;
  ProgramBuilder B;
  llvm::MapVector<const ptx::Variable *, uint64_t> SharedOffsets;
  uint64_t SharedAlignment = 16;
  /// What a GPU sets aside in each block, for cooperative groups.
  ptx::Variable ReservedShared;
  /// The frame of the kernel or the subroutine that is being expanded: what is
  /// in use, and the most that has been. Inlined calls take turns at its top.
  uint64_t FrameTop = 0, FrameBytes = 0;
  uint64_t FrameAlignment = 16;
  /// The most that any call leaves below its caller's frame.
  uint64_t LinkageBytes = 0;
  /// The module's registers and local memory that may be used. The kernel holds
  /// them for all its callees.
  llvm::SetVector<const ptx::Variable *> ThreadVariables;
  Instance *KernelCopy = nullptr;
  std::vector<const Symbols::Function *> BeingExpanded;
  std::list<Subroutine> Subroutines;
  llvm::DenseMap<const Symbols::Function *, Subroutine *> SubroutineOf,
      RoutineOf;
  /// The one that is being expanded.
  const Subroutine *Outermost = nullptr;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_FLATTENER_H
