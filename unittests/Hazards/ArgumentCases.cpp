//===- ArgumentCases.cpp - Kernels that are given the wrong memory --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Hazards/Case.h"

namespace streamexecutor::hazards {
namespace {

using CopyAt = Kernel<ConstWords, Words, long long>;
using AddAroundWait = Kernel<ConstWords, ConstWords, Words, Words>;

void tensorReadTooSoon(Rig &R) {
  const auto K =
      R.loadForm<Kernel<TensorMap, Words>>("Copies", "tensorReadTooSoon");
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  const TensorMap Map = must(R.Dev.createTensorMap(
      In, TensorLayout::tiled(TensorElement::UInt32, {16, 4}, {16, 4})));
  R.S.thenLaunch(64, 1, K, Map, Out);
  R.expect(Out, mirrored);
}

void pastDynamicShared(Rig &R) {
  using Tile = SharedDeviceMemory<unsigned>;
  const auto K =
      R.load<Kernel<ConstWords, Words, Tile>>("Programs", "copyThroughShared");
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  R.S.thenLaunch(64, 1, K, In, Out, Tile::makeFromElementCount(64 - R.Fault));
  R.expect(Out, mirrored);
}

/// The fault runs one thread more than \p Out has words.
void fillToTheEnd(Rig &R, const char *Name, const Words &Out) {
  const Words In = R.uploadInput();
  R.S.thenLaunch(Out.getElementCount() + R.Fault, 1,
                 R.load<AddOne>("Programs", Name), In, Out);
  R.expect(Out, inputPlusOne);
}

void pastCachedBuffer(Rig &R) {
  fillToTheEnd(R, "addOne", must(R.S.allocate<unsigned>(50)));
}

void pastBorrowedPart(Rig &R) {
  const Words Pool = R.uploadZeros();
  fillToTheEnd(R, __func__, must(R.Dev.borrowMemory(Pool.getAddress(), 50)));
}

void pastBorrowedArray(Rig &R) {
  std::vector<unsigned> Array(64);
  RegisteredHostMemory<unsigned> Pinned;
  if (R.isOn("cuda"))
    Pinned = must(R.Dev.registerHostMemory<unsigned>(Array));
  fillToTheEnd(R, __func__, must(R.Dev.borrowMemory(Array.data(), 50)));
}

void intoAnotherBuffer(Rig &R) {
  const Words In = R.uploadInput(), Out = R.uploadZeros(),
              Victim = R.uploadZeros();
  const long long Bytes = reinterpret_cast<intptr_t>(Victim.getAddress()) -
                          reinterpret_cast<intptr_t>(Out.getAddress());
  R.S.thenLaunch(64, 1, R.load<CopyAt>("Programs", "copyAt"), In, Out,
                 R.Fault ? Bytes / 4 : 0);
  R.expect(Out, input);
}

/// The fault drops \p Out, and a kernel then finds its address in memory.
void writeThroughTable(Rig &R, const char *Name, Words Out) {
  const auto K = R.load<Kernel<ConstWords, GlobalDeviceMemory<unsigned *>>>(
      "Programs", Name);
  const Words In = R.uploadInput();
  const auto Table = must(R.Dev.allocateDeviceMemory<unsigned *>(1));
  R.wait(R.S.thenFill(Table, Out.getAddress()));
  if (R.Fault)
    Out = {};
  R.S.thenLaunch(64, 1, K, In, Table);
  R.expect(Out, input);
}

void droppedInTable(Rig &R) { writeThroughTable(R, __func__, R.allocate(64)); }
void cachedInTable(Rig &R) {
  writeThroughTable(R, __func__, must(R.S.allocate<unsigned>(64)));
}

void droppedAddress(Rig &R) {
  const auto K = R.loadAddOne<Kernel<ConstWords, unsigned *>>();
  const Words In = R.uploadInput();
  Words Out = R.allocate(64);
  unsigned *Address = Out.getAddress();
  if (R.Fault)
    Out = {};
  R.S.thenLaunch(64, 1, K, In, Address);
  R.expect(Out, inputPlusOne);
}

void declaredAsRead(Rig &R) {
  const auto K = R.load<CopyAt>("Programs", "copyAt");
  R.note(K.declareUses({ParameterUse::Read,
                        R.Fault ? ParameterUse::Read : ParameterUse::Write,
                        ParameterUse::None}));
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  Graph G(Schedule::Inferred);
  R.S.thenReplay(G,
                 [&](Stream &Body) { Body.thenLaunch(64, 1, K, In, Out, 0); });
  R.expect(Out, input);
}

/// The twin leaves its slice too, under a schedule that does not count on it.
void leaveSlice(Rig &R, const char *Name, size_t InWords, size_t OutWords) {
  const auto K = R.load<AddOne>("Programs", Name);
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  Graph G(R.Fault ? Schedule::Inferred : Schedule::InOrder);
  R.S.thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(64, 1, K, In.asSlice().slice(0, InWords),
                    Out.asSlice().slice(0, OutWords));
  });
  R.expect(Out, inputPlusOne);
}

