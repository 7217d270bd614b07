//===- History.h - The latest accesses to each byte -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H

#include "platforms/ptx-cpu/Checker/Ordering.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Allocator.h"

namespace streamexecutor::ptxcpu {

/// Bytes that one lane touches, or that consecutive lanes touch back to back.
struct AccessRun {
  static constexpr unsigned OneLane = 63;

  unsigned getLane(uint64_t At) const {
    return FirstLane + ((At - Address) >> LaneShift);
  }

  uint64_t Address, Bytes;
  unsigned FirstLane;
  /// Each lane has `1 << LaneShift` of the bytes.
  unsigned LaneShift = OneLane;
};

/// A launch's shadow memory.
///
/// It remembers, for each cell of memory and each kind of access, the latest
/// access, and one earlier access that may not be over by then. Of several
/// such, it keeps the one that is farthest from the latest. That shows every
/// race that barriers of warps and blocks leave open. Where flags or mbarriers
/// order some of three or more readers but not the rest, one may be missed.
///
/// A page's cells are as wide as its narrowest access, from 1 to 16 bytes.
/// While only whole warps touch it, with their lanes back to back, one cell
/// serves all 32 lanes, and has the access of lane 0.
class History {
public:
  /// Is told of an earlier access to a cell that may race with a lane's.
  using Suspect = llvm::function_ref<void(PastAccess Past, unsigned Lane,
                                          uint64_t Address, unsigned Bytes)>;

  /// What one warp does with one instruction.
  struct Visitor {
    Viewpoint View;
    /// The thread in lane 0.
    uint32_t First;
    /// Lane 0's PastAccess::Who.
    uint32_t Who;
    AccessKind Kind;
    /// A bit for each kind of access to compare with.
    unsigned Rivals;
    /// A bit for each kind to report even if it is surely over.
    unsigned Wanted;
    bool IsRecorded;
    Suspect Report;
  };

  void visit(const Visitor &V, AccessRun Run);

  /// Tells \p Report of all accesses to the run's bytes, of the kinds that
  /// have a bit in \p Kinds.
  void list(AccessRun Run, unsigned Kinds, Suspect Report) const;

  /// Whether memory ran out, after which nothing more is remembered.
  bool isFull() const { return IsFull; }

private:
  static constexpr unsigned PageShift = 12, PageBytes = 1 << PageShift,
                            MaxCellShift = 4;

  /// One access for each of a page's cells, as two arrays. Null until needed.
  struct Plane {
    PastAccess get(size_t Cell) const { return {When[Cell], Who[Cell]}; }

    Tick *When = nullptr;
    uint32_t *Who = nullptr;
  };

  struct Page {
    bool hasWarpCells() const { return CellShift > MaxCellShift; }
    /// The access in \p From to the byte at \p Offset.
    PastAccess get(const Plane &From, unsigned Offset) const {
      PastAccess Past = From.get(Offset >> CellShift);
      if (hasWarpCells())
        Past.Who += (Offset >> (CellShift - PastAccess::LaneBits)) % WarpSize;
      return Past;
    }
    /// How wide the bytes are that share one access.
    unsigned getLaneShift() const {
      return CellShift - (hasWarpCells() ? PastAccess::LaneBits : 0);
    }

    unsigned CellShift = MaxCellShift;
    /// A bit for each kind that has a Latest.
    unsigned Kinds = 0;
    Plane Latest[AccessKindCount], Earlier[AccessKindCount];
  };

  /// The part of a run that lies in one page.
  struct Span;

  Page &getPage(uint64_t Number);
  bool allocate(Plane &P, unsigned CellShift);
  bool narrowCells(Page &P, unsigned CellShift);
  /// Returns false, having done nothing, unless one cell of a warp will do.
  bool visitAsWarp(const Visitor &V, const AccessRun &Run);
  template <bool IsDense> void visit(const Visitor &V, Page &P, const Span &S);
  template <bool IsDense> void record(const Visitor &V, Page &P, Span S);
  /// Whether all the span's accesses in \p Past are surely over.
  template <bool IsDense>
  static bool areOver(const Visitor &V, const Plane &Past, const Span &S);

  llvm::DenseMap<uint64_t, Page *> Pages;
  std::array<std::pair<uint64_t, Page *>, 256> Recent = {};
  llvm::BumpPtrAllocator PageAllocator;

  struct Slab {
    std::unique_ptr<char, void (*)(void *)> Memory;
    size_t Bytes, Used;
  };
  std::vector<Slab> Slabs;
  bool IsFull = false;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H
