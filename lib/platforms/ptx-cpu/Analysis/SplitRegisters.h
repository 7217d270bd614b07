//===- SplitRegisters.h - One register for each use of one ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_SPLITREGISTERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_SPLITREGISTERS_H

#include "platforms/ptx-cpu/IR/Program.h"

namespace streamexecutor::ptxcpu {

/// Gives the unrelated values of one register a register each, as what is known
/// of a register must hold wherever it is used. A value that leaves a loop is
/// copied first. So a counter stays a scalar within the loop, even if lanes
/// leave at different times. The blocks keep their numbers.
Program splitRegisters(Program P);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_SPLITREGISTERS_H
