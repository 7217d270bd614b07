//===- Callouts.h - What generated code may call ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CALLOUTS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CALLOUTS_H

#include "platforms/ptx-cpu/CodeGen/State.h"

#define SE_FOR_EACH_CALLOUT(F)                                                 \
  F(allocate)                                                                  \
  F(arrive)                                                                    \
  F(checkAccesses)                                                             \
  F(completeTransactions)                                                      \
  F(computeDirected)                                                           \
  F(convertConstant)                                                           \
  F(cosine)                                                                    \
  F(divide)                                                                    \
  F(fail)                                                                      \
  F(failAssertion)                                                             \
  F(findNthSet)                                                                \
  F(free)                                                                      \
  F(getOffers)                                                                 \
  F(getTally)                                                                  \
  F(hyperbolicTangent)                                                         \
  F(logarithm)                                                                 \
  F(match)                                                                     \
  F(meetWarpgroup)                                                             \
  F(offer)                                                                     \
  F(print)                                                                     \
  F(readTime)                                                                  \
  F(reduce)                                                                    \
  F(shuffle)                                                                   \
  F(sine)                                                                      \
  F(testSpace)

namespace streamexecutor::ptxcpu {

/// Each is defined beside the instructions or the part of the runtime that it
/// belongs to.
namespace callouts {
#define SE_DECLARE(Name) void Name(Lanes &L);
SE_FOR_EACH_CALLOUT(SE_DECLARE)
#undef SE_DECLARE
} // namespace callouts

/// In the option of checkAccesses or testSpace, this goes with a state space
/// that takes in the shared memory of the whole cluster.
constexpr unsigned WholeCluster = 0x80;

using Callout = void (*)(Lanes &);

/// Code calls them by these symbols, so that it holds no address.
constexpr std::pair<llvm::StringLiteral, Callout> CalloutSymbols[] = {
#define SE_NAME(Name) {"se_" #Name, callouts::Name},
    SE_FOR_EACH_CALLOUT(SE_NAME)
#undef SE_NAME
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CALLOUTS_H
