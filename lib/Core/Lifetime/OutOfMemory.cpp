//===- OutOfMemory.cpp - What happens when memory runs out ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// First, all that is free to go is freed. If that is not enough, how long the
/// call waits for garbage depends on what the garbage promises:
///
/// - If it is sure to be enough: until it is freed.
/// - If it may be enough, as a callback's closure may own any buffer: until it
///   is freed, or until a callback has blocked for a while. That callback may
///   be waiting for this very thread.
/// - If it is only code, or is being freed by another thread: for a while.
///
/// The call polls, since whichever stream finishes first may be enough.
///
//===----------------------------------------------------------------------===//

#include "Core/Base/Allocation.h"
#include "Core/Lifetime/Collector.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

#include <chrono>
#include <thread>
#include <tuple>

namespace streamexecutor::detail {

class Collector::Recovery {
public:
  Recovery(DeviceImpl &Device, SE_ObjectKind Kind, size_t Bytes)
      : Device(Device), Kind(Kind), NeededBytes(Bytes) {}

  Error run(llvm::function_ref<Error()> Try);

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds AWhile{500};

  /// Other threads may take the memory that this one has waited for, and drop
  /// it again. It then waits anew, but no more often than this.
  static constexpr unsigned MaxRounds = 4;

  /// What is still to be freed.
  struct Outlook {
    /// The sums of the footprints of the garbage up to Horizon.
    size_t Bytes = 0, MaxBytes = 0;
    /// Code, and objects that another thread is freeing.
    size_t Unsized = 0;
    bool HasLaterGarbage = false;

    bool operator==(const Outlook &Other) const {
      return std::tie(Bytes, MaxBytes, Unsized) ==
             std::tie(Other.Bytes, Other.MaxBytes, Other.Unsized);
    }
  };

  /// Frees all that it can without waiting.
  Outlook freeAll();
  bool emptyReserves();
  Outlook survey() const;
  bool wouldBeEnough(size_t FreedBytes) const;

