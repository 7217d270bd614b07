//===- HostKernel.h - Kernels that are C++ callables ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_HOSTKERNEL_H
#define STREAMEXECUTOR_HOSTKERNEL_H

#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/detail/ArgumentTraits.h"
#include "llvm/ADT/ArrayRef.h"

#include <functional>
#include <vector>

namespace streamexecutor {

/// The first parameter of a host kernel, which stands for a whole block: it
/// loops over the block's threads itself.
struct HostBlock {
  /// This block's position in the grid.
  struct {
    unsigned X, Y, Z;
  } Index;
  GridDimensions Grid;
  BlockDimensions Block;
};

namespace detail {

/// A host kernel, without its type.
struct HostCallable {
  std::function<void(const SE_Block &, const void *const *)> Run;
  std::vector<SE_Parameter> Parameters;
};

/// Gives \p Form a copy of \p Kernel's code. It points to the parameters.
inline void setHostKernel(se_kernel_form &Form, const HostCallable &Kernel) {
  using Code = decltype(Kernel.Run);
  Form.run = [](void *Context, const SE_Block *Block,
                const void *const *Arguments) {
    (*static_cast<Code *>(Context))(*Block, Arguments);
  };
  Form.release = deleteContext<Code>;
  Form.context = new Code(Kernel.Run);
  Form.parameters = Kernel.Parameters.data();
  Form.parameter_count = Kernel.Parameters.size();
}

/// Gives \p Form a copy of a classic host function, unless that is null.
template <typename F>
void setHostFunction(se_kernel_form &Form, const F &Function) {
  if (!Function)
    return;
  Form.run = [](void *Context, const SE_Block *, const void *const *Arguments) {
    (*static_cast<F *>(Context))(Arguments);
  };
  Form.release = deleteContext<F>;
  Form.context = new F(Function);
}

constexpr uint32_t AnyMemory = SE_KIND_GLOBAL_MEMORY | SE_KIND_SHARED_MEMORY;

/// How a host kernel's parameter of type T is described and read.
template <typename T> struct HostParameter {
  static SE_Parameter describe() {
    return {sizeof(SE_Parameter), ValueTraits<T>::Info.kind, sizeof(T),
            nullptr};
  }
  static const T &read(const void *Address) {
    return *static_cast<const T *>(Address);
  }
};

template <typename T> struct HostParameter<T *> {
  static SE_Parameter describe() {
    return {sizeof(SE_Parameter), AnyMemory | SE_KIND_POINTER, sizeof(void *),
            "pointer"};
  }
  static T *read(const void *Address) {
    return static_cast<T *>(*static_cast<void *const *>(Address));
  }
};

template <typename T> struct HostParameter<llvm::MutableArrayRef<T>> {
  static SE_Parameter describe() {
    return {sizeof(SE_Parameter), AnyMemory, sizeof(void *), "array"};
  }
  static llvm::MutableArrayRef<T> read(const void *Address) {
    const auto *Memory = static_cast<const SE_Memory *>(Address);
    return {static_cast<T *>(Memory->Handle), Memory->Bytes / sizeof(T)};
  }
};

template <typename T>
struct HostParameter<llvm::ArrayRef<T>>
    : HostParameter<llvm::MutableArrayRef<T>> {};

template <typename... Ts, typename F, size_t... Is>
HostCallable eraseHostKernel(F Body, std::index_sequence<Is...>) {
  return {
      [Body = std::move(Body)](const SE_Block &B,
                               [[maybe_unused]] const void *const *Arguments) {
        Body(HostBlock{{B.Index[0], B.Index[1], B.Index[2]},
                       {B.Grid[0], B.Grid[1], B.Grid[2]},
                       {B.Block[0], B.Block[1], B.Block[2]}},
             HostParameter<Ts>::read(Arguments[Is])...);
      },
      {HostParameter<Ts>::describe()...}};
}

/// The second parameter serves only to name the callable's parameter types.
template <typename F, typename Block, typename... Ts>
HostCallable makeHostCallable(F Body, std::function<void(Block, Ts...)> *) {
  static_assert(std::is_same_v<std::decay_t<Block>, HostBlock>,
                "a host kernel's first parameter is a HostBlock");
  return eraseHostKernel<std::decay_t<Ts>...>(std::move(Body),
                                              std::index_sequence_for<Ts...>());
}

} // namespace detail
} // namespace streamexecutor

#endif // STREAMEXECUTOR_HOSTKERNEL_H
