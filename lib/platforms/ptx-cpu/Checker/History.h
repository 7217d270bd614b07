//===- History.h - The latest accesses to each byte -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H

#include "Support/SpinLock.h"
#include "platforms/ptx-cpu/Checker/Arena.h"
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
  struct Page;

public:
  /// Lists the pages. Threads of the host have a History each, and see each
  /// other's accesses if they share this.
  class Directory {
  public:
    explicit Directory(unsigned Threads)
        : Shards(Threads == 1 ? 1 : llvm::PowerOf2Ceil(64 * Threads)) {}

  private:
    friend History;

    struct alignas(64) Shard {
      /// Guards the pages too, unless this is the only shard.
      SpinLock Lock;
      llvm::DenseMap<uint64_t, Page *> Pages;
    };

    Shard &getShard(uint64_t Number) {
      // Threads tend to work a power of two apart.
      return Shards[Number * 0x9E3779B97F4A7C15 >> 32 & (Shards.size() - 1)];
    }

    std::vector<Shard> Shards;
  };

  explicit History(
      std::shared_ptr<Directory> Known = std::make_shared<Directory>(1))
      : Known(std::move(Known)), IsShared(this->Known->Shards.size() > 1) {}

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
    /// Unless null, it is told of bytes that have had no access of this kind,
    /// before any other thread of the host can come to them.
    llvm::function_ref<void(uint64_t Address, uint32_t Bytes)> NoteFirst =
        nullptr;
  };

  void visit(const Visitor &V, const AccessRun &Run);

  /// Tells \p Report of all accesses to the run's bytes, of the kinds that
  /// have a bit in \p Kinds. No visit may be under way.
  void list(AccessRun Run, unsigned Kinds, Suspect Report) const;

  /// Whether memory ran out, after which nothing more is remembered.
  bool isFull() const { return IsFull; }
  /// Whether over a quarter of its visits have lately had to wait for another
  /// thread of the host, so that one thread alone would likely be faster.
  bool isCrowded() const { return Delays > MaxDelays; }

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
  void visitUnlocked(const Visitor &V, const AccessRun &Run);
  /// Returns false, having done nothing, unless one cell of a warp will do.
  bool visitAsWarp(const Visitor &V, const AccessRun &Run);
  template <bool IsDense> void visit(const Visitor &V, Page &P, const Span &S);
  template <bool IsDense> void record(const Visitor &V, Page &P, Span S);
  static void noteFirsts(const Visitor &V, const Plane &Past, const Span &S);
  /// Whether all the span's accesses in \p Past are surely over.
  template <bool IsDense>
  static bool areOver(const Visitor &V, const Plane &Past, const Span &S);

  std::shared_ptr<Directory> Known;
  bool IsShared;
  std::array<std::pair<uint64_t, Page *>, 256> Recent = {};
  llvm::BumpPtrAllocator PageAllocator;
  Arena Cells;
  bool IsFull = false;
  /// A visit that waits adds three, and any other takes one away.
  unsigned Delays = 0;
  static constexpr unsigned MaxDelays = 4096;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HISTORY_H
