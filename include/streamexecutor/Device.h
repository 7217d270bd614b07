//===- Device.h - One device of a platform --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DEVICE_H
#define STREAMEXECUTOR_DEVICE_H

#include "streamexecutor-c/Device.h"
#include "streamexecutor-c/Native.h"
#include "streamexecutor/DeviceAllocator.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/Module.h"
#include "streamexecutor/Stream.h"
#include "streamexecutor/TensorMap.h"
#include "streamexecutor/detail/Backend.h"

namespace streamexecutor {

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
  /// Memory has addresses, which may be foreign.
  FlatAddresses = SE_CAPABILITY_FLAT_ADDRESSES,
  /// A kernel takes pinned host memory for a buffer.
  PinnedArguments = SE_CAPABILITY_PINNED_ARGUMENTS,
  ManagedMemory = SE_CAPABILITY_MANAGED_MEMORY,
  TensorMaps = SE_CAPABILITY_TENSOR_MAPS,
  /// Its work can be abandoned, and once it is lost, it can be opened afresh.
  Recovery = SE_CAPABILITY_RECOVERY,
  /// It loads PTX for targets past its compute capability.
  LaterTargets = SE_CAPABILITY_LATER_TARGETS,
  /// The checker is on, and sees each access that a kernel makes.
  Checks = SE_CAPABILITY_CHECKS,
};

namespace detail {
/// \p Platform is null for any.
template <typename T>
Expected<GlobalDeviceMemory<T>>
borrowMemory(const char *Platform, se_device *Dev, const void *Handle,
             size_t ByteOffset, size_t ElementCount,
             llvm::unique_function<void()> Release, SourceLocation Where) {
  const se_borrowed_memory Memory = {
      sizeof(Memory), const_cast<void *>(Handle),     ByteOffset, ElementCount,
      sizeof(T),      makeClosure(std::move(Release))};
  return createMemory<GlobalDeviceMemory<T>>(
      "borrowMemory", Where, se_memory_borrow, Platform, Dev, &Memory);
}
} // namespace detail

/// Makes streams, kernels, memory and events, all of which may outlive it.
/// Copies of a Device stand for the same device, and so does one moved from.
class Device {
public:
  /// Borrows \p Backend, which must outlive all that is made from it.
  explicit Device(PlatformDevice *Backend) {
    se_device *Found = nullptr;
    dieIfError(detail::importError(
        se_device_wrap(detail::exportDevice(Backend), &Found), "Device"));
    Impl = detail::Counted(Found);
  }
  Device(const Device &) = default;
  Device &operator=(const Device &) = default;

  std::string getName() const { return getProperties().Name; }
  const DeviceProperties &getProperties() const {
    const DeviceProperties *Properties = nullptr;
    detail::ignore(se_device_get_properties(Impl.get(), &Properties));
    return *Properties;
  }
  bool supports(Capability C) const {
    return getProperties().Capabilities & static_cast<uint64_t>(C);
  }
  PlatformDevice &getPlatformDevice() const {
    se_backend Backend = {};
    detail::ignore(se_device_get_backend(Impl.get(), &Backend));
    return detail::viewDevice(Backend);
  }

  /// How many bytes the platform could still allocate.
  Expected<uint64_t>
  getFreeMemory(SourceLocation Where = SourceLocation::current()) const {
    return detail::ask<uint64_t>("getFreeMemory", Where,
                                 se_device_get_free_memory, Impl.get());
  }

  /// Waits for the work that has been queued on all of the device's streams,
  /// those that were detached too. A stream's own failure stays on that stream.
  Error
  blockHostUntilDone(SourceLocation Where = SourceLocation::current()) const {
    return detail::importError(se_device_wait(Impl.get()),
                               "Device::blockHostUntilDone", Where);
  }

  /// With Capability::Recovery: loses the device on purpose, which stops its
  /// kernels and skips its queued work. Each wait for it, present or future,
  /// then fails with \p Reason. This does not wait, and a callback may call it.
  Error abandon(llvm::StringRef Reason = "",
                SourceLocation Where = SourceLocation::current()) const {
    return detail::importError(
        se_device_abandon(Impl.get(), detail::toCString(Reason).c_str()),
        "abandon", Where);
  }

