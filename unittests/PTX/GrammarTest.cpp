//===- GrammarTest.cpp - The forms that ptxas accepts ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "PTX/Body.h"
#include "PTX/Interface.h"
#include "PTX/Toolkit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {
namespace {

const std::string Latest = ".version 9.0 .target sm_90 .address_size 64 ";

struct GrammarForm {
  std::string Text;
  const char *Summary;
};

std::vector<GrammarForm> listGrammarForms() {
  return {
      {".version 09.00 .target sm_90.address_size 0x40", "sm_90"},
      {".version 1.4 .target compute_10, map_f64_to_f32", "compute_10"},
      {".version 9.0.target compute_90a", "compute_90a"},
      {".version 9.0 .target sm_90, sm_80", "sm_80"},
      {".version 9.0 .target sm_80 .target sm_90 .target texmode_independent",
       "sm_90"},
      {".version 9.0 .target sm_80 .func f { .target sm_90 ret; }",
       "sm_90 func f(){}"},
      {"# 1 \"a.ptx\" 1 3\n#line 2 \"{\"\n.version 9.0\n# 3 \"b\"\n.target "
       "sm_90",
       "sm_90"},
      {"\f\032/*/ */.version\t9.0// \\\r\n.target/**/sm_90\032", "sm_90"},
      {".version 9.0 .target sm_90, texmode_independent .global .samplerref s "
       "= {addr_mode_0 = clamp_to_border, filter_mode = linear}, t;",
       "sm_90 s.samplerref t.samplerref"},
      {".version 2.1 .target sm_20 .extern .const[2] .b32 b[]; .const[0] .u32 "
       "a; .func f { .reg .u32 r; ld.const[0].u32 r, [a]; ret; }",
       "sm_20 extern b.b32[0] a.u32 func f(){}"},
      {".version 2.3 .target sm_20 .extern .func f .extern .func (.param .u32 "
       "r) g .file 1 \"a\"",
       "sm_20 func f() func (.u32)g()"},
      {".version 2.3 .target sm_20 .func f(.param .u32 x) .func f(.param .u32 "
       "x) { ret; } .entry k { ret; }",
       "sm_20 func f(.u32) func f(.u32){} entry k(){}"},
      {".version 1.3 .target sm_10 .entry k { .param .u32 a; .reg .u32 r; "
       ".param .f32 b, c; { .param .align 8 .b8 d[16]; } ld.param.u32 r, [a]; "
       "exit; }",
       "sm_10 entry k(.u32,.f32,.f32,.b8[16]@8){}"},
      {".version 1.4 .target sm_13 .entry k .maxnctapersm 2 .maxntid 4 { exit; "
       "}",
       "sm_13 entry k() max 4x1x1{}"},
      {".version 1.4 .target sm_13 .tex .u32 t<4>; .tex .u64 u; .reg .u32 "
       "r<4>; .local .u32 l;",
       "sm_13 t<4>.u32 u.u64 r<4>.u32 l.u32"},
      {".version 1.4 .target sm_13 @@DWARF .section .debug_info, \"\", "
       "@progbits @@DWARF .byte 1,\n2 @@DWARF .4byte .debug_abbrev .global "
       ".u32 v;",
       "sm_13 v.u32"},
      {Latest +
           ".file 1 \"a.c\", 123, 456 .file 2\n\"b.c\"\n, 1 .global .u32 v;",
       "sm_90 v.u32"},
      {Latest + ".file 1 \"c:\\dir\\\" .file 2 \"a\n{b\" .global .u32 v;",
       "sm_90 v.u32"},
      {Latest + ".file 1 \"a\" .entry f { .loc 1 1 1 .loc 1 2 3, function_name "
                "s+1, inlined_at 1 1 1 .loc 1 2 4, function_name .debug_str+1, "
                "inlined_at 1 1 1 ret; } .section .debug_str { s: .b8 0, 0 }",
       "sm_90 entry f(){}"},
      {Latest + ".section .debug_info { .b32 .debug_abbrev .b16 -5 .b32 b-a a: "
                "b: } .section .debug_abbrev {} .global .u32 v;",
       "sm_90 v.u32"},
      {Latest + ".pragma \"nounroll\"; .entry k() .maxntid 2 .pragma "
                "\"nounroll\"; .minnctapersm 1 { L: .pragma \"nounroll\", "
                "\"used_bytes_mask 0xf\"; ret; }",
       "sm_90 entry k() max 2x1x1{}"},
      {Latest + ".extern .func f() .pragma \"nounroll\"; .extern .func g() "
                ".noreturn .align 8 .global .u32 v; .extern .func h",
       "sm_90 v.u32@8 func f() func g() func h()"},
      {Latest + ".func f { .reg .u32 r; T: .branchtargets A, N<2>, M1<0x1>; "
                "brx.idx r, T; A: N0: N1: M10: ret; }",
       "sm_90 func f(){}"},
      {Latest + ".func g0 { ret; } .func f { .reg .u64 p; mov.u64 p, g0; T: "
                ".calltargets g<1>; call p, T; ret; }",
       "sm_90 func g0(){} func f(){}"},
      {Latest +
           ".func f { A: .callprototype _ .noreturn; B: .callprototype (.param "
           ".b32 _) _ (.param .align 8 .b8 _[12]) .abi_preserve 4; ret; }",
       "sm_90 func f(){}"},
      {Latest + ".func g { ret; } .func h; .alias h, g;",
       "sm_90 func g(){} func h() h=g"},
      {Latest + ".func g { ret; } .entry k { .func h(); .alias h, g; "
                "fence.proxy.alias; call h; }",
       "sm_90 func g(){} entry k(){} func h() h=g"},
      {Latest + ".entry k { .extern .func (.param .b32 r) vprintf(.param .b64 "
                "a, .param .b64 b); ret; }",
       "sm_90 entry k(){} func (.b32)vprintf(.b64,.b64)"},
      {Latest + ".common .global .u32 a; .weak .shared .u32 b; .visible .const "
                ".u32 c; .weak .entry k { ret; }",
       "sm_90 a.u32 b.u32 c.u32 entry k(){}"},
      {Latest + ".extern .entry e(.param .u32 a); .entry k(.param .u8 a); "
                ".entry k(.param .u8 a) { ret; }",
       "sm_90 entry e(.u32) entry k(.u8) entry k(.u8){}"},
      {Latest + ".extern .shared .align 16 .b8 a[][4];",
       "sm_90 extern a.b8[0][4]@16"},
      {Latest + ".visible .align 8 .global .u32 a; .global .align 4 .align "
                "2097152 .u32 b;",
       "sm_90 a.u32@8 b.u32@2097152"},
      {Latest + ".attribute(.managed) .global .u32 a; .global .align 8 "
                ".attribute(.managed) .u32 b;",
       "sm_90 a.u32 b.u32@8"},
      {Latest + ".global .u32 a<3>, b[WARP_SZ], c[] = {1, (2), 3}, d[][2] = "
                "{{1, 2}, {}};",
       "sm_90 a<3>.u32 b.u32[32] c.u32[3] d.u32[2][2]"},
      {Latest + ".global .v2 .u32 a[] = {{1, 2}}; .global .b128 b; .global "
                ".f16x2 c; .global .f16 d;",
       "sm_90 a.v2.u32[1] b.b128 c.f16x2 d.f16"},
      {Latest + ".global .texref t = {width = 4, filter_mode = nearest}; "
                ".global .surfref s[2];",
       "sm_90 t.texref s.surfref[2]"},
      {Latest + ".func f() .abi_preserve 8 .abi_preserve_control 4 { ret; }",
       "sm_90 func f(){}"},
      {Latest + ".func (.reg .u32 a, .reg .u32 b) f(.reg .v2 .f32 c, .reg "
                ".pred q) { ret; } .func () g() { ret; }",
       "sm_90 func (.u32,.u32)f(.v2.f32,.pred){} func g(){}"},
      {Latest +
           ".func f(.align 8 .param .u32 n, .param .align 8 .b8 a[]) { ret; }",
       "sm_90 func f(.u32@8,.b8[0]@8){}"},
      {Latest + ".entry k(.param .u64 .ptr.global.align 16 a, .param .u32 "
                ".ptr.shared b, .param .u64 .ptr.const[1] c, .param .u64 "
                ".ptr.texref d, .param .surfref e) { ret; }",
       "sm_90 entry k(.u64.ptr,.u32.ptr,.u64.ptr,.u64.ptr,.surfref){}"},
      {Latest + ".entry k .maxntid WARP_SZ, 2, 3 .maxnreg WARP_SZ "
                ".maxclusterrank 2 { ret; }",
       "sm_90 entry k() max 32x2x3{}"},
      {Latest + ".entry k() .reqntid 32 .reqnctapercluster 2, 1 "
                ".explicitcluster .blocksareclusters { ret; }",
       "sm_90 entry k() block 32x1x1 cluster 2x1x1{}"},
      {Latest +
           ".func f { .align 8 .local .u32 a; .reg .u32 %1, $$, _b<WARP_SZ>, "
           "mov; .reg .pred q; @ ! q mov\n.u32 mov, %tid .x; ret; }",
       "sm_90 func f(){}"},
      {Latest + ".func f(.param .u32 a, .param .u32 b) { ret; } .func g { call "
                "(), f, (1 + 2, 3); call f, ((1), WARP_SZ); ret; }",
       "sm_90 func f(.u32,.u32){} func g(){}"},
  };
}

/// Each value is the one that ptxas puts in a cubin.
constexpr std::pair<const char *, int64_t> ConstantForms[] = {
    {"0b101 + 017 + 0X1f + 5U", 56},
    {"(WARP_SZ + 1) * (WARP_SZ)", 33 * 32},
    {"18446744073709551616", 0},
    {"0x10000000000000001 - 2 < 0", 1},
    {"0x8000000000000000 < 0", 0},
    {"-7 / 2", -3},
    {"-7 % 3", 0},
    {"(7 % 3) - 5 < 0", 0},
    {"~0 >> 60", 15},
    {"-1 >> 60", -1},
    {"-8 >> 1U", -4},
    {"1 << 65", 2},
    {"!5U - 1 < 0", 1},
    {"(1U < 2) - 2 < 0", 1},
    {"(1U || 0) - 2 < 0", 1},
    {"(-1 & 1U) - 2 < 0", 0},
    {"(1 ? -1 : 0U) < 0", 1},
    {"(.u64)-1 >> 60", 15},
    {"(.s64)0xffffffffffffffff >> 60", -1},
    {"1 ? 2 : 0 ? 3 : 4", 2},
    {"1. + .5e1 == 0d4018000000000000", 1},
};

constexpr std::pair<const char *, int64_t> OffsetForms[] = {
    {"a+-4", -4}, {"a+1<<2", 4}, {"a+0?4:8", 8}, {"a+12&4", 4}, {"a+4|8", 12}};

std::string withOffset(const char *Address) {
  return Latest + ".func f { .local .u32 a[4]; .reg .u32 r; ld.local.u32 r, [" +
         Address + "]; }";
}

std::string summarizeType(const ptx::Variable &V) {
  return ptx::describeType(V) +
         (V.Alignment > V.Element.getBytes() * uint64_t(V.VectorWidth)
              ? "@" + std::to_string(V.Alignment)
              : "");
}

std::string summarizeList(const std::vector<ptx::Variable> &List) {
  std::vector<std::string> Types;
  llvm::transform(List, std::back_inserter(Types), summarizeType);
  return "(" + llvm::join(Types, ",") + ")";
}

/// Also parses each body.
std::string summarizeModule(const ptx::Module &M) {
  std::string Text = M.TheTarget.Name.str();
  for (const ptx::Variable &V : M.Variables)
    Text += (V.IsExtern ? " extern " : " ") + V.Name.str() +
            (V.NameCount ? "<" + std::to_string(*V.NameCount) + ">" : "") +
            summarizeType(V);
  auto AddExtents = [&](const char *Name, const uint32_t(&E)[3]) {
    if (E[0])
      Text += llvm::formatv(" {0} {1}x{2}x{3}", Name, E[0], E[1], E[2]);
  };
  for (const ptx::Function &F : M.Functions) {
    Text += F.IsEntry ? " entry " : " func ";
    Text += (F.Results.empty() ? "" : summarizeList(F.Results)) + F.Name.str() +
            summarizeList(F.Parameters);
    AddExtents("max", F.MaxBlock);
    AddExtents("block", F.RequiredBlock);
    AddExtents("cluster", F.RequiredCluster);
    Text += F.Body.empty() ? "" : "{}";
    EXPECT_OK(ptx::parseBody(M, F));
  }
  for (const auto &[Alias, Name] : M.Aliases)
    Text += (" " + Alias + "=" + Name).str();
  return Text;
}

TEST(PTXGrammar, EachFormIsRecognizedAndParsed) {
  for (const auto &[Text, Summary] : listGrammarForms()) {
    SCOPED_TRACE(Text);
    EXPECT_EQ(must(identifyImage(Text)), SE_IMAGE_PTX);
    EXPECT_EQ(summarizeModule(must(ptx::parseModule(Text))), Summary);
  }
}

TEST(PTXGrammar, ConstantsHaveTheirValues) {
  for (const auto &[Text, Value] : ConstantForms) {
    ptx::Lexer Tokens(Text, Text);
    const ptx::Operand O = ptx::parseOperand(Tokens);
    EXPECT_OK(Tokens.takeError()) << Text;
    EXPECT_TRUE(O.Kind == ptx::Operand::Integer && Tokens.is(ptx::Token::End))
        << Text;
    EXPECT_EQ(int64_t(O.Bits), Value) << Text;
  }
}

TEST(PTXGrammar, AllThatFollowsANameIsItsOffset) {
  for (const auto &[Address, Offset] : OffsetForms) {
    const std::string Text = withOffset(Address);
    const ptx::Module M = must(ptx::parseModule(Text));
    const ptx::Body B = must(ptx::parseBody(M, M.Functions.at(0)));
    const ptx::Operand &O = B.Instructions.at(0).Operands.at(1).Parts.at(0);
    EXPECT_EQ(std::pair(O.Text.str(), int64_t(O.Bits)),
              std::pair(std::string("a"), Offset))
        << Address;
  }
}

TEST(PTXGrammar, TheAssemblerAgrees) {
  if (!hasAssembler())
    GTEST_SKIP() << "there is no ptxas for PTX 9.0";
  // It may crash on a module that has no kernel.
  auto Assemble = [](const std::string &Text) {
    return compileWith("ptxas", Text + "\n.entry last { exit; }",
                       {"-arch=sm_90a"});
  };
  for (const GrammarForm &Form : listGrammarForms())
    EXPECT_OK(Assemble(Form.Text)) << Form.Text;
  for (const auto &Form : OffsetForms)
    EXPECT_OK(Assemble(withOffset(Form.first))) << Form.first;
  // It refuses to divide by zero.
  for (const auto &[Text, Value] : ConstantForms)
    EXPECT_OK(Assemble(llvm::formatv("{0}.global .u64 a = 1 / (({1}) == {2});",
                                     Latest, Text, Value)))
        << Text;
}

TEST(PTXGrammar, FileNamesMayBeWrittenAsOtherCompilersDo) {
  const std::string Text =
      Latest +
      ".file 1 \"dir\" \"a.c\"\n.file 2 \"\\\"a\\\".c\"\n.global .u32 v;";
  EXPECT_EQ(summarizeModule(must(ptx::parseModule(Text))), "sm_90 v.u32");
}

TEST(PTXGrammar, MistakesAreStillErrors) {
  auto Parse = [](const std::string &Rest) -> Error {
    const std::string Text = Latest + Rest;
    Expected<ptx::Module> M = ptx::parseModule(Text);
    return M ? ptx::parseBody(*M, M->Functions.at(0)).takeError()
             : M.takeError();
  };
  EXPECT_FAILURE(Parse(".entry k()"), CompileFailure, "expected '{'");
  EXPECT_FAILURE(Parse(".file 1 \"a"), CompileFailure, "never closed");
  EXPECT_FAILURE(Parse(".func f { .pragma \"a;\n }"), CompileFailure,
                 "never closed");
  EXPECT_FAILURE(Parse(".func f { mov.u64 a, 99999999999999999999; }"),
                 CompileFailure, "expected a number");
  EXPECT_FAILURE(Parse(".func f { mov.u64 a, b ? 1 : 2; }"), CompileFailure,
                 "'?'");
  EXPECT_FAILURE(Parse(".func f { ld.u8 a, [b + c]; }"), CompileFailure, "'+'");
  EXPECT_FAILURE(Parse(std::string(5000, '\n') + std::string(3000, ' ') + "?"),
                 CompileFailure, "line 5001, column 3001");
}

TEST(PTXGrammar, TargetsRunWhereTheAssemblerSays) {
  constexpr unsigned Devices[] = {90, 100, 103, 110, 120, 121};
  for (const auto &[Name, Wanted] : {std::pair("90a", "90"),
                                     {"100", "100 103 110 120 121"},
                                     {"100a", "100"},
                                     {"100f", "100 103"},
                                     {"101", "103 110 120 121"},
                                     {"101a", "110"},
                                     {"101f", "110"},
                                     {"103f", "103"},
                                     {"110a", "110"},
                                     {"110f", "110"},
                                     {"120f", "120 121"},
                                     {"121f", "121"}}) {
    const std::string Text = std::string(".version 9.0 .target sm_") + Name;
    const ptx::Target Target = must(ptx::parseModule(Text)).TheTarget;
    std::vector<std::string> Takers;
    for (const unsigned Device : Devices) {
      const bool Runs =
          !llvm::errorToBool(Target.checkRunsOn(Device / 10, Device % 10));
      if (Runs)
        Takers.push_back(std::to_string(Device));
      const std::string Flag = llvm::formatv("-arch=sm_{0}a", Device);
      if (hasAssembler()) {
        EXPECT_EQ(
            !llvm::errorToBool(compileWith("ptxas", Text, {Flag}).takeError()),
            Runs)
            << Name << Flag;
      }
    }
    EXPECT_EQ(llvm::join(Takers, " "), Wanted) << Name;
  }
  EXPECT_TRUE((CUDAArchitecture{10, 1, 'a'}.ptxRunsOn(10, 1)));
  EXPECT_FALSE((CUDAArchitecture{10, 0, 'f'}.ptxRunsOn(10, 1)));
}

} // namespace
} // namespace streamexecutor::conformance
