//===- Launch.cpp - The quick way to launch a kernel ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A launch takes one of two ways. The quick one makes only the checks that
/// cost a comparison, and stamps the buffers without listing their uses, which
/// nothing would read. It gives up on anything unusual. The careful one, in
/// CarefulLaunch.cpp, makes each check, words each error, and submits a
/// Command.
///
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/CarefulLaunch.h"
#include "CAPI/LaunchArguments.h"
#include "Core/Command/LaunchRequest.h"
#include "Core/Memory/AddressMap.h"
#include "Core/Queue/Submit.h"
#include "Core/Replay/Recorder.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

/// Whether both handles are valid, and the config is of this runtime's size.
LLVM_ATTRIBUTE_ALWAYS_INLINE static bool
areUsual(se_stream *Stream, se_kernel *Kernel, const se_launch_config *Config) {
  return isValid(Stream) && isValid(Kernel) && Config &&
         Config->struct_size == sizeof(*Config);
}

LLVM_ATTRIBUTE_ALWAYS_INLINE static bool mayGoQuickly(se_stream *Stream) {
  return isOrdinaryCaller() && unwrap(Stream).takesQuickLaunches();
}

/// Whether a launch that is valid without its attributes can go to the platform
/// with them.
LLVM_ATTRIBUTE_NOINLINE static bool checkAttributes(const KernelImpl &Kernel,
                                                    const SE_Launch &Launch) {
  return !(Launch.Attributes->Flags &
           ~Kernel.getDevice().getProperties().Capabilities) &&
         !llvm::errorToBool(Kernel.checkAttributes(Launch));
}

/// Follows a launch during which another thread advanced the stream's ticket.
template <typename MemoryT>
[[gnu::noinline, gnu::cold]] static void
stampAgain(KernelImpl &Kernel, MemoryT Memory, Timeline &On, Ticket Now) {
  Kernel.setStamp(On, Now);
  Memory.setStamp(On, Now);
}

/// `Memory` is the launch's memory, with `tryStamp(Timeline, Ticket)` and
/// `setStamp(Timeline, Ticket)`. `Carefully()` takes the other way.
///
/// In steady state this takes no lock, allocates nothing, and writes nothing
/// that another stream reads.
template <typename MemoryT, typename F>
LLVM_ATTRIBUTE_ALWAYS_INLINE static se_error *
launchQuickly(const char *Name, se_stream *Stream, se_kernel *Handle,
              const se_launch_config &Config, const SE_Arguments &Arguments,
              MemoryT Memory, F Carefully) {
  KernelImpl &Kernel = unwrap(Handle);
  if (LLVM_UNLIKELY(!Kernel.getLimits().admits(Config, Arguments.SharedBytes)))
    return Carefully();
  SE_Launch Launch = describeLaunch(Config, Kernel, Arguments);
  SE_LaunchAttributes Attributes;
  if (LLVM_UNLIKELY(hasAttributes(Config))) {
    Launch.Attributes = &(Attributes = getAttributes(Config));
    if (!Kernel.admitsAttributes(Launch) && !checkAttributes(Kernel, Launch))
      return Carefully();
  }

  auto &Target = static_cast<Queue &>(unwrap(Stream));
  Timeline &On = Target.getTimeline();
  Submission Call(On, &Kernel);
  if (LLVM_UNLIKELY(!Kernel.tryStamp(On, Call.getTicket()) ||
                    !Memory.tryStamp(On, Call.getTicket())))
    return Carefully();
  if (Error E = Target.getBackend().launch(On.getStream(), Launch);
      LLVM_UNLIKELY(!!E)) {
    if (!hasKind(E, ErrorKind::OutOfMemory))
      return refuseLaunch(Name, Stream, Handle, &Config, std::move(E));
    // The careful way frees some memory, and tries again.
    consumeError(std::move(E));
    return Carefully();
  }
  if (const Ticket Now = Call.getLaterTicket(); LLVM_UNLIKELY(Now))
    stampAgain(Kernel, Memory, On, Now);
  On.getLastLaunch().note(Kernel.getDemangledName(),
                          Config.site.operation ? Config.site.operation : Name,
                          {Config.site.file, Config.site.line});
  return nullptr;
}

namespace {

/// The memory of a launch with types.
struct TypedMemory {
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool tryStamp(Timeline &On, Ticket Now) const {
    for (const se_memory *Given : getRanges()) {
      const MemoryRange &Range = MemoryRange::of(*Given);
      if (LLVM_LIKELY(Range.Base)
              ? Range.Base->isOnHost() || !Range.Base->tryStamp(On, Now)
              : !tryStampAddress(Range, On, Now))
        return false;
    }
    return LLVM_LIKELY(!Arguments.has_pointers) ||
           AddressMap::tryStamp(
               Arguments.packed.Count,
               [*this](size_t I) { return getPointer(I); }, On, Now);
  }

