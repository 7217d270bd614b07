//===- Shape.h - The network's sizes ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_TRAINING_SHAPE_H
#define STREAMEXECUTOR_EXAMPLES_TRAINING_SHAPE_H

namespace training {

constexpr int Layers = 3;
constexpr int Classes = 16;
/// The width of each layer's input, and then of the output.
constexpr int Widths[Layers + 1] = {256, 512, 512, Classes};
constexpr int Batch = 256;

/// The learning rate is multiplied by Decay after each step.
constexpr float FirstRate = 0.1F;
constexpr float Decay = 0.99F;

/// The size of a block.
constexpr int Threads = 256;

} // namespace training

#endif // STREAMEXECUTOR_EXAMPLES_TRAINING_SHAPE_H
