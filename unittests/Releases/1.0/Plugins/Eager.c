//===- Eager.c - A plugin in C --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// It runs host kernels, and finishes each piece of work before the call that
/// gives it returns. It stops the process if the runtime breaks a promise of
/// PlatformTypes.h or PlatformDevice.h.
///
//===----------------------------------------------------------------------===//

#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "streamexecutor/PluginABI.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MaxArguments = 16, MaxPatternBytes = 8, MaxSharedBytes = 4096 };

static void require(int Holds, const char *Promise) {
  if (Holds)
    return;
  fprintf(stderr, "eager: the runtime broke its promise that %s\n", Promise);
  abort();
}

/// Whether a struct from the runtime is long enough to hold a field.
#define HAS_FIELD(Pointer, Field)                                              \
  ((Pointer)->StructSize >=                                                    \
   (size_t)((const char *)(&(Pointer)->Field + 1) - (const char *)(Pointer)))

struct SE_Error {
  SE_ErrorKind Kind;
  const char *Message;
};
static SE_Error OutOfMemory = {SE_ERROR_OUT_OF_MEMORY, "eager has too little"};
static SE_Error Unsupported = {SE_ERROR_UNSUPPORTED, "eager cannot do that"};

static SE_ErrorKind getErrorKind(const SE_Error *Error) { return Error->Kind; }
static const char *getErrorMessage(const SE_Error *Error) {
  return Error->Message;
}
static void destroyError(SE_Error *Error) {
  require(Error == &OutOfMemory || Error == &Unsupported, "errors come back");
}

static SE_Error *createObject(size_t Bytes, void **Object) {
  *Object = calloc(1, Bytes);
  return *Object ? NULL : &OutOfMemory;
}

//===----------------------------------------------------------------------===//
// The device and its objects
//===----------------------------------------------------------------------===//

static char TheDriver, TheDevice;

static SE_Error *initialize(void **Driver, size_t *DeviceCount) {
  *Driver = &TheDriver;
  *DeviceCount = 1;
  return NULL;
}

static SE_Error *openDevice(void *Driver, size_t Index, void **Device) {
  require(Driver == &TheDriver && Index == 0, "a device's index is in range");
  *Device = &TheDevice;
  return NULL;
}

static void closeDevice(void *Device) {
  require(Device == &TheDevice, "only open devices are closed");
}

static void getProperties(void *Device, SE_DeviceProperties *Properties) {
  static const SE_DeviceProperties Ours = {
      .StructSize = sizeof(Ours),
      .Name = "eager CPU",
      .ImageFormats = SE_IMAGE_HOST_KERNEL,
      .Capabilities = SE_CAPABILITY_FLAT_ADDRESSES |
                      SE_CAPABILITY_HOST_ADDRESSABLE |
                      SE_CAPABILITY_STRIDED_COPIES | SE_CAPABILITY_GRAPHS,
      .MultiprocessorCount = 1,
      .WarpSize = 1,
      .MaxThreadsPerBlock = 64,
      .MaxBlock = {64, 64, 64},
      .MaxGrid = {65535, 65535, 65535},
      .MaxSharedBytesPerBlock = MaxSharedBytes,
      .MaxParameterBytes = 256,
      .MaxFillPatternBytes = MaxPatternBytes,
      .DLPackDeviceType = 1,
      .TotalMemoryBytes = (uint64_t)1 << 32,
  };
  require(HAS_FIELD(Properties, TotalMemoryBytes), "structs only grow");
  const size_t Size = Properties->StructSize;
  memcpy(Properties, &Ours, Size < sizeof(Ours) ? Size : sizeof(Ours));
  Properties->StructSize = Size;
}

static SE_Error *allocate(void *Device, SE_ObjectKind Kind, size_t Bytes,
                          void **Memory) {
  require(Bytes && (Kind == SE_OBJECT_DEVICE_MEMORY ||
                    Kind == SE_OBJECT_HOST_MEMORY),
          "an allocation is of some memory");
  return posix_memalign(Memory, 256, Bytes) ? &OutOfMemory : NULL;
}

