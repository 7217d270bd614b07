//===- Array.cpp - Any library's array, with no copy ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Array.h"
#include "Buffer.h"

#include <cstring>
#include <unordered_map>

namespace streamexecutor::python {

using namespace nb::literals;

static const dlpack::ExchangeAPI *findExchange(nb::handle Type) {
  const nb::object Capsule =
      nb::getattr(Type, "__dlpack_c_exchange_api__", nb::none());
  const char *Name = dlpack::ExchangeAPI::CapsuleName;
  if (!PyCapsule_IsValid(Capsule.ptr(), Name))
    return nullptr;
  const auto *API = static_cast<const dlpack::ExchangeAPI *>(
      PyCapsule_GetPointer(Capsule.ptr(), Name));
  while (API && API->Of.Major != 1)
    API = API->Earlier;
  return API && API->ViewObject ? API : nullptr;
}

static Producer describeProducer(nb::handle Object) {
  const nb::handle Type = Object.type();
  const nb::object Library =
      nb::module_::import_("streamexecutor._libraries").attr("find")(Type);
  Producer Made = {nb::borrow(Type),
                   Producer::NoArray,
                   findExchange(Type),
                   Library.attr("get_stream"),
                   Library.attr("get_storage"),
                   nb::cast<bool>(Library.attr("is_immutable"))};
  const bool HasDLPack = nb::hasattr(Type, "__dlpack__");
  Made.IsNeverValue = HasDLPack && !nb::cast<bool>(Library.attr("is_scalar"));
  if (nb::isinstance<Buffer>(Object))
    Made.Way = Producer::OwnBuffer;
  else if (Made.API)
    Made.Way = Producer::Exchange;
  else if (PyObject_CheckBuffer(Object.ptr()) &&
           nb::cast<bool>(Library.attr("has_host_buffers")))
    Made.Way = Producer::BufferProtocol;
  else if (HasDLPack)
    Made.Way = Producer::Capsule;
  return Made;
}

const Producer &Producer::find(nb::handle Object) {
  auto &Known = getImmortal<std::unordered_map<PyObject *, Producer>>();
  auto Found = Known.find(Object.type().ptr());
  if (Found == Known.end())
    Found = Known.emplace(Object.type().ptr(), describeProducer(Object)).first;
  return Found->second;
}

void *Producer::getCurrentStream(int Ordinal) const {
  void *Stream = nullptr;
  if (API && API->GetCurrentStream(dlpack::CUDA, Ordinal, &Stream))
    throw nb::python_error();
  if (!API && !StreamGetter.is_none())
    Stream =
        reinterpret_cast<void *>(nb::cast<uintptr_t>(StreamGetter(Ordinal)));
  return Stream;
}

/// Strides are in units of \p Unit bytes, and may be null for a dense array.
template <typename T>
[[gnu::always_inline]] inline static void
measure(Array &A, size_t ItemBytes, int Rank, const T *Shape, const T *Strides,
        int64_t Unit, ArrayLayout *Layout) {
  if (Layout)
    *Layout = {{Shape, Shape + Rank}, std::vector<int64_t>(Rank)};
  int64_t Dense = ItemBytes, Span = ItemBytes;
  for (int I = Rank - 1; I >= 0; --I) {
    const int64_t Stride = Strides ? Strides[I] * Unit : Dense;
    if (Layout)
      Layout->Strides[I] = Stride;
    A.IsContiguous &= Stride == Dense || Shape[I] == 1;
    Span += (Shape[I] - 1) * std::max<int64_t>(Stride, 0);
    Dense *= Shape[I];
  }
  A.IsContiguous |= !Dense;
  A.Bytes = Dense ? Span : 0;
}

[[gnu::always_inline]] inline static void
takeTensor(Array &A, const dlpack::Tensor &View, ArrayLayout *Layout) {
  const uint32_t ItemBytes = (View.Type.Bits * View.Type.Lanes + 7) / 8;
  A.Address = static_cast<char *>(View.Data) + View.ByteOffset;
  A.Type = {View.Type.Code, (View.Type.Bits + 7U) / 8};
  A.Place = View.Place;
  measure(A, ItemBytes, View.Rank, View.Shape, View.Strides, ItemBytes, Layout);
}

/// \p Format is in the syntax of Python's struct module.
static uint8_t getTypeCode(std::string_view Format) {
  if (Format.find_first_of("@=<") == 0)
    Format.remove_prefix(1);
  if (Format == "Zf" || Format == "Zd")
    return dlpack::Complex;
  auto IsOneOf = [&](const char *Letters) {
    return Format.size() == 1 && std::strchr(Letters, Format[0]);
  };
  if (Format == "g" || Format == "Zg" || Format.back() == 'w')
    return dlpack::Unheard;
  return IsOneOf("bhilqn")   ? dlpack::Int
         : IsOneOf("BHILQN") ? dlpack::UInt
         : IsOneOf("efd")    ? dlpack::Float
         : IsOneOf("?")      ? dlpack::Bool
                             : dlpack::Opaque;
}

static void takeBuffer(Array &A, ArrayLayout *Layout) {
  A.Export = nb::steal(PyMemoryView_FromObject(A.Source.ptr()));
  if (!A.Export)
    throw nb::python_error();
  const Py_buffer &View = *PyMemoryView_GET_BUFFER(A.Export.ptr());
  const std::string_view Format = View.format;
  if (Format == "O" || Format.find_first_of(">!") == 0)
    refuse("an array of Python objects, or of big-endian numbers, is of no use "
           "to a device");
  A.Address = View.buf;
  A.Type = {getTypeCode(Format), static_cast<uint32_t>(View.itemsize)};
  A.IsReadOnly = View.readonly;
  measure(A, View.itemsize, View.ndim, View.shape, View.strides, 1, Layout);
}

/// The capsule is never consumed, so its own end frees what it holds.
static void takeCapsule(Array &A, ArrayLayout *Layout) {
  // -1 asks for no ordering. None orders the legacy stream after the array.
  nb::object Stream = nb::none();
  if (A.From->hasCurrentStream() &&
      !A.Source.attr("__dlpack_device__")()[0].equal(nb::int_(+dlpack::CPU)))
    Stream = nb::int_(-1);
  const nb::object Method = A.Source.attr("__dlpack__");
  try {
    A.Export =
        Method("stream"_a = Stream, "max_version"_a = nb::make_tuple(1, 3));
  } catch (nb::python_error &Failure) {
    if (!Failure.matches(PyExc_TypeError))
      throw;
    A.Export = Method("stream"_a = Stream);
  }

  using Versioned = dlpack::VersionedTensor;
  using Unversioned = dlpack::UnversionedTensor;
  auto Open = [&](const char *Name) {
    return PyCapsule_IsValid(A.Export.ptr(), Name)
               ? PyCapsule_GetPointer(A.Export.ptr(), Name)
               : nullptr;
  };
  if (auto *Old = static_cast<Unversioned *>(Open(Unversioned::CapsuleName)))
    return takeTensor(A, Old->View, Layout);
  const auto *New = static_cast<Versioned *>(Open(Versioned::CapsuleName));
  if (!New || New->Of.Major != 1)
    refuse(describeTypeOf(A.Source) + " gave no tensor of DLPack 1");
  // A write to a copy would be lost.
  A.IsReadOnly |= New->Flags & (Versioned::IsReadOnly | Versioned::IsCopied);
  takeTensor(A, New->View, Layout);
}

bool isTrue(nb::handle Object, const char *Method) {
  return nb::hasattr(Object, Method) && nb::bool_(Object.attr(Method)());
}

static void takeOwn(Array &A, ArrayLayout *Layout) {
  const Buffer &Ours = *nb::inst_ptr<Buffer>(A.Source);
  A.Own = &Ours.getMemory();
  A.Type = Ours.getType();
  A.Bytes = A.Own->view.Bytes;
  if (Layout)
    measure<int64_t>(A, A.Type.Bytes, Ours.getShape().size(),
                     Ours.getShape().data(), nullptr, 1, Layout);
}

[[noreturn, gnu::cold]] static void refuseImport(const Array &A,
                                                 nb::python_error Failure) {
  if (!Failure.matches(PyExc_Exception) || isOurs(Failure))
    throw std::move(Failure);
  const std::string Cause = nb::str(Failure.value()).c_str();
  refuse("this " + describeTypeOf(A.Source) +
         " does not share its memory: " + Cause.substr(0, Cause.find('\n')));
}

[[gnu::noinline]] static bool importWithoutExchange(Array &A,
                                                    ArrayLayout *Layout) {
  try {
    if (A.From->Way == Producer::OwnBuffer)
      takeOwn(A, Layout);
    else if (A.From->Way == Producer::BufferProtocol)
      takeBuffer(A, Layout);
    else if (A.From->Way == Producer::Capsule)
      takeCapsule(A, Layout);
  } catch (nb::python_error &Failure) {
    refuseImport(A, std::move(Failure));
  }
  return A.From->Way != Producer::NoArray;
}

[[gnu::always_inline]] inline static bool
importArray(Array &A, nb::handle Object, ArrayLayout *Layout) {
  A.From = &Producer::of(Object);
  A.Source = nb::borrow(Object);
  A.IsReadOnly = A.From->IsImmutable;
  if (A.From->Way != Producer::Exchange)
    return importWithoutExchange(A, Layout);
  dlpack::Tensor View;
  if (A.From->API->ViewObject(Object.ptr(), &View))
    refuseImport(A, nb::python_error());
  takeTensor(A, View, Layout);
  if (A.Type.Code == dlpack::Complex && isTrue(Object, "is_conj"))
    refuse("a tensor is only marked as conjugated; call resolve_conj() first");
  return true;
}

bool Array::tryImport(nb::handle Object) {
  return importArray(*this, Object, nullptr);
}

Array Array::import(nb::handle Object, const char *Role, ArrayLayout *Layout) {
  Array Made;
  if (!importArray(Made, Object, Layout))
    refuse(Role + (" is of type " + describeTypeOf(Object)) +
           ", which is not an array");
  return Made;
}

/// Null if the library does not give one.
static nb::object takeManagedTensor(const Array &A) {
  dlpack::VersionedTensor *Managed = nullptr;
  if (A.From->API->ToManaged(A.Source.ptr(), &Managed)) {
    PyErr_Clear();
    return {};
  }
  return nb::capsule(Managed, [](void *Held) noexcept {
    if (auto *Tensor = static_cast<dlpack::VersionedTensor *>(Held);
        Tensor->Deleter)
      Tensor->Deleter(Tensor);
  });
}

nb::object Array::retainMemory() const {
  if (!From)
    return {};
  // While PyTorch's tensor has such an owner, viewing it takes half the time.
  nb::object Owner =
      From->Way == Producer::Exchange ? takeManagedTensor(*this) : Export;
  if (From->StorageGetter.is_none())
    return Owner;
  return nb::make_tuple(From->StorageGetter(Source),
                        Owner ? Owner : nb::none());
}

std::string Array::describePlace() const {
  if (Place.Type == dlpack::CPU)
    return "the CPU";
  const std::string Id = std::to_string(Place.Id);
  return Place.Type == dlpack::CUDA ? "CUDA device " + Id
                                    : "device " + Id + " of DLPack's type " +
                                          std::to_string(Place.Type);
}

} // namespace streamexecutor::python
