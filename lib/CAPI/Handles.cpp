//===- Handles.cpp - Errors, and releasing handles ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "streamexecutor/detail/PluginDevice.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

void ErrorImpl::update() {
  Message = Details.getMessage();
  Parts = {static_cast<SE_ErrorKind>(Details.Kind),
           Details.Cause.c_str(),
           Details.KernelName.c_str(),
           {Details.Operation.c_str(), Details.Location.File,
            Details.Location.Line}};
}

Error detail::importError(se_error *Failure) {
  if (!Failure)
    return Error::success();
  if (!isValid(Failure))
    return invalidArgument("{0} is not an error's handle",
                           static_cast<void *>(Failure));
  const std::unique_ptr<ErrorImpl> Taken(&unwrap(Failure));
  return make_error(Taken->Details);
}

const char *se_error_message(const se_error *Failure) {
  return isValid(Failure) ? unwrap(Failure).Message.c_str()
         : Failure        ? "this is not an error's handle"
                          : "success";
}

SE_ErrorKind se_error_kind(const se_error *Failure) {
  return isValid(Failure) ? unwrap(Failure).Parts.kind
                          : SE_ErrorKind{SE_ERROR_UNKNOWN};
}

const se_error_details *se_error_get_details(const se_error *Failure) {
  return isValid(Failure) ? &unwrap(Failure).Parts : nullptr;
}

se_error *se_error_create(SE_ErrorKind Kind, const char *Cause) {
  return Call("").report(
      make_error(importErrorKind(Kind), Cause ? Cause : "no cause was given"));
}

void se_error_set_site(se_error *Failure, const se_site *Site) {
  if (!isValid(Failure) || !Site || !unwrap(Failure).NamesItsCall)
    return;
  ErrorImpl &Target = unwrap(Failure);
  if (Site->operation)
    Target.Details.Operation = Site->operation;
  Target.Details.Location = {keepText(Site->file), Site->line};
  Target.update();
}

static bool isShared(HandleKind Kind) {
  return Kind == HandleKind::Buffer || Kind == HandleKind::Device ||
         Kind == HandleKind::Event || Kind == HandleKind::Graph ||
         Kind == HandleKind::Kernel || Kind == HandleKind::Module;
}

void se_retain(void *Handle) {
  if (isShared(getKind(Handle)))
    retain(static_cast<Object *>(Handle));
}

void se_release(void *Handle) {
  const HandleKind Kind = getKind(Handle);
  auto *Target = static_cast<Object *>(Handle);
  if (isShared(Kind)) {
    release(Target);
  } else if (Kind == HandleKind::Stream) {
    finish(Target);
    release(Target);
  } else if (Kind == HandleKind::Error || Kind == HandleKind::ArgumentList) {
    delete Target;
  }
}

template <typename H> static void releaseIfValid(H *Handle) {
  if (isValid(Handle))
    se_release(Handle);
}

void se_device_release(se_device *Handle) { releaseIfValid(Handle); }
void se_error_release(se_error *Handle) { releaseIfValid(Handle); }
void se_event_release(se_event *Handle) { releaseIfValid(Handle); }
void se_graph_release(se_graph *Handle) { releaseIfValid(Handle); }
void se_kernel_release(se_kernel *Handle) { releaseIfValid(Handle); }
void se_module_release(se_module *Handle) { releaseIfValid(Handle); }
void se_stream_release(se_stream *Handle) { releaseIfValid(Handle); }

void se_stream_detach(se_stream *Stream) {
  if (!isValid(Stream))
    return;
  // The program may destroy a borrowed context next, so nothing may be left in
  // it.
  if (unwrap(Stream).getQueue().getDevice().getContextId())
    finish(&unwrap(Stream));
  release(&unwrap(Stream));
}
