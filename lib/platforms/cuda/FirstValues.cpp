//===- FirstValues.cpp - What a module's variables held at first ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/FirstValues.h"
#include "llvm/ADT/DenseSet.h"

namespace streamexecutor::cuda {

static Error queueAndWait(StreamPool &Streams,
                          llvm::function_ref<Error(CUstream)> Queue) {
  Expected<OwnedStream> Idle = Streams.take(0);
  if (!Idle)
    return Idle.takeError();
  Error Failure = Queue(Idle->get());
  // The host's bytes are in use until the wait, even after a failure.
  if (Error E = Driver.cuStreamSynchronize(Idle->get())) {
    consumeError(std::move(Failure));
    return E;
  }
  Streams.give(std::move(*Idle), 0);
  return Failure;
}

std::optional<FirstValues> FirstValues::read(CUmodule Module,
                                             const ImageVariables &InImage,
                                             StreamPool &Streams) {
  if (!InImage.IsComplete)
    return std::nullopt;
  FirstValues Copy;
  llvm::DenseSet<CUdeviceptr> Seen;
  size_t Total = 0;
  for (const ImageVariables::Entry &Each : InImage.Named) {
    CUdeviceptr Address = 0;
    size_t Bytes = 0;
    // A link may give two variables one name, by which only one is found.
    if (Driver.cuModuleGetGlobal.Raw(&Address, &Bytes, Module,
                                     Each.Name.c_str()) != CUDA_SUCCESS ||
        (Total += Bytes) > MaxReusableVariableBytes ||
        !Seen.insert(Address).second)
      return std::nullopt;
    Copy.Variables.push_back(
        {Address, Each.IsConstant, std::string(Bytes, '\0')});
  }
  auto Download = [&](CUstream On) -> Error {
    for (Variable &V : Copy.Variables)
      if (Error E = Driver.cuMemcpyDtoHAsync(V.Bytes.data(), V.Address,
                                             V.Bytes.size(), On))
        return E;
    return Error::success();
  };
  if (Total && llvm::errorToBool(queueAndWait(Streams, Download)))
    return std::nullopt;
  return Copy;
}

Error FirstValues::restore(bool WithConstants, StreamPool &Streams,
                           ScatterKernel &Scatter) const {
  const size_t Globals = llvm::count_if(
      Variables, [](const Variable &V) { return !V.IsConstant; });
  if (WithConstants ? Variables.empty() : !Globals)
    return Error::success();
  return queueAndWait(Streams, [&](CUstream On) -> Error {
    ScatterKernel::Batch Small;
    for (const Variable &V : Variables) {
      if (V.IsConstant ? !WithConstants
                       : Globals > 1 && Small.add(V.Address, V.Bytes))
        continue;
      if (Error E = Driver.cuMemcpyHtoDAsync(V.Address, V.Bytes.data(),
                                             V.Bytes.size(), On))
        return E;
    }
    return Scatter.launch(Small, On);
  });
}

} // namespace streamexecutor::cuda
