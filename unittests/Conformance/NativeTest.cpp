//===- NativeTest.cpp - A library's work among a stream's -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/GraphFixture.h"
#include "streamexecutor/detail/Structs.h"

namespace streamexecutor::conformance {
namespace {

class NativeFixture : public RunningGraphFixture {
protected:
  /// Whether a call in a body is made at once, and its work is kept.
  bool captures() const { return GetParam().PlatformName == "cuda"; }

  /// Stands for a library: it copies a word on the driver's stream, with no
  /// word to the core.
  Error copyNatively(void *NativeStream, const Slice &From, const Slice &To) {
    ++Calls;
    if (!NativeStream) {
      if (!(getProperties().Capabilities & SE_CAPABILITY_HOST_ADDRESSABLE))
        return make_error("there is neither a stream nor memory to use");
      *To.getAddress() = *From.getAddress();
      return Error::success();
    }
    auto Native = detail::makeStruct<SE_Native>();
    Native.Kind = SE_OBJECT_STREAM;
    Native.Handle = NativeStream;
    auto Copy = detail::makeStruct<SE_Copy>();
    Copy.Direction = SE_COPY_DEVICE_TO_DEVICE;
    Copy.Source = detail::getRange(From).view;
    Copy.Destination = detail::getRange(To).view;
    Copy.Source.Bytes = Copy.Destination.Bytes = Copy.Extent[0] = 4;
    Copy.Extent[1] = Copy.Extent[2] = 1;

    PlatformDevice &Backend = Dev->getPlatformDevice();
    Expected<void *> Borrowed = Backend.borrow(Native);
    if (!Borrowed)
      return Borrowed.takeError();
    Error Result = Backend.copy(*Borrowed, Copy);
    Backend.destroy(SE_OBJECT_STREAM, *Borrowed);
    return Result;
  }

  Stream &copy(Stream &On, const Slice &From, const Slice &To,
               uint64_t Version = 0) {
    return On.thenNative(
        {reads(From), writes(To)},
        [this, From, To](void *Native) {
          return copyNatively(Native, From, To);
        },
        Version);
  }

  /// A = A * 3 + 1, and then C = C * 5 + A, by way of a native copy to B.
  void passThrough(Stream &On, uint64_t Version = 0) {
    blend(copy(step(On, A, 1), A, B, Version), C, B);
  }

  std::atomic<unsigned> Calls{0};
};

Error doNothingNatively(void *) { return Error::success(); }

SE_CONFORMANCE_SUITE(NativeCall, NativeFixture);
SE_CONFORMANCE_SUITE(NativeCallCheck, GraphFixture);

TEST_P(NativeCall, KeepsItsPlaceOnAStream) {
  passThrough(S);
  passThrough(S);
  EXPECT_EQ(readFirst(C), 9U);
  EXPECT_EQ(Calls, 2U);
}

TEST_P(NativeCall, KeepsItsPlaceInEachReplay) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    Calls = 0;
    auto Work = [&](Stream &Body) { passThrough(Body); };
    S.thenFill(A, 0).thenFill(C, 0);
    S.thenReplay(G, Work).thenReplay(G, Work).thenReplay(G);
    EXPECT_EQ(readFirst(C), 58U);
    EXPECT_EQ(Calls, captures() ? 2U : 3U);
  }
}

TEST_P(NativeCall, KeepsItsPlaceInEachRound) {
  const Slice Counter = allocate<uint32_t>(1);
  auto Loop = [&](Stream &On) {
    On.thenFill(A, 0).thenFill(C, 0).thenFill(Counter, makeCountdown(3));
    On.thenWhile(must(Counter.viewAs<int>()),
                 [&](Stream &Round) { passThrough(step(Round, Counter, 1)); });
  };
  Loop(S);
  EXPECT_EQ(readFirst(C), 58U);
  EXPECT_EQ(Calls.exchange(0), captures() ? 1U : 3U);
  S.thenReplay(G, Loop).thenReplay(G);
  EXPECT_EQ(readFirst(C), 58U);
  EXPECT_EQ(Calls, captures() ? 1U : 6U);
}

TEST_P(NativeCall, IsCalledInTheBodyOnlyToBeCaptured) {
  infer([&](Stream &Body) {
    copy(Body, A, B);
    EXPECT_EQ(Calls, captures() ? 1U : 0U);
  });
  EXPECT_EQ(Calls, 1U);
}

TEST_P(NativeCall, GetsAStreamIfThePlatformLendsThem) {
  void *Lent = nullptr, *Given = this;
  consumeError(
      toError(se_get_native(nullptr, toC(S), SE_OBJECT_STREAM, &Lent)));
  auto Note = [&](Stream &On) {
    On.thenNative({}, [&](void *Native) {
      Given = Native;
      return Error::success();
    });
  };
  Note(S);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Given, Lent);
  Given = this;
  infer(Note);
  if (captures())
    EXPECT_TRUE(Given && Given != this);
  else
    EXPECT_EQ(Given, Lent);
}

