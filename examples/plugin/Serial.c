//===- Serial.c - A whole platform in C -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// It runs host kernels one block at a time, on a thread for each stream, and
/// has only the required functions. The runtime has checked all that they get.
///
//===----------------------------------------------------------------------===//

#include "Queue.h"
#include "streamexecutor/PluginABI.h"

#include <stdlib.h>
#include <string.h>

enum { MaxSharedBytes = 48 << 10 };

/// This platform has one error, so it allocates none.
struct SE_Error {
  const char *Message;
};
static SE_Error OutOfMemory = {"the system has too little"};

static SE_Error *failUnless(const void *Made) {
  return Made ? NULL : &OutOfMemory;
}
static SE_ErrorKind getErrorKind(const SE_Error *Error) {
  return SE_ERROR_OUT_OF_MEMORY;
}
static const char *getErrorMessage(const SE_Error *Error) {
  return Error->Message;
}
static void destroyError(SE_Error *Error) {}

static SE_Error *initialize(void **Driver, size_t *DeviceCount) {
  *DeviceCount = 1;
  return NULL;
}

static SE_Error *openDevice(void *Driver, size_t Index, void **Device) {
  return NULL;
}
static void closeDevice(void *Device) {}

static void getProperties(void *Device, SE_DeviceProperties *Properties) {
  const SE_DeviceProperties Ours = {
      .StructSize = Properties->StructSize,
      .Name = "serial CPU",
      .ImageFormats = SE_IMAGE_HOST_KERNEL,
      .Capabilities =
          SE_CAPABILITY_FLAT_ADDRESSES | SE_CAPABILITY_HOST_ADDRESSABLE,
      .MultiprocessorCount = 1,
      .WarpSize = 1,
      .MaxThreadsPerBlock = 1024,
      .MaxBlock = {1024, 1024, 64},
      .MaxGrid = {INT32_MAX, 65535, 65535},
      .MaxSharedBytesPerBlock = MaxSharedBytes,
      .MaxParameterBytes = 4096,
      .MaxFillPatternBytes = sizeof(uint64_t),
      .TotalMemoryBytes = (uint64_t)1 << 32,
  };
  // An older runtime has a shorter struct.
  memcpy(Properties, &Ours,
         Ours.StructSize < sizeof(Ours) ? Ours.StructSize : sizeof(Ours));
}

static SE_Error *allocate(void *Device, SE_ObjectKind Kind, size_t Bytes,
                          void **Memory) {
  return posix_memalign(Memory, 256, Bytes) == 0 ? NULL : &OutOfMemory;
}

static SE_Error *createStream(void *Device, void **Stream) {
  return failUnless(*Stream = createQueue());
}

typedef struct {
  /// The mark of the latest record.
  Mark *Latest;
  bool IsFence;
} EventState;

static Mark **getSlot(void *Event) { return &((EventState *)Event)->Latest; }

static SE_Error *createEvent(void *Device, uint32_t Flags, void **Event) {
  EventState *Made = calloc(1, sizeof(EventState));
  if (Made)
    Made->IsFence = Flags & SE_EVENT_FENCE;
  return failUnless(*Event = Made);
}

/// The image outlives the module, so it serves as the module and its kernel.
static SE_Error *loadModule(void *Device, const SE_Image *Image,
                            SE_ModuleInfo *Info) {
  const SE_HostKernel *Kernel = Image->Data;
  Info->Handle = (void *)Kernel;
  Info->KernelNames = &Kernel->Name;
  Info->KernelCount = 1;
  return NULL;
}

static SE_Error *getKernel(void *Device, void *Module, const char *Name,
                           SE_KernelInfo *Info) {
  const SE_HostKernel *Kernel = Module;
  Info->Handle = Module;
  Info->Parameters = Kernel->Parameters;
  Info->ParameterCount = Kernel->ParameterCount;
  Info->Flags = SE_KERNEL_HAS_SIGNATURE | SE_KERNEL_SHARED_IN_PLACE;
  return NULL;
}

static void destroy(void *Device, SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_EVENT)
    storeMark(getSlot(Handle), NULL);
  if (Kind == SE_OBJECT_STREAM)
    destroyQueue(Handle);
  else if (Kind != SE_OBJECT_MODULE)
    free(Handle);
}

/// After the addresses come the arguments, and then the shared memory.
typedef struct {
  const SE_HostKernel *Kernel;
  SE_Block Block;
  const void *Addresses[];
} LaunchTask;

static void runLaunch(void *Data) {
  LaunchTask *Task = Data;
  uint32_t *Index = Task->Block.Index;
  const uint32_t *Grid = Task->Block.Grid;
  for (Index[2] = 0; Index[2] < Grid[2]; ++Index[2])
    for (Index[1] = 0; Index[1] < Grid[1]; ++Index[1])
      for (Index[0] = 0; Index[0] < Grid[0]; ++Index[0])
        Task->Kernel->Run(Task->Kernel->Context, &Task->Block, Task->Addresses);
}

static size_t pad(size_t Bytes) { return (Bytes + 63) / 64 * 64; }

static size_t getStoredBytes(const SE_Arguments *Arguments, size_t Index) {
  return Arguments->Types[Index] == SE_ARGUMENT_VALUE ? Arguments->Sizes[Index]
                                                      : sizeof(SE_Memory);
}

