//===- MMA.cpp - Each form of mma -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/MatrixKernel.h"
#include "Oracle/Sweep.h"

namespace streamexecutor::conformance {

static void addMMACase(std::vector<OracleCase> &Cases, llvm::StringRef Text) {
  const auto [Name, Selector] = Text.split(' ');
  const MatrixForm Form(Name);
  const ptx::Type D = Form.Types[0], A = Form.Types[1], B = Form.Types[2],
                  C = Form.Types[3];
  // The m8n8k4 of f16 is four products.
  const unsigned Batch = Form.M == 8 && A.LaneBits == 16 ? 4 : 1,
                 Sums = Batch * Form.M * Form.N;
  const bool IsSparse = !Selector.empty();

  MatrixKernel K;
  std::string Line =
      Name.str() + ' ' + K.declare('d', D, countRegisters(D, Sums));
  Line += ", " + K.load('a', A,
                        countRegisters(A, Batch * Form.M * Form.K >> IsSparse));
  Line += ", " + K.load('b', B, countRegisters(B, Batch * Form.N * Form.K));
  Line += ", " + K.load('c', C, countRegisters(C, Sums));
  if (IsSparse)
    Line += ", " + K.loadMetadata(A, Name.contains("ordered")) + ", " +
            Selector.str();
  K.Body += Line + ";\n";
  K.store('d', D, countRegisters(D, Sums));

  Cases.push_back(K.makeCase(Text.str()));
  if (D == getElementType("f32") && !IsSparse && Batch == 1)
    Cases.push_back(K.makeCase(Text.str(), 1e-5));
}

static void addMMACases(std::vector<OracleCase> &Cases) {
  static constexpr const char *Dense[] = {
      "m8n8k4.{row,col}.{row,col}.{f16.f16.f16.f16,f32.f16.f16.f16,f32.f16.f16."
      "f32}",
      "m16n8k{8,16}.row.col.{f16.f16.f16.f16,f32.f16.f16.f32,f32.bf16.bf16."
      "f32}",
      "m16n8k{4,8}.row.col.f32.tf32.tf32.f32",
      "m16n8k{16,32}.row.col.f32.{e4m3,e5m2}.{e4m3,e5m2}.f32",
      "m16n8k{16,32}.row.col.f16.{e4m3,e5m2}.{e4m3,e5m2}.f16",
      "{m8n8k4,m16n8k4,m16n8k8,m16n8k16}.row.col{,.rn,.rz,.rm,.rp}.f64.f64.f64."
      "f64",
      "{m8n8k16,m16n8k16,m16n8k32}.row.col{,.satfinite}.s32.{s8,u8}.{s8,u8}."
      "s32",
      "{m8n8k32,m16n8k32,m16n8k64}.row.col{,.satfinite}.s32.{s4,u4}.{s4,u4}."
      "s32",
      "{m8n8k128,m16n8k128,m16n8k256}.row.col.s32.b1.b1.s32.{and,xor}.popc"};
  // The selector follows the space.
  static constexpr const char *Sparse[] = {
      "m16n8k16.row.col.f32.f16.f16.f32 {0,1,2,3}",
      "m16n8k16.row.col.{f16.f16.f16.f16,f32.bf16.bf16.f32} 2",
      "m16n8k32.row.col.f32.f16.f16.f32 {0,1}",
      "m16n8k32.row.col.{f16.f16.f16.f16,f32.bf16.bf16.f32} 1",
      "m16n8k8.row.col.f32.tf32.tf32.f32 {0,3}",
      "m16n8k16.row.col.f32.tf32.tf32.f32 {0,1}",
      "m16n8k64.row.col.f32.{e4m3.e5m2,e5m2.e4m3}.f32 0",
      "m16n8k32.row.col.{s32.s8.u8,satfinite.s32.u8.s8}.s32 {0,1}",
      "m16n8k64.row.col.{s32.u8.u8,satfinite.s32.s8.s8}.s32 0",
      "m16n8k64.row.col.{s32.s4.u4,satfinite.s32.u4.s4}.s32 {0,1}",
      "m16n8k128.row.col.{s32.u4.u4,satfinite.s32.s4.s4}.s32 0"};
  std::vector<std::string> Forms;
  for (const std::string Form : Dense)
    expandBraces("mma.sync.aligned." + Form, Forms);
  for (const std::string Form : Sparse)
    expandBraces("mma.{sp,sp::ordered_metadata}.sync.aligned." + Form, Forms);
  for (const std::string &Form : Forms)
    addMMACase(Cases, Form);
}

static const OracleFamily MMAFamily("mma", addMMACases);

} // namespace streamexecutor::conformance
