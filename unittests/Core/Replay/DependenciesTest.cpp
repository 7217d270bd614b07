//===- DependenciesTest.cpp - Inferred edges against every pair -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Dependencies.h"
#include "Core/Replay/Aliasing.h"
#include "llvm/ADT/BitVector.h"

#include <gtest/gtest.h>
#include <random>

namespace streamexecutor::detail {
namespace {

AccessList drawAccesses(std::mt19937 &Random, size_t Count, unsigned Bytes) {
  AccessList List;
  while (List.Nodes.size() < Count) {
    for (unsigned Left = Random() % 4; Left; --Left) {
      const uint64_t Begin = Random() % Bytes;
      List.Accesses.push_back(
          {Random() % 2, Begin,
           Begin + 1 + Random() % (Random() % 8 ? 4 : Bytes),
           Random() % 3 == 0});
    }
    List.Nodes.push_back(
        {static_cast<uint32_t>(List.Accesses.size()), 0, Random() % 200 == 0});
  }
  return List;
}

bool conflict(const AccessList &List, size_t First, size_t Second) {
  auto Get = [&](size_t Node) {
    return llvm::ArrayRef<ByteAccess>(List.Accesses)
        .take_front(List.Nodes[Node].AccessEnd)
        .drop_front(Node ? List.Nodes[Node - 1].AccessEnd : 0);
  };
  for (const ByteAccess &A : Get(First))
    for (const ByteAccess &B : Get(Second))
      if (A.Space == B.Space && A.Begin < B.End && B.Begin < A.End &&
          (A.IsWrite || B.IsWrite))
        return true;
  return List.Nodes[First].IsUnknown || List.Nodes[Second].IsUnknown;
}

/// For each node, all that must come before it if \p Follows says so of pairs.
template <typename F>
std::vector<llvm::BitVector> findAncestors(size_t Count, F Follows) {
  std::vector<llvm::BitVector> Ancestors(Count, llvm::BitVector(Count));
  for (size_t Later = 0; Later < Count; ++Later)
    for (size_t Earlier = Later; Earlier--;)
      if (!Ancestors[Later][Earlier] && Follows(Later, Earlier))
        (Ancestors[Later] |= Ancestors[Earlier]).set(Earlier);
  return Ancestors;
}

/// \p IsExact is for lists too short to meet any of the inference's limits.
void checkAgainstEveryPair(const AccessList &List, bool IsExact) {
  const size_t Count = List.Nodes.size();
  const Dependencies Found = Dependencies::infer(List);
  const auto Needed = findAncestors(Count, [&](size_t Later, size_t Earlier) {
    return conflict(List, Later, Earlier);
  });
  const auto Kept = findAncestors(Count, [&](size_t Later, size_t Earlier) {
    return llvm::is_contained(Found.get(Later), Earlier);
  });
  for (size_t Node = 0; Node < Count; ++Node) {
    ASSERT_FALSE(Needed[Node].test(Kept[Node])) << Node << " lacks an edge";
    if (!IsExact)
      continue;
    ASSERT_FALSE(Kept[Node].test(Needed[Node])) << Node << " waits needlessly";
    for (const uint32_t A : Found.get(Node))
      for (const uint32_t B : Found.get(Node))
        ASSERT_FALSE(Kept[A][B]) << Node << " has an edge that is implied";
  }
}

TEST(InferredEdges, AreExactlyThoseThatMatter) {
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    SCOPED_TRACE(Seed);
    std::mt19937 Random(Seed);
    checkAgainstEveryPair(drawAccesses(Random, 30, 40), /*IsExact=*/true);
  }
}

TEST(InferredEdges, NoneIsLostPastTheLimits) {
  for (unsigned Seed = 0; Seed < 8; ++Seed) {
    SCOPED_TRACE(Seed);
    std::mt19937 Random(Seed);
    checkAgainstEveryPair(drawAccesses(Random, 600, 16 << Seed),
                          /*IsExact=*/false);
  }
}

TEST(InferredEdges, AreKeptOnlyIfInferringThemAgainWouldGiveTheSame) {
  size_t Kept = 0;
  for (unsigned Seed = 0; Seed < 4000; ++Seed) {
    std::mt19937 Random(Seed);
    const AccessList Old = drawAccesses(Random, 6, 40);
    AccessList New = Old;
    // The bytes from some place on move, perhaps to the other space.
    const uintptr_t From = Random() % 40, Shift = Random() % 12,
                    Flip = Random() % 2;
    for (ByteAccess &Access : New.Accesses) {
      if (Access.Begin < From)
        Access = {Access.Space ^ Flip, Access.Begin + Shift, Access.End + Shift,
                  Access.IsWrite};
      Access.IsWrite ^= Random() % 50 == 0;
      Access.End += Random() % 50 == 0;
    }
    Aliasing Known(Old.Accesses);
    if (Known.holdsFor(New.Accesses)) {
      ASSERT_TRUE(Dependencies::infer(New) == Dependencies::infer(Old)) << Seed;
      Kept += New.Accesses != Old.Accesses;
    }
    ASSERT_TRUE(Known.holdsFor(Old.Accesses)) << Seed;
  }
  EXPECT_GT(Kept, 500U);
}

TEST(InferredEdges, ManyPiecesAndManyReadersDoNotMultiply) {
  constexpr uint32_t Half = 5000;
  AccessList List;
  for (uint32_t I = 0; I < 2 * Half; ++I) {
    List.Accesses.push_back(I < Half ? ByteAccess{0, I, I + 1, true}
                                     : ByteAccess{0, 0, Half, false});
    List.Nodes.push_back({I + 1, 0, false});
  }
  const Dependencies Found = Dependencies::infer(List);
  EXPECT_LT(Found.getFirst()[Found.size()], 70 * Found.size());
}

} // namespace
} // namespace streamexecutor::detail
