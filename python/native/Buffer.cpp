//===- Buffer.cpp - The runtime's memory, typed and shaped ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Buffer.h"

#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

Buffer::ShapeTy Buffer::readShape(nb::handle Shape) {
  ShapeTy Extents(1);
  if (!nb::try_cast(Shape, Extents[0]) && !nb::try_cast(Shape, Extents))
    refuse("the shape must be an integer of 63 bits, or a sequence of them");
  return Extents;
}

size_t Buffer::countElements(const ShapeTy &Shape) {
  size_t Count = 1;
  for (const int64_t Extent : Shape) {
    if (Extent < 0)
      refuse("the shape has an extent of " + std::to_string(Extent));
    if (__builtin_mul_overflow(Count, Extent, &Count))
      refuse("the shape has more than 2^64 elements");
  }
  return Count;
}

void *Buffer::getAddress() const {
  return ask<void *>("Buffer.address", se_memory_get_address, &Memory);
}

dlpack::Device Buffer::getPlace() const {
  if (!Dev->isCUDA() && !Dev->isOnHost())
    refuse("no library can share the memory of " + Dev->describe(),
           SE_ERROR_UNSUPPORTED);
  if (Dev->isOnHost())
    return {dlpack::CPU, 0};
  if (Kind == SE_OBJECT_HOST_MEMORY)
    return {dlpack::CUDAHost, 0};
  return {Kind == SE_OBJECT_MANAGED_MEMORY ? dlpack::CUDAManaged : dlpack::CUDA,
          static_cast<int32_t>(Dev->getProperties().Ordinal)};
}

nb::object Buffer::index(nb::handle Key) const {
  if (Shape.empty())
    throw nb::index_error("the buffer has no dimension to index");
  ShapeTy Rest(Shape.begin() + 1, Shape.end());
  const size_t RowElements = countElements(Rest);
  // Python's range knows how indices and slices are read.
  const nb::object Rows =
      nb::handle(reinterpret_cast<PyObject *>(&PyRange_Type))(Shape[0])[Key];
  size_t First = 0, Count = 1;
  if (!nb::try_cast(Rows, First)) {
    if (nb::cast<int64_t>(Rows.attr("step")) != 1)
      refuse("a slice of a buffer must have a step of 1");
    First = nb::cast<size_t>(Rows.attr("start"));
    Count = nb::len(Rows);
    Rest.insert(Rest.begin(), Count);
  }
  return makeObject<Buffer>(*Dev,
                            ask<se_memory>("Buffer", se_memory_slice, &Memory,
                                           Type.Bytes, First * RowElements,
                                           Count * RowElements),
                            Kind, Type, std::move(Rest));
}

nb::object Buffer::view(nb::handle TypeName, nb::handle NewShape) const {
  const ElementType New = ElementType::parse(TypeName);
  call("Buffer.view",
       [&] { return se_memory_check_elements(&Memory, New.Bytes, New.Bytes); });
  const size_t Count = Memory.view.Bytes / New.Bytes;
  ShapeTy Extents =
      NewShape.is_none() ? ShapeTy(1, Count) : readShape(NewShape);
  if (countElements(Extents) != Count)
    refuse("the shape has " + std::to_string(countElements(Extents)) +
           " elements, but the buffer holds " + std::to_string(Count));
  se_retain(Memory.buffer);
  return makeObject<Buffer>(*Dev, Memory, Kind, New, std::move(Extents));
}

void Buffer::waitForWork(const char *Operation) const {
  waitInterruptibly(Operation, {}, [&](uint64_t Slice, bool *IsDone) {
    return se_memory_wait_for(&Memory, Slice, IsDone);
  });
}

nb::object Buffer::toNumPy() const {
  const se_site Site = findSite("Buffer.numpy");
  nb::object Result = nb::module_::import_("numpy").attr("empty")(
      Shape, Type.getName().c_str());
  const Array To = Array::import(
      Result.attr("reshape")(-1).attr("view")("uint8"), "the result");
  waitForWork(Site.operation);
  call(Site.operation, [&]() -> se_error * {
    if (Kind == SE_OBJECT_HOST_MEMORY) {
      std::copy_n(static_cast<const char *>(Memory.view.Handle), To.Bytes,
                  static_cast<char *>(To.Address));
      return nullptr;
    }
    const se_copy Copy = {sizeof(Copy),
                          SE_COPY_DEVICE_TO_HOST,
                          {&Memory, nullptr, 0},
                          {nullptr, To.Address, To.Bytes},
                          1,
                          nullptr};
    return se_device_copy(Dev->get(), &Copy, &Site);
  });
  return Result;
}

namespace {
/// It holds nothing of Python's, so any thread may delete it at any time.
template <typename TensorT> struct ExportedTensor {
  static void destroy(TensorT *Tensor) {
    const std::unique_ptr<ExportedTensor> Self(
        static_cast<ExportedTensor *>(Tensor->Context));
    if (Py_IsInitialized() && PyGILState_Check())
      ReleaseHandle()(Self->Memory);
    else
      se_release(Self->Memory);
  }

  /// A consumer renames the capsule, and then calls the deleter itself.
  static void destroyIfUnused(PyObject *Capsule) {
    if (PyCapsule_IsValid(Capsule, TensorT::CapsuleName))
      destroy(static_cast<TensorT *>(
          PyCapsule_GetPointer(Capsule, TensorT::CapsuleName)));
  }

  TensorT Tensor;
  ArrayLayout Layout;
  se_buffer *Memory;
};
} // namespace

template <typename TensorT> nb::object Buffer::exportAs() const {
  using Exported = ExportedTensor<TensorT>;
  const dlpack::Device Place = getPlace();
  void *Address = Memory.view.Bytes ? getAddress() : nullptr;
  auto *Made =
      new Exported{{}, {Shape, ShapeTy(Shape.size(), 1)}, Memory.buffer};
  se_retain(Memory.buffer);
  ShapeTy &Strides = Made->Layout.Strides;
  for (size_t I = Shape.size(); I > 1; --I)
    Strides[I - 2] = Strides[I - 1] * Shape[I - 1];
  Made->Tensor.View = {Address,
                       Place,
                       static_cast<int32_t>(Shape.size()),
                       {Type.Code, static_cast<uint8_t>(8 * Type.Bytes), 1},
                       Made->Layout.Shape.data(),
                       Strides.data(),
                       0};
  Made->Tensor.Context = Made;
  Made->Tensor.Deleter = Exported::destroy;
  if constexpr (std::is_same_v<TensorT, dlpack::VersionedTensor>)
    Made->Tensor.Of = {1, 3};
  return nb::steal(PyCapsule_New(&Made->Tensor, TensorT::CapsuleName,
                                 Exported::destroyIfUnused));
}

nb::object Buffer::toDLPack(bool IsVersioned) const {
  waitForWork("Buffer.__dlpack__");
  return IsVersioned ? exportAs<dlpack::VersionedTensor>()
                     : exportAs<dlpack::UnversionedTensor>();
}

} // namespace streamexecutor::python
