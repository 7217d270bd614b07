//===- Ref.h - References to the runtime's objects ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_REF_H
#define STREAMEXECUTOR_DETAIL_REF_H

#include <utility>

namespace streamexecutor::detail {

class Object;
void retain(Object *O);
void release(Object *O);
void finish(Object *O);

/// The core's one way into the public classes.
struct Access;

/// A counted reference. Unlike llvm::IntrusiveRefCntPtr, it can be copied and
/// destroyed where T is incomplete, which keeps T out of the public headers.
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
  explicit operator bool() const { return Target; }

private:
  Object *Target = nullptr;
};

/// The reference that a public object holds, if destroying that object has an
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

#endif // STREAMEXECUTOR_DETAIL_REF_H
