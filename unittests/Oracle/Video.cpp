//===- Video.cpp - The video instructions, and fma.oob --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Oracle/Oracle.h"
#include "Oracle/Sweep.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {

namespace {

/// One case, and one kernel, holds all forms of an instruction. A capital after
/// a dot stands for a selector that is drawn at random.
struct VideoForms {
  const char *Opcodes;
  std::vector<const char *> Forms;
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long forms take two lines.
const VideoForms VideoTable[] = {
    {"v{add,sub,absdiff,min,max}",
     {".{u32,s32}.{u32,s32}.{u32,s32}{,.sat} d a.P b.P",
      ".{u32,s32}.{u32.s32,s32.u32}{,.sat}{,.min,.max,.add} d a b c",
      ".{u32.u32.s32,s32.s32.u32}{,.sat} d.{b0,b1,b2,b3,h0,h1} a.P b.P c"}},
    {"v{shl,shr}",
     {".{u32,s32}.{u32,s32}.u32{,.sat}.{clamp,wrap} d a.P b.P",
      ".{u32,s32}.{u32,s32}.u32{.wrap,.sat.clamp}.{add,min,max} d a b c",
      ".{u32.s32,s32.u32}.u32{,.sat}.wrap d.{b0,b3,h0,h1} a.P b.P c"}},
    {"vset",
     {".{u32,s32}.{u32,s32}.{eq,ne,lt,le,gt,ge} d a.P b.P",
      ".{u32,s32}.{u32,s32}.lt.{add,min,max} d a.P b.P c",
      ".u32.s32.ge d.{b0,b1,b2,b3,h0,h1} a.P b.P c"}},
    {"vmad",
     {".{u32.u32.u32,s32.u32.u32,u32.s32.u32,s32.u32.s32,s32.s32.s32}{,.sat}{,."
      "shr7,.shr15} d {a b c,a.P b.P c,-a.P b.P c,a.P b.P -c}",
      ".s32.{u32,s32}.u32.sat d {a -b c,-a -b c,-a.P -b.P -c}",
      ".{u32.u32.u32,s32.s32.u32}.po{,.sat}{,.shr7,.shr15} d a.P b.P c"}},
    {"v{add,sub,avrg,absdiff,min,max}{2,4}",
     {".{u32,s32}.{u32,s32}.{u32,s32}{,.sat,.add} d.M a.S b.S c",
      ".{u32.u32.u32,s32.s32.s32}{,.sat,.add} d a b c"}},
    {"vset{2,4}",
     {".{u32,s32}.{u32,s32}.{eq,ne,lt,le,gt,ge} d.M a.S b.S c",
      ".{u32,s32}.{u32,s32}.lt.add d.M a.S b.S c"}},
};
// NOLINTEND(bugprone-suspicious-missing-comma)

/// P is a part or the whole, S a source of each of \p Count parts, and M a mask
/// of them. Any other \p Kind is a selector already.
std::string drawSelector(llvm::StringRef Kind, unsigned Count,
                         std::mt19937_64 &Random) {
  static constexpr const char *Parts[] = {".b0", ".b1", ".b2", ".b3", ".h0",
                                          ".h1", "",    "",    "",    ""};
  if (Kind == "P")
    return Parts[Random() % std::size(Parts)];
  if (Kind != "S" && Kind != "M")
    return Kind.empty() ? "" : '.' + Kind.str();
  std::string Text = Count == 2 ? ".h" : ".b";
  const uint64_t Mask = 1 + Random() % ((1U << Count) - 1);
  for (unsigned I = Count; I--;)
    if (Kind == "S")
      Text += std::to_string(Random() % (uint64_t{2} * Count));
    else if (Mask >> I & 1)
      Text += std::to_string(I);
  return Text;
}

std::vector<std::string> spellVideoForms(const std::string &Opcode,
                                         const VideoForms &Entry) {
  std::vector<std::string> Forms;
  for (const char *Form : Entry.Forms)
    expandBraces(Opcode + Form, Forms);
  std::mt19937_64 Random(1);
  for (std::string &Form : Forms) {
    const auto [Name, Rest] = llvm::StringRef(Form).split(' ');
    std::vector<std::string> Operands;
    for (const llvm::StringRef Word : llvm::split(Rest, ' ')) {
      const auto [Register, Kind] = Word.split('.');
      Operands.push_back(Register.str() +
                         drawSelector(Kind, Opcode.back() - '0', Random));
    }
    Form = Name.str() + ' ' + llvm::join(Operands, ", ");
  }
  return Forms;
}

/// Each form sets `d` from `a`, `b` and `c`, of which \p In has a triple for
/// each thread. The answer has each form's results in turn.
std::vector<uint32_t> runOnTriples(const Device &Dev,
                                   llvm::ArrayRef<std::string> Forms,
                                   const std::vector<uint32_t> &In) {
  const size_t Threads = In.size() / 3;
  std::string Text = R"(.entry k(.param .u64 in, .param .u64 out) {
    .reg .b32 a, b, c, d, i, t; .reg .u64 at;
    mov.u32 i, %ctaid.x; mov.u32 t, %tid.x; mad.lo.u32 i, i, 64, t;
    ld.param.u64 at, [in]; mad.wide.u32 at, i, 12, at;
    ld.u32 a, [at]; ld.u32 b, [at+4]; ld.u32 c, [at+8];
    ld.param.u64 at, [out]; mad.wide.u32 at, i, 4, at;
  )";
  for (size_t I = 0; I < Forms.size(); ++I)
    Text += llvm::formatv("{0}; st.global.u32 [at+{1}], d;\n", Forms[I],
                          I * Threads * 4);
  const auto Out = upload(Dev, std::vector<uint32_t>(Threads * Forms.size()));
  const auto K = must(
      must(Dev.loadModule(makePTX(Text + '}', "sm_90", "8.3"))).getKernel("k"));
  must(must(Dev.createStream())
           .thenLaunch(64, Threads / 64, K, upload(Dev, In), Out)
           .blockHostUntilDone());
  return download(Dev, Out);
}

/// The edges of two words crossed, and then words whose bytes are edges.
std::vector<uint32_t> drawVideoTriples() {
  constexpr ptx::Type Word = {ptx::Type::Unsigned, 32};
  constexpr uint8_t Edges[] = {0, 1, 31, 32, 33, 127, 128, 255};
  std::mt19937_64 Random(1);
  std::vector<uint32_t> In;
  for (size_t I = 0; I < 1024; ++I)
    for (const size_t Index : {I % 32, I / 32, size_t(Random() % 40)})
      In.push_back(drawValue(Word, Index, Random));
  while (In.size() < size_t{1536} * 3) {
    uint32_t Bytes = 0;
    for (int I = 0; I < 4; ++I)
      Bytes =
          Bytes << 8 | (Random() % 4 ? Edges[Random() % 8] : Random() % 256);
    In.push_back(Bytes);
  }
  return In;
}

/// Every triple of some small floats, among which are the NaN that marks what
/// is out of bounds, and its neighbours.
std::vector<uint32_t> drawPaddedTriples() {
  constexpr uint32_t Halves[] = {0x7FF7, 0xFFF7, 0x7FFF, 0x7FF6,
                                 0x7F77, 0x7DF7, 0x7FB7, 0x7C00,
                                 0x7F80, 0x8000, 0x3C01, 0xC100};
  std::vector<uint32_t> In;
  for (const uint32_t A : Halves)
    for (const uint32_t B : Halves)
      for (const uint32_t C : Halves)
        In.insert(In.end(), {A | C << 16, B | 0x40000000, C | B << 16});
  return In;
}

} // namespace

