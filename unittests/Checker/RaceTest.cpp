//===- RaceTest.cpp - Races between streams -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include <bitset>
#include <random>

namespace streamexecutor::conformance {
namespace {

TEST_F(OnHost, ARaceNamesBothCommandsAndTheBuffer) {
  const unsigned Line = __LINE__;
  const Ints Shared = must(A.allocate<int>(16));
  Gate Held(A);
  A.thenFill(Shared, 1);
  B.thenFill(Shared.asSlice().slice(4, 2), 2);
  EXPECT_FAILURE(B.blockHostUntilDone(), Hazard, "\nstream-race: thenFill",
                 "bytes 16 to 23 of the buffer allocated " + at(Line + 1),
                 at(Line + 3) + " on stream", at(Line + 4) + " on stream",
                 "missing: a wait by stream");
  EXPECT_FAILURE(B, Hazard, "stream-race");
  EXPECT_OK(B.thenFill(Y, 1).blockHostUntilDone());
}

TEST_F(OnDryRun, TheSamePlacesAreReportedOnce) {
  for (int Round = 0; Round < 2; ++Round) {
    A.thenFill(X, 1);
    B.thenFill(X, 2);
    EXPECT_EQ(llvm::errorToBool(Dev.blockHostUntilDone()), Round == 0);
  }
}

TEST_F(OnDryRun, EachKindOfWaitReports) {
  unsigned Line = 0;
  auto Race = [&] {
    A.thenFill(X, 1);
    B.thenFill(X, 2, {"waits", ++Line}).thenRecord(Between);
  };
  for (const auto &Wait : std::vector<std::function<Error()>>{
           [&] { return B.isDone().takeError(); },
           [&] { return Between.isDone().takeError(); },
           [&] { return Between.blockHostUntilDone(); },
           [&] { return Dev.synchronousCopyD2H(X, Host); }}) {
    Race();
    EXPECT_FAILURE(Wait(), Hazard, "at waits:" + std::to_string(Line));
    consumeError(B.takeError());
    EXPECT_OK(Dev.blockHostUntilDone());
  }
}

TEST_F(OnDryRun, PTXShowsWhichBuffersAreOnlyRead) {
  using Floats = GlobalDeviceMemory<float>;
  const auto Move = loadMove<Kernel<Floats, Floats>>();
  const Floats In = makeZeros<float>(), Left = makeZeros<float>(),
               Right = makeZeros<float>();
  A.thenLaunch(1, 1, Move, Left, In);
  B.thenLaunch(1, 1, Move, Right, In);
  EXPECT_OK(Dev.blockHostUntilDone());
  A.thenLaunch(1, 1, Move, Left, In);
  B.thenLaunch(1, 1, Move, Right, Left);
  EXPECT_FINDING("thenLaunch of move at", " reads bytes 0 to 63", " writes,");
}

TEST_F(OnHost, UnreadCodeIsGivenTheBenefitOfTheDoubt) {
  const auto Spec = MultiKernelLoaderSpec().addHostKernel(
      "k", [](const HostBlock &, int *, const int *) {});
  const auto Vague = must(Dev.createKernel<Kernel<Ints, Ints>>(Spec));
  const auto Marked = must(Dev.createKernel<Kernel<Ints, ConstInts>>(Spec));
  A.thenLaunch(1, 1, Vague, X, Z);
  B.thenLaunch(1, 1, Vague, Y, Z);
  EXPECT_OK(Dev.blockHostUntilDone());

  A.thenLaunch(1, 1, Vague, X, Z);
  B.thenCopyD2D(X, Y);
  EXPECT_FINDING("may write", "it is not known what that kernel writes");
  A.thenLaunch(1, 1, Marked, X, Z);
  B.thenLaunch(1, 1, Marked, X, Z);
  EXPECT_FINDING("may write");

  must(Vague.declareUses({ParameterUse::Write, ParameterUse::Read}));
  A.thenLaunch(1, 1, Vague, X, Z);
  B.thenCopyD2D(Z, Y);
}

TEST_F(OnDryRun, ABareAddressStandsForItsOwnByte) {
  const auto Move = loadMove<DynamicKernel>();
  auto *Memory = static_cast<char *>(must(A.allocateBytes(64)));
  auto Launch = [&](Stream &On, void *To, unsigned Line) {
    void *Parameters[] = {&To, &To};
    se_launch_config Config = {};
    Config.struct_size = sizeof(Config);
    std::fill_n(Config.grid, 3, 1);
    std::fill_n(Config.block, 3, 1);
    Config.site = {nullptr, "main.c", Line};
    EXPECT_OK(se_launch(toC(On), toC(Move), &Config, Parameters, 2));
  };
  Launch(A, Memory, 1);
  Launch(B, Memory + 32, 2);
  EXPECT_OK(Between.blockHostUntilDone());
  Launch(A, Memory + 32, 3);
  EXPECT_FINDING("se_launch of move at main.c:3", "main.c:2", "bytes 32 to 32");
  EXPECT_OK(A.deallocate(Memory));
}

TEST_F(OnHost, BorrowedBuffersAreComparedByAddress) {
  Gate Held(A);
  A.thenFill(must(Dev.borrowMemory(Host.data(), 8)), 1);
  B.thenFill(must(Dev.borrowMemory(Host.data() + 8, 8)), 1);
  EXPECT_OK(B.blockHostUntilDone());
  B.thenFill(must(Dev.borrowMemory(Host.data() + 7, 2)), 1);
  EXPECT_FAILURE(B.blockHostUntilDone(), Hazard,
                 "bytes 0 to 3 of the buffer borrowed at");
}

TEST_F(OnHost, OrderThatCannotBeSeenIsTakenToExist) {
  std::promise<void> IsFilled;
  A.thenFill(X, 1).thenCallback([&] { IsFilled.set_value(); });
  IsFilled.get_future().wait();
  EXPECT_OK(B.thenFill(X, 2).blockHostUntilDone());
  EXPECT_OK(A.blockHostUntilDone());
}

/// Gives nothing unless there is a driver, real or fake.
std::optional<Device> openCUDA() {
  Expected<Platform *> Found = PlatformManager::getPlatformByName("cuda");
  Expected<Device> Dev = Found ? (*Found)->getDevice(0) : Found.takeError();
  if (Dev)
    return *Dev;
  consumeError(Dev.takeError());
  return std::nullopt;
}

TEST(OnCUDA, WhatOthersHaveTheHandleOfMayHaveBeenWaitedFor) {
  const std::optional<Device> Dev = openCUDA();
  if (!Dev)
    GTEST_SKIP() << "there is no driver";
  Stream A = must(Dev->createStream()), B = must(Dev->createStream()),
         Lent = must(Dev->createStream());
  const Event Between = must(Dev->createEvent());
  const Ints X = must(A.allocate<int>(1)), Y = must(A.allocate<int>(1));
  void *Native = nullptr;
  ASSERT_OK(se_get_native(nullptr, toC(Lent), SE_OBJECT_STREAM, &Native));
  A.thenFill(X, 1).thenRecord(Between);
  Lent.thenWait(Between).thenFill(Y, 1);
  B.thenFill(X, 2).thenFill(Y, 2).thenRecord(Between);
  ASSERT_OK(se_get_native(nullptr, toC(Between), SE_OBJECT_EVENT, &Native));
  EXPECT_OK(A.thenFill(X, 3).blockHostUntilDone());

  // No one else can have waited for this.
  A.thenFill(X, 4);
  Lent.thenFill(X, 5);
  EXPECT_FAILURE(Dev->blockHostUntilDone(), Hazard, "stream-race");
}

TEST_F(OnDryRun, ReusedMemoryHasNoPast) {
  Graph First, Second(Schedule::InOrder, /*SharesScratch=*/First);
  for (int Round = 0; Round < 4; ++Round) {
    Stream &On = Round % 2 ? A : B;
    On.thenFill(must(A.allocate<int>(16)), 1);
    On.thenReplay(Round % 2 ? First : Second, [&](Stream &Body) {
      const Ints Scratch = must(Body.allocate<int>(16));
      Body.thenFill(Scratch, 1).thenCopyD2D(Scratch, X);
    });
  }
}

TEST_F(OnHost, APeerCopyFollowsTheFarBuffersWork) {
  const Device Far = openDevice("host", 1);
  Stream Theirs = must(Far.createStream());
  const Ints Remote = must(Far.allocateDeviceMemory<int>(16));
  Theirs.thenFill(Remote, 1);
  A.thenCopyPeer(Remote, X);
  EXPECT_OK(Dev.blockHostUntilDone());
  EXPECT_OK(Theirs.thenFill(Remote, 2).blockHostUntilDone());
}

TEST_F(OnDryRun, ALongChainOfDetachedStreamsIsInOrder) {
  for (int I = 0; I < 1000; ++I) {
    Stream Brief = must(Dev.createStream());
    Brief.thenWait(Between).thenFill(X, I).thenRecord(Between).detach();
  }
  A.thenWait(Between).thenFill(X, 0);
}

/// Runs a random program, and keeps the whole set of what each command follows.
class RandomStreams {
public:
  RandomStreams(const Device &Dev, unsigned Seed) : Dev(Dev), Random(Seed) {
    for (int I = 0; I < 3; ++I) {
      Streams.push_back(must(Dev.createStream()));
      Events.push_back(must(Dev.createEvent()));
      Buffers.push_back(upload(Dev, std::vector<int>(Count)));
    }
  }

