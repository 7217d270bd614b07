//===- Launch.cpp - Launching kernels -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Errors.h"
#include "Modules.h"
#include "Streams.h"
#include "Wrappers.h"

#include <cinttypes>
#include <optional>

using namespace streamexecutor::mgpu;

static se_error *setDimensions(uint32_t (&To)[3], const char *Role, intptr_t X,
                               intptr_t Y, intptr_t Z) {
  if (static_cast<uint64_t>(X | Y | Z) > UINT32_MAX)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "the %s is %" PRIdPTR "x%" PRIdPTR "x%" PRIdPTR
                     ", but each size must be from 0 to %" PRIu32,
                     Role, X, Y, Z, UINT32_MAX);
  To[0] = X;
  To[1] = Y;
  To[2] = Z;
  return nullptr;
}

static se_launch_config makeConfig(const char *Operation) {
  se_launch_config Config = {};
  Config.struct_size = sizeof(Config);
  Config.site.operation = Operation;
  return Config;
}

/// With no \p Count, there are taken to be as many parameters as the code has.
static se_error *launch(void *FunctionHandle, se_launch_config &Config,
                        int32_t SharedBytes, void *StreamHandle,
                        void **Parameters, void **Extra,
                        std::optional<size_t> Count) {
  if (!FunctionHandle)
    return makeError(SE_ERROR_INVALID_ARGUMENT, "the function is null");
  if (SharedBytes < 0)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "the dynamic shared memory is %d bytes", SharedBytes);
  if (Extra)
    return makeError(SE_ERROR_UNSUPPORTED,
                     "the parameters cannot be given in `extra`");
  Config.shared_bytes = SharedBytes;

  Stream *On = nullptr;
  se_kernel *Kernel = nullptr;
  SE_TRY(Stream::find(StreamHandle, On));
  SE_TRY(static_cast<Function *>(FunctionHandle)
             ->getKernel(On->getDevice(), Kernel));
  if (!Count) {
    se_kernel_info Info = {};
    Info.struct_size = sizeof(Info);
    SE_TRY(se_kernel_get_info(Kernel, &Info));
    Count = Info.parameter_count;
  }
  return On->queue([&](se_stream *S) {
    return se_launch(S, Kernel, &Config, Parameters, *Count);
  });
}

void mgpuLaunchKernel(void *Function, intptr_t GridX, intptr_t GridY,
                      intptr_t GridZ, intptr_t BlockX, intptr_t BlockY,
                      intptr_t BlockZ, int32_t SharedBytes, void *Stream,
                      void **Parameters, void **Extra, size_t Count) {
  se_launch_config Config = makeConfig(__func__);
  run(__func__, [&] {
    SE_TRY(setDimensions(Config.grid, "grid", GridX, GridY, GridZ));
    SE_TRY(setDimensions(Config.block, "block", BlockX, BlockY, BlockZ));
    return launch(Function, Config, SharedBytes, Stream, Parameters, Extra,
                  Count);
  });
}

void mgpuLaunchClusterKernel(void *Function, intptr_t ClusterX,
                             intptr_t ClusterY, intptr_t ClusterZ,
                             intptr_t GridX, intptr_t GridY, intptr_t GridZ,
                             intptr_t BlockX, intptr_t BlockY, intptr_t BlockZ,
                             int32_t SharedBytes, void *Stream,
                             void **Parameters, void **Extra) {
  se_launch_config Config = makeConfig(__func__);
  // With this, a cluster of no blocks is refused, and is not just unset.
  Config.flags = SE_LAUNCH_CLUSTER;
  run(__func__, [&] {
    SE_TRY(
        setDimensions(Config.cluster, "cluster", ClusterX, ClusterY, ClusterZ));
    SE_TRY(setDimensions(Config.grid, "grid", GridX, GridY, GridZ));
    SE_TRY(setDimensions(Config.block, "block", BlockX, BlockY, BlockZ));
    return launch(Function, Config, SharedBytes, Stream, Parameters, Extra,
                  std::nullopt);
  });
}
