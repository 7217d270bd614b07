//===- Probe.cpp - Which results depend on undefined bits -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Probe.h"

#include <random>

namespace streamexecutor::ptxcpu {

void Probe::clear() {
  Inputs.clear();
  Outputs.clear();
  Given.clear();
  Masks.clear();
}

llvm::MutableArrayRef<char> Probe::addInput(char *At, size_t Bytes) {
  Inputs.push_back({At, Given.size(), Bytes});
  Given.insert(Given.end(), At, At + Bytes);
  Masks.resize(Given.size());
  return llvm::MutableArrayRef<char>(Masks).take_back(Bytes);
}

size_t Probe::addOutput(char *At, size_t Bytes) {
  Outputs.push_back(
      {At, Outputs.empty() ? 0 : Outputs.back().Offset + Outputs.back().Bytes,
       Bytes});
  return Outputs.size() - 1;
}

void Probe::run(llvm::function_ref<void()> Again) {
  Results.clear();
  for (const Span &S : Outputs)
    Results.insert(Results.end(), S.At, S.At + S.Bytes);
  Changes.assign(Results.size(), 0);

  // Ones make a NaN of any float. Only a mixture shows through `A ^ B`.
  enum { Zeros, Ones, Mixture, TrialCount };
  std::minstd_rand Random;
  for (int Trial = Zeros; Trial < TrialCount; ++Trial) {
    for (const Span &S : Inputs)
      for (size_t I = 0; I < S.Bytes; ++I) {
        const char Mask = Masks[S.Offset + I],
                   Fill = Mask && Trial == Mixture ? Random() >> 8 : -Trial;
        if (char &Byte = S.At[I]; Mask || Byte != Given[S.Offset + I])
          Byte = (Given[S.Offset + I] & ~Mask) | (Fill & Mask);
      }
    Again();
    for (const Span &S : Outputs)
      for (size_t I = 0; I < S.Bytes; ++I)
        Changes[S.Offset + I] |= S.At[I] ^ Results[S.Offset + I];
  }

  // An input that has not changed may be in memory that cannot be written.
  for (const Span &S : Inputs)
    if (!std::equal(S.At, S.At + S.Bytes, &Given[S.Offset]))
      std::copy_n(&Given[S.Offset], S.Bytes, S.At);
  for (const Span &S : Outputs)
    std::copy_n(&Results[S.Offset], S.Bytes, S.At);
}

} // namespace streamexecutor::ptxcpu
