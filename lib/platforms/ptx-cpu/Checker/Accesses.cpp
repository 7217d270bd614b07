//===- Accesses.cpp - Checking the instructions that touch memory ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/ClusterChecker.h"

#include "llvm/Support/SaveAndRestore.h"

namespace streamexecutor::ptxcpu {

using RunList = llvm::SmallVector<AccessRun, WarpSize>;

static RunList findRuns(const LocatedAccess &L, uint32_t Lanes,
                        uint32_t Bytes) {
  RunList Runs;
  const uint64_t Continues = L.Follows & Lanes & Lanes << 1;
  for (uint64_t Rest = Lanes; Rest;) {
    const unsigned First = __builtin_ctzll(Rest),
                   Count = 1 + __builtin_ctzll(~(Continues >> First >> 1));
    // A copy of what has just been stored in pieces would stall the processor.
    Runs.emplace_back() = {L.Addresses[First], uint64_t{Count} * Bytes, First,
                           unsigned(__builtin_ctz(Bytes))};
    Rest &= UINT64_MAX << (First + Count);
  }
  return Runs;
}

/// Of neighbouring lanes that touch the same bytes, this keeps the two at the
/// ends. Any thread differs from one of them.
static uint32_t dropRepeats(const LocatedAccess &L, uint32_t Lanes) {
  const uint32_t Repeats = L.Repeats & Lanes & Lanes << 1;
  return Lanes & ~(Repeats & Repeats >> 1);
}

void ClusterChecker::access(WarpState &W, const Watch &X) {
  X.Locate->Code(W, X.Locate->Data);
  if (const AccessWindow Open = W.Block->Windows[X.getSite()];
      Located.Least >= Open.Begin && Located.Most < Open.End &&
      Located.Most + X.Bytes <= Open.End && !(Located.Bits & (X.Bytes - 1)) &&
      W.Undefined->empty()) {
    X.Plain->Code(W, X.Plain->Data);
    return;
  }
  if (const std::optional<MemoryPlace> Place =
          X.LocateBarrier ? std::nullopt : Spaces.placeAll(W, X, Located))
    return accessPlace(W, X, *Place);

  const llvm::SaveAndRestore<uint32_t> All(W.Mask);
  LaneSet(W, W.Mask).forEach([&](unsigned Lane) {
    W.Mask = 1U << Lane;
    if (X.LocateBarrier && !W.Block->HasFailed) {
      X.LocateBarrier->Code(W, X.LocateBarrier->Data);
      const uint64_t Barrier = Located.Addresses[Lane];
      if (W.check(reinterpret_cast<char *>(Barrier), ptx::Space::Shared, Lane,
                  8, 8))
        noteDelivery(W, Lane, reinterpret_cast<char *>(Barrier));
      X.Locate->Code(W, X.Locate->Data);
    }
    if (W.Block->HasFailed)
      return;
    if (const std::optional<MemoryPlace> Place = Spaces.place(
            W, X, Lane,
            {Located.Addresses[Lane], X.Bytes, X.Bytes, X.Where, X.IsCluster}))
      accessPlace(W, X, *Place);
    else if (X.LocateBarrier)
      W.fail(Lane, "its mbarrier would wait for it for ever");
    else
      W.Undefined->define(X.Watched->Defs, W.Mask);
  });
}

bool ClusterChecker::mustSkip(const WarpState &W, const MemoryPlace &Place,
                              bool IsWrite) {
  if (!Launch.Guess)
    return false;
  // The host's memory may not even be writable.
  if (IsWrite && (Place.isGlobal() ? !Place.Within->Begin
                                   : Place.Where == ptx::Space::Constant))
    Launch.abandon();
  return mustStop(W);
}

void ClusterChecker::accessPlace(WarpState &W, const Watch &X,
                                 const MemoryPlace &Place) {
  if (mustSkip(W, Place, X.Action != Watch::Load))
    return;
  if (Place.isShared() && Place.Rank != W.Block->ClusterRank)
    checkPeer(W, Place.Rank);
  if (Place.isGlobal() ? !Place.Within->IsOnlyRead
                       : Place.isShared() && !Spaces.isQuiet(Place.Rank)) {
    if (Launch.Plan.hasFences() && !X.LocateBarrier &&
        Launch.Sites[X.getSite()].isStrong())
      findSignalsAndRaces(W, X, Place);
    else
      findRaces(W, X, Place);
  }
  if (Launch.Guess && mustStop(W))
    return;
  if (LLVM_LIKELY(W.Undefined->empty() &&
                  Spaces.isAllDefined(Place, Located.Most + X.Bytes)))
    X.Plain->Code(W, X.Plain->Data);
  else
    followValues(W, X, Place);
  if (LLVM_UNLIKELY(Launch.Leaks.hasSuspects()) && X.MayWriteGlobal &&
      Place.isGlobal())
    W.forEachActive([&](unsigned Lane) {
      Launch.Leaks.noteWrite(*Place.Within, Located.Addresses[Lane], X.Bytes);
    });
}

bool ClusterChecker::keepsValue(const WarpState &W, const Instruction &Store,
                                unsigned Lane, uint64_t Address,
                                unsigned Bytes) const {
  const ptx::Type T = Store.Types[0];
  auto GetBytes = [&](unsigned Of) {
    std::array<char, 32> All = {};
    char *Next = All.data();
    for (const Operand &Element : Store.Operands[1].getElements()) {
      const RegisterBits Value = Values.read(W, Element, Of, T);
      Next = std::copy_n(reinterpret_cast<const char *>(&Value), T.getBytes(),
                         Next);
    }
    return All;
  };
  // What an earlier lane stores is not in memory yet.
  const uint64_t Start = Located.Addresses[Lane];
  const uint64_t Offset = Address - Start;
  for (unsigned Other = Lane; Other--;)
    if ((W.Mask >> Other & 1) && Located.Addresses[Other] == Start)
      return std::memcmp(&GetBytes(Lane)[Offset], &GetBytes(Other)[Offset],
                         Bytes) == 0;
  return std::memcmp(&GetBytes(Lane)[Offset], reinterpret_cast<char *>(Address),
                     Bytes) == 0;
}

void ClusterChecker::findRaces(const WarpState &W, const Watch &X,
                               const MemoryPlace &Place) {
  const LaneSet Lanes(W, W.Mask);
  auto KeepsValue = [&](unsigned Lane, uint64_t Address, unsigned Bytes) {
    return X.Action == Watch::Store &&
           keepsValue(W, *X.Watched, Lane, Address, Bytes);
  };
  const bool AreAlike = X.Action != Watch::Store && !Order.lanesDiffer(Lanes);
  Races.check({Lanes, X.getSite(), Place, KeepsValue, Delivery},
              findRuns(Located,
                       AreAlike ? dropRepeats(Located, W.Mask) : W.Mask,
                       X.Bytes));
}

/// Each lane may acquire what the one before it released.
void ClusterChecker::findSignalsAndRaces(const WarpState &W, const Watch &X,
                                         const MemoryPlace &Place) {
  auto &Known = Place.isShared() ? Signals : Launch.Signals;
  WarpState One = W;
  W.forEachActive([&](unsigned Lane) {
    const LaneSet Self(W, One.Mask = 1U << Lane);
    const uint64_t Address = Located.Addresses[Lane];
    if (const auto Found = Known.find(Address); Found != Known.end()) {
      if (X.Action == Watch::Store)
        Known.erase(Found);
      else if (!X.Watched->Meaning->is(Opcode::NoResult))
        Order.readSignal(Self, Found->second, X.Reach, X.Acquires);
    }
    findRaces(One, X, Place);
    if (X.Action != Watch::Load && (X.Releases || Order.hasFenced(Self)))
      Order.writeSignal(Self, Known[Address], X.Reach, X.Releases);
  });
}

void ClusterChecker::followValues(WarpState &W, const Watch &X,
                                  const MemoryPlace &Place) {
  const Instruction &I = *X.Watched;
  const bool WasDefined = W.Undefined->empty(),
             Updates = X.Action == Watch::Atomic && !I.has(Mod::Exch);
  // Cooperative groups begin by clearing single bits of an unwritten word.
  const bool Reads =
      X.Action != Watch::Store && !I.has(Mod::And) && !I.has(Mod::Or);
  const RunList Runs = findRuns(Located, W.Mask, X.Bytes);
  W.Undefined->define(I.Defs, W.Mask);
  for (const AccessRun &Run : Runs)
    if (Reads && Spaces.findUndefined(Place, Run.Address, Run.Bytes))
      for (uint64_t At = Run.Address; At != Run.Address + Run.Bytes;
           At += X.Bytes) {
        if (Updates)
          Values.useInPlace(W, Run.getLane(At), Place, At, X.Bytes);
        else
          Values.load(W, I, Run.getLane(At), Place, At, X.Bytes);
      }

  X.Plain->Code(W, X.Plain->Data);
  if (X.Action == Watch::Store && !WasDefined)
    W.forEachActive([&](unsigned Lane) {
      Values.store(W, I, Lane, Place, Located.Addresses[Lane]);
    });
  else if (X.Action != Watch::Load)
    for (const AccessRun &Run : Runs)
      Spaces.define(Place, Run.Address, Run.Bytes);
}

void ClusterChecker::useBarriers(WarpState &W, const Watch &X) {
  X.Locate->Code(W, X.Locate->Data);
  auto ForEachBarrier = [&](uint32_t Rest, auto Visit) {
    while (Rest) {
      const uint64_t Barrier = Located.Addresses[__builtin_ctz(Rest)];
      LaneSet Same(W, 0);
      LaneSet(W, Rest).forEach([&](unsigned Lane) {
        Same.Mask |= uint32_t(Located.Addresses[Lane] == Barrier) << Lane;
      });
      Visit(Same, Barrier);
      Rest &= ~Same.Mask;
    }
  };
  ForEachBarrier(W.Mask, [&](LaneSet Lanes, uint64_t Barrier) {
    const unsigned Last = llvm::Log2_32(Lanes.Mask);
    const MemoryPlace Place = checkOne(
        W, Last, X.Action == Watch::InitializeBarrier ? X.Write : X.BarrierUse,
        reinterpret_cast<char *>(Barrier), X.Bytes);
    if (!Place.isShared())
      Launch.abandon();
    if (X.Action == Watch::InitializeBarrier)
      Spaces.define(Place, Barrier, X.Bytes);
    else if (X.Action == Watch::Arrive)
      Order.arrive(Lanes, Barrier, X.Releases);
    else if (X.Action == Watch::ArriveAfterCopies)
      Order.arriveAfterCopies(Lanes, Barrier);
  });
  if (!mustStop(W) && X.Plain->Code(W, X.Plain->Data) &&
      X.Action == Watch::TestPhase && !X.Watched->Defs.empty())
    ForEachBarrier(W.test(Values.getRow(X.Watched->Defs[0])) & W.Mask,
                   [&](LaneSet Lanes, uint64_t Barrier) {
                     Order.passPhase(Lanes, Barrier, X.Acquires);
                   });
}

//===----------------------------------------------------------------------===//
// Natives
//===----------------------------------------------------------------------===//

bool ClusterChecker::admit(const WarpState &W, unsigned Lane,
                           const AccessRequest &Wanted) {
  if (Values.isProbing() || Spaces.place(W, *Current, Lane, Wanted))
    return !W.Block->HasFailed;
  W.fail(Lane, "it cannot go on without an access that is out of bounds");
  return false;
}

MemoryPlace ClusterChecker::checkOne(const WarpState &W, unsigned Lane,
                                     uint32_t Site, const char *At,
                                     uint64_t Bytes, const char *Value) {
  const auto Address = reinterpret_cast<uintptr_t>(At);
  const MemoryPlace Place =
      Spaces
          .place(W, *Current, Lane,
                 {Address, Bytes, 1, ptx::Space::Generic, true})
          .value_or(MemoryPlace());
  if (mustSkip(W, Place, Site == Current->Write))
    return {};
  auto KeepsValue = [&](unsigned, uint64_t Part, unsigned Count) {
    return !Value || std::memcmp(At + (Part - Address),
                                 Value + (Part - Address), Count) == 0;
  };
  if (Place.isShared() && Place.Rank != W.Block->ClusterRank)
    checkPeer(W, Place.Rank);
  if (Place.isShared() || Place.isGlobal())
    Races.check({{W, 1U << Lane},
                 Site,
                 Place,
                 KeepsValue,
                 Delivery,
                 /*IsRecorded=*/Site != Current->BarrierUse},
                AccessRun{Address, Bytes, Lane});
  if (Place.isGlobal() && Site == Current->Write)
    Launch.Leaks.noteUnknownWrite();
  return Launch.Guess && mustStop(W) ? MemoryPlace() : Place;
}

void ClusterChecker::noteRead(const WarpState &W, unsigned Lane, const char *At,
                              uint64_t Bytes) {
  if (!Values.isProbing())
    Values.noteRead(W, checkOne(W, Lane, Current->Read, At, Bytes),
                    reinterpret_cast<uintptr_t>(At), Bytes);
}

void ClusterChecker::noteWrite(const WarpState &W, unsigned Lane, char *At,
                               uint64_t Bytes, const char *Value) {
  if (!Values.isProbing())
    Values.noteWrite(Lane, checkOne(W, Lane, Current->Write, At, Bytes, Value),
                     reinterpret_cast<uintptr_t>(At), Bytes);
}

void ClusterChecker::noteCopy(const WarpState &W, unsigned Lane, char *To,
                              const char *From, uint64_t Bytes) {
  if (!Bytes)
    return;
  const bool Reduces = Launch.Sites[Current->Write].isStrong();
  const auto Source = reinterpret_cast<uintptr_t>(From),
             Target = reinterpret_cast<uintptr_t>(To);
  if (From) {
    const MemoryPlace Place = checkOne(W, Lane, Current->Read, From, Bytes);
    Reduces ? Values.useInPlace(W, Lane, Place, Source, Bytes)
            : Values.copyFrom(W, Place, Source, Bytes);
  }
  const MemoryPlace Place = checkOne(W, Lane, Current->Write, To, Bytes, From);
  if (Reduces)
    Values.useInPlace(W, Lane, Place, Target, Bytes);
  Values.copyTo(W, Lane, Place, Target, Bytes);
}

void ClusterChecker::noteDelivery(const WarpState &W, unsigned Lane,
                                  const char *Barrier) {
  checkOne(W, Lane, Current->BarrierUse, Barrier, sizeof(uint64_t));
  Delivery = Launch.Ticks.getDelivery(LaneSet(W, 0).First + Lane,
                                      Barrier - W.Block->Shared);
  Order.deliver(Delivery, reinterpret_cast<uintptr_t>(Barrier));
}

} // namespace streamexecutor::ptxcpu