  /// Returns how many of its commands race.
  unsigned run() {
    while (Commands.size() < MaxCommands && !testing::Test::HasFailure())
      takeStep(pick(3), pick(3));
    must(Dev.blockHostUntilDone());
    return Races;
  }

private:
  static constexpr size_t Count = 48, MaxCommands = 64;
  using Past = std::bitset<MaxCommands>;
  /// One bit for each element of each buffer.
  using Elements = std::bitset<3 * Count>;
  struct Done {
    Elements Read, Written;
    Past Follows;
  };

  size_t pick(size_t Limit) { return Random() % Limit; }

  void takeStep(size_t S, size_t E) {
    switch (pick(16)) {
    case 0:
    case 1:
    case 2:
      Streams[S].thenRecord(Events[E]);
      OfEvent[E] = OfStream[S];
      return;
    case 3:
    case 4:
    case 5:
    case 6:
      Streams[S].thenWait(Events[E]);
      OfStream[S] |= OfEvent[E];
      return;
    case 7:
      must(Streams[S].blockHostUntilDone());
      OfHost |= OfStream[S];
      return;
    case 8:
      must(Events[E].blockHostUntilDone());
      OfHost |= OfEvent[E];
      return;
    case 9:
      return downloadFrom(E);
    default:
      return copyOn(S);
    }
  }

