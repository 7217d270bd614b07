//===- Errors.h - Calling the runtime, and raising errors -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_ERRORS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_ERRORS_H

#include "Site.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>

namespace streamexecutor::python {

/// Takes over \p Failure, and raises it as a streamexecutor.Error.
[[noreturn, gnu::cold]] void raise(se_error *Failure, const char *Operation);

[[noreturn, gnu::cold]] void
refuse(const std::string &Cause, SE_ErrorKind Kind = SE_ERROR_INVALID_ARGUMENT);

/// Turns the exception that is set into an error for the runtime to pass on.
/// When this thread raises that error, it is the exception again.
se_error *carryException();

void checkCallable(nb::handle Object, const char *Role);

bool isOurs(const nb::python_error &Failure);

/// Runs \p Body, which returns an se_error, without the GIL.
template <typename F> void call(const char *Operation, F Body) {
  if (se_error *Failure = withoutGIL(Body))
    raise(Failure, Operation);
}

/// The same, for a function whose last parameter takes its result.
template <typename T, typename F, typename... Ts>
T ask(const char *Operation, F Function, Ts... Arguments) {
  T Result = {};
  call(Operation, [&] { return Function(Arguments..., &Result); });
  return Result;
}

/// Runs \p Wait, which returns an se_error, as a wait that is the package's own
/// and so must take no finding.
template <typename F> se_error *waitAs(se_wait_purpose Purpose, F Wait) {
  const se_wait_purpose Outer = se_check_set_wait_purpose(Purpose);
  se_error *Failure = Wait();
  se_check_set_wait_purpose(Outer);
  return Failure;
}

/// Seconds, or none for no limit.
using Timeout = std::optional<double>;

/// Calls `WaitFor(Nanoseconds, &IsDone)` in slices, between which Ctrl-C can
/// raise. False if the time is over first.
template <typename F>
bool waitInterruptibly(const char *Operation, Timeout Limit, F WaitFor) {
  constexpr double SliceSeconds = 0.05;
  if (Limit && !(*Limit >= 0))
    refuse("the timeout is negative, or not a number");
  const auto Start = std::chrono::steady_clock::now();
  for (;;) {
    const std::chrono::duration<double> Spent =
        std::chrono::steady_clock::now() - Start;
    const double Left = Limit ? *Limit - Spent.count() : 2 * SliceSeconds;
    const auto Slice =
        static_cast<uint64_t>(std::clamp(Left, 0.0, SliceSeconds) * 1e9);
    if (ask<bool>(Operation, WaitFor, Slice))
      return true;
    if (PyErr_CheckSignals())
      throw nb::python_error();
    if (Left <= SliceSeconds)
      return false;
  }
}

/// The runtime's text, which may quote any bytes.
nb::str toText(std::string_view Bytes);
std::string describeTypeOf(nb::handle Object);

/// A path as the system takes it.
std::string toPath(nb::handle Path);

/// Appends to \p Out, which is a string or a vector of them.
template <typename T> se_sink makeSink(T &Out) {
  return {[](void *To, const char *Bytes, size_t Count) {
            if constexpr (std::is_same_v<T, std::string>)
              static_cast<T *>(To)->append(Bytes, Count);
            else
              static_cast<T *>(To)->emplace_back(Bytes, Count);
          },
          &Out};
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_ERRORS_H
