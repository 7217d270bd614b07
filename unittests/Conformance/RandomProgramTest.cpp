//===- RandomProgramTest.cpp - Seeded programs against a model ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// For a long run, SE_TEST_OPERATIONS sets the length of the programs, and
/// SE_TEST_THREADS how many share a stream.
///
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "Support/Environment.h"

#include "llvm/Support/FormatVariadic.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(RandomProgram, RunningTest);

/// Issues random work, and does the same at once to a model of each buffer.
class Program {
public:
  Program(const Device &Dev, const Device &Peer, Stream &Common, unsigned Seed)
      : Dev(Dev), Peer(Peer), Common(Common), Random(Seed),
        StepKernel(must(Dev.createKernel<Step>(getSpec("step")))),
        BlendKernel(must(Dev.createKernel<Blend>(getSpec("blend")))),
        Handover(must(Dev.createEvent(EventTiming::Disabled))) {
    for (Stream &Own : Streams)
      Own = must(Dev.createStream());
    for (Array &A : Arrays)
      replace(A, 0);
  }

  /// PoCL aborts if a kernel's widest grid so far starts while a narrower one
  /// runs on another queue. So the widest goes first, with nothing to do.
  void launchWidestGrids() {
    const auto Any = must(Common.allocate<uint32_t>(1));
    must(Common.thenLaunch(64, MaxCount / 64, StepKernel, Any, 0, 0)
             .thenLaunch(64, MaxCount / 64, BlendKernel, Any, Any, 0)
             .blockHostUntilDone());
  }

  /// Does one thing, which may be anything.
  void advance() {
    ++Steps;
    const size_t On = draw(StreamCount + 1);
    Array &A = Arrays[draw(ArrayCount)];
    switch (draw(20)) {
    case 0:
      return replace(A, On);
    case 1:
      return check(A);
    case 2:
      return std::swap(A, Arrays[draw(ArrayCount)]);
    case 3:
      A.Model = makeSequence<uint32_t>(A.Model.size(), Random());
      return must(Dev.synchronousCopyH2D(A.Model, A.Memory));
    case 4:
      return disturb(On);
    case 5:
    case 6:
      return replay(On);
    case 7:
      return registerAndCopy(A, On);
    case 8:
      return goThroughPeer(A, On);
    case 9:
      return failToAllocate(On);
    case 10:
      return destroyInCallback(A, On);
    default:
      const Command C = drawCommand();
      acquire(C, On);
      return issue(C, getStream(On));
    }
  }

  /// Changes the body a little, or not at all, and replays it.
  void replay(size_t On) {
    const size_t At = draw(Body.size() + 1), Change = draw(8);
    if (At == Body.size() ? Body.size() < 8 : Change == 0)
      Body.insert(Body.begin() + static_cast<ptrdiff_t>(At), drawCommand());
    else if (At < Body.size() && Change <= 2)
      Body.erase(Body.begin() + static_cast<ptrdiff_t>(At));
    else if (At < Body.size() && Change <= 5)
      Body[At] = drawCommand(Body[At].Kind);

    for (const Command &C : Body)
      acquire(C, On);
    getStream(On).thenReplay(G, [&](Stream &S) {
      for (const Command &C : Body) {
        if (draw(16))
          issue(C, S);
        else
          runOnThreads(1, [&](unsigned) { issue(C, S); });
      }
    });
    if (draw(4))
      return;
    getStream(On).thenReplay(G);
    for (const Command &C : Body)
      model(C);
  }

  void finish() {
    for (Array &A : Arrays)
      check(A);
    for (size_t I = 0; I <= StreamCount; ++I)
      must(getStream(I).blockHostUntilDone());
    EXPECT_EQ(Calls, ExpectedCalls);
  }

private:
  static constexpr size_t StreamCount = 3, ArrayCount = 6, MaxCount = 512;

  struct Array {
    Global<uint32_t> Memory;
    Words Model;
    /// The stream that used it last.
    size_t User = 0;
  };

  struct Command {
    enum KindTy {
      Launch,
      Mix,
      Copy,
      Fill,
      ThroughScratch,
      Call,
      KindCount
    } Kind;
    size_t To, From;
    uint32_t Count, Value;
  };

  size_t draw(size_t Choices) { return Random() % Choices; }
  Stream &getStream(size_t Index) {
    return Index < StreamCount ? Streams[Index] : Common;
  }

  Command drawCommand(std::optional<Command::KindTy> Kind = std::nullopt) {
    const size_t To = draw(ArrayCount);
    return {Kind.value_or(Command::KindTy(draw(Command::KindCount))), To,
            (To + 1 + draw(ArrayCount - 1)) % ArrayCount,
            static_cast<uint32_t>(draw(600)), static_cast<uint32_t>(Random())};
  }

