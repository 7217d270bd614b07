//===- Order.cpp - Events, callbacks and replays --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "Client.h"
#include "streamexecutor/Event.h"
#include "streamexecutor/Graph.h"

#include <memory>
#include <thread>

static void checkEvents(const se::Device &Dev) {
  se::Stream Producer = se::getOrDie(Dev.createStream());
  se::Stream Consumer = se::getOrDie(Dev.createStream());
  const se::Event Start = se::getOrDie(Dev.createEvent());
  const se::Event End = se::getOrDie(Dev.createEvent(se::EventTiming::Enabled));
  se::Event Ready;
  Ready = se::getOrDie(Dev.createEvent(se::EventTiming::Disabled));
  check(se::getOrDie(Ready.isDone()));

  const auto From = upload(Dev, Ints(4)), To = upload(Dev, Ints(4));
  Producer.thenRecord(Start).thenFill(From, 7).thenRecord(Ready).thenRecord(
      End);
  finish(Consumer.thenWait(Ready).thenCopyD2D(From, To));
  check(download(Dev, To) == Ints(4, 7));
  se::dieIfError(Ready.blockHostUntilDone());
  check(se::getOrDie(Ready.isDone()) &&
        se::getOrDie(End.getMillisecondsSince(Start)) >= 0);
}

static void checkCallbacks(const se::Device &Dev) {
  Ints Seen;
  auto Pinned = se::getOrDie(Dev.allocateHostMemory<int>(1));
  {
    se::Stream S = se::getOrDie(Dev.createStream());
    auto Memory =
        std::make_unique<se::GlobalDeviceMemory<int>>(upload(Dev, Ints{1}));
    S.thenCopyD2H(*Memory, Pinned);
    S.thenCallback([&, Owned = std::move(Memory),
                    Caller = std::this_thread::get_id()]() mutable {
      check(std::this_thread::get_id() != Caller);
      Seen.push_back(*Pinned.getPointer());
      Owned.reset();
    });
    S.thenCallback([&] { Seen.push_back(2); });
  }
  // Destroying the stream waited for them.
  check(Seen == Ints{1, 2});
}

static void checkThreads(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  const Saxpy K = loadSaxpy(Dev);
  const auto Sum = upload(Dev, Floats{0}), One = upload(Dev, Floats{1});
  auto Add = [&] {
    for (int I = 0; I < 10; ++I)
      S.thenLaunch(1, 1, K, 1, Sum, One);
  };
  std::thread Other(Add);
  Add();
  Other.join();
  check(download(Dev, Sum) == Floats{20});
}

static void checkReplays(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  const Saxpy K = loadSaxpy(Dev);
  const auto X = upload(Dev, Floats{1, 2}), Result = upload(Dev, Floats(2));
  se::Graph G;
  int Calls = 0;
  for (const float Factor : {2.0F, 2.0F, 3.0F})
    S.thenReplay(G, [&](se::Stream &Body) {
      const auto Ones = se::getOrDie(Body.allocate<float>(2));
      Body.thenFill(Ones, 1)
          .thenLaunch(2, 1, K, Factor, X, Ones)
          .thenCopyD2D(X, Result)
          .thenCallback([&Calls] { ++Calls; });
    });
  se::Graph Moved = std::move(G);
  finish(S.thenReplay(Moved));
  check(download(Dev, Result) == Floats{67, 103} && Calls == 4);
  const se::GraphStatistics Done = Moved.getStatistics();
  check(Done.Replays == 4 && Done.Builds < Done.Replays);
  if (!Dev.supports(se::Capability::Graphs))
    check(Done.Builds == 0 && Done.PatchedNodes == 0);

  // If any of a body's work is refused, none of it runs.
  G = se::Graph();
  S.thenReplay(G, [&](se::Stream &Body) {
    Body.thenFill(X, 0).thenLaunch(0, 1, K, 1, X, X);
  });
  check(fails(S, se::ErrorKind::InvalidArgument) &&
        download(Dev, X) == Floats{67, 103});

  // Some platforms make graphs of fills alone.
  for (const float Value : {5.0F, 6.0F}) {
    S.thenReplay(G, [&](se::Stream &Body) {
      Body.thenFill(X, Value).thenFill(Result, 0);
    });
    check(download(Dev, X) == Floats(2, Value));
  }
  finish(S);
}

void checkOrder(const se::Device &Dev) {
  checkEvents(Dev);
  checkCallbacks(Dev);
  checkThreads(Dev);
  checkReplays(Dev);
}
