//===- FailureTest.cpp - Every driver call fails once ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"
#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/Trace.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

#include <set>

namespace streamexecutor::conformance {
namespace {

struct Failed {
  ErrorDetails Details;
};

template <typename T> T need(Expected<T> Result) {
  if (!Result)
    throw Failed{consumeAndGetDetails(Result.takeError())};
  return std::move(*Result);
}

void need(Error E) {
  if (E)
    throw Failed{consumeAndGetDetails(std::move(E))};
}

void useCode(const Device &Dev, const Device &, Stream &S) {
  const Module Text = need(Dev.loadModule(
      makePTX(".entry nothing() { ret; } .global .u32 variable;")));
  const Module Binary = need(Dev.loadModule(need(Text.exportImage())));
  const auto Variable = need(Text.getVariable<int>("variable"));
  const auto K = need(Binary.getKernel<Kernel<Shared<char>>>("nothing"));
  const auto Borrowed =
      need(cuda::borrowKernel<Nothing>(Dev, need(cuda::getNative(K))));
  S.thenFill(Variable, 1)
      .thenLaunch(1, 1, K, Shared<char>::makeFromElementCount(100 << 10));
  S.thenLaunch(LaunchConfig(1, 2).setCooperative(), Borrowed)
      .thenLaunch(LaunchConfig(1, 16).setClusterSize(16), Borrowed);
  need(S.blockHostUntilDone());
}

void useMemory(const Device &Dev, const Device &Peer, Stream &S) {
  static Words Large(1 << 20);
  static Words Small(4);
  const auto Data = need(Dev.allocateDeviceMemory<uint32_t>(Large.size()));
  const auto Far = need(Peer.allocateDeviceMemory<uint32_t>(4));
  auto Pinned = need(Dev.allocateHostMemory<uint32_t>(4));
  auto Registered = need(Dev.registerHostMemory<uint32_t>(Small));
  S.thenFill(Data, 0).thenCopyPeer(Data, Far, 4);
  need(S.enablePeerAccess(Peer));
  S.thenCopyH2D(Large, Data, 8)
      .thenFill(Far, 0x01020304)
      .thenCopyPeer(Far, Data, 4)
      .thenCopyD2H(Data, Registered, 4);
  S.thenCopyD2H(need(cuda::borrowMemory(Dev, need(cuda::getNative(Data)), 8)),
                Pinned, CopyShape({2, 2}, {4}, {2}));
  need(S.getStatus());
  need(S.thenCopyD2H(Data, Large).blockHostUntilDone());
  EXPECT_EQ(Large[3], 0x01020304U);
}

void useOrder(const Device &Dev, const Device &, Stream &S) {
  const auto K = need(Dev.createKernel<Step>(getSpec("step")));
  const Event Start = need(Dev.createEvent()), End = need(Dev.createEvent());
  const auto Data = need(S.allocate<uint32_t>(1));
  Stream Second = need(Dev.createStream());
  Graph G;
  S.thenRecord(Start);
  for (uint32_t Value : {1, 2})
    S.thenReplay(G, [&](Stream &Body) {
      const auto Scratch = need(Body.allocate<uint32_t>(Value));
      Body.thenFill(Scratch, Value).thenLaunch(1, 1, K, Scratch, 1, Value);
      Body.thenLaunch(
          LaunchConfig(1, 1).setProgrammaticDependentLaunch().setPriority(-1),
          K, Scratch, 1, 0);
      Body.thenCopyD2D(Scratch, Data, 1).thenCallback([] {});
    });
  need(S.thenRecord(End).getStatus());
  need(need(cuda::borrowStream(need(cuda::getNative(Second))))
           .thenWait(End)
           .thenLaunch(1, 1, K, Data, 1, 0)
           .getStatus());
  need(
      Second.thenCallback([Dropped = need(S.allocate<int>(1))] {}).getStatus());
  need(End.getMillisecondsSince(Start));
  uint32_t Result = 0;
  need(Dev.synchronousCopyD2H(Data, &Result, 1));
  need(Second.blockHostUntilDone());
  EXPECT_EQ(Result, 72U);
}

uint32_t readFirst(Stream &S, const Global<uint32_t> &Data) {
  uint32_t Word = 0;
  need(S.thenCopyD2H(Data, &Word, 1).blockHostUntilDone());
  return Word;
}

/// A module that is loaded again has its variables reset.
void useReloading(const Device &Dev, const Device &, Stream &S) {
  for (int Round = 0; Round < 2; ++Round) {
    const Module Code = need(Dev.loadModule(
        makePTX(".entry nothing() { ret; } .global .u32 one, other;")));
    const auto Variable = need(Code.getVariable<uint32_t>("one"));
    EXPECT_EQ(readFirst(S, Variable), 0U);
    need(S.thenFill(Variable, 1).blockHostUntilDone());
  }
}

void useQueries(const Device &Dev, const Device &, Stream &) {
  const auto Data = need(Dev.allocateManagedMemory<uint32_t>(64));
  need(Dev.getFreeMemory());
  need(Dev.createTensorMap(
      Data, TensorLayout::tiled(TensorElement::UInt32, {16, 4}, {8, 2})));
  need(Dev.createTensorMap(Data, TensorLayout::im2col(TensorElement::Float16,
                                                      {8, 4, 2, 2}, {-1, -1},
                                                      {-1, -1}, 8, 16)));
  const auto K = need(Dev.createKernel<Step>(getSpec("step")));
  EXPECT_GT(need(K.getClusterOccupancy(32, 2)), 0U);
  Stream Urgent = need(Dev.createStreamWithPriority(-1));
  need(Urgent.thenFill(Data, 1).isDone());
  need(Dev.blockHostUntilDone());
  EXPECT_EQ(Data.getAddress()[63], 1U);
}

void useLibraryKernel(const Device &Dev, const Device &, Stream &) {
  CUlibrary Library = nullptr;
  CUkernel Handle = nullptr;
  need(cuda::check(SE_DRIVER(cuLibraryLoadData, 12000)(&Library, KernelsPTX,
                                                       nullptr, nullptr, 0,
                                                       nullptr, nullptr, 0),
                   "loading"));
  const std::unique_ptr<CUlib_st, PFN_cuLibraryUnload_v12000> Owner(
      Library, SE_DRIVER(cuLibraryUnload, 12000));
  need(cuda::check(
      SE_DRIVER(cuLibraryGetKernel, 12000)(&Handle, Library, "step"),
      "finding"));
  need(cuda::borrowKernel<Step>(Dev, Handle));
}

void useTransfers(const Device &, const Device &Peer, Stream &S) {
  const auto Near = need(S.allocate<uint16_t>(8));
  const auto Far = need(Peer.allocateDeviceMemory<uint16_t>(8));
  const auto Bytes = need(Near.viewAs<uint8_t>());
  S.thenFill(Bytes, 7).thenFill(Near.asSlice().slice(1), 0x0102);
  S.thenCopyD2D(Near.asSlice().slice(0, 1), Near.asSlice().slice(4, 1));
  S.thenCopyPeer(Near, Far, CopyShape({2, 2}, {4}, {2}));
  std::vector<uint16_t> Values(2);
  need(S.blockHostUntilDone());
  need(Peer.synchronousCopyD2H(Far, Values, 2));
  EXPECT_EQ(Values, (std::vector<uint16_t>{0x0707, 0x0102}));
}

/// Enough values change for the kernels to read them from a table.
void useOverlap(const Device &Dev, const Device &, Stream &S) {
  const auto K =
      need(need(Dev.loadModule(makeRewritablePTX(), LoadOptions().setOverlap()))
               .getKernel<Step>("step"));
  const auto Data = need(S.allocate<uint32_t>(1));
  Graph G(Schedule::Inferred);
  uint32_t Wanted = 0;
  S.thenFill(Data, 0);
  for (uint32_t Value : {1, 2, 3, 4})
    need(S.thenReplay(G, [&](Stream &Body) {
            for (int I = 0; I < 14; ++I) {
              Body.thenLaunch(1, 1, K, Data, 1, Value);
              Wanted = Wanted * 3 + Value;
            }
          }).blockHostUntilDone());
  EXPECT_EQ(readFirst(S, Data), Wanted);
}

void useControlFlow(const Device &Dev, const Device &, Stream &S) {
  const auto K = need(Dev.createKernel<Step>(getSpec("step")));
  const auto Flag = need(S.allocate<uint32_t>(1)),
             Data = need(S.allocate<uint32_t>(1));
  const auto Tested = need(Flag.viewAs<int>());
  Graph G(Schedule::Inferred);
  for (uint32_t Value : {1, 2})
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenFill(Flag, makeCountdown(2)).thenFill(Data, Value);
      Body.thenWhile(Tested, [&](Stream &Round) {
        Round.thenLaunch(1, 1, K, Data, 1, Value)
            .thenLaunch(1, 1, K, Flag, 1, 1);
        Round.thenIf(Tested, [&](Stream &Then) {
          Then.thenLaunch(1, 1, K, Data, 1, 0);
        });
      });
    });
  EXPECT_EQ(readFirst(S, Data), 74U);
}

