//===- ConditionKernel.cpp - The kernel that tests a flag -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/ConditionKernel.h"
#include "Support/Environment.h"

namespace streamexecutor::cuda {

static std::string makeConditionPTX(bool Waits) {
  return (Twine(".version 7.8\n.target ") + (Waits ? "sm_90" : "sm_50") + R"(
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry se_set_condition(.param .u64 handle, .param .u64 flag) {
  .reg .b32 %value;
  .reg .b64 %handle, %flag;
  .param .b64 first;
  .param .b32 second;
)" + (Waits ? "  griddepcontrol.wait;" : "") +
          R"(
  ld.param.u64 %handle, [handle];
  ld.param.u64 %flag, [flag];
  ld.volatile.u32 %value, [%flag];
  min.u32 %value, %value, 1;
  st.param.b64 [first], %handle;
  st.param.b32 [second], %value;
  call.uni cudaGraphSetConditional, (first, second);
  ret;
}
)")
      .str();
}

Expected<CUfunction> ConditionKernel::get(bool Waits) {
  if (Driver.Version < 12040 || !Driver.cuGraphAddNode ||
      !Driver.cuGraphConditionalHandleCreate)
    return unsupported("conditional nodes need a driver for CUDA 12.4");
  Expected<uint64_t> IsAllowed =
      getNumberSetting("SE_CUDA_CONDITIONAL_NODES", 1, 0, 1);
  if (!IsAllowed)
    return IsAllowed.takeError();
  if (!*IsAllowed)
    return unsupported("conditional nodes are turned off");
  return Kernel.get("se_set_condition",
                    [&] { return makeConditionPTX(Waits); });
}

} // namespace streamexecutor::cuda
