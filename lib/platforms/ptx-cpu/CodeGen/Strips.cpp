//===- Strips.cpp - Runs of instructions, fused ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Strips.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/CodeGen/RowEmitter.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <numeric>

namespace streamexecutor::ptxcpu {

/// This bounds the time that LLVM takes for one instruction.
constexpr size_t MaxStripLength = 6000;

static bool isFusible(const Instruction &I, bool IsChecked) {
  return I.Meaning->is(Opcode::Inert) ||
         (RowEmitter::isSliceable(I, IsChecked) && !I.isStrong());
}

/// Generic if it may touch several. A function's parameters are local memory.
static ptx::Space findSpace(const Instruction &I) {
  for (const Mod M : I.Modifiers)
    if (getSpace(M) != ptx::Space::Generic)
      return M == Mod::Param ? ptx::Space::Local : getSpace(M);
  return ptx::Space::Generic;
}

/// Whether \p I may be in a strip that ends with \p Last.
static bool mayPrecede(const Instruction &I, const Instruction &Last) {
  if (!I.Meaning->is(Opcode::Loads) || !Last.Meaning->is(Opcode::Stores))
    return !I.Meaning->is(Opcode::Stores);
  const ptx::Space From = findSpace(I), To = findSpace(Last);
  return From != To && From != ptx::Space::Generic && To != ptx::Space::Generic;
}

StripPlan::StripPlan(const Program &P, const RowLayout &Rows,
                     const Liveness &Live, unsigned BlockIndex, bool IsFull,
                     bool IsChecked, llvm::ArrayRef<AddressPattern> Patterns,
                     llvm::ArrayRef<uint32_t> Guards)
    : P(P), Rows(Rows), Instructions(P.Blocks[BlockIndex].Instructions),
      IsFull(IsFull), IsChecked(IsChecked), Patterns(Patterns), Guards(Guards) {
  IndexSet Needed = Live.getLiveOut(P.Blocks[BlockIndex]);
  for (size_t End = Instructions.size(), Begin = End; End; End = Begin) {
    const Instruction &Last = Instructions[--Begin];
    const bool Stays = Guards[Begin] == InNoStrip,
               IsSliced = !Stays && isFusible(Last, IsChecked);
    // Guards come before all loads, so what they look at cannot come from one.
    IndexSet Guarded;
    auto MayJoin = [&](size_t Index) {
      const Instruction &I = Instructions[Index];
      const bool IsNeeded =
          llvm::any_of(I.Defs, [&](unsigned R) { return Guarded.test(R); });
      if (Guards[Index] == InNoStrip ||
          (IsNeeded && I.Meaning->is(Opcode::Loads)))
        return false;
      if (IsNeeded || Guards[Index] != Unguarded)
        Liveness::stepBack(I, Guarded);
      return true;
    };
    MayJoin(Begin);
    while (IsSliced && Begin && End - Begin < MaxStripLength &&
           isFusible(Instructions[Begin - 1], IsChecked) &&
           mayPrecede(Instructions[Begin - 1], Last) && MayJoin(Begin - 1))
      --Begin;
    // Even alone, an access gains from its pattern, and a shuffle from knowing
    // its constants.
    const Opcode &Meaning = *Last.Meaning;
    const bool IsWorthIt =
        IsSliced
            ? End - Begin > 1 || Meaning.is(Opcode::Loads | Opcode::Stores)
            : !Stays && !Meaning.Decode && Meaning.is(Opcode::Collective) &&
                  !Meaning.is(Opcode::NoResult);

    IndexSet Written;
    for (const Instruction &I : Instructions.slice(Begin, End - Begin))
      for (const unsigned R : I.Defs)
        Written.set(R);
    if (IsWorthIt) {
      Strips.push_back({Begin, End, {}});
      for (const unsigned R : Written &Needed)
        Strips.back().Results.push_back(R);
    }
    for (size_t Index = End; Index-- > Begin;)
      Liveness::stepBack(Instructions[Index], Needed);
  }
  std::reverse(Strips.begin(), Strips.end());
}

/// Computes a few of a strip's results at a time. A GPU's compiler orders
/// instructions for hundreds of registers, and the processor has sixteen or so.
class StripEmitter final : public RowEmitter {
public:
  StripEmitter(const StripPlan &Plan, const StripPlan::Strip &S,
               llvm::Module &M, size_t Number)
      : RowEmitter(Plan.P, M, Number,
                   isFusible(Plan.Instructions[S.Begin], Plan.IsChecked),
                   Plan.IsFull, Plan.IsChecked),
        Plan(Plan), FirstPosition(S.Begin), Rows(Plan.Rows),
        Graph(Plan.Instructions.slice(S.Begin, S.End - S.Begin),
              Plan.Patterns.drop_front(Plan.Patterns.empty() ? 0 : S.Begin),
              S.Results) {
    if (llvm::any_of(Graph.Nodes,
                     [](const Node &N) { return !N.Pattern.empty(); }))
      emitGuard();
    forEachSlice([&] { emitResults(); });
  }

private:
  using Node = ValueGraph::Node;

