//===- Opcode.h - The table of instructions ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_OPCODE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_OPCODE_H

#include "platforms/ptx-cpu/IR/Program.h"

namespace streamexecutor::ptxcpu {

class Emitter;
class Value;

struct Opcode {
  enum Flag : unsigned {
    /// Its results depend on nothing but the thread's operands.
    Pure = 1 << 0,
    /// Its results depend on its address and on memory.
    Loads = 1 << 1,
    /// Its first operand is not a result.
    NoResult = 1 << 2,
    /// It works across a warp. With .sync, its members must all be there.
    Collective = 1 << 3,
    /// The members are the whole warp, not the mask in its last operand.
    Aligned = 1 << 4,
    /// It treats all NaNs alike, and any single-precision one that it gives is
    /// the canonical one.
    Arithmetic = 1 << 5,
    /// A loop around it may be waiting for another thread.
    Polls = 1 << 6,
    ReadsCarry = 1 << 7,
    /// All lanes that give the same mask get the same result.
    Agrees = 1 << 8,
  };

  const char *Name;
  /// What the instruction's first type may be, with spaces between. If this is
  /// empty, the lowering checks any that there are.
  const char *Types;
  unsigned Flags;
  void (*Lower)(Emitter &);
};

/// \name The families
/// @{
llvm::ArrayRef<Opcode> getAtomicOpcodes();
llvm::ArrayRef<Opcode> getBitOpcodes();
llvm::ArrayRef<Opcode> getComparisonOpcodes();
llvm::ArrayRef<Opcode> getConversionOpcodes();
llvm::ArrayRef<Opcode> getFloatOpcodes();
llvm::ArrayRef<Opcode> getIntegerOpcodes();
llvm::ArrayRef<Opcode> getMatrixOpcodes();
llvm::ArrayRef<Opcode> getMemoryBarrierOpcodes();
llvm::ArrayRef<Opcode> getMemoryOpcodes();
llvm::ArrayRef<Opcode> getSystemOpcodes();
llvm::ArrayRef<Opcode> getWarpOpcodes();
/// @}

bool isKnownOpcode(llvm::StringRef Name);
/// The flags of all the entries of this name.
unsigned getOpcodeFlags(llvm::StringRef Name);

/// Null if no family has the instruction with these types.
const Opcode *findOpcode(llvm::StringRef Name, llvm::ArrayRef<ptx::Type> Types);

/// Whether \p T is among \p Names, which have spaces between them and no dots.
bool isOneOf(ptx::Type T, llvm::StringRef Names);

/// Whether \p Modifier, with no dot, makes an access strong.
bool isStrongOrder(llvm::StringRef Modifier);
/// Whether a load or a store must be seen by other threads as it happens.
bool isStrong(const Instruction &I);

struct SpecialRegister {
  enum KindTy {
    /// The same for all of a warp's threads, all the time.
    Uniform,
    /// %tid, whose shape depends on the block's.
    ThreadX,
    ThreadYZ,
    Lane,
    Frame,
    /// It differs from thread to thread, or from time to time.
    Changing,
  };

  const char *Name;
  KindTy Kind;
  Value (*Read)(Emitter &);
};

/// \p Name is such as "%tid.x". Null if there is none.
const SpecialRegister *findSpecialRegister(llvm::StringRef Name);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_OPCODE_H
