//===- Strips.cpp - Runs of instructions, fused ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Strips.h"
#include "platforms/ptx-cpu/CodeGen/RowEmitter.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace streamexecutor::ptxcpu {

/// This bounds the time that LLVM takes for one instruction.
constexpr size_t MaxStripLength = 6000;

static bool isFusible(const Instruction &I, bool IsChecked) {
  return I.Meaning->is(Opcode::Inert) ||
         (RowEmitter::isSliceable(I, IsChecked) &&
          !I.Meaning->is(Opcode::Stores) && !I.isStrong());
}

StripPlan::StripPlan(const Program &P, const RowLayout &Rows,
                     const Liveness &Live, unsigned BlockIndex, bool IsFull,
                     bool IsChecked, llvm::ArrayRef<AddressPattern> Patterns)
    : P(P), Rows(Rows), Instructions(P.Blocks[BlockIndex].Instructions),
      IsFull(IsFull), IsChecked(IsChecked), Patterns(Patterns) {
  IndexSet Needed = Live.getLiveOut(P.Blocks[BlockIndex]);
  for (size_t End = Instructions.size(), Begin = End; End; End = Begin) {
    while (Begin && End - Begin < MaxStripLength &&
           isFusible(Instructions[Begin - 1], IsChecked))
      --Begin;
    // Alone, only a warp's operation gains much from knowing its constants.
    const Opcode &Last = *Instructions[End - 1].Meaning;
    const bool IsWorthIt =
        End - Begin > 1 || (!Last.Decode && Last.is(Opcode::Collective));
    Begin = std::min(Begin, End - 1);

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

/// Treats a strip as a graph of values, and computes a few of its results at a
/// time. A GPU's compiler orders instructions for hundreds of registers, and
/// the processor has sixteen or so.
class StripEmitter final : public RowEmitter {
public:
  StripEmitter(const StripPlan &Plan, llvm::Module &M, size_t Number)
      : RowEmitter(Plan.P, M, Number,
                   isFusible(Plan.Instructions[Plan.Strips[Number].Begin],
                             Plan.IsChecked),
                   Plan.IsFull, Plan.IsChecked),
        Rows(Plan.Rows) {
    buildGraph(Plan, Plan.Strips[Number]);
    emitGuard();
    forEachSlice([&] { emitResults(); });
  }

private:
  /// Results that are computed together. So many chains of arithmetic keep the
  /// processor busy, and leave it registers for their operands.
  static constexpr size_t GroupSize = 8;
  static constexpr unsigned None = UINT_MAX;

  /// What a register holds on entry, or from one instruction on.
  struct Version {
    unsigned Register, Maker = None;
    llvm::Value *Made = nullptr;
  };

  struct Node {
    const Instruction *Source;
    llvm::ArrayRef<int64_t> Pattern;
    /// The versions of its Uses and of its Defs.
    llvm::SmallVector<unsigned, 4> Uses, Defs;
    /// Whether it depends on a load or a clock, and so cannot be foreseen.
    bool FollowsLoad = false;
    bool IsScheduled = false, IsEmitted = false;
  };

  static bool isLoad(const Node &N) {
    return N.Source->Meaning->is(Opcode::Loads) && !N.Uses.empty();
  }

  void buildGraph(const StripPlan &Plan, const StripPlan::Strip &S) {
    llvm::DenseMap<unsigned, unsigned> Latest;
    for (size_t Index = S.Begin; Index < S.End; ++Index) {
      Node N = {&Plan.Instructions[Index], {}, {}, {}};
      for (const Operand &O : N.Source->Operands)
        O.forEachLeaf([&](const Operand &Leaf) {
          N.FollowsLoad |=
              Leaf.Source && Leaf.Source->Kind == SpecialRegister::Changing;
        });
      for (const unsigned R : N.Source->Uses) {
        const auto [Found, IsNew] = Latest.try_emplace(R, Versions.size());
        if (IsNew) {
          InputAt[Rows.getOffset(R)] = Versions.size();
          Versions.push_back({R});
        }
        N.Uses.push_back(Found->second);
        if (const unsigned Maker = Versions[Found->second].Maker; Maker != None)
          N.FollowsLoad |= Nodes[Maker].FollowsLoad || isLoad(Nodes[Maker]);
      }
      for (const unsigned R : N.Source->Defs) {
        N.Defs.push_back(Latest[R] = Versions.size());
        Versions.push_back({R, unsigned(Nodes.size())});
      }
      if (!Plan.Patterns.empty() && isLoad(N) && !N.FollowsLoad)
        N.Pattern = Plan.Patterns[Index];
      Nodes.push_back(std::move(N));
    }
    for (const unsigned R : S.Results)
      Results.push_back(Latest[R]);
    llvm::sort(Results);
  }

  /// Emits all that \p Wanted depend on and that has not been emitted yet.
  void compute(llvm::ArrayRef<unsigned> Wanted) {
    std::vector<unsigned> Order;
    auto Schedule = [&](unsigned V) {
      const unsigned Maker = Versions[V].Maker;
      if (Maker != None && !std::exchange(Nodes[Maker].IsScheduled, true))
        Order.push_back(Maker);
    };
    llvm::for_each(Wanted, Schedule);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t I = 0; I < Order.size(); ++I)
      llvm::for_each(Nodes[Order[I]].Uses, Schedule);
    llvm::sort(Order);
    // A load is put off until it is used.
    for (const unsigned Index : Order)
      if (!isLoad(Nodes[Index]) || Nodes[Index].FollowsLoad)
        emitNode(Nodes[Index]);
    for (const unsigned V : Wanted)
      emitMaker(V);
  }

  void emitMaker(unsigned V) {
    if (Versions[V].Maker != None)
      emitNode(Nodes[Versions[V].Maker]);
  }

  void emitNode(Node &N) {
    if (std::exchange(N.IsEmitted, true))
      return;
    for (const unsigned V : N.Uses)
      emitMaker(V);
    Emitting = &N;
    emit(*N.Source);
  }

  Value getValue(unsigned V) {
    const Version &Held = Versions[V];
    return Held.Made ? wrap(Held.Made)
                     : loadRow(scalar(Rows.getOffset(Held.Register)),
                               P.RegisterBits[Held.Register]);
  }

  /// Declines unless each address that has a pattern fits it.
  void emitGuard() {
    llvm::AllocaInst *Misfits = allocate(B.getIntNTy(Width));
    B.CreateStore(scalar(0, Width), Misfits);
    if (llvm::all_of(Nodes, [](const Node &N) { return N.Pattern.empty(); }))
      return;
    forEachSlice([&] {
      Value Found = wrap(B.CreateLoad(B.getIntNTy(Width), Misfits));
      llvm::DenseSet<std::pair<unsigned, llvm::ArrayRef<int64_t>>> Checked;
      for (const Node &N : Nodes) {
        if (N.Pattern.empty() || !Checked.insert({N.Uses[0], N.Pattern}).second)
          continue;
        compute(N.Uses[0]);
        const Value Base = getValue(N.Uses[0]),
                    First = wrap(B.CreateExtractElement(Base, uint64_t(0))),
                    Distances = wrap(llvm::ConstantDataVector::get(
                        B.getContext(),
                        std::vector<uint64_t>(N.Pattern.begin(),
                                              N.Pattern.end())));
        Found = Found | toBits(Base - spread(First) !=
                               Distances.resize(Base.getBits()));
      }
      B.CreateStore(Found, Misfits);
    });
    returnUnless(wrap(B.CreateLoad(B.getIntNTy(Width), Misfits)) == 0);
    for (Node &N : Nodes)
      N.IsScheduled = N.IsEmitted = false;
    for (Version &V : Versions)
      V.Made = nullptr;
  }

  void emitResults() {
    if (Nodes[0].Source->Meaning->is(Opcode::Collective))
      emitNode(Nodes[0]);
    for (llvm::ArrayRef<unsigned> Rest = Results; !Rest.empty();) {
      const llvm::ArrayRef<unsigned> Group = Rest.take_front(GroupSize);
      Rest = Rest.drop_front(Group.size());
      compute(Group);
      for (const unsigned V : Group) {
        const uint32_t Offset = Rows.getOffset(Versions[V].Register);
        // What the row held may still be needed.
        if (const auto Input = InputAt.find(Offset); Input != InputAt.end())
          Versions[Input->second].Made = getValue(Input->second);
        storeRow(scalar(Offset),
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
    for (const unsigned V : Emitting->Defs)
      if (Versions[V].Register == O.Index)
        Versions[V].Made = New;
  }

  bool isLoose(unsigned V) const {
    if (Versions[V].Maker == None)
      return false;
    const Instruction &I = *Nodes[Versions[V].Maker].Source;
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

  const RowLayout &Rows;
  std::vector<Node> Nodes;
  std::vector<Version> Versions;
  std::vector<unsigned> Results;
  /// The version that each row holds on entry, if it is read.
  llvm::DenseMap<uint32_t, unsigned> InputAt;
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
      appendNumbers(Key, I.Origin, Pattern.size());
      for (const int64_t Distance : Pattern)
        appendNumbers(Key, Distance);
    }
  }
  return {Key, [this](llvm::Module &M) -> Error {
            for (size_t Number = 0; Number < Strips.size(); ++Number)
              if (Error E = StripEmitter(*this, M, Number).finish())
                return E;
            return Error::success();
          }};
}

} // namespace streamexecutor::ptxcpu