  Expected<Stream>
  createStream(SourceLocation Where = SourceLocation::current()) const {
    return createStreamWithPriority(0, Where);
  }

  /// Lower numbers are scheduled first, and 0 is the default. The device clamps
  /// the number to its range.
  Expected<Stream> createStreamWithPriority(
      int Priority, SourceLocation Where = SourceLocation::current()) const {
    return detail::create<Stream, se_stream>("createStream", Where,
                                             se_stream_create_with_priority,
                                             Impl.get(), Priority);
  }

  Expected<Event>
  createEvent(EventTiming Timing = EventTiming::Enabled,
              SourceLocation Where = SourceLocation::current()) const {
    return detail::create<Event, se_event>("createEvent", Where,
                                           se_event_create, Impl.get(),
                                           Timing == EventTiming::Enabled);
  }

  /// Loads the best form in \p Spec, and checks KernelT's signature against it.
  template <typename KernelT>
  Expected<KernelT>
  createKernel(const MultiKernelLoaderSpec &Spec,
               SourceLocation Where = SourceLocation::current()) const {
    return createKernel<KernelT>(Spec, LoadOptions(), Where);
  }
  template <typename KernelT>
  Expected<KernelT>
  createKernel(const MultiKernelLoaderSpec &Spec, const LoadOptions &Options,
               SourceLocation Where = SourceLocation::current()) const {
    return detail::createKernel<KernelT>(
        "createKernel", Where, MultiKernelLoaderSpec::load, Impl.get(), &Spec,
        detail::DescribedOptions(Options).get());
  }

  /// Loads PTX, a cubin, a fatbin, OpenCL C, or what Module::exportImage gave.
  /// The format is told from the contents, which are copied. A device loads
  /// the same contents with the same options once, unless they include a file.
  Expected<Module>
  loadModule(llvm::StringRef Image,
             SourceLocation Where = SourceLocation::current()) const {
    return loadModule(Image, LoadOptions(), Where);
  }
  Expected<Module>
  loadModule(llvm::StringRef Image, const LoadOptions &Options,
             SourceLocation Where = SourceLocation::current()) const {
    return detail::create<Module, se_module>(
        "loadModule", Where, se_module_load, Impl.get(), Image.data(),
        Image.size(), detail::DescribedOptions(Options).get());
  }

  Expected<Module>
  loadModuleFromFile(llvm::StringRef Path,
                     SourceLocation Where = SourceLocation::current()) const {
    return loadModuleFromFile(Path, LoadOptions(), Where);
  }
  Expected<Module>
  loadModuleFromFile(llvm::StringRef Path, const LoadOptions &Options,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::create<Module, se_module>(
        "loadModuleFromFile", Where, se_module_load_file_with_options,
        Impl.get(), detail::toCString(Path).c_str(),
        detail::DescribedOptions(Options).get());
  }

