//===- Shape.h - The model's sizes ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_DECODE_SHAPE_H
#define STREAMEXECUTOR_EXAMPLES_DECODE_SHAPE_H

namespace decode {

/// A small model of Llama's kind.
constexpr int Layers = 6;
constexpr int Width = 288;
constexpr int HiddenWidth = 768;
constexpr int Heads = 6;
constexpr int HeadWidth = Width / Heads;
constexpr int Vocabulary = 32000;
constexpr int MaxTokens = 256;
constexpr int FirstToken = 1;

constexpr float NormEpsilon = 1e-5F;
constexpr float RotationBase = 10000;

/// The size of a block.
constexpr int Threads = 256;

} // namespace decode

#endif // STREAMEXECUTOR_EXAMPLES_DECODE_SHAPE_H
