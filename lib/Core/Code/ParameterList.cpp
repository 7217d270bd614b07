//===- ParameterList.cpp - A kernel's parameters --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ParameterList.h"
#include "Image/SourceTypes.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringExtras.h"

namespace streamexecutor::detail {

/// Spells one argument's type as errors do, such as "float" or "int32".
static std::string describeArgument(se_argument_type Argument) {
  switch (Argument.kind) {
  case SE_KIND_INTEGER:
    return "int" + std::to_string(Argument.bytes * 8);
  case SE_KIND_FLOAT:
    return Argument.bytes == 4   ? "float"
           : Argument.bytes == 8 ? "double"
                                 : "long double";
  case SE_KIND_ANY_VALUE:
    return std::to_string(Argument.bytes) + " bytes";
  case SE_KIND_POINTER:
    return "pointer";
  case SE_KIND_GLOBAL_MEMORY:
    return "GlobalDeviceMemory";
  case SE_KIND_SHARED_MEMORY:
    return "SharedDeviceMemory";
  default:
    return std::to_string(Argument.bytes) + "-byte struct";
  }
}

static bool accepts(const SE_Parameter &Parameter, se_argument_type Argument) {
  return (Parameter.Accepts & Argument.kind) &&
         (Argument.kind == SE_KIND_SHARED_MEMORY || !Parameter.Bytes ||
          Parameter.Bytes == Argument.bytes);
}

static Error reportMismatch(const Twine &Problem,
                            llvm::ArrayRef<se_argument_type> Signature,
                            llvm::ArrayRef<SE_Parameter> Parameters) {
  llvm::SmallVector<std::string> Ours, Theirs;
  for (se_argument_type Argument : Signature)
    Ours.push_back(describeArgument(Argument));
  for (const SE_Parameter &Parameter : Parameters)
    Theirs.emplace_back(Parameter.TypeName);
  return invalidArgument(
      "{0}\n  the arguments are:   ({1})\n  the code expects:    ({2})",
      Problem.str(), llvm::join(Ours, ", "), llvm::join(Theirs, ", "));
}

static Error matchParameters(llvm::ArrayRef<se_argument_type> Signature,
                             llvm::ArrayRef<SE_Parameter> Parameters,
                             bool SharedInPlace) {
  size_t Next = 0;
  for (size_t I = 0; I < Signature.size(); ++I) {
    if (Signature[I].kind == SE_KIND_SHARED_MEMORY && !SharedInPlace)
      continue;
    if (Next == Parameters.size())
      return reportMismatch("argument " + Twine(I) +
                                " has no parameter, as the code has only " +
                                Twine(Parameters.size()),
                            Signature, Parameters);
    if (!accepts(Parameters[Next], Signature[I]))
      return reportMismatch(
          "argument " + Twine(I) + " is " + describeArgument(Signature[I]) +
              ", but the code has " + Parameters[Next].TypeName,
          Signature, Parameters);
    ++Next;
  }
  if (Next != Parameters.size())
    return reportMismatch("parameter " + Twine(Next) +
                              " has no argument, as the code has " +
                              Twine(Parameters.size()) +
                              " (a compiler may have appended hidden ones)",
                          Signature, Parameters);
  return Error::success();
}

Error ParameterList::check(llvm::ArrayRef<se_argument_type> Signature) const {
  if (isKnown())
    if (Error E = matchParameters(Signature, Parameters, hasSharedInPlace()))
      return E;

  // Padding is left out, so this refuses only what cannot fit in any layout.
  uint64_t Bytes = 0;
  for (se_argument_type Argument : Signature)
    Bytes += Argument.bytes;
  if (Bytes > MaxBytes)
    return invalidArgument(
        "{0} bytes of parameters exceed the device's limit of {1}", Bytes,
        MaxBytes);
  return Error::success();
}

std::vector<SE_ElementType> ParameterList::findElements() const {
  if (ToldElements)
    return {ToldElements, ToldElements + Parameters.size()};
  std::vector<SE_ElementType> Elements;
  if (const auto Mangled = readMangledParameters(Symbol);
      Mangled && (!isKnown() || Mangled->size() == Parameters.size()))
    for (const ParameterSpelling &Each : *Mangled)
      Elements.push_back(Each.getElements());
  return Elements;
}

Error ParameterList::checkElements(
    llvm::ArrayRef<se_argument_type> Signature,
    llvm::ArrayRef<SE_ElementType> Elements) const {
  const std::vector<SE_ElementType> Stated = findElements();
  for (size_t I = 0, Next = 0; I < Signature.size(); ++I) {
    if (!isValid(Elements[I]))
      return invalidArgument(
          "the elements of argument {0} are of no known type", I);
    if (Signature[I].kind == SE_KIND_SHARED_MEMORY && !hasSharedInPlace())
      continue;
    if (Next < Stated.size() && !canBeViewOf(Elements[I], Stated[Next]))
      return invalidArgument(
          "argument {0} holds {1}, but parameter {2} points to {3}", I,
          describeElements(Elements[I]), Next, describeElements(Stated[Next]));
    ++Next;
  }
  return Error::success();
}

ParameterList::ParameterList(const SE_DeviceProperties &Device,
                             const SE_KernelInfo &Kernel,
                             const std::string &Symbol)
    : Flags(Kernel.Flags), MaxBytes(Device.MaxParameterBytes),
      ToldElements(Kernel.Elements), Symbol(Symbol),
      TakesBareAddresses(Device.Capabilities & SE_CAPABILITY_FLAT_ADDRESSES) {
  bool AreAllValues = isKnown();
  TypeNames.reserve(Kernel.ParameterCount);
  for (size_t I = 0; I < Kernel.ParameterCount; ++I) {
    const SE_Parameter &Given = getElement(Kernel.Parameters, I);
    TypeNames.push_back(
        Given.TypeName ? Given.TypeName
                       : describeArgument({Given.Accepts, Given.Bytes, false}));
    Parameters.push_back({sizeof(SE_Parameter), Given.Accepts, Given.Bytes,
                          TypeNames.back().c_str()});

    TakesBareAddresses &= !(Given.Accepts & SE_KIND_GLOBAL_MEMORY) ||
                          (Given.Accepts & SE_KIND_POINTER);
    AreAllValues &= Given.Bytes && (Given.Accepts & SE_KIND_ANY_VALUE);
    Values.Sizes.push_back(Given.Bytes);
    Values.Types.push_back(SE_ARGUMENT_VALUE);
    if (mayStartWithAddress(Given))
      Values.Pointers.push_back(I);
  }
  Values.Sizes.push_back(0);
  Values.Types.push_back(SE_ARGUMENT_SHARED_MEMORY);
  if (AreAllValues && TakesBareAddresses)
    Values.Count = Parameters.size();
}

} // namespace streamexecutor::detail
