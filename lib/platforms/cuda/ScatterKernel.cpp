//===- ScatterKernel.cpp - Many small writes in one launch ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/ScatterKernel.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::cuda {

/// A block writes one piece, and a thread one byte of it.
constexpr const char *ScatterPTX = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry se_scatter(.param .align 16 .b8 pieces[2048]) {
  .reg .pred %past;
  .reg .b32 %block, %thread, %count, %byte;
  .reg .b64 %piece, %offset, %to;
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mov.u64 %piece, pieces;
  mad.wide.u32 %piece, %block, 16, %piece;
  ld.param.u8 %count, [%piece+8];
  setp.ge.u32 %past, %thread, %count;
  @%past ret;
  cvt.u64.u32 %offset, %thread;
  ld.param.u64 %to, [%piece];
  add.u64 %to, %to, %offset;
  add.u64 %piece, %piece, %offset;
  ld.param.u8 %byte, [%piece+9];
  st.global.u8 [%to], %byte;
  ret;
}
)";

bool ScatterKernel::Batch::add(CUdeviceptr Address, llvm::StringRef Bytes) {
  constexpr size_t Step = sizeof(Piece::Bytes);
  if (Bytes.size() > (Capacity - Count) * Step)
    return false;
  for (; !Bytes.empty(); Bytes = Bytes.substr(Step), Address += Step) {
    Piece &Next = Pieces[Count++];
    Next.Address = Address;
    Next.Count = llvm::copy(Bytes.take_front(Step), Next.Bytes) - Next.Bytes;
  }
  return true;
}

Error ScatterKernel::launch(Batch &Writes, CUstream On) {
  static_assert(sizeof(Writes.Pieces) == 2048, "the kernel's text says so");
  if (!Writes.Count)
    return Error::success();
  Expected<CUfunction> Handle =
      Kernel.get("se_scatter", [] { return ScatterPTX; });
  if (!Handle)
    return Handle.takeError();
  const CUlaunchConfig Config = {
      Writes.Count, 1, 1, sizeof(Piece::Bytes), 1, 1, 0, On, nullptr, 0};
  void *Parameters[] = {Writes.Pieces};
  return Driver.cuLaunchKernelEx(&Config, *Handle, Parameters, nullptr);
}

} // namespace streamexecutor::cuda
