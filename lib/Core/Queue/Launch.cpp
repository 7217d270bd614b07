//===- Launch.cpp - From Stream::thenLaunch to the platform ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A launch takes one of two ways. The quick one makes only the checks that
/// cost a comparison, and stamps the buffers without listing their uses, which
/// nothing would read. It gives up on anything unusual. The careful one makes
/// each check, words each error, and submits a Command.
///
//===----------------------------------------------------------------------===//

#include "Core/Queue/Routing.h"
#include "Core/Queue/Submit.h"
#include "Support/Structs.h"

namespace streamexecutor {

using namespace detail;

static SE_Launch
describeLaunch(const LaunchRequest &Request, const KernelImpl &Kernel,
               const PackedKernelArgumentArrayBase &Arguments) {
  return {sizeof(SE_Launch),
          Kernel.getHandle(),
          {Request.Grid.X, Request.Grid.Y, Request.Grid.Z},
          {Request.Block.X, Request.Block.Y, Request.Block.Z},
          &Access::getPacked(Arguments),
          Request.Attributes};
}

static Error checkAndSubmit(StreamImpl &S, const Operation &Op,
                            const LaunchRequest &Request, KernelImpl &Kernel,
                            const PackedKernelArgumentArrayBase &Arguments) {
  const Queue &Target = S.getQueue();
  if (Error E = Target.getDevice().checkOwns(Kernel.getDevice(), "the kernel"))
    return E;
  SE_Launch Launch = describeLaunch(Request, Kernel, Arguments);
  llvm::SmallVector<BufferUse, 16> Uses;
  bool HasUnknownUses = false;
  for (size_t I = 0; I < Arguments.getArgumentCount(); ++I) {
    const ArgumentInfo Type = Access::getSignature(Arguments)[I];
    HasUnknownUses |= mayHoldAddress(Type);
    if (Type.Kind != SE_KIND_GLOBAL_MEMORY)
      continue;
    const MemoryRange &Range = getArgumentRange(*Launch.Arguments, I);
    if (Error E = Target.checkMemory(Range, "argument " + Twine(I)))
      return E;
    Uses.push_back(BufferUse::ofArgument(Range, Type));
  }

  if (Error E = Kernel.checkLaunch(Launch))
    return E;
  if (getVolume(Launch.Grid) == 0)
    return Error::success();

  // Any attribute that the device still lacks is only a hint.
  SE_LaunchAttributes Supported;
  if (Launch.Attributes) {
    Supported = *Launch.Attributes;
    Supported.Flags &= Target.getDevice().getProperties().Capabilities;
    Launch.Attributes = Supported.Flags ? &Supported : nullptr;
  }

  Resource *const Needed = &Kernel;
  return S.submit({Op, Launch, Needed, Uses, HasUnknownUses});
}

LLVM_ATTRIBUTE_NOINLINE static Stream &
launchCarefully(Stream &S, const LaunchRequest &Request, const KernelBase &K,
                const PackedKernelArgumentArrayBase &Arguments) {
  const Operation Op{"thenLaunch", Request.Where, K.getDemangledName()};
  return enqueue(S, Op, [&](StreamImpl &On) {
    KernelImpl *Kernel = Access::getImpl(K).get();
    return Kernel ? checkAndSubmit(On, Op, Request, *Kernel, Arguments)
                  : reportMovedFrom("kernel");
  });
}

LLVM_ATTRIBUTE_NOINLINE static Stream &
refuseLaunch(Stream &S, const LaunchRequest &Request, const KernelBase &K,
             Error Cause) {
  enqueue(S, {"thenLaunch", Request.Where, K.getDemangledName()},
          [&](StreamImpl &) { return std::move(Cause); });
  consumeError(std::move(Cause));
  return S;
}

/// In a body, a launch that repeats the last replay's is only compared with it.
LLVM_ATTRIBUTE_NOINLINE static Stream &
repeatOrLaunch(Stream &S, const LaunchRequest &Request, const KernelBase &K,
               const PackedKernelArgumentArrayBase &Arguments) {
  if (StreamImpl *On = route(S);
      On && mayCallDriver() &&
      On->tryRepeat(Request, Access::getImpl(K).get(), Arguments))
    return S;
  return launchCarefully(S, Request, K, Arguments);
}

/// After running out of memory, the careful way frees some and tries again.
LLVM_ATTRIBUTE_NOINLINE static Stream &
handleFailure(Stream &S, const LaunchRequest &Request, const KernelBase &K,
              const PackedKernelArgumentArrayBase &Arguments, Error E) {
  if (!hasKind(E, ErrorKind::OutOfMemory))
    return refuseLaunch(S, Request, K, std::move(E));
  consumeError(std::move(E));
  return launchCarefully(S, Request, K, Arguments);
}

/// Whether a launch that is valid without its attributes can go to the platform
/// with them.
LLVM_ATTRIBUTE_NOINLINE static bool checkAttributes(const KernelImpl &Kernel,
                                                    const SE_Launch &Launch) {
  return !(Launch.Attributes->Flags &
           ~Kernel.getDevice().getProperties().Capabilities) &&
         !llvm::errorToBool(Kernel.checkAttributes(Launch));
}

// In steady state this takes no lock, allocates nothing, and writes nothing
// that another stream reads.
LLVM_ATTRIBUTE_ALWAYS_INLINE static Stream &
launchQuickly(Stream &Self, const LaunchRequest &Request, const KernelBase &K,
              const PackedKernelArgumentArrayBase &Arguments) {
  KernelImpl *Kernel = Access::getImpl(K).get();
  if (LLVM_UNLIKELY(!Kernel ||
                    !Kernel->getLimits().admits(
                        Request, Access::getPacked(Arguments).SharedBytes)))
    return launchCarefully(Self, Request, K, Arguments);
  const SE_Launch Launch = describeLaunch(Request, *Kernel, Arguments);
  if (LLVM_UNLIKELY(Launch.Attributes) && !Kernel->admitsAttributes(Launch) &&
      !checkAttributes(*Kernel, Launch))
    return launchCarefully(Self, Request, K, Arguments);

  auto &Target = static_cast<Queue &>(*Access::getImpl(Self));
  Timeline &On = Target.getTimeline();
  auto GetBuffers = [&] {
    return llvm::make_range(Access::getBuffers(Arguments).Begin,
                            Access::getBuffers(Arguments).End);
  };
  Submission Call(On, Kernel);
  for (Object *Used : GetBuffers())
    if (LLVM_UNLIKELY(!Used || !static_cast<Buffer *>(Used)->tryStamp(
                                   On, Call.getTicket())))
      return launchCarefully(Self, Request, K, Arguments);
  if (LLVM_UNLIKELY(!Kernel->tryStamp(On, Call.getTicket())))
    return launchCarefully(Self, Request, K, Arguments);

  if (Error E = Target.getBackend().launch(On.getStream(), Launch);
      LLVM_UNLIKELY(!!E))
    return handleFailure(Self, Request, K, Arguments, std::move(E));
  Call.stampAgainIfOvertaken([&](auto Visit) {
    Visit(*Kernel);
    for (Object *Used : GetBuffers())
      Visit(*static_cast<Buffer *>(Used));
  });
  On.getLastLaunch().note(Kernel->getDemangledName(), Request.Where);
  return Self;
}

Stream &Stream::launch(const LaunchRequest &Request, const KernelBase &K,
                       const PackedKernelArgumentArrayBase &Arguments) {
  return LLVM_LIKELY(isOrdinaryCaller() && Impl && Impl->takesQuickLaunches())
             ? launchQuickly(*this, Request, K, Arguments)
             : repeatOrLaunch(*this, Request, K, Arguments);
}

Stream &Stream::launchChecked(const LaunchRequest &Request,
                              const DynamicKernel &K,
                              const PackedKernelArgumentArrayBase &Arguments) {
  if (const KernelImpl *Kernel = Access::getImpl(K).get())
    if (Error Mismatch = Kernel->checkSignature(
            {Access::getSignature(Arguments), Arguments.getArgumentCount()}))
      return refuseLaunch(*this, Request, K, std::move(Mismatch));
  return launch(Request, K, Arguments);
}

Stream &Stream::launchDynamic(const LaunchRequest &Request,
                              const DynamicKernel &K,
                              const KernelArgumentList &Arguments) {
  if (const KernelImpl *Kernel = Access::getImpl(K).get())
    if (Error Mismatch = Arguments.check(*Kernel))
      return refuseLaunch(*this, Request, K, std::move(Mismatch));
  return launch(Request, K, Arguments);
}

} // namespace streamexecutor
