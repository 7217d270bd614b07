//===- RandomBodies.cpp - Seeded bodies for replay ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/RandomBodies.h"
#include "Conformance/RandomKernels.h"
#include "Conformance/RandomPlans.h"

#include <array>

namespace streamexecutor::conformance {

using namespace plans;
using WordSlice = GlobalDeviceMemorySlice<uint32_t>;

class RandomBodies::Runner {
public:
  Runner(const RandomBodies &Owner, const Code &K, uint64_t Seed,
         Submission How)
      : Dev(Owner.Dev), K(K), How(How),
        IsPortable(Owner.Set == KernelSet::Portable),
        OffsetStep(Dev.supports(Capability::FlatAddresses) ? 1 : 128),
        Plans(Seed, Owner.IsLarge), Digest(allocate(Plans.getArrayWords())),
        Table(must(Dev.allocateDeviceMemory<uint64_t>(Place::ArrayCount))),
        Pinned(must(Dev.allocateHostMemory<uint32_t>(PinnedWords))),
        S(must(Dev.createStream())) {
    for (unsigned I = 0; I < Place::ArrayCount; ++I)
      setArray(I, upload(Dev, makeSequence<uint32_t>(Plans.getArrayWords(),
                                                     I << 24)));
    for (WordSlice &Flag : Flags)
      Flag = allocate(1);
    std::iota(Pinned.getPointer(), Pinned.getPointer() + PinnedWords, 1);
    S.thenFill(Digest, 0).thenFill(K.Variable, 1);

    const Schedule Order = How.Order.value_or(Schedule::InOrder);
    Bodies[0].G = Graph(Order);
    Bodies[1].G = Plans.draw(2) ? Graph(Order, Bodies[0].G) : Graph(Order);
    for (Replayed &B : Bodies)
      B.Latest = B.Saved = Plans.drawPlan(4 + Plans.draw(20));
  }

  /// Calls a body, and does some of what may come between two calls. Nothing
  /// here waits for the device, except to read the reference's flags.
  void advance() {
    Replayed &B = Bodies[!Plans.draw(4)];
    if (Plans.draw(8))
      Plans.change(B.Latest);
    else
      std::swap(B.Latest, B.Saved);
    call(B, /*WithBody=*/true);

    while (!Plans.draw(3))
      if (Replayed &Again = Bodies[!Plans.draw(4)]; Again.CanRepeat)
        call(Again, /*WithBody=*/false);
    if (!Plans.draw(3))
      issue(S, Plans.drawPlan(3, Planner::MaxDepth));
    // A later fill might wipe out a wrong value.
    if (Plans.draw(3))
      for (const WordSlice &Array : Arrays)
        mix(S, Digest, Array);
    if (!Plans.draw(10))
      moveArray(Plans.draw(Place::ArrayCount));
  }

  Outcome finish() {
    must(S.blockHostUntilDone());
    Result.Values = download(Dev, Digest);
    for (const WordSlice &Array : Arrays)
      llvm::append_range(Result.Values, download(Dev, Array));
    llvm::append_range(Result.Values, download(Dev, K.Variable));
    Result.Values.insert(Result.Values.end(), Pinned.getPointer(),
                         Pinned.getPointer() + PinnedWords);
    return std::move(Result);
  }

private:
  static constexpr size_t PinnedWords = 32;
  using Slots = std::array<WordSlice, Place::SlotCount>;

  struct Replayed {
    Graph G;
    /// The second is for going back to a shape that the graph had before.
    Plan Latest, Saved;
    bool CanRepeat = false;
  };

  struct Operand {
    unsigned Home;
    size_t Offset;
    WordSlice Range;
  };

  WordSlice allocate(size_t Count) const {
    return must(Dev.allocateDeviceMemory<uint32_t>(Count));
  }

