//===- Model.h - A transformer's step, as stream code -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_DECODE_MODEL_H
#define STREAMEXECUTOR_EXAMPLES_DECODE_MODEL_H

#include "DecodeKernels.h"
#include "Weights.h"

#include <optional>

namespace decode {

namespace se = streamexecutor;

/// A token and its position.
struct Input {
  int Token;
  int Position;
};

class Model {
public:
  using Tensor = se::GlobalDeviceMemory<float>;

  explicit Model(const se::Device &Dev) : Dev(Dev) {
    for (int N = 0; N < Layers; ++N) {
      Keys[N] = allocate(MaxTokens * Width);
      Values[N] = allocate(MaxTokens * Width);
    }
    restart();
  }
  virtual ~Model() = default;

  /// Goes back to the first token.
  void restart() {
    const std::vector<int> Start = {FirstToken, 0};
    se::dieIfError(Dev.synchronousCopyH2D(Start, Cursor));
  }

  /// Queues 76 kernels, and the read-back of the token that they choose. With
  /// no input, they go on from the previous step by themselves, which a graph
  /// whose arguments cannot change has to do.
  void step(se::Stream &S, std::optional<Input> Given) {
    const auto [Token, Position] = Given.value_or(Input{0, MaxTokens - 1});
    const se::GlobalDeviceMemory<int> &From = Given ? NoCursor : Cursor;
    const auto Scores = se::SharedDeviceMemory<char>::makeFromElementCount(
        (Position + 1) * sizeof(float));

    S.thenLaunch(Threads, countBlocks(Width), Embed, X, W.Embedding, From,
                 Token);
    for (int N = 0; N < Layers; ++N) {
      const auto &L = W.Stack[N];
      S.thenLaunch(Threads, 1, Normalize, Normed, X, L.AttentionGain);
      multiplyEach(S, {{Q, L.Q, Normed}, {K, L.K, Normed}, {V, L.V, Normed}});
      S.thenLaunch(Threads, countBlocks(Width / 2), Rotate, Q, K, V, Keys[N],
                   Values[N], From, Position);
      S.thenLaunch(Threads, Heads, Attend, Mixed, Q, Keys[N], Values[N], From,
                   Position, Scores);
      multiply(S, {X, L.Output, Mixed}, /*Adds=*/true);

      S.thenLaunch(Threads, 1, Normalize, Normed, X, L.FeedGain);
      multiplyEach(S, {{Gate, L.Gate, Normed}, {Up, L.Up, Normed}});
      S.thenLaunch(Threads, countBlocks(HiddenWidth), Activate, Gate, Up);
      multiply(S, {X, L.Down, Gate}, /*Adds=*/true);
    }
    S.thenLaunch(Threads, 1, Normalize, Normed, X, W.FinalGain);
    multiply(S, {Logits, W.Classifier, Normed});
    S.thenLaunch(1024, 1, Choose, Cursor, Logits)
        .thenCopyD2H(Cursor, Chosen, 1);
  }

  /// The latest step's choice, once the host has waited for it.
  int getToken() const { return *Chosen.getPointer(); }
  const Tensor &getLogits() const { return Logits; }

protected:
  struct Product {
    const Tensor &Out, &Matrix, &In;
  };

  void multiply(se::Stream &S, const Product &P, bool Adds = false) const {
    const int Rows = P.Out.getElementCount(), Columns = P.In.getElementCount();
    S.thenLaunch(Threads, countBlocks(32 * Rows), Multiply, P.Out, P.Matrix,
                 P.In, Rows, Columns, Adds);
  }

  /// These products are independent, which an inferred schedule finds by
  /// itself. se-bench overrides this to compare that with forking by hand.
  virtual void multiplyEach(se::Stream &S, llvm::ArrayRef<Product> Products) {
    for (const Product &P : Products)
      multiply(S, P);
  }

private:
  static int countBlocks(int Count) { return (Count + Threads - 1) / Threads; }

  Tensor allocate(size_t Count) const {
    return getOrDie(Dev.allocateDeviceMemory<float>(Count));
  }

  template <typename KernelT> KernelT find(llvm::StringRef Name) const {
    return getOrDie(Code.getKernel<KernelT>(Name));
  }

  const se::Device Dev;
  const se::Module Code = getOrDie(Dev.loadModule(decode::Code));
  const embed_kernel Embed = find<embed_kernel>("embed");
  const normalize_kernel Normalize = find<normalize_kernel>("normalize");
  const multiply_kernel Multiply = find<multiply_kernel>("multiply");
  const rotate_kernel Rotate = find<rotate_kernel>("rotate");
  const attend_kernel Attend = find<attend_kernel>("attend");
  const activate_kernel Activate = find<activate_kernel>("activate");
  const choose_kernel Choose = find<choose_kernel>("choose");

  const Weights<Tensor> W =
      makeWeights<Tensor>([this](const std::vector<float> &Numbers) {
        Tensor Copy = allocate(Numbers.size());
        se::dieIfError(Dev.synchronousCopyH2D(Numbers, Copy));
        return Copy;
      });
  std::array<Tensor, Layers> Keys, Values;
  const Tensor X = allocate(Width), Normed = allocate(Width),
               Q = allocate(Width), K = allocate(Width), V = allocate(Width),
               Mixed = allocate(Width), Gate = allocate(HiddenWidth),
               Up = allocate(HiddenWidth), Logits = allocate(Vocabulary);
  const se::GlobalDeviceMemory<int> Cursor =
      getOrDie(Dev.allocateDeviceMemory<int>(2));
  /// A kernel gets an empty buffer as null.
  const se::GlobalDeviceMemory<int> NoCursor =
      getOrDie(Dev.allocateDeviceMemory<int>(0));
  se::RegisteredHostMemory<int> Chosen =
      getOrDie(Dev.allocateHostMemory<int>(1));
};

} // namespace decode

#endif // STREAMEXECUTOR_EXAMPLES_DECODE_MODEL_H