  void setStamp(Timeline &On, Ticket Now) const {
    for (const se_memory *Given : getRanges())
      if (const MemoryRange &Range = MemoryRange::of(*Given); Range.Base)
        Range.Base->setStamp(On, Now);
      else
        AddressMap::setStamp(reinterpret_cast<uintptr_t>(Range.View.Handle), On,
                             Now);
    for (size_t I = 0; I < Arguments.packed.Count; ++I)
      AddressMap::setStamp(getPointer(I), On, Now);
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool
  tryStampAddress(const MemoryRange &Range, Timeline &On, Ticket Now) const {
    if (!Range.isByAddress() || !Kernel.getParameters().takesBareAddresses())
      return false;
    // If the address is in a buffer, the careful way compares their sizes.
    if (Range.View.Bytes != SE_UNKNOWN_SIZE)
      return !AddressMap::mayHold(Range.View.Handle);
    return AddressMap::tryStamp(
        1,
        [&](size_t) { return reinterpret_cast<uintptr_t>(Range.View.Handle); },
        On, Now);
  }

  llvm::ArrayRef<const se_memory *> getRanges() const {
    return {Arguments.memory, Arguments.memory_count};
  }
  uintptr_t getPointer(size_t Index) const {
    return reinterpret_cast<uintptr_t>(getRawPointer(Arguments, Index));
  }

  const se_arguments &Arguments;
  const KernelImpl &Kernel;
};

/// The memory that a launch's parameters point into.
struct AddressedMemory {
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool tryStamp(Timeline &On, Ticket Now) const {
    return AddressMap::tryStamp(
        Pointers.size(), [*this](size_t I) { return getAddress(Pointers[I]); },
        On, Now);
  }

  void setStamp(Timeline &On, Ticket Now) const {
    for (const uint32_t Index : Pointers)
      AddressMap::setStamp(getAddress(Index), On, Now);
  }

  uintptr_t getAddress(uint32_t Index) const {
    uintptr_t Address = 0;
    std::memcpy(&Address, Parameters[Index], sizeof(Address));
    return Address;
  }

