//===- Graph.cpp - Commands as CUDA graphs --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Graph.h"
#include "platforms/cuda/GraphEdges.h"
#include "platforms/cuda/KnownRange.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::cuda {

/// A table costs about as much as six patches, and each stage as much as five.
constexpr size_t MinPatchesForTable = 12, MinPatchesForStages = 32;

/// The driver takes some work on a stream that it refuses in a graph, such as a
/// copy that only goes in pieces, or most kinds of node in a loop. The core
/// then submits the commands one by one.
static Error blameGraph(Error E) {
  return hasKind(E, ErrorKind::InvalidArgument)
             ? make_error(ErrorKind::Unsupported,
                          consumeAndGetMessage(std::move(E)))
             : std::move(E);
}

/// The range of the host's side of \p Copy, if it has one that is pinned.
static Expected<KnownRange> findHostRange(const SE_Copy &Copy) {
  if (Copy.Direction == SE_COPY_DEVICE_TO_DEVICE)
    return KnownRange();
  return findRange(Copy.Direction == SE_COPY_HOST_TO_DEVICE
                       ? Copy.Source.Handle
                       : Copy.Destination.Handle);
}

Graph::~Graph() {
  if (Table)
    Around.Memory.free(Table);
}

Error Graph::notePinning(size_t Index) {
  const auto *Copy = Nodes[Index].getIf<SE_Copy>();
  if (!Copy)
    return Error::success();
  Expected<KnownRange> Host = findHostRange(*Copy);
  if (Host && Host->Bytes)
    PinnedCopies[Index] = Host->Id;
  else if (Host)
    PinnedCopies.erase(Index);
  return Host.takeError();
}

Error Graph::build(const SE_Schedule &Work) {
  Nodes = std::vector<GraphNode>(Work.Count);
  // The end of the outermost body so far.
  size_t BodyEnd = 0;
  for (size_t I = 0; I < Work.Count; ++I) {
    const SE_Command &Command = Work.Commands[I];
    if (Command.Launch)
      Nodes[I].Work.emplace<LaunchNode>(*Command.Launch);
    else
      Nodes[I].assign(Command);
    if (Error E = notePinning(I))
      return E;
    HasCallbacks |= Command.Callback != nullptr;
    const auto *Captured = Nodes[I].getIf<CaptureNode>();
    if (I < BodyEnd &&
        (Command.Callback || (Captured && Captured->StandsAlone)))
      return unsupported("a conditional node cannot call the host or allocate");
    if (Command.Condition)
      BodyEnd = std::max<size_t>(BodyEnd, I + 1 + Nodes[I].getBodyCount());
  }
  if (BodyEnd)
    if (Error E = Around.Conditions
                      .get(Around.Device.Capabilities &
                           SE_CAPABILITY_PROGRAMMATIC_LAUNCH)
                      .moveInto(SetCondition))
      return E;

  connect(Nodes, Work, OverlapRule(Around.Device),
          [&] { return !Around.Streams.mayBeBlocked(); });
  Whole = std::make_unique<GraphInstance>(Around.Context, Nodes, SetCondition);
  return blameGraph(Whole->build());
}

Error Graph::updateLaunch(size_t Index, const SE_Launch &Launch) {
  std::lock_guard Lock(Mutex);
  LaunchNode &Node = *Nodes[Index].getIf<LaunchNode>();
  const bool IsReshaped = Node.assign(Launch);
  if (IsReshaped) {
    if (Node.Chosen != &Node.getOriginal() &&
        !OverlapRule(Around.Device).suits(Launch))
      return unsupported("the grid has outgrown the kernel that was chosen");
    // Whatever may fail is done before any stage is launched.
    if (Error E = Node.Chosen->prepare(Launch))
      return E;
  }
  for (GraphInstance *Each : {Whole.get(), Tabled.get(), Staged.get()})
    if (Each)
      Each->markStale(Index);
  if (Tabled && Tabled->isTabled(Index))
    return Error::success();
  ++Patches;
  if (!IsReshaped && !Node.Tabled &&
      Node.Chosen->getWaiting() == Waiting::Inserted)
    Candidates.push_back(Index);
  return Error::success();
}

