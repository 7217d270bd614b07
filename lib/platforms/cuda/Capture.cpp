//===- Capture.cpp - The work of a native call ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Capture.h"
#include "llvm/ADT/SmallVector.h"

namespace streamexecutor::cuda {

Expected<OwnedStream> CaptureStreams::take() {
  OwnedStream Taken;
  if (std::lock_guard Lock(Mutex); !Idle.empty()) {
    Taken = std::move(Idle.back());
    Idle.pop_back();
    return Taken;
  }
  if (Error E = Taken.create(Driver.cuStreamCreate, CU_STREAM_NON_BLOCKING))
    return E;
  return Taken;
}

void CaptureStreams::give(OwnedStream Finished) {
  std::lock_guard Lock(Mutex);
  Idle.push_back(std::move(Finished));
}

static Expected<bool> mustStandAlone(CUgraph Graph) {
  size_t Count = 0;
  if (Error E = Driver.cuGraphGetNodes(Graph, nullptr, &Count))
    return E;
  llvm::SmallVector<CUgraphNode, 16> Nodes(Count);
  if (Count)
    if (Error E = Driver.cuGraphGetNodes(Graph, Nodes.data(), &Count))
      return E;
  for (CUgraphNode Node : Nodes) {
    CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (Error E = Driver.cuGraphNodeGetType(Node, &Type))
      return E;
    if (Type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
        Type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
        Type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
      return true;
  }
  return false;
}

Error Capture::record(CaptureStreams &Streams, const SE_NativeCall &Call) {
  Expected<OwnedStream> On = Streams.take();
  if (!On)
    return On.takeError();
  CUgraph Captured = nullptr;
  Error Result =
      Driver.cuStreamBeginCapture(On->get(), CU_STREAM_CAPTURE_MODE_RELAXED);
  if (!Result) {
    Call.Run(Call.Context, On->get());
    Result = addContext("the call's work cannot be captured",
                        Driver.cuStreamEndCapture(On->get(), &Captured));
  }
  Streams.give(std::move(*On));
  Source.reset(Captured);
  IsExecutableStale = true;
  return Result ? std::move(Result)
                : mustStandAlone(Captured).moveInto(StandsAlone);
}

Error Capture::launch(CUstream On) {
  if (CUgraphExecUpdateResultInfo Outcome;
      Executable && IsExecutableStale &&
      Driver.cuGraphExecUpdate.Raw(Executable.get(), get(), &Outcome) !=
          CUDA_SUCCESS)
    Executable.reset();
  if (!Executable)
    if (Error E =
            Executable.create(Driver.cuGraphInstantiateWithFlags, get(), 0ULL))
      return E;
  IsExecutableStale = false;
  return Driver.cuGraphLaunch(Executable.get(), On);
}

} // namespace streamexecutor::cuda
