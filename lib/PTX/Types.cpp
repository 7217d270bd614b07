//===- Types.cpp - PTX's types and state spaces ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Types.h"
#include "llvm/ADT/StringSwitch.h"

namespace streamexecutor::ptx {

static constexpr std::pair<llvm::StringLiteral, Type> TypeNames[] = {
    {".b32", {Type::Bits, 32}},
    {".f32", {Type::Float, 32}},
    {".u32", {Type::Unsigned, 32}},
    {".s32", {Type::Signed, 32}},
    {".b64", {Type::Bits, 64}},
    {".f64", {Type::Float, 64}},
    {".u64", {Type::Unsigned, 64}},
    {".s64", {Type::Signed, 64}},
    {".b16", {Type::Bits, 16}},
    {".f16", {Type::Float, 16}},
    {".u16", {Type::Unsigned, 16}},
    {".s16", {Type::Signed, 16}},
    {".b8", {Type::Bits, 8}},
    {".b128", {Type::Bits, 128}},
    {".u8", {Type::Unsigned, 8}},
    {".s8", {Type::Signed, 8}},
    {".u4", {Type::Unsigned, 4}},
    {".s4", {Type::Signed, 4}},
    {".u2", {Type::Unsigned, 2}},
    {".s2", {Type::Signed, 2}},
    {".b1", {Type::Bits, 1}},
    {".pred", {Type::Predicate, 1}},
    {".f16x2", {Type::Float, 16, 2}},
    {".f32x2", {Type::Float, 32, 2}},
    {".bf16", {Type::BFloat, 16}},
    {".bf16x2", {Type::BFloat, 16, 2}},
    {".u16x2", {Type::Unsigned, 16, 2}},
    {".s16x2", {Type::Signed, 16, 2}},
    {".e4m3", {Type::E4M3, 8}},
    {".e4m3x2", {Type::E4M3, 8, 2}},
    {".e5m2", {Type::E5M2, 8}},
    {".e5m2x2", {Type::E5M2, 8, 2}},
    {".tf32", {Type::TensorFloat, 32}},
    {".texref", {Type::Texture, 64}},
    {".samplerref", {Type::Sampler, 64}},
    {".surfref", {Type::Surface, 64}},
};

llvm::StringRef Type::getName() const {
  for (const auto &[Name, Known] : TypeNames)
    if (Known == *this)
      return Name;
  return {};
}

std::optional<Type> parseType(llvm::StringRef Directive) {
  for (const auto &[Name, Known] : TypeNames)
    if (Name == Directive)
      return Known;
  return std::nullopt;
}

llvm::StringRef dropQualifier(llvm::StringRef Directive) {
  return Directive.take_until([](char C) { return C == ':' || C == '['; });
}

std::optional<Space> parseSpace(llvm::StringRef Directive) {
  return llvm::StringSwitch<std::optional<Space>>(dropQualifier(Directive))
      .Case(".reg", Space::Register)
      .Case(".global", Space::Global)
      .Case(".const", Space::Constant)
      .Case(".shared", Space::Shared)
      .Case(".local", Space::Local)
      .Case(".param", Space::Parameter)
      .Case(".tex", Space::Texture)
      .Default(std::nullopt);
}

} // namespace streamexecutor::ptx
