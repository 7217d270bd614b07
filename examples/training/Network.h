//===- Network.h - A perceptron's training step -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_TRAINING_NETWORK_H
#define STREAMEXECUTOR_EXAMPLES_TRAINING_NETWORK_H

#include "../Random.h"
#include "Blas.h"
#include "Shape.h"
#include "TrainingKernels.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace training {

/// Learns to tell which of a sample's first few numbers is the largest.
class Network {
public:
  explicit Network(const se::Device &Dev) : Dev(Dev) {
    std::minstd_rand Random(1);
    const std::vector<float> Numbers =
        example::draw(Random, Widths[0] * Batch, 0, 1);
    std::vector<int> Answers(Batch);
    for (int I = 0; I < Batch; ++I) {
      const float *Sample = &Numbers[I * Widths[0]];
      Answers[I] = std::max_element(Sample, Sample + Classes) - Sample;
    }
    Samples = upload(Numbers);
    Labels = upload(Answers);
    for (int N = 0; N < Layers; ++N) {
      const size_t Count = Widths[N + 1] * Widths[N];
      FirstWeights[N] =
          upload(example::draw(Random, Count, 0, 1 / std::sqrt(Widths[N])));
      Weights[N] = allocate(Count);
      Biases[N] = allocate(Widths[N + 1]);
    }
  }

  /// Forgets all training. This must come before the first step.
  void restart(se::Stream &S) const {
    for (int N = 0; N < Layers; ++N)
      S.thenCopyD2D(FirstWeights[N], Weights[N]).thenFill(Biases[N], 0);
    S.thenFill(StoredRate, FirstRate);
  }

  /// Queues a step of gradient descent, and the read-back of its losses. With
  /// no rate, the device keeps its own, which a graph whose arguments cannot
  /// change has to do.
  void step(se::Stream &S, const Blas &Products, std::optional<float> Rate) {
    auto Temporary = [&](size_t Count) {
      return getOrDie(S.allocate<float>(Count));
    };
    auto Update = [&](const Tensor &Parameters, const Tensor &Gradient) {
      const int Count = Parameters.getElementCount();
      S.thenLaunch(Threads, countBlocks(Count), Descend, Parameters, Gradient,
                   Count, Rate ? NoRate : StoredRate, Rate.value_or(0));
    };
    std::array<Tensor, Layers> Outputs;
    auto InputOf = [&](int N) {
      return Factor{N ? Outputs[N - 1] : Samples, Widths[N]};
    };

    for (int N = 0; N < Layers; ++N) {
      const int Width = Widths[N + 1];
      Outputs[N] = Temporary(Width * Batch);
      Products.multiply(S, Outputs[N], {Weights[N], Width}, InputOf(N));
      S.thenLaunch(Threads, countBlocks(Width * Batch), Activate, Outputs[N],
                   Biases[N], Width, N + 1 < Layers);
    }

    const Tensor Losses = Temporary(Batch);
    Tensor OfOutput = Temporary(Classes * Batch);
    S.thenLaunch(Threads, countBlocks(Batch), Score, Losses, OfOutput,
                 Outputs.back(), Labels)
        .thenCopyD2H(Losses, LatestLosses);

    // Each tensor here is a gradient of the loss.
    for (int N = Layers - 1; N >= 0; --N) {
      const int Width = Widths[N + 1], InputCount = Widths[N] * Batch;
      const Tensor OfBias = Temporary(Width),
                   OfWeights = Temporary(Width * Widths[N]);
      S.thenLaunch(Threads, countBlocks(32 * Width), SumRows, OfBias, OfOutput,
                   Width);
      Products.multiply(S, OfWeights, {OfOutput, Width},
                        InputOf(N).transpose());
      if (N > 0) {
        Tensor OfInput = Temporary(InputCount);
        Products.multiply(S, OfInput, Factor{Weights[N], Width}.transpose(),
                          {OfOutput, Width});
        S.thenLaunch(Threads, countBlocks(InputCount), Mask, OfInput,
                     Outputs[N - 1], InputCount);
        OfOutput = std::move(OfInput);
      }
      Update(Biases[N], OfBias);
      Update(Weights[N], OfWeights);
    }
    if (!Rate)
      S.thenLaunch(1, 1, DecayRate, StoredRate);
  }

  /// The latest step's mean loss, once the host has waited for it.
  double getLoss() const {
    const float *First = LatestLosses.getPointer();
    return std::accumulate(First, First + Batch, 0.0) / Batch;
  }

private:
  static int countBlocks(int Count) { return (Count + Threads - 1) / Threads; }

  Tensor allocate(size_t Count) const {
    return getOrDie(Dev.allocateDeviceMemory<float>(Count));
  }

  template <typename T>
  se::GlobalDeviceMemory<T> upload(const std::vector<T> &Values) const {
    auto Copy = getOrDie(Dev.allocateDeviceMemory<T>(Values.size()));
    se::dieIfError(Dev.synchronousCopyH2D(Values, Copy));
    return Copy;
  }

  const se::Device Dev;
  const activate_kernel Activate =
      getOrDie(Dev.createKernel<activate_kernel>(activate_spec()));
  const score_kernel Score =
      getOrDie(Dev.createKernel<score_kernel>(score_spec()));
  const mask_kernel Mask = getOrDie(Dev.createKernel<mask_kernel>(mask_spec()));
  const sumRows_kernel SumRows =
      getOrDie(Dev.createKernel<sumRows_kernel>(sumRows_spec()));
  const descend_kernel Descend =
      getOrDie(Dev.createKernel<descend_kernel>(descend_spec()));
  const decay_kernel DecayRate =
      getOrDie(Dev.createKernel<decay_kernel>(decay_spec()));

  Tensor Samples;
  se::GlobalDeviceMemory<int> Labels;
  std::array<Tensor, Layers> FirstWeights, Weights, Biases;
  /// A kernel gets an empty buffer as null.
  const Tensor StoredRate = allocate(1), NoRate = allocate(0);
  se::RegisteredHostMemory<float> LatestLosses =
      getOrDie(Dev.allocateHostMemory<float>(Batch));
};

} // namespace training

#endif // STREAMEXECUTOR_EXAMPLES_TRAINING_NETWORK_H
