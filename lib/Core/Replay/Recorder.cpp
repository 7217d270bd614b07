//===- Recorder.cpp - The stream that a body is given ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Recorder.h"

namespace streamexecutor::detail {

Recorder::Recorder(Queue &Target)
    : StreamImpl(Target, /*IsRecorder=*/true), Device(&Target.getDevice()) {
  Device->get<Collector>().addReserve(*this);
}

Recorder::~Recorder() { Device->get<Collector>().removeReserve(*this); }

bool Recorder::record(Queue &Target, Script &Draft,
                      llvm::function_ref<void(StreamImpl &)> Body) {
  assert(!ThisThread.Body && "bodies do not nest");
  Owner<StreamImpl> &Given = Target.getBodyOwner();
  auto *Known = static_cast<Recorder *>(Given.get());
  Recorder &Self = Known ? *Known : *new Recorder(Target);
  const Ref<StreamImpl> Kept(&Self);
  if (!Known)
    Given = Owner<StreamImpl>(Kept);

  // The body may throw.
  struct Running {
    Running(Recorder &Self, Owner<StreamImpl> &Given, Script &Draft)
        : Self(Self), Given(Given) {
      Self.IsWhole.store(true, std::memory_order_relaxed);
      Draft.begin();
      setDraft(&Draft);
      ThisThread.Body = &Self;
    }
    ~Running() {
      ThisThread.Body = nullptr;
      if (isForkedChild())
        return;
      setDraft(nullptr);
      if (Given.get() != &Self) {
        Self.KeptQueue = &Self.getQueue();
        Given = {};
      }
    }
    void setDraft(Script *Draft) {
      std::lock_guard Guard(Self.Lock);
      Self.Draft.store(Draft, std::memory_order_relaxed);
      Self.Workers.reset();
    }

    Recorder &Self;
    Owner<StreamImpl> &Given;
  };
  {
    const Running Scope(Self, Given, Draft);
    Body(Self);
  }
  return Self.IsWhole;
}

inline Script *Recorder::enter() {
  Script *Open = Draft.load(std::memory_order_relaxed);
  if (LLVM_UNLIKELY(ThisThread.Body != this) && Open)
    (Workers ? *Workers : Workers.emplace(*this)).addThisThread();
  return Open;
}

static Error reportLateWork() {
  return invalidArgument("the body of a replay returned while another thread "
                         "was still giving it work");
}

Error Recorder::submit(const Command &C) {
  std::lock_guard Guard(Lock);
  Script *Open = enter();
  if (!Open)
    return reportLateWork();
  Open->add(C);
  return Error::success();
}

bool Recorder::tryRepeat(const se_launch_config &Config,
                         const KernelImpl *Kernel,
                         const se_arguments &Arguments) {
  std::lock_guard Guard(Lock);
  Script *Open = enter();
  return Open && Open->tryRepeat(Config, Kernel, Arguments);
}

Error Recorder::allocate(size_t Bytes, MemoryRange &Range) {
  std::unique_lock Guard(Lock);
  if (Script *Open = Draft;
      Open && Open->tryReuseScratch(Bytes, getQueue().getTimeline(), Range))
    return Error::success();
  Guard.unlock();
  if (Error E = getQueue().allocate(Bytes, Range))
    return E;
  Guard.lock();
  if (Script *Open = Draft)
    Open->addScratch(Range);
  return Error::success();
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
