//===- Memory.cpp - Loads, stores, copies and addresses -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/MemoryBarrier.h"
#include "llvm/ADT/Sequence.h"

namespace streamexecutor::ptxcpu {

namespace {

/// All of a cluster runs on one thread, which sees its own accesses in order.
bool mustBeStrong(Emitter &E, const Access &A) {
  return E.get().isStrong() && !A.isShared();
}

/// How many of a vector's elements are moved as one. Short ones go by words.
size_t getPacking(ptx::Type T, size_t Count) {
  return std::clamp<size_t>(4 / T.getBytes(), 1, Count);
}

void lowerLoad(Emitter &E) {
  E.ignoreHints();
  E.ignorePolicy();
  const ptx::Type T = E.type();
  const llvm::ArrayRef<Operand> Places = E.takeVector(E.operand(0));
  const size_t Packing = getPacking(T, Places.size());
  const Access A(E, E.operand(1), E.takeSpace(), T.getBytes() * Packing,
                 Places.size() / Packing);
  A.check();
  const Values Loaded = A.load(mustBeStrong(E, A));
  for (size_t I = 0; I < Places.size(); ++I)
    E.write(Places[I], Loaded[I / Packing].part(I % Packing, T.getBits()),
            T.isSigned());
}

void lowerStore(Emitter &E) {
  E.ignoreHints();
  E.ignorePolicy();
  Values Elements, Packed;
  for (const Operand &O : E.takeVector(E.operand(1)))
    Elements.push_back(E.read(O, E.type()));
  const size_t Packing = getPacking(E.type(), Elements.size());
  for (size_t I = 0; I < Elements.size(); I += Packing)
    Packed.push_back(pack(llvm::ArrayRef<Value>(Elements).slice(I, Packing)));
  const Access A(E, E.operand(0), E.takeSpace(), Packed[0].getBits() / 8,
                 Packed.size());
  A.check();
  A.store(Packed, mustBeStrong(E, A));
}

void lowerAsyncStore(Emitter &E) {
  lowerStore(E);
  lowerCompletion(E);
}

/// Fills BlockState::Located, for an access of as many bytes as operand 1 says.
void lowerLocate(Emitter &E) {
  const Value Addresses =
      E.spread(Access(E, E.operand(0), E.takeSpace(), 1).getAddresses());
  auto Set = [&, Located = SE_FIELD(E, Located)](size_t Offset,
                                                 llvm::Value *New) {
    E.store(E.wrap(New), Located + Offset);
  };
  auto Active = [&](int64_t ForOthers) {
    return E.toPredicates(E.Mask).select(Addresses, ForOthers);
  };
  Set(offsetof(LocatedAccess, Addresses), Addresses);
  Set(offsetof(LocatedAccess, Least), E.B.CreateIntMinReduce(Active(-1)));
  Set(offsetof(LocatedAccess, Most), E.B.CreateIntMaxReduce(Active(0)));
  Set(offsetof(LocatedAccess, Bits), E.B.CreateOrReduce(Active(0)));

  llvm::SmallVector<int, WarpSize> Before = {0};
  llvm::append_range(Before, llvm::seq<int>(0, WarpSize - 1));
  const Value Steps =
      Addresses - E.wrap(E.B.CreateShuffleVector(Addresses, Before));
  Set(offsetof(LocatedAccess, Follows), E.toBits(Steps == E.in(1, U64)));
  Set(offsetof(LocatedAccess, Repeats), E.toBits(Steps == 0));
}

/// The address of one of the module's variables.
void lowerAddress(Emitter &E) {
  E.out(E.load(E.B.getInt64Ty(),
               SE_FIELD(E, Addresses) + E.getBits(E.operand(1)) * 8));
}

void lowerConvertAddress(Emitter &E) {
  const bool IsFromGeneric = E.take(Mod::To);
  const Value Window = E.spread(SE_FIELD(E, Shared)).resize(E.type().LaneBits);
  const ptx::Space Where = E.takeSpace().Where;
  if (Where == ptx::Space::Shared)
    return E.out(IsFromGeneric ? E.in(1) - Window : E.in(1) + Window);
  E.out(IsFromGeneric
            ? E.in(1)
            : restoreAddress(E, E.in(1), Where).resize(E.type().LaneBits));
}

void lowerIsInSpace(Emitter &E) {
  const auto [Where, IsCluster] = E.takeSpace();
  E.out(E.callOut(callouts::testSpace, E.in(1, U64), 1,
                  static_cast<unsigned>(Where) |
                      (IsCluster ? WholeCluster : 0))[0] != 0);
}

} // namespace

llvm::ArrayRef<Opcode> getMemoryOpcodes() {
  constexpr const char *Storable =
      "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f16 f16x2 f32 f64";
  static constexpr Opcode Table[] = {
      {"ld", Storable, Opcode::Loads, lowerLoad},
      {"ldu", Storable, Opcode::Loads, lowerLoad},
      {"st", Storable, Opcode::NoResult | Opcode::Stores, lowerStore},
      {"st.async", "b32 b64 u32 u64 s32 s64 f32 f64", Opcode::NoResult,
       lowerAsyncStore},
      {"%locate", "", Opcode::NoResult, lowerLocate},
      {"%address", "", Opcode::Pure, lowerAddress},
      {"cvta", "u32 u64", Opcode::Pure, lowerConvertAddress,
       Opcode::ConvertAddress},
      {"isspacep", "", Opcode::Pure, lowerIsInSpace},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
