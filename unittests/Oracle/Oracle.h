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

/// A static one of these adds a family of cases, whose answers are in the file
/// `Name.txt`.
struct OracleFamily {
  using Adder = void (*)(std::vector<OracleCase> &Cases);
  OracleFamily(const char *Name, Adder AddCases);
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_ORACLE_H
