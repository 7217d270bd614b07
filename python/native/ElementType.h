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
  std::string getName() const;

  /// Whether an array of these may be given where code states \p Stated.
  bool canBeViewOf(ElementType Stated) const;

  /// Writes \p Number as this type. If it does not convert, this gives the
  /// reason, in words that can follow its name.
  std::optional<std::string> convert(nb::handle Number, void *Out) const;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_ELEMENTTYPE_H
