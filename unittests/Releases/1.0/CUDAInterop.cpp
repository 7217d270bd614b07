//===- CUDAInterop.cpp - Sharing with a program's own CUDA calls ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// It loads the platform's plugin, and opens the driver itself too. Like
/// CUDAInterop.h, it needs none of CUDA's headers.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/cuda/CUDAInterop.h"
#include "Kernels.h"

#include <dlfcn.h>

struct CUlib_st;

namespace cuda = se::cuda;

using DevicePointer = unsigned long long;

/// Calls a function of the driver, as it was in \p Version. Each argument must
/// have its parameter's type.
template <typename... Ts>
static void call(const char *Name, int Version, Ts... Arguments) {
  static void *const Driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto Find =
      reinterpret_cast<int (*)(const char *, void **, int, uint64_t, int *)>(
          dlsym(Driver, "cuGetProcAddress_v2"));
  void *Function = nullptr;
  check(Find && Find(Name, &Function, Version, 0, nullptr) == 0 && Function);
  if (const int Result =
          reinterpret_cast<int (*)(Ts...)>(Function)(Arguments...))
    se::dieIfError(
        se::make_error(se::Twine(Name) + " gave " + se::Twine(Result)));
}

static void checkBorrowedStreams(const se::Device &Dev) {
  CUstream_st *Raw = nullptr;
  call("cuStreamCreate", 2000, &Raw, /*CU_STREAM_NON_BLOCKING*/ 1U);
  {
    se::Stream S = se::getOrDie(cuda::borrowStream(Raw));
    se::Stream Default = se::getOrDie(cuda::borrowStream(Dev, nullptr));
    check(se::getOrDie(S.getDevice()) == Dev &&
          se::getOrDie(cuda::getNative(S)) == Raw);
    const auto X = upload(Dev, Ints(2));
    finish(S.thenFill(X, 1));
    finish(Default.thenFill(X.asSlice().slice(1), 2));
    check(download(Dev, X) == Ints{1, 2});
  }
  call("cuStreamDestroy", 4000, Raw);
}

static void checkBorrowedKernels(const se::Device &Dev) {
  const se::Module M = se::getOrDie(Dev.loadModule(PTX_kernels::Code));
  CUfunc_st *Function = nullptr;
  call("cuModuleGetFunction", 2000, &Function, se::getOrDie(cuda::getNative(M)),
       "saxpy");
  const Saxpy K = se::getOrDie(cuda::borrowKernel<Saxpy>(Dev, Function));
  check(se::getOrDie(cuda::getNative(K)) == Function);
  checkSaxpy(Dev, K);
  checkSaxpy(Dev, se::getOrDie(cuda::borrowKernel(Dev, Function)));

  CUlib_st *Library = nullptr;
  CUkern_st *Handle = nullptr;
  void *const None = nullptr;
  call("cuLibraryLoadData", 12000, &Library, PTX_kernels::Code, None, None, 0U,
       None, None, 0U);
  call("cuLibraryGetKernel", 12000, &Handle, Library, "saxpy");
  checkSaxpy(Dev, se::getOrDie(cuda::borrowKernel<Saxpy>(Dev, Handle)));
  checkSaxpy(Dev, se::getOrDie(cuda::borrowKernel(Dev, Handle)));
  call("cuLibraryUnload", 12000, Library);
}

static void checkBorrowedMemory(const se::Device &Dev) {
  DevicePointer Address = 0;
  call("cuMemAlloc", 3020, &Address, 2 * sizeof(int));
  se::Stream S = se::getOrDie(Dev.createStream());
  int Releases = 0;
  S.thenFill(se::getOrDie(
                 cuda::borrowMemory<int>(Dev, Address, 2, [&] { ++Releases; })),
             7);
  S.thenFill(
      se::getOrDie(cuda::borrowMemory(Dev, reinterpret_cast<int *>(Address), 1,
                                      [&] { ++Releases; })),
      8);
  finish(S);
  check(Releases == 2);
  check(download(Dev, se::getOrDie(cuda::borrowMemory<const int>(
                          Dev, Address, 2))) == Ints{8, 7});
  call("cuMemFree", 3020, Address);
}

static void checkLentHandles(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  CUstream_st *Raw = se::getOrDie(cuda::getNative(S));
  const Saxpy K = loadSaxpy(Dev);
  const auto X = upload(Dev, Floats{1, 1});
  se::Graph G;
  finish(S.thenReplay(G, [&](se::Stream &Body) {
    Body.thenLaunch(2, 1, K, 1, X, X).thenLaunch(2, 1, K, 2, X, X);
  }));
  call("cuGraphLaunch", 10000, se::getOrDie(cuda::getNative(G)), Raw);

  float *Second = se::getOrDie(cuda::getNative(X.asSlice().slice(1)));
  check(Second == se::getOrDie(cuda::getNative(X)) + 1);
  call("cuMemsetD32Async", 3020, reinterpret_cast<DevicePointer>(Second), 0U,
       size_t{1}, Raw);

  const se::Event Done = se::getOrDie(Dev.createEvent());
  call("cuEventRecord", 2000, se::getOrDie(cuda::getNative(Done)), Raw);
  finish(se::getOrDie(Dev.createStream()).thenWait(Done));
  check(download(Dev, X) == Floats{36, 0});
}

static void checkOwnContext(const se::Device &Primary) {
  CUctx_st *Context = nullptr;
  call("cuCtxCreate", 3020, &Context, 0U, 0);
  call("cuCtxPopCurrent", 4000, &Context);
  {
    const se::Device Dev = se::getOrDie(cuda::borrowContext(Context));
    check(Dev != Primary && se::getOrDie(cuda::getNative(Dev)) == Context);
    checkSaxpy(Dev, loadSaxpy(Dev));
  }
  call("cuCtxDestroy", 4000, Context);
}

int main() {
  const se::Device Dev = openDevice("cuda");
  CUctx_st *Context = se::getOrDie(cuda::getNative(Dev));
  check(se::getOrDie(cuda::borrowContext(Context)) == Dev);
  check(fails(cuda::getNative(openDevice("host")),
              se::ErrorKind::DeviceMismatch));

  call("cuCtxPushCurrent", 4000, Context);
  checkBorrowedStreams(Dev);
  checkBorrowedKernels(Dev);
  checkBorrowedMemory(Dev);
  checkLentHandles(Dev);
  checkOwnContext(Dev);

  // The thread finds its context as it left it.
  CUctx_st *Popped = nullptr;
  call("cuCtxPopCurrent", 4000, &Popped);
  check(Popped == Context);
}
