//===- History.cpp - The latest accesses to each byte ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/History.h"

namespace streamexecutor::ptxcpu {

struct History::Span {
  /// With \p IsDense, each lane has one cell.
  template <bool IsDense> uint32_t getLane(uint32_t I) const {
    return IsDense ? Lane + I : Run.getLane(getAddress(I));
  }
  uint64_t getAddress(uint32_t I) const {
    return Address + (uint64_t{I} << CellShift);
  }

  const AccessRun &Run;
  uint64_t Address;
  /// Those of its first cell.
  uint32_t Cell, Lane;
  uint32_t Count;
  unsigned CellShift;
};

History::Page &History::getPage(uint64_t Number) {
  // Large arrays tend to lie a power of two apart.
  auto &[Cached, Found] = Recent[(Number ^ Number >> 8) % Recent.size()];
  if (LLVM_UNLIKELY(Cached != Number || !Found)) {
    Page *&Listed = Known->getShard(Number).Pages[Number];
    if (!Listed)
      Listed = new (PageAllocator) Page;
    Cached = Number;
    Found = Listed;
  }
  return *Found;
}

bool History::allocate(Plane &P, unsigned CellShift) {
  static_assert(PageBytes * sizeof(PastAccess) <= Arena::MaxRequest);
  const size_t Count = PageBytes >> CellShift;
  P.When = reinterpret_cast<Tick *>(Cells.allocate(Count * sizeof(PastAccess)));
  if (!P.When) {
    IsFull = true;
    return false;
  }
  P.Who = P.When + Count;
  return true;
}

bool History::narrowCells(Page &P, unsigned CellShift) {
  Page Narrow = P;
  Narrow.CellShift = CellShift;
  for (Plane *Planes : {Narrow.Latest, Narrow.Earlier})
    for (Plane &New : llvm::MutableArrayRef<Plane>(Planes, AccessKindCount)) {
      const Plane Old = New;
      if (!Old.When)
        continue;
      if (!allocate(New, CellShift))
        return false;
      for (unsigned Cell = 0; Cell < PageBytes >> CellShift; ++Cell) {
        const PastAccess Past = P.get(Old, Cell << CellShift);
        New.When[Cell] = Past.When;
        New.Who[Cell] = Past.Who;
      }
    }
  P = Narrow;
  return true;
}

/// How wide a group a Viewpoint's distance spans.
static unsigned getSpan(uint32_t Distance) {
  return unsigned(Distance >= WarpSize) + (Distance >= MaxThreadsPerBlock) +
         (Distance >= 1 << PastAccess::SiteShift);
}

template <bool IsDense>
bool History::areOver(const Visitor &V, const Plane &Past, const Span &S) {
  const Tick *Whens = Past.When + S.Cell;
  const uint32_t *Whos = Past.Who + S.Cell;
  uint32_t All = 1;
  for (uint32_t I = 0; I < S.Count; ++I)
    All &= V.View.isSurelyAfter({Whens[I], Whos[I]},
                                V.First + S.getLane<IsDense>(I));
  return All;
}

void History::noteFirsts(const Visitor &V, const Plane &Past, const Span &S) {
  const Tick *const Whens = Past.When + S.Cell, *const End = Whens + S.Count;
  for (const Tick *At = Whens; (At = std::find(At, End, 0)) != End;) {
    const Tick *const First = std::exchange(
        At, std::find_if(At, End, [](Tick When) { return When != 0; }));
    V.NoteFirst(S.getAddress(First - Whens), (At - First) << S.CellShift);
  }
}

template <bool IsDense>
void History::record(const Visitor &V, Page &P, Span S) {
  Plane &Latest = P.Latest[V.Kind], &Earlier = P.Earlier[V.Kind];
  const Viewpoint View = V.View;
  const uint32_t First = V.First, Who = V.Who, Count = S.Count;
  if (!Latest.When && !allocate(Latest, P.CellShift))
    return;
  P.Kinds |= 1U << V.Kind;
  if (V.NoteFirst)
    noteFirsts(V, Latest, S);
  Tick *const Whens = Latest.When + S.Cell;
  uint32_t *const Whos = Latest.Who + S.Cell;

  // A weak write that is not over has just been reported.
  if (V.Kind != WeakWrite && !areOver<IsDense>(V, Latest, S) &&
      (Earlier.When || allocate(Earlier, P.CellShift))) {
    Tick *const OldWhens = Earlier.When + S.Cell;
    uint32_t *const OldWhos = Earlier.Who + S.Cell;
    for (uint32_t I = 0; I < Count; ++I) {
      const uint32_t Thread = First + S.getLane<IsDense>(I);
      auto GetWorth = [&](PastAccess Past) {
        const unsigned Worth = 1 + getSpan(View.getDistance(Past, Thread));
        return Worth & (View.isSurelyAfter(Past, Thread) - 1);
      };
      const PastAccess New = {Whens[I], Whos[I]},
                       Old = {OldWhens[I], OldWhos[I]};
      const uint32_t Replaces = -uint32_t(GetWorth(New) >= GetWorth(Old));
      OldWhens[I] = Old.When ^ ((New.When ^ Old.When) & Replaces);
      OldWhos[I] = Old.Who ^ ((New.Who ^ Old.Who) & Replaces);
    }
  }
  for (uint32_t I = 0; I < Count; ++I) {
    Whens[I] = View.Now;
    Whos[I] = Who + S.getLane<IsDense>(I);
  }
}

template <bool IsDense>
void History::visit(const Visitor &V, Page &P, const Span &S) {
  for (unsigned Kinds = V.Rivals & P.Kinds; Kinds; Kinds &= Kinds - 1) {
    const unsigned Kind = __builtin_ctz(Kinds);
    const bool IsWanted = V.Wanted >> Kind & 1;
    for (const Plane *Past : {&P.Latest[Kind], &P.Earlier[Kind]}) {
      if (!Past->When || (!IsWanted && areOver<IsDense>(V, *Past, S)))
        continue;
      for (uint32_t I = 0; I < S.Count; ++I) {
        const PastAccess Found = Past->get(S.Cell + I);
        const uint32_t Lane = S.getLane<IsDense>(I);
        if (IsWanted ? Found.When >= V.View.Oldest
                     : !V.View.isSurelyAfter(Found, V.First + Lane))
          V.Report(Found, Lane, S.getAddress(I), 1U << S.CellShift);
      }
    }
  }
  if (V.IsRecorded)
    record<IsDense>(V, P, S);
}

bool History::visitAsWarp(const Visitor &V, const AccessRun &Run) {
  const unsigned Shift = Run.LaneShift + PastAccess::LaneBits;
  if (Run.LaneShift > MaxCellShift || Run.Bytes != 1U << Shift ||
      (Run.Address & (Run.Bytes - 1)))
    return false;
  Page &P = getPage(Run.Address >> PageShift);
  if (!P.Kinds)
    P.CellShift = Shift;
  if (P.CellShift != Shift || (V.Wanted & P.Kinds))
    return false;
  // Each lane is as far from its cell's last user as lane 0 is.
  const Span S = {Run, Run.Address, uint32_t(Run.Address % PageBytes >> Shift),
                  0,   1,           Shift};
  for (unsigned Kinds = V.Rivals & P.Kinds; Kinds; Kinds &= Kinds - 1)
    for (const Plane *Planes : {P.Latest, P.Earlier})
      if (const Plane &Past = Planes[__builtin_ctz(Kinds)];
          Past.When && !V.View.isSurelyAfter(Past.get(S.Cell), V.First))
        return false;
  if (V.IsRecorded)
    record<true>(V, P, S);
  return true;
}

void History::visit(const Visitor &V, const AccessRun &Run) {
  if (!IsShared)
    return visitUnlocked(V, Run);
  for (uint64_t At = Run.Address, End = At + Run.Bytes; At != End;) {
    const uint64_t Bytes = std::min(End - At, PageBytes - At % PageBytes);
    std::unique_lock Lock(Known->getShard(At >> PageShift).Lock,
                          std::try_to_lock);
    if (Lock) {
      Delays -= Delays != 0;
    } else {
      Delays += 3;
      Lock.lock();
    }
    visitUnlocked(V, {At, Bytes, Run.getLane(At), Run.LaneShift});
    At += Bytes;
  }
}

void History::visitUnlocked(const Visitor &V, const AccessRun &Run) {
  if (!IsFull && visitAsWarp(V, Run))
    return;
  const unsigned Shift = std::min<unsigned>(
      __builtin_ctzll(Run.Address | Run.Bytes | 1 << MaxCellShift),
      Run.LaneShift);
  for (uint64_t At = Run.Address, End = At + Run.Bytes; At != End && !IsFull;) {
    Page &P = getPage(At >> PageShift);
    if (LLVM_UNLIKELY(P.CellShift > Shift) &&
        !narrowCells(P, std::min(Shift, P.getLaneShift())))
      return;
    const uint32_t Offset = At % PageBytes,
                   Bytes = std::min<uint64_t>(End - At, PageBytes - Offset);
    const Span S = {Run,
                    At,
                    Offset >> P.CellShift,
                    Run.getLane(At),
                    Bytes >> P.CellShift,
                    P.CellShift};
    if (Run.LaneShift == P.CellShift || S.Count == 1)
      visit<true>(V, P, S);
    else
      visit<false>(V, P, S);
    At += Bytes;
  }
}

void History::list(AccessRun Run, unsigned Kinds, Suspect Report) const {
  for (uint64_t At = Run.Address; At < Run.Address + Run.Bytes;) {
    const uint64_t Number = At >> PageShift;
    const Page *P = Known->getShard(Number).Pages.lookup(Number);
    const unsigned Shift = P ? P->getLaneShift() : PageShift;
    for (unsigned Rest = P ? Kinds & P->Kinds : 0; Rest; Rest &= Rest - 1)
      if (const PastAccess Past =
              P->get(P->Latest[__builtin_ctz(Rest)], At % PageBytes);
          Past.When)
        Report(Past, Run.getLane(At), At, 1U << Shift);
    At = ((At >> Shift) + 1) << Shift;
  }
}

} // namespace streamexecutor::ptxcpu
