//===- LegalOrderTest.cpp - Graphs that run in any legal order ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The core's own fallback runs a schedule in the order of its body, where a
/// missing dependency never shows. The platform here picks other orders.
///
//===----------------------------------------------------------------------===//

#include "Conformance/RandomBodies.h"
#include "Releases/1.0/Relay.h"
#include "platforms/ptx-cpu/Fixture.h"
#include "llvm/ADT/BitVector.h"

#include <map>
#include <random>

namespace streamexecutor::conformance {
namespace {

/// Why one command must follow another, as bits.
enum Hazard : unsigned {
  NoHazard = 0,
  ReadAfterWrite = 1 << 0,
  WriteAfterRead = 1 << 1,
  WriteAfterWrite = 1 << 2,
  ToUnknown = 1 << 3,
  FromUnknown = 1 << 4,
  /// The two use the same bytes, as parts of different allocations.
  ScratchReuse = 1 << 5
};

/// What a command of RandomBodies really touches.
struct Footprint {
  struct Range {
    uintptr_t Begin, End;
    bool IsRead, IsWritten;
    /// One more than the index of the command that first wrote this scratch
    /// allocation, or zero for other memory.
    size_t Allocation = 0;

    bool overlaps(const Range &Other) const {
      return Begin < Other.End && Other.Begin < End;
    }
  };

  void add(const void *Address, size_t Bytes, bool IsRead, bool IsWritten) {
    const auto Begin = reinterpret_cast<uintptr_t>(Address);
    Ranges.push_back({Begin, Begin + Bytes, IsRead, IsWritten});
  }

  unsigned getHazardsAfter(const Footprint &Earlier) const {
    if (IsUnknown || Earlier.IsUnknown)
      return IsUnknown * ToUnknown | Earlier.IsUnknown * FromUnknown;
    unsigned Found = NoHazard;
    for (const Range &First : Earlier.Ranges)
      for (const Range &Second : Ranges) {
        if (!First.overlaps(Second))
          continue;
        const unsigned Kinds =
            (First.IsWritten && Second.IsRead) * ReadAfterWrite |
            (First.IsRead && Second.IsWritten) * WriteAfterRead |
            (First.IsWritten && Second.IsWritten) * WriteAfterWrite;
        Found |= Kinds && First.Allocation != Second.Allocation
                     ? unsigned(ScratchReuse)
                     : Kinds;
      }
    return Found;
  }

  std::vector<Range> Ranges;
  bool IsUnknown = false;
  /// Whether the first range is a new scratch allocation.
  bool IsFirstWrite = false;
};

/// A copy of an SE_Command that outlives the call which described it.
struct KeptCommand {
  explicit KeptCommand(const SE_Command &C) {
    if (C.Launch) {
      Launch = *C.Launch;
      Arguments = *C.Launch->Arguments;
      Sizes.assign(Arguments.Sizes, Arguments.Sizes + Arguments.Count);
      Types.assign(Arguments.Types, Arguments.Types + Arguments.Count);
      Values.resize(Arguments.Count);
      for (size_t I = 0; I < Arguments.Count; ++I) {
        std::memcpy(&Values[I], Arguments.Addresses[I],
                    Types[I] == SE_ARGUMENT_VALUE ? Sizes[I]
                                                  : sizeof(SE_Memory));
        Addresses.push_back(&Values[I]);
      }
      Arguments.Addresses = Arguments.Parameters = Addresses.data();
      Arguments.Sizes = Sizes.data();
      Arguments.Types = Types.data();
      Launch->Arguments = &Arguments;
    } else if (C.Fill) {
      Fill = *C.Fill;
      Fill->Pattern = std::memcpy(&Pattern, Fill->Pattern, Fill->PatternBytes);
    } else if (C.Copy) {
      Copy = *C.Copy;
    } else if (C.Callback) {
      Callback = *C.Callback;
    } else {
      Condition = *C.Condition;
    }
  }
  KeptCommand(const KeptCommand &) = delete;

  /// The commands after this one that are its body.
  size_t getBodyCount() const { return Condition ? Condition->BodyCount : 0; }
  uint32_t getWord(size_t Argument) const {
    uint32_t Word;
    std::memcpy(&Word, &Values[Argument], sizeof(Word));
    return Word;
  }

