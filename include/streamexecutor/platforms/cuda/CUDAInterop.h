//===- CUDAInterop.h - Sharing with other CUDA code -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Borrowing takes no ownership. A borrowed thing must stay valid until its
/// wrapper is gone and the work queued on it is done. A handle that is lent is
/// valid while its object lives; the runtime does not see what is done with it.
///
/// The types here are those of cuda.h and of the CUDA runtime, neither of which
/// need be included.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_CUDA_CUDAINTEROP_H
#define STREAMEXECUTOR_PLATFORMS_CUDA_CUDAINTEROP_H

#include "streamexecutor/detail/Native.h"
#include "streamexecutor/platforms/cuda/detail/NativeVariants.h"

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraphExec_st;
struct CUkern_st;
struct CUmod_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace streamexecutor::cuda {

namespace detail {
using namespace streamexecutor::detail;
constexpr const char *Name = "cuda";
} // namespace detail

/// A primary context gives the platform's own device. Any other is a device of
/// its own, the same one for as long as anything made on it lives.
inline Expected<Device>
borrowContext(CUctx_st *Context,
              SourceLocation Where = SourceLocation::current()) {
  return detail::borrowDevice(
      detail::Name, detail::makeNative(SE_OBJECT_CONTEXT, Context), Where);
}

/// The stream is asked for its device, once. A default stream belongs to the
/// calling thread's current context.
inline Expected<Stream>
borrowStream(CUstream_st *Handle,
             SourceLocation Where = SourceLocation::current()) {
  return detail::borrowStream(detail::Name, nullptr, Handle, Where);
}

/// A stream of \p Dev, which may be its legacy or per-thread default stream.
inline Expected<Stream>
borrowStream(const Device &Dev, CUstream_st *Handle,
             SourceLocation Where = SourceLocation::current()) {
  return detail::borrowStream(detail::Name, &Dev, Handle, Where);
}

/// Wraps a CUfunction of \p Dev's context. Drivers from 12.4 on tell its
/// parameters' sizes, against which KernelT is checked.
template <typename KernelT = DynamicKernel>
Expected<KernelT>
borrowKernel(const Device &Dev, CUfunc_st *Function,
             SourceLocation Where = SourceLocation::current()) {
  const SE_Native Native =
      detail::makeNative(SE_OBJECT_KERNEL, Function, detail::FunctionHandle);
  return detail::borrowKernel<KernelT>(detail::Name, Dev, Native, Where);
}

/// The same for a CUkernel or a cudaKernel_t.
template <typename KernelT = DynamicKernel>
Expected<KernelT>
borrowKernel(const Device &Dev, CUkern_st *Handle,
             SourceLocation Where = SourceLocation::current()) {
  const SE_Native Native =
      detail::makeNative(SE_OBJECT_KERNEL, Handle, detail::KernelHandle);
  return detail::borrowKernel<KernelT>(detail::Name, Dev, Native, Where);
}

/// Wraps a device pointer, which must lie in one allocation that \p Dev can
/// use. \p Release, if given, is called once the buffer, its slices and the
/// work queued on it are all gone.
template <typename T>
Expected<GlobalDeviceMemory<T>>
borrowMemory(const Device &Dev, T *Address, size_t ElementCount,
             llvm::unique_function<void()> Release = nullptr,
             SourceLocation Where = SourceLocation::current()) {
  return detail::borrowMemory<T>(detail::Name, toC(Dev), Address, 0,
                                 ElementCount, std::move(Release), Where);
}

/// The same for a CUdeviceptr.
template <typename T>
Expected<GlobalDeviceMemory<T>>
borrowMemory(const Device &Dev, unsigned long long Address, size_t ElementCount,
             llvm::unique_function<void()> Release = nullptr,
             SourceLocation Where = SourceLocation::current()) {
  return borrowMemory(Dev, reinterpret_cast<T *>(Address), ElementCount,
                      std::move(Release), Where);
}

/// \name The driver's handles
/// @{
inline Expected<CUctx_st *>
getNative(const Device &Dev, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUctx_st *>(detail::Name, Dev, SE_OBJECT_CONTEXT, Where);
}
inline Expected<CUstream_st *>
getNative(const Stream &S, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUstream_st *>(detail::Name, S, SE_OBJECT_STREAM, Where);
}
inline Expected<CUevent_st *>
getNative(const Event &E, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUevent_st *>(detail::Name, E, SE_OBJECT_EVENT, Where);
}
inline Expected<CUmod_st *>
getNative(const Module &M, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUmod_st *>(detail::Name, M, SE_OBJECT_MODULE, Where);
}
inline Expected<CUfunc_st *>
getNative(const KernelBase &K,
          SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUfunc_st *>(detail::Name, K, SE_OBJECT_KERNEL, Where);
}
/// The graph that was replayed last. It is valid until the next replay.
inline Expected<CUgraphExec_st *>
getNative(const Graph &G, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<CUgraphExec_st *>(detail::Name, G, SE_OBJECT_GRAPH,
                                        Where);
}
/// The device pointer of a buffer or a slice.
template <typename T>
Expected<T *> getNative(const detail::DeviceRange<T> &Memory,
                        SourceLocation Where = SourceLocation::current()) {
  return detail::lendMemory<T *>(detail::Name, detail::getRange(Memory), Where);
}
/// @}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_CUDAINTEROP_H
