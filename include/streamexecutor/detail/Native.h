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

Expected<Device> borrowDevice(const char *Platform, const SE_Native &Context,
                              SourceLocation Where);

/// If \p Dev is null, the stream is asked for its device.
Expected<Stream> borrowStream(const char *Platform, const Device *Dev,
                              void *Handle, SourceLocation Where);

Expected<Ref<KernelImpl>> borrowKernel(const char *Platform, const Device &Dev,
                                       const SE_Native &Kernel,
                                       SourceLocation Where);

struct BorrowedMemory {
  void *Handle;
  size_t ByteOffset;
  size_t ElementCount;
  size_t ElementSize;
  /// If set, it is called once nothing uses the memory, unless borrowing fails.
  llvm::unique_function<void()> Release;
};

/// \p Platform is null for any.
Expected<MemoryRange> borrowMemory(const char *Platform, const Device &Dev,
                                   BorrowedMemory Memory, SourceLocation Where);

/// \p Kind is SE_OBJECT_CONTEXT or SE_OBJECT_NATIVE_DEVICE.
Expected<void *> lend(const char *Platform, const Device &Dev,
                      SE_ObjectKind Kind, SourceLocation Where);
Expected<void *> lend(const char *Platform, const Stream &S,
                      SourceLocation Where);
Expected<void *> lend(const char *Platform, const Event &E,
                      SourceLocation Where);
Expected<void *> lend(const char *Platform, const Module &M,
                      SourceLocation Where);
Expected<void *> lend(const char *Platform, const KernelBase &K,
                      SourceLocation Where);
Expected<void *> lend(const char *Platform, const Graph &G,
                      SourceLocation Where);
Expected<void *> lend(const char *Platform, const MemoryRange &Range,
                      SourceLocation Where);

/// Waits for the work that is queued on \p Range, and returns its device.
Expected<Device> settleMemory(const MemoryRange &Range, const char *Operation,
                              SourceLocation Where);

template <typename T> Expected<T> castHandle(Expected<void *> Handle) {
  if (!Handle)
    return Handle.takeError();
  return reinterpret_cast<T>(*Handle);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_NATIVE_H
