//===- Shape.h - The solver's sizes and limits ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_SOLVER_SHAPE_H
#define STREAMEXECUTOR_EXAMPLES_SOLVER_SHAPE_H

namespace solver {

/// The unknowns lie on a square grid.
constexpr int Side = 256;
constexpr int Size = Side * Side;

/// A kernel over the grid has this shape, and each thread two elements.
constexpr int Threads = 256;
constexpr int Blocks = Size / Threads / 2;

/// The residual is tested after each round.
constexpr int IterationsPerRound = 10;
constexpr int MaxRounds = 100;
constexpr double Tolerance = 1e-9;

} // namespace solver

#endif // STREAMEXECUTOR_EXAMPLES_SOLVER_SHAPE_H
