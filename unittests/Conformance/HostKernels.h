//===- HostKernels.h - The test kernels, for the host -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_HOSTKERNELS_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_HOSTKERNELS_H

#include "streamexecutor/HostKernel.h"

#include "llvm/ADT/Sequence.h"

#include <cstdint>

namespace streamexecutor::conformance {

struct alignas(16) Wide {
  uint64_t Low, High;
};

/// The indices in the grid of a one-dimensional block's threads.
inline auto getThreads(const HostBlock &B) {
  return llvm::seq(B.Index.X * B.Block.X, (B.Index.X + 1) * B.Block.X);
}

namespace host {

inline void nothing(const HostBlock &) {}

inline void saxpy(const HostBlock &B, float A, float *X, const float *Y) {
  for (const unsigned I : getThreads(B))
    X[I] = A * X[I] + Y[I];
}

inline void step(const HostBlock &B, uint32_t *Data, uint32_t Count,
                 uint32_t Value) {
  for (const unsigned I : getThreads(B))
    if (I < Count)
      Data[I] = Data[I] * 3 + Value;
}

inline void blend(const HostBlock &B, uint32_t *To, const uint32_t *From,
                  uint32_t Count) {
  for (const unsigned I : getThreads(B))
    if (I < Count)
      To[I] = To[I] * 5 + From[I];
}

inline void swapLast(const HostBlock &B, const int *In, int *Out, int *Tile) {
  std::copy_n(In + size_t(B.Index.X) * B.Block.X, B.Block.X, Tile);
  for (const unsigned I : getThreads(B))
    Out[I] = Tile[I % B.Block.X ^ 1];
}
inline void swapFirst(const HostBlock &B, int *Tile, const int *In, int *Out) {
  swapLast(B, In, Out, Tile);
}
inline void swapMiddle(const HostBlock &B, const int *In, int *Tile, int *Out) {
  swapLast(B, In, Out, Tile);
}

/// Each thread writes its block's position, and its own, at its linear index.
inline void locate(const HostBlock &B, uint32_t *Out) {
  Out += size_t((B.Index.Z * B.Grid.Y + B.Index.Y) * B.Grid.X + B.Index.X) *
         B.Block.X * B.Block.Y * B.Block.Z;
  for (unsigned Z = 0; Z < B.Block.Z; ++Z)
    for (unsigned Y = 0; Y < B.Block.Y; ++Y)
      for (unsigned X = 0; X < B.Block.X; ++X)
        *Out++ = B.Index.Z << 20 | B.Index.Y << 16 | B.Index.X << 12 | Z << 8 |
                 Y << 4 | X;
}

inline void unpack(const HostBlock &, char First, Wide Pair, double Real,
                   uint64_t *Out) {
  Out[0] = static_cast<unsigned char>(First);
  Out[1] = Pair.Low;
  Out[2] = Pair.High;
  Out[3] = static_cast<uint64_t>(Real);
}

} // namespace host

/// Calls Visit(Name, Function) for each kernel.
template <typename F> void forEachHostKernel(F Visit) {
  Visit("nothing", host::nothing);
  Visit("saxpy", host::saxpy);
  Visit("step", host::step);
  Visit("blend", host::blend);
  Visit("swapFirst", host::swapFirst);
  Visit("swapMiddle", host::swapMiddle);
  Visit("swapLast", host::swapLast);
  Visit("locate", host::locate);
  Visit("unpack", host::unpack);
}

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_HOSTKERNELS_H