  void setArray(unsigned Index, const WordSlice &Array) {
    Arrays[Index] = Array;
    if (!IsPortable)
      S.thenFill(Table.asSlice().slice(Index, 1),
                 reinterpret_cast<uintptr_t>(Array.getAddress()));
    if (Index)
      return;
    // Not every platform can borrow.
    Alias = Array;
    if (auto Borrowed = Dev.borrowMemory(Array.getAddress(),
                                         Array.getElementCount(), [Array] {}))
      Alias = *Borrowed;
    else
      consumeError(Borrowed.takeError());
  }

  void moveArray(unsigned Index) {
    const WordSlice Moved = allocate(Plans.getArrayWords());
    S.thenCopyD2D(Arrays[Index], Moved);
    setArray(Index, Moved);
    for (Replayed &B : Bodies)
      B.CanRepeat = false;
  }

  void call(Replayed &B, bool WithBody) {
    B.CanRepeat = true;
    if (!How.Order)
      return issue(S, B.Latest);
    if (!WithBody) {
      S.thenReplay(B.G);
    } else if (How.MixesC && Result.LongestPaths.size() % 2) {
      must(toError(se_stream_begin_replay(toC(S), toC(B.G), nullptr)));
      issue(S, B.Latest);
      must(toError(se_stream_end_replay(toC(S), nullptr, 0)));
    } else {
      S.thenReplay(B.G, [&](Stream &Body) { issue(Body, B.Latest); });
    }
    Result.LongestPaths.push_back(B.G.getStatistics().LongestPath);
  }

  /// The range of at most \p Count words that is nearest to \p At.
  Operand locate(Place At, size_t Count, const Slots &Scratch) const {
    if (At.Home >= Place::FirstSlot &&
        !Scratch[At.Home - Place::FirstSlot].getElementCount())
      At.Home -= Place::FirstSlot;
    const WordSlice Whole = At.Home < Place::ArrayCount ? Arrays[At.Home]
                            : At.Home == Place::Alias   ? Alias
                            : At.Home == Place::Variable
                                ? K.Variable.asSlice()
                                : Scratch[At.Home - Place::FirstSlot];
    Count = std::min(Count, Whole.getElementCount());
    const size_t Offset = llvm::alignDown(
        std::min(At.Offset, Whole.getElementCount() - Count), OffsetStep);
    return {At.Home == Place::Alias ? 0 : At.Home, Offset,
            Whole.slice(Offset, Count)};
  }

  /// The destination and the source: of one size, and apart.
  std::pair<Operand, Operand> locateBoth(const Action &A,
                                         const Slots &Scratch) const {
    const size_t Count =
        std::min(locate(A.To, A.Count, Scratch).Range.getElementCount(),
                 locate(A.From, A.Count, Scratch).Range.getElementCount());
    const Operand To = locate(A.To, Count, Scratch);
    Operand From = locate(A.From, Count, Scratch);
    if (To.Home == From.Home && To.Offset < From.Offset + Count &&
        From.Offset < To.Offset + Count)
      From = locate({To.Home == 1 ? 2U : 1U, From.Offset}, Count, Scratch);
    return {To, From};
  }

  LaunchConfig getShape(uint32_t Count, uint32_t Choice,
                        bool HasLoop = true) const {
    // An OpenCL driver may compile a kernel again for each size of block.
    const uint32_t Threads = IsPortable ? 64 : 32 << Choice % 4;
    const uint32_t Turns =
        HasLoop && !IsPortable && Choice / 4 % 2 ? 2 << Choice / 8 % 4 : 1;
    return LaunchConfig(Threads, llvm::divideCeil(Count, Threads * Turns));
  }

  void mix(Stream &On, const WordSlice &To, const WordSlice &From,
           uint32_t Value = 0, uint32_t Choice = 0) const {
    const uint32_t Count = To.getElementCount();
    if (IsPortable)
      On.thenLaunch(getShape(Count, Choice), K.PortableMix, To, From, Count);
    else
      On.thenLaunch(getShape(Count, Choice), K.Mix, To, From, Count, Value);
  }

  void gather(Stream &On, const WordSlice &To, const WordSlice &From,
              uint32_t Value, uint32_t Choice) const {
    const uint32_t Count = To.getElementCount();
    On.thenLaunch(getShape(Count, Choice, /*HasLoop=*/false), K.Gather, To,
                  From, Count, Value);
  }