TEST_P(NativeCall, FollowsItsBuffersFromCallToCall) {
  for (const uint64_t Version : {0, 1}) {
    S.thenFill(A, 7).thenFill(B, 0).thenFill(C, 0);
    for (const Slice *To : {&B, &C})
      S.thenReplay(G, [&](Stream &Body) { copy(Body, A, *To, Version); });
    EXPECT_EQ(readFirst(B), 7U);
    EXPECT_EQ(readFirst(C), 7U);
  }
}

TEST_P(NativeCall, AnUnchangedVersionSavesTheCapture) {
  for (const uint64_t Version : {1, 1, 2})
    S.thenReplay(G, [&](Stream &Body) { passThrough(Body, Version); });
  EXPECT_EQ(readFirst(C), 58U);
  EXPECT_EQ(Calls, captures() ? 2U : 3U);
}

TEST_P(NativeCall, ItsErrorFailsTheStream) {
  auto Fail = [&](Stream &On) {
    On.thenNative({writes(A)}, [](void *) {
      return make_error(ErrorKind::OutOfMemory, "the library has no workspace");
    });
    step(On, A, 1);
  };
  Fail(S);
  consumeError(S.blockHostUntilDone());
  EXPECT_FAILURE(S, OutOfMemory, "thenNative", "the library has no workspace");
  consumeError(S.thenReplay(G, Fail).blockHostUntilDone());
  EXPECT_FAILURE(S, OutOfMemory, "thenNative", "the library has no workspace");
  EXPECT_EQ(readFirst(A), 0U);

  infer([&](Stream &Body) { passThrough(Body); });
  EXPECT_EQ(readFirst(C), 1U);
}

TEST_P(NativeCall, CannotGiveItsStreamWorkInABody) {
  SKIP_UNLESS(captures());
  S.thenReplay(G, [&](Stream &Body) {
    Body.thenNative({writes(A)}, [&](void *) {
      S.thenFill(A, 1);
      return Error::success();
    });
  });
  consumeError(S.blockHostUntilDone());
  EXPECT_FAILURE(S, InvalidArgument, "thenFill");
  EXPECT_EQ(readFirst(A), 0U);
}

TEST_P(NativeCall, IsDestroyedWithItsGraph) {
  const auto Token = std::make_shared<int>();
  auto Hold = [&](Stream &On) {
    On.thenNative({}, [Token](void *) { return Error::success(); });
  };
  Hold(S);
  infer(Hold);
  infer(Hold);
  G = Graph();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Token.use_count(), 1);
}

TEST_P(NativeCallCheck, IsOrderedByItsUses) {
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 1).thenFill(C, 1);
              Body.thenNative({reads(A), writes(B)}, doNothingNatively);
              blend(Body, C, A).thenCopyD2D(getParts(B, 0), getParts(B, 1));
            }),
            (Edges{{0, 2}, {0, 3}, {1, 3}, {2, 4}}));
}

TEST_P(NativeCallCheck, WithNoUsesOrdersAgainstEverything) {
  EXPECT_TRUE(ordersAgainstEverything(
      [](Stream &Body) { Body.thenNative({}, doNothingNatively); }));
}

TEST_P(NativeCallCheck, CallsKeepTheirOrderAmongThemselves) {
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenNative({writes(A)}, doNothingNatively)
                  .thenFill(B, 1)
                  .thenNative({writes(C)}, doNothingNatively);
            }),
            (Edges{{0, 2}}));

  const auto Flag = upload<int>({0});
  infer([&](Stream &Body) {
    Body.thenNative({writes(A)}, doNothingNatively)
        .thenIf(Flag, [&](Stream &Then) {
          Then.thenNative({writes(C)}, doNothingNatively);
        });
  });
  EXPECT_EQ(getLongestPath(), 3U);
}

TEST_P(NativeCallCheck, IsNotCalledIfItsUsesAreRefused) {
  auto Never = [](void *) {
    ADD_FAILURE() << "it was called";
    return Error::success();
  };
  const auto Far = must(getOtherDevice().allocateDeviceMemory<int>(1));
  EXPECT_FAILURE(S.thenNative({reads(A), writes(Far)}, Never), DeviceMismatch,
                 "thenNative");
  EXPECT_FAILURE(S.thenNative({reads(getParts(A, 4))}, Never), InvalidArgument,
                 "thenNative");
  EXPECT_FAILURE(
      S.thenReplay(G,
                   [&](Stream &Body) { Body.thenNative({reads(Far)}, Never); }),
      DeviceMismatch, "thenNative");
  Error (*const None)(void *) = nullptr;
  EXPECT_FAILURE(S.thenNative({reads(A)}, None), InvalidArgument, "thenNative");
}

} // namespace
} // namespace streamexecutor::conformance
