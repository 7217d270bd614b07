//===- Graph.cpp - Recording and replaying --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/GraphImpl.h"
#include "Support/Errors.h"
#include "llvm/Support/SaveAndRestore.h"

namespace streamexecutor {

using namespace detail;

void GraphImpl::record(StreamImpl &S, llvm::function_ref<void()> Body) {
  if (Device.get() != &S.getDevice()) {
    Device = &S.getDevice();
    Commands.reset();
    Shapes.clear();
    LastLine = nullptr;
  }

  // If the body fails or throws, half a script is not kept.
  std::unique_ptr<Script> Draft =
      Commands ? std::move(Commands) : std::make_unique<Script>();
  Recording Active = {S, *Draft};
  Draft->begin();
  {
    const llvm::SaveAndRestore<Recording *> Scope(ThisThread.ActiveRecording,
                                                  &Active);
    Body();
  }
  Draft->end();
  if (S.isOK())
    Commands = std::move(Draft);
}

/// Memory may have been unregistered, or peer access ended, since it was
/// recorded.
Error GraphImpl::checkResources(const StreamImpl &S) const {
  for (Resource *Used : Commands->getResources()) {
    Error E = Used->checkUsable();
    if (!E)
      E = S.checkReaches(Used->getDevice(), "it");
    if (!E)
      continue;
    E = addContext("memory that the graph uses", std::move(E));
    for (const auto &Entry : Commands->getEntries())
      if (llvm::is_contained(Entry->Recorded.getResources(), Used))
        return Entry->Recorded.getOperation().annotate(std::move(E));
    return E;
  }
  return Error::success();
}

Error GraphImpl::prepareNative() {
  auto *Match = Shapes.begin();
  if (Commands->hasNewShape())
    Match = llvm::find_if(Shapes, [&](const Ref<NativeGraph> &G) {
      return G->hasShapeOf(*Commands);
    });
  if (Match != Shapes.end()) {
    std::rotate(Shapes.begin(), Match, Match + 1);
    Expected<size_t> Patched =
        Shapes.front()->patch(*Commands, !Commands->hasNewShape());
    if (Patched) {
      Statistics.PatchedNodes += *Patched;
      return Error::success();
    }
    consumeError(Patched.takeError());
    Shapes.erase(Shapes.begin());
  }

  Device->collect();
  Expected<Ref<NativeGraph>> Built = NativeGraph::build(*Device, *Commands);
  if (!Built) {
    // No other shape may be taken for the script's.
    Shapes.clear();
    return Built.takeError();
  }
  Statistics.Builds += (*Built)->getHandle() != nullptr;
  Shapes.insert(Shapes.begin(), std::move(*Built));
  Shapes.truncate(std::min(Shapes.size(), MaxShapes));
  return Error::success();
}

Error GraphImpl::launch(StreamImpl &S, const Operation &Op) {
  Timeline &Line = S.getTimeline();
  // Replays share their scratch memory and their callbacks' state.
  if (Error E =
          LastLine ? S.orderAfter(*LastLine, LastTicket) : Error::success())
    return E;
  if (Error E =
          Commands->hasCallbacks() ? Line.seal(Line.now()) : Error::success())
    return E;

  if (Error E = Device->has(SE_CAPABILITY_GRAPHS) ? prepareNative()
                                                  : Error::success())
    return E;
  Commands->markLaunched();
  if (NativeGraph *Native = Shapes.empty() ? nullptr : Shapes.front().get();
      Native && Native->getHandle()) {
    llvm::SmallVector<Resource *, 32> Used = {Native};
    llvm::append_range(Used, Commands->getResources());
    Error E = S.track(Op, /*Command=*/nullptr, Used, [&] {
      return S.getBackend().launchGraph(S.getHandle(), Native->getHandle());
    });
    if (const RecordedCommand *Last = Commands->getLastLaunch(); Last && !E)
      S.noteLaunch(Last->getOperation(), Last->getResources());
    if (!hasKind(E, ErrorKind::Unsupported))
      return E;
    consumeError(std::move(E));
  }

  for (const auto &Entry : Commands->getEntries()) {
    const RecordedCommand &Next = Entry->Recorded;
    if (Error E = S.submit(Next.getOperation(), Next.getCommand(),
                           Next.getResources()))
      return Next.getOperation().annotate(
          Line.getLastLaunch().blame(std::move(E)));
  }
  return Error::success();
}

Error GraphImpl::replay(StreamImpl &S, const Operation &Op,
                        llvm::function_ref<void()> Body) {
  std::lock_guard Lock(Mutex);
  if (Body)
    record(S, Body);
  if (!S.isOK())
    return Error::success();
  if (!Commands)
    return invalidArgument(
        "the graph holds no work: no body has run, or the latest failed");
  if (Error E = S.getDevice().checkOwns(*Device, "the graph"))
    return E;
  if (Error E = checkResources(S))
    return E;

  ++Statistics.Replays;
  if (Commands->getEntries().empty())
    return Error::success();
  Error Result = launch(S, Op);
  if (LastLine.get() != &S.getTimeline())
    LastLine = &S.getTimeline();
  LastTicket = LastLine->now();
  return Result;
}

GraphStatistics GraphImpl::getStatistics() const {
  std::lock_guard Lock(Mutex);
  return Statistics;
}

Expected<Ref<NativeGraph>> GraphImpl::getNative() const {
  std::lock_guard Lock(Mutex);
  if (!Commands || Commands->hasNewShape() || Shapes.empty() ||
      !Shapes.front()->getHandle())
    return invalidArgument("the graph's latest replay built no native graph");
  return Shapes.front();
}

Graph::Graph() : Impl(makeRef<GraphImpl>()) {}

GraphStatistics Graph::getStatistics() const {
  return Impl ? Impl->getStatistics() : GraphStatistics();
}

Stream &Stream::thenReplay(Graph &G, llvm::function_ref<void(Stream &)> Body,
                           SourceLocation Where) {
  const Operation Op{"thenReplay", Where};
  // The body may move or destroy either object.
  Stream &Self = *this;
  const Ref<StreamImpl> KeptStream = Impl;
  const Ref<GraphImpl> KeptGraph = Access::getImpl(G);
  return enqueue(Self, Op, [&](StreamImpl &S) {
    if (Error E = KeptGraph ? checkNotInBody("replay a graph")
                            : reportMovedFrom("graph"))
      return E;
    auto Run = [&] { Body(Self); };
    return KeptGraph->replay(S, Op,
                             Body ? llvm::function_ref<void()>(Run) : nullptr);
  });
}

} // namespace streamexecutor
