//===- DLPack.h - The layouts of DLPack 1.3 ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The dlpack.h of current distributions is too old to describe the C exchange.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_DLPACK_H
#define STREAMEXECUTOR_PYTHON_NATIVE_DLPACK_H

#include <cstdint>

namespace streamexecutor::python {

namespace dlpack {

enum DeviceType : int32_t { CPU = 1, CUDA = 2, CUDAHost = 3, CUDAManaged = 13 };

struct Device {
  int32_t Type, Id;
};

enum TypeCode : uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  Opaque = 3,
  BFloat = 4,
  Complex = 5,
  Bool = 6,
  Float8E4M3FN = 10,
  Float8E5M2 = 12,
  /// Ours, for a type that DLPack lacks and that is no struct.
  Unheard = 255
};

struct DataType {
  uint8_t Code, Bits;
  uint16_t Lanes;
};

struct Tensor {
  void *Data;
  Device Place;
  int32_t Rank;
  DataType Type;
  /// The strides are in elements, and may be null for a dense tensor.
  int64_t *Shape, *Strides;
  uint64_t ByteOffset;
};

struct Version {
  uint32_t Major, Minor;
};

/// What a capsule named "dltensor" holds.
struct UnversionedTensor {
  static constexpr const char *CapsuleName = "dltensor";

  Tensor View;
  void *Context;
  void (*Deleter)(UnversionedTensor *);
};

struct VersionedTensor {
  static constexpr const char *CapsuleName = "dltensor_versioned";
  static constexpr uint64_t IsReadOnly = 1, IsCopied = 2;

  Version Of;
  void *Context;
  void (*Deleter)(VersionedTensor *);
  uint64_t Flags;
  Tensor View;
};

/// What a type offers as `__dlpack_c_exchange_api__`. A function that fails
/// returns -1, with a Python exception set.
struct ExchangeAPI {
  static constexpr const char *CapsuleName = "dlpack_exchange_api";

  Version Of;
  const ExchangeAPI *Earlier;
  void *Allocate;
  int (*ToManaged)(void *Object, VersionedTensor **Out);
  void *FromManaged;
  /// It may be null. The result is valid until Python runs again.
  int (*ViewObject)(void *Object, Tensor *Out);
  int (*GetCurrentStream)(int32_t DeviceType, int32_t Id, void **Out);
};

} // namespace dlpack

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_DLPACK_H