static SE_Error *launch(void *Device, void *Stream, const SE_Launch *Launch) {
  const SE_Arguments *Arguments = Launch->Arguments;
  const size_t HeaderBytes =
      pad(sizeof(LaunchTask) + Arguments->Count * sizeof(void *));
  size_t Bytes = HeaderBytes;
  for (size_t I = 0; I < Arguments->Count; ++I)
    Bytes += pad(getStoredBytes(Arguments, I));
  LaunchTask *Task = createTask(runLaunch, Bytes + Arguments->SharedBytes);
  if (!Task)
    return &OutOfMemory;

  Task->Kernel = Launch->Kernel;
  Task->Block.StructSize = sizeof(SE_Block);
  memcpy(Task->Block.Grid, Launch->Grid, sizeof(Launch->Grid));
  memcpy(Task->Block.Block, Launch->Block, sizeof(Launch->Block));
  char *Next = (char *)Task + HeaderBytes;
  SE_Memory Shared = {(char *)Task + Bytes, 0, 0};
  for (size_t I = 0; I < Arguments->Count; ++I) {
    const void *Value = Arguments->Addresses[I];
    if (Arguments->Types[I] == SE_ARGUMENT_SHARED_MEMORY) {
      Shared = (SE_Memory){(char *)Shared.Handle + Shared.Bytes, 0,
                           Arguments->Sizes[I]};
      Value = &Shared;
    }
    Task->Addresses[I] = memcpy(Next, Value, getStoredBytes(Arguments, I));
    Next += pad(getStoredBytes(Arguments, I));
  }
  pushTask(Stream, Task);
  return NULL;
}

/// Queues Run on a copy of \p Data.
static SE_Error *push(void *Stream, void (*Run)(void *), const void *Data,
                      size_t Bytes) {
  void *Task = createTask(Run, Bytes);
  if (Task)
    pushTask(Stream, memcpy(Task, Data, Bytes));
  return failUnless(Task);
}

static void runCopy(void *Data) {
  const SE_Memory *Sides = Data;
  memcpy(Sides[1].Handle, Sides[0].Handle, Sides[0].Bytes);
}

static SE_Error *copy(void *Device, void *Stream, const SE_Copy *Copy) {
  const SE_Memory Sides[] = {Copy->Source, Copy->Destination};
  return push(Stream, runCopy, Sides, sizeof(Sides));
}

typedef struct {
  SE_Memory Destination;
  size_t Period;
  uint64_t Pattern;
} FillTask;

static void runFill(void *Data) {
  const FillTask *Task = Data;
  for (size_t Done = 0; Done < Task->Destination.Bytes; Done += Task->Period)
    memcpy((char *)Task->Destination.Handle + Done, &Task->Pattern,
           Task->Period);
}

static SE_Error *fill(void *Device, void *Stream, const SE_Fill *Fill) {
  FillTask Task = {Fill->Destination, Fill->PatternBytes, 0};
  memcpy(&Task.Pattern, Fill->Pattern, Fill->PatternBytes);
  return push(Stream, runFill, &Task, sizeof(Task));
}

static void runCallback(void *Data) {
  const SE_Callback *Callback = Data;
  Callback->Run(Callback->Context);
}

static SE_Error *callback(void *Device, void *Stream,
                          const SE_Callback *Callback) {
  return push(Stream, runCallback, Callback, sizeof(*Callback));
}

static SE_Error *record(void *Device, void *Stream, void *Event) {
  // The runtime records its fences where it cannot wait.
  Mark *Here = pushMark(Stream, !((EventState *)Event)->IsFence);
  if (Here)
    storeMark(getSlot(Event), Here);
  return failUnless(Here);
}

/// Gives up a reference to \p Awaited.
static bool consumeMark(Mark *Awaited, bool Block, double *Milliseconds) {
  const bool IsReached = queryMark(Awaited, Block, Milliseconds);
  releaseMark(Awaited);
  return IsReached;
}

static void runWait(void *Data) { consumeMark(*(Mark **)Data, true, NULL); }

static SE_Error *waitForEvent(void *Device, void *Stream, void *Event) {
  Mark *Awaited = loadMark(getSlot(Event));
  SE_Error *Failure = push(Stream, runWait, &Awaited, sizeof(void *));
  if (Failure)
    releaseMark(Awaited);
  return Failure;
}

static SE_Error *synchronize(void *Device, void *Stream) {
  Mark *Here = pushMark(Stream, false);
  if (!Here)
    return &OutOfMemory;
  consumeMark(Here, true, NULL);
  return NULL;
}

static SE_Error *queryEvent(void *Device, void *Event, int Block, int *IsDone) {
  *IsDone = consumeMark(loadMark(getSlot(Event)), Block, NULL);
  return NULL;
}

static SE_Error *getElapsedMilliseconds(void *Device, void *Start, void *End,
                                        double *Milliseconds) {
  double From = 0, To = 0;
  consumeMark(loadMark(getSlot(Start)), true, &From);
  consumeMark(loadMark(getSlot(End)), true, &To);
  *Milliseconds = To - From;
  return NULL;
}

const SE_Plugin *SE_getPlugin(void) {
  static const SE_Plugin Table = {
      .StructSize = sizeof(SE_Plugin),
      .VersionMajor = SE_ABI_MAJOR,
      .VersionMinor = SE_ABI_MINOR,
      .Name = "serial",
      .GetErrorKind = getErrorKind,
      .GetErrorMessage = getErrorMessage,
      .DestroyError = destroyError,
      .Initialize = initialize,
      .OpenDevice = openDevice,
      .CloseDevice = closeDevice,
      .GetProperties = getProperties,
      .Allocate = allocate,
      .CreateStream = createStream,
      .CreateEvent = createEvent,
      .LoadModule = loadModule,
      .GetKernel = getKernel,
      .Destroy = destroy,
      .Launch = launch,
      .Copy = copy,
      .Fill = fill,
      .Callback = callback,
      .Record = record,
      .Wait = waitForEvent,
      .Synchronize = synchronize,
      .QueryEvent = queryEvent,
      .GetElapsedMilliseconds = getElapsedMilliseconds,
  };
  return &Table;
}
