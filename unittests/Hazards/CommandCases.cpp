//===- CommandCases.cpp - Faults between commands -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Findings with the same source lines are one, so each case queues its own
/// commands.
///
//===----------------------------------------------------------------------===//

#include "Hazards/Case.h"

namespace streamexecutor::hazards {
namespace {

unsigned inputPlusTwo(unsigned I) { return input(I) + 2; }

/// Holds \p Later until the work that \p Earlier has now is done.
void order(Rig &R, Stream &Earlier, Stream &Later) {
  const Event Done = must(R.Dev.createEvent());
  Earlier.thenRecord(Done);
  Later.thenWait(Done);
}

/// What most cases use: addOne takes In to Middle, and Middle to Out.
struct Chain {
  explicit Chain(Rig &R)
      : K(R.loadAddOne()), In(R.uploadInput()), Middle(R.uploadZeros()),
        Out(R.uploadZeros()) {}

  AddOne K;
  Words In, Middle, Out;
};

void consumerDoesNotWait(Rig &R) {
  const Chain C(R);
  R.S.thenLaunch(64, 1, C.K, C.In, C.Middle);
  if (!R.Fault)
    order(R, R.S, R.Other);
  R.Other.thenLaunch(64, 1, C.K, C.Middle, C.Out);
  R.expect(C.Out, inputPlusTwo);
}

// The twin's streams only read the buffer that they share.
void inputOverwritten(Rig &R) {
  const Chain C(R);
  R.S.thenLaunch(64, 1, C.K, C.In, C.Out);
  if (R.Fault)
    R.Other.thenCopyD2D(C.Middle, C.In);
  else
    R.Other.thenLaunch(64, 1, C.K, C.In, C.Middle);
  R.expect(C.Out, inputPlusOne);
}

void slicesOverlap(Rig &R) {
  const Words Out = R.allocate(64);
  R.S.thenFill(Out.asSlice().slice(0, 32 + R.Fault), 1);
  R.Other.thenFill(Out.asSlice().slice(32), 2);
  R.expect(Out, [](unsigned I) { return 1 + I / 32; });
}

// The twin's rows interleave, and share no byte.
void columnsOverlap(Rig &R) {
  const Words In = R.uploadInput(), Out = R.allocate(64);
  R.S.thenCopyD2D(In, Out, CopyShape({R.Fault ? 5U : 4U, 8}, {8}, {8}));
  R.Other.thenCopyD2D(In.asSlice().slice(4), Out.asSlice().slice(4),
                      CopyShape({4, 8}, {8}, {8}));
  R.expect(Out, input);
}

// The twin is ordered by a wait on the host.
void waitsForWrongStream(Rig &R) {
  const Chain C(R);
  std::vector<unsigned> Values(64);
  R.S.thenLaunch(64, 1, C.K, C.In, C.Out);
  R.wait(R.Fault ? R.Other : R.S);
  R.Other.thenCopyD2H(C.Out, Values);
  R.expect(Values, inputPlusOne);
}

void recordedTooSoon(Rig &R) {
  const Chain C(R);
  const Event Done = must(R.Dev.createEvent());
  R.S.thenRecord(Done).thenLaunch(64, 1, C.K, C.In, C.Middle);
  if (!R.Fault)
    R.S.thenRecord(Done);
  R.Other.thenWait(Done).thenLaunch(64, 1, C.K, C.Middle, C.Out);
  R.expect(C.Out, inputPlusTwo);
}

void waitsBeforeRecord(Rig &R) {
  const Chain C(R);
  const Event Done = must(R.Dev.createEvent());
  R.Other.thenWait(Done);
  R.S.thenLaunch(64, 1, C.K, C.In, C.Middle).thenRecord(Done);
  if (!R.Fault)
    R.note(Done.blockHostUntilDone());
  R.Other.thenLaunch(64, 1, C.K, C.Middle, C.Out);
  R.expect(C.Out, inputPlusTwo);
}

// The twin is ordered through a third stream.
void brokenChain(Rig &R) {
  const Chain C(R);
  Stream Third = must(R.Dev.createStream());
  R.S.thenLaunch(64, 1, C.K, C.In, C.Middle);
  if (!R.Fault)
    order(R, R.S, Third);
  order(R, Third, R.Other);
  R.Other.thenLaunch(64, 1, C.K, C.Middle, C.Out);
  R.expect(C.Out, inputPlusTwo);
}

void replayNotAwaited(Rig &R) {
  const Chain C(R);
  Graph G(Schedule::Inferred);
  R.wait(R.S.thenReplay(
      G, [&](Stream &Body) { Body.thenLaunch(64, 1, C.K, C.In, C.Middle); }));
  R.S.thenReplay(G);
  if (!R.Fault)
    order(R, R.S, R.Other);
  R.Other.thenLaunch(64, 1, C.K, C.Middle, C.Out);
  R.expect(C.Out, inputPlusTwo);
}

void pinnedUploadTooSoon(Rig &R) {
  const Words In = R.uploadInput(), Out = R.allocate(64);
  auto Pinned = must(R.Dev.allocateHostMemory<unsigned>(64));
  R.S.thenCopyD2H(In, Pinned);
  if (!R.Fault)
    order(R, R.S, R.Other);
  R.Other.thenCopyH2D(Pinned, Out);
  R.expect(Out, input);
}

void sourceChanged(Rig &R) {
  std::vector<unsigned> Values = makeInput(64);
  const Words Out = R.allocate(64);
  R.S.thenCopyH2D(Values, Out);
  if (!R.Fault)
    R.wait(R.S);
  Values.assign(64, 0);
  R.expect(Out, input);
}

// The twin changes the word after those that are copied.
void oneWordOfManyChanged(Rig &R) {
  constexpr size_t Count = 100000;
  std::vector<unsigned> Values = makeInput(Count + 1);
  const Words Out = R.allocate(Count);
  R.S.thenCopyH2D(Values, Out, Count);
  Values[R.Fault ? 54321 : Count] = 0;
  R.expect(Out, input);
}

void pinnedSourceChanged(Rig &R) {
  auto Pinned = must(R.Dev.allocateHostMemory<unsigned>(64));
  for (unsigned I = 0; I < 64; ++I)
    Pinned.getPointer()[I] = input(I);
  const Words Out = R.allocate(64);
  R.S.thenCopyH2D(Pinned, Out);
  if (!R.Fault)
    R.wait(R.S);
  Pinned.getPointer()[9] = 0;
  R.expect(Out, input);
}

void downloadOfNothing(Rig &R) {
  const Words In = R.uploadInput(), Out = R.allocate(64);
  std::vector<unsigned> Values(64);
  if (!R.Fault)
    R.S.thenCopyD2D(In, Out);
  R.S.thenCopyD2H(Out, Values);
  R.expect(Values, input);
}

void downloadPastUpload(Rig &R) {
  const Words Out = R.allocate(64);
  std::vector<unsigned> Values = makeInput(40), Back(40 + R.Fault);
  R.S.thenCopyH2D(Values, Out, 40);
  R.note(R.Dev.synchronousCopyD2H(Out, Back, Back.size()));
  R.expect(Back, input);
}

void downloadOfRecycled(Rig &R) {
  R.wait(R.S.thenFill(must(R.S.allocate<unsigned>(64)), 4));
  const Words Again = must(R.S.allocate<unsigned>(64));
  std::vector<unsigned> Values(64);
  if (!R.Fault)
    R.S.thenFill(Again, 4);
  R.S.thenCopyD2H(Again, Values);
  R.expect(Values, [](unsigned) { return 4U; });
}

// The twin's elements differ from the code's only in their sign.
template <typename T> void addOneTo(Rig &R) {
  const auto K = R.loadAddOne<Kernel<GlobalDeviceMemory<const T>, Words>>();
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  R.S.thenLaunch(64, 1, K, must(In.viewAs<T>()), Out);
  R.expect(Out, inputPlusOne);
}

void floatsForIntegers(Rig &R) {
  R.Fault ? addOneTo<float>(R) : addOneTo<int>(R);
}

void otherDevicesAddress(Rig &R) {
  const Device Far =
      must(must(PlatformManager::getPlatformByName("host"))->getDevice(1));
  const Words Theirs = must(Far.allocateDeviceMemory<unsigned>(64));
  const auto K = R.loadAddOne<Kernel<ConstWords, unsigned *>>();
  const Words In = R.uploadInput(), Out = R.uploadZeros();
  R.S.thenLaunch(64, 1, K, In, (R.Fault ? Theirs : Out).getAddress());
  R.expect(Out, inputPlusOne);
}

} // namespace

void addCommandCases(std::vector<Case> &Cases) {
#define ADD(Name, Kind, Fault)                                                 \
  Cases.push_back({#Name, Kind, Fault, Scope::Commands, Name})
  ADD(consumerDoesNotWait, "stream-race", "streams: a consumer does not wait");
  ADD(inputOverwritten, "stream-race",
      "streams: a kernel's input is overwritten");
  ADD(slicesOverlap, "stream-race", "streams: fills share one word");
  ADD(columnsOverlap, "stream-race", "streams: 2-D copies share one column");
  ADD(waitsForWrongStream, "stream-race",
      "streams: the host waits for the wrong one");
  ADD(recordedTooSoon, "stream-race", "streams: an event is recorded too soon");
  ADD(waitsBeforeRecord, "stream-race", "streams: a wait precedes its record");
  ADD(brokenChain, "stream-race", "streams: a chain of three lacks a link");
  ADD(replayNotAwaited, "stream-race", "streams: nothing waits for a replay");
  ADD(pinnedUploadTooSoon, "stream-race",
      "streams: two copies share pinned memory");
  ADD(sourceChanged, "host-changed", "upload: its source is reused");
  ADD(oneWordOfManyChanged, "host-changed",
      "upload: one word of 100,000 changes");
  ADD(pinnedSourceChanged, NotChecked, "upload: its pinned source changes");
  ADD(downloadOfNothing, "unwritten-download", "download: nothing was written");
  ADD(downloadPastUpload, "unwritten-download",
      "download: one word more than was written");
  ADD(downloadOfRecycled, "unwritten-download",
      "download: a cached buffer's old contents");
  ADD(floatsForIntegers, "element-type", "floats for a kernel of integers");
  Cases.back().Where = Scope::CommandsWithPTX;
  // This is last, since it may lose a GPU.
  ADD(otherDevicesAddress, "wrong-device", "an address of another device");
#undef ADD
}

} // namespace streamexecutor::hazards
