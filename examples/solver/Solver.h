//===- Solver.h - Conjugate gradients, replayed as a graph ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H
#define STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H

#include "Shape.h"
#include "SolverKernels.h"
#include "SolverKernels90.h"

namespace solver {

namespace se = streamexecutor;

/// Solves Poisson's equation with a source of one everywhere.
class Solver {
public:
  using Vector = se::GlobalDeviceMemory<double>;

  explicit Solver(const se::Device &Dev)
      : Overlaps(Dev.supports(se::Capability::ProgrammaticDependentLaunch)),
        Code(
            getOrDie(Dev.loadModule(Overlaps ? hopper::Code : portable::Code))),
        S(getOrDie(Dev.createStream())) {}

  /// Returns the squared residual.
  double solve(int Iterations) {
    constexpr int PerReplay = 20;
    S.thenFill(X, 0).thenFill(R, 1).thenFill(P, 1).thenFill(Scalars, Size);
    for (; Iterations > 0; Iterations -= PerReplay)
      S.thenReplay(G, [&](se::Stream &Body) {
        for (int I = 0; I < std::min(Iterations, PerReplay); ++I)
          iterate(Body);
      });
    double Residual = 0;
    se::dieIfError(S.thenCopyD2H(Scalars, &Residual, 1).blockHostUntilDone());
    return Residual;
  }

  const Vector &getSolution() const { return X; }

private:
  void iterate(se::Stream &On) const {
    const auto Wide = se::LaunchConfig(Threads, Blocks)
                          .setProgrammaticDependentLaunch(Overlaps);
    const auto Warp =
        se::LaunchConfig(32, 1).setProgrammaticDependentLaunch(Overlaps);
    On.thenLaunch(Wide, Apply, Q, P)
        .thenLaunch(Wide, Dot, Parts, P, Q)
        .thenLaunch(Warp, Divide, Scalars, Parts, false)
        .thenLaunch(Wide, Combine, X, X, P, Scalars, 1)
        .thenLaunch(Wide, Combine, R, R, Q, Scalars, -1)
        .thenLaunch(Wide, Dot, Parts, R, R)
        .thenLaunch(Warp, Divide, Scalars, Parts, true)
        .thenLaunch(Wide, Combine, P, R, P, Scalars, 1);
  }

  Vector allocate(size_t Count) { return getOrDie(S.allocate<double>(Count)); }

  const bool Overlaps;
  const se::Module Code;
  se::Stream S;
  se::Graph G;
  const portable::apply_kernel Apply =
      getOrDie(Code.getKernel<portable::apply_kernel>("apply"));
  const portable::dot_kernel Dot =
      getOrDie(Code.getKernel<portable::dot_kernel>("dot"));
  const portable::divide_kernel Divide =
      getOrDie(Code.getKernel<portable::divide_kernel>("divide"));
  const portable::combine_kernel Combine =
      getOrDie(Code.getKernel<portable::combine_kernel>("combine"));
  const Vector X = allocate(Size), R = allocate(Size), P = allocate(Size),
               Q = allocate(Size), Parts = allocate(Blocks),
               Scalars = allocate(2);
};

} // namespace solver

#endif // STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H
