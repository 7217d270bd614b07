//===- Memory.cpp - Loads, stores, copies and addresses -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// A cache policy may follow the operands that matter.
void ignorePolicy(Emitter &E, size_t Index) {
  if (E.get().Text.contains("cache_hint"))
    E.operand(Index);
}

/// All of a block runs on one thread, which sees its own accesses in order.
bool mustBeStrong(Emitter &E, const Access &A) {
  return isStrong(E.get()) && !A.isShared();
}

void lowerLoad(Emitter &E) {
  ignoreHints(E);
  ignorePolicy(E, 2);
  const llvm::ArrayRef<Operand> Places = takeVector(E, E.operand(0));
  const Access A(E, E.operand(1), takeSpace(E), E.type().getBytes(),
                 Places.size());
  A.check();
  const Values Elements = A.load(mustBeStrong(E, A));
  for (size_t I = 0; I < Places.size(); ++I)
    E.write(Places[I], Elements[I], E.type().isSigned());
}

void lowerStore(Emitter &E) {
  ignoreHints(E);
  ignorePolicy(E, 2);
  Values Elements;
  for (const Operand &O : takeVector(E, E.operand(1)))
    Elements.push_back(E.read(O, E.type()).asBits());
  const Access A(E, E.operand(0), takeSpace(E), E.type().getBytes(),
                 Elements.size());
  A.check();
  A.store(Elements, mustBeStrong(E, A));
}

void copyLanes(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    const uint64_t Bytes = std::min(L.Values[2][I], L.Option);
    auto *To = reinterpret_cast<char *>(L.Values[0][I]);
    if (Bytes)
      std::memcpy(To, reinterpret_cast<const char *>(L.Values[1][I]), Bytes);
    std::memset(To + Bytes, 0, L.Option - Bytes);
  });
}

/// A copy is finished at once, so there is nothing to commit or to wait for.
void lowerAsyncCopy(Emitter &E) {
  if (!E.take("async") || E.get().has("bulk"))
    return E.fail("ptx-cpu does not have this instruction",
                  ErrorKind::Unsupported);
  if (E.take("mbarrier"))
    return lowerArrivalOfCopies(E);
  if (const int Control = E.takeOneOf("commit_group wait_all wait_group");
      Control >= 0) {
    if (Control == 2)
      E.operand(0);
    return;
  }
  ignoreHints(E);
  const uint64_t Bytes = E.operand(2).Bits;
  if (Bytes != 4 && Bytes != 8 && Bytes != 16)
    return E.fail("expected a size of 4, 8 or 16");
  const Access To(E, E.operand(0), takeSpace(E, ptx::Space::Global), Bytes),
      From(E, E.operand(1), takeSpace(E, ptx::Space::Shared), Bytes);
  Value Read = E.constant(Bytes, 32);
  if (E.countOperands() > (E.get().Text.contains("cache_hint") ? 4 : 3)) {
    const Operand &Limit = E.operand(3);
    Read = Limit.Kind == Operand::Register && E.P.RegisterBits[Limit.Index] == 1
               ? Read.unless(E.read(Limit, Pred), 0)
               : E.read(Limit, U32);
  }
  ignorePolicy(E, E.countOperands() - 1);
  To.check();
  if (E.V.IsChecked) {
    E.callOut(BlockRunner::checkCopySources, {From.getAddresses(), Read}, 0,
              Bytes);
    E.returnIfFailed();
  }
  E.callOut(copyLanes, {To.getAddresses(), From.getAddresses(), Read}, 0,
            Bytes);
}

void lowerConvertAddress(Emitter &E) {
  const bool IsFromGeneric = E.take("to");
  const Value Window = E.spread(SE_FIELD(E, Shared)).resize(E.type().LaneBits);
  const ptx::Space Where = takeSpace(E);
  if (Where == ptx::Space::Shared)
    return E.out(IsFromGeneric ? E.in(1) - Window : E.in(1) + Window);
  E.out(IsFromGeneric
            ? E.in(1)
            : restoreAddress(E, E.in(1), Where).resize(E.type().LaneBits));
}

void lowerIsInSpace(Emitter &E) {
  E.out(E.callOut(BlockRunner::testSpace, E.in(1, U64), 1,
                  static_cast<unsigned>(takeSpace(E)))[0] != 0);
}

} // namespace

llvm::ArrayRef<Opcode> getMemoryOpcodes() {
  constexpr const char *Storable =
      "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f16 f16x2 f32 f64";
  static constexpr Opcode Table[] = {
      {"ld", Storable, Opcode::Loads, lowerLoad},
      {"ldu", Storable, Opcode::Loads, lowerLoad},
      {"st", Storable, Opcode::NoResult, lowerStore},
      {"cp", "", Opcode::NoResult, lowerAsyncCopy},
      {"cvta", "u32 u64", Opcode::Pure, lowerConvertAddress},
      {"isspacep", "", Opcode::Pure, lowerIsInSpace},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
