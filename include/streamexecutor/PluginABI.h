//===- PluginABI.h - The C interface of a plugin ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A plugin is a shared library named `streamexecutor-NAME.so` that exports
/// SE_getPlugin. This header and the two that it includes are C99, and are all
/// it needs.
///
/// A minor version appends to the table or to a struct. A plugin works with any
/// runtime of its major version, older or newer, if it reads and writes no
/// field past a struct's StructSize.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLUGINABI_H
#define STREAMEXECUTOR_PLUGINABI_H

#include "streamexecutor/PlatformChecks.h"
#include "streamexecutor/PlatformTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SE_ABI_MAJOR 1
#define SE_ABI_MINOR 6

/// The plugin defines this. A function returns null for success, or an error
/// that the runtime reads and then gives to DestroyError.
typedef struct SE_Error SE_Error;

/// The contract of each function is that of its namesake in PlatformDevice.h,
/// and results come back through the last parameter.
typedef struct SE_Plugin {
  /// These three come first in every version.
  size_t StructSize;
  uint32_t VersionMajor;
  uint32_t VersionMinor;
  const char *Name;

  SE_ErrorKind (*GetErrorKind)(const SE_Error *Error);
  const char *(*GetErrorMessage)(const SE_Error *Error);
  void (*DestroyError)(SE_Error *Error);

  /// Starts the platform, which is never stopped. It may be called again after
  /// a failure.
  SE_Error *(*Initialize)(void **Driver, size_t *DeviceCount);
  SE_Error *(*OpenDevice)(void *Driver, size_t Index, void **Device);
  void (*CloseDevice)(void *Device);
  void (*GetProperties)(void *Device, SE_DeviceProperties *Properties);

  SE_Error *(*Allocate)(void *Device, SE_ObjectKind Kind, size_t Bytes,
                        void **Memory);
  SE_Error *(*CreateStream)(void *Device, void **Stream);
  SE_Error *(*CreateEvent)(void *Device, uint32_t Flags, void **Event);
  SE_Error *(*LoadModule)(void *Device, const SE_Image *Image,
                          SE_ModuleInfo *Info);
  SE_Error *(*GetKernel)(void *Device, void *Module, const char *Name,
                         SE_KernelInfo *Info);
  void (*Destroy)(void *Device, SE_ObjectKind Kind, void *Handle);

  SE_Error *(*Launch)(void *Device, void *Stream, const SE_Launch *Launch);
  SE_Error *(*Copy)(void *Device, void *Stream, const SE_Copy *Copy);
  SE_Error *(*Fill)(void *Device, void *Stream, const SE_Fill *Fill);
  SE_Error *(*Callback)(void *Device, void *Stream,
                        const SE_Callback *Callback);
  SE_Error *(*Record)(void *Device, void *Stream, void *Event);
  SE_Error *(*Wait)(void *Device, void *Stream, void *Event);

  SE_Error *(*Synchronize)(void *Device, void *Stream);
  SE_Error *(*QueryEvent)(void *Device, void *Event, int Block, int *IsDone);
  SE_Error *(*GetElapsedMilliseconds)(void *Device, void *Start, void *End,
                                      double *Milliseconds);

  // The rest is optional: it may be null, or lie past StructSize.

  SE_Error *(*RegisterHostMemory)(void *Device, void *Address, size_t Bytes,
                                  void **Registration);
  int (*IsPinned)(void *Device, const void *Address);
  SE_Error *(*GetOccupancy)(void *Device, void *Kernel, uint32_t Threads,
                            size_t SharedBytes, uint32_t *Blocks);

  /// In Commands, StructSize is the stride.
  SE_Error *(*CreateGraph)(void *Device, const SE_Command *Commands,
                           size_t Count, void **Graph);
  SE_Error *(*UpdateGraph)(void *Device, void *Graph, size_t Index,
                           const SE_Command *Command);
  SE_Error *(*LaunchGraph)(void *Device, void *Stream, void *Graph);

  SE_Error *(*GetVariable)(void *Device, void *Module, const char *Name,
                           SE_Memory *Memory);
  SE_Error *(*ExportModule)(void *Device, void *Module, SE_Image *Image);
  SE_Error *(*Borrow)(void *Device, const SE_Native *Native, void **Handle);
  SE_Error *(*Lend)(void *Device, SE_ObjectKind Kind, void *Handle,
                    void **Native);
  SE_Error *(*AllowPeerAccess)(void *Device, void *PeerContext);
  SE_Error *(*Locate)(void *Driver, const SE_Native *Native, SE_Place *Place);
  SE_Error *(*OpenContext)(void *Driver, const SE_Place *Place, void **Device);

  // Since 1.1.

  SE_Error *(*CheckCommand)(void *Device, const SE_Command *Command);

  // Since 1.2.
  SE_Error *(*CreateStreamWithPriority)(void *Device, int32_t Priority,
                                        void **Stream);
  SE_Error *(*QueryStream)(void *Device, void *Stream, int *IsDone);
  SE_Error *(*GetFreeMemory)(void *Device, uint64_t *Bytes);
  SE_Error *(*GetClusterOccupancy)(void *Device, const SE_Launch *Launch,
                                   uint32_t *Clusters);
  SE_Error *(*IsDeviceAddress)(void *Device, const void *Address, size_t Bytes,
                               int *IsOnDevice);
  /// Destroys a driver that a program started for itself, and that has no open
  /// device. The runtime's own are never destroyed.
  void (*CloseDriver)(void *Driver);

  // Since 1.3.
  SE_Error *(*LoadModuleWithOptions)(void *Device, const SE_Image *Image,
                                     const SE_LoadOptions *Options,
                                     SE_ModuleInfo *Info);
  SE_Error *(*CreateScheduledGraph)(void *Device, const SE_Schedule *Schedule,
                                    void **Graph);
  SE_Error *(*CaptureNative)(void *Device, void *Stream,
                             const SE_NativeCall *Call, void *Earlier,
                             void **Capture);
  SE_Error *(*LaunchCapture)(void *Device, void *Stream, void *Capture);
  void (*BeginWatch)(void *Device, void *Stream);
  SE_Error *(*EndWatch)(void *Device, void *Stream, int *FoundWork);
  SE_Error *(*RunNative)(void *Device, void *Stream, const SE_NativeCall *Call);

  // Since 1.4.
  SE_Error *(*ResetModule)(void *Device, void *Module);

  // Since 1.5.
  SE_Error *(*EncodeTensorMap)(void *Device, void *Address,
                               const SE_TensorLayout *Layout,
                               SE_TensorMap *Map);
  SE_Error *(*AbandonWork)(void *Device, const char *Cause);
  SE_Error *(*CheckForLoss)(void *Device);

  // Since 1.6.
  void (*SetCheck)(void *Device, const SE_Check *Check);
  void (*NoteBuffer)(void *Device, const SE_BufferNote *Note);
} SE_Plugin;

/// Returns the same table on every call, and starts nothing.
__attribute__((visibility("default"))) const SE_Plugin *SE_getPlugin(void);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // STREAMEXECUTOR_PLUGINABI_H
