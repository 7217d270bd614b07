//===- LaunchArguments.cpp - Checking and completing arguments ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/LaunchArguments.h"
#include "CAPI/Ranges.h"

namespace streamexecutor::detail {

Error checkArguments(const KernelImpl &Kernel, const se_arguments &Arguments) {
  const SE_Arguments &Packed = Arguments.packed;
  if (Packed.StructSize != sizeof(SE_Arguments))
    return invalidArgument("the StructSize of the arguments is {0}, not {1}",
                           Packed.StructSize, sizeof(SE_Arguments));
  if (Packed.Count &&
      !(Packed.Addresses && Packed.Sizes && Packed.Types && Arguments.types))
    return invalidArgument("an array of the arguments is null");
  size_t SharedBytes = 0, NextParameter = 0, NextMemory = 0;
  for (size_t I = 0; I < Packed.Count; ++I) {
    const auto [Kind, Bytes, IsReadOnly] = Arguments.types[I];
    const bool IsShared = Kind == SE_KIND_SHARED_MEMORY;
    const uint8_t Type = IsShared ? SE_ARGUMENT_SHARED_MEMORY
                         : Kind == SE_KIND_GLOBAL_MEMORY
                             ? SE_ARGUMENT_GLOBAL_MEMORY
                             : SE_ARGUMENT_VALUE;
    const void *Address = Packed.Addresses[I];
    bool Agrees = Packed.Types[I] == Type &&
                  (Arguments.has_pointers || !mayBePointer(Arguments.types[I]));
    if (IsShared)
      SharedBytes = llvm::SaturatingAdd(SharedBytes, Packed.Sizes[I]);
    else
      Agrees &= Address && Packed.Sizes[I] == Bytes && Packed.Parameters &&
                Packed.Parameters[NextParameter++] == Address;
    if (Agrees && Type == SE_ARGUMENT_GLOBAL_MEMORY) {
      Agrees = Arguments.memory && NextMemory < Arguments.memory_count &&
               Arguments.memory[NextMemory++] == Address;
      if (hasWrongHandle(*static_cast<const MemoryRange *>(Address)))
        return make_error(ErrorKind::InvalidArgument,
                          describeWrongHandle("argument " + Twine(I)));
    }
    if (!Agrees)
      return invalidArgument("the arrays disagree about argument {0}", I);
  }
  if (NextMemory != Arguments.memory_count)
    return invalidArgument("{0} arguments are memory, not {1}", NextMemory,
                           Arguments.memory_count);
  if (SharedBytes != Packed.SharedBytes)
    return invalidArgument("the shared arguments add up to {0} bytes, not {1}",
                           SharedBytes, Packed.SharedBytes);
  return Kernel.getParameters().check({Arguments.types, Packed.Count});
}

Error InferredArguments::infer(const ParameterList &Code,
                               llvm::ArrayRef<void *> Values,
                               size_t SharedBytes) {
  if (!Code.isKnown())
    return unsupported("the code does not tell its parameters, so the launch "
                       "must give their types");
  if (Values.size() != Code.get().size())
    return invalidArgument("{0} parameters are given, but the code has {1}",
                           Values.size(), Code.get().size());
  Ranges.reserve(Values.size());
  for (size_t I = 0; I < Values.size(); ++I)
    if (Error E = add(I, Code.get()[I], Values[I]))
      return E;
  if (SharedBytes && Code.hasSharedInPlace())
    return invalidArgument("{0} shared bytes are given, but this code takes "
                           "shared memory as a parameter",
                           SharedBytes);
  if (SharedBytes)
    addShared(SharedBytes);
  return Error::success();
}

se_arguments InferredArguments::get() const {
  return {{sizeof(SE_Arguments), Types.size(), Addresses.data(), Sizes.data(),
           Types.data(), nullptr, AllSharedBytes},
          Signature.data(),
          nullptr,
          0,
          false};
}

Error InferredArguments::add(size_t Index, const SE_Parameter &Parameter,
                             const void *Value) {
  if (!Value)
    return invalidArgument("the pointer to parameter {0} is null", Index);
  void *Word = nullptr;
  if (mayBeAddress(Parameter) || Parameter.Accepts == SE_KIND_SHARED_MEMORY)
    std::memcpy(&Word, Value, sizeof(Word));

  if (Parameter.Accepts == SE_KIND_SHARED_MEMORY) {
    addShared(reinterpret_cast<uintptr_t>(Word));
  } else if (mayBeAddress(Parameter) &&
             (!(Parameter.Accepts & SE_KIND_POINTER) ||
              AddressMap::mayHold(Word))) {
    Ranges.push_back(MemoryRange::at(Word, SE_UNKNOWN_SIZE));
    append(SE_ARGUMENT_GLOBAL_MEMORY, SE_KIND_GLOBAL_MEMORY, &Ranges.back(),
           sizeof(void *));
  } else if (Parameter.Bytes) {
    append(SE_ARGUMENT_VALUE, Parameter.Accepts & SE_KIND_ANY_VALUE, Value,
           Parameter.Bytes);
  } else {
    return unsupported("the code does not tell the size of parameter {0}, a "
                       "{1}, so the launch must give its type",
                       Index, llvm::StringRef(Parameter.TypeName));
  }
  return Error::success();
}

void InferredArguments::addShared(size_t Bytes) {
  AllSharedBytes = llvm::SaturatingAdd(AllSharedBytes, Bytes);
  append(SE_ARGUMENT_SHARED_MEMORY, SE_KIND_SHARED_MEMORY, nullptr, Bytes);
}

void InferredArguments::append(uint8_t Type, uint32_t Kind, const void *Address,
                               size_t Bytes) {
  Types.push_back(Type);
  Signature.push_back(
      {Kind, Address ? static_cast<uint32_t>(Bytes) : 0, false});
  Addresses.push_back(Address);
  Sizes.push_back(Bytes);
}

Error ResolvedArguments::resolve(const Queue &On, KernelImpl &Kernel,
                                 const se_arguments &Given) {
  Needed.push_back(&Kernel);
  Packed = Given.packed;
  Addresses.assign(Packed.Addresses, Packed.Addresses + Packed.Count);
  Found.reserve(Packed.Count);
  const ParameterList &Code = Kernel.getParameters();
  for (size_t I = 0, Next = 0; I < Packed.Count; ++I) {
    const se_argument_type Type = Given.types[I];
    if (Type.kind == SE_KIND_SHARED_MEMORY) {
      Next += Code.hasSharedInPlace();
      continue;
    }
    const bool NeedsSize =
        Code.isKnown() && !(Code.get()[Next++].Accepts & SE_KIND_POINTER);
    HasUnknownUses |= mayHoldAddress(Type);
    if (Type.kind == SE_KIND_GLOBAL_MEMORY)
      if (Error E = addMemory(On, I, Type, NeedsSize))
        return E;
    // A raw pointer to another device's memory is the user's own affair.
    if (const void *Pointer = getRawPointer(Given, I))
      if (MemoryRange Target = AddressMap::find(Pointer);
          Target.Base && &Target.Base->getDevice() == &On.getDevice())
        Needed.push_back(Found.emplace_back(std::move(Target)).Base.get());
    Parameters.push_back(Addresses[I]);
  }
  Packed.Addresses = Addresses.data();
  Packed.Parameters = Parameters.data();
  return Error::success();
}

Error ResolvedArguments::addMemory(const Queue &On, size_t Index,
                                   se_argument_type Type, bool NeedsSize) {
  const auto *Range = static_cast<const MemoryRange *>(Addresses[Index]);
  const DeviceImpl &Device = On.getDevice();
  const bool IsBare = Range->View.Bytes == SE_UNKNOWN_SIZE;
  if (Range->isByAddress()) {
    if (Error E = resolveOnDevice(*Range, Device, "argument " + Twine(Index))
                      .moveInto(Found.emplace_back()))
      return E;
    if (!Found.back().View.Handle)
      Found.back().View.Bytes = 0;
    Addresses[Index] = Range = &Found.back();
  }
  // A kernel may index a bare address with either sign, so it counts as using
  // the whole buffer.
  Uses.push_back(BufferUse::ofArgument(
      IsBare && Range->Base
          ? makeRange(Range->Base, Range->Base->getAllocated())
          : *Range,
      Type));
  Uses.back().IsBare = IsBare && Range->Base;

  if (Range->isByAddress()) {
    HasUnknownUses |= Range->View.Handle != nullptr;
    if (NeedsSize && Range->View.Bytes == SE_UNKNOWN_SIZE)
      return invalidArgument("argument {0} is a foreign address, but the "
                             "kernel takes an array and needs its size",
                             Index);
    return Error::success();
  }
  if (Error E = On.checkMemory(*Range, "argument " + Twine(Index)))
    return E;
  if (Range->Base->isOnHost() && !Device.has(SE_CAPABILITY_PINNED_ARGUMENTS))
    return unsupported(
        "argument {0} is pinned host memory, which kernels on {1} cannot use",
        Index, Device.describe());
  return Error::success();
}

} // namespace streamexecutor::detail
