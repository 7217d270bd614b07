//===- MatrixKernel.cpp - Kernels around one matrix instruction -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/MatrixKernel.h"
#include "Conformance/Kernels.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::conformance {

ptx::Type getElementType(llvm::StringRef Name) {
  return ptx::parseType(("." + Name).str()).value();
}

MatrixForm::MatrixForm(llvm::StringRef Name) {
  for (llvm::StringRef Word : llvm::split(Name, '.'))
    if (const std::optional<ptx::Type> T = ptx::parseType(("." + Word).str()))
      Types.push_back(*T);
    else if (Word.consume_front("m") && !Word.consumeInteger(10, M) &&
             Word.consume_front("n") && !Word.consumeInteger(10, N))
      Word.drop_front().getAsInteger(10, K);
}

static unsigned getRegisterBytes(ptx::Type T) {
  return T.LaneBits == 64 ? 8 : 4;
}

unsigned countRegisters(ptx::Type T, unsigned Count) {
  return Count * T.LaneBits / 8 / getRegisterBytes(T) / 32;
}

static uint64_t drawFloatElement(ptx::Type T, char Role, Elements Kind,
                                 std::mt19937 &Random) {
  const bool IsTF32 = T.Kind == ptx::Type::TensorFloat;
  const unsigned Bits = T.LaneBits,
                 ExponentBits = Bits == 64                                  ? 11
                                : T.Kind == ptx::Type::E4M3                 ? 4
                                : T.Kind == ptx::Type::BFloat || Bits == 32 ? 8
                                                                            : 5,
                 FractionBits = Bits - 1 - ExponentBits;
  const uint64_t Draw = Random(), Bias = llvm::maxUIntN(ExponentBits - 1),
                 SignBit = uint64_t(1) << (Bits - 1),
                 Sign = Draw & 1 ? SignBit : 0;
  auto Make = [&](uint64_t Exponent, uint64_t Fraction) {
    return Sign | Exponent << FractionBits |
           (Fraction & llvm::maxUIntN(FractionBits));
  };
  // Sums of doubles are defined to the bit.
  if (Kind == Elements::Inexact || (Bits == 64 && Kind == Elements::Whole))
    return Make(Bias - Draw / 2 % 4, uint64_t(Random()) << 32 | Draw >> 3);
  if (Kind == Elements::Zeros)
    return Role == 'b' ? Make(Bias, 0) & ~SignBit : Draw % 64 ? SignBit : 0;
  if (Kind == Elements::Tiny && Role != 'b')
    return Role == 'a' ? Make(0, Draw / 2 % 4 << (IsTF32 ? 13 : 0)) : 0;
  if (Kind == Elements::Extreme && Draw / 8 % 128 == 0)
    return Make(2 * Bias + 1,
                Draw & 2 || T.Kind == ptx::Type::E4M3 ? ~0ULL : 0);
  // The last bits of a tf32 must be ignored.
  const uint64_t Size = Draw / 2 % 4, Ignored = IsTF32 ? Draw >> 19 : 0;
  return Make(Size ? Bias + Size / 2 : 0,
              uint64_t(Size == 3) << (FractionBits - 1) | Ignored);
}

void drawElements(ptx::Type T, char Role, Elements Kind, size_t Count,
                  std::mt19937 &Random, std::vector<uint32_t> &Words) {
  for (const size_t End = Words.size() + Count; Words.size() < End;) {
    if (T.isInteger()) {
      const uint32_t Draw = Random();
      Words.push_back(Role == 'c' && Kind == Elements::Extreme
                          ? 0x80000000 + (int32_t(Draw) >> (15 + Draw % 12))
                          : Draw);
      continue;
    }
    uint64_t Packed = 0;
    for (unsigned At = 0; At < 32; At += T.LaneBits)
      Packed |= drawFloatElement(T, Role, Kind, Random) << At;
    Words.push_back(Packed);
    if (T.LaneBits == 64)
      Words.push_back(Packed >> 32);
  }
}

size_t MatrixKernel::addInput(size_t Count, Drawer Draw) {
  Drawers.push_back(std::move(Draw));
  return std::exchange(InputWords, InputWords + Count) * 4;
}

size_t MatrixKernel::addElements(size_t Count, ptx::Type T, char Role) {
  return addInput(Count, [=](const BlockInput &In) {
    drawElements(T, Role, In.Kind, Count, In.Random, In.Words);
  });
}

