//===- Call.h - The frame of a function of the C API ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CAPI_CALL_H
#define STREAMEXECUTOR_LIB_CAPI_CALL_H

#include "Core/Base/Site.h"
#include "Core/Code/ArgumentList.h"
#include "Core/Queue/EventImpl.h"
#include "Core/Queue/Routing.h"
#include "Core/Registry/PlatformImpl.h"
#include "Core/Replay/GraphImpl.h"
#include "streamexecutor-c/StreamExecutor.h"

namespace streamexecutor::detail {

struct ErrorImpl final : Object {
  ErrorImpl(ErrorDetails Details, bool NamesItsCall)
      : Object(HandleKind::Error), Details(std::move(Details)),
        NamesItsCall(NamesItsCall) {
    update();
  }
  /// Follows a change to Details.
  void update();

  ErrorDetails Details;
  /// False for a failure of earlier work.
  const bool NamesItsCall;
  std::string Message;
  se_error_details Parts = {};
};

/// A handle is the address of an Object.
template <typename H> struct HandleTraits;
#define SE_HANDLE(HandleT, ImplT, Name)                                        \
  template <> struct HandleTraits<HandleT> {                                   \
    using Impl = ImplT;                                                        \
    static constexpr HandleKind Kind = HandleKind::Name;                       \
  };
SE_HANDLE(se_argument_list, ArgumentList, ArgumentList)
SE_HANDLE(se_buffer, Buffer, Buffer)
SE_HANDLE(se_device, DeviceImpl, Device)
SE_HANDLE(se_error, ErrorImpl, Error)
SE_HANDLE(se_event, EventImpl, Event)
SE_HANDLE(se_graph, GraphImpl, Graph)
SE_HANDLE(se_kernel, KernelImpl, Kernel)
SE_HANDLE(se_module, ModuleImpl, Module)
SE_HANDLE(se_platform, PlatformImpl, Platform)
SE_HANDLE(se_stream, StreamImpl, Stream)
#undef SE_HANDLE

inline HandleKind getKind(const void *Handle) {
  return Handle ? Object::peekKind(Handle) : HandleKind::None;
}

template <typename H> bool isValid(const H *Handle) {
  return getKind(Handle) == HandleTraits<H>::Kind;
}

template <typename H> auto &unwrap(const H *Handle) {
  assert(isValid(Handle) && "the handle was not checked");
  return *static_cast<typename HandleTraits<H>::Impl *>(
      reinterpret_cast<Object *>(const_cast<H *>(Handle)));
}

/// Hands a result over to the user.
template <typename H, typename T> Error give(Expected<Ref<T>> Made, H **Out) {
  static_assert(std::is_same_v<T, typename HandleTraits<H>::Impl>);
  if (Made)
    *Out = reinterpret_cast<H *>(Made->take());
  return Made.takeError();
}
inline Error give(Expected<MemoryRange> Made, se_memory *Out) {
  if (Made)
    *Out = Made->take();
  return Made.takeError();
}
template <typename H, typename T> Error share(T &Shared, H **Out) {
  return give(Expected<Ref<T>>(&Shared), Out);
}

inline void write(const se_sink &To, const std::string &Text) {
  To.write(To.context, Text.c_str(), Text.size());
}

/// Takes over an error of the user's.
Error importError(se_error *Failure);

/// Checks a function's arguments, and then runs its body in one of four ways. A
/// body returns an Error.
class Call {
public:
  /// \p Site may be null.
  explicit Call(const char *Name, const se_site *Site = nullptr)
      : Op(Site ? keepOperation(Name, Site) : Operation{Name, {}}) {}

  const Operation &getOperation() const { return Op; }

  /// \name Checks
  /// The first that fails is reported, and the body is then not run.
  /// @{
  template <typename H> Call &handle(const H *Handle) {
    return handle(Handle, HandleTraits<H>::Kind);
  }
  Call &handle(const void *Handle, HandleKind Kind) {
    return LLVM_LIKELY(getKind(Handle) == Kind) ? *this
                                                : refuseHandle(Handle, Kind);
  }

  /// Also names the kernel in errors.
  Call &kernel(const se_kernel *Kernel) {
    return isValid(Kernel) ? about(unwrap(Kernel).getDemangledName())
                           : handle(Kernel);
  }

  template <typename T> Call &pointer(T *Pointer, const char *Name) {
    return LLVM_LIKELY(Pointer) ? *this : refuse(Twine(Name) + " is null");
  }
  Call &array(const void *First, size_t Count, const char *Name) {
    return Count ? pointer(First, Name) : *this;
  }

  /// Zeroes the result.
  template <typename T>
  Call &result(T *Out, const char *Name = "the place for the result") {
    if (Out)
      *Out = {};
    return pointer(Out, Name);
  }

  /// A struct that the function reads. It may be longer than \p T if the rest
  /// is zero, which means unset.
  template <typename T>
  Call &input(const T *Struct, const char *Name, size_t MinBytes = sizeof(T)) {
    return Struct ? checkSize(Struct, Name, MinBytes, sizeof(T))
                  : pointer(Struct, Name);
  }

  /// A struct that the function fills. All but its size is zeroed.
  template <typename T> Call &output(T *Struct, const char *Name) {
    if (Struct && Struct->struct_size >= sizeof(T))
      std::memset(&Struct->struct_size + 1, 0, sizeof(T) - sizeof(size_t));
    return Struct ? checkSize(Struct, Name, sizeof(T), SIZE_MAX)
                  : pointer(Struct, Name);
  }

  /// Of a range, only that its handle is a buffer's if it has one.
  Call &memory(const se_memory *Range) {
    return Range && Range->buffer ? handle(Range->buffer)
                                  : pointer(Range, "the memory");
  }

  /// An array in which no string is null.
  Call &strings(const char *const *First, size_t Count, const char *Otherwise);

  /// \p Given may be null, or of an earlier version. \p Whole gets all its
  /// fields.
  Call &options(const se_load_options *Given, se_load_options &Whole);

  Call &require(bool Condition, const char *Otherwise) {
    return LLVM_LIKELY(Condition) ? *this : refuse(Otherwise);
  }
  /// @}

  Call &about(llvm::StringRef KernelName) {
    Op.KernelName = KernelName;
    return *this;
  }
  bool isOK() const { return Problem.empty(); }

  /// For a body that calls no driver.
  template <typename F> se_error *run(F Body) {
    return report(LLVM_LIKELY(isOK()) ? Body() : getProblem());
  }

  /// For one that may.
  template <typename F> se_error *perform(F Body) {
    return run([&] { return mayCallDriver() ? Body() : reportNoDriver(); });
  }

  /// For one that waits for a device.
  template <typename F> se_error *wait(F Body) {
    return run([&]() -> Error {
      if (Error E = checkMayWait(Op))
        return E;
      return Body();
    });
  }

  /// For one that queues work, whose failure stays on the stream. So does that
  /// of a check.
  se_error *enqueue(se_stream *Stream,
                    llvm::function_ref<Error(StreamImpl &)> Body);

  se_error *report(Error E) const {
    return LLVM_LIKELY(!E) ? nullptr : reportFailure(std::move(E));
  }

private:
  Call &refuse(const Twine &Cause);
  Call &refuseHandle(const void *Handle, HandleKind Kind);
  Call &checkSize(const void *Struct, const char *Name, size_t MinBytes,
                  size_t KnownBytes);
  Error getProblem() const {
    return make_error(ErrorKind::InvalidArgument, Problem);
  }
  se_error *reportFailure(Error E) const;

  Operation Op;
  std::string Problem;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CAPI_CALL_H