static void addVideoCases(std::vector<OracleCase> &Cases) {
  for (const VideoForms &Entry : VideoTable) {
    std::vector<std::string> Opcodes;
    expandBraces(Entry.Opcodes, Opcodes);
    for (const std::string &Opcode : Opcodes)
      Cases.push_back({Opcode, 0, [Opcode, &Entry](const Device &Dev) {
                         return runOnTriples(Dev,
                                             spellVideoForms(Opcode, Entry),
                                             drawVideoTriples());
                       }});
  }
  Cases.push_back({"fma.oob", 0, [](const Device &Dev) {
                     std::vector<std::string> Names, Forms;
                     expandBraces("fma.rn.oob{,.relu}.{f16,bf16}", Names);
                     for (const std::string &Name : Names) {
                       Forms.push_back(Name + "x2 d, a, b, c");
                       Forms.push_back(
                           "{ .reg .b16 w, x, y, z; cvt.u16.u32 x, a; "
                           "cvt.u16.u32 y, b; cvt.u16.u32 z, c; " +
                           Name +
                           " w, x, y, z; cvt.u32.u16 t, w; } mov.u32 d, t");
                     }
                     return runOnTriples(Dev, Forms, drawPaddedTriples());
                   }});
}

static const OracleFamily VideoFamily("video", addVideoCases);

} // namespace streamexecutor::conformance
