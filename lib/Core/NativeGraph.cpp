//===- NativeGraph.cpp - A platform's graph of one shape ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/NativeGraph.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Expected<Ref<NativeGraph>> NativeGraph::build(DeviceImpl &Device,
                                              const Script &Commands) {
  Ref<NativeGraph> Self = makeRef<NativeGraph>(&Device);
  std::vector<SE_Command> List;
  for (const auto &E : Commands.getEntries()) {
    const RecordedCommand &Recorded = E->Recorded;
    List.push_back(Recorded.getCommand());
    Self->Nodes.push_back(
        {Recorded.getShape(),
         List.back().Launch ? Recorded.getResources()[0] : nullptr,
         Recorded.getValues()});
  }

  PlatformDevice &Backend = Device.getBackend();
  Error E = Device.retryIfOutOfMemory([&] {
    return Handle::adopt(Backend, SE_OBJECT_GRAPH, Backend.createGraph(List))
        .moveInto(Self->Native);
  });
  if (E && !hasKind(E, ErrorKind::Unsupported))
    return E;
  consumeError(std::move(E));
  return Self;
}

bool NativeGraph::hasShapeOf(const Script &Commands) const {
  return std::equal(Nodes.begin(), Nodes.end(), Commands.getEntries().begin(),
                    Commands.getEntries().end(),
                    [](const Node &N, const auto &E) {
                      return N.Shape == E->Recorded.getShape();
                    });
}

Expected<size_t> NativeGraph::patch(const Script &Commands, bool IsCurrent) {
  size_t Patched = 0;
  if (!getHandle() || (IsCurrent && !Commands.hasNewValues()))
    return Patched;
  for (size_t I = 0; I < Nodes.size(); ++I) {
    const Script::Entry &E = *Commands.getEntries()[I];
    const SE_Command &Command = E.Recorded.getCommand();
    // A graph that lay unused has kept no memory alive, and a driver remembers
    // more of a copy's memory than its address. So only launches are compared.
    if (IsCurrent ? !E.IsChanged
                  : Command.Launch && Nodes[I].Values == E.Recorded.getValues())
      continue;
    if (Error Failure =
            getDevice().getBackend().updateGraph(getHandle(), I, Command))
      return Failure;
    // Values that change at each replay are not worth keeping to compare.
    Nodes[I].Values.clear();
    if (!IsCurrent)
      Nodes[I].Values = E.Recorded.getValues();
    ++Patched;
  }
  return Patched;
}

} // namespace streamexecutor::detail
