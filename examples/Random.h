//===- Random.h - Numbers that are the same in every run --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_RANDOM_H
#define STREAMEXECUTOR_EXAMPLES_RANDOM_H

#include <cmath>
#include <random>
#include <vector>

namespace example {

/// Draws from a uniform distribution. The library's own distributions differ
/// between implementations.
inline std::vector<float> draw(std::minstd_rand &Random, size_t Count,
                               float Mean, float Deviation) {
  const float Reach = Deviation * std::sqrt(3.0F);
  std::vector<float> Values(Count);
  for (float &Value : Values)
    Value = Mean + Reach * (static_cast<float>(Random()) / 0x1p30F - 1);
  return Values;
}

} // namespace example

#endif // STREAMEXECUTOR_EXAMPLES_RANDOM_H