/// The second library allocates, so its work is a graph of its own.
void useLibraries(const Device &Dev, const Device &, Stream &S) {
  const auto K = need(Dev.createKernel<Step>(getSpec("step")));
  const auto Data = need(S.allocate<uint32_t>(1));
  const CUdeviceptr Address = cuda::toDevicePointer(Data.getAddress());
  CUmemPoolProps Properties = {};
  Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  cuda::Owned<CUmemoryPool, &cuda::DriverAPI::cuMemPoolDestroy> Pool;
  need(Pool.create(Driver.cuMemPoolCreate, &Properties));
  need(cuda::getNative(S));
  Graph G(Schedule::Inferred);
  for (uint32_t Value : {1, 2})
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenNative({writes(Data)}, [&](void *On) {
        return Driver.cuMemsetD32Async(Address, Value, 1,
                                       static_cast<CUstream>(On));
      });
      Body.thenLaunch(1, 1, K, Data, 1, 1).thenNative({}, [&](void *On) {
        CUdeviceptr Workspace = 0;
        if (Error E = Driver.cuMemAllocFromPoolAsync(
                &Workspace, 256, Pool.get(), static_cast<CUstream>(On)))
          return E;
        return Driver.cuMemFreeAsync(Workspace, static_cast<CUstream>(On));
      });
    });
  EXPECT_EQ(readFirst(S, Data), 7U);
}

