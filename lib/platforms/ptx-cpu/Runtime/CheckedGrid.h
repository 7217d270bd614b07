//===- CheckedGrid.h - Running a grid under the checker ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

namespace streamexecutor::ptxcpu {

/// Runs all of a grid on the calling thread, in an order that is the same each
/// time.
void runChecked(GridState &Grid, const CheckRequest &Request,
                bool IsCooperative);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H
