//===- MemRef.h - MLIR's descriptor of a ranked memref ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_MEMREF_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_MEMREF_H

#include <cstddef>
#include <cstdint>

namespace streamexecutor::mgpu {

/// Reads a descriptor: two pointers and an offset, then the sizes, and then the
/// strides. The outermost dimension is first, and all counts are of elements.
class MemRef {
public:
  MemRef(int64_t Rank, const void *Descriptor)
      : Rank(Rank), Start(static_cast<const Header *>(Descriptor)) {}

  char *getFirstElement(int64_t ElementBytes) const {
    return Start->Aligned + Start->Offset * ElementBytes;
  }
  int64_t getSize(int64_t Dimension) const { return getTail()[Dimension]; }
  int64_t getStride(int64_t Dimension) const {
    return getTail()[Rank + Dimension];
  }

private:
  struct Header {
    void *Allocated;
    char *Aligned;
    int64_t Offset;
  };

  const int64_t *getTail() const {
    return reinterpret_cast<const int64_t *>(Start + 1);
  }

  const int64_t Rank;
  const Header *const Start;
};

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_MEMREF_H
