//===- Solve.cpp - Two processes that solve one problem -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
/// \file
/// Each process has half of a grid, and takes one implicit step of the heat
/// equation on it by Jacobi's method. They swap their edge rows after each
/// sweep, and agree on when to stop. All of that is in a replayed graph, and
/// must give the very bits that one process gets alone.
///
/// NCCL needs every rank to make its calls in one order. An inferred schedule
/// keeps that, since native calls never pass each other.
///
//===----------------------------------------------------------------------===//

#include "NcclKernels.h"
#include "Ranks.h"

using Floats = se::GlobalDeviceMemory<float>;

namespace {

constexpr size_t Side = 512;
constexpr float Tolerance = 1e-4F;

/// Some rows of the grid, with one more row on either side.
class Strip {
public:
  /// With no \p Team, it is the whole grid.
  Strip(const se::Device &Dev, const Ranks *Team)
      : Team(Team), Rows(Team ? Side / 2 : Side),
        FirstRow(Team ? Team->getRank() * Rows : 0),
        Sweep(
            getOrDie(Dev.createKernel<heat::sweep_kernel>(heat::sweep_spec()))),
        S(getOrDie(Dev.createStream())) {}

  /// Returns the strip's own rows.
  std::vector<float> solve() {
    se::Graph Round(se::Schedule::Inferred);
    S.thenFill(Even, 0).thenFill(Odd, 0);
    for (float Latest = 1; Latest > Tolerance;) {
      S.thenReplay(Round, [&](se::Stream &Body) { queueRound(Body); });
      se::dieIfError(S.thenCopyD2H(Change, &Latest, 1).blockHostUntilDone());
    }
    describe(Round);
    std::vector<float> Values(Rows * Side);
    se::dieIfError(
        S.thenCopyD2H(Even.asSlice().slice(Side, Values.size()), Values)
            .blockHostUntilDone());
    return Values;
  }

private:
  void queueRound(se::Stream &Body) const {
    Body.thenFill(Change, 0);
    for (int I = 0; I < 8; ++I) {
      const Floats &New = I % 2 ? Even : Odd, &Old = I % 2 ? Odd : Even;
      Body.thenLaunch(Side, Rows, Sweep, New, Old, Change, FirstRow);
      if (Team)
        swapEdges(Body, New);
    }
    if (Team)
      agreeOnChange(Body);
  }

  void swapEdges(se::Stream &Body, const Floats &Grid) const {
    const bool IsUpper = Team->getRank() == 0;
    const auto Ours = Grid.asSlice().slice(Side * (IsUpper ? Rows : 1), Side),
               Theirs =
                   Grid.asSlice().slice(Side * (IsUpper ? Rows + 1 : 0), Side);
    Body.thenNative(
        {se::reads(Ours), se::writes(Theirs)},
        [&](void *Native) {
          auto *On = static_cast<cudaStream_t>(Native);
          // The end of a group reports the failure of any call in it.
          ncclGroupStart();
          ncclSend(Ours.getAddress(), Side, ncclFloat, Team->getPeer(),
                   Team->get(), On);
          ncclRecv(Theirs.getAddress(), Side, ncclFloat, Team->getPeer(),
                   Team->get(), On);
          return Ranks::check(ncclGroupEnd());
        },
        Version);
  }

  void agreeOnChange(se::Stream &Body) const {
    Body.thenNative(
        {se::writes(Change)},
        [&](void *Native) {
          return Ranks::check(ncclAllReduce(
              Change.getAddress(), Change.getAddress(), 1, ncclFloat, ncclMax,
              Team->get(), static_cast<cudaStream_t>(Native)));
        },
        Version);
  }

  Floats allocate(size_t Count) { return getOrDie(S.allocate<float>(Count)); }

  /// The calls depend only on their memory, so each is captured once.
  static constexpr uint64_t Version = 1;

  const Ranks *const Team;
  const size_t Rows;
  const int FirstRow;
  const heat::sweep_kernel Sweep;
  se::Stream S;
  const Floats Even = allocate((Rows + 2) * Side),
               Odd = allocate((Rows + 2) * Side), Change = allocate(1);
};

} // namespace

int main() {
  Ranks Team;
  const se::Device Dev = Team.connect();
  const std::vector<float> Half = Strip(Dev, &Team).solve(),
                           Whole = Strip(Dev, nullptr).solve();
  const bool IsRight = std::equal(Half.begin(), Half.end(),
                                  &Whole[Team.getRank() * Half.size()]);
  return conclude(Team.finish() && IsRight);
}
