//===- RandomPlans.h - Drawing random bodies --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMPLANS_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMPLANS_H

#include "Conformance/RandomBodies.h"

#include <random>

namespace streamexecutor::conformance::plans {

/// Where an operand lies: in one of the arrays, in the first array by way of a
/// borrowed alias, in the module's variable, or in a slot for scratch memory.
struct Place {
  enum : unsigned {
    ArrayCount = 4,
    Alias = ArrayCount,
    Variable,
    FirstSlot,
    SlotCount = 3
  };
  unsigned Home;
  size_t Offset;
};

struct Action {
  enum KindTy : unsigned {
    Fill,
    Copy,
    Advance,
    Mix,
    Gather,
    MixWithoutConst,
    // Each seed has all of the kinds above, and some of those below.
    MixByAddress,
    MixRaw,
    MixInStruct,
    MixIndirectly,
    MixToVariable,
    MixFromVariable,
    Download,
    Upload,
    Callback,
    /// Empties a slot, and allocates for it again.
    Renew,
    /// Mixes a slot's memory into an array, and drops it.
    Retire,
    /// Sixty launches or more, each of which needs the one before.
    Chain,
    Loop,
    Branch,
    KindCount
  } Kind;
  Place To, From;
  uint32_t Count, Value;
  /// Random bits for whatever else there is to choose.
  uint32_t Choice;
  std::vector<Action> Body;
};

using Plan = std::vector<Action>;

/// Makes and changes plans. It knows nothing of how they are submitted.
class Planner {
public:
  static constexpr unsigned MaxDepth = 3;

  Planner(uint64_t Seed, bool IsLarge)
      : Random(Seed), ArrayWords(size_t(256) << 2 * draw(IsLarge ? 7 : 2)) {
    // An unknown command orders all others, and would hide their missing edges
    // if every body had some.
    for (unsigned K = 0; K < Action::KindCount; ++K) {
      const bool IsCommon = K < Action::MixByAddress;
      if (K == Action::Renew)
        HasScratch = draw(3);
      if (K == Action::Renew || K == Action::Retire)
        Kinds.insert(Kinds.end(), HasScratch ? 3 : 0, Action::KindTy(K));
      else if (IsCommon || !draw(K >= Action::Chain ? 2 : 3))
        Kinds.insert(Kinds.end(), IsCommon ? 2 : 1, Action::KindTy(K));
    }
    HasVariable = !draw(3);
  }

  size_t draw(size_t Choices) { return Random() % Choices; }
  size_t getArrayWords() const { return ArrayWords; }

  Plan drawPlan(size_t Length, unsigned Depth = 0) {
    Plan Made;
    while (Made.size() < Length)
      Made.push_back(drawAction(Depth));
    return Made;
  }

  /// Changes \p P a little, a lot, or not at all.
  void change(Plan &P, unsigned Depth = 0) {
    if (P.empty())
      return P.push_back(drawAction(Depth));
    const auto At = P.begin() + static_cast<ptrdiff_t>(draw(P.size()));
    if (!At->Body.empty() && draw(2))
      return change(At->Body, Depth + 1);
    switch (draw(12)) {
    case 0:
      At->Value = drawValue();
      return;
    case 1:
      At->To = drawPlace();
      return;
    case 2:
      At->From = drawPlace();
      return;
    case 3:
      At->Count = drawCount();
      At->Choice = Random();
      return;
    case 4:
      P.insert(At, drawAction(Depth));
      return;
    case 5:
      P.erase(At);
      return;
    case 6:
      // The same commands, with other aliasing.
      return forEach(P, [&](Action &A) { A.From = drawPlace(); });
    case 7:
      // The same aliasing, with other buffers.
      return forEach(P, [](Action &A) {
        for (Place *Operand : {&A.To, &A.From})
          if (Operand->Home < Place::ArrayCount)
            Operand->Home = (Operand->Home + 1) % Place::ArrayCount;
      });
    case 8:
      return;
    default:
      return forEach(P, [&](Action &A) { A.Value = drawValue(); });
    }
  }

private:
  static void forEach(Plan &P, llvm::function_ref<void(Action &)> Visit) {
    for (Action &A : P) {
      Visit(A);
      forEach(A.Body, Visit);
    }
  }

  /// It leaves room for a chain to count up.
  uint32_t drawValue() { return draw(RandomBodies::FirstWriteBit / 2); }

  /// Ranges mostly meet exactly, and sometimes overlap by a word.
  size_t drawEighths(size_t Choices) {
    const size_t Words = draw(Choices) * ArrayWords / 8;
    return Words + !draw(4);
  }
  uint32_t drawCount() { return draw(8) ? ArrayWords / 8 + drawEighths(7) : 1; }

  Place drawPlace() {
    unsigned Home = draw(Place::Alias + 1);
    if (HasScratch && !draw(3))
      Home = Place::FirstSlot + draw(Place::SlotCount);
    else if (HasVariable && !draw(8))
      Home = Place::Variable;
    return {Home, drawEighths(8)};
  }

  Action drawAction(unsigned Depth) {
    Action A = {Kinds[draw(Kinds.size())],
                drawPlace(),
                drawPlace(),
                drawCount(),
                drawValue(),
                static_cast<uint32_t>(Random()),
                {}};
    if (A.Kind >= Action::Chain && Depth == MaxDepth)
      A.Kind = Action::Mix;
    else if (A.Kind == Action::Chain && Depth)
      A.Kind = Action::Loop;
    if (A.Kind >= Action::Loop)
      A.Body = drawPlan(draw(8), Depth + 1);
    return A;
  }

  std::mt19937_64 Random;
  const size_t ArrayWords;
  /// A kind is listed once for each share that it has of the actions.
  std::vector<Action::KindTy> Kinds;
  bool HasScratch = false, HasVariable = false;
};

} // namespace streamexecutor::conformance::plans

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMPLANS_H