  void advance(Stream &On, const WordSlice &Data, uint32_t Value,
               uint32_t Choice = 0) const {
    const uint32_t Count = Data.getElementCount();
    On.thenLaunch(getShape(Count, Choice), K.Advance, Data, Count, Value);
  }

  void launch(Stream &On, const Action &A, const Operand &To,
              const Operand &From) const {
    uint32_t Count = To.Range.getElementCount(), Value = A.Value;
    const LaunchConfig Shape = getShape(Count, A.Choice);
    const uint32_t Few = std::min<size_t>(Count, Code::VariableWords);
    const bool AreInArrays = std::max(To.Home, From.Home) < Place::ArrayCount;
    const Action::KindTy Kind = IsPortable ? Action::Mix : A.Kind;

    if (Kind == Action::Gather) {
      gather(On, To.Range, From.Range, Value, A.Choice);
    } else if (Kind == Action::MixWithoutConst) {
      On.thenLaunch(Shape, K.MixWithoutConst, To.Range, From.Range, Count,
                    Value);
    } else if (Kind == Action::MixByAddress && (A.Choice >> 16) % 2) {
      On.thenLaunch(Shape, K.Mix, DevicePointer(To.Range.getAddress()),
                    DevicePointer(From.Range.getAddress()), Count, Value);
    } else if (Kind == Action::MixByAddress) {
      void *Out = To.Range.getAddress(), *In = From.Range.getAddress();
      On.thenLaunchParameters(Shape, K.Mix, {&Out, &In, &Count, &Value});
    } else if (Kind == Action::MixRaw) {
      On.thenLaunch(Shape, K.MixRaw, To.Range.getAddress(),
                    From.Range.getAddress(), Count, Value);
    } else if (Kind == Action::MixInStruct) {
      On.thenLaunch(Shape, K.MixInStruct,
                    {To.Range.getAddress(), From.Range.getAddress()}, Count,
                    Value);
    } else if (Kind == Action::MixIndirectly && AreInArrays) {
      On.thenLaunch(Shape, K.MixIndirectly, Table.asSlice().slice(To.Home, 1),
                    To.Offset, Table.asSlice().slice(From.Home, 1), From.Offset,
                    Count, Value);
    } else if (Kind == Action::MixToVariable && From.Home != Place::Variable) {
      On.thenLaunch(Shape, K.MixToVariable, From.Range, Few, Value);
    } else if (Kind == Action::MixFromVariable && To.Home != Place::Variable) {
      On.thenLaunch(Shape, K.MixFromVariable, To.Range, Few, Value);
    } else {
      mix(On, To.Range, From.Range, Value, A.Choice);
    }
  }

  void chain(Stream &On, const Action &A, WordSlice To, WordSlice From) const {
    for (uint32_t I = 0; I < 60 + A.Choice % 20; ++I) {
      if (IsPortable)
        advance(On, To, A.Value + I);
      else if (I % 3)
        mix(On, To, From, A.Value + I, A.Choice);
      else
        gather(On, To, From, A.Value + I, A.Choice);
      if (!IsPortable)
        std::swap(To, From);
    }
  }

  void retire(Stream &On, const Action &A, WordSlice &Slot) const {
    if (const size_t Count = Slot.getElementCount())
      mix(On,
          locate({A.To.Home % Place::ArrayCount, A.To.Offset}, Count, {}).Range,
          Slot, A.Value, A.Choice);
    Slot = {};
  }

  /// An inferred schedule reuses memory only once it has spent several MiB, so
  /// many allocations are far larger than the part that is used.
  void renew(Stream &On, const Action &A, WordSlice &Slot) const {
    constexpr size_t Spare[] = {0, 1000, 3 << 18, 9 << 18};
    retire(On, A, Slot);
    const WordSlice From =
        locate({A.From.Home % Place::ArrayCount, A.From.Offset}, A.Count, {})
            .Range;
    const size_t Count = From.getElementCount();
    Slot = must(On.allocate<uint32_t>(Count + Spare[(A.Choice >> 8) % 4]))
               .asSlice()
               .slice(0, Count);
    if (IsPortable || (A.Choice >> 10) % 2)
      On.thenFill(Slot, A.Value | FirstWriteBit);
    else
      gather(On, Slot, From, A.Value | FirstWriteBit, A.Choice);
  }

