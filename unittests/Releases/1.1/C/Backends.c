//===- Backends.c - Devices and platforms of the program's own ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
///   release-1.1-c-backends ABSOLUTE-PATH-OF-1.0-PLUGINS
///
//===----------------------------------------------------------------------===//

#include "Check.h"

static void checkWorks(se_device *Device) {
  se_stream *Stream;
  OK(se_stream_create(Device, &Stream));
  se_memory X = makeFloats(Stream, 3);
  CHECK(holds(&X, 3));
  se_memory_release(&X);
  se_stream_release(Stream);
  se_device_release(Device);
}

static void checkHostBackend(void) {
  se_backend Backend, Same;
  se_device *Device;
  se_stream *Stream;
  bool IsLost;
  OK(se_host_create_backend(7, &Backend));
  OK(se_device_wrap(Backend, &Device));
  OK(se_device_get_backend(Device, &Same));
  CHECK(Same.table == Backend.table && Same.self == Backend.self &&
        describe(Device)->Ordinal == 7);
  se_retain(Device);
  checkWorks(Device);

  OK(se_stream_create(Device, &Stream));
  OK(se_host_is_lost(Backend, &IsLost));
  CHECK(!IsLost);
  OK(se_host_lose(Backend, "my own cause"));
  OK(se_host_is_lost(Backend, &IsLost));
  CHECK(IsLost);
  FAILS(se_stream_wait(Stream), SE_ERROR_DEVICE_LOST);
  se_stream_release(Stream);
  se_device_release(Device);
  Backend.table->CloseDevice(Backend.self);
}

static void checkPeerAccess(void) {
  se_device *Devices[2];
  se_stream *Streams[2];
  for (size_t I = 0; I < 2; ++I) {
    OK(se_device_open("host", I, &Devices[I]));
    OK(se_stream_create(Devices[I], &Streams[I]));
  }
  se_memory Far = makeFloats(Streams[1], 1);
  OK(se_stream_wait(Streams[1]));
  OK(se_stream_set_peer_access(Streams[0], Devices[1], true));
  OK(fill(Streams[0], &Far, 2));
  OK(se_stream_wait(Streams[0]));
  OK(se_stream_set_peer_access(Streams[0], Devices[1], false));
  FAILS(fill(Streams[0], &Far, 3), SE_ERROR_DEVICE_MISMATCH);
  CHECK(holds(&Far, 2));
  se_memory_release(&Far);
  for (size_t I = 0; I < 2; ++I) {
    se_stream_release(Streams[I]);
    se_device_release(Devices[I]);
  }
}

static void addFilledBytes(void *Sum, uint32_t Kind, size_t Stream, size_t Size,
                           const char *What) {
  if (Kind == SE_DRY_RUN_FILL && Stream && *What)
    *(size_t *)Sum += Size;
}

static void checkDryRun(void) {
  static const char JSON[] =
      "{\"Name\": \"Small\", \"MaxBlocksPerMultiprocessor\": 16}";
  SE_DeviceProperties Properties = {.StructSize = sizeof(Properties)};
  se_dry_run_description Description = {sizeof(Description),
                                        .properties = &Properties};
  OK(se_dry_run_parse(JSON, strlen(JSON), &Description));
  CHECK(Description.max_blocks_per_multiprocessor == 16 &&
        Properties.ComputeCapabilityMajor == 9);

  se_backend Backend;
  se_device *Device;
  se_stream *Stream;
  size_t Filled = 0, InUse, Peak;
  OK(se_dry_run_create_backend(&Description, &Backend));
  OK(se_device_wrap(Backend, &Device));
  OK(se_stream_create(Device, &Stream));
  se_memory X = makeFloats(Stream, 0);
  OK(se_dry_run_get_report(Device, addFilledBytes, &Filled, &InUse, &Peak));
  CHECK(!strcmp(describe(Device)->Name, "Small") && Filled == Bytes &&
        InUse >= Bytes && Peak >= InUse);
  se_memory_release(&X);
  se_stream_release(Stream);
  se_device_release(Device);
  Backend.table->CloseDevice(Backend.self);
}

/// Fails the first time.
static se_error *startHost(void *Starts, se_backend *Driver, size_t *Devices) {
  if (!(*(int *)Starts)++)
    return se_error_create(SE_ERROR_DRIVER_UNAVAILABLE, "not yet");
  OK(se_platform_get_builtin("host", &Driver->table));
  CHECK(!Driver->table->Initialize(&Driver->self, Devices));
  return NULL;
}

static void checkRegistering(void) {
  static SE_Plugin Table;
  static int Starts;
  const SE_Plugin *Host;
  se_platform *Platform;
  OK(se_platform_get_builtin("host", &Host));
  Table = *Host;
  Table.StructSize = sizeof(Table);
  Table.Name = "copied";
  OK(se_platform_register(&Table));
  checkWorks(openDevice("copied"));

  OK(se_platform_register_factory("made", startHost, NULL, &Starts));
  CHECK(!Starts);
  FAILS(se_platform_get("made", &Platform), SE_ERROR_DRIVER_UNAVAILABLE);
  OK(se_platform_get("MADE", &Platform));
  checkWorks(openDevice("made"));
  CHECK(Starts == 2);
}

static void checkPlugin(const char *Folder) {
  char Path[4096];
  const char *Name;
  se_platform *Platform;
  snprintf(Path, sizeof(Path), "%s/streamexecutor-eager.so", Folder);
  OK(se_platform_load_plugin(Path, &Platform));
  OK(se_platform_get_name(Platform, &Name));
  CHECK(!strcmp(Name, "eager"));
  checkWorks(openDevice(Name));

  Text Folders = {0};
  OK(se_platform_list_plugin_directories(into(&Folders)));
  CHECK(Folders.Data && !strncmp(Folders.Data, Folder, strlen(Folder)));
  free(Folders.Data);
}

int main(int ArgumentCount, char **Arguments) {
  CHECK(ArgumentCount == 2 && !setenv("SE_HOST_DEVICES", "2", 1) &&
        !setenv("SE_PLUGIN_PATH", Arguments[1], 1));
  checkHostBackend();
  checkPeerAccess();
  checkDryRun();
  checkRegistering();
  checkPlugin(Arguments[1]);
  return 0;
}