void writesPastSlice(Rig &R) { leaveSlice(R, "addOne", 64, 63); }
void readsPastSlice(Rig &R) { leaveSlice(R, __func__, 63, 64); }

/// Before its wait, the twin reads only what its predecessor reads too.
void overlapKernels(Rig &R, bool ReadsEarly, bool WritesEarly) {
  const auto First = R.load<AddOne>("Programs", "addOneAndYield");
  const auto Second = R.load<AddAroundWait>("Programs", "addAroundWait");
  const Words In = R.uploadInput(), Middle = R.uploadZeros(),
              Out = R.uploadZeros();
  const DevicePointer<unsigned> Mark(WritesEarly ? In.getAddress() : nullptr);
  R.S.thenLaunch(64, 1, First, In, Middle)
      .thenLaunch(LaunchConfig(64, 1).setProgrammaticDependentLaunch(), Second,
                  ReadsEarly ? Middle : In, Middle, Mark, Out);
  R.expect(Out, [](unsigned I) { return 2 * input(I) + 1; });
}

void readsBeforeWait(Rig &R) { overlapKernels(R, R.Fault, false); }
void writesBeforeWait(Rig &R) { overlapKernels(R, false, R.Fault); }

// The twin copies unwritten words too, and leaves them alone.
void unwrittenAfterCopy(Rig &R) {
  const Words Half = R.allocate(64), Copy = R.allocate(64),
              Out = R.uploadZeros();
  R.S.thenFill(Half.asSlice().slice(0, 32), 4)
      .thenCopyD2D(Half, Copy)
      .thenLaunch(32 + R.Fault, 1, R.loadAddOne(), Copy, Out);
  R.expect(Out, [](unsigned I) { return I < 32 ? 5U : 0U; });
}

void recycledBuffer(Rig &R) {
  const Words Out = R.uploadZeros();
  R.wait(R.S.thenFill(must(R.S.allocate<unsigned>(64)), 4));
  const Words Again = must(R.S.allocate<unsigned>(64));
  if (!R.Fault)
    R.S.thenFill(Again, 4);
  R.S.thenLaunch(64, 1, R.load<AddOne>("Programs", __func__), Again, Out);
  R.expect(Out, [](unsigned) { return 5U; });
}

void kernelSkipsAByte(Rig &R) {
  const auto K =
      R.load<Kernel<GlobalDeviceMemory<const void>, GlobalDeviceMemory<void>>>(
          "Programs", "copyBytes");
  const Words In = R.uploadInput(), Out = R.allocate(64);
  std::vector<unsigned> Values(64);
  R.S.thenLaunch(256 - R.Fault, 1, K, In, Out).thenCopyD2H(Out, Values);
  R.expect(Values, input);
}

} // namespace

void addArgumentCases(std::vector<Case> &Cases) {
#define ADD(Name, Kind, Fault)                                                 \
  Cases.push_back({#Name, Kind, Fault, Scope::Kernel, Name})
  ADD(tensorReadTooSoon, "race", "tensor copy: only one thread waits");
  ADD(pastDynamicShared, "bounds", "past dynamic shared memory");
  ADD(pastCachedBuffer, "bounds", "past a buffer from `Stream::allocate`");
  ADD(pastBorrowedPart, "bounds", "past a borrowed part of a pool");
  ADD(pastBorrowedArray, "bounds", "past a borrowed host array");
  ADD(intoAnotherBuffer, "bounds", "from one buffer into another");
  ADD(droppedAddress, "freed", "a dropped buffer, by its address");
  ADD(droppedInTable, "freed", "a dropped buffer, through a table");
  ADD(cachedInTable, "freed", "a dropped cached buffer, through a table");
  ADD(declaredAsRead, "const", "a write to what was declared as read");
  ADD(writesPastSlice, "slice", "inferred schedule: a write past a slice");
  ADD(readsPastSlice, "slice", "inferred schedule: a read past a slice");
  ADD(readsBeforeWait, "early-access", "a read before `griddepcontrol.wait`");
  ADD(writesBeforeWait, "early-access", "a write before `griddepcontrol.wait`");
  ADD(unwrittenAfterCopy, "unwritten", "unwritten words come by a device copy");
  ADD(recycledBuffer, "unwritten", "a cached buffer's old contents");
  ADD(kernelSkipsAByte, "unwritten-download",
      "download: a kernel skipped one byte");
#undef ADD
}

} // namespace streamexecutor::hazards
