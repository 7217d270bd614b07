//===- BulkCopy.cpp - cp.async.bulk and cp.reduce.async.bulk --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A copy is finished at once, so there is nothing to commit or to wait for.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Delivery.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Reduction.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

void moveBytes(char *To, const char *From, size_t Bytes) {
  std::memmove(To, From, Bytes);
}

/// The ISA says that `.add.f32` flushes subnormal numbers, but ptxas gives it
/// the machine's operation that does not, unlike `red`.
Reducer decodeReducer(NativeDecoder &D) {
  const Mod Operation = takeReduction(D);
  D.take(Mod::Noftz);
  const Reducer Found = findReducer(
      Operation, llvm::StringSwitch<SE_TensorElement>(D.type().getName())
                     .Case(".b32", SE_TENSOR_UINT32)
                     .Case(".u32", SE_TENSOR_UINT32)
                     .Case(".s32", SE_TENSOR_INT32)
                     .Case(".b64", SE_TENSOR_UINT64)
                     .Case(".u64", SE_TENSOR_UINT64)
                     .Case(".s64", SE_TENSOR_INT64)
                     .Case(".f16", SE_TENSOR_FLOAT16)
                     .Case(".bf16", SE_TENSOR_BFLOAT16)
                     .Case(".f32", SE_TENSOR_FLOAT32)
                     .Case(".f64", SE_TENSOR_FLOAT64)
                     .Default(SE_TENSOR_UINT8));
  if (!Found)
    D.fail("it has no ." + getSpelling(Operation) + " for " +
           D.type().getName());
  return Found;
}

void writeBytes(const WarpState &W, unsigned Lane, Reducer Write, char *To,
                const char *From, uint32_t Bytes) {
  if (Monitor *Checker = W.Block->Checker)
    Checker->noteCopy(W, Lane, To, From, Bytes);
  if (!W.Block->HasFailed)
    Write(To, From, Bytes);
}

/// Binds a step that calls `Send(W, Lane, Source, Bytes)` for each thread.
template <typename F>
void bindBulkCopy(NativeDecoder &D, Decoder::StateSpace Space, F Send) {
  D.bind([From = D.address(D.operand(1), Space),
          Size = D.input(D.operand(2), U32), Send](WarpState &W) {
    W.forEachActive([&](unsigned Lane) {
      const uint32_t Bytes = W.get(Size, Lane);
      if (Bytes % 16)
        return W.fail(Lane, "its size, " + Twine(Bytes) +
                                ", is not a multiple of 16 bytes");
      const char *Source = Bytes ? W.locate(From, Lane, Bytes, 16) : nullptr;
      if (Bytes && !W.Block->HasFailed)
        Send(W, Lane, Source, Bytes);
    });
  });
}

template <bool Reduces> void decodeBulkCopy(NativeDecoder &D) {
  D.ignoreHints();
  D.ignorePolicy();
  const Reducer Write = Reduces ? decodeReducer(D) : moveBytes;
  const Decoder::StateSpace To = D.takeSpace(), From = D.takeSpace();
  const bool IsFromShared = From.Where == ptx::Space::Shared && !From.IsCluster;
  if (To.Where == ptx::Space::Global && IsFromShared && D.take(Mod::BulkGroup))
    return bindBulkCopy(D, From,
                        [Write, Place = D.address(D.operand(0), To)](
                            const WarpState &W, unsigned Lane,
                            const char *Source, uint32_t Bytes) {
                          char *Target = W.locate(Place, Lane, Bytes, 16);
                          if (!W.Block->HasFailed)
                            writeBytes(W, Lane, Write, Target, Source, Bytes);
                        });
  if (To.Where != ptx::Space::Shared ||
      !(IsFromShared ? To.IsCluster
                     : From.Where == ptx::Space::Global && !Reduces))
    return D.fail("it cannot copy in this direction, or complete in this way");
  bindBulkCopy(D, From,
               [Write, Place = Delivery(D, To, 3, 4)](
                   const WarpState &W, unsigned Lane, const char *Source,
                   uint32_t Bytes) {
                 Place.run(W, Lane, Bytes, Bytes, [&](char *Target) {
                   writeBytes(W, Lane, Write, Target, Source, Bytes);
                 });
               });
}

} // namespace

llvm::ArrayRef<Opcode> getBulkCopyOpcodes() {
  constexpr unsigned Inert = Opcode::NoResult | Opcode::Inert;
  static constexpr Opcode Table[] = {
      {"cp.async.bulk", "", Opcode::NoResult, decodeBulkCopy<false>},
      {"cp.reduce.async.bulk", "", Opcode::NoResult, decodeBulkCopy<true>},
      {"cp.async.bulk.prefetch", "", Inert, lowerNothing},
      {"cp.async.bulk.commit_group", "", Inert, lowerNothing},
      {"cp.async.bulk.wait_group", "", Inert, lowerNothing},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
