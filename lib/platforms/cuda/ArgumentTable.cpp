//===- ArgumentTable.cpp - Arguments that kernels read from memory --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/ArgumentTable.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::cuda {

/// A kernel's part of the table is aligned to this, and a store's thread copies
/// this much.
constexpr uint32_t TableUnit = 16;

size_t ArgumentTable::getMaxBytes(size_t Count) {
  return llvm::divideCeil(Count, StoreBytes / ptx::MaxTableBytes) * StoreBytes;
}

size_t ArgumentTable::add(const LaunchNode &Node) {
  StoreKernel = Node.Tabled->Store;
  const uint32_t Bytes = llvm::alignTo(Node.Tabled->Layout->Bytes, TableUnit);
  if (Stores.empty() || Stores.back().Bytes + Bytes > StoreBytes)
    Stores.emplace_back();
  const size_t Offset = (Stores.size() - 1) * StoreBytes + Stores.back().Bytes;
  Stores.back().Bytes += Bytes;
  write(Node, Offset);
  return Offset;
}

void ArgumentTable::write(const LaunchNode &Node, size_t Offset) {
  Store &Holder = Stores[Offset / StoreBytes];
  Node.writeTo(&Holder.Contents[Offset % StoreBytes], *Node.Tabled->Layout);
  Holder.IsStale = true;
}

template <typename F> Error ArgumentTable::describe(size_t Index, F Use) {
  Store &Each = Stores[Index];
  CUdeviceptr To = getAddress(Index * StoreBytes);
  void *Parameters[] = {Each.Contents.data(), &To, &Each.Bytes};
  CUDA_KERNEL_NODE_PARAMS Node = {};
  Node.func = StoreKernel;
  Node.gridDimX = Node.gridDimY = Node.gridDimZ = 1;
  Node.blockDimX = Each.Bytes / TableUnit;
  Node.blockDimY = Node.blockDimZ = 1;
  Node.kernelParams = Parameters;
  Error Result = Use(Node);
  Each.IsStale = static_cast<bool>(Result);
  return Result;
}

Expected<CUgraphNode> ArgumentTable::addStores(CUgraph To) {
  // They form a chain, since each root of a graph costs its launch more.
  CUgraphNode Last = nullptr;
  for (size_t I = 0; I < Stores.size(); ++I) {
    if (Error E = describe(I, [&](const CUDA_KERNEL_NODE_PARAMS &Node) {
          return Driver.cuGraphAddKernelNode(&Stores[I].Handle, To, &Last,
                                             Last != nullptr, &Node);
        }))
      return E;
    Last = Stores[I].Handle;
  }
  return Last;
}

Error ArgumentTable::flush(CUgraphExec In) {
  for (size_t I = 0; I < Stores.size(); ++I)
    if (Stores[I].IsStale)
      if (Error E = describe(I, [&](const CUDA_KERNEL_NODE_PARAMS &Node) {
            return Driver.cuGraphExecKernelNodeSetParams(In, Stores[I].Handle,
                                                         &Node);
          }))
        return E;
  return Error::success();
}

} // namespace streamexecutor::cuda
