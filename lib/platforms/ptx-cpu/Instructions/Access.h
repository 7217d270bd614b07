//===- Access.h - An instruction's place in memory --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A shared address is an offset from BlockState::Shared. Any other is the
/// host's own, and is generic too. A program may keep just 32 bits of a local,
/// constant or parameter address, as those spaces are small on a GPU.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ACCESS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ACCESS_H

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

namespace streamexecutor::ptxcpu {

/// Gives back its upper half to an address in \p Where that has lost it.
Value restoreAddress(Emitter &E, Value Address, ptx::Space Where);

class Access {
public:
  /// Each lane touches \p Count elements of \p ElementBytes.
  Access(Emitter &E, const Operand &Address, Decoder::StateSpace Space,
         unsigned ElementBytes, unsigned Count = 1);

  /// In the checked mode, fails the block if an active lane's address is bad.
  void check() const;

  bool isShared() const { return Where == ptx::Space::Shared; }
  /// The operand, less its offset: a scalar if all lanes have the same, and
  /// else a vector.
  Value getBases() const;
  /// The host's address for one or all of those.
  Value toHost(Value Bases) const;
  Value getAddresses() const { return toHost(getBases()); }

  /// If there are several elements, each has at least four bytes. With \p
  /// IsStrong, up to 16 bytes are read or written at once.
  Values load(bool IsStrong) const;
  void store(llvm::ArrayRef<Value> Elements, bool IsStrong) const;

private:
  Value readBase() const;
  unsigned getBytes() const { return ElementBytes * Count; }
  llvm::Type *getElementType() const { return E.B.getIntNTy(ElementBytes * 8); }
  bool isLikelyScattered() const;
  Values chooseByLayout(llvm::function_ref<Values(Value First)> Contiguous,
                        llvm::function_ref<Values()> Scattered) const;
  Values loadOne(Value At, bool IsStrong) const;
  void storeOne(Value At, llvm::ArrayRef<Value> Elements, bool IsStrong) const;
  Values loadByPattern(llvm::ArrayRef<int64_t> Pattern) const;
  void storeByPattern(llvm::ArrayRef<int64_t> Pattern,
                      llvm::ArrayRef<Value> Elements) const;
  bool isBackToBack(llvm::ArrayRef<int64_t> Pattern) const;
  Values loadContiguous(Value First) const;
  void storeContiguous(Value First, llvm::ArrayRef<Value> Elements) const;
  /// Each lane's address as a scalar. That of an inactive lane is harmless.
  Values getEachAddress() const;
  /// Whether code for each lane in turn is short enough.
  bool canUnroll() const { return E.Width < WarpSize; }
  llvm::Value *getElementMask() const;
  void prefetchAhead(Value First, llvm::ArrayRef<int64_t> Pattern) const;
  void prefetchAfter(Value First, bool IsWrite) const;

  Emitter &E;
  Operand Base;
  Value Offset;
  ptx::Space Where;
  bool IsCluster;
  unsigned ElementBytes, Count;
  /// Whether the processor can do it under a mask.
  bool HasMasks;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ACCESS_H
