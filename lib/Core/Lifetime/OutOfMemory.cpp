//===- OutOfMemory.cpp - What happens when memory runs out ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// First, all that is free to go is freed. Then the call waits for garbage, but
/// only if that could give it enough, and not for garbage that other threads go
/// on making. It polls, since whichever stream finishes first may be enough.
///
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Collector.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

#include <chrono>
#include <optional>
#include <thread>

namespace streamexecutor::detail {

class Collector::Recovery {
public:
  Recovery(Collector &Owner, Footprint Need) : Owner(Owner), Need(Need) {}

  Error run(llvm::function_ref<Error()> Try);

private:
  using Clock = std::chrono::steady_clock;

  /// A callback's closure may own buffers, and a module has variables, but how
  /// much is not known. The stream may also be waiting for this very thread.
  static constexpr std::chrono::milliseconds PatienceForUnknown{500};

  /// Other threads may take the memory that this one has waited for, and drop
  /// it again. It then waits anew, but no more often than this.
  static constexpr unsigned MaxRounds = 4;

  /// What is still to be freed.
  struct Outlook {
    /// Of garbage that this round waits for.
    size_t Bytes = 0;
    /// Of garbage that is younger than the round.
    size_t LaterBytes = 0;
    /// Objects that may hold any amount.
    size_t UnknownCount = 0;

    bool operator==(const Outlook &Other) const {
      return Bytes == Other.Bytes && LaterBytes == Other.LaterBytes &&
             UnknownCount == Other.UnknownCount;
    }
  };

  /// Frees all that it can without waiting.
  Outlook freeAll();
  bool emptyReserves();
  Outlook survey() const;
  bool wouldBeEnough(size_t FreedBytes) const;

  Collector &Owner;
  const Footprint Need;
  /// Another device holds what its callbacks dropped, and what its streams use
  /// as peers.
  const std::vector<Ref<DeviceImpl>> Holders = listDevices();
  /// The round waits for no work above this ticket.
  Ticket Horizon = drawTicket();
};

bool Collector::Recovery::emptyReserves() {
  Leftovers Released;
  std::lock_guard Lock(Owner.ReservesMutex);
  for (Reserve *R : Owner.Reserves)
    R->giveUp(Released);
  return !Released.empty();
}

Collector::Recovery::Outlook Collector::Recovery::survey() const {
  Outlook Found;
  llvm::SmallPtrSet<const Collectable *, 16> Seen;
  auto Count = [&](const Collectable &Garbage, Ticket Last) {
    const Footprint Held = Garbage.getFootprint();
    if (Held.Device && Held.Device != Need.Device)
      return;
    if (Held.Bytes == Footprint::Unknown) {
      Found.UnknownCount += Last <= Horizon;
    } else if ((Held.Kind == Need.Kind ||
                Need.Device->has(SE_CAPABILITY_HOST_ADDRESSABLE)) &&
               Seen.insert(&Garbage).second) {
      size_t &Sum = Last <= Horizon ? Found.Bytes : Found.LaterBytes;
      Sum = llvm::SaturatingAdd(Sum, Held.Bytes);
    }
  };
  for (const Ref<DeviceImpl> &Holder : Holders) {
    auto &Theirs = Holder->get<Collector>();
    std::lock_guard Lock(Theirs.Mutex);
    for (const Backlog &Waiting : Theirs.Backlogs)
      for (const auto &[Last, Garbage] : Waiting.Garbage)
        if (!Waiting.IsStuck)
          Count(*Garbage, Last);
    Found.UnknownCount += !Holder->DroppedByCallbacks.isEmpty() +
                          !Holder->DroppedByKernels.isEmpty();
    Found.UnknownCount += Theirs.ThreadsFreeing;
  }
  return Found;
}

Collector::Recovery::Outlook Collector::Recovery::freeAll() {
  // What one reserve gives up may go to another, or become garbage, so the
  // outlook counts only if the reserves were empty after it. Other threads may
  // refill them for ever, hence the bound.
  Outlook Left;
  for (unsigned Pass = 0; Pass < 4; ++Pass) {
    for (const Ref<DeviceImpl> &Holder : Holders)
      Holder->get<Collector>().collectAll();
    Left = survey();
    if (!emptyReserves())
      return Left;
  }
  return survey();
}

/// Only the platform knows how much is free, so this asks it for the rest. A
/// sixteenth is left out, for the unknown size of its pages.
bool Collector::Recovery::wouldBeEnough(size_t FreedBytes) const {
  const size_t Wanted = Need.Bytes - Need.Bytes / 16;
  if (FreedBytes == 0 || FreedBytes >= Wanted)
    return FreedBytes != 0;
  PlatformDevice &Backend = Need.Device->getBackend();
  return !llvm::errorToBool(
      Handle::adopt(Backend, Need.Kind,
                    Backend.allocate(Need.Kind, Wanted - FreedBytes))
          .takeError());
}

Error Collector::Recovery::run(llvm::function_ref<Error()> Try) {
  Clock::time_point Deadline = Clock::now() + PatienceForUnknown;
  std::chrono::microseconds Pause{20};
  Outlook Left = freeAll();
  for (unsigned Round = 1;;) {
    Error Result = Try();
    if (!hasKind(Result, ErrorKind::OutOfMemory))
      return Result;

    if (!Left.Bytes && Left.LaterBytes && Round++ < MaxRounds) {
      Horizon = drawTicket();
      Left.Bytes = std::exchange(Left.LaterBytes, 0);
    }
    const bool IsWorthWaiting = wouldBeEnough(Left.Bytes);
    auto MayWait = [&] {
      return IsWorthWaiting || (Left.UnknownCount && Clock::now() < Deadline);
    };
    if (!MayWait())
      return Result;
    consumeError(std::move(Result));

    const Outlook Before = Left;
    for (; Left == Before && MayWait(); Left = freeAll()) {
      std::this_thread::sleep_for(Pause);
      Pause = std::min(2 * Pause, std::chrono::microseconds(1000));
    }
    // Another thread may have taken that garbage, and still be freeing it.
    if (Left.Bytes < Before.Bytes)
      Deadline = Clock::now() + PatienceForUnknown;
  }
}

Error Collector::recover(Error First, llvm::function_ref<Error()> Try,
                         Footprint Need) {
  if (!hasKind(First, ErrorKind::OutOfMemory))
    return First;
  consumeError(std::move(First));
  return Recovery(*this, Need).run(Try);
}

} // namespace streamexecutor::detail