  DeviceImpl &Device;
  const SE_ObjectKind Kind;
  /// Zero if it is not known.
  const size_t NeededBytes;
  /// Another device holds what its callbacks dropped, and what its streams use
  /// as peers.
  const std::vector<Ref<DeviceImpl>> AllDevices = listDevices();
  /// Work above this ticket is not waited for, so that other threads cannot
  /// keep this one waiting by making more garbage.
  Ticket Horizon = drawTicket();
};

/// Whether the two may draw on the same memory, as CPU devices and the contexts
/// of one GPU do.
static bool mayShareMemory(const DeviceImpl &A, const DeviceImpl &B) {
  return &A == &B ||
         (A.has(SE_CAPABILITY_HOST_ADDRESSABLE) &&
          B.has(SE_CAPABILITY_HOST_ADDRESSABLE)) ||
         (A.getPlatformName() == B.getPlatformName() &&
          !A.getPlatformName().empty() &&
          A.getProperties().Ordinal == B.getProperties().Ordinal);
}

bool Collector::Recovery::emptyReserves() {
  Leftovers Released;
  for (const Ref<DeviceImpl> &Other : AllDevices) {
    if (!mayShareMemory(Device, *Other))
      continue;
    auto &Theirs = Other->get<Collector>();
    std::lock_guard Lock(Theirs.ReservesMutex);
    for (Reserve *R : Theirs.Reserves)
      R->giveUp(Released);
  }
  return !Released.empty();
}

Collector::Recovery::Outlook Collector::Recovery::survey() const {
  Outlook Found;
  llvm::SmallPtrSet<const Collectable *, 16> Seen;
  auto Count = [&](const Collectable &Garbage, Ticket Last) {
    const Footprint Held = Garbage.getFootprint();
    if ((Held.Device && Held.Device != &Device) ||
        (Held.Kind != Kind && Held.Device &&
         !Device.has(SE_CAPABILITY_HOST_ADDRESSABLE)))
      return;
    if (Last > Horizon) {
      Found.HasLaterGarbage |= Held.Bytes != 0;
    } else if (Seen.insert(&Garbage).second) {
      Found.Bytes = llvm::SaturatingAdd(Found.Bytes, Held.Bytes);
      Found.MaxBytes = llvm::SaturatingAdd(Found.MaxBytes, Held.MaxBytes);
      Found.Unsized += Held.IsUnsized;
    }
  };
  for (const Ref<DeviceImpl> &Other : AllDevices) {
    auto &Theirs = Other->get<Collector>();
    std::lock_guard Lock(Theirs.Mutex);
    for (const Backlog &Waiting : Theirs.Backlogs)
      if (!Waiting.IsStuck)
        for (const auto &[Last, Garbage] : Waiting.Garbage)
          Count(*Garbage, Last);
    Found.Unsized += Theirs.hasDropped();
    Found.Unsized += Theirs.ThreadsFreeing;
  }
  return Found;
}

Collector::Recovery::Outlook Collector::Recovery::freeAll() {
  // What one reserve gives up may go to another, or become garbage, so a survey
  // holds only if the reserves were empty after it. Other threads may refill
  // them for ever, hence the bound.
  for (unsigned Pass = 0; Pass < 4; ++Pass) {
    for (const Ref<DeviceImpl> &Other : AllDevices)
      Other->get<Collector>().collectAll();
    const Outlook Left = survey();
    if (!emptyReserves())
      return Left;
  }
  return survey();
}

/// Only the platform knows how much is free, so this makes a trial allocation
/// of the bytes that would still be lacking.
bool Collector::Recovery::wouldBeEnough(size_t FreedBytes) const {
  if (FreedBytes >= NeededBytes)
    return true;
  return !llvm::errorToBool(
      Allocation::make(Device, Kind, NeededBytes - FreedBytes).takeError());
}

Error Collector::Recovery::run(llvm::function_ref<Error()> Try) {
  Clock::time_point LastProgress = Clock::now(),
                    LastWithNoCallback = LastProgress;
  std::chrono::microseconds Pause{20};
  Outlook Left = freeAll();
  for (unsigned Round = 1;;) {
    Error Result = Try();
    if (!hasKind(Result, ErrorKind::OutOfMemory))
      return Result;
    if (!Left.Bytes && Left.HasLaterGarbage && Round++ < MaxRounds) {
      consumeError(std::move(Result));
      Horizon = drawTicket();
      Left = freeAll();
      continue;
    }

    // A platform frees whole pages, so a little garbage may give back more. A
    // sixteenth of the request stands in for their size.
    const bool IsSure = NeededBytes && Left.Bytes && wouldBeEnough(Left.Bytes);
    const bool IsPossible =
        IsSure ||
        (Left.MaxBytes &&
         wouldBeEnough(llvm::SaturatingAdd(Left.MaxBytes, NeededBytes / 16)));
    auto MayWait = [&] {
      const Clock::time_point Now = Clock::now();
      if (llvm::none_of(AllDevices, [](const Ref<DeviceImpl> &Other) {
            return Other->RunningCallbacks != 0;
          }))
        LastWithNoCallback = Now;
      return IsSure || (IsPossible && Now < LastWithNoCallback + AWhile) ||
             (Left.Unsized && Now < LastProgress + AWhile);
    };
    if (!MayWait())
      return Result;
    consumeError(std::move(Result));

    const Outlook Before = Left;
    for (; Left == Before && MayWait(); Left = freeAll()) {
      std::this_thread::sleep_for(Pause);
      Pause = std::min(2 * Pause, std::chrono::microseconds(1000));
    }
    if (Left.MaxBytes < Before.MaxBytes)
      LastProgress = Clock::now();
  }
}

Error Collector::recover(Error First, llvm::function_ref<Error()> Try,
                         SE_ObjectKind Kind, size_t Bytes) {
  if (!hasKind(First, ErrorKind::OutOfMemory))
    return First;
  consumeError(std::move(First));
  return Recovery(Device, Kind, Bytes).run(Try);
}

} // namespace streamexecutor::detail
