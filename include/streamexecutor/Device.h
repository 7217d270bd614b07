//===- Device.h - One device of a platform --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DEVICE_H
#define STREAMEXECUTOR_DEVICE_H

#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/Module.h"
#include "streamexecutor/Stream.h"

namespace streamexecutor {

class PlatformDevice;

namespace detail {
class DeviceImpl;

} // namespace detail

/// A device's name, limits and capabilities.
using DeviceProperties = SE_DeviceProperties;

/// What a device may be able to do by itself.
enum class Capability : uint64_t {
  CooperativeLaunch = SE_CAPABILITY_COOPERATIVE_LAUNCH,
  Clusters = SE_CAPABILITY_CLUSTERS,
  SharedMemoryCarveout = SE_CAPABILITY_CARVEOUT,
  ProgrammaticDependentLaunch = SE_CAPABILITY_PROGRAMMATIC_LAUNCH,
  Priority = SE_CAPABILITY_PRIORITY,
  StridedCopies = SE_CAPABILITY_STRIDED_COPIES,
  PeerCopies = SE_CAPABILITY_PEER_COPIES,
  Graphs = SE_CAPABILITY_GRAPHS,
};

/// Makes streams, kernels, memory and events, all of which may outlive it.
/// Copies of a Device stand for the same device, and so does one moved from.
class Device {
public:
  /// Borrows \p Backend, which must outlive all that is made from it.
  explicit Device(PlatformDevice *Backend);
  Device(const Device &) = default;
  Device &operator=(const Device &) = default;

  std::string getName() const;
  const DeviceProperties &getProperties() const;
  bool supports(Capability C) const {
    return getProperties().Capabilities & static_cast<uint64_t>(C);
  }
  PlatformDevice &getPlatformDevice() const;

  Expected<Stream>
  createStream(SourceLocation Where = SourceLocation::current()) const;

  Expected<Event>
  createEvent(EventTiming Timing = EventTiming::Enabled,
              SourceLocation Where = SourceLocation::current()) const;

  /// Loads the best form in \p Spec, and checks KernelT's signature against it.
  template <typename KernelT>
  Expected<KernelT>
  createKernel(const MultiKernelLoaderSpec &Spec,
               SourceLocation Where = SourceLocation::current()) const {
    return detail::castKernel<KernelT>(loadKernel(Spec, Where), "createKernel",
                                       Where);
  }

  /// Loads PTX, a cubin, a fatbin, OpenCL C, or what Module::exportImage gave.
  /// The format is told from the contents, which are copied. A device loads
  /// the same contents once.
  Expected<Module>
  loadModule(llvm::StringRef Image,
             SourceLocation Where = SourceLocation::current()) const;
  Expected<Module>
  loadModuleFromFile(llvm::StringRef Path,
                     SourceLocation Where = SourceLocation::current()) const;

  /// The memory is not initialized.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  allocateDeviceMemory(size_t ElementCount,
                       SourceLocation Where = SourceLocation::current()) const {
    return detail::castMemory<GlobalDeviceMemory<T>>(
        allocateOnDevice(ElementCount, sizeof(T), Where));
  }

  /// Allocates pinned host memory, which is not initialized.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  allocateHostMemory(size_t ElementCount,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::castMemory<RegisteredHostMemory<T>>(
        allocateOnHost(ElementCount, sizeof(T), Where));
  }

  /// Pins \p Memory, which must outlive the result. It may lie inside memory
  /// that is already pinned, but not across its edge.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  registerHostMemory(llvm::MutableArrayRef<T> Memory,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::castMemory<RegisteredHostMemory<T>>(
        pin(Memory.data(), Memory.size(), sizeof(T), Where));
  }

  /// \name Synchronous copies
  /// These take what Stream's copies take. They wait for the work that any
  /// stream has queued on either side, and are finished when they return.
  /// @{
  template <typename T>
  Error
  synchronousCopyH2D(detail::HostSource<T, false> Src,
                     const detail::DeviceRange<T> &Dst,
                     detail::CopyAmount Amount = {},
                     SourceLocation Where = SourceLocation::current()) const {
    return copy(
        {SE_COPY_HOST_TO_DEVICE, Src, detail::writeTo(Dst), sizeof(T), Amount},
        Where);
  }

  template <typename T>
  Error
  synchronousCopyD2H(const detail::DeviceRange<T> &Src,
                     detail::HostDestination<T, false> Dst,
                     detail::CopyAmount Amount = {},
                     SourceLocation Where = SourceLocation::current()) const {
    return copy(
        {SE_COPY_DEVICE_TO_HOST, detail::readFrom(Src), Dst, sizeof(T), Amount},
        Where);
  }

  template <typename T, typename U, typename = detail::EnableIfViewable<T, U>>
  Error
  synchronousCopyD2D(const detail::DeviceRange<U> &Src,
                     const detail::DeviceRange<T> &Dst,
                     detail::CopyAmount Amount = {},
                     SourceLocation Where = SourceLocation::current()) const {
    return copy({SE_COPY_DEVICE_TO_DEVICE, detail::readFrom(Src),
                 detail::writeTo(Dst), sizeof(T), Amount},
                Where);
  }
  /// @}

  friend bool operator==(const Device &A, const Device &B) {
    return A.Impl.getObject() == B.Impl.getObject();
  }
  friend bool operator!=(const Device &A, const Device &B) { return !(A == B); }

private:
  friend detail::Access;
  explicit Device(detail::Ref<detail::DeviceImpl> Impl)
      : Impl(std::move(Impl)) {}

  Expected<detail::Ref<detail::KernelImpl>>
  loadKernel(const MultiKernelLoaderSpec &Spec, SourceLocation Where) const;
  Expected<detail::MemoryRange> allocateOnDevice(size_t Count, size_t Size,
                                                 SourceLocation Where) const;
  Expected<detail::MemoryRange> allocateOnHost(size_t Count, size_t Size,
                                               SourceLocation Where) const;
  Expected<detail::MemoryRange> pin(void *Address, size_t Count, size_t Size,
                                    SourceLocation Where) const;
  Error copy(const detail::CopyRequest &Request, SourceLocation Where) const;

  detail::Ref<detail::DeviceImpl> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DEVICE_H
