//===- Traces.cpp - Listeners and trace files -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "Client.h"
#include "streamexecutor/Trace.h"

namespace {
struct Listener : se::TraceListener {
  void onEvent(const se::TraceEvent &Event) override {
    Events.push_back(Event);
  }

  const se::TraceEvent *find(se::TraceEvent::KindTy Kind) const {
    for (const se::TraceEvent &Event : Events)
      if (Event.Kind == Kind)
        return &Event;
    return nullptr;
  }

  std::vector<se::TraceEvent> Events;
};
} // namespace

void checkTraces(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  const Saxpy K = loadSaxpy(Dev);
  const auto X = upload(Dev, Floats(6));
  const ScratchDirectory Scratch;
  Listener Heard;
  se::dieIfError(se::addTraceListener(Heard));
  se::dieIfError(se::startTrace(Scratch.getPath("trace.json")));

  S.thenFill(X, 1).thenCallback([] {});
  const unsigned Line = se::SourceLocation::current().Line + 1;
  S.thenLaunch(2, 3, K, 1, X, X);
  check(download(Dev, X) == Floats(6, 2));
  se::dieIfError(se::flushTrace());

  const se::TraceEvent *Launch = Heard.find(se::TraceEvent::Launch),
                       *Fill = Heard.find(se::TraceEvent::Fill),
                       *Copy = Heard.find(se::TraceEvent::Copy);
  check(Launch && Fill && Copy && Heard.find(se::TraceEvent::Callback));
  check(Launch->Name == "saxpy" && Launch->Block.X == 2 && Launch->Grid.X == 3);
  check(Launch->Location.Line == Line && !Launch->DeviceName.empty());
  check(Launch->Start != std::chrono::steady_clock::time_point() &&
        Launch->Duration >= std::chrono::nanoseconds(0));
  check(Launch->StreamId != 0 && Fill->StreamId == Launch->StreamId &&
        Copy->StreamId == 0);
  check(Fill->Bytes == X.getByteCount() && Copy->Bytes == X.getByteCount());

  se::Graph G;
  finish(S.thenReplay(
      G, [&](se::Stream &Body) { Body.thenFill(X, 0).thenFill(X, 1); }));
  se::dieIfError(se::removeTraceListener(Heard));
  if (G.getStatistics().Builds)
    check(Heard.find(se::TraceEvent::Replay));

  const size_t Count = Heard.Events.size();
  finish(S.thenFill(X, 0));
  se::dieIfError(se::stopTrace());
  check(Heard.Events.size() == Count);
  check(contains(readFile(Scratch.getPath("trace.json")), "saxpy"));
}
