//===- Main.cpp - Training with cuBLAS inside a replay --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A step mixes cuBLAS with our own kernels, allocates its temporaries as it
/// goes, and has a new learning rate each time. Replayed, it must give exactly
/// the losses that it gives when it is submitted plainly.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "Network.h"
#include "llvm/Support/Format.h"

using namespace training;

int main() {
  const se::Device Dev = openFirstOf("cuda");
  const Blas Products(Dev, /*UsesVersions=*/true);
  Network Net(Dev);
  se::Stream S = getOrDie(Dev.createStream());
  se::Graph Step(se::Schedule::Inferred);

  auto Train = [&](llvm::function_ref<void(float Rate)> QueueStep) {
    std::vector<double> Losses(100);
    float Rate = FirstRate;
    Net.restart(S);
    for (double &Loss : Losses) {
      QueueStep(Rate);
      se::dieIfError(S.blockHostUntilDone());
      Loss = Net.getLoss();
      Rate *= Decay;
    }
    llvm::outs() << llvm::format("the loss went from %.9f to %.9f\n",
                                 Losses.front(), Losses.back());
    return Losses;
  };
  const std::vector<double> Replayed = Train([&](float Rate) {
    S.thenReplay(Step,
                 [&](se::Stream &Body) { Net.step(Body, Products, Rate); });
  });
  const std::vector<double> Plain =
      Train([&](float Rate) { Net.step(S, Products, Rate); });

  describe(Step);
  return conclude(Replayed == Plain && Replayed.back() < Replayed.front() / 2);
}
