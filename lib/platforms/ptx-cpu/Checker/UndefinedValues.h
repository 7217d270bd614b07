//===- UndefinedValues.h - Registers with unwritten bits --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_UNDEFINEDVALUES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_UNDEFINEDVALUES_H

#include "platforms/ptx-cpu/Analysis/Liveness.h"
#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace streamexecutor::ptxcpu {

/// As wide as the widest register.
using RegisterBits = __uint128_t;

/// Why a value is undefined.
struct Taint {
  enum SourceTy : uint8_t {
    /// It was read from memory that was never written.
    Unwritten,
    /// It was read from memory in which an undefined value had been put.
    Stored,
    AbsentLane,
  };

  /// The Instruction::Origin of the load or the shuffle that it came from, and
  /// of the instruction that gave it its present form.
  uint32_t First = 0, Latest = 0;
  SourceTy Source = Unwritten;
  ptx::Space Where = ptx::Space::Generic;
  /// Whether more has been done to it than moving it.
  bool IsComputed = false;
};

struct UndefinedValue {
  RegisterBits Bits = 0;
  Taint Cause;
};

/// The undefined bits in one warp's registers. There are none, nearly always.
class UndefinedValues {
public:
  bool empty() const { return Registers.empty(); }

  /// The lanes in which \p Register has any.
  uint32_t getLanes(unsigned Register) const {
    const auto Found = Registers.find(Register);
    return Found == Registers.end() ? 0 : Found->second.Lanes;
  }

  UndefinedValue get(unsigned Register, unsigned Lane) const {
    if (!(getLanes(Register) >> Lane & 1))
      return {};
    return Registers.find(Register)->second.Values[Lane];
  }

  /// Does nothing if \p New has no bits.
  void add(unsigned Register, unsigned Lane, const UndefinedValue &New) {
    if (!New.Bits)
      return;
    Entry &E = Registers[Register];
    E.Values.resize(WarpSize);
    E.Lanes |= 1U << Lane;
    E.Values[Lane] = New;
  }

  void define(llvm::ArrayRef<unsigned> Some, uint32_t Lanes) {
    for (const unsigned Register : Some)
      if (const auto Found = Registers.find(Register);
          Found != Registers.end() && !(Found->second.Lanes &= ~Lanes))
        Registers.erase(Found);
  }

  /// Forgets the registers of the lanes that have \p Exited, and those of the
  /// \p Active lanes that are not \p Needed.
  void prune(uint32_t Exited, uint32_t Active, const IndexSet &Needed) {
    llvm::SmallVector<unsigned> Unused;
    for (auto &[Register, E] : Registers)
      if (!(E.Lanes &= ~(Needed.test(Register) ? Exited : Exited | Active)))
        Unused.push_back(Register);
    define(Unused, UINT32_MAX);
  }

  void clear() { Registers.clear(); }

private:
  struct Entry {
    uint32_t Lanes = 0;
    std::vector<UndefinedValue> Values;
  };

  llvm::DenseMap<unsigned, Entry> Registers;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_UNDEFINEDVALUES_H
