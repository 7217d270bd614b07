//===- Ref.h - Counted references -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_REF_H
#define STREAMEXECUTOR_LIB_CORE_BASE_REF_H

#include <utility>

namespace streamexecutor::detail {

class Object;
void retain(Object *O);
void release(Object *O);
void finish(Object *O);

/// A counted reference. Unlike llvm::IntrusiveRefCntPtr, it can be copied and
/// destroyed where T is incomplete.
template <typename T> class Ref {
public:
  Ref() = default;
  Ref(T *Pointer) : Target(Pointer) {
    if (Target)
      retain(Target);
  }
  Ref(const Ref &Other) : Target(Other.Target) {
    if (Target)
      retain(Target);
  }
  Ref(Ref &&Other) noexcept : Target(std::exchange(Other.Target, nullptr)) {}
  Ref &operator=(Ref Other) noexcept {
    std::swap(Target, Other.Target);
    return *this;
  }
  ~Ref() {
    if (Target)
      release(Target);
  }

  /// Takes over a reference that has already been counted.
  static Ref adopt(T *Pointer) {
    Ref Result;
    Result.Target = Pointer;
    return Result;
  }

  T *get() const { return static_cast<T *>(Target); }
  T *operator->() const { return get(); }
  T &operator*() const { return *get(); }
  Object *getObject() const { return Target; }
  /// Gives up the reference without releasing it.
  Object *take() { return std::exchange(Target, nullptr); }
  explicit operator bool() const { return Target; }

private:
  Object *Target = nullptr;
};

/// The reference that stands for the user's handle, if releasing that has an
/// effect of its own. Its destructor calls the target's finish(), even while
/// other references keep the target alive.
template <typename T> class Owner : public Ref<T> {
public:
  Owner() = default;
  explicit Owner(Ref<T> Reference) : Ref<T>(std::move(Reference)) {}
  Owner(Owner &&) noexcept = default;
  Owner &operator=(Owner &&Other) noexcept {
    Owner Old(std::move(Other));
    std::swap<Ref<T>>(*this, Old);
    return *this;
  }
  ~Owner() {
    if (*this)
      finish(this->getObject());
  }
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_REF_H
