//===- Module.h - Many kernels from one image -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_MODULE_H
#define STREAMEXECUTOR_MODULE_H

#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/DynamicKernel.h"

#include <string>
#include <vector>

namespace streamexecutor {

namespace detail {
class ModuleImpl;
} // namespace detail

/// Loaded code. Copies stand for the same module, which is unloaded when they,
/// its kernels, its variables and its queued launches are all gone.
class Module {
public:
  Module() = default;

  /// The kernels' symbols. It is empty for a binary on a driver that cannot
  /// list them.
  std::vector<std::string> getKernelNames() const;

  /// All the kernels, each of which tells its parameters.
  Expected<std::vector<DynamicKernel>>
  listKernels(SourceLocation Where = SourceLocation::current()) const;

  /// Finds a kernel by its symbol or by as much of its demangled name as tells
  /// it apart, such as `scale<float>`. KernelT's signature is checked.
  template <typename KernelT = DynamicKernel>
  Expected<KernelT>
  getKernel(llvm::StringRef Name,
            SourceLocation Where = SourceLocation::current()) const {
    return detail::castKernel<KernelT>(findKernel(Name, Where), "getKernel",
                                       Where);
  }

  /// A global or constant variable, as a buffer. A synchronous copy of it waits
  /// for the module's queued launches.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  getVariable(llvm::StringRef Name,
              SourceLocation Where = SourceLocation::current()) const {
    return detail::castMemory<GlobalDeviceMemory<T>>(
        findVariable(Name, sizeof(T), Where));
  }

  /// The compiled code, which Device::loadModule takes on a device of the same
  /// kind.
  Expected<std::string>
  exportImage(SourceLocation Where = SourceLocation::current()) const;

private:
  friend detail::Access;

  Expected<detail::Ref<detail::KernelImpl>>
  findKernel(llvm::StringRef Name, SourceLocation Where) const;
  Expected<detail::MemoryRange> findVariable(llvm::StringRef Name,
                                             size_t ElementSize,
                                             SourceLocation Where) const;

  detail::Ref<detail::ModuleImpl> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_MODULE_H
