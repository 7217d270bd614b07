//===- Reference.cpp - The same model on the CPU --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Reference.h"
#include "Weights.h"

#include <algorithm>

namespace decode {

namespace {

using Floats = std::vector<float>;

float dot(const float *A, const float *B, size_t Count) {
  double Sum = 0;
  for (size_t I = 0; I < Count; ++I)
    Sum += static_cast<double>(A[I]) * B[I];
  return static_cast<float>(Sum);
}

Floats normalize(Floats X, const Floats &Gain) {
  const float Scale =
      1 / std::sqrt(dot(X.data(), X.data(), Width) / Width + NormEpsilon);
  for (int I = 0; I < Width; ++I)
    X[I] *= Gain[I] * Scale;
  return X;
}

/// Returns Sum + Matrix * X.
Floats multiply(const Floats &Matrix, const Floats &X, Floats Sum = {}) {
  Sum.resize(Matrix.size() / X.size());
  for (size_t Row = 0; Row < Sum.size(); ++Row)
    Sum[Row] += dot(&Matrix[Row * X.size()], X.data(), X.size());
  return Sum;
}

Floats rotate(Floats X, int Position) {
  for (int I = 0; I < Width; I += 2) {
    const double Angle =
        Position * std::pow(RotationBase, -1.0 * (I % HeadWidth) / HeadWidth);
    const float A = X[I], B = X[I + 1];
    X[I] = A * std::cos(Angle) - B * std::sin(Angle);
    X[I + 1] = A * std::sin(Angle) + B * std::cos(Angle);
  }
  return X;
}

Floats attend(const Floats &Q, const std::vector<Floats> &Keys,
              const std::vector<Floats> &Values) {
  Floats Mixed(Width), Scores(Keys.size());
  for (int Head = 0; Head < Width; Head += HeadWidth) {
    float Sum = 0;
    for (size_t T = 0; T < Keys.size(); ++T) {
      Scores[T] = std::exp(dot(&Q[Head], &Keys[T][Head], HeadWidth) /
                           std::sqrt(HeadWidth));
      Sum += Scores[T];
    }
    for (size_t T = 0; T < Keys.size(); ++T)
      for (int I = Head; I < Head + HeadWidth; ++I)
        Mixed[I] += Scores[T] / Sum * Values[T][I];
  }
  return Mixed;
}

Floats activate(Floats Gate, const Floats &Up) {
  for (int I = 0; I < HiddenWidth; ++I)
    Gate[I] *= Up[I] / (1 + std::exp(-Gate[I]));
  return Gate;
}

} // namespace

Output decodeOnCPU(int Count) {
  const auto W = makeWeights<Floats>([](Floats Numbers) { return Numbers; });
  std::vector<Floats> Keys[Layers], Values[Layers];
  Output Result;
  for (int Position = 0, Token = FirstToken; Position < Count; ++Position) {
    const float *Row = &W.Embedding[Token * Width];
    Floats X(Row, Row + Width);
    for (int N = 0; N < Layers; ++N) {
      const auto &L = W.Stack[N];
      Floats Normed = normalize(X, L.AttentionGain);
      const Floats Q = rotate(multiply(L.Q, Normed), Position);
      Keys[N].push_back(rotate(multiply(L.K, Normed), Position));
      Values[N].push_back(multiply(L.V, Normed));
      X = multiply(L.Output, attend(Q, Keys[N], Values[N]), X);

      Normed = normalize(X, L.FeedGain);
      X = multiply(L.Down,
                   activate(multiply(L.Gate, Normed), multiply(L.Up, Normed)),
                   X);
    }
    Result.Logits = multiply(W.Classifier, normalize(X, W.FinalGain));
    Token = std::max_element(Result.Logits.begin(), Result.Logits.end()) -
            Result.Logits.begin();
    Result.Tokens.push_back(Token);
  }
  return Result;
}

} // namespace decode
