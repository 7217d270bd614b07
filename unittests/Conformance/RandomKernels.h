//===- RandomKernels.h - The kernels of random bodies -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMKERNELS_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMKERNELS_H

#include "Conformance/RandomBodies.h"

namespace streamexecutor::conformance {

struct RandomBodies::Code {
  template <typename... Ts> using Over = Kernel<Ts..., uint32_t, uint32_t>;
  using In = Global<const uint32_t>;
  using Out = Global<uint32_t>;
  using Entry = Global<const uint64_t>;
  struct Pair {
    uint32_t *To, *From;
  };

  static constexpr size_t VariableWords = 64;

  Code(const Device &Dev, KernelSet Set, const LoadOptions &Options);

  Step Advance;
  Blend PortableMix;
  Over<Out, In> Mix, Gather;
  Over<Out, Out> MixWithoutConst;
  Over<uint32_t *, uint32_t *> MixRaw;
  Over<Pair> MixInStruct;
  Over<Entry, uint32_t, Entry, uint32_t> MixIndirectly;
  Over<In> MixToVariable;
  Over<Out> MixFromVariable;
  Out Variable;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_RANDOMKERNELS_H
