//===- PluginAdapter.h - A C++ platform as a table of C functions ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// PluginDevice.h is its mirror image.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_PLUGINADAPTER_H
#define STREAMEXECUTOR_DETAIL_PLUGINADAPTER_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/detail/Structs.h"
#include <cstring>

// Each library has its own copy of these, for its own LLVM.
#pragma GCC visibility push(hidden)

namespace streamexecutor::detail::adapter {

/// An SE_Error is an ErrorDetails.
inline const ErrorDetails &getDetails(const SE_Error *E) {
  return *reinterpret_cast<const ErrorDetails *>(E);
}

[[gnu::noinline]] inline SE_Error *reportFailure(Error E) {
  return reinterpret_cast<SE_Error *>(
      new ErrorDetails(consumeAndGetDetails(std::move(E))));
}

/// Returns null for success.
inline SE_Error *report(Error E) {
  return LLVM_UNLIKELY(!!E) ? reportFailure(std::move(E)) : nullptr;
}

template <typename T, typename U> SE_Error *report(Expected<T> Result, U *Out) {
  if (Result)
    *Out = *Result;
  return report(Result.takeError());
}

template <typename T>
SE_Error *report(Expected<std::unique_ptr<T>> Result, void **Out) {
  if (Result)
    *Out = Result->release();
  return report(Result.takeError());
}

/// Sets as much of the runtime's struct as both sides know.
template <typename T> void copyStruct(T &Theirs, const T &Ours) {
  const size_t Size = Theirs.StructSize;
  std::memcpy(&Theirs, &Ours, std::min(Size, sizeof(T)));
  Theirs.StructSize = Size;
}

template <typename T, typename F> SE_Error *fillStruct(T *Theirs, F Fill) {
  T Ours = makeStruct<T>();
  SE_Error *Result = report(Fill(Ours));
  copyStruct(*Theirs, Ours);
  return Result;
}

inline PlatformDevice &device(void *D) {
  return *static_cast<PlatformDevice *>(D);
}
inline PlatformDriver &driver(void *D) {
  return *static_cast<PlatformDriver *>(D);
}

inline void closeDevice(void *D) { delete &device(D); }
inline void closeDriver(void *D) { delete &driver(D); }

/// The table's Launch, for a platform whose devices are all a DeviceT. If that
/// is final, a launch makes no virtual call.
template <typename DeviceT>
SE_Error *launchOn(void *D, void *S, const SE_Launch *Launch) {
  return report(static_cast<DeviceT &>(device(D)).launch(S, *Launch));
}

inline void addLifecycle(SE_Plugin &P) {
  P.GetErrorKind = [](const SE_Error *E) {
    return static_cast<SE_ErrorKind>(getDetails(E).Kind);
  };
  P.GetErrorMessage = [](const SE_Error *E) {
    return getDetails(E).Cause.c_str();
  };
  P.DestroyError = [](SE_Error *E) { delete &getDetails(E); };
  P.CloseDriver = closeDriver;
  P.OpenDevice = [](void *D, size_t Index, void **Out) {
    return report(driver(D).openDevice(Index), Out);
  };
  P.CloseDevice = closeDevice;
  P.GetProperties = [](void *D, SE_DeviceProperties *Out) {
    copyStruct(*Out, device(D).getProperties());
  };
}

inline void addObjects(SE_Plugin &P) {
  P.Allocate = [](void *D, SE_ObjectKind Kind, size_t Bytes, void **Out) {
    return report(device(D).allocate(Kind, Bytes), Out);
  };
  P.RegisterHostMemory = [](void *D, void *Address, size_t Bytes, void **Out) {
    return report(device(D).registerHostMemory(Address, Bytes), Out);
  };
  P.IsPinned = [](void *D, const void *Address) -> int {
    return device(D).isPinned(Address);
  };
  P.CreateStream = [](void *D, void **Out) {
    return report(device(D).createStream(), Out);
  };
  P.CreateStreamWithPriority = [](void *D, int32_t Priority, void **Out) {
    return report(device(D).createStreamWithPriority(Priority), Out);
  };
  P.CreateEvent = [](void *D, uint32_t Flags, void **Out) {
    return report(device(D).createEvent(Flags), Out);
  };
  P.LoadModule = [](void *D, const SE_Image *Image, SE_ModuleInfo *Out) {
    return fillStruct(
        Out, [&](auto &Info) { return device(D).loadModule(*Image, Info); });
  };
  P.LoadModuleWithOptions = [](void *D, const SE_Image *Image,
                               const SE_LoadOptions *Options,
                               SE_ModuleInfo *Out) {
    const SE_LoadOptions Whole = completeStruct(*Options);
    return fillStruct(Out, [&](auto &Info) {
      return device(D).loadModuleWithOptions(*Image, Whole, Info);
    });
  };
  P.ResetModule = [](void *D, void *M) {
    return report(device(D).resetModule(M));
  };
  P.GetKernel = [](void *D, void *M, const char *Name, SE_KernelInfo *Out) {
    return fillStruct(
        Out, [&](auto &Info) { return device(D).getKernel(M, Name, Info); });
  };
  P.GetOccupancy = [](void *D, void *K, uint32_t Threads, size_t Shared,
                      uint32_t *Out) {
    return report(device(D).getOccupancy(K, Threads, Shared), Out);
  };
  P.EncodeTensorMap = [](void *D, void *Address, const SE_TensorLayout *Layout,
                         SE_TensorMap *Out) {
    return report(device(D).encodeTensorMap(Address, *Layout, *Out));
  };
  P.Destroy = [](void *D, SE_ObjectKind Kind, void *Handle) {
    device(D).destroy(Kind, Handle);
  };
}

inline void addRecovery(SE_Plugin &P) {
  P.AbandonWork = [](void *D, const char *Cause) {
    return report(device(D).abandonWork(Cause));
  };
  P.CheckForLoss = [](void *D) { return report(device(D).checkForLoss()); };
}

inline void addChecks(SE_Plugin &P) {
  P.SetCheck = [](void *D, const SE_Check *Check) {
    device(D).setCheck(Check);
  };
  P.NoteBuffer = [](void *D, const SE_BufferNote *Note) {
    device(D).noteBuffer(*Note);
  };
}

inline llvm::SmallVector<SE_Command, 0>
completeCommands(const SE_Command *First, size_t Count) {
  llvm::SmallVector<SE_Command, 0> Commands;
  for (size_t I = 0; I < Count; ++I)
    Commands.push_back(completeStruct(getElement(First, I)));
  return Commands;
}

inline void addWork(SE_Plugin &P) {
  P.Copy = [](void *D, void *S, const SE_Copy *Copy) {
    return report(device(D).copy(S, *Copy));
  };
  P.Fill = [](void *D, void *S, const SE_Fill *Fill) {
    return report(device(D).fill(S, *Fill));
  };
  P.Callback = [](void *D, void *S, const SE_Callback *Callback) {
    return report(device(D).callback(S, *Callback));
  };
  P.Record = [](void *D, void *S, void *E) {
    return report(device(D).record(S, E));
  };
  P.Wait = [](void *D, void *S, void *E) {
    return report(device(D).wait(S, E));
  };
  P.CheckCommand = [](void *D, const SE_Command *Command) {
    return report(device(D).checkCommand(completeStruct(*Command)));
  };
  P.Synchronize = [](void *D, void *S) {
    return report(device(D).synchronize(S));
  };
  P.QueryEvent = [](void *D, void *E, int Block, int *Out) {
    return report(device(D).queryEvent(E, Block), Out);
  };
  P.GetElapsedMilliseconds = [](void *D, void *Start, void *End, double *Out) {
    return report(device(D).getElapsedMilliseconds(Start, End), Out);
  };
}

inline void addGraphs(SE_Plugin &P) {
  P.CreateGraph = [](void *D, const SE_Command *First, size_t Count,
                     void **Out) {
    return report(device(D).createGraph(completeCommands(First, Count)), Out);
  };
  P.CreateScheduledGraph = [](void *D, const SE_Schedule *Given, void **Out) {
    const auto Commands = completeCommands(Given->Commands, Given->Count);
    SE_Schedule Work = *Given;
    Work.Commands = Commands.data();
    return report(device(D).createScheduledGraph(Work), Out);
  };
  P.UpdateGraph = [](void *D, void *G, size_t Index, const SE_Command *C) {
    return report(device(D).updateGraph(G, Index, completeStruct(*C)));
  };
  P.CaptureNative = [](void *D, void *S, const SE_NativeCall *Call,
                       void *Earlier, void **Out) {
    return report(device(D).captureNative(S, *Call, Earlier), Out);
  };
  P.LaunchCapture = [](void *D, void *S, void *Capture) {
    return report(device(D).launchCapture(S, Capture));
  };
  P.BeginWatch = [](void *D, void *S) { device(D).beginWatch(S); };
  P.EndWatch = [](void *D, void *S, int *Out) {
    return report(device(D).endWatch(S), Out);
  };
  P.RunNative = [](void *D, void *S, const SE_NativeCall *Call) {
    return report(device(D).runNative(S, *Call));
  };
  P.LaunchGraph = [](void *D, void *S, void *G) {
    return report(device(D).launchGraph(S, G));
  };
}

inline void addEmbedding(SE_Plugin &P) {
  P.GetVariable = [](void *D, void *M, const char *Name, SE_Memory *Out) {
    return report(device(D).getVariable(M, Name, *Out));
  };
  P.ExportModule = [](void *D, void *M, SE_Image *Out) {
    return fillStruct(
        Out, [&](auto &Image) { return device(D).exportModule(M, Image); });
  };
  P.Borrow = [](void *D, const SE_Native *Native, void **Out) {
    return report(device(D).borrow(*Native), Out);
  };
  P.Lend = [](void *D, SE_ObjectKind Kind, void *Handle, void **Out) {
    return report(device(D).lend(Kind, Handle), Out);
  };
  P.AllowPeerAccess = [](void *D, void *Peer) {
    return report(device(D).allowPeerAccess(Peer));
  };
  P.Locate = [](void *D, const SE_Native *Native, SE_Place *Out) {
    return fillStruct(
        Out, [&](auto &Place) { return driver(D).locate(*Native, Place); });
  };
  P.OpenContext = [](void *D, const SE_Place *Place, void **Out) {
    return report(driver(D).openContext(*Place), Out);
  };
}

inline void addQueries(SE_Plugin &P) {
  P.QueryStream = [](void *D, void *S, int *Out) {
    return report(device(D).queryStream(S), Out);
  };
  P.GetFreeMemory = [](void *D, uint64_t *Out) {
    return report(device(D).getFreeMemory(), Out);
  };
  P.GetClusterOccupancy = [](void *D, const SE_Launch *Launch, uint32_t *Out) {
    return report(device(D).getClusterOccupancy(*Launch), Out);
  };
  P.IsDeviceAddress = [](void *D, const void *Address, size_t Bytes, int *Out) {
    return report(device(D).isDeviceAddress(Address, Bytes), Out);
  };
}

/// The body of a table's Initialize.
inline SE_Error *initialize(Expected<std::unique_ptr<PlatformDriver>> Started,
                            void **Driver, size_t *Count) {
  if (Started)
    *Count = (*Started)->getDeviceCount();
  return report(std::move(Started), Driver);
}

/// The table of a platform whose drivers \p Initialize starts.
template <typename DeviceT = PlatformDevice>
SE_Plugin makeTable(const char *Name,
                    decltype(SE_Plugin::Initialize) Initialize) {
  auto P = makeStruct<SE_Plugin>();
  P.VersionMajor = SE_ABI_MAJOR;
  P.VersionMinor = SE_ABI_MINOR;
  P.Name = Name;
  P.Initialize = Initialize;
  addLifecycle(P);
  addObjects(P);
  addRecovery(P);
  addChecks(P);
  addWork(P);
  addGraphs(P);
  addEmbedding(P);
  addQueries(P);
  P.Launch = launchOn<DeviceT>;
  return P;
}

/// The table for drivers and devices that already exist.
template <typename DeviceT = PlatformDevice> const SE_Plugin *getTable() {
  static const SE_Plugin Table = makeTable<DeviceT>("", nullptr);
  return &Table;
}

/// Whether the devices of \p Table are PlatformDevices of this library.
inline bool isOwn(const SE_Plugin &Table) {
  return Table.CloseDevice == closeDevice;
}

} // namespace streamexecutor::detail::adapter

#pragma GCC visibility pop

#endif // STREAMEXECUTOR_DETAIL_PLUGINADAPTER_H
