//===- GraphImpl.cpp - Recording and replaying ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/GraphImpl.h"
#include "Core/Replay/Dot.h"
#include "Core/Replay/Interpreter.h"

namespace streamexecutor::detail {

static void increase(std::atomic<size_t> &Count, size_t Amount) {
  Count.store(Count.load(std::memory_order_relaxed) + Amount,
              std::memory_order_relaxed);
}

/// A body waits for its workers, so one of them does not wait for a turn, which
/// that body may have.
static std::unique_lock<Turn> takeTurn(Turn &Replaying) {
  return isBodyWorker() ? std::unique_lock(Replaying, std::try_to_lock)
                        : std::unique_lock(Replaying);
}

void GraphImpl::discardGraphs(size_t From, size_t To, Discarded &Old) {
  for (size_t I = From; I < To; ++I)
    Old.Objects.emplace_back(Graphs[I].get());
  Graphs.erase(Graphs.begin() + From, Graphs.begin() + To);
}

void GraphImpl::setLaunched(PlatformGraph *Graph, Discarded &Old) {
  if (Launched.get() == Graph)
    return;
  Old.Objects.emplace_back(Launched.get());
  std::lock_guard Lock(Mutex);
  Launched = Graph;
}

Script &GraphImpl::takeDraft(Queue &On, Discarded &Old) {
  if (Device.get() != &On.getDevice()) {
    Device = &On.getDevice();
    Old.Foreign = std::move(Commands);
    discardGraphs(0, Graphs.size(), Old);
    if (Shared->hasOneReference())
      Shared->Latest = {nullptr, 0};
  }
  Old.Draft =
      Commands ? std::move(Commands)
               : std::make_unique<Script>(Shared->Scratch, !Schedule.infers());
  Old.Draft->begin(On.getTimeline(), Old.Objects);
  return *Old.Draft;
}

Error GraphImpl::Replay::begin() {
  if (Graph->Shared->Replaying.isMine())
    return invalidArgument("the graph is being replayed by this same thread");
  On.getCollector().collect();
  Mine = takeTurn(Graph->Shared->Replaying);
  return Mine ? Error::success() : reportInBody("replay a graph");
}

StreamImpl &GraphImpl::Replay::beginBody() {
  // Watching costs little, but for as long as it lasts, another thread that
  // waits for the whole context gets an error. Programs that run their work in
  // order never asked for that, so only their first body is watched.
  const bool Watches = Graph->Schedule.infers() || !Graph->IsTrusted;
  return Body.emplace(On, Graph->takeDraft(On, Old), Watches).getRecorder();
}

Error GraphImpl::Replay::endBody() {
  if (Error E = Body->end())
    return E;
  if (Error E = Old.Draft->end(Old.Objects))
    return E;
  Graph->IsTrusted = true;
  Graph->Commands = std::move(Old.Draft);
  return Error::success();
}

GraphImpl::Replay::~Replay() {
  Body.reset();
  // If the body failed or threw, half a script is not kept.
  if (!Old.Draft || isForkedChild())
    return;
  Old.Draft->clear(Old.Objects);
  Graph->setLaunched(nullptr, Old);
  Graph->LongestPath = 0;
}

void GraphImpl::updateSchedule(Discarded &Old) {
  bool MayDiffer = Commands->hasNewTopology() ||
                   (Schedule.infers() && Commands->hasNewUses());
  if (const uint64_t Then = std::exchange(CodeEpoch, Device->CodeEpoch.load());
      LLVM_UNLIKELY(Then != CodeEpoch)) {
    MayDiffer = true;
    if (llvm::any_of(Graphs, [&](const Ref<PlatformGraph> &G) {
          return G->hasCodeChangedSince(Then, Schedule.infers());
        }))
      discardGraphs(0, Graphs.size(), Old);
  }
  if (MayDiffer && Schedule.update(*Commands))
    Commands->noteNewTopology();
  LongestPath.store(Schedule.get().getLongestPath(), std::memory_order_relaxed);
}

/// Memory may have been unregistered, or peer access ended, since it was
/// recorded.
Error GraphImpl::checkResources(const Queue &On) const {
  for (Resource *Used : Commands->getResources()) {
    Error E = Used->checkUsable();
    if (!E)
      E = On.checkReaches(Used->getDevice(), "it");
    if (!E)
      continue;
    E = addContext("memory that the graph uses", std::move(E));
    for (const Command *C : Commands->getCommands())
      if (llvm::any_of(C->Uses,
                       [&](const BufferUse &Use) { return Use.Base == Used; }))
        return C->Op.annotate(std::move(E));
    return E;
  }
  return Error::success();
}

Error GraphImpl::prepareGraph(Discarded &Old) {
  auto *Match = Graphs.begin();
  if (Commands->hasNewTopology())
    Match = llvm::find_if(Graphs, [&](const Ref<PlatformGraph> &G) {
      return G->hasTopologyOf(*Commands, Schedule.get());
    });
  if (Match != Graphs.end()) {
    std::rotate(Graphs.begin(), Match, Match + 1);
    Expected<size_t> Patched =
        Graphs.front()->patch(*Commands, !Commands->hasNewTopology());
    if (Patched) {
      increase(PatchedNodes, *Patched);
      return Error::success();
    }
    consumeError(Patched.takeError());
    discardGraphs(0, 1, Old);
  }

  Expected<Ref<PlatformGraph>> Built =
      PlatformGraph::build(*Device, *Commands, Schedule);
  if (!Built) {
    // The first graph would otherwise be taken to match the script.
    discardGraphs(0, Graphs.size(), Old);
    setLaunched(nullptr, Old);
    return Built.takeError();
  }
  increase(Builds, (*Built)->getHandle() != nullptr);
  Graphs.insert(Graphs.begin(), std::move(*Built));
  discardGraphs(std::min(Graphs.size(), MaxGraphs), Graphs.size(), Old);
  return Error::success();
}

Error GraphImpl::launch(Queue &On, const Operation &Op, Discarded &Old) {
  // Replays share their scratch memory and their callbacks' state.
  const Stamp &Latest = Shared->Latest;
  if (Error E = Latest.On ? On.getTimeline().orderAfter(*Latest.On, Latest.Last)
                          : Error::success())
    return E;
  if (isChecking())
    noteFollows(On.getTimeline(), Shared->LatestChecked);
  if (Error E = Commands->orderAfterScratchUsers(On.getTimeline()))
    return E;
  if (Error E = Device->has(SE_CAPABILITY_GRAPHS) && !Device->checksKernels()
                    ? prepareGraph(Old)
                    : Error::success())
    return E;
  Commands->markLaunched();

  PlatformGraph *Graph = Graphs.empty() || !Graphs.front()->getHandle()
                             ? nullptr
                             : Graphs.front().get();
  setLaunched(Graph, Old);
  if (Graph) {
    llvm::SmallVector<Resource *, 32> Needed = {Graph};
    llvm::append_range(Needed, Commands->getResources());
    Error E = On.submit({Op, Commands->getLaunchOf(Graph->getHandle()), Needed,
                         Commands->getOrdinaryUses()});
    if (!hasKind(E, ErrorKind::Unsupported))
      return E;
    consumeError(std::move(E));
  }

  if (Error E = Commands->checkEach(On.getBackend()))
    return E;
  return submitEach(On, Commands->getCommands(), Schedule.getNodes());
}

Error GraphImpl::replay(Queue &On, const Operation &Op,
                        llvm::function_ref<void(StreamImpl &)> Body) {
  Replay Steps(*this, On, Op);
  if (Error E = Steps.begin())
    return E;
  if (Body) {
    Body(Steps.beginBody());
    if (Error E = Steps.endBody())
      return E;
  }
  return Steps.submit();
}

Error GraphImpl::submit(Queue &On, const Operation &Op, bool IsFresh,
                        Discarded &Old) {
  if (!Commands)
    return invalidArgument(
        "the graph holds no work: no body has run, or the latest failed");
  if (Error E = On.getDevice().checkOwns(*Device, "the graph"))
    return E;
  if (Error E = IsFresh ? Error::success()
                        : Commands->protectResults(On, Op, Old.Objects))
    return E;
  updateSchedule(Old);
  if (Error E = checkResources(On))
    return E;

  increase(Replays, 1);
  if (Commands->getEntries().empty()) {
    setLaunched(nullptr, Old);
    return Error::success();
  }
  Error Result = launch(On, Op, Old);
  Stamp &Latest = Shared->Latest;
  if (Latest.On.get() != &On.getTimeline())
    Latest.On = &On.getTimeline();
  Latest.Last = Latest.On->now();
  if (isChecking())
    noteRecord(*Latest.On, Shared->LatestChecked);
  for (Buffer *Freed : Commands->getFreed())
    Freed->setStamp(*Latest.On, Latest.Last);
  Error Handover =
      IsFresh ? Commands->handOverResults(*Latest.On) : Error::success();
  if (!Result)
    return Handover;
  consumeError(std::move(Handover));
  return Result;
}

se_graph_statistics GraphImpl::getStatistics() const {
  return {
      sizeof(se_graph_statistics), Replays, Builds, PatchedNodes, LongestPath,
      Shared->Scratch.getBytes()};
}

Expected<std::string> GraphImpl::toDot() const {
  if (ThisThread.Body || Shared->Replaying.isMine())
    return reportInBody("draw a graph");
  const std::unique_lock Mine = takeTurn(Shared->Replaying);
  if (!Mine)
    return reportInBody("draw a graph");
  return writeDot(Commands ? Commands->getCommands()
                           : llvm::ArrayRef<const Command *>(),
                  Schedule.get());
}

Expected<Ref<PlatformGraph>> GraphImpl::getLaunched() const {
  std::lock_guard Lock(Mutex);
  if (!Launched)
    return invalidArgument("the graph's latest replay built no native graph");
  return Launched;
}

} // namespace streamexecutor::detail