class CUDAFailure : public CUDATest {
protected:
  void failEachCall(CUresult Result, bool IsSticky, ErrorKind Kind) {
    SKIP_WITHOUT_FAKE();
    // How often the runtime polls depends on timing, so a pass may skip a call.
    auto FailEach = [&](Workload *Use) {
      do {
        size_t Index = 0;
        while (!HasFailure() && runFailing(Use, Index, Result, IsSticky, Kind))
          ++Index;
      } while (!HasFailure() &&
               !llvm::all_of(LatestCalls, [&](const auto &Made) {
                 return FailedCalls.count(Made.first);
               }));
    };
    // The run on an old driver also covers the heaps that are not pools.
    getFake()->setHasPools(Driver.Version >= 12040);
    FailEach(nullptr);
    for (Workload *Use :
         {useCode, useReloading, useLibraryKernel, useMemory, useTransfers,
          useQueries, useOrder, useOverlap, useControlFlow})
      FailEach(Use);
    getFake()->setHasPools(false);
    FailEach(useTransfers);
    getFake()->setHasPools(true);
    FailEach(useLibraries);
    EXPECT_GT(Reported, 100U);
    if (Driver.Version >= 12040 && !HasFailure())
      expectEveryEntryPointFailed();
  }

private:
  using Workload = void(const Device &Dev, const Device &Peer, Stream &S);

  /// Runs \p Use on devices that end with it, so that all handles must go. With
  /// no workload, the calls that open the devices are counted too. Returns
  /// whether there was a call of this \p Index to fail.
  bool runFailing(Workload *Use, size_t Index, CUresult Result, bool IsSticky,
                  ErrorKind Kind) {
    fakecuda::Control &Fake = *getFake();
    const OwnContext First, Second(1);
    const size_t Handles = Fake.getLiveHandles();
    CUcontext Current = getCurrentContext();
    std::optional<ErrorDetails> Failure;
    try {
      auto Arm = [&] {
        Fake.takeCalls();
        Fake.failCall(Index, Result, IsSticky);
      };
      if (!Use) {
        Arm();
        need(need(cuda::createDriver())->openDevice(1));
      }
      const Device Own = need(cuda::borrowContext(First.get())),
                   Peer = need(cuda::borrowContext(Second.get()));
      Stream On = need(Own.createStream());
      if (Use) {
        Arm();
        Use(Own, Peer, On);
      }
    } catch (const Failed &F) {
      Failure = F.Details;
    }
    const std::string Call = Fake.stopFailing();
    LatestCalls = Fake.takeCalls();
    SCOPED_TRACE("call " + std::to_string(Index) + ", " + Call + ": " +
                 (Failure ? Failure->getMessage() : "no error"));
    EXPECT_EQ(Failure ? Failure->Kind : Kind, Kind);
    EXPECT_FALSE(Failure && Call.empty());
    EXPECT_EQ(Fake.getLiveHandles(), Handles);
    EXPECT_EQ(Fake.takeViolations(), std::vector<std::string>());
    EXPECT_EQ(getCurrentContext(), Current);
    Reported += Failure.has_value();
    FailedCalls.insert(Call);
    return !Call.empty();
  }

  /// This fails until a workload makes each call that is added to the platform.
  void expectEveryEntryPointFailed() {
    // These are made once for the process, or only to word a failure.
    FailedCalls.insert({"cuInit", "cuDriverGetVersion", "cuDeviceGetCount",
                        "cuGetErrorName", "cuGetErrorString"});
#define CUDA_REQUIRED(Name, Version)                                           \
  EXPECT_TRUE(FailedCalls.count(#Name)) << #Name;
#define CUDA_OPTIONAL CUDA_REQUIRED
#include "platforms/cuda/Driver.def"
  }

  size_t Reported = 0;
  std::set<std::string> FailedCalls;
  std::map<std::string, size_t> LatestCalls;
};

// A failure may also be overcome, in which case the results must be right.
TEST_F(CUDAFailure, EachCallFailsOnce) {
  failEachCall(CUDA_ERROR_UNKNOWN, false, ErrorKind::Unknown);
}
TEST_F(CUDAFailure, EachCallRunsOutOfMemoryOnce) {
  failEachCall(CUDA_ERROR_OUT_OF_MEMORY, false, ErrorKind::OutOfMemory);
}
TEST_F(CUDAFailure, TheDeviceIsLostAtEachCall) {
  failEachCall(CUDA_ERROR_ILLEGAL_ADDRESS, true, ErrorKind::DeviceLost);
}

} // namespace
} // namespace streamexecutor::conformance
