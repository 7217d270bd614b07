//===- Opcode.h - The table of instructions ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_OPCODE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_OPCODE_H

#include "PTX/Types.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace streamexecutor::ptxcpu {

class Emitter;
class NativeDecoder;
class Value;
struct Instruction;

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
    /// It writes memory, and each lane does so without regard to the others.
    Stores = 1 << 9,
    /// It reads the registers of its result too.
    Accumulates = 1 << 10,
    /// It does nothing here, whatever its modifiers and operands.
    Inert = 1 << 11,
    /// It arrives at a hidden barrier, for which the threads then pause.
    Meets = 1 << 12,
    /// It tests a barrier's phase. With the same operands, a test that failed
    /// fails again until WarpState::wakeWaiters() is called.
    TestsPhase = 1 << 13,
    /// Its registers may have a Selection and a minus sign.
    Selects = 1 << 14,
    /// It is given a predicate as a hidden first operand. The threads for which
    /// it sets that then let the others run.
    MayYield = 1 << 15,
  };

  /// The instructions that analyses know more of than their flags.
  enum KindTy : uint8_t {
    Other,
    Move,
    Select,
    Compare,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    Convert,
    ConvertAddress,
  };

  using Lowering = void (*)(Emitter &);
  using Decoding = void (*)(NativeDecoder &);

  constexpr Opcode(const char *Name, const char *Types, unsigned Flags,
                   Lowering Lower, KindTy Kind = Other)
      : Name(Name), Types(Types), Flags(Flags), Kind(Kind), Lower(Lower) {}
  constexpr Opcode(const char *Name, const char *Types, unsigned Flags,
                   Decoding Decode, Lowering Lower = nullptr)
      : Name(Name), Types(Types), Flags(Flags), Lower(Lower), Decode(Decode) {}

  bool is(unsigned AnyOf) const { return Flags & AnyOf; }

  /// Such as "add" or "cp.async.bulk". One that begins with `%` stands for a
  /// step of this platform's own.
  const char *Name;
  /// What the instruction's first type may be, with spaces between. If this is
  /// empty, the lowering checks any that there are.
  const char *Types;
  unsigned Flags;
  KindTy Kind = Other;
  /// Emits the instruction's code. A kernel is compiled whole only if all its
  /// instructions have this.
  Lowering Lower;
  /// Makes a native step of it, which the interpreter prefers.
  Decoding Decode = nullptr;
};

/// The flags of all the entries whose names begin with the word \p Name, or
/// nothing if there are none.
std::optional<unsigned> getOpcodeFlags(llvm::StringRef Name);

/// Finds the entry with the longest name that \p Name and the first modifiers
/// of \p I spell, and takes those modifiers from \p I. Null if there is none
/// for its types.
const Opcode *takeOpcode(llvm::StringRef Name, Instruction &I);

/// Whether \p T is among \p Names, which have spaces between them and no dots.
bool isOneOf(ptx::Type T, llvm::StringRef Names);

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
