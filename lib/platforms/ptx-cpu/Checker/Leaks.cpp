//===- Leaks.cpp - Blocks from malloc that nothing can free ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Leaks.h"

#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptxcpu {

void LeakFinder::noteWrite(const Region &Within, uint64_t Address,
                           uint64_t Bytes) {
  // A pointer may be stored in pieces, and with a tag in the bits that no
  // address has.
  constexpr uint64_t Word = sizeof(uint64_t), AddressMask = UINT64_MAX >> 16;
  for (uint64_t At = llvm::alignDown(Address, Word); At < Address + Bytes;
       At += Word) {
    if (!Within.contains(At, Word))
      continue;
    const uint64_t Pointer =
        *reinterpret_cast<const uint64_t *>(At) & AddressMask;
    const auto After = Suspects.upper_bound(Pointer);
    if (After == Suspects.begin())
      continue;
    if (const auto Block = std::prev(After);
        Pointer - Block->first <= Block->second.Bytes)
      Suspects.erase(Block);
  }
}

void LeakFinder::report(Findings &Found, const LaunchNames &Names) const {
  std::vector<Suspect> Lost;
  llvm::append_range(Lost, llvm::make_second_range(Suspects));
  llvm::sort(Lost, [](const Suspect &A, const Suspect &B) {
    return A.Number < B.Number;
  });
  for (const Suspect &Block : Lost)
    Found.report(Hazard::Leak, Block.Who, Block.Spelling, [&] {
      return llvm::formatv("allocates {0} with {1}, and the launch neither "
                           "frees that nor stores its address in global memory",
                           countBytes(Block.Bytes),
                           Names.describe(Block.Spelling))
          .str();
    });
}

} // namespace streamexecutor::ptxcpu
