//===- Kernel.cpp - A kernel, and what its parameters take ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

static constexpr const char *LookUpName = "Module.kernel";

std::string Parameter::describe() const {
  if (Number.Bytes)
    return Number.getName();
  if (!Elements.Bytes)
    return TypeName;
  return (IsReadOnly ? "const " : "") + Elements.getName() + "*";
}

Kernel::Kernel(Device &Dev, Handle<se_kernel> Made, nb::handle Signature)
    : Dev(Dev), Self(std::move(Made)) {
  Info.struct_size = sizeof(Info);
  call(LookUpName, [&] { return se_kernel_get_info(get(), &Info); });
  if (Signature.is_none())
    readCode(/*WithRoles=*/true);
  else
    readSignature(Signature);
  for (Parameter &Each : Parameters) {
    Each.FirstWord = ValueWords;
    ValueWords += (Each.Bytes + size_t(7)) / 8;
  }
}

void Kernel::readCode(bool WithRoles) {
  HasParameters = Info.has_signature;
  std::vector<se_parameter_role> Roles(Info.parameter_count);
  if (!Roles.empty() && WithRoles) {
    Roles[0].struct_size = sizeof(se_parameter_role);
    call(LookUpName, [&] {
      return se_kernel_get_roles(get(), Roles.data(), Roles.size());
    });
  }
  for (size_t I = 0; I < Roles.size(); ++I) {
    const auto &Code = *reinterpret_cast<const SE_Parameter *>(
        reinterpret_cast<const char *>(Info.parameters) +
        I * Info.parameters->StructSize);
    const se_parameter_role &Role = Roles[I];
    Parameter P = {Code.Accepts,
                   Code.Bytes,
                   0,
                   ElementType::of(Role.number),
                   ElementType::of(Role.elements),
                   Role.is_read_only,
                   Code.TypeName};
    if (Role.is_signed || Role.is_unsigned)
      P.Number = {Role.is_signed ? dlpack::Int : dlpack::UInt, P.Bytes};
    if (P.Number.Bytes)
      P.Accepts &= ~(SE_KIND_GLOBAL_MEMORY | SE_KIND_POINTER);
    Parameters.push_back(std::move(P));
  }
}

/// Reads a name such as "int32", "const float32*", "void*" or "TensorMap".
static Parameter parseParameter(const std::string &Name) {
  Parameter P;
  P.TypeName = Name;
  std::string Word = Name;
  Word.erase(std::remove(Word.begin(), Word.end(), ' '), Word.end());
  if (Word == "TensorMap") {
    P.Accepts = SE_KIND_BYTES;
    P.Bytes = sizeof(SE_TensorMap);
    return P;
  }
  if (Word.empty() || Word.back() != '*') {
    P.Number = ElementType::parse(toText(Word));
    P.Accepts = P.getKindOfNumber();
    P.Bytes = P.Number.Bytes;
    return P;
  }
  Word.pop_back();
  if ((P.IsReadOnly = Word.rfind("const", 0) == 0))
    Word.erase(0, 5);
  if (Word != "void")
    P.Elements = ElementType::parse(toText(Word));
  P.Accepts = SE_KIND_GLOBAL_MEMORY | SE_KIND_POINTER;
  P.Bytes = sizeof(void *);
  return P;
}

void Kernel::readSignature(nb::handle Signature) {
  std::vector<std::optional<std::string>> Names;
  if (!nb::try_cast(Signature, Names))
    refuse("a signature must be a sequence of types' names, or of None");
  readCode(/*WithRoles=*/std::count(Names.begin(), Names.end(), std::nullopt));
  const size_t KnownCount = Parameters.size();
  Parameters.resize(Names.size());
  std::vector<se_argument_type> Types;
  for (size_t I = 0; I < Names.size(); ++I) {
    Parameter &P = Parameters[I];
    if (Names[I])
      P = parseParameter(*Names[I]);
    else if (I >= KnownCount)
      refuse("the signature leaves parameter " + std::to_string(I) +
             " to the code, which tells of no such parameter");
    // PTX has no 16-bit float for a parameter, but only its bits.
    const uint32_t Kind = P.takesArrays() ? uint32_t{SE_KIND_GLOBAL_MEMORY}
                          : P.Accepts == SE_KIND_SHARED_MEMORY ? P.Accepts
                          : P.Bytes == 2 || !Names[I]
                              ? uint32_t{SE_KIND_ANY_VALUE}
                              : P.Accepts;
    Types.push_back({Kind, P.Bytes, P.IsReadOnly});
  }
  call(LookUpName, [&] {
    return se_kernel_check_signature(get(), Types.data(), Types.size());
  });
  HasParameters = true;
}

void Kernel::refuseUnknownParameters() const {
  refuse(std::string("the code of '") + Info.demangled_name +
             "' does not tell its parameters, so Module.kernel must be given a "
             "signature",
         SE_ERROR_UNSUPPORTED);
}

std::string Kernel::describe() const {
  std::string Text = Info.demangled_name;
  if (Text.back() == ')' || !HasParameters)
    return Text;
  Text += '(';
  for (const Parameter &Each : Parameters)
    Text += (&Each == Parameters.data() ? "" : ", ") + Each.describe();
  return Text + ')';
}

} // namespace streamexecutor::python
