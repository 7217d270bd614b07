//===- Builtins.cpp - Devices of the built-in platforms -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "platforms/dry-run/DryRunDevice.h"
#include "platforms/host/HostDevice.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_host_create_backend(uint32_t Ordinal, se_backend *Out) {
  return Call(__func__).result(Out).run([&]() -> Error {
    *Out = {adapter::getTable<host::HostDevice>(),
            static_cast<PlatformDevice *>(new host::HostDevice(Ordinal))};
    return Error::success();
  });
}

template <typename F>
static se_error *withHostDevice(Call &C, se_backend Backend, F Body) {
  return C
      .require(Backend.self &&
                   Backend.table == adapter::getTable<host::HostDevice>(),
               "the backend is not from se_host_create_backend")
      .run([&]() -> Error {
        Body(static_cast<host::HostDevice &>(adapter::device(Backend.self)));
        return Error::success();
      });
}

se_error *se_host_lose(se_backend Backend, const char *Cause) {
  return withHostDevice(Call(__func__).pointer(Cause, "the cause"), Backend,
                        [&](host::HostDevice &Device) { Device.lose(Cause); });
}

se_error *se_host_is_lost(se_backend Backend, bool *Out) {
  return withHostDevice(
      Call(__func__).result(Out), Backend,
      [&](host::HostDevice &Device) { *Out = Device.isLost(); });
}

/// The properties of ABI 1.0 are needed, and the rest may be missing.
static Call &checkDescription(Call &C,
                              const se_dry_run_description *Description) {
  if (C.input(Description, "the description").isOK())
    C.input(Description->properties, "the properties",
            offsetof(SE_DeviceProperties, L2CacheBytes));
  return C;
}

se_error *se_dry_run_parse(const char *JSON, size_t Bytes,
                           se_dry_run_description *Out) {
  return checkDescription(Call(__func__).array(JSON, Bytes, "the text"), Out)
      .run([&]() -> Error {
        Expected<dryrun::DeviceDescription> Parsed =
            dryrun::parseDescription({JSON, Bytes});
        if (!Parsed)
          return Parsed.takeError();
        Out->max_threads_per_multiprocessor =
            Parsed->MaxThreadsPerMultiprocessor;
        Out->max_blocks_per_multiprocessor = Parsed->MaxBlocksPerMultiprocessor;
        Out->shared_bytes_per_multiprocessor =
            Parsed->SharedBytesPerMultiprocessor;
        adapter::copyStruct(*Out->properties, Parsed->Properties);
        return Error::success();
      });
}

se_error *se_dry_run_create_backend(const se_dry_run_description *Given,
                                    se_backend *Out) {
  return checkDescription(Call(__func__).result(Out), Given)
      .run([&]() -> Error {
        dryrun::DeviceDescription Description = {
            completeStruct(*Given->properties),
            Given->max_threads_per_multiprocessor,
            Given->max_blocks_per_multiprocessor,
            Given->shared_bytes_per_multiprocessor};
        *Out = {adapter::getTable(), dryrun::openDevice(Description).release()};
        return Error::success();
      });
}

se_error *se_dry_run_get_report(se_device *Device,
                                void (*Visit)(void *, uint32_t, size_t, size_t,
                                              const char *),
                                void *Context, size_t *BytesInUse,
                                size_t *PeakBytes) {
  return Call(__func__)
      .handle(Device)
      .result(BytesInUse)
      .result(PeakBytes)
      .run([&]() -> Error {
        const std::optional<dryrun::Report> Log =
            dryrun::findReport(unwrap(Device).getBackend());
        if (!Log)
          return invalidArgument(
              "{0} is not a dry-run device",
              llvm::StringRef(unwrap(Device).getProperties().Name));
        if (Visit)
          for (const dryrun::Operation &Each : Log->Operations)
            Visit(Context, Each.Kind, Each.Stream, Each.Bytes,
                  Each.Text.c_str());
        *BytesInUse = Log->DeviceBytesInUse;
        *PeakBytes = Log->PeakDeviceBytes;
        return Error::success();
      });
}
