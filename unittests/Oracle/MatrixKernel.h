//===- MatrixKernel.h - Kernels around one matrix instruction ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_MATRIXKERNEL_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_MATRIXKERNEL_H

#include "Oracle/Oracle.h"
#include "PTX/Types.h"
#include "llvm/ADT/StringRef.h"

#include <functional>
#include <random>
#include <string>
#include <vector>

namespace streamexecutor::conformance {

/// What a block's matrices hold. With all but the last, the order in which
/// products are summed makes no difference.
enum class Elements {
  Whole,
  /// Some are infinite or NaN, and sums of integers are near their limits.
  Extreme,
  /// Those of A are subnormal.
  Tiny,
  /// Those of A and C are zeros, mostly negative.
  Zeros,
  Inexact,
};

/// \p Name has no dot.
ptx::Type getElementType(llvm::StringRef Name);

/// What an instruction's name says of its matrices.
struct MatrixForm {
  explicit MatrixForm(llvm::StringRef Name);

  unsigned M = 0, N = 0, K = 0;
  std::vector<ptx::Type> Types;
};

/// How many each lane needs, for a warp to hold \p Count elements.
unsigned countRegisters(ptx::Type T, unsigned Count);

/// Appends \p Count words of matrix \p Role, which is 'a', 'b' or 'c'.
void drawElements(ptx::Type T, char Role, Elements Kind, size_t Count,
                  std::mt19937 &Random, std::vector<uint32_t> &Words);

/// Builds a kernel that reads its operands from `%in` and writes its results to
/// `%out`, which both point at the block's own part. `%t` is the thread.
class MatrixKernel {
public:
  struct BlockInput {
    unsigned Block;
    Elements Kind;
    std::mt19937 &Random;
    std::vector<uint32_t> &Words;
  };
  using Drawer = std::function<void(const BlockInput &)>;

  explicit MatrixKernel(unsigned Threads = 32) : Threads(Threads) {}

  /// Adds \p Count words to each block's input, and returns their offset in
  /// bytes.
  size_t addInput(size_t Count, Drawer Draw);
  size_t addElements(size_t Count, ptx::Type T, char Role);
  /// The same for its output.
  size_t addOutput(size_t Count);

  /// These return an operand, of registers that are named for \p Role.
  std::string declare(char Role, ptx::Type T, unsigned Count);
  std::string load(char Role, ptx::Type T, unsigned Count);
  std::string loadMetadata(ptx::Type A, bool IsOrdered);
  void store(char Role, ptx::Type T, unsigned Count);

  /// With a tolerance, it runs one block of inexact elements.
  OracleCase makeCase(const std::string &Name, double Tolerance = 0) const;

  std::string Body;

private:
  void transfer(bool IsStore, char Role, unsigned Bytes, unsigned Count,
                size_t Offset);
  std::vector<uint32_t> run(const Device &Dev, bool IsInexact) const;

  unsigned Threads;
  size_t InputWords = 0, OutputWords = 0;
  std::vector<Drawer> Drawers;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_MATRIXKERNEL_H