static SE_Error *registerHostMemory(void *Device, void *Address, size_t Bytes,
                                    void **Registration) {
  require(Address && Bytes, "a registration is never empty");
  return createObject(1, Registration);
}

/// All of the host's memory is as good as pinned.
static int isPinned(void *Device, const void *Address) { return 1; }

static SE_Error *borrow(void *Device, const SE_Native *Native, void **Handle) {
  if (Native->Kind != SE_OBJECT_BORROWED_MEMORY)
    return &Unsupported;
  require(HAS_FIELD(Native, Device) && Native->Bytes,
          "no empty size is passed");
  *Handle = Native->Handle;
  return NULL;
}

/// A stream is a lock, which keeps the work of several threads in order.
static SE_Error *createStream(void *Device, void **Stream) {
  SE_Error *Failure = createObject(sizeof(pthread_mutex_t), Stream);
  if (!Failure)
    pthread_mutex_init(*Stream, NULL);
  return Failure;
}

/// An event is the time of its latest record, in nanoseconds.
static SE_Error *createEvent(void *Device, uint32_t Flags, void **Event) {
  return createObject(sizeof(int64_t), Event);
}

/// The image outlives the module, so it serves as the module and its kernel.
static SE_Error *loadModule(void *Device, const SE_Image *Image,
                            SE_ModuleInfo *Info) {
  require(Image->Format == SE_IMAGE_HOST_KERNEL,
          "code is in a declared format");
  require(HAS_FIELD(Image, Bytes) && HAS_FIELD(Info, KernelCount),
          "structs only grow");
  const SE_HostKernel *Kernel = Image->Data;
  Info->Handle = (void *)Kernel;
  Info->KernelNames = &Kernel->Name;
  Info->KernelCount = 1;
  return NULL;
}

static SE_Error *getKernel(void *Device, void *Module, const char *Name,
                           SE_KernelInfo *Info) {
  const SE_HostKernel *Kernel = Module;
  require(!Info->RegistersPerThread && !Info->StaticSharedBytes &&
              !Info->MaxThreadsPerBlock && !Info->RequiredBlock[2] &&
              !Info->RequiredCluster[2],
          "a struct to fill is zeroed");
  if (Kernel->ParameterCount > MaxArguments)
    return &Unsupported;
  Info->Handle = Module;
  Info->Parameters = Kernel->Parameters;
  Info->ParameterCount = Kernel->ParameterCount;
  Info->Flags = SE_KERNEL_HAS_SIGNATURE | SE_KERNEL_SHARED_IN_PLACE;
  return NULL;
}

static SE_Error *getOccupancy(void *Device, void *Kernel, uint32_t Threads,
                              size_t SharedBytes, uint32_t *Blocks) {
  *Blocks = SharedBytes <= MaxSharedBytes;
  return NULL;
}

static void destroy(void *Device, SE_ObjectKind Kind, void *Handle) {
  switch (Kind) {
  case SE_OBJECT_STREAM:
    pthread_mutex_destroy(Handle);
    free(Handle);
    break;
  case SE_OBJECT_DEVICE_MEMORY:
  case SE_OBJECT_HOST_MEMORY:
  case SE_OBJECT_REGISTRATION:
  case SE_OBJECT_EVENT:
  case SE_OBJECT_GRAPH:
    free(Handle);
    break;
  default:
    require(Kind == SE_OBJECT_MODULE || Kind == SE_OBJECT_BORROWED_MEMORY,
            "only what the platform made is destroyed");
  }
}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

