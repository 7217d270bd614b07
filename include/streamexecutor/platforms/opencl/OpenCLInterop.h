//===- OpenCLInterop.h - Sharing with other OpenCL code ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The runtime holds a reference of its own to each object that it borrows. A
/// handle that is lent is valid while its object lives, and is not retained for
/// the caller. The types here are those of CL/cl.h, which need not be included.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLINTEROP_H
#define STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLINTEROP_H

#include "streamexecutor/detail/Native.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_kernel;
struct _cl_mem;
struct _cl_program;
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace streamexecutor::opencl {

namespace detail {
using namespace streamexecutor::detail;
constexpr const char *Name = "opencl";
} // namespace detail

/// One device of a context. It is the same Device for as long as anything made
/// on it lives.
inline Expected<Device>
borrowContext(_cl_context *Context, _cl_device_id *Id,
              SourceLocation Where = SourceLocation::current()) {
  return detail::borrowDevice(
      detail::Name, detail::makeNative(SE_OBJECT_CONTEXT, Context, 0, Id),
      Where);
}

/// Wraps an in-order queue, which is asked for its device once.
inline Expected<Stream>
borrowStream(_cl_command_queue *Queue,
             SourceLocation Where = SourceLocation::current()) {
  return detail::borrowStream(detail::Name, nullptr, Queue, Where);
}

/// Wraps a kernel of \p Dev's context. KernelT is checked if the driver tells
/// the kernel's arguments.
template <typename KernelT = DynamicKernel>
Expected<KernelT>
borrowKernel(const Device &Dev, _cl_kernel *Handle,
             SourceLocation Where = SourceLocation::current()) {
  const SE_Native Native = detail::makeNative(SE_OBJECT_KERNEL, Handle);
  return detail::borrowKernel<KernelT>(detail::Name, Dev, Native, Where);
}

/// Wraps a buffer of \p Dev's context.
template <typename T>
Expected<GlobalDeviceMemory<T>>
borrowMemory(const Device &Dev, _cl_mem *Handle, size_t ElementCount,
             SourceLocation Where = SourceLocation::current()) {
  return detail::borrowMemory<T>(detail::Name, toC(Dev), Handle, 0,
                                 ElementCount, nullptr, Where);
}

/// \name The driver's handles
/// @{
inline Expected<_cl_context *>
getNative(const Device &Dev, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_context *>(detail::Name, Dev, SE_OBJECT_CONTEXT,
                                     Where);
}
inline Expected<_cl_device_id *>
getDeviceId(const Device &Dev,
            SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_device_id *>(detail::Name, Dev,
                                       SE_OBJECT_NATIVE_DEVICE, Where);
}
inline Expected<_cl_command_queue *>
getNative(const Stream &S, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_command_queue *>(detail::Name, S, SE_OBJECT_STREAM,
                                           Where);
}
/// The latest record's event. It is valid until the next record.
inline Expected<_cl_event *>
getNative(const Event &E, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_event *>(detail::Name, E, SE_OBJECT_EVENT, Where);
}
inline Expected<_cl_program *>
getNative(const Module &M, SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_program *>(detail::Name, M, SE_OBJECT_MODULE, Where);
}
inline Expected<_cl_kernel *>
getNative(const KernelBase &K,
          SourceLocation Where = SourceLocation::current()) {
  return detail::lend<_cl_kernel *>(detail::Name, K, SE_OBJECT_KERNEL, Where);
}
/// A slice has a handle only if it starts where its buffer does.
template <typename T>
Expected<_cl_mem *>
getNative(const detail::DeviceRange<T> &Memory,
          SourceLocation Where = SourceLocation::current()) {
  return detail::lendMemory<_cl_mem *>(detail::Name, detail::getRange(Memory),
                                       Where);
}
/// @}

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLINTEROP_H
