//===- TensorMap.cpp - Descriptors for tensor copies ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "TensorMap.h"

#include <cstring>
#include <limits>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

using namespace nb::literals;
using Numbers = std::vector<int64_t>;

/// Stores a list that is given outermost first, as the runtime takes it.
template <typename T, size_t N>
static void storeReversed(const Numbers &Given, size_t Count, const char *Name,
                          T (&Out)[N]) {
  if (Given.size() != Count || Count > N)
    refuse(Name + (" has " + std::to_string(Given.size())) +
           " entries, and must have " + std::to_string(std::min(Count, N)));
  for (size_t I = 0; I < Count; ++I) {
    const int64_t Value = Given[Count - 1 - I];
    Out[I] = static_cast<T>(Value);
    if (static_cast<int64_t>(Out[I]) != Value ||
        (Value < 0 && std::is_unsigned_v<T>))
      refuse(Name + (" has " + std::to_string(Value)) +
             ", which is out of range");
  }
}

static SE_TensorElement getElement(ElementType Type) {
  const bool IsSigned = Type.Code == dlpack::Int;
  switch (Type.Bytes) {
  case 1:
    return SE_TENSOR_UINT8;
  case 2:
    return Type.Code == dlpack::BFloat ? SE_TENSOR_BFLOAT16
           : Type.isFloat()            ? SE_TENSOR_FLOAT16
                                       : SE_TENSOR_UINT16;
  case 4:
    return Type.isFloat() ? SE_TENSOR_FLOAT32
           : IsSigned     ? SE_TENSOR_INT32
                          : SE_TENSOR_UINT32;
  case 8:
    return Type.isFloat() ? SE_TENSOR_FLOAT64
           : IsSigned     ? SE_TENSOR_INT64
                          : SE_TENSOR_UINT64;
  default:
    refuse("a tensor map cannot hold " + Type.getName());
  }
}

/// The position of \p Bytes among zero and the three spans from \p Least up.
static uint32_t findSpan(uint32_t Bytes, uint32_t Least, const char *Name) {
  for (uint32_t I = 0; I < 4; ++I)
    if (Bytes == (I ? Least << (I - 1) : 0))
      return I;
  refuse(Name +
         (" must be 0, or a power of two from " + std::to_string(Least)) +
         " to " + std::to_string(4 * Least));
}

static TensorMap encode(Device &Dev, nb::handle Source, const Numbers &Box,
                        const std::optional<Numbers> &Shape,
                        const std::optional<Numbers> &Strides,
                        nb::handle TypeName,
                        const std::optional<Numbers> &ElementStrides,
                        uint32_t Swizzle, uint32_t L2Promotion, bool FillsNaN,
                        bool RoundsToTF32,
                        const std::optional<std::vector<Numbers>> &Corners) {
  ArrayLayout Given;
  TensorMap Map = {{}, Array::import(Source, "the tensor", &Given), Dev.get()};
  const Array &Tensor = Map.Tensor;
  if (!Dev.reaches(Tensor))
    Dev.refuseUnreached(Tensor, "the tensor");
  const ElementType Type =
      TypeName.is_none() ? Tensor.Type : ElementType::parse(TypeName);
  if (Shape)
    Given.Shape = *Shape;
  if (Strides) {
    Given.Strides = *Strides;
    for (int64_t &Stride : Given.Strides)
      if (__builtin_mul_overflow(Stride, Type.Bytes, &Stride))
        refuse("a stride is out of range");
  }
  if (Given.Strides.empty() || Given.Strides.back() != Type.Bytes)
    refuse("the tensor's last dimension must be contiguous");
  Given.Strides.pop_back();
  if (RoundsToTF32 && getElement(Type) != SE_TENSOR_FLOAT32)
    refuse("only float32 can be rounded to tf32");

  SE_TensorLayout Layout = {};
  Layout.StructSize = sizeof(Layout);
  Layout.Element =
      RoundsToTF32 ? SE_TensorElement{SE_TENSOR_TFLOAT32} : getElement(Type);
  const size_t Rank = Layout.Rank = Given.Shape.size();
  storeReversed(Given.Shape, Rank, "the shape", Layout.Extents);
  storeReversed(Given.Strides, Rank - 1, "the list of outer strides",
                Layout.Strides);
  if (ElementStrides)
    storeReversed(*ElementStrides, Rank, "element_strides",
                  Layout.ElementStrides);
  storeReversed(Box, Corners ? 2 : Rank, "the box", Layout.Box);
  if (Corners) {
    if (Corners->size() != 2 || Rank < 3)
      refuse("im2col takes two corners, and a tensor of at least 3 dimensions");
    Layout.Mode = SE_TENSOR_IM2COL;
    Layout.ChannelsPerPixel = Layout.Box[0];
    Layout.PixelsPerColumn = Layout.Box[1];
    storeReversed(Corners->front(), Rank - 2, "a corner", Layout.LowerCorner);
    storeReversed(Corners->back(), Rank - 2, "a corner", Layout.UpperCorner);
  }
  Layout.Swizzle = findSpan(Swizzle, 32, "swizzle");
  Layout.L2Promotion = findSpan(L2Promotion, 64, "l2_promotion");
  Layout.Fill = FillsNaN ? SE_FILL_NAN : SE_FILL_ZERO;

  SE_TensorMap Encoded;
  call("Device.tensor_map", [&] {
    return Tensor.Own ? se_tensor_map_create_in_range(Dev.get(), Tensor.Own,
                                                      &Layout, &Encoded)
                      : se_tensor_map_create(Dev.get(), Tensor.Address, &Layout,
                                             &Encoded);
  });
  std::memcpy(Map.Words, &Encoded, sizeof(Encoded));
  return Map;
}

void bindTensorMaps(nb::module_ &M, nb::class_<Device> &Devices) {
  nb::class_<TensorMap>(M, "TensorMap", nb::is_final())
      .def("__bytes__", [](const TensorMap &Map) {
        return nb::bytes(Map.Words, sizeof(Map.Words));
      });
  Devices.def("tensor_map", encode, "tensor"_a, "box"_a, nb::kw_only(),
              "shape"_a = nb::none(), "strides"_a = nb::none(),
              "dtype"_a = nb::none(), "element_strides"_a = nb::none(),
              "swizzle"_a = 0, "l2_promotion"_a = 0, "fill_nan"_a = false,
              "round_to_tf32"_a = false, "im2col"_a = nb::none());
}

} // namespace streamexecutor::python
