//===- Loader.h - libOpenCL, opened at run time -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_LOADER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_LOADER_H

#include "Support/Errors.h"
#include "llvm/Support/Alignment.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace streamexecutor::opencl {

Error makeError(cl_int Status, const char *Call);

inline Error check(cl_int Status, const char *Call) {
  return LLVM_LIKELY(Status == CL_SUCCESS) ? Error::success()
                                           : makeError(Status, Call);
}

/// For a wait, whose failure means that queued work has gone wrong.
Error checkWait(cl_int Status, const char *Call);

template <typename Pointer> struct EntryPoint;
template <typename R, typename... Ts> struct EntryPoint<R (*)(Ts...)> {
  const char *Name;
  R (*Raw)(Ts...) = nullptr;

  /// For a function that returns its status.
  Error operator()(Ts... Arguments) const {
    return check(Raw(Arguments...), Name);
  }

  /// For a clGet...Info function: \p Keys are its arguments before the size.
  template <typename T, typename... Ks> Error get(T &Value, Ks... Keys) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    return (*this)(Keys..., sizeof(T), &Value, nullptr);
  }
  template <typename... Ks> Error get(std::string &Text, Ks... Keys) const {
    size_t Bytes = 0;
    if (Error E = (*this)(Keys..., 0, nullptr, &Bytes))
      return E;
    Text.assign(Bytes + 1, '\0');
    Error Result = (*this)(Keys..., Text.size(), Text.data(), nullptr);
    Text.resize(std::min(Text.find('\0'), Bytes));
    return Result;
  }
};

struct LoaderAPI {
#define OPENCL_ENTRY(Name) EntryPoint<decltype(&::Name)> Name = {#Name};
#include "platforms/opencl/Loader.def"
};

/// Never changes once openLoader() has succeeded.
extern LoaderAPI CL;

Error openLoader();

template <auto Release> struct Releaser {
  template <typename T> void operator()(T *Handle) const {
    (CL.*Release).Raw(Handle);
  }
};

/// One reference to an OpenCL object.
template <typename T, auto Release>
class Owned
    : public std::unique_ptr<std::remove_pointer_t<T>, Releaser<Release>> {
public:
  /// Calls a function that gives its status through a last parameter.
  template <typename F, typename... Ts>
  Error create(const F &Create, Ts... Arguments) {
    cl_int Status = CL_SUCCESS;
    this->reset(Create.Raw(Arguments..., &Status));
    return check(Status, Create.Name);
  }
  template <typename F> Error retain(const F &Retain, void *Handle) {
    if (Error E = Retain(static_cast<T>(Handle)))
      return E;
    this->reset(static_cast<T>(Handle));
    return Error::success();
  }
};

using OwnedContext = Owned<cl_context, &LoaderAPI::clReleaseContext>;
using OwnedQueue = Owned<cl_command_queue, &LoaderAPI::clReleaseCommandQueue>;
using OwnedBuffer = Owned<cl_mem, &LoaderAPI::clReleaseMemObject>;
using OwnedEvent = Owned<cl_event, &LoaderAPI::clReleaseEvent>;

/// A device, in one context.
struct Target {
  cl_context Context;
  cl_device_id Device;
  /// What a slice's offset must be a multiple of, to be a kernel's argument.
  llvm::Align SliceAlignment;
  uint64_t MaxBlocksPerGrid;
  uint64_t MaxThreadsPerAxis;
  bool IsCPU;
  /// Sub-buffers are made only where nothing else can name a range.
  bool AvoidsSubBuffers;
  /// A strided copy between buffers names no sub-buffer, even a borrowed one.
  bool CopiesBoxesInRoots;
};

/// Fails unless \p Context, that of a borrowed \p What, is the target's.
Error checkContext(const Target &Ours, cl_context Context, const char *What);

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_LOADER_H
