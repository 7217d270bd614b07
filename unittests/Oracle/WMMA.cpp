//===- WMMA.cpp - Each form of wmma ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The cases see the fragments' registers, so they pin the layouts too.
///
//===----------------------------------------------------------------------===//

#include "Oracle/MatrixKernel.h"
#include "Oracle/Sweep.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {

static unsigned countWMMARegisters(const MatrixForm &Form, char Role,
                                   ptx::Type T) {
  if (Role != 'a' && Role != 'b')
    return countRegisters(T, Form.M * Form.N);
  return T == getElementType("f16")
             ? 8
             : countRegisters(T, (Role == 'a' ? Form.M : Form.N) * Form.K);
}

/// Does it twice: with a stride, and from global memory with none.
static OracleCase makeWMMAAccess(llvm::StringRef Name) {
  const MatrixForm Form(Name);
  const ptx::Type T = Form.Types[0], Bits = {ptx::Type::Bits, T.LaneBits};
  const char Role = Name.split(".sync").first.back();
  const unsigned Count = countWMMARegisters(Form, Role, T),
                 Stride = 160 * 8 / T.LaneBits, Words = 32 * 160 / 4;
  MatrixKernel K;
  const std::string Registers =
      Role == 'd' ? K.load('f', Bits, Count) : K.declare('f', T, Count);
  const size_t Input = Role == 'd' ? 0 : K.addElements(Words, Bits, Role);
  const auto [Stem, Type] = Name.rsplit('.');
  for (const bool HasStride : {true, false}) {
    K.Body +=
        llvm::formatv("{0}{1}.{2} ", Stem, HasStride ? "" : ".global", Type);
    K.Body +=
        Role == 'd'
            ? llvm::formatv("[%out+{0}], {1}", K.addOutput(Words), Registers)
                  .str()
            : llvm::formatv("{0}, [%in+{1}]", Registers, Input).str();
    K.Body += HasStride ? ", " + std::to_string(Stride) + ";\n" : ";\n";
    if (Role != 'd')
      K.store('f', T, Count);
  }
  return K.makeCase(Name.str());
}

static OracleCase makeWMMAProduct(llvm::StringRef Name) {
  const MatrixForm Form(Name);
  const bool NamesFactors = Form.Types.size() > 2;
  const ptx::Type D = Form.Types[0], F16 = getElementType("f16");
  MatrixKernel K;
  std::string Line =
      Name.str() + ' ' + K.declare('d', D, countWMMARegisters(Form, 'd', D));
  for (const auto &[Role, T] :
       {std::pair('a', NamesFactors ? Form.Types[1] : F16),
        std::pair('b', NamesFactors ? Form.Types[2] : F16),
        std::pair('c', Form.Types.back())})
    Line += ", " + K.load(Role, T, countWMMARegisters(Form, Role, T));
  K.Body += Line + ";\n";
  K.store('d', D, countWMMARegisters(Form, 'd', D));
  return K.makeCase(Name.str());
}

static void addWMMACases(std::vector<OracleCase> &Cases) {
  const std::string Usual = "{m16n16k16,m32n8k16,m8n32k16}",
                    Factor = "wmma.load.{a,b}.sync.aligned.{row,col}.",
                    Sums = "wmma.{load.c,store.d}.sync.aligned.{row,col}.",
                    Product = "wmma.mma.sync.aligned.";
  std::vector<std::string> Accesses, Products;
  const std::string FormsOfAccesses[] = {
      Factor + Usual + ".{f16,bf16,s8,u8}",
      Factor + "{m16n16k8.tf32,m8n8k4.f64}",
      ("wmma.load.{a.sync.aligned.row,b.sync.aligned.col}."
       "{m8n8k32.s4,m8n8k32.u4,m8n8k128.b1}"),
      Sums + Usual + ".{f16,f32,s32}",
      Sums + "{m16n16k8.f32,m8n8k4.f64,m8n8k32.s32,m8n8k128.s32}"};
  for (const std::string &Form : FormsOfAccesses)
    expandBraces(Form, Accesses);
  const std::string FormsOfProducts[] = {
      Product + "row.col." + Usual + ".{f16,f32}.{f16,f32}",
      Product + "{row.row,col.row,col.col}." + Usual + ".f32.f32",
      Product + "{row.col,col.row}." + Usual +
          ".{f32.bf16.bf16.f32,s32.s8.s8.s32,s32.u8.u8.s32.satfinite}",
      Product + "{row,col}.{row,col}.m16n16k8.f32.tf32.tf32.f32",
      Product + "{row.col,col.row}.m8n8k4{,.rz,.rm,.rp}.f64.f64.f64.f64",
      Product + "row.col.m8n8k32.s32.{s4.s4,u4.u4}.s32{,.satfinite}",
      ("wmma.mma.{and,xor}.popc.sync.aligned.row.col.m8n8k128.s32."
       "b1.b1.s32")};
  for (const std::string &Form : FormsOfProducts)
    expandBraces(Form, Products);
  for (const std::string &Form : Accesses)
    Cases.push_back(makeWMMAAccess(Form));
  for (const std::string &Form : Products)
    Cases.push_back(makeWMMAProduct(Form));
}

static const OracleFamily WMMAFamily("wmma", addWMMACases);

} // namespace streamexecutor::conformance
