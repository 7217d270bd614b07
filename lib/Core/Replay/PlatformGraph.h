//===- PlatformGraph.h - A platform's graph of one topology -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_PLATFORMGRAPH_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_PLATFORMGRAPH_H

#include "Core/Replay/Scheduler.h"

namespace streamexecutor::detail {

class PlatformGraph final : public Resource {
public:
  /// If the platform has no graph for these commands, the result has no handle.
  static Expected<Ref<PlatformGraph>>
  build(DeviceImpl &Device, const Script &Commands, const Scheduler &Schedule);

  explicit PlatformGraph(Ref<DeviceImpl> Device)
      : Resource(std::move(Device)) {}

  void *getHandle() const { return Graph.get(); }
  bool hasTopologyOf(const Script &Commands, const Dependencies &Order) const;
  /// Whether ModuleImpl::hasChangedSince() holds for a kernel that the platform
  /// may have rewritten. Unless the graph \p Infers, only a module can ask for
  /// that.
  bool hasCodeChangedSince(uint64_t Epoch, bool Infers) const;

  /// Brings the graph up to date, and returns how many nodes got new values.
  /// \p IsCurrent says that it matched the script when that was last launched.
  /// After a failure the graph is of no more use.
  Expected<size_t> patch(const Script &Commands, bool IsCurrent);

private:
  struct Node {
    Command::Key Key;
    /// Keeps the key's handle from coming to mean another kernel.
    Ref<KernelImpl> Kernel;
    /// Empty if they are not known.
    StoredCommand::ValueList Values;
  };

  std::vector<Node> Nodes;
  Dependencies Order;
  Handle Graph;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_PLATFORMGRAPH_H
