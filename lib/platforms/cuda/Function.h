//===- Function.h - A loaded kernel -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H

#include "Support/Structs.h"
#include "platforms/cuda/Context.h"
#include <atomic>

namespace streamexecutor::cuda {

class Variants;

/// Whether a kernel executes griddepcontrol.wait.
enum class Waiting : uint8_t {
  Never,
  /// If it exits without, its successor may overlap its predecessor.
  Maybe,
  Always,
  /// The platform made that its first instruction.
  Inserted
};

/// A CUfunction, and what is known of the limits that the driver keeps for it.
/// Limits only grow, so that no thread's launch is refused for another's.
class Function {
public:
  /// \p Others, which may be null, has other forms of the kernel \p Name.
  Function(CUcontext Context, CUfunction Handle, Waiting Waits,
           Variants *Others = nullptr, std::string Name = "")
      : Context(Context), Handle(Handle), Waits(Waits), Others(Others),
        Name(std::move(Name)) {}

  CUfunction get() const { return Handle; }
  CUfunction lend() {
    IsLent = true;
    return Handle;
  }
  bool isLent() const { return IsLent; }
  Waiting getWaiting() const { return Waits; }
  Variants *getVariants() const { return Others; }
  const std::string &getName() const { return Name; }

  /// Makes sure that the limit allows this much dynamic shared memory.
  Error allow(size_t SharedBytes) {
    if (LLVM_LIKELY(SharedBytes <= SharedLimit.load(std::memory_order_acquire)))
      return Error::success();
    return raiseLimit(SharedBytes);
  }
  /// Asks the driver for the limit, and raises it if it is too low.
  Error raiseLimit(size_t SharedBytes);

  /// Raises whatever limits \p Launch needs.
  Error prepare(const SE_Launch &Launch) {
    if (LLVM_UNLIKELY(needsLargeClusters(Launch.Attributes)))
      if (Error E = allowLargeClusters())
        return E;
    return allow(Launch.Arguments->SharedBytes);
  }

  /// How many clusters the device holds at once. The grid is one cluster.
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch);

private:
  bool needsLargeClusters(const SE_LaunchAttributes *Attributes) const {
    constexpr uint64_t LargestPortableCluster = 8;
    return Attributes && (Attributes->Flags & SE_LAUNCH_CLUSTER) &&
           getVolume(Attributes->Cluster) > LargestPortableCluster &&
           !AllowsLargeClusters;
  }
  Error allowLargeClusters();

  const CUcontext Context;
  const CUfunction Handle;
  std::atomic<size_t> SharedLimit{0};
  std::atomic<bool> AllowsLargeClusters{false}, IsLent{false};
  const Waiting Waits;
  Variants *const Others;
  const std::string Name;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H