  bool isSet(const WordSlice &Flag) {
    std::vector<uint32_t> Word(1);
    must(S.thenCopyD2H(Flag, Word).blockHostUntilDone());
    return Word[0];
  }

  /// A branch tests any word. A loop has a flag of its own, which each round
  /// mixes with itself, and so multiplies by six. That brings any word to zero
  /// within 32 rounds, so a race on the flag gives wrong values and no hang.
  void nest(Stream &On, const Action &A, Slots &Scratch, unsigned Depth) {
    const bool IsLoop = A.Kind == Action::Loop;
    const WordSlice Flag = IsLoop ? Flags[2 * Depth + A.Choice % 2]
                                  : locate(A.To, 1, Scratch).Range;
    if (IsLoop) {
      // A kernel sets it, since a fill's value may not have FirstWriteBit.
      const unsigned Rounds = A.Value % 4;
      On.thenFill(Flag, 0);
      advance(On, Flag, Rounds ? 1U << (32 - Rounds) : 0);
    } else if (A.Value % 2) {
      On.thenFill(Flag, A.Value % 4 / 2);
    }

    // One slot is left to the inner body, which may drop its memory.
    Slots Inner = Scratch;
    Scratch[(A.Choice >> 4) % Place::SlotCount] = {};
    auto Round = [&](Stream &Nested, Slots Given) {
      const bool CountsFirst = (A.Choice >> 1) % 2;
      if (IsLoop && CountsFirst)
        mix(Nested, Flag, Flag);
      issue(Nested, A.Body, std::move(Given), Depth + 1);
      if (IsLoop && !CountsFirst)
        mix(Nested, Flag, Flag);
    };
    auto Once = [&](Stream &Nested) { Round(Nested, std::move(Inner)); };

    if (!How.Order && !How.Overlaps) {
      for (bool MayRun = true; MayRun && isSet(Flag); MayRun = IsLoop)
        Round(On, Inner);
    } else if (IsLoop) {
      On.thenWhile(must(Flag.viewAs<int>()), Once);
    } else {
      On.thenIf(must(Flag.viewAs<int>()), Once);
    }
  }

  void issue(Stream &On, const Plan &P, Slots Scratch = {},
             unsigned Depth = 0) {
    for (const Action &A : P) {
      WordSlice &Slot = Scratch[(A.Choice >> 12) % Place::SlotCount];
      if (A.Kind == Action::Renew)
        renew(On, A, Slot);
      else if (A.Kind == Action::Retire)
        retire(On, A, Slot);
      else if (A.Kind >= Action::Loop)
        nest(On, A, Scratch, Depth);
      else
        issue(On, A, locateBoth(A, Scratch));
    }
  }

  /// Makes a fill, a copy or a mix with the calls that a C program would use.
  void issueFromC(se_stream *On, const Action &A, void *To, void *From,
                  uint32_t Count) const {
    const size_t Bytes = Count * sizeof(uint32_t);
    uint32_t Value = A.Value;
    if (A.Kind == Action::Fill)
      return must(toError(se_memfill(On, To, &Value, sizeof(Value), Count)));
    if (A.Kind == Action::Copy)
      return must(toError(se_memcpy(On, To, From, Bytes)));

    // The source goes by way of memory that is freed while it is in use.
    void *Temporary = nullptr;
    must(toError(se_malloc(On, Bytes, &Temporary)));
    must(toError(se_memcpy(On, Temporary, From, Bytes)));
    se_launch_config Shape = {};
    Shape.struct_size = sizeof(Shape);
    Shape.grid[0] = llvm::divideCeil(Count, 128);
    Shape.block[0] = 128;
    Shape.grid[1] = Shape.grid[2] = Shape.block[1] = Shape.block[2] = 1;
    void *const Parameters[] = {&To, &Temporary, &Count, &Value};
    must(toError(se_launch(On, toC(K.Mix), &Shape, Parameters, 4)));
    must(toError(se_free(On, Temporary)));
  }

