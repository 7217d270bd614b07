//===- Weights.h - The model's parameters -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_DECODE_WEIGHTS_H
#define STREAMEXECUTOR_EXAMPLES_DECODE_WEIGHTS_H

#include "../Random.h"
#include "Shape.h"

#include <array>

namespace decode {

/// Matrices are stored row by row.
template <typename Tensor> struct Weights {
  struct Layer {
    Tensor AttentionGain, Q, K, V, Output;
    Tensor FeedGain, Gate, Up, Down;
  };
  Tensor Embedding, FinalGain, Classifier;
  std::array<Layer, Layers> Stack;
};

/// Makes the same random weights each time. \p Store turns a vector of floats
/// into a tensor.
template <typename Tensor, typename F> Weights<Tensor> makeWeights(F Store) {
  std::minstd_rand Random(1);
  auto Gain = [&] { return Store(example::draw(Random, Width, 1, 0.1F)); };
  auto Matrix = [&](int Rows, int Columns) {
    return Store(
        example::draw(Random, Rows * Columns, 0, 1 / std::sqrt(Columns)));
  };
  Weights<Tensor> Made = {
      Store(example::draw(Random, Vocabulary * Width, 0, 1)),
      Gain(),
      Matrix(Vocabulary, Width),
      {}};
  for (auto &Layer : Made.Stack)
    Layer = {Gain(),
             Matrix(Width, Width),
             Matrix(Width, Width),
             Matrix(Width, Width),
             Matrix(Width, Width),
             Gain(),
             Matrix(HiddenWidth, Width),
             Matrix(HiddenWidth, Width),
             Matrix(Width, HiddenWidth)};
  return Made;
}

} // namespace decode

#endif // STREAMEXECUTOR_EXAMPLES_DECODE_WEIGHTS_H
