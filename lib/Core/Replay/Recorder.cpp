//===- Recorder.cpp - The stream that a body is given ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Recorder.h"

namespace streamexecutor::detail {

Recorder::Recorder(Queue &Target, Owner<StreamImpl> &Given)
    : StreamImpl(Target, /*IsRecorder=*/true), Device(&Target.getDevice()),
      Given(Given) {
  Device->get<Collector>().addReserve(*this);
}

Recorder::~Recorder() { Device->get<Collector>().removeReserve(*this); }

/// The recorder for this thread's bodies on \p Target.
static Ref<Recorder> findRecorder(Queue &Target) {
  Owner<StreamImpl> &Given = Target.getBodyOwner();
  if (auto *Known = static_cast<Recorder *>(Given.get()))
    return Known;
  Ref<Recorder> Made = makeRef<Recorder>(Target, Given);
  Given = Owner<StreamImpl>(Ref<StreamImpl>(Made.get()));
  return Made;
}

Recorder::Run::Run(Queue &Target, Script &Draft, bool Watches)
    : Self(findRecorder(Target)) {
  assert(!ThisThread.Body && "bodies do not nest");
  Self->IsWhole.store(true, std::memory_order_relaxed);
  setDraft(&Draft);
  ThisThread.Body = Self.get();
  if (Watches)
    Self->watchNativeStream();
}

void Recorder::Run::setDraft(Script *Draft) {
  std::lock_guard Guard(Self->Lock);
  Self->Draft.store(Draft, std::memory_order_relaxed);
  Self->Workers.reset();
  Self->InCondition = {};
}

static Error endWatch(Queue &Target) {
  Expected<bool> FoundWork = Target.getBackend().endWatch(Target.getHandle());
  if (!FoundWork || !*FoundWork)
    return FoundWork.takeError();
  return invalidArgument(
      "the native stream was given work, or waited for, while the body was "
      "only being recorded, so none of the work runs; call the library "
      "inside thenNative (se_stream_native), on the stream that it gives, "
      "and let no thread wait for the whole context meanwhile");
}

Error Recorder::Run::close() {
  if (!std::exchange(IsOpen, false))
    return Error::success();
  ThisThread.Body = nullptr;
  if (isForkedChild())
    return Error::success();
  setDraft(nullptr);
  Queue &Target = Self->getQueue();
  Error Misuse = Error::success();
  for (; Self->Watches.load(std::memory_order_relaxed); --Self->Watches)
    if (Error E = endWatch(Target); Misuse)
      consumeError(std::move(E));
    else
      Misuse = std::move(E);
  if (Self->Given.get() != Self.get()) {
    Self->KeptQueue = &Target;
    Self->Given = {};
  }
  return Misuse;
}

Error Recorder::Run::end() {
  if (Error E = close())
    return E;
  if (Error E = checkMayCallDriver())
    return E;
  // The stream's first error stands, unless it has been taken.
  if (!Self->IsWhole || !Self->getQueue().isOK())
    return invalidArgument(
        "some of the body's work was refused or skipped, so none of it runs");
  return Error::success();
}

void Recorder::watchNativeStream() {
  getQueue().getBackend().beginWatch(getQueue().getHandle());
  ++Watches;
}

Error Recorder::reportRefusal() const {
  if (Capturing.isMine())
    return invalidArgument("the function of a thenNative may give work only to "
                           "the native stream that it is given");
  if (isInOthersCondition())
    return invalidArgument(
        "another thread is recording a loop or a branch, "
        "and only it may give the body work until that ends");
  return invalidArgument("the body of a replay returned while another thread "
                         "was still giving it work");
}

Error Recorder::submit(const Command &C) {
  std::lock_guard Guard(Lock);
  Script *Open = enter();
  if (!Open)
    return reportRefusal();
  Open->add(C);
  return Error::success();
}

Error Recorder::submitCondition(const Command &Condition, BodyTy Body) {
  std::unique_lock Guard(Lock);
  Script *Open = enter();
  Expected<size_t> Index = Open ? Open->open(Condition) : reportRefusal();
  if (!Index)
    return Index.takeError();
  const std::thread::id Outer =
      std::exchange(InCondition, std::this_thread::get_id());
  Guard.unlock();

  // If the body throws, the condition stays open, which fails the replay.
  Body(*this);
  if (isForkedChild())
    return reportNoDriver();
  Guard.lock();
  if (enter() != Open)
    return reportRefusal();
  InCondition = Outer;
  if (!Open->close(*Index))
    return invalidArgument("a loop or a branch inside this one was left open");
  return Error::success();
}

Error Recorder::submitNative(const Operation &Op,
                             llvm::ArrayRef<BufferUse> Uses, uint64_t Version,
                             NativeWork::FunctionTy Function) {
  if (Capturing.isMine()) {
    std::lock_guard Guard(Lock);
    return reportRefusal();
  }
  Ref<NativeWork> Work;
  std::lock_guard Mine(Capturing);
  bool IsSame = false;
  {
    // The capture that came here last time is replaced in place, which spares
    // the platform some work.
    std::lock_guard Guard(Lock);
    const Script *Open = enter();
    if (const Command *Last = Open ? Open->peek() : nullptr;
        Last && Last->Tag == Command::Kind::Native &&
        Last->Native->getCapture()) {
      Work = Last->Native;
      IsSame = Version && Work->Version == Version && Last->Uses == Uses &&
               Last->Op.Where.File == Op.Where.File &&
               Last->Op.Where.Line == Op.Where.Line;
    }
    IsCapturing = true;
  }
  if (!Work)
    Work = makeRef<NativeWork>(Device);
  Error Result =
      IsSame ? Error::success()
             : Work->capture(getQueue().getHandle(), std::move(Function));
  Work->Version = Version;
  {
    std::lock_guard Guard(Lock);
    IsCapturing = false;
  }
  Resource *const Needed = Work.get();
  return Result ? std::move(Result) : submit({Op, *Work, Needed, Uses});
}

Error Recorder::allocate(size_t Bytes, MemoryRange &Range) {
  // Such a device guards each allocation of its own, so none is used again.
  if (Device->checksKernels()) {
    if (Error E = getQueue().allocate(Bytes, Range))
      return E;
    keepForRecordedWork(*Range.Base);
    return Error::success();
  }
  for (bool IsFrugal = false;; IsFrugal = true) {
    Leftovers Released;
    std::unique_lock Guard(Lock);
    Script *Open = Draft;
    if (!Open || !Bytes) {
      Guard.unlock();
      return getQueue().allocate(Bytes, Range);
    }
    const ScratchPool::Shortage Needed =
        Open->takeScratch(Bytes, IsFrugal, Range, Released);
    Guard.unlock();
    if (!Needed.Bytes)
      return Error::success();
    Released.clear();

    MemoryRange Memory;
    if (Error E = getQueue().allocate(Needed.Bytes, Memory)) {
      if (Needed.Bytes == Bytes && !Needed.IsExtra)
        return E;
      consumeError(std::move(E));
      continue;
    }
    Guard.lock();
    if (Draft == Open)
      Open->addScratch(std::move(Memory), Needed.IsExtra, Bytes, Range);
    else
      Range = Memory.slice(1, 0, Bytes);
    Guard.unlock();
    return Error::success();
  }
}

void Recorder::keepForRecordedWork(Buffer &Freed) {
  std::lock_guard Guard(Lock);
  if (Script *Open = Draft)
    Open->addFreed(Freed);
}

void Recorder::giveUp(Leftovers &Released) {
  std::lock_guard Guard(Lock);
  if (Script *Open = Draft)
    Open->forgetRest(Released);
}

} // namespace streamexecutor::detail
