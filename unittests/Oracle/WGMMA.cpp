//===- WGMMA.cpp - Each form of wgmma -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The descriptors and scale-d are data, so the blocks of one case go through
/// every swizzling mode.
///
//===----------------------------------------------------------------------===//

#include "Oracle/MatrixKernel.h"
#include "Oracle/Sweep.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::conformance {

/// Copies a matrix to shared memory, and makes the descriptor `%desc<Role>`. A
/// *skewed* one has a base offset, and does not keep to the swizzling pattern's
/// bounds.
static std::string addSharedFactor(MatrixKernel &K, char Role, ptx::Type T,
                                   unsigned Rows, bool IsSkewed) {
  const unsigned Bytes =
      llvm::alignTo(std::max(Rows * 128 + 2048, 8192U), 2048);
  const size_t Matrix = K.addElements(Bytes / 4, T, Role);
  const size_t Fields = K.addInput(4, [=](const MatrixKernel::BlockInput &In) {
    const uint32_t Mode = (In.Block + (Role == 'a' ? 2 : 1)) % 4,
                   Pitch = Mode ? 256 >> Mode : 16;
    uint32_t Start = Pitch == 128 ? In.Random() % 2 * 64 : 0,
             Leading = 24 * Pitch, Stride = std::min(16 * Pitch, 1024U),
             Phase = 0;
    if (IsSkewed) {
      Start += In.Random() % 8 * 128;
      Stride -= 128;
      Phase = In.Random() % 8;
    }
    In.Words.insert(In.Words.end(),
                    {Start / 16 | Leading / 16 << 16,
                     Stride / 16 | Phase << 17 | Mode << 30, 0, 0});
  });
  K.Body += llvm::formatv(R"(.shared .align 1024 .b8 tile{0}[{1}];
    .reg .b64 %desc{0};
    {{ .reg .b32 %to, %i, %w<4>; .reg .pred %more;
    shl.b32 %i, %t, 4;
    copy: mad.wide.u32 %at, %i, 1, %in; ld.v4.b32 {{%w0, %w1, %w2, %w3}, [%at+{2}];
    mov.u32 %to, tile{0}; add.u32 %to, %to, %i;
    st.shared.v4.b32 [%to], {{%w0, %w1, %w2, %w3};
    add.u32 %i, %i, 2048; setp.lt.u32 %more, %i, {1}; @%more bra copy;
    mov.u32 %to, tile{0}; bfe.u32 %to, %to, 4, 14; ld.b64 %desc{0}, [%in+{3}];
    mad.wide.u32 %desc{0}, %to, 1, %desc{0}; }
    )",
                          Role, Bytes, Matrix, Fields);
  return std::string("%desc") + Role;
}

/// After the instruction's name come where A is, the selector if it is sparse,
/// and the operands that follow scale-d.
static void addWGMMACase(std::vector<OracleCase> &Cases, llvm::StringRef Text) {
  llvm::SmallVector<llvm::StringRef> Words;
  Text.split(Words, ' ');
  const MatrixForm Form(Words[0]);
  const ptx::Type D = Form.Types[0], A = Form.Types[1];
  const bool IsSparse = Words[0].contains(".sp."),
             IsSkewed = Words[1] == "skewed";
  const unsigned Sums = countRegisters(D, 16 * Form.N);

  MatrixKernel K(128);
  std::string Line = Words[0].str() + ' ' + K.load('c', D, Sums);
  Line += ", " + (Words[1] == "registers"
                      ? K.load('a', A, 4)
                      : addSharedFactor(K, 'a', A, 64, IsSkewed));
  Line += ", " + addSharedFactor(K, 'b', Form.Types[2], Form.N, IsSkewed);
  if (IsSparse)
    Line +=
        ", " + K.loadMetadata(A, /*IsOrdered=*/false) + ", " + Words[2].str();
  Line += ", %adds";
  for (const llvm::StringRef Word : llvm::drop_begin(Words, 2 + IsSparse))
    Line += ", " + Word.str();
  K.Body += R"(.reg .pred %adds; setp.ne.u32 %adds, %block, 1;
    fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;
    )" + Line +
            R"(;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    )";
  K.store('c', D, Sums);

  Cases.push_back(K.makeCase(Text.str()));
  // The GPU keeps fewer bits of a sum of 8-bit floats.
  if (D == getElementType("f32") && Form.N == 8 && !IsSparse)
    Cases.push_back(K.makeCase(Text.str(), A.LaneBits == 8 ? 5e-3 : 1e-5));
}

static void addWGMMACases(std::vector<OracleCase> &Cases) {
  static constexpr const char *Dense[] = {
      "n{24,136}k16.{f32,f16}.f16.f16 shared 1 1 {0 0,1 1}",
      "n{24,136}k16.f32.bf16.bf16 shared 1 1 {0 0,1 1}",
      "n{16,256}k16.f32.f16.f16 registers 1 1 {0,1}",
      "n40k16.{f16.f16.f16,f32.bf16.bf16} registers {1 1 0,-1 1 1}",
      "n32k16.f32.f16.f16 shared {-1 1 0 1,1 -1 1 0,-1 -1 0 0}",
      "n72k16.f32.f16.f16 skewed 1 1 {0 0,1 1}",
      "n8k16.f32.{f16.f16,bf16.bf16} shared 1 1 0 0",
      "n8k{8.f32.tf32.tf32,32.f32.e4m3.e5m2} shared 1 1",
      "n{56,128}k8.f32.tf32.tf32 {shared 1 -1,registers 1 1}",
      "n24k32.{f32,f16}.{e4m3,e5m2}.{e4m3,e5m2} {shared 1 1,registers -1 1}",
      "n{8,48}k32{,.satfinite}.s32.{s8,u8}.{s8,u8} shared",
      "n{24,224}k32.s32.s8.u8 registers",
      "n{8,80}k256.s32.b1.b1.and.popc {shared,registers}"};
  static constexpr const char *Sparse[] = {
      "n24k32.{f32,f16}.f16.f16 {shared 0 1 1 0 0,registers 1 -1 1 1}",
      "n24k32.f32.bf16.bf16 {shared 0 1 1 0 0,registers 1 -1 1 1}",
      "n72k32.f32.f16.f16 shared 1 1 1 1 1",
      "n16k16.f32.tf32.tf32 {shared 0,registers 1} 1 1",
      "n16k64.{f32.e4m3.e5m2,f16.e5m2.e4m3} {shared,registers} 0 1 1",
      "n32k64.{s32.s8.u8,satfinite.s32.u8.s8} {shared,registers} 0"};
  std::vector<std::string> Forms;
  for (const std::string Form : Dense)
    expandBraces("wgmma.mma_async.sync.aligned.m64" + Form, Forms);
  for (const std::string Form : Sparse)
    expandBraces("wgmma.mma_async.sp.sync.aligned.m64" + Form, Forms);
  for (const std::string &Form : Forms)
    addWGMMACase(Cases, Form);
}

static const OracleFamily WGMMAFamily("wgmma", addWGMMACases);

} // namespace streamexecutor::conformance
