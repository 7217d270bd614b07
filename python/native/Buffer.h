//===- Buffer.h - The runtime's memory, typed and shaped --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_BUFFER_H
#define STREAMEXECUTOR_PYTHON_NATIVE_BUFFER_H

#include "Device.h"

namespace streamexecutor::python {

class Buffer {
public:
  using ShapeTy = std::vector<int64_t>;

  /// Calls `Allocate(Count, ElementBytes, se_memory *)`.
  template <typename F>
  static nb::object allocate(Device &Dev, SE_ObjectKind Kind, nb::handle Shape,
                             nb::handle TypeName, F Allocate) {
    const ElementType Type = ElementType::parse(TypeName);
    ShapeTy Extents = readShape(Shape);
    announceBuffer();
    const auto Memory = ask<se_memory>("allocate", Allocate,
                                       countElements(Extents), Type.Bytes);
    return makeObject<Buffer>(Dev, Memory, Kind, Type, std::move(Extents));
  }

  /// Takes over \p Memory.
  Buffer(Device &Dev, const se_memory &Memory, SE_ObjectKind Kind,
         ElementType Type, ShapeTy Shape)
      : Dev(Dev), Memory(Memory), Owner(Memory.buffer), Kind(Kind), Type(Type),
        Shape(std::move(Shape)) {}

  const ObjectRef<Device> &getDevice() const { return Dev; }
  const se_memory &getMemory() const { return Memory; }
  ElementType getType() const { return Type; }
  const ShapeTy &getShape() const { return Shape; }
  void *getAddress() const;
  dlpack::Device getPlace() const;

  /// The rows that an integer or a slice picks.
  nb::object index(nb::handle Key) const;
  nb::object view(nb::handle TypeName, nb::handle NewShape) const;

  /// These two wait for the work that is queued on the buffer.
  nb::object toNumPy() const;
  nb::object toDLPack(bool IsVersioned) const;

private:
  static ShapeTy readShape(nb::handle Shape);
  static size_t countElements(const ShapeTy &Shape);
  void waitForWork(const char *Operation) const;
  template <typename TensorT> nb::object exportAs() const;

  const ObjectRef<Device> Dev;
  const se_memory Memory;
  const Handle<se_buffer> Owner;
  const SE_ObjectKind Kind;
  const ElementType Type;
  const ShapeTy Shape;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_BUFFER_H
