//===- Atomic.cpp - Atomics and fences ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/MemoryBarrier.h"
#include "platforms/ptx-cpu/Instructions/Rounding.h"

namespace streamexecutor::ptxcpu {

namespace {

enum class Update {
  Add,
  And,
  Or,
  Xor,
  Exchange,
  Min,
  Max,
  Increment,
  Decrement,
  CompareAndSwap
};

Value updateFloat(Update How, ptx::Type T, bool Flushes, Value Old,
                  Value Given) {
  Values Halves;
  for (unsigned Half = 0; Half < T.Lanes; ++Half) {
    auto Get = [&](Value Bits) {
      return widen(Flushes ? flush(Bits, T) : Bits.part(Half, T.LaneBits),
                   T.getLane());
    };
    const Value A = Get(Old), B = Get(Given);
    const Value New = How == Update::Add
                          ? A + B
                          : A.call(How == Update::Min ? llvm::Intrinsic::minnum
                                                      : llvm::Intrinsic::maxnum,
                                   {B});
    const Value Rounded = narrow(New, T.getLane(), Rounding::Nearest).asBits();
    Halves.push_back(T == F32 ? (Flushes ? flush(Rounded, T) : Rounded)
                                    .unless(New.isNaN(), 0x7FFFFFFF)
                              : Rounded);
  }
  return pack(Halves);
}

/// The bits that replace \p Old.
Value update(Update How, ptx::Type T, bool IsShared, Value Old, Value B,
             Value C) {
  if (T.isFloat() &&
      (How == Update::Add || How == Update::Min || How == Update::Max))
    return updateFloat(How, T, T == F32 && !IsShared, Old, B);
  switch (How) {
  case Update::Add:
    return Old + B;
  case Update::And:
    return Old & B;
  case Update::Or:
    return Old | B;
  case Update::Xor:
    return Old ^ B;
  case Update::Exchange:
    return B;
  case Update::Min:
    return Old.min(B, T.isSigned());
  case Update::Max:
    return Old.max(B, T.isSigned());
  case Update::Increment:
    return (Old + 1).unless(Old >= B, 0);
  case Update::Decrement:
    return (Old - 1).unless((Old == 0) | (Old > B), B);
  default:
    return Old.unless(Old == B, C);
  }
}

/// Updates one lane's element, and returns its old value.
Value updateAtomically(Emitter &E, Update How, bool IsShared, Value At, Value B,
                       Value C) {
  const ptx::Type T = E.type();
  if (IsShared) {
    const Value Old = E.load(B.getType(), At);
    E.store(update(How, T, IsShared, Old, B, C), At);
    return Old;
  }

  constexpr auto Order = llvm::AtomicOrdering::SequentiallyConsistent;
  llvm::Value *Pointer = E.pointer(At, B.getType());
  const llvm::Align Alignment(T.getBytes());
  if (How == Update::Add && T.isInteger())
    return E.wrap(E.B.CreateAtomicRMW(llvm::AtomicRMWInst::Add, Pointer, B,
                                      Alignment, Order));

  const Value Guess = E.load(B.getType(), At);
  llvm::BasicBlock *Before = E.B.GetInsertBlock(), *Retry = E.addBlock(),
                   *Done = E.addBlock();
  E.B.CreateBr(Retry);
  E.B.SetInsertPoint(Retry);
  llvm::PHINode *Old = E.B.CreatePHI(B.getType(), 2);
  llvm::Value *Outcome = E.B.CreateAtomicCmpXchg(
      Pointer, Old, update(How, T, IsShared, E.wrap(Old), B, C), Alignment,
      Order, Order);
  Old->addIncoming(Guess, Before);
  Old->addIncoming(E.B.CreateExtractValue(Outcome, 0), Retry);
  E.B.CreateCondBr(E.B.CreateExtractValue(Outcome, 1), Done, Retry);
  E.B.SetInsertPoint(Done);
  return E.wrap(Old);
}

template <bool HasResult> void lowerAtomic(Emitter &E) {
  E.ignoreHints();
  E.ignore({Mod::Noftz});
  const int Choice =
      E.takeOneOf({Mod::Add, Mod::And, Mod::Or, Mod::Xor, Mod::Exch, Mod::Min,
                   Mod::Max, Mod::Inc, Mod::Dec, Mod::Cas});
  if (Choice < 0)
    return E.fail("expected an operation");
  const auto How = Update(Choice);
  const size_t Last = HasResult + (How == Update::CompareAndSwap ? 2 : 1);
  E.ignorePolicy();

  const llvm::ArrayRef<Operand> Given = E.takeVector(E.operand(HasResult + 1));
  const uint64_t Bytes = E.type().getBytes();
  const Access A(E, E.operand(HasResult), E.takeSpace(), Bytes, Given.size());
  A.check();
  for (size_t I = 0; I < Given.size(); ++I) {
    auto Read = [&](const Operand &O) {
      auto Get = [&] { return E.read(O, E.type()).asBits(); };
      return E.getStride(O) == 0 ? E.asScalar(Get) : Get();
    };
    Values Inputs = {A.getBases(), Read(Given[I])};
    if (How == Update::CompareAndSwap)
      Inputs.push_back(Read(E.operand(Last)));
    const Value Old = E.forEachLane(Inputs, [&](llvm::ArrayRef<Value> Lane) {
      return Values{updateAtomically(E, How, A.isShared(),
                                     A.toHost(Lane[0]) + I * Bytes, Lane[1],
                                     Lane.back())};
    })[0];
    if (HasResult && E.operand(0).getElements().size() == Given.size())
      E.write(E.operand(0).getElements()[I], Old);
    else if (HasResult)
      E.fail("the vectors differ in length");
  }
}

void lowerAsyncReduction(Emitter &E) {
  lowerAtomic<false>(E);
  lowerCompletion(E);
}

void lowerFence(Emitter &E) {
  // All of a cluster runs on one thread, and so do its asynchronous operations.
  const bool IsLocal = E.get().has(Mod::Cta) || E.get().has(Mod::Cluster) ||
                       E.get().has(Mod::Async);
  E.ignoreHints();
  E.ignore({Mod::Proxy, Mod::Alias, Mod::Async, Mod::AsyncGeneric, Mod::Global,
            Mod::Shared, Mod::SharedCluster, Mod::MbarrierInit,
            Mod::SyncRestrictSharedCta, Mod::SyncRestrictSharedCluster});
  // This one names the address and the size of a tensor map.
  if (E.take(Mod::TensormapGeneric) && E.get().has(Mod::Acquire))
    E.operand(1);
  E.B.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                  IsLocal ? llvm::SyncScope::SingleThread
                          : llvm::SyncScope::System);
}

} // namespace

llvm::ArrayRef<Opcode> getAtomicOpcodes() {
  constexpr const char *Types =
      "b16 b32 b64 b128 u32 u64 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";
  static constexpr Opcode Table[] = {
      {"atom", Types, Opcode::Polls, lowerAtomic<true>},
      {"red", Types, Opcode::NoResult, lowerAtomic<false>},
      {"red.async", "b32 u32 s32 u64 s64", Opcode::NoResult,
       lowerAsyncReduction},
      {"membar", "", Opcode::NoResult | Opcode::Polls, lowerFence},
      {"fence", "", Opcode::NoResult | Opcode::Polls, lowerFence},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