  void issue(Stream &On, const Action &A,
             const std::pair<Operand, Operand> &Operands) {
    const WordSlice &To = Operands.first.Range, &From = Operands.second.Range;
    const size_t Few = std::min(To.getElementCount(), PinnedWords / 2);
    const auto Host = Pinned.asSlice().slice(A.Choice % (PinnedWords / 2), Few);
    const bool IsBasic = A.Kind <= Action::Copy || A.Kind == Action::Mix;
    if (How.Library && A.Kind == Action::Copy && (A.Choice >> 20) % 2)
      On.thenNative(
          {writes(To), reads(From)},
          [Copy = How.Library, Out = To.getAddress(), In = From.getAddress(),
           Count = To.getElementCount()](void *Native) {
            return Copy(Native, Out, In, Count);
          },
          /*Version=*/(A.Choice >> 21) % 2);
    else if (How.MixesC && IsBasic && (A.Choice >> 22) % 2)
      issueFromC(toC(On), A, To.getAddress(), From.getAddress(),
                 To.getElementCount());
    else if (A.Kind == Action::Fill)
      On.thenFill(To, A.Value);
    else if (A.Kind == Action::Copy)
      On.thenCopyD2D(From, To);
    else if (A.Kind == Action::Advance)
      advance(On, To, A.Value, A.Choice);
    else if (A.Kind == Action::Download)
      On.thenCopyD2H(From, Host, Few);
    else if (A.Kind == Action::Upload)
      On.thenCopyH2D(Host, To, Few);
    else if (A.Kind == Action::Callback)
      On.thenCallback([Words = Pinned.getPointer(), Value = A.Value] {
        for (size_t I = 0; I < PinnedWords; ++I)
          Words[I] = Words[I] * 3 + Value;
      });
    else if (A.Kind == Action::Chain)
      chain(On, A, To, From);
    else
      launch(On, A, Operands.first, Operands.second);
  }

  const Device &Dev;
  const Code &K;
  const Submission How;
  const bool IsPortable;
  /// Without flat addresses, a kernel takes only well aligned slices.
  const size_t OffsetStep;
  Planner Plans;

  WordSlice Arrays[Place::ArrayCount], Alias, Flags[2 * Planner::MaxDepth];
  const WordSlice Digest;
  /// The arrays' addresses.
  const Global<uint64_t> Table;
  RegisteredHostMemory<uint32_t> Pinned;
  Replayed Bodies[2];
  Outcome Result;
  /// It is destroyed first, which waits for the work that has hidden pointers.
  Stream S;
};

RandomBodies::RandomBodies(const Device &Dev, KernelSet Set, bool IsLarge)
    : Dev(Dev), Set(Set), IsLarge(IsLarge) {}

RandomBodies::~RandomBodies() = default;

RandomBodies::Outcome RandomBodies::run(uint64_t Seed, Submission How) {
  std::unique_ptr<Code> &K = Loaded[How.Overlaps];
  if (!K)
    K = std::make_unique<Code>(
        Dev, Set, LoadOptions().setOverlap(How.Overlaps).setPrivate());
  Runner R(*this, *K, Seed, How);
  for (unsigned Calls = IsLarge ? 40 : 8; Calls; --Calls)
    R.advance();
  return R.finish();
}

testing::AssertionResult checkSameValues(const RandomBodies::Outcome &Found,
                                         const RandomBodies::Outcome &Wanted) {
  const auto [Wrong, Right] = std::mismatch(
      Found.Values.begin(), Found.Values.end(), Wanted.Values.begin());
  if (Wrong == Found.Values.end())
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "word " << Wrong - Found.Values.begin() << " of "
         << Found.Values.size() << " is " << *Wrong << ", not " << *Right;
}

} // namespace streamexecutor::conformance
