//===- UserContext.h - What the user's C functions are called with --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_USERCONTEXT_H
#define STREAMEXECUTOR_LIB_CORE_BASE_USERCONTEXT_H

#include "streamexecutor-c/Base.h"
#include <utility>

namespace streamexecutor::detail {

/// Owns a context, and has the user's function release it.
class UserContext {
public:
  UserContext() = default;
  /// \p Release may be null.
  UserContext(void *Context, void (*Release)(void *))
      : Context(Context), Release(Release) {}
  UserContext(UserContext &&Other) noexcept
      : Context(Other.Context), Release(std::exchange(Other.Release, nullptr)) {
  }
  ~UserContext() { reset(); }

  void *get() const { return Context; }
  void reset() {
    if (auto *Function = std::exchange(Release, nullptr))
      Function(Context);
  }

private:
  void *Context = nullptr;
  void (*Release)(void *) = nullptr;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_USERCONTEXT_H
