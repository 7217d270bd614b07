//===- Launch.cpp - From Stream::thenLaunch to the platform ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/GraphImpl.h"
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
  if (Error E = S.getDevice().checkOwns(Kernel.getDevice(), "the kernel"))
    return E;
  llvm::SmallVector<Resource *, 32> Used = {&Kernel};
  const MemoryRange *const *NextBuffer = Access::getBuffers(Arguments);
  for (size_t I = 0; *NextBuffer; ++I) {
    if (Arguments.getType(I) != KernelArgumentType::GLOBAL_DEVICE_MEMORY)
      continue;
    const MemoryRange &Range = **NextBuffer++;
    if (Error E = S.checkMemory(Range, "argument " + Twine(I)))
      return E;
    Used.push_back(Range.Base.get());
  }

  SE_Launch Launch = describeLaunch(Request, Kernel, Arguments);
  if (Error E = Kernel.checkLaunch(Launch))
    return E;
  if (getVolume(Launch.Grid) == 0)
    return Error::success();

  // Any attribute that the device still lacks is only a hint.
  SE_LaunchAttributes Supported;
  if (Launch.Attributes) {
    Supported = *Launch.Attributes;
    Supported.Flags &= S.getDevice().getProperties().Capabilities;
    Launch.Attributes = Supported.Flags ? &Supported : nullptr;
  }

  return S.submit(Op, makeCommand(Launch), Used);
}

/// Handles any launch, and says what is wrong with a bad one.
LLVM_ATTRIBUTE_NOINLINE static Stream &
launchCarefully(Stream &S, const LaunchRequest &Request, const KernelBase &K,
                const PackedKernelArgumentArrayBase &Arguments) {
  const Operation Op{"thenLaunch", Request.Where, K.getDemangledName()};
  return enqueue(S, Op, [&](StreamImpl &Impl) {
    KernelImpl *Kernel = Access::getImpl(K).get();
    return Kernel ? checkAndSubmit(Impl, Op, Request, *Kernel, Arguments)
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
launchOrRecord(Stream &S, const LaunchRequest &Request, const KernelBase &K,
               const PackedKernelArgumentArrayBase &Arguments) {
  Recording *Active = Recording::find(Access::getImpl(S).get());
  if (Active && Active->Target.isOK() &&
      Active->Commands.tryRepeat(Request, Access::getImpl(K).get(), Arguments))
    return S;
  return launchCarefully(S, Request, K, Arguments);
}

/// Stamps the kernel and the buffers, if this stream has accepted them before.
LLVM_ATTRIBUTE_ALWAYS_INLINE static bool
tryUseAll(Timeline &Line, Ticket Now, KernelImpl &Kernel,
          const PackedKernelArgumentArrayBase &Arguments) {
  for (const MemoryRange *const *Range = Access::getBuffers(Arguments); *Range;
       ++Range)
    if (LLVM_UNLIKELY(!(*Range)->Base || !(*Range)->Base->tryUse(Line, Now)))
      return false;
  return Kernel.tryUse(Line, Now);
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

/// Another thread ended the stretch meanwhile, perhaps ahead of this launch.
LLVM_ATTRIBUTE_NOINLINE static void
stampAgain(Timeline &Line, KernelImpl &Kernel,
           const PackedKernelArgumentArrayBase &Arguments) {
  const Ticket Now = Line.now();
  Kernel.use(Line, Now);
  for (const MemoryRange *const *Range = Access::getBuffers(Arguments); *Range;
       ++Range)
    (*Range)->Base->use(Line, Now);
}

// The common launch repeats one that was checked before: it takes no lock,
// allocates nothing, and writes nothing that another stream reads.
LLVM_ATTRIBUTE_NOINLINE static Stream &
launchQuickly(Stream &Self, const LaunchRequest &Request, const KernelBase &K,
              const PackedKernelArgumentArrayBase &Arguments) {
  StreamImpl *S = Access::getImpl(Self).get();
  KernelImpl *Kernel = Access::getImpl(K).get();
  if (LLVM_UNLIKELY(!S || !Kernel || !S->isOK() || Request.Attributes ||
                    !Kernel->getLimits().admits(
                        Request, Access::getPacked(Arguments).SharedBytes)))
    return launchCarefully(Self, Request, K, Arguments);

  Timeline &Line = S->getTimeline();
  const Ticket Now = Line.now();
  if (LLVM_UNLIKELY(!tryUseAll(Line, Now, *Kernel, Arguments)))
    return launchCarefully(Self, Request, K, Arguments);

  if (Error E = S->getBackend().launch(
          S->getHandle(), describeLaunch(Request, *Kernel, Arguments)))
    return handleFailure(Self, Request, K, Arguments, std::move(E));
  if (LLVM_UNLIKELY(Line.now() != Now))
    stampAgain(Line, *Kernel, Arguments);
  Line.getLastLaunch().note(Kernel->getDemangledName(), Request.Where);
  return Self;
}

Stream &Stream::launch(const LaunchRequest &Request, const KernelBase &K,
                       const PackedKernelArgumentArrayBase &Arguments) {
  return isOrdinaryCaller() ? launchQuickly(*this, Request, K, Arguments)
                            : launchOrRecord(*this, Request, K, Arguments);
}

Stream &Stream::launchChecked(const LaunchRequest &Request,
                              const DynamicKernel &K,
                              const PackedKernelArgumentArrayBase &Arguments,
                              llvm::ArrayRef<ArgumentInfo> Signature) {
  if (const KernelImpl *Kernel = Access::getImpl(K).get())
    if (Error Mismatch = Kernel->checkSignature(Signature))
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
