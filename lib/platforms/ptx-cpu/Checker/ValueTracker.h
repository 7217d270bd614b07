//===- ValueTracker.h - Following values never written ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_VALUETRACKER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_VALUETRACKER_H

#include "platforms/ptx-cpu/Checker/AddressSpaces.h"
#include "platforms/ptx-cpu/Checker/Probe.h"
#include "platforms/ptx-cpu/Checker/UndefinedValues.h"
#include "platforms/ptx-cpu/IR/Decoder.h"

namespace streamexecutor::ptxcpu {

/// Follows undefined values through registers and memory, and reports one when
/// it is *used*: when it decides a branch, is an address or another operand
/// with effects, or has been computed with and reaches global memory. Until
/// then it may yet be dropped, as are the sums of a reduction's idle lanes.
class ValueTracker {
public:
  ValueTracker(LaunchChecker &Launch, const Ordering &Order,
               AddressSpaces &Spaces)
      : Launch(Launch), P(Launch.Plan.getProgram()), Order(Order),
        Spaces(Spaces) {}

  /// One lane's value of a register or a constant, which has the type \p T.
  RegisterBits read(const WarpState &W, const Operand &O, unsigned Lane,
                    ptx::Type T = U32) const;
  /// Whether a mask of members names the whole warp in every lane.
  bool namesAll(const WarpState &W, const Operand &Members) const;
  Row getRow(unsigned Register) const {
    return {nullptr, Launch.Plan.getRows().getOffset(Register),
            uint8_t(P.RegisterBits[Register])};
  }

  /// \name Uses
  /// A register counts as defined once its use has been reported.
  /// @{
  void useAsOperand(WarpState &W, const Operand &O);
  void useInBranch(WarpState &W, const Operand &Condition);
  /// For an operation that computes with the bytes where they are.
  void useInPlace(const WarpState &W, unsigned Lane, const MemoryPlace &Place,
                  uint64_t Address, uint64_t Bytes);
  /// @}

  /// Runs an instruction that touches no memory.
  void compute(WarpState &W, const Instruction &I, const Step &S);
  void shuffle(WarpState &W, const Instruction &I, const Step &S);

  /// \name One lane's accesses, once they have been made
  /// @{
  void load(WarpState &W, const Instruction &I, unsigned Lane,
            const MemoryPlace &Place, uint64_t Address, uint64_t Bytes);
  void store(WarpState &W, const Instruction &I, unsigned Lane,
             const MemoryPlace &Place, uint64_t Address);
  /// @}

  /// \name Natives
  /// @{
  /// The two halves of a copy, before it is made.
  void copyFrom(const WarpState &W, const MemoryPlace &Place, uint64_t Address,
                uint64_t Bytes);
  void copyTo(const WarpState &W, unsigned Lane, const MemoryPlace &Place,
              uint64_t Address, uint64_t Bytes);

  /// Runs one that moves between registers and memory. It calls the next two,
  /// but for when isProbing().
  void transfer(WarpState &W, const Instruction &I, const Step &S);
  void noteRead(const WarpState &W, const MemoryPlace &Place, uint64_t Address,
                uint64_t Bytes);
  void noteWrite(unsigned Lane, const MemoryPlace &Place, uint64_t Address,
                 uint64_t Bytes);
  bool isProbing() const { return IsProbing; }
  /// @}

private:
  /// Memory that a native has written.
  struct Written {
    unsigned Lane;
    MemoryPlace Place;
    /// What Place pointed to.
    Region Within;
    uint64_t Address, Bytes;
  };

  Taint getCause(const WarpState &W, const MemoryPlace &Place, uint64_t Address,
                 llvm::ArrayRef<ByteState> States);
  /// That of a result in \p Lane, from the instruction's undefined operands.
  Taint getCause(const WarpState &W, const Instruction &I, unsigned Lane) const;
  void computeWhole(WarpState &W, const Instruction &I, const Step &S);
  void probe(WarpState &W, const Instruction &I, const Step &S, bool Computes);
  void put(const WarpState &W, unsigned Lane, const MemoryPlace &Place,
           uint64_t Address, llvm::ArrayRef<char> Undefined,
           const Taint &Cause);
  /// The instruction at \p Origin completes the phrase \p Use.
  void report(const WarpState &W, unsigned Lane, uint32_t Origin,
              const char *Use, const Taint &Cause);

  LaunchChecker &Launch;
  const Program &P;
  const Ordering &Order;
  AddressSpaces &Spaces;

  /// Where each instruction first read global memory that is not defined.
  llvm::DenseMap<uint32_t, std::string> FirstReads;

  Probe Trials;
  bool IsProbing = false;
  /// Of the native that is running: why what it has read is undefined, if it
  /// is; for a copy, in which bytes; and what it has written.
  std::optional<Taint> FromMemory;
  std::vector<char> Copied;
  std::vector<Written> Writes;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_VALUETRACKER_H
