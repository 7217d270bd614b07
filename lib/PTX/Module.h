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

#include "PTX/Lexer.h"
#include "PTX/Types.h"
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
  /// An array's extents. One that is left out is zero.
  llvm::SmallVector<uint64_t, 1> Extents;
  /// For `%r<8>`, which declares %r0 to %r7, this is 8.
  std::optional<uint64_t> NameCount;
  /// What follows the `=`.
  llvm::StringRef Initializer;
  bool IsExtern = false;
  /// Whether a parameter is marked .ptr.
  bool IsPointer = false;

  uint64_t getBytes() const;
};

struct Function {
  llvm::StringRef Name;
  bool IsEntry = false;
  std::vector<Variable> Results;
  std::vector<Variable> Parameters;
  /// With its braces. Empty for a declaration.
  llvm::StringRef Body;
  /// From .reqntid, .maxntid and .reqnctapercluster, or zeros.
  uint32_t RequiredBlock[3] = {};
  uint32_t MaxBlock[3] = {};
  uint32_t RequiredCluster[3] = {};
};

/// What .target says, such as sm_90a.
struct Target {
  llvm::StringRef Name;
  unsigned Major = 0;
  unsigned Minor = 0;
  /// 'a' for one architecture only, 'f' for one family, or zero.
  char Suffix = 0;

  /// Fails as unsupported unless a device of this capability runs it.
  Error checkRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const;
};

struct Module {
  llvm::StringRef Source;
  /// What .version says.
  llvm::StringRef Version;
  Target TheTarget;
  /// With no .address_size, NVIDIA's compiler takes that of the host.
  unsigned AddressBits = 64;
  std::vector<Variable> Variables;
  std::vector<Function> Functions;
  /// From .alias: each name, and the function that it stands for.
  std::vector<std::pair<llvm::StringRef, llvm::StringRef>> Aliases;
};

Expected<Module> parseModule(llvm::StringRef Source);

/// Reads one statement's variables, from its state space to its `;`.
void parseVariables(Lexer &Tokens, std::vector<Variable> &Variables);

/// Reads a list in parentheses, if one is next.
std::vector<Variable> parseParameters(Lexer &Tokens);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_MODULE_H
