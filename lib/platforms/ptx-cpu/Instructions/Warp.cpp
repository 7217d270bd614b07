//===- Warp.cpp - Barriers and operations across a warp -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/Instructions/Families.h"

namespace streamexecutor::ptxcpu {

namespace {

/// For each lane, the lanes that it works with. Forms with no .sync have no
/// mask.
Value readMembers(Emitter &E, size_t Index) {
  return E.take(Mod::Sync) ? E.in(Index, U32) & E.spread(E.Mask | E.Guests)
                           : E.spread(E.Mask);
}

/// What each lane brings: this instruction's operand, or for a guest that of
/// its own.
Value readOffers(Emitter &E, ptx::Type T) {
  const Value Own = E.in(1, T);
  if (E.Guests.isConstant())
    return Own;
  return E.branch(
      E.Guests == 0, [&] { return Values{Own}; },
      [&] {
        const Value Offers = E.callOut(callouts::getOffers, {}, 1)[0];
        return Values{
            Own.unless(E.toPredicates(E.Guests), Offers.resize(Own.getBits()))};
      })[0];
}

void lowerShuffle(Emitter &E) {
  const int Mode = E.takeOneOf({Mod::Up, Mod::Down, Mod::Bfly, Mod::Idx});
  if (Mode < 0)
    return E.fail("expected .up, .down, .bfly or .idx");
  readMembers(E, 4);
  const Value A = readOffers(E, U32), Lane = E.getLane(),
              Distance = E.in(2) & 31, Segment = (E.in(3) >> 8) & 31;
  const Value Bound = (Lane & Segment) | (E.in(3) & 31 & ~Segment);
  const Value Wanted[] = {Lane - Distance, Lane + Distance, Lane ^ Distance,
                          (Lane & Segment) | (Distance & ~Segment)};
  const Value IsValid =
      Mode == 0 ? ~Wanted[0].slt(Bound) : Wanted[Mode] <= Bound;
  llvm::Value *From = IsValid.select(Wanted[Mode], Lane);
  E.outPair(
      llvm::isa<llvm::ConstantDataVector, llvm::ConstantAggregateZero>(From)
          ? E.wrap(E.B.CreateShuffleVector(A, A, From))
          : E.callOut(callouts::shuffle, {A, E.wrap(From)}, 1)[0].resize(32),
      IsValid);
}

void lowerVote(Emitter &E) {
  const int Mode = E.takeOneOf({Mod::All, Mod::Any, Mod::Uni, Mod::Ballot});
  if (Mode < 0)
    return E.fail("expected .all, .any, .uni or .ballot");
  E.outAgreed([&] {
    const Value Members = readMembers(E, 2),
                Ayes = E.spread(E.toBits(readOffers(E, Pred))) & Members;
    const Value Outcomes[] = {Ayes == Members, Ayes != 0,
                              (Ayes == Members) | (Ayes == 0), Ayes};
    return Outcomes[Mode];
  });
}

/// Folds, for each lane, its members' values with Combine(Total, Own, Other,
/// OtherLane).
template <typename F>
void foldMembers(Lanes &L, bool StartsWithOwn, F Combine) {
  uint64_t Totals[WarpSize] = {};
  L.forEachActive([&](unsigned I) {
    Totals[I] = StartsWithOwn ? L.Values[0][I] : 0;
    for (uint64_t Rest = L.Values[1][I] & ~(uint64_t(StartsWithOwn) << I); Rest;
         Rest &= Rest - 1)
      Totals[I] =
          Combine(Totals[I], L.Values[0][I], L.Values[0][__builtin_ctzll(Rest)],
                  __builtin_ctzll(Rest));
  });
  std::copy_n(Totals, WarpSize, L.Values[0]);
}

void lowerMatch(Emitter &E) {
  const Value Members = readMembers(E, 2),
              Equal = E.callOut(callouts::match,
                                {readOffers(E, E.type()), Members}, 1)[0]
                          .resize(32);
  E.takeOneOf({Mod::Any, Mod::All}) == 1
      ? E.outPair(Equal.unless(Equal != Members, 0), Equal == Members)
      : E.out(Equal);
}

void lowerReduce(Emitter &E) {
  const int How =
      E.takeOneOf({Mod::Add, Mod::Min, Mod::Max, Mod::And, Mod::Or, Mod::Xor});
  if (How < 0)
    return E.fail("expected an operation");
  E.out(E.callOut(callouts::reduce,
                  {readOffers(E, U32).resize(64, E.type().isSigned()),
                   readMembers(E, 2)},
                  1, How)[0]
            .resize(32));
}

void lowerElect(Emitter &E) {
  const Value Leader =
      readMembers(E, 1).call(llvm::Intrinsic::cttz, {E.B.getFalse()});
  E.outPair(Leader, Leader == E.getLane());
}

void lowerOffer(Emitter &E) {
  Values Inputs = {E.in(0, U32)};
  if (E.countOperands() > 1)
    Inputs.push_back(E.in(1));
  E.callOut(callouts::offer, Inputs, 0, E.take(Mod::Warp));
}

/// Where every barrier is barrier 0 of the whole block, the pause itself says
/// all.
void lowerArrive(Emitter &E) {
  const bool Reduces = E.take(Mod::Red), Waits = !E.take(Mod::Arrive);
  E.ignore({Mod::Cta, Mod::Sync, Mod::Aligned, Mod::Popc, Mod::And, Mod::Or});
  const Value Id = E.in(0, U32);
  const bool HasCount = E.countOperands() > (Reduces ? 2 : 1);
  const Value Count = HasCount ? E.in(1, U32) : Id.like(0),
              Vote = Reduces ? E.in(1 + HasCount, Pred) : Id.like(0);
  if (!E.P.HasNamedBarriers)
    return;
  E.callOut(callouts::arrive, {Id, Count, Vote}, 0, Waits);
  E.returnIfFailed();
}

/// A warp does its part of a `wgmma` as it issues it, so there is nothing to
/// wait for but the other warps. One thread may release the operands for all.
template <bool HasCount> void lowerWarpgroupMeeting(Emitter &E) {
  E.ignore({Mod::Sync, Mod::Aligned});
  if (HasCount && E.operand(0).Kind != Operand::Integer)
    E.fail("expected a constant number of groups");
  E.callOut(callouts::meetWarpgroup, {}, 0);
}

void lowerReduced(Emitter &E) {
  E.ignore({Mod::Cta, Mod::Red, Mod::Aligned});
  const Values Tally = E.callOut(callouts::getTally, {}, 2);
  const int How = E.takeOneOf({Mod::Popc, Mod::And, Mod::Or});
  E.out(How == 0   ? Tally[0].resize(32)
        : How == 1 ? Tally[0] == Tally[1]
                   : Tally[0] != 0);
}

} // namespace

/// The values have been extended to 64 bits, so that all compare as signed.
void callouts::reduce(Lanes &L) {
  foldMembers(L, true, [&](int64_t Total, uint64_t, int64_t Other, int) {
    const int64_t Results[] = {Total + Other,          std::min(Total, Other),
                               std::max(Total, Other), Total & Other,
                               Total | Other,          Total ^ Other};
    return Results[L.Option];
  });
}

void callouts::match(Lanes &L) {
  foldMembers(L, false,
              [](uint64_t Total, uint64_t Own, uint64_t Other, int Lane) {
                return Total | uint64_t(Own == Other) << Lane;
              });
}

void callouts::shuffle(Lanes &L) {
  uint64_t Old[WarpSize];
  std::copy_n(L.Values[0], WarpSize, Old);
  for (unsigned I = 0; I < WarpSize; ++I)
    L.Values[0][I] = Old[L.Values[1][I] % WarpSize];
}

llvm::ArrayRef<Opcode> getWarpOpcodes() {
  constexpr unsigned Collective = Opcode::Collective;
  static constexpr Opcode Table[] = {
      {"shfl", "b32", Collective, lowerShuffle},
      {"vote", "pred b32", Collective | Opcode::Agrees, lowerVote},
      {"match", "b32 b64", Collective, lowerMatch},
      {"redux", "u32 s32 b32", Collective, lowerReduce},
      {"elect", "", Collective, lowerElect},
      {"activemask", "b32", Collective | Opcode::Agrees,
       [](Emitter &E) { E.out(E.Mask); }},
      {"wgmma.fence", "", Opcode::NoResult | Opcode::Meets,
       lowerWarpgroupMeeting<false>},
      {"wgmma.commit_group", "", Opcode::NoResult | Opcode::Inert,
       lowerNothing},
      {"wgmma.wait_group", "", Opcode::NoResult | Opcode::Meets,
       lowerWarpgroupMeeting<true>},
      // These stand for the forms of bar and barrier.
      {"%syncwarp", "", Collective | Opcode::NoResult,
       [](Emitter &E) { E.take(Mod::Warp), readMembers(E, 0); }},
      {"%arrive", "", Opcode::NoResult, lowerArrive},
      {"%reduced", "", 0, lowerReduced},
      {"%offer", "", Opcode::NoResult, lowerOffer},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
