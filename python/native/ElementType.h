//===- ElementType.h - Types of numbers, and conversion ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_ELEMENTTYPE_H
#define STREAMEXECUTOR_PYTHON_NATIVE_ELEMENTTYPE_H

#include "DLPack.h"
#include "Errors.h"

namespace streamexecutor::python {

/// A number's type, or a struct's size. A vector counts as its lanes.
struct ElementType {
  /// A dlpack::TypeCode.
  uint8_t Code = dlpack::Opaque;
  /// Zero if nothing is known.
  uint32_t Bytes = 0;
  /// Set for an integer that may be of either sign.
  bool IsSignless = false;

  /// Takes a name such as "float32", or NumPy's or PyTorch's type.
  static ElementType parse(nb::handle Name);
  static ElementType of(SE_ElementType Stated);

  bool isInteger() const {
    return Code == dlpack::Int || Code == dlpack::UInt || Code == dlpack::Bool;
  }
  bool isFloat() const {
    return Code == dlpack::Float || Code == dlpack::BFloat;
  }
  /// Whether these are plain bytes, which may hold anything.
  bool isRaw() const {
    return Bytes == 0 || (Code == dlpack::UInt && Bytes == 1);
  }
  std::string getName() const;

  /// Whether an array of these may be given where code states \p Stated.
  bool canBeViewOf(ElementType Stated) const {
    return Stated.Bytes <= 1 ||
           (Code == Stated.Code && Bytes == Stated.Bytes) || isAkinTo(Stated);
  }

  /// Writes \p Number as this type, in the low bytes of \p Out. False if it
  /// does not convert.
  bool convert(nb::handle Number, uint64_t &Out) const {
    // Most numbers are small counts, which any integer of 32 bits holds.
    if (Code <= dlpack::UInt && Bytes >= 4 && PyLong_CheckExact(Number.ptr())) {
      int Overflow = 0;
      Out = PyLong_AsLongAndOverflow(Number.ptr(), &Overflow);
      if (Out <= INT32_MAX)
        return true;
    }
    return convertAny(Number, Out);
  }
  /// Why that was, in words that can follow the number's name.
  std::string explainRefusal(nb::handle Number) const;
  /// Converts, or raises an error that calls the number \p Name.
  uint64_t read(nb::handle Number, const char *Name) const {
    uint64_t Bits = 0;
    if (!convert(Number, Bits))
      refuseNumber(Number, Name);
    return Bits;
  }

private:
  bool isAkinTo(ElementType Stated) const;
  bool convertAny(nb::handle Number, uint64_t &Out) const;
  [[noreturn, gnu::cold]] void refuseNumber(nb::handle Number,
                                            const char *Name) const;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_ELEMENTTYPE_H
