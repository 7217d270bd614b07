//===- Module.h - The declarations of a PTX module --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A module is read without the bodies of its functions, so that instructions
/// which this library has never heard of do not keep a driver from running it.
/// Everything here points into the source.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_MODULE_H
#define STREAMEXECUTOR_LIB_PTX_MODULE_H

#include "Image/Forms.h"
#include "PTX/Lexer.h"
#include "PTX/Types.h"
#include "llvm/ADT/DenseMap.h"
#include <vector>

namespace streamexecutor::ptx {

/// The largest variable that may be declared.
constexpr uint64_t MaxVariableBytes = uint64_t(1) << 40;

struct Variable {
  llvm::StringRef Name;
  Space Where = Space::Register;
  Type Element;
  unsigned VectorWidth = 1;
  uint64_t Alignment = 1;
  /// An array's extents. One that is left out is zero, unless an initializer
  /// gives it.
  llvm::SmallVector<uint64_t, 1> Extents;
  /// For `%r<8>`, which declares %r0 to %r7, this is 8.
  std::optional<uint64_t> NameCount;
  /// What follows the `=`.
  llvm::StringRef Initializer;
  /// Whether the initializer names a variable or a function.
  bool HoldsAddress = false;
  bool IsExtern = false;
  /// Whether a parameter is marked .ptr.
  bool IsPointer = false;

  /// Whether it keeps its value from one launch to the next.
  bool isLasting() const {
    return Where == Space::Global || Where == Space::Constant;
  }

  /// Of one variable, if this declares a range.
  uint64_t getBytes() const;
  /// The distance from one variable of a range to the next.
  uint64_t getPitch() const;
  /// Of all that this declares.
  uint64_t getTotalBytes() const;
};

/// A variable, and which one it is if its declaration is a range.
struct NamedVariable {
  const Variable *Declaration = nullptr;
  uint64_t Number = 0;

  uint64_t getOffset() const { return Number * Declaration->getPitch(); }
};

/// Cuts `%r12` into the name of a range and a number, if it ends with one.
std::optional<std::pair<llvm::StringRef, uint64_t>>
splitRangeName(llvm::StringRef Name);

struct Function {
  llvm::StringRef Name;
  bool IsEntry = false;
  /// Before PTX 1.4, a kernel's body declares its parameters. Each is then in
  /// its Scope, and has a copy in Parameters.
  bool HasParametersInBody = false;
  std::vector<Variable> Results;
  std::vector<Variable> Parameters;
  /// With its braces. Empty for a declaration.
  llvm::StringRef Body;
  /// From .reqntid, .maxntid and .reqnctapercluster, or zeros.
  uint32_t RequiredBlock[3] = {};
  uint32_t MaxBlock[3] = {};
  uint32_t RequiredCluster[3] = {};
  /// From .maxclusterrank, or zero.
  uint32_t MaxClusterBlocks = 0;
  /// Whether it has .explicitcluster, and .blocksareclusters.
  bool NeedsExplicitCluster = false, BlocksAreClusters = false;
};

/// What .target says, such as sm_90a.
struct Target : CUDAArchitecture {
  llvm::StringRef Name;

  /// Fails as unsupported unless a device of this capability runs it.
  Error checkRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const;
};

struct Module {
  llvm::StringRef Source;
  LineIndex Lines;
  /// What .version says.
  llvm::StringRef Version;
  /// The last architecture that is named, which is the one that ptxas checks.
  Target TheTarget;
  /// With no .address_size, NVIDIA's compiler takes that of the host.
  unsigned AddressBits = 64;
  std::vector<Variable> Variables;
  std::vector<Function> Functions;
  /// From .alias: each name, and the function that it stands for.
  std::vector<std::pair<llvm::StringRef, llvm::StringRef>> Aliases;

  /// The major and the minor number of Version.
  std::pair<unsigned, unsigned> getISAVersion() const;

  /// Makes the look-ups below work. Each takes constant time, prefers a
  /// definition to a declaration, and gives null if there is neither.
  void indexNames();
  /// Sees through an alias.
  const Function *findFunction(llvm::StringRef Name) const;
  NamedVariable findVariable(llvm::StringRef Name) const;

private:
  llvm::DenseMap<llvm::StringRef, size_t> FunctionIndex, VariableIndex,
      RangeIndex;
  /// Whether any of their names may begin with `%`, as nearly all registers'
  /// do.
  bool HasPercentNames = false;
  bool mayHave(llvm::StringRef Name) const {
    return HasPercentNames || Name.take_front() != "%";
  }
};

Expected<Module> parseModule(llvm::StringRef Source);

/// Reads one statement's variables, from its state space to its `;`.
void parseVariables(Lexer &Tokens, std::vector<Variable> &Variables);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_MODULE_H
