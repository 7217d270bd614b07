//===- Sweep.cpp - Each instruction, on edge values -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/Sweep.h"
#include "Conformance/Kernels.h"
#include "Oracle/Oracle.h"
#include "PTX/Types.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <random>

using llvm::StringRef;

namespace streamexecutor::conformance {

namespace {

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long forms take two lines.
/// Braces list alternatives. After the instruction come the types of its result
/// and operands: T is its last type, U the one before, W twice T, and `n` a
/// small number. With `carry`, the flag is set before the instruction and read
/// after.
constexpr const char *Forms[] = {
    "{add,sub,min,max,mul.lo,mul.hi,div,rem}.{u16,s16,u32,s32,u64,s64} T T T",
    "{add.sat,sub.sat,min.relu,max.relu,mul24.lo,mul24.hi}.s32 T T T",
    "{mul24.lo.u32,mul24.hi.u32,add.u16x2,add.s16x2} T T T",
    "{min.u16x2,max.s16x2,min.relu.s16x2} T T T",
    "{mad.lo,mad.hi,sad}.{u16,s16,u32,s32,u64,s64} T T T T",
    "{mad.hi.sat.s32,mad24.hi.sat.s32,mad24.lo.u32,mad24.hi.s32} T T T T",
    "mul.wide.{u16,s16,u32,s32} W T T",
    "mad.wide.{u16,s16,u32,s32} W T T W",
    "{abs,neg}.{s16,s32,s64} T T",
    "{add.cc,addc,addc.cc}.{u32,u64} T T T carry",
    "{sub.cc,subc,subc.cc}.{u32,u64} T T T borrow",
    "{mad.lo.cc,mad.hi.cc,madc.lo.cc,madc.hi}.{u32,s32,u64} T T T T carry",
    "{dp4a,dp2a.lo,dp2a.hi}.{u32,s32}.{u32,s32} T T T T",
    "{and,or,xor}.{pred,b16,b32,b64} T T T",
    "{not,cnot}.{b16,b32,b64} T T",
    "not.pred T T",
    "{shl.b16,shl.b32,shl.b64,shr.b32,shr.u16,shr.s16,shr.u32,shr.s32,shr.u64,"
    "shr.s64} T T n",
    "shf.{l,r}.{wrap,clamp}.b32 T T T n",
    "lop3.b32 T T T T {0xE8,0x96,0x1B}",
    "prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16} T T T T",
    "{popc,clz}.{b32,b64} u32 T",
    "brev.{b32,b64} T T",
    "bfind{,.shiftamt}.{u32,s32,u64,s64} u32 T",
    "bfe.{u32,s32,u64,s64} T T n n",
    "bfi.{b32,b64} T T T n n",
    "fns.b32 T T {0,7,31} {-3,0,1,5}",
    "szext.{wrap,clamp}.{u32,s32} T T n",
    "bmsk.{wrap,clamp}.b32 T n n",
    "setp.{eq,ne,lt,le,gt,ge}.{s16,u32,s32,u64,f32,f64} pred T T",
    "setp.{lo,ls,hi,hs}.u32 pred T T",
    "setp.{equ,neu,ltu,leu,gtu,geu,num,nan,lt.ftz}.{f16,f32} pred T T",
    "setp.lt.{and,or,xor}.{s32,bf16} pred T T pred",
    "set.lt.{u32,f32}.{s32,f32,f64} U T T",
    "set.geu.{f16.f16,u16.f16,f16x2.f16x2,u32.f16x2,bf16.f32,bf16x2.bf16x2} U "
    "T T",
    "selp.{b16,f32,u64} T T T pred",
    "slct{.u32.s32,.f32.f32,.ftz.u64.f32} U U U T",
    "testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64} pred "
    "T",
    "copysign.{f32,f64} T T T",
    "{add,sub,mul,div}.{rn,rz,rm,rp}{.f32,.ftz.f32,.f64} T T T",
    "{add,mul}.rn.sat.f32 T T T",
    "fma.{rn,rz,rm,rp}{.f32,.ftz.f32,.sat.f32,.f64} T T T T",
    "{sqrt,rcp}.{rn,rz,rm,rp}{.f32,.ftz.f32,.f64} T T",
    "{add,sub,mul}.rn{.f16,.ftz.f16,.sat.f16,.f16x2,.bf16,.bf16x2} T T T",
    "fma.rn{.f16,.ftz.f16x2,.sat.f16,.relu.f16,.bf16,.relu.bf16x2} T T T T",
    "{min,max}{,.NaN,.xorsign.abs}.{f16,f16x2,bf16,f32} T T T",
    "{min,max}{.ftz.f32,.f64} T T T",
    "{abs,neg}{.f16,.ftz.f16x2,.bf16,.f32,.ftz.f32,.f64} T T",
    "cvt.{u8,s8,u16,s16,u32,s32,u64,s64}.{s8,u16,s32,u64} U T",
    "cvt.sat.{u8,s8,u16,s16}.{u32,s32,s64} U T",
    "cvt.sat.{u32.s32,s32.u32,u64.s16,s64.u64,s32.s64} U T",
    "cvt.{rn,rz,rm,rp}.{f16,bf16,f32,f64}.{s16,u32,s32,u64,s64} U T",
    "cvt.{rni,rzi,rmi,rpi}.{s32,u64}.{f16,f32,f64} U T",
    "cvt.rzi.{u8,s8,u16,s16,u32,s64}.{f16,f32,f64} U T",
    "cvt.rni.{s32,u16,s64}.bf16 U T",
    "cvt.rpi.ftz.s32.f32 U T",
    "cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,f64.f64} U T",
    "cvt.{rn,rz,rm,rp}.{f16.f32,f16.f64,bf16.f32,bf16.f64,f32.f64,ftz.f32.f64,"
    "sat.f16.f32,bf16.f16,f16.bf16} U T",
    "cvt.{f32.f16,f64.f16,f32.bf16,f64.bf16,f64.f32,ftz.f64.f32,ftz.f32.f32,"
    "sat.f32.f32,sat.f64.f64,rn.sat.f32.s32} U T",
    "cvt.{rn,rz}{.relu,.satfinite}.{f16,bf16}.f32 U T",
    "cvt.{rn,rz.relu}.{f16x2,bf16x2}.f32 U T T",
    "cvt.{rna,rna.satfinite,rn,rz.relu}.tf32.f32 U T",
    "cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32 U T T",
    "cvt.rn.satfinite.{e4m3x2,e5m2x2}.f16x2 U T",
    "cvt.rn.f16x2.{e4m3x2,e5m2x2} U T",
    "cvt.pack.sat.{u16,s16}.s32 u32 T T",
    "cvt.pack.sat.{u8,s8,u4,s2}.s32.b32 u32 U U T",
    "{ex2,lg2,rcp,rsqrt,sqrt,sin,cos}.approx{,.ftz}.f32 T T",
    "tanh.approx.f32 T T",
    "div.{approx,full}.f32 T T T",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

} // namespace

void expandBraces(StringRef Text, std::vector<std::string> &All) {
  const auto [Before, Rest] = Text.split('{');
  if (Before.size() == Text.size())
    return All.push_back(Text.str());
  for (const StringRef Choice : llvm::split(Rest.split('}').first, ','))
    expandBraces((Before + Choice + Rest.split('}').second).str(), All);
}

uint64_t drawValue(ptx::Type T, size_t Index, std::mt19937_64 &Random) {
  if (T.Lanes == 2)
    return drawValue(T.getLane(), Index, Random) |
           drawValue(T.getLane(), Index < 32 ? (Index * 7 + 3) % 32 : Index,
                     Random)
               << T.LaneBits;
  const uint64_t Top = uint64_t(1) << (T.LaneBits - 1), Mask = Top * 2 - 1,
                 Noise = Random() & Mask;
  if (Index >= 32)
    return Noise;
  if (!T.isFloat()) {
    const uint64_t Edges[] = {
        0,   1,   2,     3,     7,         100,     127,         128,
        255, 256, 32767, 65519, 0x1000001, Top - 1, Top / 2 + 1, Top};
    return (Index % 2 ? ~Edges[Index / 2] : Edges[Index / 2]) & Mask;
  }
  const unsigned Mantissa = T.LaneBits == 64              ? 52
                            : T.LaneBits == 32            ? 23
                            : T.Kind == ptx::Type::BFloat ? 7
                            : T.LaneBits == 16            ? 10
                                                          : 2;
  const uint64_t Unit = uint64_t(1) << Mantissa, One = Top / 2 - Unit,
                 Infinity = Top - Unit, Fraction = Noise % Unit;
  const uint64_t Edges[] = {0,
                            1,
                            Unit - 1,
                            Unit,
                            One - Unit,
                            One - 1,
                            One,
                            One + 1,
                            One + Unit / 2,
                            One + Unit + Unit / 4,
                            One - 14 * Unit + Fraction,
                            One + 16 * Unit - 1,
                            One + 31 * Unit,
                            Infinity - 1,
                            Infinity,
                            Top - 1};
  return (Edges[Index / 2] | (Index % 2 ? Top : 0)) & Mask;
}

namespace {

class SweepKernel {
public:
  explicit SweepKernel(StringRef Form) {
    llvm::SmallVector<StringRef> Words, Modifiers;
    Form.split(Words, ' ');
    Words[0].split(Modifiers, '.');
    for (const StringRef Modifier : Modifiers)
      if (const auto T = ptx::parseType(("." + Modifier).str()))
        Named.push_back(*T);
    IsRough = Form.contains("approx") || Form.contains("full");
    const bool Borrows = Words.back() == "borrow",
               Carries = Borrows || Words.back() == "carry";
    std::vector<std::string> Operands;
    for (const StringRef Word :
         llvm::ArrayRef<StringRef>(Words).drop_front().drop_back(Carries))
      Operands.push_back(llvm::isAlpha(Word[0]) ? addOperand(Word)
                                                : Word.str());
    if (Carries)
      Body += Borrows ? "sub.cc.u32 %flag, %i, 500;\n"
                      : "add.cc.u32 %flag, %i, -500;\n";
    Body += Words[0].str() + ' ' + llvm::join(Operands, ", ") + ";\n";
    if (Carries)
      Body += llvm::formatv("{0}.u32 %flag, 0, 0; st.u32 [%out+8], %flag;\n",
                            Borrows ? "subc" : "addc");
    Body += unifyNaNs(Words[0]);
    Body +=
        Types[0].Kind == ptx::Type::Predicate
            ? "@%v0 st.u32 [%out], 1;"
            : llvm::formatv("st.b{0} [%out], %v0;", Types[0].getBits()).str();
    Stride = Carries ? 4 : Types[0].getBits() == 64 ? 2 : 1;
  }

