//===- Native.h - Borrowing and lending, untyped ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The platforms' headers give these the driver's types. They go through the
/// core, so they work whether a platform is linked in or is a plugin. Each
/// fails unless its objects are of the platform that it names.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_NATIVE_H
#define STREAMEXECUTOR_DETAIL_NATIVE_H

#include "streamexecutor/Device.h"

namespace streamexecutor::detail {

inline SE_Native makeNative(SE_ObjectKind Kind, void *Handle,
                            uint32_t Variant = 0, void *Device = nullptr) {
  return {sizeof(SE_Native), Kind, Variant, Handle, 0, Device};
}

inline Expected<Device> borrowDevice(const char *Platform,
                                     const SE_Native &Context,
                                     SourceLocation Where) {
  return create<Device, se_device>("borrowContext", Where, se_device_borrow,
                                   Platform, &Context);
}

/// If \p Dev is null, the stream is asked for its device.
inline Expected<Stream> borrowStream(const char *Platform, const Device *Dev,
                                     void *Handle, SourceLocation Where) {
  return create<Stream, se_stream>("borrowStream", Where, se_stream_borrow,
                                   Platform, Dev ? toC(*Dev) : nullptr, Handle);
}

template <typename KernelT>
Expected<KernelT> borrowKernel(const char *Platform, const Device &Dev,
                               const SE_Native &Kernel, SourceLocation Where) {
  return createKernel<KernelT>("borrowKernel", Where, se_kernel_borrow,
                               Platform, toC(Dev), &Kernel);
}

template <typename T> Expected<T> castHandle(Expected<void *> Handle) {
  if (!Handle)
    return Handle.takeError();
  return static_cast<T>(*Handle);
}

template <typename T, typename ObjectT>
Expected<T> lend(const char *Platform, const ObjectT &Object,
                 SE_ObjectKind Kind, SourceLocation Where) {
  return castHandle<T>(ask<void *>("getNative", Where, se_get_native, Platform,
                                   toC(Object), Kind));
}

template <typename T>
Expected<T> lendMemory(const char *Platform, const se_memory &Range,
                       SourceLocation Where) {
  return castHandle<T>(
      ask<void *>("getNative", Where, se_memory_get_native, Platform, &Range));
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_NATIVE_H
