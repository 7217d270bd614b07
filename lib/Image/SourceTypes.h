//===- SourceTypes.h - The types that a kernel's source states ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_SOURCETYPES_H
#define STREAMEXECUTOR_LIB_IMAGE_SOURCETYPES_H

#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace streamexecutor {

/// A number, or a vector of numbers.
struct NumberType {
  SE_ElementType Lane = {};
  /// The lanes that take room. OpenCL's vectors of three have four.
  uint32_t Lanes = 1;
  bool IsSigned = true;

  uint32_t getBytes() const { return Lane.Bytes * Lanes; }
};

/// Knows the numbers of C++, <cstdint> and CUDA: `unsigned int`, `uint8_t`,
/// `__half2`, `float4`.
std::optional<NumberType> findCUDANumber(llvm::StringRef Name);
/// Knows those of OpenCL C: `uint`, `half`, `float16`.
std::optional<NumberType> findOpenCLNumber(llvm::StringRef Name);

/// A parameter in C++.
struct ParameterSpelling {
  /// The value's type, or what a pointer points to, with no qualifiers.
  std::string Name;
  bool IsPointer = false;
  /// Whether a pointer points to const.
  bool IsConst = false;

  /// What a pointer points to, as far as its name tells.
  SE_ElementType getElements() const;
};

/// Reads a list such as `float const*, Pair<int, int>`.
std::vector<ParameterSpelling> readParameterList(llvm::StringRef List);

/// In relocatable code, nvcc puts a prefix before each symbol that is private
/// to its file.
llvm::StringRef dropStaticPrefix(llvm::StringRef Symbol);

/// The parameters in a mangled name, or nothing for any other symbol.
std::optional<std::vector<ParameterSpelling>>
readMangledParameters(const std::string &Symbol);

/// Whether memory that holds \p Given may be meant where the code states
/// \p Stated. Signs do not matter, bytes and structs may hold anything, and an
/// integer may stand for a small float that the caller's language lacks.
bool canBeViewOf(SE_ElementType Given, SE_ElementType Stated);

bool isValid(SE_ElementType Type);

/// Such as "float32".
std::string describeElements(SE_ElementType Type);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_SOURCETYPES_H
