//===- Allocations.cpp - The memory that kernels may touch ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Allocations.h"
#include "llvm/Support/Alignment.h"

#include <algorithm>

#include <cstring>
#include <mutex>
#include <set>
#include <shared_mutex>

namespace streamexecutor::ptxcpu {

namespace {

struct RangeSet {
  /// Never destroyed, since static objects may free memory at exit.
  static RangeSet &get() {
    static auto *Set = new RangeSet;
    return *Set;
  }

  std::shared_mutex Mutex;
  /// Each range's first byte and end. Guarded by Mutex.
  std::multiset<std::pair<uint64_t, uint64_t>> Ranges;
};

} // namespace

void addGlobalRange(const void *Begin, size_t Bytes) {
  const auto First = reinterpret_cast<uintptr_t>(Begin);
  const std::lock_guard Lock(RangeSet::get().Mutex);
  RangeSet::get().Ranges.emplace(First, First + Bytes);
}

void removeGlobalRange(const void *Begin) {
  RangeSet &Set = RangeSet::get();
  const auto First = reinterpret_cast<uintptr_t>(Begin);
  const std::lock_guard Lock(Set.Mutex);
  if (const auto Found = Set.Ranges.lower_bound({First, 0});
      Found != Set.Ranges.end() && Found->first == First)
    Set.Ranges.erase(Found);
}

bool isGlobalRange(uint64_t Begin, uint64_t Bytes) {
  RangeSet &Set = RangeSet::get();
  const std::shared_lock Lock(Set.Mutex);
  // The nearest range is the one, unless ranges nest or the access is wrong.
  return std::any_of(
      std::make_reverse_iterator(Set.Ranges.upper_bound({Begin, UINT64_MAX})),
      Set.Ranges.rend(), [&](const auto &Range) {
        return Begin < Range.second && Bytes <= Range.second - Begin;
      });
}

uint64_t measureGlobalRange(uint64_t Begin) {
  RangeSet &Set = RangeSet::get();
  const std::shared_lock Lock(Set.Mutex);
  const auto After = Set.Ranges.upper_bound({Begin, UINT64_MAX});
  if (After == Set.Ranges.begin() || std::prev(After)->first != Begin)
    return 0;
  return std::prev(After)->second - Begin;
}

// What calloc gave is kept just before the aligned address.
Allocation allocateZeroed(uint64_t Bytes, uint64_t Alignment) {
  Allocation Result;
  Alignment = std::max<uint64_t>(Alignment, 256);
  auto *Whole = static_cast<char *>(
      Bytes < INT64_MAX ? std::calloc(Bytes + Alignment + sizeof(void *), 1)
                        : nullptr);
  if (!Whole)
    return Result;
  Result.reset(Whole + sizeof(void *) +
               llvm::offsetToAlignedAddr(Whole + sizeof(void *),
                                         llvm::Align(Alignment)));
  std::memcpy(Result.get() - sizeof(void *), &Whole, sizeof(void *));
  addGlobalRange(Result.get(), Bytes);
  return Result;
}

void AllocationDeleter::operator()(char *Memory) const {
  removeGlobalRange(Memory);
  void *Whole = nullptr;
  std::memcpy(&Whole, Memory - sizeof(void *), sizeof(void *));
  std::free(Whole);
}

} // namespace streamexecutor::ptxcpu