  void replace(Array &A, size_t On) {
    A.Model.assign(1 + draw(MaxCount), Random());
    A.Memory =
        must(draw(4) ? getStream(draw(StreamCount + 1))
                           .allocate<uint32_t>(A.Model.size())
                     : Dev.allocateDeviceMemory<uint32_t>(A.Model.size()));
    getStream(A.User = On).thenFill(A.Memory, A.Model[0]);
  }

  /// Replaces an object that has work in flight.
  void disturb(size_t On) {
    const size_t Choice = draw(16);
    if (Choice == 0 && On < StreamCount) {
      must(Streams[On].getStatus());
      Streams[On] = must(Dev.createStream());
    } else if (Choice == 1) {
      StepKernel = must(Dev.createKernel<Step>(getSpec("step")));
    } else if (Choice == 2) {
      G = Graph();
    } else if (Choice == 3) {
      Handover = must(Dev.createEvent());
    } else if (Choice == 4) {
      getStream(On).trimCache();
    }
  }

  /// Reverses the array by way of memory that is registered for the occasion,
  /// or that was until a moment ago. The allocator soon hands out its address
  /// again.
  void registerAndCopy(Array &A, size_t On) {
    acquire(A, On);
    Stream &S = getStream(On);
    Words Host(A.Model.size());
    auto Pinned = must(Dev.registerHostMemory<uint32_t>(Host));
    S.thenCopyD2H(A.Memory, Pinned);
    if (draw(2))
      Pinned = {};
    else
      awaitCallback(S, [Dropped = std::move(Pinned)] {});
    std::reverse(Host.begin(), Host.end());
    std::reverse(A.Model.begin(), A.Model.end());
    if (draw(2))
      S.thenCopyH2D(must(Dev.registerHostMemory<uint32_t>(Host)), A.Memory);
    else
      must(Dev.synchronousCopyH2D(Host, A.Memory));
  }

  /// Shifts the array down by a word, through another device. That device's
  /// buffer must still be refused afterwards.
  void goThroughPeer(Array &A, size_t On) {
    acquire(A, On);
    const size_t Count = A.Model.size() - 1;
    const auto Far = must(Peer.allocateDeviceMemory<uint32_t>(Count));
    Stream &S = getStream(On);
    S.thenCopyPeer(A.Memory.asSlice().slice(1), Far)
        .thenCopyPeer(Far, A.Memory, Count);
    std::copy(A.Model.begin() + 1, A.Model.end(), A.Model.begin());
    if (&S != &Common) {
      must(S.getStatus());
      EXPECT_FAILURE(S.thenLaunch(1, 1, StepKernel, Far, 0, 0), DeviceMismatch,
                     "argument 0");
    }
  }

  /// The device lacks room for all of its memory, since the arrays have some. A
  /// platform that takes it on trust is not asked to provide it.
  void failToAllocate(size_t On) {
    // A GPU is slow to refuse so much, so this gets rarer in a long run.
    if (draw(8 + Steps / 32))
      return;
    const size_t All = Dev.getProperties().TotalMemoryBytes - draw(256);
    if (Error E = draw(2) ? getStream(On).allocate<char>(All).takeError()
                          : Dev.allocateDeviceMemory<char>(All).takeError()) {
      EXPECT_FAILURE(std::move(E), OutOfMemory, "cannot allocate");
    }
    getStream(On).trimCache();
  }

  /// A callback gets the last reference to an object that has work in flight,
  /// perhaps to its own stream.
  void destroyInCallback(Array &A, size_t On) {
    const size_t Choice = draw(16);
    if (Choice == 0 && On < StreamCount) {
      for (Array &Other : Arrays)
        if (Other.User == On)
          acquire(Other, StreamCount);
      must(Streams[On].getStatus());
      auto Owned = std::make_unique<Stream>(
          std::exchange(Streams[On], must(Dev.createStream())));
      Stream &Doomed = *Owned;
      awaitCallback(Doomed, [Owned = std::move(Owned)] {});
    } else if (Choice == 1) {
      dropInCallback(On, std::exchange(StepKernel, must(Dev.createKernel<Step>(
                                                       getSpec("step")))));
    } else if (Choice == 2) {
      dropInCallback(On, std::exchange(G, Graph()));
    } else if (Choice == 3) {
      dropInCallback(On, std::exchange(Handover, must(Dev.createEvent())));
    } else if (Choice < 10) {
      dropInCallback(On, std::move(A.Memory));
      replace(A, On);
    }
  }

  template <typename T> void dropInCallback(size_t On, T Object) {
    getStream(On).thenCallback([Dropped = std::move(Object)] {});
  }