static SE_Error *launch(void *Device, void *Stream, const SE_Launch *Launch) {
  const SE_Arguments *Arguments = Launch->Arguments;
  require(!Launch->Attributes || !Launch->Attributes->Flags,
          "only declared abilities are asked for");
  require(Arguments->SharedBytes <= MaxSharedBytes, "a launch fits the device");
  require(Launch->Grid[0] && Launch->Grid[1] && Launch->Grid[2],
          "work is never empty");

  long double Scratch[MaxSharedBytes / sizeof(long double)];
  char *Free = (char *)Scratch;
  SE_Memory Shared[MaxArguments];
  const void *Addresses[MaxArguments];
  for (size_t I = 0, Next = 0; I < Arguments->Count; ++I) {
    if (Arguments->Types[I] == SE_ARGUMENT_SHARED_MEMORY) {
      Shared[I] = (SE_Memory){Free, 0, Arguments->Sizes[I]};
      Free += Shared[I].Bytes;
      Addresses[I] = &Shared[I];
    } else {
      Addresses[I] = Arguments->Addresses[I];
      require(Arguments->Parameters[Next++] == Addresses[I],
              "the parameters are the arguments that are not shared");
    }
  }

  const SE_HostKernel *Kernel = Launch->Kernel;
  SE_Block Block = {.StructSize = sizeof(Block)};
  memcpy(Block.Grid, Launch->Grid, sizeof(Block.Grid));
  memcpy(Block.Block, Launch->Block, sizeof(Block.Block));
  uint32_t *Index = Block.Index;
  pthread_mutex_lock(Stream);
  for (Index[2] = 0; Index[2] < Block.Grid[2]; ++Index[2])
    for (Index[1] = 0; Index[1] < Block.Grid[1]; ++Index[1])
      for (Index[0] = 0; Index[0] < Block.Grid[0]; ++Index[0])
        Kernel->Run(Kernel->Context, &Block, Addresses);
  pthread_mutex_unlock(Stream);
  return NULL;
}

static char *findRow(const SE_Memory *Side, const size_t *Pitch, size_t Row,
                     size_t Plane) {
  require(Side->Offset == 0, "a flat address holds its offset");
  return (char *)Side->Handle + Row * Pitch[0] + Plane * Pitch[1];
}

static SE_Error *copy(void *Device, void *Stream, const SE_Copy *Copy) {
  require(Copy->Direction == SE_COPY_HOST_TO_DEVICE ||
              Copy->Direction == SE_COPY_DEVICE_TO_HOST ||
              Copy->Direction == SE_COPY_DEVICE_TO_DEVICE,
          "a copy has a direction");
  require(Copy->Extent[0] && Copy->Extent[1] && Copy->Extent[2],
          "work is never empty");
  pthread_mutex_lock(Stream);
  for (size_t Plane = 0; Plane < Copy->Extent[2]; ++Plane)
    for (size_t Row = 0; Row < Copy->Extent[1]; ++Row)
      memcpy(findRow(&Copy->Destination, Copy->DestinationPitch, Row, Plane),
             findRow(&Copy->Source, Copy->SourcePitch, Row, Plane),
             Copy->Extent[0]);
  pthread_mutex_unlock(Stream);
  return NULL;
}

typedef struct {
  SE_Memory Destination;
  size_t PatternBytes;
  char Pattern[MaxPatternBytes];
} KeptFill;

static KeptFill keepFill(const SE_Fill *Fill) {
  require(Fill->PatternBytes <= MaxPatternBytes &&
              Fill->Destination.Bytes % Fill->PatternBytes == 0,
          "a pattern fits the device and divides its range");
  KeptFill Kept = {Fill->Destination, Fill->PatternBytes, {0}};
  memcpy(Kept.Pattern, Fill->Pattern, Fill->PatternBytes);
  return Kept;
}

static void runFills(void *Stream, const KeptFill *Fills, size_t Count) {
  pthread_mutex_lock(Stream);
  for (const KeptFill *Fill = Fills; Fill != Fills + Count; ++Fill)
    for (size_t Done = 0; Done < Fill->Destination.Bytes;
         Done += Fill->PatternBytes)
      memcpy((char *)Fill->Destination.Handle + Done, Fill->Pattern,
             Fill->PatternBytes);
  pthread_mutex_unlock(Stream);
}

static SE_Error *fill(void *Device, void *Stream, const SE_Fill *Fill) {
  const KeptFill Kept = keepFill(Fill);
  runFills(Stream, &Kept, 1);
  return NULL;
}

static void *runCallback(void *Data) {
  const SE_Callback *Callback = Data;
  Callback->Run(Callback->Context);
  return NULL;
}

