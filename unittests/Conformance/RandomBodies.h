//===- RandomBodies.h - Seeded bodies for replay ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A seed stands for a program: some calls of random bodies, which change from
/// one call to the next, with plain work between them. However the program is
/// submitted, it must leave the same values.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMBODIES_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMBODIES_H

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

#include <optional>

namespace streamexecutor::conformance {

class RandomBodies {
public:
  using LibraryCopy = Error(void *NativeStream, uint32_t *To,
                            const uint32_t *From, size_t Count);

  /// The default is the reference: plain work, whose flags the host reads.
  struct Submission {
    /// If set, the bodies are replayed.
    std::optional<Schedule> Order;
    bool Overlaps = false;
    /// Whether about half of the calls are made as a C program makes them, by
    /// address. It needs KernelSet::PTX.
    bool MixesC = false;
    /// If set, about half of the copies are this library's, in thenNative.
    LibraryCopy *Library = nullptr;
  };

  struct Outcome {
    std::vector<uint32_t> Values;
    /// One for each replay.
    std::vector<size_t> LongestPaths;
  };

  enum class KernelSet {
    /// Only "step" and "blend", which every platform has.
    Portable,
    /// PTX of its own. RandomKernels.cpp says what each kernel does.
    PTX
  };

  /// This bit is set in the value of the fill or the "gather" that is the first
  /// to write an allocation of a body, and in no other's.
  static constexpr uint32_t FirstWriteBit = 1U << 31;

  /// With \p IsLarge, programs are longer, and arrays and grids may be large
  /// enough to fill a GPU.
  RandomBodies(const Device &Dev, KernelSet Set, bool IsLarge = false);
  ~RandomBodies();

  Outcome run(uint64_t Seed, Submission How);

private:
  struct Code;
  class Runner;

  const Device Dev;
  const KernelSet Set;
  const bool IsLarge;
  /// Without and with overlap. Each is loaded when it is first needed.
  std::unique_ptr<Code> Loaded[2];
};

/// Names the first word that differs.
testing::AssertionResult checkSameValues(const RandomBodies::Outcome &Found,
                                         const RandomBodies::Outcome &Wanted);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMBODIES_H