  /// Returns once \p Closure has been destroyed in a callback.
  static void awaitCallback(Stream &S, llvm::unique_function<void()> Closure) {
    std::promise<void> Ran;
    const std::future<void> Done = Ran.get_future();
    S.thenCallback(
        [Closure = std::move(Closure), Ran = std::move(Ran)]() mutable {
          Closure = nullptr;
          Ran.set_value();
        });
    Done.wait();
  }

  void check(const Array &A) const {
    const Words Found = conformance::download(Dev, A.Memory);
    const auto [Wrong, Right] =
        std::mismatch(Found.begin(), Found.end(), A.Model.begin());
    if (Wrong != Found.end())
      throw std::runtime_error(llvm::formatv(
          "at step {0}, word {1} of {2} is {3:x}, not {4:x}", Steps,
          Wrong - Found.begin(), Found.size(), *Wrong, *Right));
  }

  /// Orders a stream after the one that last used an array.
  void acquire(Array &A, size_t On) {
    if (A.User == On)
      return;
    getStream(std::exchange(A.User, On)).thenRecord(Handover);
    getStream(On).thenWait(Handover);
  }

  void acquire(const Command &C, size_t On) {
    acquire(Arrays[C.To], On);
    acquire(Arrays[C.From], On);
  }

  uint32_t getCount(const Command &C) const {
    return std::min<size_t>(
        {C.Count, Arrays[C.To].Model.size(), Arrays[C.From].Model.size()});
  }

  void issue(const Command &C, Stream &S) {
    const Global<uint32_t> &To = Arrays[C.To].Memory,
                           &From = Arrays[C.From].Memory;
    const uint32_t Count = getCount(C), Blocks = (Count + 63) / 64;
    if (C.Kind == Command::Launch) {
      S.thenLaunch(64, Blocks, StepKernel, To, Count, C.Value);
    } else if (C.Kind == Command::Mix) {
      S.thenLaunch(64, Blocks, BlendKernel, To, From, Count);
    } else if (C.Kind == Command::Copy) {
      S.thenCopyD2D(From.asSlice().slice(From.getElementCount() - Count), To,
                    Count);
    } else if (C.Kind == Command::Fill) {
      S.thenFill(To.asSlice().slice(Count / 2, Count / 2), C.Value);
    } else if (C.Kind == Command::ThroughScratch) {
      const auto Scratch = must(S.allocate<uint32_t>(Count));
      S.thenFill(Scratch, C.Value)
          .thenLaunch(64, Blocks, BlendKernel, To, Scratch, Count);
    } else {
      S.thenCallback([this, Value = C.Value] { Calls += Value; });
    }
    model(C);
  }

  void model(const Command &C) {
    Words &To = Arrays[C.To].Model;
    const Words &From = Arrays[C.From].Model;
    const uint32_t Count = getCount(C);
    ExpectedCalls += C.Kind == Command::Call ? C.Value : 0;
    for (uint32_t I = 0; I < Count; ++I) {
      if (C.Kind == Command::Launch)
        To[I] = To[I] * 3 + C.Value;
      else if (C.Kind == Command::Mix || C.Kind == Command::ThroughScratch)
        To[I] = To[I] * 5 + (C.Kind == Command::Mix ? From[I] : C.Value);
      else if (C.Kind == Command::Copy)
        To[I] = From[From.size() - Count + I];
      else if (C.Kind == Command::Fill && I >= Count / 2 && I < Count / 2 * 2)
        To[I] = C.Value;
    }
  }

  const Device Dev, Peer;
  /// All threads' programs use this stream too.
  Stream &Common;
  std::mt19937 Random;
  std::atomic<uint64_t> Calls{0};
  uint64_t ExpectedCalls = 0, Steps = 0;
  Step StepKernel;
  Blend BlendKernel;
  Event Handover;
  Graph G;
  std::vector<Command> Body;
  Array Arrays[ArrayCount];
  Stream Streams[StreamCount];
};

uint64_t getOperationCount() {
  return must(getNumberSetting("SE_TEST_OPERATIONS", 3000, 1, UINT64_MAX));
}

TEST_P(RandomProgram, MatchesASequentialModel) {
  const unsigned Threads =
      must(getNumberSetting("SE_TEST_THREADS", 3, 1, 1024));
  const Device Peer = getOtherDevice();
  Program(*Dev, Peer, S, 0).launchWidestGrids();
  runOnThreads(Threads, [&](unsigned Seed) {
    Program P(*Dev, Peer, S, Seed);
    for (uint64_t I = getOperationCount() / Threads; I; --I)
      P.advance();
    P.finish();
  });
}

TEST_P(RandomProgram, ChangingBodiesMatchPlainSubmission) {
  Program P(*Dev, getOtherDevice(), S, 42);
  for (uint64_t I = getOperationCount() / 10; I; --I)
    P.replay(0);
  P.finish();
}

} // namespace
} // namespace streamexecutor::conformance
