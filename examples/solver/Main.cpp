//===- Main.cpp - Poisson's equation by conjugate gradients ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Usage: solver [PLATFORM]
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "Solver.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace solver;

int main(int Count, char **Arguments) {
  const se::Device Dev =
      Count > 1 ? openFirstOf(Arguments[1]) : openFirstOf({"cuda", "ptx-cpu"});
  Solver Poisson(Dev);
  const double Residual = std::sqrt(Poisson.solve());
  std::vector<double> X(Size);
  se::dieIfError(Dev.synchronousCopyD2H(Poisson.getSolution(), X));

  auto At = [&](int Row, int Column) {
    return Row < 0 || Row == Side || Column < 0 || Column == Side
               ? 0
               : X[Row * Side + Column];
  };
  double Worst = 0;
  for (int I = 0; I < Side; ++I)
    for (int J = 0; J < Side; ++J)
      Worst = std::max(std::abs(4 * At(I, J) - At(I - 1, J) - At(I + 1, J) -
                                At(I, J - 1) - At(I, J + 1) - 1),
                       Worst);
  llvm::outs() << llvm::format(
      "residual %.17g after %d iterations; the worst equation is off by %.3g\n",
      Residual, Poisson.countIterations(), Worst);
  return conclude(Worst < 1e-8 && Residual <= Tolerance);
}