  std::optional<SE_Launch> Launch;
  std::optional<SE_Fill> Fill;
  std::optional<SE_Copy> Copy;
  std::optional<SE_Callback> Callback;
  std::optional<SE_Condition> Condition;

  SE_Arguments Arguments = {};
  /// No argument of these kernels is larger than a buffer's.
  std::vector<SE_Memory> Values;
  std::vector<const void *> Addresses;
  std::vector<size_t> Sizes;
  std::vector<uint8_t> Types;
  uint32_t Pattern = 0;
};

/// Gives each graph's commands to ptx-cpu in a random order that its schedule
/// allows. Only one thread may use it.
class ShufflingDevice : public Relay {
public:
  explicit ShufflingDevice(PlatformDevice &Inner) : Relay(Inner) {
    Properties.Capabilities |= SE_CAPABILITY_GRAPHS;
  }

  Error getKernel(void *Module, const char *Name,
                  SE_KernelInfo &Info) override {
    Error E = Relay::getKernel(Module, Name, Info);
    KernelNames[Info.Handle] = Name;
    return E;
  }
  Error getVariable(void *Module, const char *Name,
                    SE_Memory &Memory) override {
    Error E = Relay::getVariable(Module, Name, Memory);
    Variables.add(Memory.Handle, Memory.Bytes, true, true);
    return E;
  }

  Expected<void *> createScheduledGraph(const SE_Schedule &Work) override {
    auto *G = new Nodes(Work.Count);
    for (size_t I = 0; I < Work.Count; ++I) {
      (*G)[I].Command =
          std::make_unique<KeptCommand>(detail::getElement(Work.Commands, I));
      (*G)[I].Follows.assign(Work.Dependencies + Work.FirstDependency[I],
                             Work.Dependencies + Work.FirstDependency[I + 1]);
    }
    return G;
  }
  Expected<void *> createGraph(llvm::ArrayRef<SE_Command> Commands) override {
    auto *G = new Nodes(Commands.size());
    for (size_t I = 0; I < Commands.size(); ++I) {
      (*G)[I].Command = std::make_unique<KeptCommand>(Commands[I]);
      (*G)[I].Follows.assign(I != 0, I - 1);
    }
    return G;
  }
  Error updateGraph(void *Graph, size_t Index, const SE_Command &C) override {
    ++Updates;
    (*static_cast<Nodes *>(Graph))[Index].Command =
        std::make_unique<KeptCommand>(C);
    return Error::success();
  }
  Error launchGraph(void *Stream, void *Graph) override {
    ++Launches;
    const Nodes &G = *static_cast<Nodes *>(Graph);
    Edges Follows;
    for (const Node &N : G)
      Follows.push_back(N.Follows);
    if (Ignored)
      dropIgnoredEdges(G, Follows);
    return runBody(Stream, G, Follows, 0, G.size());
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_GRAPH)
      delete static_cast<Nodes *>(Handle);
    else
      Relay::destroy(Kind, Handle);
  }

  std::mt19937 Random;
  /// If set, two commands keep their order only for some other hazard.
  std::optional<Hazard> Ignored;
  size_t Launches = 0, Updates = 0, Rounds = 0, Overtakings = 0;

private:
  struct Node {
    std::unique_ptr<KeptCommand> Command;
    std::vector<uint32_t> Follows;
  };
  using Nodes = std::vector<Node>;
  using Edges = std::vector<std::vector<uint32_t>>;

  Error runBody(void *Stream, const Nodes &G, const Edges &Follows,
                size_t Begin, size_t End) {
    // Each in turn runs as soon as it can, so every legal order may come up.
    std::vector<size_t> Turns;
    for (size_t I = Begin; I < End; I += 1 + G[I].Command->getBodyCount()) {
      Turns.push_back(I);
      std::swap(Turns.back(), Turns[Random() % Turns.size()]);
    }
    llvm::BitVector IsDone(End);
    auto IsReady = [&](size_t I) {
      return llvm::all_of(Follows[I], [&](size_t J) { return IsDone[J]; });
    };
    for (size_t Previous = Begin; !Turns.empty();) {
      const auto Next = llvm::find_if(Turns, IsReady);
      if (Next == Turns.end())
        return make_error("a command depends on one outside its body");
      const size_t I = *Next;
      Turns.erase(Next);
      IsDone.set(I);
      Overtakings += I < std::exchange(Previous, I);
      if (Error E = run(Stream, G, Follows, I))
        return E;
    }
    return Error::success();
  }

