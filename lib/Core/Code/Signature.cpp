//===- Signature.cpp - A C++ signature against loaded code ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Caller.h"
#include "Core/Code/KernelImpl.h"
#include "Support/Access.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringExtras.h"

namespace streamexecutor::detail {

std::string describeArgument(ArgumentInfo Argument) {
  switch (Argument.Kind) {
  case SE_KIND_INTEGER:
    return "int" + std::to_string(Argument.Bytes * 8);
  case SE_KIND_FLOAT:
    return Argument.Bytes == 4   ? "float"
           : Argument.Bytes == 8 ? "double"
                                 : "long double";
  case AnyValue:
    return std::to_string(Argument.Bytes) + " bytes";
  case SE_KIND_POINTER:
    return "pointer";
  case SE_KIND_GLOBAL_MEMORY:
    return "GlobalDeviceMemory";
  case SE_KIND_SHARED_MEMORY:
    return "SharedDeviceMemory";
  default:
    return std::to_string(Argument.Bytes) + "-byte struct";
  }
}

static bool accepts(const KernelParameter &Parameter, ArgumentInfo Argument) {
  return (Parameter.Accepts & Argument.Kind) &&
         (Argument.Kind == SE_KIND_SHARED_MEMORY || !Parameter.Bytes ||
          Parameter.Bytes == Argument.Bytes);
}

static Error reportMismatch(const Twine &Problem,
                            llvm::ArrayRef<ArgumentInfo> Signature,
                            llvm::ArrayRef<KernelParameter> Parameters) {
  llvm::SmallVector<std::string> Ours, Theirs;
  for (ArgumentInfo Argument : Signature)
    Ours.push_back(describeArgument(Argument));
  for (const KernelParameter &Parameter : Parameters)
    Theirs.push_back(Parameter.TypeName);
  return invalidArgument(
      "{0}\n  the arguments are:   ({1})\n  the code expects:    ({2})",
      Problem.str(), llvm::join(Ours, ", "), llvm::join(Theirs, ", "));
}

static Error matchParameters(llvm::ArrayRef<ArgumentInfo> Signature,
                             llvm::ArrayRef<KernelParameter> Parameters,
                             bool SharedInPlace) {
  size_t Next = 0;
  for (size_t I = 0; I < Signature.size(); ++I) {
    if (Signature[I].Kind == SE_KIND_SHARED_MEMORY && !SharedInPlace)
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

Error KernelImpl::checkSignature(llvm::ArrayRef<ArgumentInfo> Signature) const {
  if (Info.Flags & SE_KERNEL_HAS_SIGNATURE)
    if (Error E = matchParameters(Signature, Parameters,
                                  Info.Flags & SE_KERNEL_SHARED_IN_PLACE))
      return E;

  // Padding is left out, so this refuses only what cannot fit in any layout.
  uint64_t Bytes = 0;
  for (ArgumentInfo Argument : Signature)
    Bytes += Argument.Bytes;
  const uint32_t Limit = getDevice().getProperties().MaxParameterBytes;
  if (Bytes > Limit)
    return invalidArgument(
        "{0} bytes of parameters exceed the device's limit of {1}", Bytes,
        Limit);
  return Error::success();
}

Error checkSignature(const KernelBase &Loaded,
                     llvm::ArrayRef<ArgumentInfo> Signature,
                     const char *OperationName, SourceLocation Where) {
  return Operation{OperationName, Where, Loaded.getDemangledName()}.annotate(
      Access::getImpl(Loaded)->checkSignature(Signature));
}

} // namespace streamexecutor::detail
