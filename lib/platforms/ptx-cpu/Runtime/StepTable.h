//===- StepTable.h - The steps of a kernel's blocks -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_STEPTABLE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_STEPTABLE_H

#include "platforms/ptx-cpu/Checker/Plan.h"
#include "platforms/ptx-cpu/CodeGen/Forms.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/CodeGen/Strips.h"
#include "platforms/ptx-cpu/Runtime/Settings.h"

#include <list>
#include <mutex>

namespace streamexecutor::ptxcpu {

/// Makes a step of each instruction. It is shown a sample of the runs of each
/// block, and replaces the steps of one that proves hot with strips.
class StepTable {
public:
  /// Code that a warp has run so often has taken about as much longer than
  /// optimized code as optimizing it would.
  static constexpr uint64_t HotRuns = 1 << 15;

  StepTable(const Program &P, Settings Options);

  /// Reads every instruction, and fails if one cannot run. The checker's
  /// findings quote \p Module and name the kernel.
  Error decode(std::shared_ptr<const Listing> Module,
               llvm::StringRef KernelName);
  /// Compiles what the steps need. It must come before any is run.
  Error link();

  const Liveness &getLiveness() const { return Live; }
  const RowLayout &getRows() const { return Rows; }
  /// Null unless SE_CHECK is on.
  const CheckPlan *getPlan() const { return Plan.get(); }
  /// One for each instruction of block \p Index.
  const Step *getSingles(unsigned Index) const { return Blocks[Index].Singles; }

  /// Runs the instructions of block \p Index, and returns false if that fails
  /// or a watch stops it.
  bool run(unsigned Index, WarpState &W) const {
    return runList(Blocks[Index].Lists[W.Mask == UINT32_MAX].load(
                       std::memory_order_acquire),
                   W);
  }
  /// Whether such a run has been through runSample() often enough for strips.
  bool isHot(unsigned Index, const WarpState &W) const {
    return Blocks[Index].IsHot[W.Mask == UINT32_MAX];
  }
  /// As run(), for a run that stands for \p Weight of them.
  bool runSample(unsigned Index, WarpState &W, uint64_t Weight);
  void runOffer(unsigned Index, WarpState &W) const {
    Blocks[Index].Offer.Code(W, Blocks[Index].Offer.Data);
  }

  /// About how many instructions warps have run.
  uint64_t getWork() const { return Work.load(std::memory_order_relaxed); }

private:
  struct BlockSteps {
    /// What is run with some lanes active, and with all.
    std::atomic<const Step *> Lists[2] = {};
    std::atomic<bool> IsHot[2] = {};
    /// One for each instruction. One that does nothing has no code.
    Step *Singles = nullptr;
    Step Offer;
  };

  /// What samples have shown of one of a block's lists.
  struct Profile {
    /// Those for which the list had no strips that suit them.
    uint64_t SlowRuns = 0;
    /// What has held in all samples, and what the strips count on.
    std::vector<AddressPattern> Seen, Assumed;
  };

  static bool runList(const Step *Next, WarpState &W) {
    // The data of a strip are the steps to run if it declines.
    for (; Next->Code; ++Next)
      if (LLVM_UNLIKELY(!Next->Code(W, Next->Data)) &&
          (W.Block->HasFailed || W.Position ||
           !runList(static_cast<const Step *>(Next->Data), W)))
        return false;
    return true;
  }

  void decodeInto(Step &Place, const Instruction &I);
  const Step *makeList(llvm::ArrayRef<Step> Steps);
  AddressPattern observe(const Instruction &I, const WarpState &W) const;
  Error addStrips(unsigned Index, bool IsFull, Profile &Known);

  const Program &P;
  const Settings Options;
  const Liveness Live;
  const RowLayout Rows;
  NativeDecoder Natives;
  FormTable Forms;
  std::unique_ptr<CheckPlan> Plan;
  std::optional<CodeUnit> FormCode;
  /// The steps that link() gives their code, and the number of each one's form.
  std::vector<std::pair<Step *, unsigned>> Unlinked;
  std::vector<BlockSteps> Blocks;
  std::atomic<uint64_t> Work{0};

  /// Once steps run, this guards the rest. Nothing is freed before the table
  /// is, so a list that has been replaced may still be run.
  std::mutex Mutex;
  llvm::BumpPtrAllocator Allocator;
  std::list<LoadedCode> Code;
  std::map<std::pair<unsigned, bool>, Profile> Profiles;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_STEPTABLE_H
