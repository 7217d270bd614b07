//===- Kernels.h - The kernels, in every form -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef CLIENT_KERNELS_H
#define CLIENT_KERNELS_H

#include "Check.h"
#include "Generated/OpenCL.h"
#include "Generated/PTX.h"
#include "streamexecutor/HostKernel.h"
#include "streamexecutor/Kernel.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"

using Saxpy = se::Kernel<float, se::GlobalDeviceMemory<float>,
                         se::GlobalDeviceMemory<const float>>;
using Swap =
    se::Kernel<se::GlobalDeviceMemory<const int>, se::GlobalDeviceMemory<int>,
               se::SharedDeviceMemory<int>>;
using Unpack = se::Kernel<char, Pair, double, se::GlobalDeviceMemory<uint64_t>>;

inline void saxpyOnHost(const se::HostBlock &B, float A, float *X,
                        const float *Y) {
  for (unsigned I = B.Index.X * B.Block.X; I < (B.Index.X + 1) * B.Block.X; ++I)
    X[I] = A * X[I] + Y[I];
}

inline void swapOnHost(const se::HostBlock &B, llvm::ArrayRef<int> In, int *Out,
                       llvm::MutableArrayRef<int> Tile) {
  check(Tile.size() == B.Block.X && In.size() == size_t{B.Grid.X} * B.Block.X);
  const unsigned First = B.Index.X * B.Block.X;
  for (unsigned I = 0; I < B.Block.X; ++I)
    Tile[I] = In[First + I];
  for (unsigned I = 0; I < B.Block.X; ++I)
    Out[First + I] = Tile[I ^ 1];
}

inline void unpackOnHost(const se::HostBlock &, char First, const Pair &Both,
                         double Real, uint64_t *Out) {
  Out[0] = static_cast<unsigned char>(First);
  Out[1] = Both.Low;
  Out[2] = Both.High;
  Out[3] = static_cast<uint64_t>(Real);
}

template <typename KernelT, typename F>
KernelT loadKernel(const se::Device &Dev, llvm::StringRef Name, F OnHost) {
  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory(Name, {{{7, 5}, PTX_kernels::Code}})
      .addOpenCLTextInMemory(Name, client::opencl::Code)
      .addHostKernel(Name, OnHost);
  return se::getOrDie(Dev.createKernel<KernelT>(Spec));
}

inline Saxpy loadSaxpy(const se::Device &Dev) {
  return loadKernel<Saxpy>(Dev, "saxpy", saxpyOnHost);
}

inline bool isDryRun(const se::Device &Dev) {
  return !llvm::errorToBool(se::dryrun::getReport(Dev).takeError());
}

/// Launches \p K, which is some form of saxpy, and checks its result, if any.
template <typename KernelT>
void checkSaxpy(const se::Device &Dev, const KernelT &K) {
  const auto X = upload(Dev, Floats{1, 2, 3, 4}),
             Y = upload(Dev, Floats{5, 6, 7, 8});
  se::Stream S = se::getOrDie(Dev.createStream());
  finish(S.thenLaunch(2, 2, K, 10.0F, X, Y));
  check(isDryRun(Dev) || download(Dev, X) == Floats{15, 26, 37, 48});
}

inline bool takes(const se::Device &Dev, SE_ImageFormat Format) {
  return Dev.getProperties().ImageFormats & Format;
}

#endif // CLIENT_KERNELS_H