  /// The memory is not initialized.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  allocateDeviceMemory(size_t ElementCount,
                       SourceLocation Where = SourceLocation::current()) const {
    return detail::createMemory<GlobalDeviceMemory<T>>(
        "allocateDeviceMemory", Where, se_memory_allocate, Impl.get(),
        SE_OBJECT_DEVICE_MEMORY, ElementCount, sizeof(T));
  }

  /// Allocates memory that the host may use too, through getAddress(), while no
  /// queued work does. It is not initialized.
  template <typename T>
  Expected<GlobalDeviceMemory<T>> allocateManagedMemory(
      size_t ElementCount,
      SourceLocation Where = SourceLocation::current()) const {
    return detail::createMemory<GlobalDeviceMemory<T>>(
        "allocateManagedMemory", Where, se_memory_allocate, Impl.get(),
        SE_OBJECT_MANAGED_MEMORY, ElementCount, sizeof(T));
  }

  /// Wraps someone else's memory on this device as a buffer, whose uses are
  /// then tracked. \p Release, if given, is called once the buffer, its slices
  /// and the work queued on it are all gone. Uses of the bare address are not.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  borrowMemory(T *Address, size_t ElementCount,
               llvm::unique_function<void()> Release = nullptr,
               SourceLocation Where = SourceLocation::current()) const {
    if (!supports(Capability::FlatAddresses))
      return make_error({ErrorKind::Unsupported,
                         getName() + " has no flat addresses", "borrowMemory",
                         "", Where});
    return detail::borrowMemory<T>(nullptr, Impl.get(), Address, 0,
                                   ElementCount, std::move(Release), Where);
  }

  /// Takes this device's memory from \p Allocator from now on or, if that is
  /// null, from the platform again. Memory goes back to where it came from.
  Error setAllocator(std::shared_ptr<DeviceAllocator> Allocator,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::importError(
        detail::setAllocator(Impl.get(), std::move(Allocator)), "setAllocator",
        Where);
  }

  /// Allocates pinned host memory, which is not initialized.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  allocateHostMemory(size_t ElementCount,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::createMemory<RegisteredHostMemory<T>>(
        "allocateHostMemory", Where, se_memory_allocate, Impl.get(),
        SE_OBJECT_HOST_MEMORY, ElementCount, sizeof(T));
  }

  /// Pins \p Memory, which must outlive the result. It may lie inside memory
  /// that is already pinned, but not across its edge.
  template <typename T>
  Expected<RegisteredHostMemory<T>>
  registerHostMemory(llvm::MutableArrayRef<T> Memory,
                     SourceLocation Where = SourceLocation::current()) const {
    return detail::createMemory<RegisteredHostMemory<T>>(
        "registerHostMemory", Where, se_memory_register, Impl.get(),
        Memory.data(), Memory.size(), sizeof(T));
  }

  /// Makes the map of a tensor that starts where \p Memory does and lies within
  /// it. The layout's elements need not be of type T.
  template <typename T>
  Expected<TensorMap>
  createTensorMap(const detail::DeviceRange<T> &Memory,
                  const TensorLayout &Layout,
                  SourceLocation Where = SourceLocation::current()) const {
    return Layout.encode(Impl.get(), detail::getRange(Memory), Where);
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
    return copy("synchronousCopyH2D", Where,
                detail::makeCopy(SE_COPY_HOST_TO_DEVICE, Src,
                                 detail::writeTo(Dst), sizeof(T), Amount));
  }

  template <typename T>
  Error
  synchronousCopyD2H(const detail::DeviceRange<T> &Src,
                     detail::HostDestination<T, false> Dst,
                     detail::CopyAmount Amount = {},
                     SourceLocation Where = SourceLocation::current()) const {
    return copy("synchronousCopyD2H", Where,
                detail::makeCopy(SE_COPY_DEVICE_TO_HOST, detail::readFrom(Src),
                                 Dst, sizeof(T), Amount));
  }

  template <typename T, typename U, typename = detail::EnableIfViewable<T, U>>
  Error
  synchronousCopyD2D(const detail::DeviceRange<U> &Src,
                     const detail::DeviceRange<T> &Dst,
                     detail::CopyAmount Amount = {},
                     SourceLocation Where = SourceLocation::current()) const {
    return copy("synchronousCopyD2D", Where,
                detail::makeCopy(SE_COPY_DEVICE_TO_DEVICE,
                                 detail::readFrom(Src), detail::writeTo(Dst),
                                 sizeof(T), Amount));
  }
  /// @}

  friend bool operator==(const Device &A, const Device &B) {
    return A.Impl.get() == B.Impl.get();
  }
  friend bool operator!=(const Device &A, const Device &B) { return !(A == B); }

private:
  friend detail::Access;
  explicit Device(detail::Counted<se_device> Impl) : Impl(std::move(Impl)) {}

  Error copy(const char *Operation, SourceLocation Where,
             const se_copy &Copy) const {
    const se_site Site = detail::makeSite(Operation, Where);
    return detail::importError(se_device_copy(Impl.get(), &Copy, &Site),
                               Operation, Where);
  }

  detail::Counted<se_device> Impl;
};

Error Stream::enablePeerAccess(const Device &Peer, SourceLocation Where) {
  return detail::importError(
      se_stream_set_peer_access(Impl.get(), toC(Peer), true),
      "enablePeerAccess", Where);
}

void Stream::disablePeerAccess(const Device &Peer) {
  detail::ignore(se_stream_set_peer_access(Impl.get(), toC(Peer), false));
}

Expected<Device> Stream::getDevice() const {
  return detail::create<Device, se_device>("", {}, se_stream_get_device,
                                           Impl.get());
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DEVICE_H