  /// Picks a place for the box, and notes its elements.
  GlobalDeviceMemorySlice<int> place(size_t Buffer, CopyExtent Box,
                                     CopyLayout &Layout, Elements &Touched) {
    Layout = {Box.Width + pick(3), Box.Height + pick(2)};
    const size_t First = pick(12);
    for (size_t I = 0; I < Box.Width * Box.Height * Box.Depth; ++I) {
      const size_t Row = I / Box.Width % Box.Height +
                         I / Box.Width / Box.Height * Layout.RowsPerPlane;
      Touched.set(Buffer * Count + First + Row * Layout.ElementsPerRow +
                  I % Box.Width);
    }
    return Buffers[Buffer].asSlice().slice(First);
  }

  void copyOn(size_t S) {
    const CopyExtent Box = {1 + pick(2), 1 + pick(3), 1 + pick(2)};
    const size_t Source = pick(3);
    Done New;
    CopyShape Shape(Box, {}, {});
    const auto From = place(Source, Box, Shape.Source, New.Read);
    const auto To =
        place((Source + 1 + pick(2)) % 3, Box, Shape.Destination, New.Written);
    static unsigned Line = 0;
    auto Copy = [&](Stream &On) {
      On.thenCopyD2D(From, To, Shape, {"random", ++Line});
    };
    if (Graph Once; pick(4))
      Copy(Streams[S]);
    else
      Streams[S].thenReplay(Once, Copy);
    must(Streams[S].getStatus());

    const bool IsRace = llvm::any_of(Commands, [&](const Done &Old) {
      return !(OfStream[S] | OfHost)[&Old - Commands.data()] &&
             ((Old.Written & (New.Read | New.Written)) |
              (Old.Read & New.Written))
                 .any();
    });
    // An event that was never recorded orders nothing, but its wait reports.
    EXPECT_EQ(llvm::errorToBool(Unused.blockHostUntilDone()), IsRace);
    Races += IsRace;
    New.Follows = OfStream[S].set(Commands.size());
    Commands.push_back(New);
  }

  void downloadFrom(size_t Buffer) {
    download(Dev, Buffers[Buffer].asSlice().slice(0, 1));
    const Elements Whole = ~Elements() >> 2 * Count << Buffer * Count;
    for (const Done &Old : Commands)
      if (((Old.Read | Old.Written) & Whole).any())
        OfHost |= Old.Follows;
  }

  const Device &Dev;
  std::mt19937 Random;
  std::vector<Stream> Streams;
  std::vector<Event> Events;
  std::vector<Ints> Buffers;
  const Event Unused = must(Dev.createEvent());

  std::vector<Done> Commands;
  Past OfStream[3], OfEvent[3], OfHost;
  unsigned Races = 0;
};

void compareWithBruteForce(const Device &Dev) {
  unsigned Races = 0;
  for (unsigned Seed = 0; Seed < 100; ++Seed) {
    SCOPED_TRACE(Seed);
    Races += RandomStreams(Dev, Seed).run();
  }
  EXPECT_GT(Races, 640U);
  EXPECT_LT(Races, 5760U);
}

TEST_F(OnDryRun, RandomProgramsRaceExactlyWhereBruteForceSays) {
  compareWithBruteForce(Dev);
}

TEST(OnCUDA, SoDoRandomProgramsWhoseReplaysAreGraphs) {
  const std::optional<Device> Dev = openCUDA();
  if (!Dev)
    GTEST_SKIP() << "there is no driver";
  compareWithBruteForce(*Dev);
}

} // namespace
} // namespace streamexecutor::conformance
