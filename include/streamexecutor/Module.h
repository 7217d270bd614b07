//===- Module.h - Many kernels from one image -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_MODULE_H
#define STREAMEXECUTOR_MODULE_H

#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/LoadOptions.h"

#include <string>
#include <vector>

namespace streamexecutor {

/// Loaded code. Copies stand for the same module, which lasts until they, its
/// kernels, its variables and its queued launches are all gone.
class Module {
public:
  Module() = default;

  /// The kernels' symbols. It is empty for a binary on a driver that cannot
  /// list them.
  std::vector<std::string> getKernelNames() const {
    const char *const *Names = nullptr;
    size_t Count = 0;
    detail::ignore(se_module_get_kernel_names(Impl.get(), &Names, &Count));
    return {Names, Names + Count};
  }

  /// What the compiler said, such as warnings. It may be empty.
  std::string getLog() const {
    const char *Log = nullptr;
    detail::ignore(se_module_get_log(Impl.get(), &Log));
    return Log ? Log : "";
  }

  /// All the kernels, each of which tells its parameters. One that the device
  /// cannot compile is among them, and its launches fail with the reason.
  Expected<std::vector<DynamicKernel>>
  listKernels(SourceLocation Where = SourceLocation::current()) const {
    const char *const *Names = nullptr;
    Expected<size_t> Count = detail::ask<size_t>(
        "listKernels", Where, se_module_get_kernel_names, Impl.get(), &Names);
    if (!Count)
      return Count.takeError();
    std::vector<DynamicKernel> Kernels(*Count);
    for (size_t I = 0; I < *Count; ++I)
      if (Error E = detail::createKernel<DynamicKernel>("listKernels", Where,
                                                        se_module_get_kernel_at,
                                                        Impl.get(), I)
                        .moveInto(Kernels[I]))
        return E;
    return Kernels;
  }

  /// Finds a kernel by its symbol or by as much of its name in the source as
  /// tells it apart, such as `scale<float>`. KernelT's signature is checked.
  template <typename KernelT = DynamicKernel>
  Expected<KernelT>
  getKernel(llvm::StringRef Name,
            SourceLocation Where = SourceLocation::current()) const {
    return detail::createKernel<KernelT>("getKernel", Where,
                                         se_module_get_kernel, Impl.get(),
                                         detail::toCString(Name).c_str());
  }

  /// A global or constant variable, which is found as a kernel is. A
  /// synchronous copy of it waits for the module's queued launches.
  template <typename T>
  Expected<GlobalDeviceMemory<T>>
  getVariable(llvm::StringRef Name,
              SourceLocation Where = SourceLocation::current()) const {
    return detail::createMemory<GlobalDeviceMemory<T>>(
        "getVariable", Where, se_module_get_variable, Impl.get(),
        detail::toCString(Name).c_str(), sizeof(T));
  }

  /// The compiled code, which Device::loadModule takes on a device of the same
  /// kind.
  Expected<std::string>
  exportImage(SourceLocation Where = SourceLocation::current()) const {
    std::string Image;
    if (Error E = detail::importError(
            se_module_export_image(Impl.get(), detail::makeSink(Image)),
            "exportImage", Where))
      return E;
    return Image;
  }

private:
  friend detail::Access;
  explicit Module(detail::Counted<se_module> Impl) : Impl(std::move(Impl)) {}

  detail::Counted<se_module> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_MODULE_H
