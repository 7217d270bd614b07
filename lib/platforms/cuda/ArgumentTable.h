//===- ArgumentTable.h - Arguments that kernels read from memory ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ARGUMENTTABLE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ARGUMENTTABLE_H

#include "platforms/cuda/GraphNode.h"

#include <array>

namespace streamexecutor::cuda {

/// Patching a node costs half a microsecond, which is much of a small kernel's
/// time. So kernels whose arguments keep changing read them from a table on the
/// device. The graph begins with *stores*, kernels that are given the table's
/// contents as their own argument, and only those are patched.
class ArgumentTable {
public:
  static constexpr uint32_t StoreBytes = Variants::TableStoreBytes;

  /// Enough device memory for a table of \p Count kernels.
  static size_t getMaxBytes(size_t Count);

  explicit ArgumentTable(void *OnDevice) : OnDevice(OnDevice) {}

  /// Makes room for the arguments of \p Node, and returns their offset.
  size_t add(const LaunchNode &Node);
  void write(const LaunchNode &Node, size_t Offset);
  CUdeviceptr getAddress(size_t Offset) const {
    return toDevicePointer(OnDevice) + Offset;
  }

  /// Follows the last add(). Returns the node after which the table is whole,
  /// or null if it is empty.
  Expected<CUgraphNode> addStores(CUgraph To);
  /// Patches the stores whose contents were written.
  Error flush(CUgraphExec In);

private:
  struct Store {
    alignas(16) std::array<char, StoreBytes> Contents = {};
    uint32_t Bytes = 0;
    bool IsStale = false;
    CUgraphNode Handle = nullptr;
  };

  /// Calls \p Use with the parameters of a store's node.
  template <typename F> Error describe(size_t Index, F Use);

  void *const OnDevice;
  CUfunction StoreKernel = nullptr;
  std::vector<Store> Stores;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ARGUMENTTABLE_H
