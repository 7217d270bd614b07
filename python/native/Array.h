//===- Array.h - Any library's array, with no copy --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_ARRAY_H
#define STREAMEXECUTOR_PYTHON_NATIVE_ARRAY_H

#include "ElementType.h"

#include <vector>

namespace streamexecutor::python {

/// How the objects of one Python type give their memory. It lives for good.
struct Producer {
  enum WayTy : uint8_t {
    NoArray,
    OwnBuffer,
    Exchange,
    BufferProtocol,
    Capsule
  };

  static const Producer &of(nb::handle Object) {
    static const Producer *Latest = nullptr;
    if (!Latest || !Latest->Type.is(Object.type()))
      Latest = &find(Object);
    return *Latest;
  }
  static const Producer &find(nb::handle Object);

  bool hasCurrentStream() const { return API || !StreamGetter.is_none(); }
  /// The CUDA stream on which its library now queues work for a device. If it
  /// has none, DLPack has it order the legacy stream, which this then gives.
  void *getCurrentStream(int Ordinal) const;

  nb::object Type;
  WayTy Way = NoArray;
  /// Set if Way is Exchange.
  const dlpack::ExchangeAPI *API = nullptr;
  /// None if the library has no current stream that is known.
  nb::object StreamGetter;
  /// None unless an array can be given other memory, and so free its own.
  nb::object StorageGetter;
  bool IsImmutable = false;
  /// Its objects are arrays, even those that have one element or no dimension.
  bool IsNeverValue = false;
};

/// Whether \p Object has a method of that name, which says yes.
bool isTrue(nb::handle Object, const char *Method);

/// The extents of an array and its strides in bytes, outermost first.
struct ArrayLayout {
  std::vector<int64_t> Shape, Strides;
};

/// One array's memory, and what keeps that alive.
struct Array {
  /// False if \p Object is no array.
  bool tryImport(nb::handle Object);
  /// \p Role is what an error calls it.
  static Array import(nb::handle Object, const char *Role,
                      ArrayLayout *Layout = nullptr);

  /// What keeps its memory in place beyond the call, besides Source. It may be
  /// null.
  nb::object retainMemory() const;

  /// Whether its library may have queued work on it.
  bool isOnGPU() const { return !Own && Place.Type != dlpack::CPU; }
  std::string describePlace() const;

  nb::object Source;
  /// What the source gave to keep its memory in place, if anything.
  nb::object Export;
  const Producer *From = nullptr;
  /// Set for a Buffer, which has no other address here.
  const se_memory *Own = nullptr;
  void *Address = nullptr;
  /// From Address to the end of the last element.
  size_t Bytes = 0;
  ElementType Type;
  dlpack::Device Place = {dlpack::CPU, 0};
  /// Dense, and in row-major order.
  bool IsContiguous = true;
  bool IsReadOnly = false;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_ARRAY_H
