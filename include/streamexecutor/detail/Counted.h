//===- Counted.h - Calling the C API, and owning its handles --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_COUNTED_H
#define STREAMEXECUTOR_DETAIL_COUNTED_H

#include "streamexecutor-c/Base.h"
#include "streamexecutor/Error.h"
#include <utility>

namespace streamexecutor {
namespace detail {

/// Owns one reference to a handle, or is null.
template <typename T> class Counted {
public:
  Counted() = default;
  /// Takes over \p Handle.
  explicit Counted(T *Handle) : Handle(Handle) {}
  Counted(const Counted &Other) : Handle(Other.Handle) { se_retain(Handle); }
  Counted(Counted &&Other) noexcept : Handle(Other.take()) {}
  Counted &operator=(Counted Other) noexcept {
    std::swap(Handle, Other.Handle);
    return *this;
  }
  ~Counted() {
    if (Handle)
      se_release(Handle);
  }

  T *get() const { return Handle; }
  T *take() { return std::exchange(Handle, nullptr); }

private:
  T *Handle = nullptr;
};

/// The friend through which these headers reach the handle of a public class.
struct Access {
  template <typename T>
  static auto getHandle(const T &Public) -> decltype(Public.Impl.get()) {
    return Public.Impl.get();
  }
  template <typename T, typename H> static T adopt(H *Handle) {
    return T(Counted<H>(Handle));
  }
};

inline se_site makeSite(const char *Operation, SourceLocation Where) {
  return {Operation, Where.File, Where.Line};
}

[[gnu::noinline, gnu::cold]] inline Error importFailure(se_error *Failure,
                                                        const se_site &Site) {
  se_error_set_site(Failure, &Site);
  const se_error_details &Parts = *se_error_get_details(Failure);
  Error Result = make_error({ErrorKind(Parts.kind),
                             Parts.cause,
                             Parts.site.operation,
                             Parts.kernel_name,
                             {Parts.site.file, Parts.site.line}});
  se_error_release(Failure);
  return Result;
}

/// Takes over what a function of the C API returned, which was called on behalf
/// of \p Operation.
inline Error importError(se_error *Result, const char *Operation,
                         SourceLocation Where = {}) {
  return LLVM_LIKELY(!Result)
             ? Error::success()
             : importFailure(Result, makeSite(Operation, Where));
}

/// Hands the result of the user's code over to the runtime.
inline se_error *exportError(Error E) {
  if (!E)
    return nullptr;
  const ErrorDetails Details = consumeAndGetDetails(std::move(E));
  return se_error_create(static_cast<SE_ErrorKind>(Details.Kind),
                         Details.Cause.c_str());
}

/// For a failure that stays on a stream, or that leaves a result at zero.
inline void ignore(se_error *Result) {
  if (LLVM_UNLIKELY(Result))
    se_error_release(Result);
}

/// Calls a function that gives a T through its last parameter.
template <typename T, typename F, typename... Ts>
Expected<T> ask(const char *Operation, SourceLocation Where, F *Function,
                Ts... Arguments) {
  T Result{};
  if (Error E = importError(Function(Arguments..., &Result), Operation, Where))
    return E;
  return Result;
}

/// The same, for a handle of type H, which a T takes over.
template <typename T, typename H, typename F, typename... Ts>
Expected<T> create(const char *Operation, SourceLocation Where, F *Function,
                   Ts... Arguments) {
  H *Handle = nullptr;
  if (Error E = importError(Function(Arguments..., &Handle), Operation, Where))
    return E;
  return Access::adopt<T>(Handle);
}

/// A name or a path for the C API. A NUL inside it is spelled out, so that it
/// is refused whole and not taken in part.
inline std::string toCString(llvm::StringRef Text) {
  std::string Result;
  for (const char C : Text)
    Result.append(C ? &C : "\\0", C ? 1 : 2);
  return Result;
}

/// A sink that appends to \p Text.
inline se_sink makeSink(std::string &Text) {
  return {[](void *To, const char *Bytes, size_t Count) {
            static_cast<std::string *>(To)->append(Bytes, Count);
          },
          &Text};
}

/// A sink that adds each result to \p List.
template <typename ListT> se_sink makeListSink(ListT &List) {
  return {[](void *To, const char *Bytes, size_t Count) {
            static_cast<ListT *>(To)->emplace_back(Bytes, Count);
          },
          &List};
}

template <typename T> void deleteContext(void *Context) {
  delete static_cast<T *>(Context);
}

/// A closure that owns \p Function, and has none if that is null.
template <typename F> se_closure makeClosure(F Function) {
  if (!Function)
    return {};
  return {[](void *Context) { (*static_cast<F *>(Context))(); },
          deleteContext<F>, new F(std::move(Function))};
}

} // namespace detail

/// The C API's handle of a Device, Stream, Event, Graph, Module or kernel,
/// which still owns it.
template <typename T>
auto toC(const T &Object) -> decltype(detail::Access::getHandle(Object)) {
  return detail::Access::getHandle(Object);
}

/// Takes over a handle of the C API, as one of those classes. A kernel becomes
/// a DynamicKernel.
template <typename T, typename H> T fromC(H *Handle) {
  return detail::Access::adopt<T>(Handle);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DETAIL_COUNTED_H
