//===- Triton.cpp - Launching a kernel that Triton compiled ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Usage: triton DIRECTORY [PLATFORM], where DIRECTORY has what softmax.py
/// wrote.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

/// Triton appends two pointers to scratch memory, which are null for a kernel
/// that needs none, and takes all its shared memory as dynamic.
using Softmax = se::Kernel<se::GlobalDeviceMemory<float>,
                           se::GlobalDeviceMemory<const float>, int, void *,
                           void *, se::SharedDeviceMemory<char>>;

struct Metadata {
  int SharedBytes = 0;
  int Warps = 0;

  friend bool fromJSON(const llvm::json::Value &Value, Metadata &Result,
                       llvm::json::Path Path) {
    llvm::json::ObjectMapper Object(Value, Path);
    return Object && Object.map("shared", Result.SharedBytes) &&
           Object.map("num_warps", Result.Warps);
  }
};

int main(int Count, char **Arguments) {
  if (Count < 2)
    se::dieIfError(se::make_error("usage: triton DIRECTORY [PLATFORM]"));
  const std::string Stem = std::string(Arguments[1]) + "/softmax";
  const se::Device Dev =
      Count > 2 ? openFirstOf(Arguments[2]) : openFirstOf({"cuda", "ptx-cpu"});
  const auto K = getOrDie(getOrDie(Dev.loadModuleFromFile(Stem + ".ptx"))
                              .getKernel<Softmax>("softmax"));
  const auto File = se::getOrDie(
      llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(Stem + ".json")));
  const auto Launch =
      se::getOrDie(llvm::json::parse<Metadata>(File->getBuffer()));

  constexpr size_t Rows = 16, Width = 700;
  std::vector<float> In(Rows * Width), Out(In.size());
  for (size_t I = 0; I < In.size(); ++I)
    In[I] = std::sin(static_cast<float>(I));
  se::Stream S = getOrDie(Dev.createStream());
  const auto X = getOrDie(S.allocate<float>(In.size())),
             Y = getOrDie(S.allocate<float>(In.size()));
  S.thenCopyH2D(In, X)
      .thenLaunch(32 * Launch.Warps, Rows, K, Y, X, Width, nullptr, nullptr,
                  se::SharedDeviceMemory<char>::makeFromElementCount(
                      Launch.SharedBytes))
      .thenCopyD2H(Y, Out);
  se::dieIfError(S.blockHostUntilDone());

  bool IsRight = true;
  for (size_t Row = 0; Row < In.size(); Row += Width) {
    double Sum = 0;
    for (size_t I = Row; I < Row + Width; ++I)
      Sum += std::exp(In[I]);
    for (size_t I = Row; I < Row + Width; ++I)
      IsRight &= std::abs(Out[I] * Sum / std::exp(In[I]) - 1) < 1e-5;
  }
  return conclude(IsRight);
}
