//===- Workloads.cpp - The examples, against other ways -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"
#include "Ways.h"
#include "decode/Model.h"
#include "solver/Solver.h"
#include "llvm/ADT/bit.h"

namespace streamexecutor::bench {

namespace {

/// The example's model, which can put independent products on other streams, as
/// someone who tunes a captured graph would.
class ForkingModel : public decode::Model {
public:
  explicit ForkingModel(const Device &Dev)
      : Model(Dev), Sides{Rig(Dev), Rig(Dev)},
        Edge(getOrDie(Dev.createEvent(EventTiming::Disabled))) {}

  void stepWithForks(Stream &S) {
    Forks = true;
    step(S, std::nullopt);
    Forks = false;
    for (const Rig &Side : Sides)
      dieIfError(Side.S.getStatus());
  }

private:
  void multiplyEach(Stream &S, llvm::ArrayRef<Product> Products) override {
    if (!Forks)
      return Model::multiplyEach(S, Products);
    S.thenRecord(Edge);
    multiply(S, Products.front());
    for (size_t I = 1; I < Products.size(); ++I)
      multiply(Sides.at(I - 1).S.thenWait(Edge), Products[I]);
    for (size_t I = 1; I < Products.size(); ++I) {
      Sides.at(I - 1).S.thenRecord(Edge);
      S.thenWait(Edge);
    }
  }

  std::array<Rig, 2> Sides;
  const Event Edge;
  bool Forks = false;
};

/// The time is that for one token, which the host reads before the next step.
SE_CUDA_BENCHMARK(cudaDecode) {
  ForkingModel Model(GPU.Dev);
  std::vector<int> Tokens;
  const Work WithArguments = [&](Stream &S, int Position) {
    Model.step(S, decode::Input{Tokens[Position], Position});
  };
  const Work OnDevice = [&](Stream &S, int) { Model.step(S, std::nullopt); };
  const Work Forked = [&](Stream &S, int) { Model.stepWithForks(S); };
  auto Time = [&](const Way &How) {
    return [&, How] {
      Model.restart();
      Tokens = {decode::FirstToken};
      auto WaitAndRead = [&] {
        How.Wait();
        Tokens.push_back(Model.getToken());
      };
      return timeSteps({How.Queue, WaitAndRead}, decode::MaxTokens);
    };
  };
  const std::vector<Rival> Rivals = {
      {"launches", Time(launch(GPU, WithArguments)), "inferred"},
      {"captured", Time(capture(GPU, OnDevice)), "inferred"},
      {"forked", Time(capture(GPU, Forked)), "inferred"},
      {"inferred", Time(replay(GPU, Schedule::Inferred, WithArguments))},
      {"in-order", Time(replay(GPU, Schedule::InOrder, WithArguments)),
       "captured"},
      {"no-body", Time(replayWithNoBody(GPU, OnDevice)), "captured"},
      {"no-body-in-order",
       Time(replayWithNoBody(GPU, OnDevice, Schedule::InOrder)), "captured"}};
  compare(State, Rivals);

  std::vector<uint32_t> LogitBits(decode::Vocabulary);
  checkResults(
      State, Rivals, [] {},
      [&] {
        dieIfError(GPU.Dev.synchronousCopyD2H(
            getOrDie(Model.getLogits().viewAs<uint32_t>()), LogitBits));
        return llvm::hash_combine(llvm::ArrayRef<int>(Tokens),
                                  llvm::ArrayRef<uint32_t>(LogitBits));
      });
}
BENCHMARK(cudaDecode)->Name("cuda/decode")->Iterations(11);

/// Both sides test the residual equally often. Each of our solves starts with
/// no graph, so that building it counts.
SE_CUDA_BENCHMARK(cudaSolver) {
  // Compiling the kernels counts for neither side, so this keeps ours loaded.
  const Module Loaded = getOrDie(GPU.Dev.loadModule(solver::Code));
  double Residual = 0;
  const std::vector<Rival> Rivals = {
      {"runtime",
       [&] { return timeOf([&] { Residual = solveWithRuntime(GPU.Raw); }); },
       "ours"},
      {"ours", [&] {
         solver::Solver Poisson(GPU.Dev);
         return timeOf([&] { Residual = Poisson.solve(); });
       }}};
  compare(State, Rivals);
  checkResults(
      State, Rivals, [] {},
      [&] { return llvm::hash_value(llvm::bit_cast<uint64_t>(Residual)); });
}
BENCHMARK(cudaSolver)->Name("cuda/solver")->Iterations(21);

} // namespace

} // namespace streamexecutor::bench
