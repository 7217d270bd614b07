//===- Native.cpp - Instructions that are written in C++ ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Native.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

Step NativeDecoder::decode(const Instruction &I) {
  begin(I);
  Made = {};
  I.Meaning->Decode(*this);
  checkAllTaken();
  return hasFailed() ? Step() : Made;
}

Row NativeDecoder::makeConstants(uint64_t Value, unsigned Bits) {
  char *&Known = ConstantRows[{Value, Bits}];
  if (!Known) {
    const unsigned Bytes = RowLayout::getRowBytes(Bits);
    Known = static_cast<char *>(Allocator.Allocate(Bytes, 64));
    std::memset(Known, Bits == 1 && Value ? 0xFF : 0, Bytes);
    for (unsigned Lane = 0; Bits >= 8 && Lane < WarpSize; ++Lane)
      std::memcpy(Known + Lane * Bits / 8, &Value, std::min(Bits, 64U) / 8);
  }
  return {Known, 0, uint8_t(Bits)};
}

Row NativeDecoder::input(const Operand &O, ptx::Type T, bool MayBeWider) {
  const unsigned Bits = T.getBits();
  if (O.isConstant())
    return makeConstants(encodeConstant(O.Bits, O.Kind, T), Bits);
  const bool Fits = O.Width == Bits ||
                    (MayBeWider && Bits > 1 && O.Width > Bits && O.Width <= 64);
  if (O.Kind == Operand::Register && Fits && !O.Bits &&
      (Bits == 1 || !O.IsNegated))
    return {nullptr, Rows.getOffset(O.Index), O.Width, O.IsNegated};
  if (Bits == 1)
    fail("expected a predicate");
  else
    fail("expected a constant or a register of " + Twine(Bits) + " bits");
  return {};
}

Row NativeDecoder::output(const Operand &O, unsigned Bits) {
  if (O.Kind == Operand::Register && O.Width == Bits)
    return {nullptr, Rows.getOffset(O.Index), O.Width};
  if (O.Kind != Operand::Sink)
    fail("expected a register of " + Twine(Bits) + " bits for the result");
  return {nullptr, RowLayout::getSinkOffset(), uint8_t(Bits)};
}

llvm::ArrayRef<Operand> NativeDecoder::getParts(size_t Index, size_t Count) {
  const llvm::ArrayRef<Operand> Parts = operand(Index).getElements();
  if (Parts.size() != Count)
    fail("operand " + Twine(Index) + " should have " + Twine(Count) +
         " registers");
  return Parts;
}

std::vector<Row> NativeDecoder::inputs(size_t Index, size_t Count,
                                       ptx::Type T) {
  std::vector<Row> Found;
  Found.reserve(Count);
  for (const Operand &Part : getParts(Index, Count))
    Found.push_back(input(Part, T));
  Found.resize(Count);
  return Found;
}

std::vector<Row> NativeDecoder::outputs(size_t Index, size_t Count,
                                        unsigned Bits) {
  std::vector<Row> Found;
  Found.reserve(Count);
  for (const Operand &Part : getParts(Index, Count))
    Found.push_back(output(Part, Bits));
  Found.resize(Count);
  return Found;
}

MemoryOperand NativeDecoder::address(const Operand &O, StateSpace Space) {
  const Operand Base = O.plus(-O.Bits);
  return {input(Base, O.isConstant() ? U64 : U32, /*MayBeWider=*/true), O.Bits,
          Space.Where == ptx::Space::Generic ? O.Home : Space.Where,
          Space.IsCluster};
}

uint64_t NativeDecoder::immediate(size_t Index) {
  if (operand(Index).Kind != Operand::Integer)
    fail("operand " + Twine(Index) + " should be an integer constant");
  return hasFailed() ? 0 : operand(Index).Bits;
}

} // namespace streamexecutor::ptxcpu