  /// The first 1024 threads cross the edges of the first two operands.
  std::vector<uint32_t> run(const Device &Dev) const {
    const size_t Threads = IsRough ? 64 : Types.size() > 2 ? 1280 : 256;
    std::mt19937_64 Random(1);
    std::vector<uint64_t> In(Threads * 4);
    for (size_t I = 0; I < Threads; ++I)
      for (size_t N = 1; N < Types.size(); ++N) {
        const size_t Index = Types.size() == 2 || I >= 1024 ? I
                             : N == 1                       ? I % 32
                             : N == 2                       ? I / 32
                                                            : Random() % 40;
        In[I * 4 + N - 1] =
            IsRough ? llvm::bit_cast<uint32_t>(
                          static_cast<float>(Random() % 6000) / 1000 - 3)
            : IsSmall[N] ? Random() % 70
                         : drawValue(Types[N], Index, Random);
      }
    const auto Out = upload(Dev, std::vector<uint32_t>(Threads * Stride));
    const auto K = must(
        must(Dev.loadModule(makePTX(
                 llvm::formatv(R"(.entry k(.param .u64 in, .param .u64 out) {{
      .reg .u32 %i, %t, %flag; .reg .u64 %in, %out;
      mov.u32 %i, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, 64, %t;
      ld.param.u64 %in, [in]; mad.wide.u32 %in, %i, 32, %in;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %i, {0}, %out;
      {1} })",
                               Stride * 4, Body)
                     .str(),
                 "sm_90", "8.3")))
            .getKernel("k"));
    must(must(Dev.createStream())
             .thenLaunch(64, Threads / 64, K, upload(Dev, In), Out)
             .blockHostUntilDone());
    return download(Dev, Out);
  }

