//===- NativeGraph.h - A platform's graph of one shape ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_NATIVEGRAPH_H
#define STREAMEXECUTOR_LIB_CORE_NATIVEGRAPH_H

#include "Core/Script.h"

namespace streamexecutor::detail {

class NativeGraph final : public Resource {
public:
  /// If the platform has no graph for these commands, the result has no handle.
  static Expected<Ref<NativeGraph>> build(DeviceImpl &Device,
                                          const Script &Commands);

  explicit NativeGraph(Ref<DeviceImpl> Device) : Resource(std::move(Device)) {}

  void *getHandle() const { return Native.get(); }
  bool hasShapeOf(const Script &Commands) const;

  /// Brings the graph up to date, and returns how many nodes that took.
  /// \p IsCurrent says that it matched the script when that was last launched.
  /// After a failure the graph is of no more use.
  Expected<size_t> patch(const Script &Commands, bool IsCurrent);

private:
  struct Node {
    CommandShape Shape;
    /// Keeps the shape's handle from coming to mean another kernel.
    Ref<Resource> Kernel;
    llvm::SmallString<128> Values;
  };

  std::vector<Node> Nodes;
  Handle Native;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_NATIVEGRAPH_H
