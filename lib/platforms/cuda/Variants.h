//===- Variants.h - Other forms of a module's kernels -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_VARIANTS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_VARIANTS_H

#include "PTX/ArgumentTable.h"
#include "PTX/Overlap.h"
#include "platforms/cuda/Function.h"
#include "platforms/cuda/JITOptions.h"
#include "platforms/cuda/Unloader.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <mutex>

namespace streamexecutor::cuda {

/// Rewrites a module's PTX and loads it again, the first time that a graph
/// wants one of its kernels in another form. A form that cannot be had is null,
/// and never an error. Any thread may call this, with the context current.
///
/// Each load has its own copy of the module's variables. So a kernel that names
/// one has other forms only while nothing can have changed any of them.
class Variants {
public:
  /// Asked before each call to the driver that would wait for the context.
  using MayWaitTy = llvm::function_ref<bool()>;

  /// \p Source and \p Compiling outlive this.
  Variants(CUcontext Context, llvm::StringRef Source,
           const JITOptions &Compiling, unsigned MaxTriggeringBlocks)
      : Context(Context), Source(Source), Compiling(Compiling),
        MaxTriggeringBlocks(MaxTriggeringBlocks) {}

  struct Overlapping {
    Function *Kernel = nullptr;
    /// Whether it may run much slower than the original, on a lot of data.
    bool IsSlowed = false;
  };
  /// The form of \p Original that waits first.
  Overlapping findOverlapping(const Function &Original, MayWaitTy MayWait);

  struct Tabled {
    Function *Kernel = nullptr;
    const ptx::TabledKernel *Layout = nullptr;
    /// The module's TableStoreName.
    CUfunction Store = nullptr;
  };
  /// The form that also reads its arguments from a table.
  Tabled findTabled(const Function &Original, MayWaitTy MayWait);

  /// The kernel `(char Bytes[TableStoreBytes], void *To, uint32_t Count)`, of
  /// one thread for each 16 bytes, which copies a part of a table.
  static constexpr const char *TableStoreName = "se_store_table";
  static constexpr uint32_t TableStoreBytes = 4064;

  /// From now on the user may write the variables.
  void noteExposed() { IsExposed = true; }

  void unload(Unloader &To, bool MayHaveVariables);

private:
  /// One rewriting of the module.
  struct Form {
    /// Empty once it has been given to the driver.
    std::string Text;
    OwnedModule Loaded;
    /// Null for a kernel that has been tried, and cannot be had.
    llvm::StringMap<std::unique_ptr<Function>> Kernels;
  };

  /// \name With Mutex held
  /// @{
  void read();
  Function *find(Form &In, const Function &Original, MayWaitTy MayWait);
  /// @}

  const CUcontext Context;
  const llvm::StringRef Source;
  const JITOptions &Compiling;
  const unsigned MaxTriggeringBlocks;
  std::atomic<bool> IsExposed{false};

  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  bool IsRead = false, KernelsChangeVariables = false;
  llvm::StringSet<> NameVariables;
  std::optional<ptx::OverlappedModule> Rewritten;
  std::optional<llvm::StringMap<ptx::TabledKernel>> Layouts;
  Form WithWaits, WithTables;
  CUfunction TableStore = nullptr;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_VARIANTS_H
