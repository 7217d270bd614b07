//===- PluginAdapter.cpp - A PlatformDevice behind the C interface --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This side is linked into a plugin. PluginDevice.cpp is its mirror image.
///
//===----------------------------------------------------------------------===//

#include "Plugin/PluginAdapter.h"
#include "Support/Structs.h"
#include <cstring>

struct SE_Error {
  streamexecutor::ErrorDetails Details;
};

namespace streamexecutor::detail {

SE_Error *exportFailure(Error E) {
  return new SE_Error{consumeAndGetDetails(std::move(E))};
}

namespace {

DriverFactory ExportedFactory;

SE_Error *report(Error E) { return exportError(std::move(E)); }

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

PlatformDevice &device(void *D) { return *static_cast<PlatformDevice *>(D); }
PlatformDriver &driver(void *D) { return *static_cast<PlatformDriver *>(D); }

void addLifecycle(SE_Plugin &P) {
  P.GetErrorKind = [](const SE_Error *E) {
    return static_cast<SE_ErrorKind>(E->Details.Kind);
  };
  P.GetErrorMessage = [](const SE_Error *E) {
    return E->Details.Cause.c_str();
  };
  P.DestroyError = [](SE_Error *E) { delete E; };
  P.Initialize = [](void **Driver, size_t *Count) {
    SE_Error *Failure = report(ExportedFactory(), Driver);
    if (!Failure)
      *Count = driver(*Driver).getDeviceCount();
    return Failure;
  };
  P.OpenDevice = [](void *D, size_t Index, void **Out) {
    return report(driver(D).openDevice(Index), Out);
  };
  P.CloseDevice = [](void *D) { delete &device(D); };
  P.GetProperties = [](void *D, SE_DeviceProperties *Out) {
    copyStruct(*Out, device(D).getProperties());
  };
}

void addObjects(SE_Plugin &P) {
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
  P.CreateEvent = [](void *D, uint32_t Flags, void **Out) {
    return report(device(D).createEvent(Flags), Out);
  };
  P.LoadModule = [](void *D, const SE_Image *Image, SE_ModuleInfo *Out) {
    return fillStruct(
        Out, [&](auto &Info) { return device(D).loadModule(*Image, Info); });
  };
  P.GetKernel = [](void *D, void *M, const char *Name, SE_KernelInfo *Out) {
    return fillStruct(
        Out, [&](auto &Info) { return device(D).getKernel(M, Name, Info); });
  };
  P.GetOccupancy = [](void *D, void *K, uint32_t Threads, size_t Shared,
                      uint32_t *Out) {
    return report(device(D).getOccupancy(K, Threads, Shared), Out);
  };
  P.Destroy = [](void *D, SE_ObjectKind Kind, void *Handle) {
    device(D).destroy(Kind, Handle);
  };
}

void addWork(SE_Plugin &P) {
  P.Launch = launchOn<PlatformDevice>;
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
    return report(device(D).checkCommand(*Command));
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

void addGraphs(SE_Plugin &P) {
  P.CreateGraph = [](void *D, const SE_Command *First, size_t Count,
                     void **Out) {
    llvm::SmallVector<SE_Command> Commands(Count, makeStruct<SE_Command>());
    for (size_t I = 0; I < Count; ++I)
      copyStruct(Commands[I], getElement(First, I));
    return report(device(D).createGraph(Commands), Out);
  };
  P.UpdateGraph = [](void *D, void *G, size_t Index, const SE_Command *C) {
    return report(device(D).updateGraph(G, Index, *C));
  };
  P.LaunchGraph = [](void *D, void *S, void *G) {
    return report(device(D).launchGraph(S, G));
  };
}

void addEmbedding(SE_Plugin &P) {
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

} // namespace

const SE_Plugin *exportPlatform(const char *Name, DriverFactory Factory) {
  static const SE_Plugin Table = [&] {
    ExportedFactory = Factory;
    auto P = makeStruct<SE_Plugin>();
    P.VersionMajor = SE_ABI_MAJOR;
    P.VersionMinor = SE_ABI_MINOR;
    P.Name = Name;
    addLifecycle(P);
    addObjects(P);
    addWork(P);
    addGraphs(P);
    addEmbedding(P);
    return P;
  }();
  return &Table;
}

} // namespace streamexecutor::detail
