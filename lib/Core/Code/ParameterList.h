//===- ParameterList.h - A kernel's parameters ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERLIST_H
#define STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERLIST_H

#include "streamexecutor-c/Bindings.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/detail/ArgumentTraits.h"
#include "llvm/ADT/ArrayRef.h"
#include <cstring>
#include <vector>

namespace streamexecutor::detail {

/// The code's signature, and what a launch needs to know of it.
class ParameterList {
public:
  /// \p Symbol, and what \p Kernel points to, outlive this.
  ParameterList(const SE_DeviceProperties &Device, const SE_KernelInfo &Kernel,
                const std::string &Symbol);
  ParameterList(const ParameterList &) = delete;
  ParameterList &operator=(const ParameterList &) = delete;

  /// Each has a type name.
  llvm::ArrayRef<SE_Parameter> get() const { return Parameters; }
  bool isKnown() const { return Flags & SE_KERNEL_HAS_SIGNATURE; }
  bool hasSharedInPlace() const { return Flags & SE_KERNEL_SHARED_IN_PLACE; }

  /// Compares the caller's signature with this, and with the device's limit.
  Error check(llvm::ArrayRef<se_argument_type> Signature) const;

  /// What each parameter points to. It may be shorter than the parameters, or,
  /// if those are not known, longer.
  std::vector<SE_ElementType> findElements() const;
  /// Fails if what an argument points to cannot be a view of what its parameter
  /// does. \p Signature has passed check(), and is as long as \p Elements.
  Error checkElements(llvm::ArrayRef<se_argument_type> Signature,
                      llvm::ArrayRef<SE_ElementType> Elements) const;

  /// Whether an address is all that any parameter needs to know of its memory.
  bool takesBareAddresses() const { return TakesBareAddresses; }

  /// The arguments of a launch that passes each parameter as a value.
  struct AsValues {
    /// How many parameters there are, or SIZE_MAX if they cannot all be passed
    /// as values.
    size_t Count = SIZE_MAX;
    /// These two end with one more entry, for shared memory.
    std::vector<size_t> Sizes;
    std::vector<uint8_t> Types;
    /// The indices of the parameters that may start with an address.
    llvm::SmallVector<uint32_t, 16> Pointers;
  };
  const AsValues &asValues() const { return Values; }

private:
  const uint32_t Flags, MaxBytes;
  const SE_ElementType *const ToldElements;
  const std::string &Symbol;
  bool TakesBareAddresses;
  AsValues Values;
  std::vector<std::string> TypeNames;
  std::vector<SE_Parameter> Parameters;
};

/// Whether a value of \p Type may have an address anywhere in it, as a struct
/// may, and so lead to memory that no argument shows.
inline bool mayHoldAddress(se_argument_type Type) {
  return Type.kind & (SE_KIND_POINTER | SE_KIND_BYTES);
}

/// Whether a value of \p Type may be a raw pointer, and nothing more.
inline bool mayBePointer(se_argument_type Type) {
  return (Type.kind & SE_KIND_POINTER) && Type.bytes == sizeof(void *);
}

/// Argument \p Index if it may be a raw pointer, its tensor's address if it may
/// be a tensor map, and otherwise null.
inline const void *getRawPointer(const se_arguments &Arguments, size_t Index) {
  const void *Pointer = nullptr;
  if (mayStartWithAddress(Arguments.types[Index]))
    std::memcpy(&Pointer, Arguments.packed.Addresses[Index], sizeof(Pointer));
  return Pointer;
}

/// Whether the value of \p Parameter may be the address of global memory.
inline bool mayBeAddress(const SE_Parameter &Parameter) {
  return Parameter.Accepts & (SE_KIND_GLOBAL_MEMORY | SE_KIND_POINTER) &&
         (!Parameter.Bytes || Parameter.Bytes == sizeof(void *));
}

/// Whether the value of \p Parameter may be such an address, or a tensor map.
inline bool mayStartWithAddress(const SE_Parameter &Parameter) {
  return mayBeAddress(Parameter) ||
         mayStartWithAddress(
             se_argument_type{Parameter.Accepts, Parameter.Bytes, false});
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERLIST_H
