//===- Main.cpp - A transformer that decodes token by token ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Usage: decode [TOKENS [PLATFORM]]
///
/// A step is ordinary stream code, with the token and its position as
/// arguments. The replay patches the launches that changed, runs independent
/// products side by side, and starts each kernel while the one before it ends.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "Model.h"
#include "Reference.h"

using namespace decode;

static Output decodeOn(const se::Device &Dev, int Count) {
  Model Transformer(Dev);
  se::Stream S = getOrDie(Dev.createStream());
  se::Graph Step(se::Schedule::Inferred);
  Output Result = {{}, std::vector<float>(Vocabulary)};

  for (Input Next = {FirstToken, 0}; Next.Position < Count; ++Next.Position) {
    S.thenReplay(Step, [&](se::Stream &Body) { Transformer.step(Body, Next); });
    se::dieIfError(S.blockHostUntilDone());
    Next.Token = Transformer.getToken();
    Result.Tokens.push_back(Next.Token);
  }

  describe(Step);
  se::dieIfError(
      Dev.synchronousCopyD2H(Transformer.getLogits(), Result.Logits));
  return Result;
}

int main(int Count, char **Arguments) {
  int Tokens = 32;
  if (Count > 1 && (llvm::StringRef(Arguments[1]).getAsInteger(10, Tokens) ||
                    Tokens < 1 || Tokens > MaxTokens)) {
    llvm::errs() << "usage: decode [TOKENS [PLATFORM]], with 1 to " << MaxTokens
                 << " tokens\n";
    return 2;
  }
  const se::Device Dev =
      Count > 2 ? openFirstOf(Arguments[2]) : openFirstOf({"cuda", "ptx-cpu"});

  const Output Ours = decodeOn(Dev, Tokens), Right = decodeOnCPU(Tokens);
  auto IsClose = [](float A, float B) { return std::abs(A - B) < 1e-3F; };
  return conclude(Ours.Tokens == Right.Tokens &&
                  std::equal(Ours.Logits.begin(), Ours.Logits.end(),
                             Right.Logits.begin(), IsClose));
}
