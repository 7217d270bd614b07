//===- CheckedGrid.h - Running a grid under the checker ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

namespace streamexecutor::ptxcpu {

/// Its results and findings are those of running the clusters one by one, in an
/// order that is the same each time.
void runChecked(const GridState &Grid, const CheckRequest &Request,
                bool IsCooperative);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKEDGRID_H
