//===- RandomKernelTest.cpp - Findings against brute force ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Checker/KernelFixture.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <random>
#include <set>

namespace streamexecutor::conformance {
namespace {

constexpr unsigned BlockThreads = 72, GridBlocks = 2, TileBytes = 1024;

struct RandomStatement {
  enum KindTy { Load, Store, Add, SyncBlock, SyncWarp, SyncHalves } Kind;
  bool IsShared;
  unsigned Bytes;
  /// A thread's element is `(Number >> Shift) * Stride + Start`, wrapped.
  unsigned Shift, Stride, Start;
  /// The threads of each block that run it.
  unsigned First, Count;

  bool isGlobalAtomic() const { return Kind == Add && !IsShared; }

  /// Global memory straddles a page of the checker's.
  unsigned getSpan() const { return IsShared ? TileBytes : 8192; }

  unsigned getOffset(unsigned Block, unsigned Thread) const {
    const unsigned Number = IsShared ? Thread : Block * BlockThreads + Thread;
    return ((Number >> Shift) * Stride + Start) * Bytes % getSpan();
  }

  /// It is one line. What a load gives is used.
  std::string getText() const {
    if (Kind == SyncBlock)
      return "bar.sync 0;";
    if (Kind == SyncWarp)
      return "bar.warp.sync -1;";
    if (Kind == SyncHalves)
      return "and.b32 %r0, %t, 16; shl.b32 %r0, 0xFFFF, %r0; bar.warp.sync "
             "%r0;";
    const std::string Space = IsShared ? "shared" : "global",
                      Type = Bytes == 16  ? "v4.u32"
                             : Bytes == 8 ? "v2.u32"
                                          : "u" + std::to_string(8 * Bytes);
    auto List = [&](const std::string &R) {
      return Bytes == 16  ? "{" + R + ", %r5, %r6, %r7}"
             : Bytes == 8 ? "{" + R + ", %r5}"
                          : R;
    };
    const std::string Start = llvm::formatv(
        "shr.u32 %r0, {0}, {1}; mad.lo.u32 %r0, %r0, {2}, {3}; "
        "and.b32 %r0, %r0, {4}; mov.u64 %d0, {5}; "
        "mad.wide.u32 %d0, %r0, {6}, %d0; "
        "sub.u32 %r0, %t, {7}; setp.lt.u32 %q, %r0, {8}; "
        "mov.u32 %r4, 0; mov.u32 %r5, 0; mov.u32 %r6, 0; mov.u32 %r7, 0; @%q ",
        IsShared ? "%t" : "%g", Shift, Stride, this->Start,
        getSpan() / Bytes - 1, IsShared ? "tile" : "%a", Bytes, First, Count);
    if (Kind == Store)
      return Start + "st." + Space + "." + Type + " [%d0], " + List("%g") + ";";
    if (Kind == Add)
      return Start + "red." + Space + ".add.u32 [%d0], 1;";
    return Start + "ld." + Space + "." + Type + " " + List("%r4") +
           ", [%d0]; add.u32 %r4, %r4, %r5; add.u32 %r6, %r6, %r7; "
           "add.u32 %r4, %r4, %r6; mad.wide.u32 %d1, %g, 4, %b; "
           "st.global.u32 [%d1], %r4;";
  }
};

using RandomProgram = std::vector<RandomStatement>;

struct Truth {
  /// Pairs of statements, the earlier first.
  std::set<std::pair<size_t, size_t>> Races;
  bool ReadsUnwritten = false;
};

/// Compares each access with each earlier one.
Truth judge(const RandomProgram &Program) {
  // A barrier orders two threads if it takes in both. The groups nest, so no
  // chain of barriers orders more.
  auto AreOrdered = [&](size_t From, size_t To, unsigned A, unsigned B) {
    if (A / BlockThreads != B / BlockThreads)
      return false;
    const unsigned Distance = A % BlockThreads ^ B % BlockThreads;
    return !Distance ||
           std::any_of(&Program[From], &Program[To], [&](const auto &S) {
             return S.Kind == S.SyncBlock ||
                    (S.Kind == S.SyncWarp && Distance < 32) ||
                    (S.Kind == S.SyncHalves && Distance < 16);
           });
  };
  Truth Found;
  std::vector<std::vector<std::pair<size_t, unsigned>>> Accesses(
      8192 + GridBlocks * TileBytes);
  for (size_t Index = 0; Index < Program.size(); ++Index) {
    const RandomStatement &S = Program[Index];
    for (unsigned G = 0; S.Kind <= S.Add && G < GridBlocks * BlockThreads;
         ++G) {
      const unsigned Block = G / BlockThreads, Thread = G % BlockThreads,
                     At = S.getOffset(Block, Thread) +
                          (S.IsShared ? 8192 + Block * TileBytes : 0);
      for (unsigned Byte = 0; Thread - S.First < S.Count && Byte < S.Bytes;
           ++Byte) {
        bool IsWritten = false;
        for (const auto &[Earlier, Other] : Accesses[At + Byte]) {
          const RandomStatement::KindTy Kind = Program[Earlier].Kind;
          IsWritten |= Kind != S.Load;
          if ((Kind != S.Kind || Kind == S.Store) &&
              !AreOrdered(Earlier, Index, Other, G))
            Found.Races.emplace(Earlier, Index);
        }
        Found.ReadsUnwritten |= S.Kind != S.Store && !IsWritten;
        Accesses[At + Byte].emplace_back(Index, G);
      }
    }
  }
  return Found;
}

RandomStatement makeStatement(std::mt19937 &Random) {
  auto Pick = [&](std::initializer_list<unsigned> Choices) {
    return Choices.begin()[Random() % Choices.size()];
  };
  RandomStatement S = {};
  S.Kind = RandomStatement::KindTy(Pick({0, 0, 0, 0, 1, 1, 1, 2, 3, 3, 4, 5}));
  S.IsShared = Pick({0, 1, 1});
  S.Bytes = S.Kind == S.Add ? 4 : Pick({1, 2, 4, 4, 4, 4, 8, 16});
  S.Shift = Pick({0, 0, 0, 1, 4, 5});
  S.Stride = Pick({1, 1, 1, 2, 0});
  S.Start = Pick({0, 0, 1, 16, 1000});
  S.First = Pick({0, 0, 0, 5, 32});
  S.Count = Pick({72, 72, 32, 16, 1});
  return S;
}

/// A sound program, which then loses a statement or gains one.
RandomProgram makeProgram(unsigned Seed) {
  std::mt19937 Random(Seed);
  RandomProgram Program;
  for (int Try = 0; Try < 40; ++Try) {
    Program.push_back(makeStatement(Random));
    if (const Truth T = judge(Program); !T.Races.empty() || T.ReadsUnwritten)
      Program.pop_back();
  }
  const auto Place = Program.begin() + Random() % Program.size();
  if (Seed % 3 == 0)
    Program.erase(Place);
  else
    Program.insert(Place, makeStatement(Random));
  return Program;
}

/// Each program begins with all the forms, so they are compiled once.
std::string listAllForms(bool WithGlobalAtomics) {
  std::string Text = "setp.lt.u32 %q, %t, 1024; @%q bra start;";
  for (const auto Kind :
       {RandomStatement::Load, RandomStatement::Store, RandomStatement::Add,
        RandomStatement::SyncBlock, RandomStatement::SyncWarp,
        RandomStatement::SyncHalves})
    for (const unsigned Bytes : {1, 2, 4, 8, 16})
      for (const bool IsShared : {false, true})
        if (const RandomStatement S = {Kind, IsShared, Bytes, 0, 0, 0, 0, 0};
            WithGlobalAtomics || !S.isGlobalAtomic())
          Text += S.getText();
  return Text + "start:";
}

/// Running this in the tier `steps` too, where the checker takes no short cuts,
/// compares those with the plain way.
TEST_F(InKernels, FindingsAgreeWithBruteForce) {
  const std::string AllForms = listAllForms(/*WithGlobalAtomics=*/true);
  const Device Dev = open();
  Stream S = must(Dev.createStream());
  const llvm::Regex Lines(
      "^race: .* PTX line ([0-9]+), and .* PTX line ([0-9]+)");
  unsigned Racy = 0, Unwritten = 0;
  constexpr unsigned Count = 150;
  for (unsigned Seed = 0; Seed < Count; ++Seed) {
    const RandomProgram Program = makeProgram(Seed);
    std::string Body = AllForms;
    for (const RandomStatement &Statement : Program)
      Body += '\n' + Statement.getText();
    const std::string Text =
        takeFindings(S.thenLaunch(BlockThreads, GridBlocks, load(Body),
                                  must(Dev.allocateDeviceMemory<char>(8192)),
                                  must(Dev.allocateDeviceMemory<int>(1024))));
    SCOPED_TRACE(Body.substr(AllForms.size()) + '\n' + Text);

    const Truth Wanted = judge(Program);
    bool HasRace = false;
    for (const llvm::StringRef Line : llvm::split(Text, '\n')) {
      llvm::SmallVector<llvm::StringRef, 3> Numbers;
      if (!Lines.match(Line, &Numbers))
        continue;
      HasRace = true;
      const size_t A = std::stoul(Numbers[1].str()) - 7,
                   B = std::stoul(Numbers[2].str()) - 7;
      ASSERT_TRUE(Wanted.Races.count(std::minmax(A, B))) << Line.str();
    }
    ASSERT_EQ(HasRace, !Wanted.Races.empty());
    // What a race reads depends on who wins it.
    if (!HasRace) {
      ASSERT_EQ(Text.find("unwritten: ") != Text.npos, Wanted.ReadsUnwritten);
    }
    Racy += HasRace;
    Unwritten += !HasRace && Wanted.ReadsUnwritten;
  }
  EXPECT_GT(Racy, Count / 8);
  EXPECT_GT(Unwritten, Count / 16);
  EXPECT_LT(Racy + Unwritten, Count * 3 / 4);
}

TEST_F(InKernels, SpeculationAgreesWithRunningInOrder) {
  const std::string AllForms = listAllForms(/*WithGlobalAtomics=*/false);
  unsigned Sound = 0;
  constexpr unsigned Count = 60;
  for (unsigned Seed = 0; Seed < Count; ++Seed) {
    std::string Body;
    for (const RandomStatement &Statement : makeProgram(Seed))
      if (!Statement.isGlobalAtomic())
        Body += '\n' + Statement.getText();
    SCOPED_TRACE(Body);
    // A program that is sound for two blocks may not be for more.
    Sound += runBothWays(AllForms + Body, BlockThreads, GridBlocks + Seed % 4,
                         2048, 1024)
                 .Findings.empty();
  }
  EXPECT_GT(Sound, Count / 8);
  EXPECT_LT(Sound, Count * 7 / 8);
}

} // namespace
} // namespace streamexecutor::conformance
