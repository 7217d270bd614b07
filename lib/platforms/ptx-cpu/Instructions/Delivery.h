//===- Delivery.h - Where a bulk copy to shared memory goes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_DELIVERY_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_DELIVERY_H

#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// The place in shared memory that a bulk copy fills, in one block or in
/// several, and the mbarrier that each of them has for it.
class Delivery {
public:
  /// The place is operand 0, in \p Space. The others are operands \p
  /// BarrierIndex and, for a multicast, \p MaskIndex.
  Delivery(NativeDecoder &D, Decoder::StateSpace Space, size_t BarrierIndex,
           size_t MaskIndex);

  const MemoryOperand &getPlace() const { return Place; }

  /// Has \p Fill write within \p Span bytes in each block, and then tells that
  /// block's mbarrier of \p Bytes.
  void run(const WarpState &W, unsigned Lane, uint64_t Span, uint32_t Bytes,
           llvm::function_ref<void(char *)> Fill) const;

private:
  MemoryOperand Place, Barrier;
  /// A bit for each block of the cluster.
  std::optional<Row> Ranks;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_DELIVERY_H