Error Graph::updateInstances(size_t Index) {
  for (GraphInstance *Each : {Whole.get(), Tabled.get(), Staged.get()})
    if (Error E = Each ? Each->update(Index) : Error::success())
      return blameGraph(std::move(E));
  return notePinning(Index);
}

Error Graph::update(size_t Index, const SE_Command &Command) {
  std::lock_guard Lock(Mutex);
  if (const auto *Captured = Nodes[Index].getIf<CaptureNode>();
      Captured && Captured->StandsAlone !=
                      static_cast<Capture *>(Command.Capture)->standsAlone())
    return unsupported("the native call needs other stages");
  Nodes[Index].assign(Command);
  return updateInstances(Index);
}

Error Graph::refreshPinnedCopies() {
  for (const auto [Index, Id] : llvm::make_early_inc_range(PinnedCopies)) {
    Expected<KnownRange> Host = findHostRange(*Nodes[Index].getIf<SE_Copy>());
    if (!Host)
      return Host.takeError();
    if (!Host->Bytes || Host->Id != Id)
      if (Error E = updateInstances(Index))
        return E;
  }
  return Error::success();
}

void Graph::tryTable() {
  if (Around.Streams.mayBeBlocked())
    return;
  size_t Found = 0;
  for (const uint32_t Index : Candidates) {
    LaunchNode &Node = *Nodes[Index].getIf<LaunchNode>();
    const Function &Original = Node.getOriginal();
    Node.Tabled =
        Original.getVariants()->findTabled(Original, [] { return true; });
    Found += Node.Tabled->Kernel != nullptr;
  }
  // An earlier instance may still be running, so the memory is never replaced.
  if (Found < MinPatchesForTable ||
      (!Table &&
       llvm::errorToBool(
           Around.Memory.allocate(ArgumentTable::getMaxBytes(Nodes.size()))
               .moveInto(Table))))
    return;
  auto Made = std::make_unique<GraphInstance>(Around.Context, Nodes,
                                              SetCondition, Table);
  if (!llvm::errorToBool(Made->build()))
    Tabled = std::move(Made);
}

void Graph::tryStages() {
  HasTriedStages = true;
  // A cut would hold up any branch that it crossed.
  for (size_t I = 1; I < Nodes.size(); ++I)
    if (Nodes[I].Edges.size() != 1 || Nodes[I].Edges[0].From != I - 1)
      return;
  // The first stage is short, so that the device starts soon. Patching takes
  // about half as long as running, so each stage may be twice the last.
  auto Made =
      std::make_unique<GraphInstance>(Around.Context, Nodes, SetCondition);
  if (!llvm::errorToBool(
          Made->build({Nodes.size() / 12, Nodes.size() / 4, Nodes.size() / 2})))
    Staged = std::move(Made);
}

GraphInstance &Graph::chooseInstance(Stream &On) {
  const bool HasMany = Patches >= MinPatchesForTable,
             NeedsStages = Patches >= MinPatchesForStages;
  if (std::exchange(HadManyPatches, HasMany) && HasMany && !IsLent) {
    if (Candidates.size() >= MinPatchesForTable)
      tryTable();
    if (!Tabled && NeedsStages && !HasTriedStages)
      tryStages();
  }
  Patches = 0;
  Candidates.clear();
  if (IsLent)
    return *Whole;
  if (Tabled)
    return *Tabled;
  // While the stream has other work, that hides the patches.
  return Staged && NeedsStages &&
                 Driver.cuStreamQuery.Raw(On.get()) == CUDA_SUCCESS
             ? *Staged
             : *Whole;
}

Error Graph::launch(Stream &On) {
  std::lock_guard Lock(Mutex);
  if (Error E = refreshPinnedCopies())
    return E;
  GraphInstance &Chosen = chooseInstance(On);
  const std::lock_guard Alone(On.getLock());
  Error Result = Chosen.launch(On.get());
  if (HasCallbacks)
    On.noteCallback();
  // The core takes "unsupported" to mean that nothing was queued.
  return hasKind(Result, ErrorKind::Unsupported)
             ? make_error(consumeAndGetMessage(std::move(Result)))
             : std::move(Result);
}

Expected<CUgraphExec> Graph::lend() {
  std::lock_guard Lock(Mutex);
  Expected<CUgraphExec> Lent = Whole->lend();
  IsLent |= static_cast<bool>(Lent);
  return Lent;
}

} // namespace streamexecutor::cuda
