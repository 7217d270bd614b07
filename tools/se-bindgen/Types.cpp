//===- Types.cpp - A parameter's type in C++ ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Types.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace streamexecutor::bindgen {

/// C++17 has no half, so that is given as its bits, as cl_half is.
static ParameterType makeNumber(bool IsFloat, bool IsSigned, uint32_t Bytes) {
  if (IsFloat && Bytes > 2)
    return {SE_KIND_FLOAT, Bytes, Bytes == 4 ? "float" : "double"};
  return {SE_KIND_INTEGER, Bytes,
          llvm::formatv("::std::{0}int{1}_t", IsSigned && !IsFloat ? "" : "u",
                        Bytes * 8)};
}

static ParameterType makeUnnamed(uint32_t Bytes) {
  return {SE_KIND_BYTES, Bytes,
          Bytes ? llvm::formatv("::streamexecutor::AnyValue<{0}>", Bytes).str()
                : ""};
}

static ParameterType pointTo(ParameterType Type, bool IsConst) {
  Type.Kind = SE_KIND_GLOBAL_MEMORY;
  Type.Bytes = sizeof(void *);
  Type.Name.insert(0, IsConst ? "const " : "");
  return Type;
}

/// Any but the numbers of the language and of <cstdint> is a struct.
static ParameterType describeNamed(StringRef Name) {
  ParameterType Type = {SE_KIND_BYTES, 0, Name.str()};
  const std::optional<NumberType> Number = findCUDANumber(Name);
  if (!Number)
    return Type;
  Type.Elements = Number->Lane;
  const bool IsFloat = Number->Lane.Kind != SE_ELEMENT_INTEGER;
  if (Number->Lanes == 1 && Name.back() != '1' &&
      (!IsFloat || Number->Lane.Bytes > 2)) {
    Type.Kind = IsFloat ? SE_KIND_FLOAT : SE_KIND_INTEGER;
    Type.Bytes = Number->Lane.Bytes;
  }
  return Type;
}

Expected<std::vector<ParameterType>> parseDeclaredTypes(StringRef List) {
  static const llvm::Regex Grammar(
      "^((un)?signed )?(long )?(::)?[A-Za-z_][A-Za-z0-9_]*"
      "(::[A-Za-z_][A-Za-z0-9_]*)*(<[A-Za-z0-9_:, ]+>)?$");
  std::vector<ParameterType> Types;
  for (const ParameterSpelling &Each : readParameterList(List)) {
    StringRef Name = Each.Name;
    const bool IsShared = Name.consume_front("shared ");
    if (IsShared)
      Name.consume_front("const ");
    if (!Grammar.match(Name) ||
        (Name == "void" && !Each.IsPointer && !IsShared))
      return invalidArgument("parameter {0}, '{1}', is not of the form TYPE, "
                             "[const] TYPE * or shared TYPE",
                             Types.size(), Each.Name);
    ParameterType Type = describeNamed(Name);
    if (IsShared)
      Type = {SE_KIND_SHARED_MEMORY, 0, Type.Name, Type.Elements};
    else if (Each.IsPointer)
      Type = pointTo(Type, Each.IsConst);
    Types.push_back(std::move(Type));
  }
  return Types;
}

static bool isVendorStruct(StringRef Name) {
  static const llvm::Regex Names(
      "^(__half2?|__nv_bfloat162?|__nv_fp[468](x[24])?_e[0-9]m[0-9]|dim3|"
      "CUtensorMap_st|"
      "(u?(char|short|int|long|longlong)|float|double)[1-4](_(16|32)a)?)$");
  return Names.match(Name);
}

ParameterType bindMangled(const ParameterSpelling &Spelled,
                          const ptx::Variable &InPTX,
                          llvm::ArrayRef<std::string> Nameable) {
  ParameterType Type = describeNamed(Spelled.Name);
  const bool IsKnown =
      Type.Kind != SE_KIND_BYTES || llvm::is_contained(Nameable, Spelled.Name);
  if (isVendorStruct(Spelled.Name)) {
    Type.VendorStruct = Type.Name;
    Type.Name.insert(0, "::");
  } else if (!IsKnown && Spelled.IsPointer) {
    Type = describeNamed("void");
  } else if (!IsKnown) {
    // It may be a template's name for a number or a pointer. If the PTX has a
    // small integer, it may be an enum too.
    Type = bindPTX(InPTX);
    if (Type.Kind == SE_KIND_INTEGER)
      Type = makeUnnamed(Type.Bytes);
  }
  return Spelled.IsPointer ? pointTo(Type, Spelled.IsConst) : Type;
}

ParameterType bindOpenCL(const openclc::Parameter &P,
                         llvm::ArrayRef<std::string> Nameable) {
  using openclc::AddressSpace;
  if (P.IsOpaque)
    return {};
  const StringRef Name =
      StringRef(P.TypeName).substr(P.TypeName.rfind(' ') + 1);
  ParameterType Type;
  if (const std::optional<NumberType> Number = findOpenCLNumber(P.Builtin)) {
    Type = makeNumber(Number->Lane.Kind == SE_ELEMENT_FLOAT, Number->IsSigned,
                      Number->Lane.Bytes);
    if (Number->Lanes > 1)
      Type = {
          SE_KIND_BYTES, Number->getBytes(),
          llvm::formatv("::std::array<{0}, {1}>", Type.Name, Number->Lanes)};
  } else if (llvm::is_contained(Nameable, Name)) {
    Type.Name = Name.str();
  } else {
    Type = P.Space == AddressSpace::Private ? makeUnnamed(P.Bytes)
                                            : describeNamed("void");
  }
  if (P.Space == AddressSpace::Private)
    return Type;
  if (P.Space == AddressSpace::Local)
    return {SE_KIND_SHARED_MEMORY, 0, Type.Name};
  return pointTo(Type, P.IsConst || P.Space == AddressSpace::Constant);
}

ParameterType bindPTX(const ptx::Variable &V) {
  const ptx::Type T = V.Element;
  if (!V.Extents.empty() || V.VectorWidth > 1)
    return makeUnnamed(V.getBytes());
  // Bits may be an integer or a float, and 64 of them a pointer to anything.
  if (T.Lanes > 1 || T.Kind == ptx::Type::Bits || T.Kind > ptx::Type::Float ||
      (T.isInteger() ? T.LaneBits == 64 : T.LaneBits < 32))
    return {};
  return makeNumber(T.isFloat(), T.isSigned(), T.getBytes());
}

} // namespace streamexecutor::bindgen
