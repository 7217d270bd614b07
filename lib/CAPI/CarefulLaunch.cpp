//===- CarefulLaunch.cpp - The launch that makes every check --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/CarefulLaunch.h"
#include "CAPI/Call.h"
#include "CAPI/LaunchArguments.h"
#include "Core/Checker/Arguments.h"
#include "Core/Command/LaunchRequest.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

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

  // The checks let an attribute that the device lacks pass only if it is a
  // hint, so it can be dropped.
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
  se_launch_config Config = {};
  if (Given && Given->struct_size >= ShortConfigBytes)
    std::memcpy(&Config, Given, std::min(Given->struct_size, sizeof(Config)));
  Call C(Name, &Config.site);
  return C.kernel(Kernel)
      .input(Given, "the config", ShortConfigBytes)
      .enqueue(Stream, [&](StreamImpl &On) {
        return Body(On, C.getOperation(), Config);
      });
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
