//===- Sharing.cpp - Sharing with other libraries and GPUs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The part of CUDADevice that borrows the driver's objects, lends its own, and
/// opens its memory to peers.
///
//===----------------------------------------------------------------------===//

#include "platforms/cuda/CUDADevice.h"
#include "platforms/cuda/Graph.h"
#include "platforms/cuda/KnownRange.h"
#include "platforms/cuda/Module.h"

namespace streamexecutor::cuda {

static Error checkBorrowable(const SE_Native &Memory, int Ordinal) {
  Expected<KnownRange> Known = findRange(Memory.Handle);
  if (!Known)
    return Known.takeError();
  if (!Known->Bytes)
    return invalidArgument("{0} is not an address that the driver knows",
                           Memory.Handle);
  return checkClaim(*Known, Memory.Handle, Memory.Bytes, Ordinal);
}

/// A library that is given one of our streams is given our buffers too. NCCL
/// enables peer access and then expects to reach them from other GPUs, but that
/// does not cover a pool. Each peer makes mapping memory dearer, so programs
/// that share no stream are spared this.
void CUDADevice::shareWithAllPeers() {
  if (IsSharedWithAllPeers.load(std::memory_order_acquire))
    return;
  const ContextScope Scope(Context);
  const auto Self = static_cast<CUdevice>(Properties.Ordinal);
  for (CUdevice Peer = 0; Peer < Driver.DeviceCount; ++Peer) {
    int CanAccess = 0;
    if (Peer != Self)
      Driver.cuDeviceCanAccessPeer.Raw(&CanAccess, Peer, Self);
    // The program may have no use for this peer, so a refusal is no error.
    if (CanAccess)
      consumeError(DeviceHeap->share(Peer));
  }
  IsSharedWithAllPeers.store(true, std::memory_order_release);
}

Expected<void *> CUDADevice::borrow(const SE_Native &Native) {
  return inContext(Context, [&]() -> Expected<void *> {
    if (Native.Kind == SE_OBJECT_BORROWED_MEMORY) {
      if (Error E =
              checkBorrowable(Native, static_cast<int>(Properties.Ordinal)))
        return E;
      return Native.Handle;
    }
    if (Native.Kind != SE_OBJECT_STREAM)
      return PlatformDevice::borrow(Native);
    auto S = std::make_unique<Stream>(static_cast<CUstream>(Native.Handle));
    CUcontext Owner = Context;
    if (!S->isDefault())
      if (Error E = Driver.cuStreamGetCtx(S->get(), &Owner))
        return E;
    if (Owner != Context)
      return make_error(ErrorKind::DeviceMismatch,
                        "the stream belongs to another context");
    shareWithAllPeers();
    Streams.insert(*S);
    return S.release();
  });
}

Expected<void *> CUDADevice::lend(SE_ObjectKind Kind, void *Handle) {
  switch (Kind) {
  case SE_OBJECT_CONTEXT:
    return Context;
  case SE_OBJECT_STREAM:
    shareWithAllPeers();
    return unwrap<Stream>(Handle).lend();
  case SE_OBJECT_EVENT:
    return unwrap<Event>(Handle).lend();
  case SE_OBJECT_MODULE:
    return unwrap<Module>(Handle).lend();
  case SE_OBJECT_KERNEL:
    // The driver tells a kernel's module.
    if (Variants *Others = unwrap<Function>(Handle).getVariants())
      Others->noteExposed();
    return unwrap<Function>(Handle).lend();
  case SE_OBJECT_GRAPH:
    return inContext(Context, [&] { return unwrap<Graph>(Handle).lend(); });
  default:
    return PlatformDevice::lend(Kind, Handle);
  }
}

Error CUDADevice::allowPeerAccess(void *PeerContext) {
  const auto Peer = static_cast<CUcontext>(PeerContext);
  Expected<CUdevice> PeerDevice = getDeviceOf(Peer);
  // A pool's memory belongs to the GPU, not to one of its contexts.
  if (!PeerDevice || *PeerDevice == static_cast<int>(Properties.Ordinal))
    return PeerDevice.takeError();
  return inContext(Peer, [&] {
    const CUresult Result = Driver.cuCtxEnablePeerAccess.Raw(Context, 0);
    if (Result != CUDA_SUCCESS &&
        Result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
      return makeError(Result, Driver.cuCtxEnablePeerAccess.Name);
    return DeviceHeap->share(*PeerDevice);
  });
}

} // namespace streamexecutor::cuda
