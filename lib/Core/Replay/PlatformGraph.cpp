//===- PlatformGraph.cpp - A platform's graph of one topology -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/PlatformGraph.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Expected<Ref<PlatformGraph>> PlatformGraph::build(DeviceImpl &Device,
                                                  const Script &Commands,
                                                  const Scheduler &Schedule) {
  Ref<PlatformGraph> Self = makeRef<PlatformGraph>(&Device);
  Self->Order = Schedule.get();
  std::vector<SE_Command> List;
  bool AreBasic = true, NeedsHost = false;
  for (const auto &E : Commands.getEntries()) {
    const Command &C = E->Stored.get();
    List.push_back(C.getNode());
    Self->Nodes.push_back({C.getKey(),
                           C.getKey().Kernel ? &C.getKernel() : nullptr,
                           E->Stored.getValues()});
    AreBasic &= C.isBasic();
    NeedsHost |= C.Tag == Command::Kind::Native && !List.back().Capture;
  }
  if (NeedsHost)
    return Self;

  PlatformDevice &Backend = Device.getBackend();
  const SE_Schedule Work = {
      sizeof(Work),
      List.data(),
      List.size(),
      Self->Order.getFirst(),
      Self->Order.getAll(),
      Schedule.infers() ? uint32_t(SE_SCHEDULE_OVERLAP) : 0};
  auto Create = [&] {
    void *Made = nullptr;
    Error E = Backend.createScheduledGraph(Work).moveInto(Made);
    // The script's own order keeps every dependency.
    if (AreBasic && hasKind(E, ErrorKind::Unsupported)) {
      consumeError(std::move(E));
      E = Backend.createGraph(List).moveInto(Made);
    }
    return Handle::adopt(Backend, SE_OBJECT_GRAPH,
                         E ? Expected<void *>(std::move(E)) : Made);
  };
  Error E = Device.get<Collector>().create(Create).moveInto(Self->Graph);
  if (E && !hasKind(E, ErrorKind::Unsupported))
    return E;
  consumeError(std::move(E));
  return Self;
}

bool PlatformGraph::hasCodeChangedSince(uint64_t Epoch, bool Infers) const {
  return llvm::any_of(Nodes, [&](const Node &N) {
    return N.Kernel && N.Kernel->getModule().hasChangedSince(Epoch) &&
           (Infers || (N.Kernel->getModule().getFlags() & SE_LOAD_OVERLAP));
  });
}

bool PlatformGraph::hasTopologyOf(const Script &Commands,
                                  const Dependencies &Wanted) const {
  return Order == Wanted &&
         std::equal(Nodes.begin(), Nodes.end(), Commands.getEntries().begin(),
                    Commands.getEntries().end(),
                    [](const Node &N, const auto &E) {
                      return N.Key == E->Stored.get().getKey();
                    });
}

Expected<size_t> PlatformGraph::patch(const Script &Commands, bool IsCurrent) {
  size_t Patched = 0;
  if (!getHandle() || (IsCurrent && !Commands.hasNewValues()))
    return Patched;
  for (size_t I = 0; I < Nodes.size(); ++I) {
    const Script::Entry &E = *Commands.getEntries()[I];
    // A graph that lay unused has kept no memory alive, and a driver remembers
    // more of a copy's memory than its address. So only launches are compared.
    if (IsCurrent ? !E.IsChanged
                  : Nodes[I].Kernel && Nodes[I].Values == E.Stored.getValues())
      continue;
    if (Error Failure = getDevice().getBackend().updateGraph(
            getHandle(), I, E.Stored.get().getNode()))
      return Failure;
    // Values that change at each replay are not worth keeping to compare.
    Nodes[I].Values.clear();
    if (!IsCurrent)
      Nodes[I].Values = E.Stored.getValues();
    ++Patched;
  }
  return Patched;
}

} // namespace streamexecutor::detail