  /// Results that are computed together. So many chains of arithmetic keep the
  /// processor busy, and leave it registers for their operands.
  static constexpr size_t GroupSize = 8;

  void startAfresh() {
    IsScheduled.assign(Graph.Nodes.size(), false);
    IsEmitted = IsScheduled;
    Made.assign(Graph.Versions.size(), nullptr);
  }

  /// Emits all that \p Wanted depend on and that has not been emitted yet.
  void compute(llvm::ArrayRef<unsigned> Wanted) {
    std::vector<unsigned> Order;
    auto Schedule = [&](unsigned V) {
      const unsigned Maker = Graph.Versions[V].Maker;
      if (Maker == ValueGraph::None || IsScheduled[Maker])
        return;
      IsScheduled[Maker] = true;
      Order.push_back(Maker);
    };
    llvm::for_each(Wanted, Schedule);
    for (size_t I = 0; I < Order.size(); ++I)
      llvm::for_each(Graph.Nodes[Order[I]].Uses, Schedule);
    llvm::sort(Order);
    // A load is put off until it is used.
    for (const unsigned Index : Order)
      if (!Graph.Nodes[Index].isLoad() || Graph.Nodes[Index].FollowsLoad)
        emitNode(Index);
    for (const unsigned V : Wanted)
      emitNode(Graph.Versions[V].Maker);
  }

  void emitNode(unsigned Index) {
    if (Index == ValueGraph::None || IsEmitted[Index])
      return;
    IsEmitted[Index] = true;
    for (const unsigned V : Graph.Nodes[Index].Uses)
      emitNode(Graph.Versions[V].Maker);
    Emitting = &Graph.Nodes[Index];
    emit(*Emitting->Source);
  }

  uint32_t getOffset(unsigned V) const {
    return Rows.getOffset(Graph.Versions[V].Register);
  }

  Value getValue(unsigned V) {
    return Made[V] ? wrap(Made[V])
                   : loadRow(scalar(getOffset(V)),
                             P.RegisterBits[Graph.Versions[V].Register]);
  }

  /// The lanes whose address does not fit the pattern of \p Access.
  Value findMisfits(const Node &Access) {
    compute(Access.Uses[0]);
    const Value Base = getValue(Access.Uses[0]),
                First = wrap(B.CreateExtractElement(Base, uint64_t(0))),
                Distances = wrap(llvm::ConstantDataVector::get(
                    B.getContext(),
                    std::vector<uint64_t>(Access.Pattern.begin(),
                                          Access.Pattern.end())));
    return toBits(Base - spread(First) != Distances.resize(Base.getBits()));
  }

  /// Whether a load that fits its pattern is misaligned or leaves its window.
  Value leavesWindow(const Node &Load, uint32_t Number) {
    assert(!Load.Pattern.empty() && "only a pattern tells where all lanes are");
    const Instruction &I = *Load.Source;
    const uint64_t Bytes =
        I.Types[0].getBytes() * I.Operands[0].getElements().size();
    const Value Base = wrap(B.CreateExtractElement(getValue(Load.Uses[0]),
                                                   uint64_t(0))),
                First = (findSpace(I) == ptx::Space::Shared
                             ? SE_FIELD(*this, Shared) +
                                   Base.resize(32).resize(64, /*IsSigned=*/true)
                             : Base.resize(64)) +
                        I.Operands[1].Bits,
                Window =
                    SE_FIELD(*this, Windows) + Number * sizeof(AccessWindow),
                Begin = load(B.getInt64Ty(),
                             Window + offsetof(AccessWindow, Begin)),
                End =
                    load(B.getInt64Ty(), Window + offsetof(AccessWindow, End));
    const auto [Least, Most] =
        std::minmax_element(Load.Pattern.begin(), Load.Pattern.end());
    const int64_t AllBits = std::accumulate(
        Load.Pattern.begin(), Load.Pattern.end(), int64_t(0), std::bit_or<>());
    // The first test rules out a sum that wraps.
    return (First >= End) | (First + *Least).slt(Begin) |
           (First + (*Most + Bytes) > End) |
           (((First | AllBits) & (Bytes - 1)) != 0);
  }

  /// Declines unless each address that has a pattern fits it, and its window.
  void emitGuard() {
    llvm::AllocaInst *Misfits = allocate(B.getIntNTy(Width));
    auto GetMisfits = [&] {
      return wrap(B.CreateLoad(B.getIntNTy(Width), Misfits));
    };
    B.CreateStore(scalar(0, Width), Misfits);
    startAfresh();
    forEachSlice([&] {
      llvm::DenseSet<std::pair<unsigned, llvm::ArrayRef<int64_t>>> Checked;
      for (const Node &N : Graph.Nodes)
        if (!N.Pattern.empty() &&
            Checked.insert({N.Uses[0], N.Pattern}).second) {
          const Value Found = findMisfits(N);
          B.CreateStore(GetMisfits() | Found, Misfits);
        }
      // A load that was combined with others has their window, and their bytes.
      for (size_t Index = 0; Index < Graph.Nodes.size(); ++Index)
        if (const uint32_t Guard = Plan.Guards[FirstPosition + Index];
            Guard != StripPlan::Unguarded &&
            !Graph.Nodes[Index].Pattern.empty()) {
          const Value Leaves = leavesWindow(Graph.Nodes[Index], Guard);
          B.CreateStore(GetMisfits() | Leaves.resize(Width), Misfits);
        }
    });
    returnUnless(GetMisfits() == 0);
  }

