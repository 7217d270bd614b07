//===- State.h - What generated code and the runtime share ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H

#include "platforms/ptx-cpu/IR/Program.h"

#include <atomic>
#include <cstdint>

namespace streamexecutor::ptxcpu {

class BlockRunner;
class Interpreter;
class KeptFactors;
class Monitor;
class UndefinedValues;
struct AccessWindow;
struct LocatedAccess;

/// A polling loop pauses once in many rounds. If lanes have left it since the
/// last look, the rest get longer to follow them, as old code and activemask
/// count on a warp's coming together after a loop.
constexpr unsigned RoundsBetweenLooks = 64, MaxRoundsOfPolling = 1024;

/// The block that is running. Generated code reads this by offset.
struct BlockState {
  uint32_t Index[3];
  uint32_t Grid[3];
  uint32_t Shape[3];
  /// In blocks. A launch with no clusters has clusters of one.
  uint32_t ClusterShape[3];
  uint32_t ClusterRank;
  uint32_t IsExplicitCluster;
  uint32_t WarpCount;
  uint32_t DynamicSharedBytes;
  /// The number of the thread of the host, which stands in for a
  /// multiprocessor.
  uint32_t Worker;
  uint32_t WorkerCount;
  uint32_t HasFailed;
  bool IsChecked;
  uint64_t GridId;
  /// Set when the device is lost. Code looks at it in each round of a loop, and
  /// at each call.
  const std::atomic<bool> *IsLost;
  const char *Parameters;
  /// Program::Addresses and Program::ConstantBank.
  const uint64_t *Addresses;
  uint64_t ConstantBank;
  /// What shared addresses count from. They may have a rank in their upper
  /// bits, so this serves the whole cluster.
  char *Shared;
  /// The block's own shared memory, for an offset that has lost those bits, as
  /// in a matrix descriptor.
  char *OwnShared;
  char *Local;
  /// For each warp, the registers that live across a pause. The interpreter
  /// keeps all of them here.
  char *Saved;
  /// Where cooperative groups keep their grid-wide barrier.
  void *Workspace;
  /// Each thread's X, then each one's Y, and each one's Z.
  const uint32_t (*ThreadIndices)[MaxThreadsPerBlock];
  /// For each warp, the lanes that have not exited.
  uint32_t *Live;
  /// For each pause and each warp, the lanes that wait there.
  uint32_t *Waiting;
  /// For each pause, whether any do.
  uint8_t *HasWaiters;
  /// For each warp, the lanes that were last let into warp operations.
  const uint32_t *Admitted;
  /// Routines run on the host's stack, and must stay above this.
  uint64_t StackLimit;
  BlockRunner *Runner;
  KeptFactors *Factors;
  /// Null if the kernel is compiled whole.
  Interpreter *Steps;
  /// These are null unless SE_CHECK is on.
  Monitor *Checker;
  LocatedAccess *Located;
  /// One for each site of an access. They change at barriers.
  const AccessWindow *Windows;
};

/// A grid's extents, in clusters.
struct ClusterGrid {
  explicit ClusterGrid(const BlockState &Common) {
    for (int Axis = 0; Axis < 3; ++Axis)
      Extents[Axis] = Common.Grid[Axis] / Common.ClusterShape[Axis];
  }

  uint32_t Extents[3];
};

/// Resumes, in each warp, the lanes of \p Masks from pause number \p Point, and
/// runs them until they pause or exit. Pause 0 is the kernel's start. Returns
/// false if the block has failed or the device is lost.
using KernelCode = bool (*)(BlockState *Block, uint32_t Point,
                            const uint32_t *Masks);

/// What the scheduler must know of a kernel's code.
struct CodeLayout {
  /// The block of each pause, from pause 1 on, and why it pauses.
  std::vector<std::pair<unsigned, Pause>> Pauses;
  uint64_t SavedBytesPerWarp = 0;
};

/// Where a native step finds an operand: a register's row, or a row of
/// constants.
struct Row {
  const char *Constants = nullptr;
  uint32_t Offset = 0;
  /// Of each lane's value.
  uint8_t Bits = 32;
  bool IsNegated = false;
};

/// A native step's operand in brackets.
struct MemoryOperand {
  Row Base;
  uint64_t Offset = 0;
  ptx::Space Where = ptx::Space::Generic;
  /// For shared memory, whether it may be that of another block.
  bool IsCluster = false;
};

/// Bytes that a thread is about to touch, at an address of the host's.
struct AccessRequest {
  uint64_t Address, Bytes, Alignment;
  ptx::Space Where;
  /// For shared memory, whether it may be that of another block.
  bool MayBeInPeer;
};

struct AccessVerdict {
  /// Global stands for all that is no other.
  ptx::Space Found;
  /// That of the block whose memory it is.
  uint32_t Rank;
  /// Such as "misaligned", or null.
  const char *Flaw;
};

/// The warp that is running. Generated code reads this by offset. The functions
/// that are not defined here are in Runtime/WarpState.cpp.
struct WarpState {
  template <typename F> void forEachActive(F Body) const {
    for (uint32_t Rest = Mask; Rest; Rest &= Rest - 1)
      Body(static_cast<unsigned>(__builtin_ctz(Rest)));
  }
  unsigned getFirstLane() const { return __builtin_ctz(Mask); }