  bool IsRough;

private:
  /// The ISA does not say which NaN comes of two doubles, or of these
  /// conversions.
  std::string unifyNaNs(StringRef Name) const {
    const ptx::Type T = Types[0];
    const bool Converts = Name.take_front(3) == "cvt";
    if (!T.isFloat() || Name.take_front(8) == "copysign" ||
        !(Name.contains("tf32") ||
          (Name.contains("f64") && (Converts || Types.size() > 2))))
      return "";
    return llvm::formatv(".reg .pred %nan; setp.nan{0} %nan, %v0, %v0; @%nan "
                         "mov.b{1} %v0, -1;\n",
                         T.LaneBits == 32 ? ".f32" : T.getName(), T.getBits());
  }

  std::string addOperand(StringRef Word) {
    ptx::Type T =
        Word == "U" ? Named.end()[-2]
        : Word == "T" || Word == "W"
            ? Named.back()
            : *ptx::parseType(Word == "n" ? ".u32" : ("." + Word).str());
    T.LaneBits *= Word == "W" ? 2 : 1;
    const size_t N = Types.size();
    Types.push_back(T);
    IsSmall.push_back(Word == "n");
    const bool IsPredicate = T.Kind == ptx::Type::Predicate;
    Body += IsPredicate ? llvm::formatv(".reg .pred %v{0};", N).str()
                        : llvm::formatv(".reg .b{0} %v{1};",
                                        std::max(T.getBits(), 16U), N)
                              .str();
    if (N)
      Body += llvm::formatv(
          IsPredicate ? "ld.u32 %t, [%in+{0}]; setp.ne.u32 %v{1}, %t, 0;\n"
                      : "ld.b{2} %v{1}, [%in+{0}];\n",
          8 * (N - 1), N, T.getBits());
    return "%v" + std::to_string(N);
  }

  std::vector<ptx::Type> Named, Types;
  std::vector<bool> IsSmall;
  std::string Body;
  size_t Stride;
};

} // namespace

static void addSweepCases(std::vector<OracleCase> &Cases) {
  std::vector<std::string> All;
  for (const char *Form : Forms)
    expandBraces(Form, All);
  for (const std::string &Form : All) {
    const SweepKernel K(Form);
    Cases.push_back({Form,
                     !K.IsRough       ? 0
                     : Form[0] == 't' ? 1e-3
                                      : 1e-6,
                     [K](const Device &Dev) { return K.run(Dev); }});
  }
}

static const OracleFamily SweepFamily("sweep", addSweepCases);

} // namespace streamexecutor::conformance
