//===- AddressSpaces.h - Where the bytes of an access lie -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ADDRESSSPACES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ADDRESSSPACES_H

#include "platforms/ptx-cpu/Checker/LaunchChecker.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"

namespace streamexecutor::ptxcpu {

/// Where some bytes lie.
struct MemoryPlace {
  bool isShared() const { return Where == ptx::Space::Shared; }
  bool isGlobal() const { return Where == ptx::Space::Global; }

  /// Constant stands for all that is neither written nor checked further.
  ptx::Space Where = ptx::Space::Constant;
  /// For shared and local memory, the block's rank.
  uint32_t Rank = 0;
  /// For global memory. It is valid until the next place is found.
  const Region *Within = nullptr;
};

/// Checks the bounds of a cluster's accesses, and knows which bytes have been
/// written.
class AddressSpaces {
public:
  /// All of the cluster's own memory, and nothing else, lies in \p Own.
  AddressSpaces(LaunchChecker &Launch, const Ordering &Order,
                llvm::ArrayRef<char> Own)
      : Launch(Launch), Order(Order), Own(Own) {}

  /// Returns false if there is too little memory.
  bool addBlock(BlockState &Block);
  /// Makes all shared and local memory unwritten.
  void start();
  /// Makes later accesses cheaper, if shared memory has been written.
  void noteBarrier(unsigned Rank, bool IsQuiet);
  /// See CheckPlan::isQuietAfter().
  bool isQuiet(unsigned Rank) const { return Blocks[Rank].IsQuiet; }

  /// The place of all the lanes' bytes, if it is plain to see that there is one
  /// and that they may be accessed.
  std::optional<MemoryPlace> placeAll(const WarpState &W, const Watch &X,
                                      const LocatedAccess &L);

  /// Reports what is wrong with a lane's access. Gives nothing if the access
  /// must not be made.
  std::optional<MemoryPlace> place(const WarpState &W, const Watch &X,
                                   unsigned Lane, const AccessRequest &Wanted);

  /// Such as "at offset 8 of shared memory".
  std::string describe(const MemoryPlace &Place, uint64_t Address) const;

  /// \name The states of bytes
  /// @{
  /// Whether all bytes of the place, up to \p End, are known to be defined.
  bool isAllDefined(const MemoryPlace &Place, uint64_t End) const {
    if (Place.isShared())
      return End <= Blocks[Place.Rank].DefinedEnd;
    if (Place.isGlobal())
      return !Place.Within->Backing || Place.Within->Backing->isAllDefined();
    return Place.Where != ptx::Space::Local;
  }
  /// Null if they are all defined.
  const ByteState *findUndefined(const MemoryPlace &Place, uint64_t Address,
                                 uint64_t Bytes);
  void define(const MemoryPlace &Place, uint64_t Address, uint64_t Bytes);
  /// In global memory, this must follow the write.
  void setStates(const MemoryPlace &Place, uint64_t Address,
                 llvm::ArrayRef<ByteState> New);
  /// @}

private:
  struct BlockMemory {
    BlockState *State;
    uint64_t Shared, Local;
    /// Those of shared memory, and then those of local memory.
    std::unique_ptr<ByteState, void (*)(void *)> States;
    /// Shared memory is defined up to this address.
    uint64_t DefinedEnd = 0;
    /// The part of each thread's local memory that any has written.
    uint64_t DirtyBegin = UINT64_MAX, DirtyEnd = 0;
    bool IsQuiet = false;
  };

  void openWindows(const BlockMemory &First);
  ByteState *locateStates(const MemoryPlace &Place, uint64_t Address);
  ByteState *changeStates(const MemoryPlace &Place, uint64_t Address,
                          uint64_t Bytes);
  std::optional<MemoryPlace> placeInGlobal(const WarpState &W, const Watch &X,
                                           unsigned Lane,
                                           const AccessRequest &Wanted);
  void report(Hazard Kind, const WarpState &W, unsigned Lane, uint64_t Bytes,
              llvm::function_ref<std::string()> DescribePlace);

  LaunchChecker &Launch;
  const Ordering &Order;
  const llvm::ArrayRef<char> Own;
  llvm::SmallVector<BlockMemory, 1> Blocks;
  /// For any time, and for when the first block is quiet and all defined.
  std::vector<AccessWindow> Windows, QuietWindows;
  /// Of each block, and of each thread.
  uint64_t SharedBytes = 0, LocalBytes = 0, ThreadCount = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ADDRESSSPACES_H
