//===- Access.h - The way into the public classes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_ACCESS_H
#define STREAMEXECUTOR_LIB_SUPPORT_ACCESS_H

#include "streamexecutor/detail/Ref.h"

namespace streamexecutor::detail {

/// The public classes befriend this alone, so that they name no internal class.
struct Access {
  template <typename T> static auto &getImpl(T &Public) { return Public.Impl; }

  template <typename T, typename ImplT> static T wrap(Ref<ImplT> Impl) {
    T Public;
    Public.Impl = decltype(Public.Impl)(std::move(Impl));
    return Public;
  }

  template <typename T, typename... Ts> static T construct(Ts &&...Arguments) {
    return T(std::forward<Ts>(Arguments)...);
  }

  template <typename T> static const auto &getPacked(const T &Arguments) {
    return Arguments.Packed;
  }
  template <typename T> static auto getSignature(const T &Arguments) {
    return Arguments.Signature;
  }
  template <typename T> static auto getBuffers(const T &Arguments) {
    return Arguments.Buffers;
  }
  template <typename T> static const auto &getHostKernel(const T &Spec) {
    return Spec.HostKernel;
  }
  template <typename T> static const auto &getHostKernelName(const T &Spec) {
    return Spec.HostKernelName;
  }
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_SUPPORT_ACCESS_H
