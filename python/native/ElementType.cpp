//===- ElementType.cpp - Types of numbers, and conversion -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "ElementType.h"

#include <cmath>
#include <cstring>

namespace streamexecutor::python {

namespace {
struct NamedType {
  std::string_view Name;
  uint8_t Code;
  uint32_t Bytes;
};
} // namespace

static constexpr NamedType NamedTypes[] = {
    {"bool", dlpack::Bool, 1},
    {"int8", dlpack::Int, 1},
    {"int16", dlpack::Int, 2},
    {"int32", dlpack::Int, 4},
    {"int64", dlpack::Int, 8},
    {"uint8", dlpack::UInt, 1},
    {"uint16", dlpack::UInt, 2},
    {"uint32", dlpack::UInt, 4},
    {"uint64", dlpack::UInt, 8},
    {"float16", dlpack::Float, 2},
    {"float32", dlpack::Float, 4},
    {"float64", dlpack::Float, 8},
    {"bfloat16", dlpack::BFloat, 2},
    {"complex64", dlpack::Complex, 8},
    {"complex128", dlpack::Complex, 16},
    {"float8_e4m3fn", dlpack::Float8E4M3FN, 1},
    {"float8_e5m2", dlpack::Float8E5M2, 1}};

ElementType ElementType::parse(nb::handle Name) {
  const nb::str Text(Name.is_type() ? Name.attr("__name__") : nb::borrow(Name));
  std::string_view Word = Text.c_str();
  Word.remove_prefix(Word.rfind('.') + 1);
  std::string Known;
  for (const NamedType &Each : NamedTypes) {
    if (Each.Name == Word)
      return {Each.Code, Each.Bytes};
    Known.append(Known.empty() ? "" : ", ").append(Each.Name);
  }
  refuse("there is no type '" + std::string(Word) + "'; there are " + Known);
}

ElementType ElementType::of(SE_ElementType Stated) {
  switch (Stated.Kind) {
  case SE_ELEMENT_INTEGER:
    return {dlpack::Int, Stated.Bytes, true};
  case SE_ELEMENT_FLOAT:
    return {dlpack::Float, Stated.Bytes};
  case SE_ELEMENT_BFLOAT:
    return {dlpack::BFloat, Stated.Bytes};
  default:
    return {dlpack::Opaque, Stated.Bytes};
  }
}

std::string ElementType::getName() const {
  for (const NamedType &Each : NamedTypes)
    if (Each.Code == Code && Each.Bytes == Bytes)
      return std::string(Each.Name);
  return std::to_string(Bytes) + "-byte elements";
}

// These are nearly the rules of se_kernel_check_elements(), which takes too
// long for each launch, and does not know what was inferred from the code.
bool ElementType::isAkinTo(ElementType Stated) const {
  if (isRaw())
    return true;
  if (Code == dlpack::Opaque || Stated.Code == dlpack::Opaque)
    return Bytes % Stated.Bytes == 0 || Stated.Bytes % Bytes == 0;
  if (Code == dlpack::Complex)
    return Stated.Code == dlpack::Float && Bytes == 2 * Stated.Bytes;
  return Bytes == Stated.Bytes &&
         (Bytes == 2 ? isInteger() || Stated.isInteger()
                     : isInteger() && Stated.isInteger());
}

/// False if \p Number, an int, is out of range.
static bool storeInteger(ElementType Type, nb::handle Number, uint64_t &Out) {
  int Overflow = 0;
  const long long Value = PyLong_AsLongLongAndOverflow(Number.ptr(), &Overflow);
  const bool MayBeNegative = Type.Code == dlpack::Int;
  const bool UsesTopBit = !MayBeNegative || Type.IsSignless;
  const uint64_t AllBits =
      Type.Code == dlpack::Bool ? 1 : UINT64_MAX >> (64 - 8 * Type.Bytes);
  uint64_t Bits = Value;
  if (Overflow > 0 && UsesTopBit)
    Bits = PyLong_AsUnsignedLongLong(Number.ptr());
  else if (Overflow)
    return false;
  if (Overflow && PyErr_Occurred()) {
    PyErr_Clear();
    return false;
  }
  if (Value < 0 && !Overflow ? !MayBeNegative || ~Bits > AllBits / 2
                             : Bits > (UsesTopBit ? AllBits : AllBits / 2))
    return false;
  Out = Bits;
  return true;
}

/// Rounds to the nearest of a 16-bit format that has so many bits of fraction.
/// Nothing if \p Value is finite and the result is not.
static std::optional<uint16_t> roundToHalfWord(double Value, int FractionBits) {
  const int Infinity = 0x7fff >> FractionBits << FractionBits;
  const int MinExponent = 1 - (Infinity >> FractionBits) / 2;
  const int Sign = std::signbit(Value) ? 0x8000 : 0;
  if (!std::isfinite(Value))
    return Sign | Infinity | std::isnan(Value) << (FractionBits - 1);
  const int Exponent = std::max(std::ilogb(Value), MinExponent);
  // The leading one, and any carry from rounding, add to the exponent's field.
  const int Magnitude =
      ((Exponent - MinExponent) << FractionBits) +
      static_cast<int>(
          std::nearbyint(std::ldexp(std::abs(Value), FractionBits - Exponent)));
  return Magnitude < Infinity ? std::optional<uint16_t>(Sign | Magnitude)
                              : std::nullopt;
}

/// False if \p Value is out of range.
static bool storeFloat(ElementType Type, double Value, uint64_t &Out) {
  if (Type.Bytes == 8) {
    std::memcpy(&Out, &Value, 8);
    return true;
  }
  if (Type.Bytes == 4) {
    const auto Single = static_cast<float>(Value);
    std::memcpy(&Out, &Single, 4);
    return std::isinf(Single) == std::isinf(Value);
  }
  const std::optional<uint16_t> Half =
      roundToHalfWord(Value, Type.Code == dlpack::BFloat ? 7 : 10);
  Out = Half.value_or(0);
  return Half.has_value();
}

/// An int or a float for a type of that kind, or null if \p Number is none.
static nb::object toPlainNumber(ElementType Type, nb::handle Number) {
  PyObject *Given = Number.ptr();
  nb::object Plain;
  // Unlike Python's, NumPy's bool is no integer, and its complex is a float.
  auto IsNumPys = [&](const std::string &Name) {
    return describeTypeOf(Number).rfind("numpy." + Name, 0) == 0;
  };
  if (Type.isInteger() && IsNumPys("bool"))
    Plain = nb::bool_(Number);
  else if (Type.isInteger() || (Type.isFloat() && PyLong_Check(Given)))
    Plain = nb::steal(PyNumber_Index(Given));
  else if (Type.isFloat() && PyNumber_Check(Given) && !IsNumPys("complex"))
    Plain = nb::steal(PyNumber_Float(Given));
  PyErr_Clear();
  return Plain;
}

bool ElementType::convertAny(nb::handle Number, uint64_t &Out) const {
  if (isInteger() && PyLong_Check(Number.ptr()))
    return storeInteger(*this, Number, Out);
  if (isFloat() && PyFloat_Check(Number.ptr()))
    return storeFloat(*this, PyFloat_AS_DOUBLE(Number.ptr()), Out);
  nb::object Plain = toPlainNumber(*this, Number);
  if (Plain && isFloat()) {
    Plain = nb::steal(PyNumber_Float(Plain.ptr()));
    PyErr_Clear();
  }
  return Plain && convert(Plain, Out);
}

void ElementType::refuseNumber(nb::handle Number, const char *Name) const {
  refuse(Name + (" " + explainRefusal(Number)));
}

std::string ElementType::explainRefusal(nb::handle Number) const {
  if (!toPlainNumber(*this, Number))
    return "is of type " + describeTypeOf(Number) +
           ", which does not convert to " + getName();
  return "is " + std::string(nb::str(Number).c_str()) +
         ", which is out of range for " + getName();
}

} // namespace streamexecutor::python
