//===- Oracle.h - Work whose answers a GPU gave -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_ORACLE_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_ORACLE_H

#include "Conformance/Testing.h"

namespace streamexecutor::conformance {

struct OracleCase {
  std::string Name;
  /// Zero if the answer is exact. Otherwise its words are floats, each of which
  /// may be off by this share of its size, or of 1 if that is more.
  double Tolerance = 0;
  std::function<std::vector<uint32_t>(const Device &)> Run;

  friend std::ostream &operator<<(std::ostream &OS, const OracleCase &Case) {
    return OS << Case.Name;
  }
};

/// Every form of every instruction that computes, on edge values.
void addSweepCases(std::vector<OracleCase> &Cases);

/// The kernels that compilers made from the sources here.
void addKernelCases(std::vector<OracleCase> &Cases);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_ORACLE_H