  llvm::ArrayRef<uint32_t> Pointers;
  void *const *Parameters;
};

} // namespace

/// In a body, a launch that repeats the last replay's is only compared with it.
template <typename ArgumentsT>
LLVM_ATTRIBUTE_NOINLINE static bool
tryRepeat(se_stream *Stream, se_kernel *Kernel, const se_launch_config &Config,
          const ArgumentsT &Arguments) {
  if (!mayCallDriver())
    return false;
  StreamImpl &To = route(unwrap(Stream));
  return To.isRecorder() && static_cast<Recorder &>(To).tryRepeat(
                                Config, unwrap(Kernel), Arguments);
}

LLVM_ATTRIBUTE_NOINLINE static se_error *
repeatOrLaunch(const char *Name, se_stream *Stream, se_kernel *Kernel,
               const se_launch_config *Config, const se_arguments *Arguments) {
  return tryRepeat(Stream, Kernel, *Config, *Arguments)
             ? nullptr
             : launchCarefully(Name, Stream, Kernel, Config, Arguments);
}

/// Chooses the way for arguments that are known to match the kernel.
LLVM_ATTRIBUTE_ALWAYS_INLINE static se_error *
launchWithTypes(const char *Name, se_stream *Stream, se_kernel *Kernel,
                const se_launch_config *Config, const se_arguments *Arguments) {
  auto Carefully = [=] {
    return launchCarefully(Name, Stream, Kernel, Config, Arguments);
  };
  if (LLVM_UNLIKELY(!areUsual(Stream, Kernel, Config) || !Arguments))
    return Carefully();
  if (LLVM_UNLIKELY(!mayGoQuickly(Stream)))
    return repeatOrLaunch(Name, Stream, Kernel, Config, Arguments);
  return launchQuickly(Name, Stream, Kernel, *Config, Arguments->packed,
                       TypedMemory{*Arguments, unwrap(Kernel)}, Carefully);
}

se_error *se_launch_prechecked(se_stream *Stream, se_kernel *Kernel,
                               const se_launch_config *Config,
                               const se_arguments *Arguments) {
  return launchWithTypes(__func__, Stream, Kernel, Config, Arguments);
}

se_error *se_launch_typed(se_stream *Stream, se_kernel *Kernel,
                          const se_launch_config *Config,
                          const se_arguments *Arguments) {
  if (isValid(Kernel) && Arguments &&
      !llvm::errorToBool(checkArguments(unwrap(Kernel), *Arguments)))
    return launchWithTypes(__func__, Stream, Kernel, Config, Arguments);
  return launchCarefully(__func__, Stream, Kernel, Config, Arguments);
}

se_error *se_launch_list(se_stream *Stream, se_kernel *Kernel,
                         const se_launch_config *Config,
                         const se_argument_list *List) {
  if (LLVM_UNLIKELY(!isValid(Kernel) || !isValid(List)))
    return refuseLaunch(
        __func__, Stream, Kernel, Config,
        invalidArgument(
            "the argument list's handle is null, or of another kind"));
  if (Error E = unwrap(List).check(unwrap(Kernel)); LLVM_UNLIKELY(!!E))
    return refuseLaunch(__func__, Stream, Kernel, Config, std::move(E));
  return launchWithTypes(__func__, Stream, Kernel, Config, &unwrap(List).get());
}

/// Takes a call of se_launch() with dynamic shared memory, which a platform
/// expects as one more argument.
LLVM_ATTRIBUTE_NOINLINE static se_error *
launchWithShared(se_stream *Stream, se_kernel *Kernel,
                 const se_launch_config &Config, void *const *Parameters,
                 size_t Count) {
  auto Carefully = [&] {
    return launchCarefully(Stream, Kernel, &Config, Parameters, Count);
  };
  const ParameterList &Code = unwrap(Kernel).getParameters();
  if (Code.hasSharedInPlace())
    return Carefully();
  const ParameterList::AsValues &Values = Code.asValues();
  llvm::SmallVector<const void *, 32> Addresses(Parameters, Parameters + Count);
  llvm::SmallVector<size_t, 32> Sizes(Values.Sizes.begin(), Values.Sizes.end());
  Addresses.push_back(nullptr);
  Sizes.back() = Config.shared_bytes;
  return launchQuickly("se_launch", Stream, Kernel, Config,
                       {sizeof(SE_Arguments), Count + 1, Addresses.data(),
                        Sizes.data(), Values.Types.data(), Parameters,
                        Config.shared_bytes},
                       AddressedMemory{Values.Pointers, Parameters}, Carefully);
}

/// Takes a call of se_launch() that areUsual() refused. A config that is only
/// short is completed, so that its launch can still take the quick way.
LLVM_ATTRIBUTE_NOINLINE static se_error *
launchUnusual(se_stream *Stream, se_kernel *Kernel,
              const se_launch_config *Config, void *const *Parameters,
              size_t Count) {
  if (!Config || Config->struct_size != ShortConfigBytes)
    return launchCarefully(Stream, Kernel, Config, Parameters, Count);
  se_launch_config Whole = {};
  std::memcpy(&Whole, Config, ShortConfigBytes);
  Whole.struct_size = sizeof(Whole);
  return se_launch(Stream, Kernel, &Whole, Parameters, Count);
}

se_error *se_launch(se_stream *Stream, se_kernel *Kernel,
                    const se_launch_config *Config, void *const *Parameters,
                    size_t Count) {
  auto Carefully = [=] {
    return launchCarefully(Stream, Kernel, Config, Parameters, Count);
  };
  if (LLVM_UNLIKELY(!areUsual(Stream, Kernel, Config)))
    return launchUnusual(Stream, Kernel, Config, Parameters, Count);
  const ParameterList::AsValues &Values =
      unwrap(Kernel).getParameters().asValues();
  if (LLVM_UNLIKELY(Count != Values.Count || Count == SIZE_MAX ||
                    (Count && !Parameters)))
    return Carefully();
  if (LLVM_UNLIKELY(!mayGoQuickly(Stream)))
    return tryRepeat(Stream, Kernel, *Config, Parameters) ? nullptr
                                                          : Carefully();
  for (size_t I = 0; I < Count; ++I)
    if (LLVM_UNLIKELY(!Parameters[I]))
      return Carefully();
  if (LLVM_UNLIKELY(Config->shared_bytes))
    return launchWithShared(Stream, Kernel, *Config, Parameters, Count);
  return launchQuickly(__func__, Stream, Kernel, *Config,
                       {sizeof(SE_Arguments), Count, Parameters,
                        Values.Sizes.data(), Values.Types.data(), Parameters,
                        0},
                       AddressedMemory{Values.Pointers, Parameters}, Carefully);
}
