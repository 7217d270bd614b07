//===- ParameterRoles.cpp - What a kernel's parameters are for ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ParameterRoles.h"
#include "Image/SourceTypes.h"

namespace streamexecutor::detail {

static void setNumber(se_parameter_role &Role, const SE_Parameter &Parameter,
                      std::optional<NumberType> Stated) {
  const uint32_t Kinds =
      Parameter.Accepts & (SE_KIND_INTEGER | SE_KIND_FLOAT | SE_KIND_POINTER);
  if (Stated && Stated->Lanes == 1 && Stated->getBytes() == Parameter.Bytes) {
    Role.number = Stated->Lane;
    if (Role.number.Kind == SE_ELEMENT_INTEGER)
      (Stated->IsSigned ? Role.is_signed : Role.is_unsigned) = true;
  } else if (Kinds == SE_KIND_INTEGER) {
    Role.number = {SE_ELEMENT_INTEGER, Parameter.Bytes};
  } else if (Kinds == SE_KIND_FLOAT) {
    Role.number = {SE_ELEMENT_FLOAT, Parameter.Bytes};
  }
}

std::vector<se_parameter_role> findRoles(const KernelImpl &Kernel) {
  const llvm::ArrayRef<SE_Parameter> Parameters = Kernel.getParameters().get();
  const std::vector<SE_ElementType> Elements =
      Kernel.getParameters().findElements();
  auto Mangled = readMangledParameters(Kernel.getName());
  if (Mangled && Mangled->size() != Parameters.size())
    Mangled.reset();

  llvm::SmallBitVector IsBuffer(Parameters.size());
  for (size_t I = 0; I < Parameters.size(); ++I)
    IsBuffer[I] = mayBeAddress(Parameters[I]);
  const KernelEffects Effects =
      Kernel.getModule().findEffects(Kernel.getName(), IsBuffer);

  std::vector<se_parameter_role> Roles(Parameters.size());
  for (size_t I = 0; I < Parameters.size(); ++I) {
    se_parameter_role &Role = Roles[I];
    const ParameterSpelling *Spelt = Mangled ? &(*Mangled)[I] : nullptr;
    setNumber(Role, Parameters[I],
              !Spelt             ? findOpenCLNumber(Parameters[I].TypeName)
              : Spelt->IsPointer ? std::nullopt
                                 : findCUDANumber(Spelt->Name));
    if (!IsBuffer[I] || Role.number.Kind)
      continue;
    if (I < Elements.size())
      Role.elements = Elements[I];
    if (!Role.elements.Kind && !Spelt && I < Effects.FloatBytes.size() &&
        Effects.FloatBytes[I])
      Role.elements = {SE_ELEMENT_FLOAT, Effects.FloatBytes[I]};
    Role.is_read_only = !Effects.Written[I] || (Spelt && Spelt->IsConst);
  }
  return Roles;
}

} // namespace streamexecutor::detail
