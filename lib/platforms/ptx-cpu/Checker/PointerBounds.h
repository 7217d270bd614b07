//===- PointerBounds.h - The memory that a launch may use -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_POINTERBOUNDS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_POINTERBOUNDS_H

#include "platforms/ptx-cpu/Checker/Findings.h"
#include "platforms/ptx-cpu/Checker/Heap.h"
#include "platforms/ptx-cpu/Checker/Provenance.h"

namespace streamexecutor::ptxcpu {

/// Global memory that a kernel has a right to.
struct Region {
  bool contains(uint64_t Address, uint64_t Count) const {
    return Count <= Bytes && Address - Begin <= Bytes - Count;
  }

  uint64_t Begin = 0, Bytes = 0;
  /// Null for memory that the device did not allocate.
  std::shared_ptr<HeapBlock> Backing;
  /// SE_CHECKED_* bits.
  uint32_t Flags = 0;
  /// Whether the launch keeps it alive, as a buffer among its arguments.
  bool IsHeld = false;
  /// Whether nothing can race with a read of it, so that none is remembered.
  bool IsOnlyRead = false;
  /// Null unless it is what a parameter or a variable's name points to.
  const Provenance::Root *Source = nullptr;
};

/// Holds an access to the bounds of the pointer that it comes from. If that is
/// not known, any allocation will do, and so will memory of the host's, whose
/// bounds nobody knows.
class PointerBounds {
public:
  /// \p Arguments has one for each parameter, or is empty. \p QueuedAt is from
  /// Heap::getNow().
  PointerBounds(Heap &Memory, uint64_t QueuedAt, const Program &P,
                const Provenance &Pointers, const char *Parameters,
                llvm::ArrayRef<SE_CheckedArgument> Arguments);

  /// The region that has the bytes, or null. \p Register holds their address,
  /// and is NoRegister if none does.
  const Region *find(unsigned Register, uint64_t Address, uint64_t Bytes);
  static constexpr unsigned NoRegister = UINT_MAX;

  /// Marks the regions that no write through one of \p Registers can reach.
  void findOnlyRead(llvm::ArrayRef<unsigned> Registers);
  /// The one region that \p Register may point into, if it is known and alive.
  const Region *findSole(unsigned Register) const;

  struct Flaw {
    Hazard Kind;
    /// Where the bytes are, and why that is wrong.
    std::string Text;
  };
  /// Why find() gave null.
  Flaw explain(unsigned Register, uint64_t Address, uint64_t Bytes) const;

  /// A static variable in shared memory.
  struct Variable {
    uint64_t Offset, Bytes;
  };
  /// The variable that \p Register is known to point into, if some bytes at an
  /// offset in shared memory lie outside it.
  std::optional<Variable> findVariableLeft(unsigned Register, uint64_t Offset,
                                           uint64_t Bytes) const;

  /// A part of \p SharedBytes into which \p Register is allowed to point.
  Variable findReach(unsigned Register, uint64_t SharedBytes) const;

  /// Whether the process can read the bytes without ending.
  bool isMapped(uint64_t Address, uint64_t Bytes);

  /// Such as "at offset 8 of parameter 1 (a buffer of 16 bytes)".
  std::string describe(const Region &Within, uint64_t Address) const;

private:
  PointerSource getSource(unsigned Register) const {
    return Register == NoRegister ? PointerSource() : Sources[Register];
  }
  bool isGone(const Region &R) const {
    return R.Backing && !R.IsHeld && R.Backing->isGoneFor(QueuedAt);
  }
  /// Whether the bytes only lie outside a slice, and not outside its buffer.
  bool leavesSlice(unsigned Register, uint64_t Address, uint64_t Bytes) const;
  const Region *findAnywhere(uint64_t Address, uint64_t Bytes);
  const Region &findNearestRoot(uint64_t Roots, uint64_t Address) const;
  size_t getParameter(uint64_t Offset) const;

  Heap &Memory;
  const uint64_t QueuedAt;
  const Program &P;
  /// One that stands for no global memory begins at zero.
  std::vector<Region> Roots;
  uint64_t SharedRoots = 0;
  llvm::ArrayRef<PointerSource> Sources;

  /// The allocations that were found by address, each under its last byte.
  std::map<uint64_t, Region> Found;
  /// Their blocks may have been freed, so they are dropped now and then.
  static constexpr size_t MaxFound = 4096;
  const Region Foreign = {0, UINT64_MAX, nullptr};
  llvm::DenseSet<uint64_t> MappedPages;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_POINTERBOUNDS_H