/// A program is promised that its callback runs on another thread.
static SE_Error *callback(void *Device, void *Stream,
                          const SE_Callback *Callback) {
  pthread_t Thread;
  pthread_mutex_lock(Stream);
  const int Failed =
      pthread_create(&Thread, NULL, runCallback, (void *)Callback);
  if (!Failed)
    pthread_join(Thread, NULL);
  pthread_mutex_unlock(Stream);
  return Failed ? &OutOfMemory : NULL;
}

//===----------------------------------------------------------------------===//
// Waiting. All work that a call has given is done already.
//===----------------------------------------------------------------------===//

static int64_t getRecordTime(const void *Event) {
  return __atomic_load_n((const int64_t *)Event, __ATOMIC_ACQUIRE);
}

static SE_Error *record(void *Device, void *Stream, void *Event) {
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  __atomic_store_n((int64_t *)Event,
                   Now.tv_sec * INT64_C(1000000000) + Now.tv_nsec,
                   __ATOMIC_RELEASE);
  return NULL;
}

static SE_Error *waitForEvent(void *Device, void *Stream, void *Event) {
  require(getRecordTime(Event) != 0, "only recorded events are waited for");
  return NULL;
}

static SE_Error *synchronize(void *Device, void *Stream) {
  pthread_mutex_lock(Stream);
  pthread_mutex_unlock(Stream);
  return NULL;
}

static SE_Error *queryEvent(void *Device, void *Event, int Block, int *IsDone) {
  *IsDone = 1;
  return waitForEvent(Device, NULL, Event);
}

static SE_Error *getElapsedMilliseconds(void *Device, void *Start, void *End,
                                        double *Milliseconds) {
  *Milliseconds = (double)(getRecordTime(End) - getRecordTime(Start)) / 1e6;
  return NULL;
}

//===----------------------------------------------------------------------===//
// Graphs of fills. The runtime submits any other work by itself.
//===----------------------------------------------------------------------===//

typedef struct {
  size_t Count;
  KeptFill Fills[];
} FillGraph;

static SE_Error *updateGraph(void *Device, void *Graph, size_t Index,
                             const SE_Command *Command) {
  FillGraph *Made = Graph;
  require(Index < Made->Count, "a node's index is in range");
  require(!!Command->Launch + !!Command->Copy + !!Command->Fill +
                  !!Command->Callback ==
              1,
          "exactly one pointer of a command is set");
  if (!Command->Fill)
    return &Unsupported;
  Made->Fills[Index] = keepFill(Command->Fill);
  return NULL;
}

static SE_Error *createGraph(void *Device, const SE_Command *Commands,
                             size_t Count, void **Graph) {
  void *Made = NULL;
  SE_Error *Failure =
      createObject(sizeof(FillGraph) + Count * sizeof(KeptFill), &Made);
  if (Failure)
    return Failure;
  ((FillGraph *)Made)->Count = Count;
  for (size_t I = 0; I < Count && !Failure; ++I)
    Failure = updateGraph(Device, Made, I,
                          (const SE_Command *)((const char *)Commands +
                                               I * Commands->StructSize));
  if (Failure)
    free(Made);
  else
    *Graph = Made;
  return Failure;
}

static SE_Error *launchGraph(void *Device, void *Stream, void *Graph) {
  const FillGraph *Made = Graph;
  runFills(Stream, Made->Fills, Made->Count);
  return NULL;
}

const SE_Plugin *SE_getPlugin(void) {
  static const SE_Plugin Table = {
      .StructSize = sizeof(SE_Plugin),
      .VersionMajor = SE_ABI_MAJOR,
      .VersionMinor = SE_ABI_MINOR,
      .Name = "eager",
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
      .RegisterHostMemory = registerHostMemory,
      .IsPinned = isPinned,
      .GetOccupancy = getOccupancy,
      .CreateGraph = createGraph,
      .UpdateGraph = updateGraph,
      .LaunchGraph = launchGraph,
      .GetVariable = NULL,
      .ExportModule = NULL,
      .Borrow = borrow,
      .Lend = NULL,
      .AllowPeerAccess = NULL,
      .Locate = NULL,
      .OpenContext = NULL,
  };
  return &Table;
}
