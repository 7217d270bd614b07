//===- Solver.h - Conjugate gradients, in one replay ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H
#define STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H

#include "Shape.h"
#include "SolverKernels.h"

namespace solver {

namespace se = streamexecutor;

/// Solves Poisson's equation with a source of one everywhere.
class Solver {
public:
  using Vector = se::GlobalDeviceMemory<double>;

  explicit Solver(const se::Device &Dev)
      : Code(getOrDie(Dev.loadModule(solver::Code))),
        S(getOrDie(Dev.createStream())) {}

  /// Returns the squared residual. The device decides when to stop, so the host
  /// waits only once.
  double solve() {
    S.thenReplay(G, [&](se::Stream &Body) {
      Body.thenFill(X, 0).thenFill(R, 1).thenFill(P, 1).thenFill(Scalars, Size);
      Body.thenFill(Rounds, 0).thenFill(GoesOn, 1);
      Body.thenWhile(GoesOn, [&](se::Stream &Round) {
        for (int I = 0; I < IterationsPerRound; ++I)
          iterate(Round);
        Round.thenLaunch(1, 1, Decide, GoesOn, Rounds, Scalars);
      });
    });
    double Residual = 0;
    se::dieIfError(S.thenCopyD2H(Scalars, &Residual, 1).blockHostUntilDone());
    return Residual;
  }

  const Vector &getSolution() const { return X; }

  int countIterations() {
    int Count = 0;
    se::dieIfError(S.thenCopyD2H(Rounds, &Count, 1).blockHostUntilDone());
    return Count * IterationsPerRound;
  }

private:
  void iterate(se::Stream &On) const {
    const se::LaunchConfig Wide(Threads, Blocks), Warp(32, 1);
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

  const se::Module Code;
  se::Stream S;
  se::Graph G{se::Schedule::Inferred};
  const apply_kernel Apply = getOrDie(Code.getKernel<apply_kernel>("apply"));
  const dot_kernel Dot = getOrDie(Code.getKernel<dot_kernel>("dot"));
  const divide_kernel Divide =
      getOrDie(Code.getKernel<divide_kernel>("divide"));
  const combine_kernel Combine =
      getOrDie(Code.getKernel<combine_kernel>("combine"));
  const decide_kernel Decide =
      getOrDie(Code.getKernel<decide_kernel>("decide"));
  const se::GlobalDeviceMemory<int> GoesOn = getOrDie(S.allocate<int>(1)),
                                    Rounds = getOrDie(S.allocate<int>(1));
  const Vector X = allocate(Size), R = allocate(Size), P = allocate(Size),
               Q = allocate(Size), Parts = allocate(Blocks),
               Scalars = allocate(2);
};

} // namespace solver

#endif // STREAMEXECUTOR_EXAMPLES_SOLVER_SOLVER_H
