//===- Handle.h - Owns one handle of a platform ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_HANDLE_H
#define STREAMEXECUTOR_LIB_CORE_BASE_HANDLE_H

#include "Core/Base/Mutex.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::detail {

/// Has the platform destroy its object. It does not keep the device alive, so
/// its holder must.
class Handle {
public:
  Handle() = default;
  Handle(PlatformDevice &Backend, SE_ObjectKind Kind, void *Value)
      : Owned(Value, Destroyer{&Backend, Kind}) {}

  /// Takes over the result of a platform's operation.
  static Expected<Handle> adopt(PlatformDevice &Backend, SE_ObjectKind Kind,
                                Expected<void *> Value) {
    if (!Value)
      return Value.takeError();
    return Handle(Backend, Kind, *Value);
  }

  void *get() const { return Owned.get(); }
  void reset() { Owned.reset(); }

private:
  struct Destroyer {
    PlatformDevice *Backend;
    SE_ObjectKind Kind;
    void operator()(void *Value) const {
      assertNoLockIsHeld();
      Backend->destroy(Kind, Value);
    }
  };

  std::unique_ptr<void, Destroyer> Owned;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_HANDLE_H
