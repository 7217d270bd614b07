//===- Shape.h - The solver's grid and launches -----------------*- C++ -*-===//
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

/// Every kernel but `divide` has this shape, and each thread two elements.
constexpr int Threads = 256;
constexpr int Blocks = Size / Threads / 2;

} // namespace solver

#endif // STREAMEXECUTOR_EXAMPLES_SOLVER_SHAPE_H
