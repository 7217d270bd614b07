//===- NativeCall.cpp - Queueing a library's work -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Replay/Recorder.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static Error submitNative(StreamImpl &On, const Operation &Op,
                          const se_native_call &Given, UserContext Context) {
  const Queue &Target = On.getQueue();
  llvm::SmallVector<MemoryRange, 8> Ranges;
  llvm::SmallVector<BufferUse, 8> Uses;
  for (size_t I = 0; I < Given.use_count; ++I) {
    const std::string Role = "use " + std::to_string(I);
    MemoryRange &Range =
        Ranges.emplace_back(MemoryRange::of(*Given.uses[I].memory));
    if (Error E = resolveUsable(Range, Target, Role))
      return E;
    Uses.push_back(BufferUse::of(
        Range, Given.uses[I].is_written ? BufferUse::Write : BufferUse::Read));
  }

  auto Function = [Run = Given.run,
                   Context = std::move(Context)](void *Native) {
    return importError(Run(Context.get(), Native));
  };
  if (On.isRecorder())
    return static_cast<Recorder &>(On).submitNative(Op, Uses, Given.version,
                                                    std::move(Function));
  const auto Work = makeRef<NativeWork>(&Target.getDevice());
  Work->keep(std::move(Function));
  return On.submit({Op, *Work, {}, Uses});
}

se_error *se_stream_native(se_stream *Stream, const se_native_call *Given,
                           const se_site *Site) {
  Call C(__func__, Site);
  const se_native_call Native =
      C.input(Given, "the call").isOK() ? *Given : se_native_call();
  UserContext Context(Native.context, Native.release);
  C.pointer(Native.run, "the function")
      .array(Native.uses, Native.use_count, "the array of uses");
  for (size_t I = 0; C.isOK() && I < Native.use_count; ++I)
    C.memory(Native.uses[I].memory);
  return C.enqueue(Stream, [&](StreamImpl &On) {
    return submitNative(On, C.getOperation(), Native, std::move(Context));
  });
}