  void emitResults() {
    startAfresh();
    llvm::DenseMap<uint32_t, unsigned> InputAt;
    for (unsigned V = 0; V < Graph.Versions.size(); ++V)
      if (Graph.Versions[V].Maker == ValueGraph::None)
        InputAt[getOffset(V)] = V;
    if (const Node &Last = Graph.Nodes.back();
        Last.Source->Meaning->is(Opcode::Stores)) {
      compute(Last.Uses);
      emitNode(Graph.Nodes.size() - 1);
    }
    for (llvm::ArrayRef<unsigned> Rest = Graph.Results; !Rest.empty();) {
      const llvm::ArrayRef<unsigned> Group = Rest.take_front(GroupSize);
      Rest = Rest.drop_front(Group.size());
      compute(Group);
      for (const unsigned V : Group) {
        // What the row held may still be needed.
        if (const auto Input = InputAt.find(getOffset(V));
            Input != InputAt.end())
          Made[Input->second] = getValue(Input->second);
        storeRow(scalar(getOffset(V)),
                 isLoose(V) ? canonicalize(getValue(V)) : getValue(V));
      }
    }
  }

  unsigned findUse(unsigned Register) const {
    return Emitting
        ->Uses[llvm::find(Current->Uses, Register) - Current->Uses.begin()];
  }

  Value loadRegister(const Operand &O) override {
    const Value Slice = getValue(findUse(O.Index));
    return IsScalar ? wrap(B.CreateExtractElement(Slice, uint64_t(0))) : Slice;
  }
  void storeRegister(const Operand &O, Value New) override {
    for (size_t I = 0; I < Current->Defs.size(); ++I)
      if (Current->Defs[I] == O.Index)
        Made[Emitting->Defs[I]] = New;
  }

  bool isLoose(unsigned V) const {
    if (Graph.Versions[V].Maker == ValueGraph::None)
      return false;
    const Instruction &I = *Graph.Nodes[Graph.Versions[V].Maker].Source;
    return I.Meaning->is(Opcode::Arithmetic) && I.Types[0] == F32 &&
           I.Operands[0].Width == 32;
  }
  bool holdsLoose(unsigned Register) const override {
    return isLoose(findUse(Register));
  }
  bool takesLoose(unsigned) const override {
    return isLoose(Emitting->Defs[0]);
  }
  llvm::ArrayRef<int64_t> getAddressPattern() const override {
    return Emitting->Pattern;
  }

  Value findStep(Value Address) override {
    const Value At = locateRow(
                         scalar(RowLayout::getHistoryOffset(Current->Origin))) +
                     FirstLane / Width * sizeof(uint64_t),
                Last = load(B.getInt64Ty(), At);
    store(Address, At);
    return Address - Last;
  }

  const StripPlan &Plan;
  /// That of the first node, among the block's instructions.
  const size_t FirstPosition;
  const RowLayout &Rows;
  const ValueGraph Graph;
  /// For each node.
  std::vector<bool> IsScheduled, IsEmitted;
  /// For each version. One that has none is in its row.
  std::vector<llvm::Value *> Made;
  const Node *Emitting = nullptr;
};

CodeUnit StripPlan::makeUnit() const {
  std::string Key = {'S', char(IsFull), char(IsChecked)};
  P.describeLayout(Key);
  for (const Strip &S : Strips) {
    appendNumbers(Key, S.End - S.Begin, S.Results.size());
    for (const unsigned R : S.Results)
      appendNumbers(Key, R);
    for (size_t Index = S.Begin; Index < S.End; ++Index) {
      const Instruction &I = Instructions[Index];
      I.describe(Key);
      for (const unsigned R : llvm::concat<const unsigned>(I.Defs, I.Uses))
        appendNumbers(Key, Rows.getOffset(R));
      const llvm::ArrayRef<int64_t> Pattern =
          Patterns.empty() ? llvm::ArrayRef<int64_t>() : Patterns[Index];
      appendNumbers(Key, I.Origin, Guards[Index], Pattern.size());
      for (const int64_t Distance : Pattern)
        appendNumbers(Key, Distance);
    }
  }
  return {Key, [this](llvm::Module &M) -> Error {
            for (size_t Number = 0; Number < Strips.size(); ++Number)
              if (Error E =
                      StripEmitter(*this, Strips[Number], M, Number).finish())
                return E;
            return Error::success();
          }};
}

} // namespace streamexecutor::ptxcpu
