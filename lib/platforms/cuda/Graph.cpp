//===- Graph.cpp - A chain of commands as a CUDA graph --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Graph.h"
#include "platforms/cuda/AttributeList.h"
#include "platforms/cuda/Function.h"
#include "platforms/cuda/KnownRange.h"
#include "platforms/cuda/Transfers.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::cuda {

static Error translateLaunch(const SE_Launch &Launch,
                             CUDA_KERNEL_NODE_PARAMS &Node) {
  auto &Kernel = *static_cast<Function *>(Launch.Kernel);
  Node = {};
  Node.func = Kernel.get();
  Node.gridDimX = Launch.Grid[0];
  Node.gridDimY = Launch.Grid[1];
  Node.gridDimZ = Launch.Grid[2];
  Node.blockDimX = Launch.Block[0];
  Node.blockDimY = Launch.Block[1];
  Node.blockDimZ = Launch.Block[2];
  Node.sharedMemBytes = Launch.Arguments->SharedBytes;
  Node.kernelParams = const_cast<void **>(Launch.Arguments->Parameters);
  return Kernel.prepare(Launch);
}

/// The range of the host's side of \p Copy, if it has one that is pinned.
static Expected<KnownRange> findHostRange(const SE_Copy &Copy) {
  if (Copy.Direction == SE_COPY_DEVICE_TO_DEVICE)
    return KnownRange();
  return findRange(Copy.Direction == SE_COPY_HOST_TO_DEVICE
                       ? Copy.Source.Handle
                       : Copy.Destination.Handle);
}

Error Graph::setCopy(size_t Index, SE_Copy Copy,
                     llvm::function_ref<Error(const CUDA_MEMCPY3D &)> SetNode) {
  Expected<KnownRange> Host = findHostRange(Copy);
  if (!Host)
    return Host.takeError();
  if (Error E = SetNode(translateCopy(Copy))) {
    // A stream can take in pieces a copy that the driver refuses whole.
    if (hasKind(E, ErrorKind::InvalidArgument))
      return make_error(ErrorKind::Unsupported,
                        consumeAndGetMessage(std::move(E)));
    return E;
  }
  if (Host->Bytes)
    PinnedCopies[Index] = {Copy, Host->Id};
  else
    PinnedCopies.erase(Index);
  return Error::success();
}

Error Graph::updateCopy(size_t Index, const SE_Copy &Copy) {
  return setCopy(Index, Copy, [&](const CUDA_MEMCPY3D &Box) {
    return Driver.cuGraphExecMemcpyNodeSetParams(get(), Nodes[Index], &Box,
                                                 Context);
  });
}

Error Graph::refreshPinnedCopies() {
  for (const auto &[Index, Pinned] : llvm::make_early_inc_range(PinnedCopies)) {
    Expected<KnownRange> Host = findHostRange(Pinned.Copy);
    if (!Host)
      return Host.takeError();
    if (!Host->Bytes || Host->Id != Pinned.RangeId)
      if (Error E = updateCopy(Index, Pinned.Copy))
        return E;
  }
  return Error::success();
}

Error Graph::addLaunch(const SE_Launch &Launch, bool FollowsLaunch,
                       CUgraphNode &Node) {
  CUDA_KERNEL_NODE_PARAMS Parameters;
  if (Error E = translateLaunch(Launch, Parameters))
    return E;
  const uint32_t Flags = Launch.Attributes ? Launch.Attributes->Flags : 0;
  const bool Overlaps = (Flags & SE_LAUNCH_PROGRAMMATIC) && FollowsLaunch &&
                        Driver.cuGraphAddDependencies;
  if (Error E = Driver.cuGraphAddKernelNode(
          &Node, Source.get(), getTail().data(),
          Overlaps ? 0 : getTail().size(), &Parameters))
    return E;
  if (Flags & SE_LAUNCH_PRIORITY)
    InstantiateFlags |= CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;

  // In a graph, a programmatic launch is a kind of edge.
  for (const CUlaunchAttribute &A : AttributeList(Launch.Attributes))
    if (A.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      if (Error E = Driver.cuGraphKernelNodeSetAttribute(Node, A.id, &A.value))
        return E;
  if (!Overlaps)
    return Error::success();
  CUgraphEdgeData Edge = {};
  Edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  Edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  return Driver.cuGraphAddDependencies(Source.get(), &Nodes.back(), &Node,
                                       &Edge, 1);
}

Error Graph::addNode(const SE_Command &Command, bool FollowsLaunch,
                     CUgraphNode &Node) {
  if (Command.Launch)
    return addLaunch(*Command.Launch, FollowsLaunch, Node);
  auto Add = [&](const auto &Entry, const auto &Parameters, auto... Rest) {
    return Entry(&Node, Source.get(), getTail().data(), getTail().size(),
                 &Parameters, Rest...);
  };
  if (Command.Fill)
    return Add(Driver.cuGraphAddMemsetNode, translateFill(*Command.Fill),
               Context);
  if (const SE_Callback *Call = Command.Callback)
    return Add(Driver.cuGraphAddHostNode,
               CUDA_HOST_NODE_PARAMS{Call->Run, Call->Context});
  return setCopy(Nodes.size(), *Command.Copy, [&](const CUDA_MEMCPY3D &Box) {
    return Add(Driver.cuGraphAddMemcpyNode, Box, Context);
  });
}

Error Graph::build(llvm::ArrayRef<SE_Command> Commands) {
  if (Error E = Source.create(Driver.cuGraphCreate, 0U))
    return E;
  for (size_t I = 0; I < Commands.size(); ++I) {
    CUgraphNode Node = nullptr;
    if (Error E = addNode(Commands[I], I && Commands[I - 1].Launch, Node))
      return E;
    Nodes.push_back(Node);
  }
  return Executable.create(Driver.cuGraphInstantiateWithFlags, Source.get(),
                           InstantiateFlags);
}

Error Graph::update(size_t Index, const SE_Command &Command) {
  auto Set = [&](const auto &Entry, const auto &Parameters, auto... Rest) {
    return Entry(get(), Nodes[Index], &Parameters, Rest...);
  };
  if (Command.Launch) {
    CUDA_KERNEL_NODE_PARAMS Parameters;
    if (Error E = translateLaunch(*Command.Launch, Parameters))
      return E;
    return Set(Driver.cuGraphExecKernelNodeSetParams, Parameters);
  }
  if (Command.Copy)
    return updateCopy(Index, *Command.Copy);
  if (Command.Fill)
    return Set(Driver.cuGraphExecMemsetNodeSetParams,
               translateFill(*Command.Fill), Context);
  return Set(
      Driver.cuGraphExecHostNodeSetParams,
      CUDA_HOST_NODE_PARAMS{Command.Callback->Run, Command.Callback->Context});
}

} // namespace streamexecutor::cuda
