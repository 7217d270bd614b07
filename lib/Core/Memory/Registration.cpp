//===- Registration.cpp - The user's own memory, pinned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/Registration.h"
#include "Core/Base/Caller.h"
#include "Core/Memory/PinTable.h"
#include "llvm/Support/MathExtras.h"

#include <set>

namespace streamexecutor::detail {
namespace {

/// A pin whose registration is gone. Whichever thread gets to it first undoes
/// it, and the others wait for that.
class StalePin {
public:
  StalePin(DeviceImpl &Device, PinTable::Pin Pin, SE_Memory Memory,
           StampList Copies)
      : Begin(reinterpret_cast<uintptr_t>(Memory.Handle)), Bytes(Memory.Bytes),
        Copies(std::move(Copies)), Device(&Device), Pin(std::move(Pin)) {}

  void undo() {
    std::lock_guard Mine(Undoing);
    Pin.reset();
  }

  const uintptr_t Begin;
  const size_t Bytes;
  /// These must pass before the pin is undone.
  const StampList Copies;

private:
  const Ref<DeviceImpl> Device;
  Turn Undoing;
  PinTable::Pin Pin;
};

/// One for the process, since a driver's pin holds for all its devices.
class StalePinList {
public:
  using Entry = std::shared_ptr<StalePin>;

  /// Never destroyed, since static objects may be unpinned at exit.
  static StalePinList &get() {
    static auto *List = new StalePinList;
    return *List;
  }

  bool isEmpty() const { return IsEmpty.load(std::memory_order_acquire); }

  void add(const Entry &Pin) {
    std::lock_guard Lock(Mutex);
    Pins.emplace(std::pair(Pin->Begin, Pin.get()), Pin);
    LongestBytes = std::max(LongestBytes, Pin->Bytes);
    IsEmpty = false;
  }

  void undo(const Entry &Pin) {
    Pin->undo();
    std::lock_guard Lock(Mutex);
    Pins.erase({Pin->Begin, Pin.get()});
    if (Pins.empty()) {
      LongestBytes = 0;
      IsEmpty = true;
    }
  }

  llvm::SmallVector<Entry, 1> findOverlaps(uintptr_t Begin, size_t Bytes) {
    llvm::SmallVector<Entry, 1> Found;
    const uintptr_t End = llvm::SaturatingAdd(Begin, Bytes);
    std::lock_guard Lock(Mutex);
    for (auto I =
             Pins.lower_bound({Begin - std::min(Begin, LongestBytes), nullptr});
         I != Pins.end() && I->second->Begin < End; ++I)
      if (I->second->Begin + I->second->Bytes > Begin)
        Found.push_back(I->second);
    return Found;
  }

private:
  std::atomic<bool> IsEmpty{true};
  LeafMutex Mutex;
  /// Both guarded by Mutex. Pins are ordered by their first byte.
  std::map<std::pair<uintptr_t, const StalePin *>, Entry> Pins;
  size_t LongestBytes = 0;
};

/// Undoes a stale pin when it is collected.
class PinKeeper final : public Resource {
public:
  PinKeeper(DeviceImpl &Device, std::shared_ptr<StalePin> Stale)
      : Resource(&Device), Pin(std::move(Stale)) {
    for (const auto &[On, Last] : Pin->Copies)
      setStamp(*On, Last);
    StalePinList::get().add(Pin);
  }
  ~PinKeeper() override { StalePinList::get().undo(Pin); }

  Footprint getFootprint() const override {
    return {&getDevice(), SE_OBJECT_HOST_MEMORY, Pin->Bytes};
  }

private:
  const std::shared_ptr<StalePin> Pin;
};

/// The memory may be freed as soon as its Owner is gone, though a slice or a
/// graph may keep this object for much longer.
class RegisteredBuffer final : public Buffer {
public:
  RegisteredBuffer(DeviceImpl &Device, SE_Memory Memory, PinTable::Pin Pin)
      : Buffer(&Device, /*IsFlat=*/true, /*IsOnHost=*/true), Memory(Memory),
        Pin(std::move(Pin)) {}

  Error checkUsable() const override {
    return IsRevoked
               ? invalidArgument("its RegisteredHostMemory has been destroyed")
               : Error::success();
  }

  Footprint getFootprint() const override {
    return {&getDevice(), SE_OBJECT_HOST_MEMORY, 0};
  }

  void finish() override {
    IsRevoked = true;
    if (mayCallDriver())
      consumeError(waitUntilIdle());
    // Dropping the keeper undoes the pin now, if that can be done.
    if (Pin)
      makeRef<PinKeeper>(getDevice(),
                         std::make_shared<StalePin>(getDevice(), std::move(Pin),
                                                    Memory, getPendingWork()));
  }

private:
  const SE_Memory Memory;
  std::atomic<bool> IsRevoked{false};
  PinTable::Pin Pin;
};

} // namespace

void undoStalePins(uintptr_t Address, size_t Bytes) {
  StalePinList &List = StalePinList::get();
  if (LLVM_LIKELY(List.isEmpty()))
    return;
  for (const StalePinList::Entry &Pin : List.findOverlaps(Address, Bytes)) {
    // If a copy cannot be waited for, the user has not seen it end either, and
    // so still has the same memory.
    if (llvm::none_of(Pin->Copies, [](const Stamp &Copy) {
          return llvm::errorToBool(Copy.On->waitFor(Copy.Last));
        }))
      List.undo(Pin);
  }
}

Expected<MemoryRange> registerRange(DeviceImpl &Device, void *Address,
                                    size_t Bytes) {
  if (!Address && Bytes)
    return invalidArgument("the address of {0} bytes of host memory is null",
                           Bytes);
  auto &Garbage = Device.get<Collector>();
  Garbage.collect();
  PinTable::Pin Pin;
  if (Bytes) {
    undoStalePins(reinterpret_cast<uintptr_t>(Address), Bytes);
    if (Error E = Garbage.retryIfOutOfMemory(
            [&] {
              return Device.get<PinTable>().pin(Address, Bytes).moveInto(Pin);
            },
            SE_OBJECT_HOST_MEMORY, Bytes))
      return E;
  }
  const SE_Memory View = {Address, 0, Bytes};
  return makeRange(new RegisteredBuffer(Device, View, std::move(Pin)), View);
}

} // namespace streamexecutor::detail