  Error run(void *Stream, const Nodes &G, const Edges &Follows, size_t Index) {
    const KeptCommand &C = *G[Index].Command;
    if (C.Launch)
      return Inner.launch(Stream, *C.Launch);
    if (C.Fill)
      return Inner.fill(Stream, *C.Fill);
    if (C.Copy)
      return Inner.copy(Stream, *C.Copy);
    if (C.Callback)
      return Inner.callback(Stream, *C.Callback);
    for (bool MayRun = true; MayRun; MayRun = C.Condition->Repeats, ++Rounds) {
      if (Error E = Inner.synchronize(Stream))
        return E;
      if (!*static_cast<const uint32_t *>(C.Condition->Flag.Handle))
        break;
      if (Error E = runBody(Stream, G, Follows, Index + 1,
                            Index + 1 + C.getBodyCount()))
        return E;
    }
    return Error::success();
  }

  Footprint getFootprint(const KeptCommand &C) const {
    Footprint F;
    if (C.Fill) {
      F.add(C.Fill->Destination.Handle, C.Fill->Destination.Bytes, false, true);
      F.IsFirstWrite = C.Pattern & RandomBodies::FirstWriteBit;
    } else if (C.Copy) {
      F.add(C.Copy->Destination.Handle, C.Copy->Extent[0], false, true);
      F.add(C.Copy->Source.Handle, C.Copy->Extent[0], true, false);
    } else if (C.Condition) {
      F.add(C.Condition->Flag.Handle, sizeof(int), true, false);
    } else if (C.Callback) {
      F.IsUnknown = true;
    } else {
      // Each kernel's parameters end with a count and a value.
      const std::string &Name = KernelNames.at(C.Launch->Kernel);
      const size_t Bytes = 4 * size_t(C.getWord(C.Values.size() - 2));
      F.IsUnknown = Name == "mixInStruct" || Name == "mixIndirectly" ||
                    Name == "mixToVariable";
      F.IsFirstWrite =
          Name == "gather" && (C.getWord(3) & RandomBodies::FirstWriteBit);
      if (!F.IsUnknown)
        F.add(C.Values[0].Handle, Bytes, Name != "gather", true);
      if (Name == "mix" || Name == "gather")
        F.add(C.Values[1].Handle, Bytes, true, false);
    }
    // Kernels read a variable with no argument to show it.
    F.IsUnknown |= F.getHazardsAfter(Variables) & WriteAfterWrite;
    return F;
  }

  /// A loop's or a branch's includes that of its body.
  std::vector<Footprint> getFootprints(const Nodes &G) const {
    std::vector<Footprint> All;
    for (const Node &N : G) {
      All.push_back(getFootprint(*N.Command));
      for (Footprint::Range &R : All.back().Ranges)
        for (size_t I = All.size(); I && !R.Allocation; --I)
          if (All[I - 1].IsFirstWrite && All[I - 1].Ranges[0].overlaps(R))
            R.Allocation = I;
    }
    for (size_t I = 0; I < G.size(); ++I)
      for (size_t J = I + 1; J <= I + G[I].Command->getBodyCount(); ++J) {
        llvm::append_range(All[I].Ranges, All[J].Ranges);
        All[I].IsUnknown |= All[J].IsUnknown;
      }
    return All;
  }

  /// An edge also stands for the orders that it implies. So this keeps each
  /// pair that the edges order, however indirectly, and that has another
  /// hazard.
  void dropIgnoredEdges(const Nodes &G, Edges &Follows) const {
    const std::vector<Footprint> Touched = getFootprints(G);
    std::vector<llvm::BitVector> Earlier(G.size(), llvm::BitVector(G.size()));
    for (size_t I = 0; I < G.size(); ++I) {
      for (const uint32_t J : std::exchange(Follows[I], {}))
        (Earlier[I] |= Earlier[J]).set(J);
      for (const unsigned J : Earlier[I].set_bits())
        if (Touched[I].getHazardsAfter(Touched[J]) & ~*Ignored)
          Follows[I].push_back(J);
      // The nearest is the likeliest not to be done.
      std::reverse(Follows[I].begin(), Follows[I].end());
    }
  }

