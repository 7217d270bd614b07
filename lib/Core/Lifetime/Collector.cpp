//===- Collector.cpp - Freeing what work no longer uses -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Collector.h"

namespace streamexecutor::detail {
namespace {

struct CollectedDevices {
  LeafMutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<const Collector *, DeviceImpl *> Devices;

  /// Never destroyed, since static objects may release a device at exit.
  static CollectedDevices &get() {
    static auto *All = new CollectedDevices;
    return *All;
  }
};

/// Counts the thread in \p Count while it lives.
class CountedScope {
public:
  explicit CountedScope(std::atomic<unsigned> &Count) : Count(Count) {
    ++Count;
  }
  CountedScope(const CountedScope &) = delete;
  CountedScope &operator=(const CountedScope &) = delete;
  ~CountedScope() { --Count; }

private:
  std::atomic<unsigned> &Count;
};

} // namespace

Collector::Collector(DeviceImpl &Device) : Device(Device) {
  CollectedDevices &All = CollectedDevices::get();
  std::lock_guard Lock(All.Mutex);
  All.Devices[this] = &Device;
}

Collector::~Collector() {
  assert(Backlogs.empty() && Reserves.empty() && "each keeps its device alive");
  CollectedDevices &All = CollectedDevices::get();
  std::lock_guard Lock(All.Mutex);
  All.Devices.erase(this);
}

std::vector<Ref<DeviceImpl>> Collector::listDevices() {
  std::vector<Ref<DeviceImpl>> Live;
  CollectedDevices &All = CollectedDevices::get();
  std::lock_guard Lock(All.Mutex);
  for (const auto &Entry : All.Devices)
    if (Entry.second->tryRetain())
      Live.push_back(Ref<DeviceImpl>::adopt(Entry.second));
  return Live;
}

void Collector::addReserve(Reserve &R) {
  std::lock_guard Lock(ReservesMutex);
  Reserves.insert(&R);
}

void Collector::removeReserve(Reserve &R) {
  std::lock_guard Lock(ReservesMutex);
  Reserves.erase(&R);
}

Collector::Backlog &Collector::getBacklog(Timeline &On) {
  assert(&On.getDevice() == &Device && "the stream has another collector");
  const auto [Entry, IsNew] = BacklogOf.try_emplace(&On);
  if (IsNew) {
    Entry->second = Backlogs.insert(Backlogs.end(), {&On, {}});
    HasBacklogs = true;
  }
  return *Entry->second;
}

void Collector::retire(Collectable &Garbage, const StampList &Pending) {
  assert(!Pending.empty() && Garbage.Backlogs == 0);
  Garbage.Backlogs = Pending.size();
  for (const auto &[On, Last] : Pending) {
    auto &Owner = On->getDevice().get<Collector>();
    // Recording a fence may block. If the garbage were listed first, another
    // thread could find it and block on that, in a call of its own.
    consumeError(On->seal(Last));
    std::unique_lock Lock(Owner.Mutex);
    Owner.getBacklog(*On).Garbage.emplace(Last, &Garbage);
    Owner.Latest = On.get();
    const bool HasWork =
        On->hasPassed(Owner.getBacklog(*On).Garbage.begin()->first);
    Lock.unlock();
    if (HasWork)
      Owner.visit(*On);
  }
}

void Collector::watchUntilEnd(Timeline &Closed) {
  if (!Closed.hasEnded()) {
    std::lock_guard Lock(Mutex);
    getBacklog(Closed).IsClosed = true;
  }
  visit(Closed);
}

bool Collector::visit(Timeline &On) {
  std::unique_lock Lock(Mutex);
  auto Entry = BacklogOf.find(&On);
  if (Entry == BacklogOf.end())
    return true;
  const auto &Garbage = Entry->second->Garbage;
  const Ticket Newest = Garbage.empty() ? 0 : Garbage.rbegin()->first;
  Lock.unlock();

  // This also makes up for a fence that could not be recorded earlier.
  const bool IsStuck = llvm::errorToBool(On.seal(Newest));

  llvm::SmallVector<Collectable *> Passed;
  const CountedScope Freeing(ThreadsFreeing);
  Lock.lock();
  Entry = BacklogOf.find(&On);
  if (Entry == BacklogOf.end())
    return true;
  Backlog &Waiting = *Entry->second;
  Waiting.IsStuck = IsStuck;
  while (!Waiting.Garbage.empty() &&
         On.hasPassed(Waiting.Garbage.begin()->first))
    Passed.push_back(Waiting.Garbage.extract(Waiting.Garbage.begin()).mapped());
  const bool IsOver =
      Waiting.Garbage.empty() && (!Waiting.IsClosed || On.hasEnded());
  if (IsOver) {
    // The caller has another reference to the timeline.
    Backlogs.erase(Entry->second);
    BacklogOf.erase(Entry);
    HasBacklogs = !Backlogs.empty();
    CallsToRest.store(0, std::memory_order_relaxed);
    if (Latest == &On)
      Latest = nullptr;
  }
  Lock.unlock();

  for (Collectable *Unused : Passed)
    if (--Unused->Backlogs == 0)
      Unused->destroy();
  return IsOver || !Passed.empty();
}

void Collector::disposeOfDropped() {
  if (!hasDropped())
    return;
  const CountedScope Freeing(ThreadsFreeing);
  for (const auto &List :
       {Device.DroppedByCallbacks.take(), Device.DroppedByKernels.takeUnused()})
    for (Object *Dropped : List)
      Dropped->dispose();
}

bool Collector::sweep(const Timeline *Skipped, size_t MaxBusyStreams) {
  std::unique_lock Lock(Mutex);
  for (size_t Left = Backlogs.size(); Left && !Backlogs.empty(); --Left) {
    if (!MaxBusyStreams)
      return false;
    Ref<Timeline> Next = Backlogs.front().On;
    Backlogs.splice(Backlogs.end(), Backlogs, Backlogs.begin());
    Lock.unlock();
    MaxBusyStreams -= Next.get() != Skipped && !visit(*Next);
    Next = nullptr;
    Lock.lock();
  }
  return true;
}

void Collector::collectSome(Timeline *Waited) {
  // The garbage may hold the last references to the device, which owns this.
  const Ref<DeviceImpl> Kept(&Device);
  disposeOfDropped();
  if (Waited) {
    visit(*Waited);
    // The wait may have covered another stream's work too, by way of an event.
    std::unique_lock Lock(Mutex);
    const Ref<Timeline> Likeliest = Latest == Waited ? nullptr : Latest;
    Lock.unlock();
    if (Likeliest)
      visit(*Likeliest);
  }
  if (const unsigned Rest = CallsToRest.load(std::memory_order_relaxed))
    CallsToRest.store(Rest - 1, std::memory_order_relaxed);
  else if (!sweep(Waited, MaxBusyBacklogs))
    CallsToRest.store(CallsBetweenSweeps, std::memory_order_relaxed);
}

void Collector::collectAll() {
  const Ref<DeviceImpl> Kept(&Device);
  disposeOfDropped();
  sweep(nullptr, SIZE_MAX);
}

} // namespace streamexecutor::detail
