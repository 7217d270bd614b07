//===- Alloca.cpp - alloca, stacksave and stackrestore --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// `alloca` has an area of its own, at the bottom of each thread's local
/// memory, so that frames keep their fixed sizes. It grows downward. Its top is
/// kept in its first bytes, since a routine does not share its caller's
/// registers.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

constexpr uint64_t StackTopBytes = 16;

/// An address, from the bottom of the thread's local memory.
static Operand getStackAddress(uint64_t Offset) {
  Operand Address = ProgramBuilder::getSpecial("%se_stack").plus(Offset);
  Address.Home = ptx::Space::Local;
  return Address;
}

bool Flattener::usesAlloca(const ptx::Instruction &I) {
  return I.Opcode == "alloca" || I.Opcode == "stacksave" ||
         I.Opcode == "stackrestore";
}

Operand Flattener::loadStackTop() {
  Operand Top = B.addRegister(64);
  B.copy(Top, getStackAddress(0), sizeof(uint64_t));
  return Top;
}

void Flattener::storeStackTop(const Operand &Top) {
  B.copy(getStackAddress(0), Top, sizeof(uint64_t));
}

void Flattener::initializeStackTop() {
  const size_t Count = P.Blocks[0].Instructions.size();
  B.setBlock(0);
  const Operand Top = B.addRegister(64);
  B.add("mov", {".u64"}, {Top, getStackAddress(P.AllocaBytes)});
  storeStackTop(Top);
  std::vector<Instruction> &Entry = P.Blocks[0].Instructions;
  std::rotate(Entry.begin(),
              std::next(Entry.begin(), static_cast<ptrdiff_t>(Count)),
              Entry.end());
}

void Flattener::failIfBelow(const Operand &Left, const Operand &Right,
                            llvm::StringRef Failure) {
  const Operand IsSound = B.addRegister(1);
  const unsigned After = B.addBlock();
  B.add("setp", {".ge", ".u64"}, {IsSound, Left, Right});
  B.jumpIf(IsSound, After);
  B.add(Failure, {}, {});
  B.fallInto(After);
}

void Flattener::addAllocaStatement(Instance &In, const ptx::Instruction &I) {
  const bool Allocates = I.Opcode == "alloca";
  if (I.Modifiers.size() != 1 ||
      (I.Modifiers[0] != ".u32" && I.Modifiers[0] != ".u64"))
    return B.fail(ErrorKind::CompileFailure, "expected .u32 or .u64");
  if (Allocates ? I.Operands.size() != 2 && I.Operands.size() != 3
                : I.Operands.size() != 1)
    return B.fail(ErrorKind::CompileFailure, Allocates
                                                 ? "expected 2 or 3 operands"
                                                 : "expected 1 operand");
  P.AllocaBytes = StackTopBytes + MaxAllocaBytes;
  const llvm::StringRef Type = I.Modifiers[0];
  const Operand Pointer = resolve(In, I.Operands[0]),
                Floor = getStackAddress(StackTopBytes);

  if (I.Opcode == "stackrestore") {
    const Operand Top = B.addRegister(64);
    B.add("cvta", {".local", ".u64"}, {Top, Pointer});
    failIfBelow(Top, Floor, "%badstack");
    failIfBelow(getStackAddress(P.AllocaBytes), Top, "%badstack");
    return storeStackTop(Top);
  }

  const Operand Top = loadStackTop();
  if (Allocates) {
    constexpr uint64_t LeastAlignment = 8;
    const Operand Alignment = I.Operands.size() == 3
                                  ? resolve(In, I.Operands[2])
                                  : Operand::makeInteger(LeastAlignment);
    if (Alignment.Kind != Operand::Integer ||
        (Alignment.Bits && !llvm::isPowerOf2_64(Alignment.Bits)))
      return B.fail(ErrorKind::CompileFailure,
                    "expected a power of two as the alignment");
    const Operand Bytes = B.addRegister(64);
    B.add("mov", {Type}, {Bytes, resolve(In, I.Operands[1])});
    failIfBelow(Operand::makeInteger(MaxAllocaBytes), Bytes, "%overflow");
    B.add("sub", {".u64"}, {Top, Top, Bytes});
    B.add("and", {".b64"},
          {Top, Top,
           Operand::makeInteger(-std::max(Alignment.Bits, LeastAlignment))});
    failIfBelow(Top, Floor, "%overflow");
    storeStackTop(Top);
  }
  B.add("mov", {Type}, {Pointer, Top});
}

} // namespace streamexecutor::ptxcpu