  std::map<void *, std::string> KernelNames;
  Footprint Variables;
};

class LegalOrder : public PTXOnCPU {
protected:
  static constexpr RandomBodies::KernelSet PTX = RandomBodies::KernelSet::PTX;
  static constexpr RandomBodies::Submission Inferred = {Schedule::Inferred};

  /// The device as a plugin of release 1.0 has it: its table ends early.
  static Device wrapAsOf10(PlatformDevice &Backend) {
    static const SE_Plugin Table = [] {
      SE_Plugin Short = *detail::adapter::getTable();
      Short.StructSize = offsetof(SE_Plugin, CheckCommand);
      Short.VersionMinor = 0;
      // The runtime would know its own table by this, and go round it.
      Short.CloseDevice = [](void *) {};
      return Short;
    }();
    se_device *Wrapped = nullptr;
    must(toError(se_device_wrap({&Table, &Backend}, &Wrapped)));
    return fromC<Device>(Wrapped);
  }
};

TEST_F(LegalOrder, EveryOneMatchesPlainSubmission) {
  ShufflingDevice Backend(open().getPlatformDevice());
  RandomBodies Bodies(Device(&Backend), PTX);
  for (uint64_t Seed = 0; Seed < 40; ++Seed) {
    Backend.Random.seed(Seed);
    const RandomBodies::Outcome Wanted = Bodies.run(Seed, {});
    ASSERT_TRUE(checkSameValues(Bodies.run(Seed, Inferred), Wanted))
        << "seed " << Seed;
    if (Seed % 4)
      continue;
    const size_t Before = Backend.Overtakings;
    ASSERT_TRUE(checkSameValues(Bodies.run(Seed, {Schedule::InOrder}), Wanted))
        << "seed " << Seed;
    ASSERT_EQ(Backend.Overtakings, Before) << "seed " << Seed;
  }
  EXPECT_GT(Backend.Overtakings, 100U);
  EXPECT_GT(Backend.Updates, 100U);
  EXPECT_GT(Backend.Rounds, 100U);
}

TEST_F(LegalOrder, LeavingOutAnyKindOfEdgeGivesWrongValues) {
  ShufflingDevice Backend(open().getPlatformDevice());
  RandomBodies Bodies(Device(&Backend), PTX);
  std::vector<Hazard> Unnoticed = {ReadAfterWrite,  WriteAfterRead,
                                   WriteAfterWrite, ToUnknown,
                                   FromUnknown,     ScratchReuse};
  for (uint64_t Seed = 0; Seed < 400 && !Unnoticed.empty(); ++Seed) {
    const RandomBodies::Outcome Wanted = Bodies.run(Seed, {});
    auto IsWrongWithout = [&](Hazard Kind) {
      Backend.Random.seed(Seed);
      Backend.Ignored = Kind;
      return Bodies.run(Seed, Inferred).Values != Wanted.Values;
    };
    // So what is wrong below is owed to the one kind alone.
    ASSERT_FALSE(IsWrongWithout(NoHazard)) << "seed " << Seed;
    llvm::erase_if(Unnoticed, IsWrongWithout);
  }
  EXPECT_EQ(Unnoticed, std::vector<Hazard>());
}

TEST_F(LegalOrder, PluginsOfRelease10GiveTheSameValuesAndPaths) {
  ShufflingDevice Current(open().getPlatformDevice()),
      Linear(open().getPlatformDevice());
  Relay WithoutGraphs(open().getPlatformDevice());
  RandomBodies Reference(Device(&Current), PTX);
  RandomBodies Old[] = {{wrapAsOf10(Linear), PTX},
                        {wrapAsOf10(WithoutGraphs), PTX}};
  for (uint64_t Seed = 0; Seed < 8; ++Seed) {
    const RandomBodies::Outcome Wanted = Reference.run(Seed, Inferred);
    for (RandomBodies &Bodies : Old) {
      const RandomBodies::Outcome Found = Bodies.run(Seed, Inferred);
      EXPECT_TRUE(checkSameValues(Found, Wanted)) << "seed " << Seed;
      EXPECT_EQ(Found.LongestPaths, Wanted.LongestPaths) << "seed " << Seed;
    }
  }
  EXPECT_GT(Linear.Launches, 0U);
  EXPECT_EQ(Linear.Overtakings, 0U);
  EXPECT_EQ(Linear.Rounds, 0U);
}

} // namespace
} // namespace streamexecutor::conformance