  /// \name Registers, in the interpreter
  /// @{
  /// All 32 values, aligned to 64 bytes. T has as many bits as they do.
  template <typename T> const T *read(const Row &R) const {
    return reinterpret_cast<const T *>(R.Constants ? R.Constants
                                                   : Rows + R.Offset);
  }
  /// The values of lanes that are not active must be left as they are.
  template <typename T> T *write(const Row &R) const {
    return reinterpret_cast<T *>(Rows + R.Offset);
  }
  /// The lanes, active or not, in which a predicate holds.
  uint32_t test(const Row &R) const {
    return *read<uint32_t>(R) ^ (R.IsNegated ? UINT32_MAX : 0);
  }
  /// One lane's value of up to 64 bits, or its predicate.
  uint64_t get(const Row &R, unsigned Lane) const {
    return R.Bits == 32   ? read<uint32_t>(R)[Lane]
           : R.Bits == 64 ? read<uint64_t>(R)[Lane]
           : R.Bits == 1  ? test(R) >> Lane & 1
           : R.Bits == 16 ? read<uint16_t>(R)[Lane]
                          : read<uint8_t>(R)[Lane];
  }
  void set(const Row &R, unsigned Lane, uint64_t Value) const;
  /// @}

  /// \name Memory
  /// @{
  /// The host's address for one lane's operand. In the checked mode, this gives
  /// null if check() fails.
  char *locate(const MemoryOperand &At, unsigned Lane, uint64_t Bytes,
               uint64_t Alignment) const;
  bool isChecked() const { return Block->IsChecked; }
  /// In the checked mode, fails the block and returns false unless the bytes
  /// are aligned, and lie in an allocation in \p Where. Shared memory may be
  /// that of any block of the cluster that has not exited.
  bool check(const void *Address, ptx::Space Where, unsigned Lane,
             uint64_t Bytes, uint64_t Alignment) const;
  /// Judges an access as check() does, but for the bounds of global memory.
  AccessVerdict inspect(unsigned Lane, const AccessRequest &Wanted) const;

  /// Where the block of rank \p Rank in the cluster has what any of its blocks
  /// has at \p InShared. Null if there is no such block.
  char *findInPeer(const char *InShared, unsigned Rank) const;
  /// @}

  /// \name Barriers
  /// @{
  /// The state of the mbarrier at a host address, until the next such call.
  uint64_t &getMemoryBarrier(const char *At) const;
  /// Must be called when the phase of an mbarrier changes.
  void wakeWaiters() const;
  void arriveAtClusterBarrier() const;
  /// The active lanes whose wait for the cluster's barrier is now over.
  uint32_t passClusterBarrier() const;
  /// @}

  /// Interprets the routine that is number \p Entry among the program's.
  void callRoutine(unsigned Entry, uint64_t Frame) const;

  /// The lane's index among the threads of its block.
  unsigned getThread(unsigned Lane) const;

  /// Loses the device, with an error that names the instruction and the thread.
  void fail(unsigned Lane, const Twine &What) const;
  /// The same for the misuse of a barrier, which is a finding too.
  void failAtBarrier(unsigned Lane, const Twine &What) const;

  BlockState *Block;
  /// Its registers, in the interpreter.
  char *Rows;
  /// In a routine, the address of its caller's frame for lane 0.
  uint64_t CallerFrame;
  uint32_t Warp;
  /// The active lanes, of which there is at least one.
  uint32_t Mask;
  /// The lanes that take part in its warp operation from another block.
  uint32_t Guests;
  /// The Instruction::Origin of a native step or a call-out.
  uint32_t Origin;
  /// With SE_CHECK: the instruction of the block from which on undefined values
  /// must be followed, if it is not the first, and those values.
  uint32_t Position;
  UndefinedValues *Undefined;
};

/// Runs one instruction or more for a warp. It returns false if the block has
/// failed, or if the code declines to run.
using StepCode = bool (*)(WarpState &W, const void *Data);

/// A list of these ends with one that has no code.
struct Step {
  StepCode Code = nullptr;
  const void *Data = nullptr;
};

/// The operands of a call-out: a function in C++ that generated code calls in
/// the middle of an instruction. Results replace the first of them.
struct Lanes {
  static constexpr unsigned MaxValues = 8;

  template <typename F> void forEachActive(F Body) const {
    Caller.forEachActive(Body);
  }

  alignas(64) uint64_t Values[MaxValues][WarpSize];
  /// It has only its Block, Warp, Mask and Origin.
  WarpState Caller;
  /// A constant that the lowering chose.
  uint64_t Option;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H
