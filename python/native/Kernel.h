//===- Kernel.h - A kernel, and what its parameters take --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_KERNEL_H
#define STREAMEXECUTOR_PYTHON_NATIVE_KERNEL_H

#include "Device.h"

namespace streamexecutor::python {

struct Parameter {
  bool takesArrays() const { return Accepts & SE_KIND_GLOBAL_MEMORY; }
  uint32_t getKindOfNumber() const {
    return Number.isFloat() ? SE_KIND_FLOAT : SE_KIND_INTEGER;
  }
  /// Such as "float32", "const float32*" or ".b64".
  std::string describe() const;

  /// SE_KIND_* bits.
  uint32_t Accepts = 0;
  uint32_t Bytes = 0;
  /// Where a launch keeps its value.
  size_t FirstWord = 0;
  /// Each of these two has no size if it is not known.
  ElementType Number, Elements;
  bool IsReadOnly = false;
  /// As the code spells it.
  std::string TypeName;
};

class Kernel {
public:
  /// \p Signature has a type's name, or None, for each parameter. If it is None
  /// itself, all comes from the code.
  Kernel(Device &Dev, Handle<se_kernel> Made, nb::handle Signature);

  se_kernel *get() const { return Self.get(); }
  const ObjectRef<Device> &getDevice() const { return Dev; }
  const se_kernel_info &getInfo() const { return Info; }

  /// Fails if they are not known.
  const std::vector<Parameter> &getParameters() const {
    if (!HasParameters)
      refuseUnknownParameters();
    return Parameters;
  }
  /// How many 64-bit words their values take.
  size_t getValueWords() const { return ValueWords; }
  /// Such as "axpy(float32, float32*)".
  std::string describe() const;

private:
  void readCode(bool WithRoles);
  void readSignature(nb::handle Signature);
  [[noreturn]] void refuseUnknownParameters() const;

  const ObjectRef<Device> Dev;
  const Handle<se_kernel> Self;
  se_kernel_info Info = {};
  std::vector<Parameter> Parameters;
  bool HasParameters = false;
  size_t ValueWords = 0;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_KERNEL_H