size_t MatrixKernel::addOutput(size_t Count) {
  return std::exchange(OutputWords, OutputWords + Count) * 4;
}

std::string MatrixKernel::declare(char Role, ptx::Type T, unsigned Count) {
  Body += llvm::formatv(".reg .b{0} %{1}<{2}>;\n", 8 * getRegisterBytes(T),
                        Role, Count);
  std::string List;
  for (unsigned I = 0; I < Count; ++I)
    List += llvm::formatv("{0}%{1}{2}", I ? ", " : "{", Role, I);
  return List + "}";
}

void MatrixKernel::transfer(bool IsStore, char Role, unsigned Bytes,
                            unsigned Count, size_t Offset) {
  Body += llvm::formatv("mad.wide.u32 %at, %t, {0}, {1};\n", Bytes,
                        IsStore ? "%out" : "%in");
  for (unsigned I = 0; I < Count; ++I)
    Body += llvm::formatv(IsStore ? "st.b{0} [%at+{3}], %{1}{2};\n"
                                  : "ld.b{0} %{1}{2}, [%at+{3}];\n",
                          8 * Bytes, Role, I, Offset + I * Threads * Bytes);
}

std::string MatrixKernel::load(char Role, ptx::Type T, unsigned Count) {
  std::string List = declare(Role, T, Count);
  const unsigned Bytes = getRegisterBytes(T);
  transfer(/*IsStore=*/false, Role, Bytes, Count,
           addElements(Count * Threads * Bytes / 4, T, Role));
  return List;
}

std::string MatrixKernel::loadMetadata(ptx::Type A, bool IsOrdered) {
  auto Draw = [A, IsOrdered, Count = Threads](const BlockInput &In) {
    // Pairs of different indices. In the first six, the lower comes first.
    static constexpr uint32_t Pairs[] = {4, 14, 8, 9, 12, 13,
                                         1, 2,  3, 6, 7,  11};
    const unsigned Choices = A.LaneBits == 32         ? 2
                             : IsOrdered || !In.Block ? 6
                                                      : 12;
    for (unsigned Thread = 0; Thread < Count; ++Thread) {
      In.Words.push_back(0);
      for (unsigned At = 0; At < 32; At += 4)
        In.Words.back() |= Pairs[In.Random() % Choices] << At;
    }
  };
  declare('e', A, 1);
  transfer(/*IsStore=*/false, 'e', 4, 1, addInput(Threads, Draw));
  return "%e0";
}

void MatrixKernel::store(char Role, ptx::Type T, unsigned Count) {
  const unsigned Bytes = getRegisterBytes(T);
  transfer(/*IsStore=*/true, Role, Bytes, Count,
           addOutput(Count * Threads * Bytes / 4));
}

std::vector<uint32_t> MatrixKernel::run(const Device &Dev,
                                        bool IsInexact) const {
  const std::vector<Elements> Blocks =
      IsInexact
          ? std::vector{Elements::Inexact}
          : std::vector{Elements::Whole, Elements::Whole, Elements::Extreme,
                        Elements::Tiny, Elements::Zeros};
  std::mt19937 Random(1);
  std::vector<uint32_t> In;
  for (unsigned Block = 0; Block < Blocks.size(); ++Block)
    for (const Drawer &Draw : Drawers)
      Draw({Block, Blocks[Block], Random, In});

  const std::string Text =
      makePTX(llvm::formatv(R"(.entry k(.param .u64 in, .param .u64 out) {{
      .reg .u32 %t, %block; .reg .u64 %in, %out, %at;
      mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x;
      ld.param.u64 %in, [in]; mad.wide.u32 %in, %block, {0}, %in;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %block, {1}, %out;
      {2} })",
                            InputWords * 4, OutputWords * 4, Body)
                  .str(),
              "sm_90a", "8.7");
  const auto Out =
      upload(Dev, std::vector<uint32_t>(Blocks.size() * OutputWords));
  must(must(Dev.createStream())
           .thenLaunch(Threads, Blocks.size(),
                       must(must(Dev.loadModule(Text)).getKernel("k")),
                       upload(Dev, In), Out)
           .blockHostUntilDone());
  return download(Dev, Out);
}

OracleCase MatrixKernel::makeCase(const std::string &Name,
                                  double Tolerance) const {
  return {Tolerance ? Name + " inexact" : Name, Tolerance,
          [Self = *this, Tolerance](const Device &Dev) {
            return Self.run(Dev, Tolerance != 0);
          }};
}

} // namespace streamexecutor::conformance
