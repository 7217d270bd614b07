//===- CarefulLaunch.cpp - The launch that makes every check --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/CarefulLaunch.h"
#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Checker/Arguments.h"
#include "Core/Command/LaunchRequest.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

namespace {

/// A launch's arguments, with each address replaced by the range that it stands
/// for.
class ResolvedArguments {
public:
  Error resolve(const Queue &On, KernelImpl &Kernel,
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

  SE_Arguments Packed = {};
  llvm::SmallVector<BufferUse, 16> Uses;
  /// The kernel, and the buffers that raw pointers lead into.
  llvm::SmallVector<Resource *, 4> Needed;
  bool HasUnknownUses = false;

private:
  Error addMemory(const Queue &On, size_t Index, se_argument_type Type,
                  bool NeedsSize) {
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
    // From a bare address, a kernel may reach back as well as forth.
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

  llvm::SmallVector<const void *, 16> Addresses, Parameters;
  /// It never grows past what is reserved, since Addresses points into it.
  llvm::SmallVector<MemoryRange, 16> Found;
};

/// Gives types to the values of se_launch(), from the code's own.
class InferredArguments {
public:
  Error infer(const ParameterList &Code, llvm::ArrayRef<void *> Values,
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

  /// It has no list of parameters, nor of memory.
  se_arguments get() const {
    return {{sizeof(SE_Arguments), Types.size(), Addresses.data(), Sizes.data(),
             Types.data(), nullptr, AllSharedBytes},
            Signature.data(),
            nullptr,
            0,
            false};
  }

private:
  Error add(size_t Index, const SE_Parameter &Parameter, const void *Value) {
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

  void addShared(size_t Bytes) {
    AllSharedBytes = llvm::SaturatingAdd(AllSharedBytes, Bytes);
    append(SE_ARGUMENT_SHARED_MEMORY, SE_KIND_SHARED_MEMORY, nullptr, Bytes);
  }

  void append(uint8_t Type, uint32_t Kind, const void *Address, size_t Bytes) {
    Types.push_back(Type);
    Signature.push_back(
        {Kind, Address ? static_cast<uint32_t>(Bytes) : 0, false});
    Addresses.push_back(Address);
    Sizes.push_back(Bytes);
  }

  llvm::SmallVector<uint8_t, 16> Types;
  llvm::SmallVector<se_argument_type, 16> Signature;
  llvm::SmallVector<const void *, 16> Addresses;
  llvm::SmallVector<size_t, 16> Sizes;
  llvm::SmallVector<MemoryRange, 16> Ranges;
  size_t AllSharedBytes = 0;
};

} // namespace

static Error checkAndSubmit(StreamImpl &S, const Operation &Op,
                            const se_launch_config &Config, KernelImpl &Kernel,
                            const se_arguments &Given) {
  const Queue &Target = S.getQueue();
  if (Error E = Target.getDevice().checkOwns(Kernel.getDevice(), "the kernel"))
    return E;
  ResolvedArguments Arguments;
  if (Error E = Arguments.resolve(Target, Kernel, Given))
    return E;

  SE_Launch Launch = describeLaunch(Config, Kernel, Arguments.Packed);
  SE_LaunchAttributes Attributes = getAttributes(Config);
  Launch.Attributes = Attributes.Flags ? &Attributes : nullptr;
  if (Error E = Kernel.checkLaunch(Launch))
    return E;
  if (getVolume(Launch.Grid) == 0)
    return Error::success();

  // Any attribute that the device still lacks is only a hint.
  Attributes.Flags &= Target.getDevice().getProperties().Capabilities;
  if (!Attributes.Flags)
    Launch.Attributes = nullptr;
  if (isChecking() && Arguments.HasUnknownUses)
    checkRawPointers(Target.getTimeline(), Op, Kernel, Given);
  return S.submit(
      {Op, Launch, Arguments.Needed, Arguments.Uses, Arguments.HasUnknownUses});
}

/// Calls `Body(Stream, Operation, Config)` with a config of this runtime's
/// size.
template <typename F>
static se_error *enqueueLaunch(const char *Name, se_stream *Stream,
                               se_kernel *Kernel, const se_launch_config *Given,
                               F Body) {
  constexpr size_t MinBytes = offsetof(se_launch_config, flags);
  se_launch_config Config = {};
  if (Given && Given->struct_size >= MinBytes)
    std::memcpy(&Config, Given, std::min(Given->struct_size, sizeof(Config)));
  Call C(Name, &Config.site);
  return C.kernel(Kernel)
      .input(Given, "the config", MinBytes)
      .enqueue(Stream, [&](StreamImpl &On) {
        return Body(On, C.getOperation(), Config);
      });
}

Error detail::checkArguments(const KernelImpl &Kernel,
                             const se_arguments &Arguments) {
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
      if (const se_buffer *Handle =
              static_cast<const se_memory *>(Address)->buffer;
          Handle && !isValid(Handle))
        return invalidArgument(
            "argument {0} has a handle that is not a buffer's", I);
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

LLVM_ATTRIBUTE_NOINLINE se_error *
detail::launchCarefully(const char *Name, se_stream *Stream, se_kernel *Kernel,
                        const se_launch_config *Given,
                        const se_arguments *Arguments) {
  return enqueueLaunch(
      Name, Stream, Kernel, Given,
      [&](StreamImpl &On, const Operation &Op,
          const se_launch_config &Config) -> Error {
        if (!Arguments)
          return invalidArgument("the arguments are null");
        if (Error E = checkArguments(unwrap(Kernel), *Arguments))
          return E;
        return checkAndSubmit(On, Op, Config, unwrap(Kernel), *Arguments);
      });
}

LLVM_ATTRIBUTE_NOINLINE se_error *
detail::launchCarefully(se_stream *Stream, se_kernel *Kernel,
                        const se_launch_config *Given, void *const *Parameters,
                        size_t Count) {
  return enqueueLaunch(
      "se_launch", Stream, Kernel, Given,
      [&](StreamImpl &On, const Operation &Op,
          const se_launch_config &Config) -> Error {
        if (Count && !Parameters)
          return invalidArgument("the array of {0} parameters is null", Count);
        InferredArguments Arguments;
        if (Error E = Arguments.infer(unwrap(Kernel).getParameters(),
                                      {Parameters, Count}, Config.shared_bytes))
          return E;
        return checkAndSubmit(On, Op, Config, unwrap(Kernel), Arguments.get());
      });
}

LLVM_ATTRIBUTE_NOINLINE se_error *
detail::refuseLaunch(const char *Name, se_stream *Stream, se_kernel *Kernel,
                     const se_launch_config *Config, Error Cause) {
  se_error *Status = enqueueLaunch(Name, Stream, Kernel, Config,
                                   [&](auto &...) { return std::move(Cause); });
  consumeError(std::move(Cause));
  return Status;
}
