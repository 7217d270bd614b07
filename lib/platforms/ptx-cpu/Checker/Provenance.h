//===- Provenance.h - Which pointer an address is from ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROVENANCE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROVENANCE_H

#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/DenseMap.h"

#include <map>
#include <mutex>

namespace streamexecutor::ptxcpu {

/// What a register may be computed from.
struct PointerSource {
  /// Whether it is surely one of the roots plus an offset.
  bool isKnown() const { return Roots && !MayBeOther; }

  /// A bit for each of Provenance::getRoots().
  uint64_t Roots = 0;
  bool MayBeOther = false;
};

/// Follows a kernel's pointers through its registers. An access through one
/// must keep to that pointer's buffer, whatever lies next to it.
class Provenance {
public:
  struct Root {
    enum KindTy : unsigned { Parameter, GlobalVariable, SharedVariable } Kind;
    /// An offset among the parameters, an address, or an offset in shared
    /// memory.
    uint64_t Value;
  };

  /// Those past this many are not followed.
  static constexpr size_t MaxRoots = 64;

  explicit Provenance(const Program &P);

  llvm::ArrayRef<Root> getRoots() const { return Roots; }

  /// The source of each register, if \p Pointers has a bit for each root that
  /// points to known memory. Any thread may ask, and the answer lives as long
  /// as this does.
  llvm::ArrayRef<PointerSource> trace(uint64_t Pointers) const;

private:
  /// The root that \p I puts in its result number \p Index, if any.
  std::optional<Root> findRoot(const Instruction &I, size_t Index) const;
  PointerSource evaluate(const Instruction &I, size_t Index, uint64_t Pointers,
                         llvm::ArrayRef<PointerSource> Sources) const;

  const Program &P;
  std::vector<Root> Roots;
  llvm::DenseMap<std::pair<unsigned, uint64_t>, unsigned> RootNumbers;

  mutable std::mutex Mutex;
  /// Guarded by Mutex.
  mutable std::map<uint64_t, std::vector<PointerSource>> Traced;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROVENANCE_H
