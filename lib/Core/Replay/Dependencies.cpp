//===- Dependencies.cpp - The order that a script's commands keep ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Dependencies.h"
#include "llvm/ADT/STLExtras.h"

#include <array>

namespace streamexecutor::detail {
namespace {

/// Drops the dependencies that others imply, by vector clocks.
///
/// Each node joins a *lane*, in which it follows the one before. A node's clock
/// says how far along each lane its ancestors reach. When the lanes run out,
/// the stalest starts anew, and dependencies on its earlier nodes are kept.
class Reducer {
public:
  explicit Reducer(size_t Count) { Nodes.reserve(Count); }

  /// Adds a node, numbered from zero, and thins out its dependencies.
  void add(llvm::SmallVectorImpl<uint32_t> &Earlier) {
    llvm::sort(Earlier, std::greater<>());
    Earlier.erase(std::unique(Earlier.begin(), Earlier.end()), Earlier.end());
    const uint32_t Self = Nodes.size();
    Node &Added = Nodes.emplace_back();
    size_t Kept = 0;
    for (const uint32_t Candidate : Earlier) {
      const Node &Other = Nodes[Candidate];
      if (Candidate >= Starts[Other.Lane] &&
          Added.Reach[Other.Lane] > Candidate)
        continue;
      Earlier[Kept++] = Candidate;
      for (size_t Lane = 0; Lane < LaneCount; ++Lane)
        Added.Reach[Lane] = std::max(Added.Reach[Lane], Other.Reach[Lane]);
    }
    Earlier.resize(Kept);

    Added.Lane = 0;
    while (Added.Lane < LaneCount &&
           Added.Reach[Added.Lane] != Ends[Added.Lane])
      ++Added.Lane;
    if (Added.Lane == LaneCount) {
      Added.Lane = std::min_element(Ends.begin(), Ends.end()) - Ends.begin();
      Starts[Added.Lane] = Self;
    }
    Added.Reach[Added.Lane] = Ends[Added.Lane] = Self + 1;
  }

private:
  static constexpr size_t LaneCount = 32;
  /// For each lane, one more than the number of a node in it, or zero.
  using Clock = std::array<uint32_t, LaneCount>;

  struct Node {
    Clock Reach = {};
    uint32_t Lane = 0;
  };

  std::vector<Node> Nodes;
  Clock Starts = {}, Ends = {};
};

/// Orders the commands of one body, which it numbers from zero.
class BodyOrder {
public:
  explicit BodyOrder(size_t Count) : Reduction(Count) {}

  /// Adds a command, and returns those that it follows directly.
  llvm::ArrayRef<uint32_t> add(llvm::ArrayRef<ByteAccess> Accesses,
                               bool IsUnknown) {
    const uint32_t Self = IsFollowed.size();
    Earlier.clear();
    if (IsUnknown) {
      for (uint32_t Other = FirstOpen; Other < Self; ++Other)
        if (!IsFollowed[Other])
          Earlier.push_back(Other);
      if (FirstOpen + HasBarrier != Self)
        History.clear();
      FirstOpen = Self;
      HasBarrier = true;
    } else {
      for (const ByteAccess &Access : Accesses)
        History.add(Self, Access, Earlier);
      llvm::erase_if(Earlier, [&](uint32_t Other) { return Other == Self; });
      if (Earlier.empty() && HasBarrier)
        Earlier.push_back(FirstOpen);
    }
    Reduction.add(Earlier);
    for (const uint32_t Other : Earlier)
      IsFollowed[Other] = true;
    IsFollowed.push_back(false);
    return Earlier;
  }

private:
  /// An unknown command is a *barrier*: it follows all before it, and all after
  /// it follow it. The history goes back to the latest.
  AccessHistory History;
  Reducer Reduction;
  /// The latest barrier or, if there is none, zero.
  uint32_t FirstOpen = 0;
  bool HasBarrier = false;
  llvm::SmallVector<bool, 256> IsFollowed;
  llvm::SmallVector<uint32_t, 16> Earlier;
};

} // namespace

size_t Dependencies::addBody(const AccessList &Commands, uint32_t Begin,
                             uint32_t End) {
  const llvm::ArrayRef<AccessList::Node> Nodes = Commands.Nodes;
  BodyOrder Order(End - Begin);
  // Each command's index in the script, and the longest path that ends in it.
  llvm::SmallVector<std::pair<uint32_t, size_t>, 128> Added;
  size_t Longest = 0;
  for (uint32_t Index = Begin; Index < End;) {
    // A loop or a branch touches all that its body does.
    const auto Whole = Nodes.slice(Index, 1 + Nodes[Index].BodyCount);
    const ByteAccess *Accesses = Commands.Accesses.data();
    size_t Path = 0;
    for (const uint32_t Earlier : Order.add(
             {Accesses + (Index ? Nodes[Index - 1].AccessEnd : 0),
              Accesses + Whole.back().AccessEnd},
             llvm::any_of(Whole, [](const auto &N) { return N.IsUnknown; }))) {
      All.push_back(Added[Earlier].first);
      Path = std::max(Path, Added[Earlier].second);
    }
    First.push_back(All.size());
    BodyCounts.push_back(Nodes[Index].BodyCount);
    const uint32_t Next = Index + Whole.size();
    Path += 1 + (Whole.size() > 1 ? addBody(Commands, Index + 1, Next) : 0);
    Added.emplace_back(Index, Path);
    Longest = std::max(Longest, Path);
    Index = Next;
  }
  return Longest;
}

Dependencies Dependencies::infer(const AccessList &Commands) {
  Dependencies Found;
  for (auto *List : {&Found.First, &Found.All, &Found.BodyCounts})
    List->reserve(Commands.Nodes.size() + 1);
  Found.LongestPath = Found.addBody(Commands, 0, Commands.Nodes.size());
  return Found;
}

} // namespace streamexecutor::detail
