//===- Reference.h - The same model on the CPU ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_DECODE_REFERENCE_H
#define STREAMEXECUTOR_EXAMPLES_DECODE_REFERENCE_H

#include <vector>

namespace decode {

struct Output {
  std::vector<int> Tokens;
  /// Those of the last step.
  std::vector<float> Logits;
};

Output decodeOnCPU(int Count);

} // namespace decode

#endif // STREAMEXECUTOR_EXAMPLES_DECODE_REFERENCE_H
