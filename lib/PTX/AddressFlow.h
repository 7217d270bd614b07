//===- AddressFlow.h - How addresses move through a function ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reduces a function to a graph that ignores the order of its instructions. A
/// node is a register or a parameter, and holds all that is ever put in it.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_ADDRESSFLOW_H
#define STREAMEXECUTOR_LIB_PTX_ADDRESSFLOW_H

#include "PTX/Body.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptx {

/// What a value may be, besides an address in a buffer.
enum Origin : uint8_t {
  /// A number, or an address of which nothing is known.
  FromPlain = 1,
  /// Derived from the address of a .global or .const variable.
  FromVariable = 2,
  /// Derived from a generic address of local or shared memory.
  FromPrivate = 4,
  /// A plain value less a known address. Adding that address again gives the
  /// plain value, so this is not an offset that stays within a buffer.
  FromDisplaced = 8,
  /// Beside FromPlain: 64 bits as they were passed or loaded, and so perhaps a
  /// pointer. One that has been scaled is taken for a number.
  FromOpaque = 16,
  /// Something less an opaque value, and so perhaps the distance between two
  /// pointers, which leads from a third to its own memory.
  FromDistance = 32,
};

struct AddressFlow {
  /// Node `To` may hold what this makes of nodes `A` and `B`.
  struct Rule {
    enum KindTy : uint8_t { Copy, Scale, Add, Subtract } Kind;
    unsigned To, A, B;
  };
  /// An access to global memory, or through a generic address.
  struct Access {
    unsigned Address;
    bool IsWrite, IsGeneric;
    /// 4 for .f32, 8 for .f64, and otherwise zero.
    uint8_t FloatBytes;
  };
  struct Call {
    llvm::StringRef Callee;
    llvm::SmallVector<unsigned, 2> Results, Arguments;
  };

  /// Takes in whatever is stored, or goes where it cannot be followed.
  static constexpr unsigned Escaped = 0;
  /// Stands for every constant and special register.
  static constexpr unsigned Plain = 1;
  /// Stands for all 64-bit values in memory.
  static constexpr unsigned Opaque = 2;
  /// The function's parameters come next, and then its results.
  static constexpr unsigned FirstParameter = 3;

  /// The origins that each node has before any rule is applied.
  std::vector<uint8_t> Start = {0, FromPlain, FromPlain | FromOpaque};
  std::vector<Rule> Rules;
  std::vector<Access> Accesses;
  std::vector<Call> Calls;

  bool HasUnknownInstruction = false;
  /// Whether it calls through a register or takes a function's address.
  bool MayRunAnything = false;
  bool NamesVariables = false;
  /// Whether it names a variable whose initializer holds an address.
  bool NamesStoredAddress = false;
};

/// A name that a module declares.
struct ModuleSymbol {
  /// Null for a function or an alias.
  const Variable *Declaration = nullptr;
  /// Null unless it is a function, or an alias of one, that has a body.
  const Function *Definition = nullptr;
  bool HoldsAddress = false;
};

llvm::StringMap<ModuleSymbol> indexSymbols(const Module &M);

/// Gives nothing if the body does not parse, has ambiguous names, or declares
/// the parameters.
std::optional<AddressFlow>
traceAddresses(const Module &M, const Function &F,
               const llvm::StringMap<ModuleSymbol> &Symbols);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_ADDRESSFLOW_H
