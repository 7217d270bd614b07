//===- Launch.cpp - Single launches, against the driver's -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"
#include "Runtime.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

namespace streamexecutor::bench {

namespace {

using Floats = GlobalDeviceMemory<float>;
using Scratch = SharedDeviceMemory<char>;

SE_CUDA_BENCHMARK(cudaLaunch) {
  constexpr int Count = 200;
  constexpr const char *Idle = ".entry k(.param .u64 a, .param .u64 b, .param "
                               ".f32 x, .param .u32 n) { ret; }";
  using Typed = Kernel<Floats, Floats, float, int>;
  const auto Plain = GPU.load<Typed>(Idle);
  // A kernel with no wait would be launched in order, whatever is asked.
  const auto Waiting = GPU.load<Typed>(
      GPU.Dev.supports(Capability::ProgrammaticDependentLaunch)
          ? ".entry k(.param .u64 a, .param .u64 b, .param .f32 x, .param .u32 "
            "n) { griddepcontrol.wait; ret; }"
          : Idle);
  const auto WithShared =
      GPU.load<Kernel<Floats, Scratch, Floats, float, int>>(Idle);
  const auto Dynamic = GPU.load<DynamicKernel>(Idle);
  const auto Three = GPU.load<Kernel<Floats, Floats, Floats, int>>(
      ".entry k(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 n) { "
      "ret; }");
  const auto A = getOrDie(GPU.S.allocate<float>(1)),
             B = getOrDie(GPU.S.allocate<float>(1));
  Stream Borrowed = getOrDie(cuda::borrowStream(GPU.Raw));
  KernelArgumentList List;
  List.add(A).add(B).add(2.0F).add(0);
  CUfunction Function = getOrDie(cuda::getNative(Plain)),
             RawThree = getOrDie(cuda::getNative(Three));
  float *RawA = getOrDie(cuda::getNative(A)),
        *RawB = getOrDie(cuda::getNative(B));

  // The time is that of the calls. The stream is drained between rounds.
  size_t Allocations = 0;
  auto Repeat = [&](auto Launch) {
    return [&, Launch] {
      Launch(0);
      Allocations -= getAllocationCount();
      const double Time = timeOf([&] {
        for (int I = 0; I < Count; ++I)
          Launch(I);
      });
      Allocations += getAllocationCount();
      SE_CUDA(cuStreamSynchronize, GPU.Raw);
      return Time / Count;
    };
  };
  auto WithDriver = [&](unsigned SharedBytes) {
    return Repeat([&, SharedBytes](int I) {
      float Two = 2;
      void *Parameters[] = {&RawA, &RawB, &Two, &I};
      SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, 32, 1, 1, SharedBytes, GPU.Raw,
              Parameters, nullptr);
    });
  };
  auto WithDriverEx = [&](const Typed &K, unsigned Blocks,
                          std::optional<CUlaunchAttribute> Attribute) {
    CUfunction Native = getOrDie(cuda::getNative(K));
    return Repeat([&, Native, Blocks, Attribute](int I) {
      float Two = 2;
      void *Parameters[] = {&RawA, &RawB, &Two, &I};
      CUlaunchConfig Config = {Blocks, 1, 1, 32, 1, 1, 0, GPU.Raw, nullptr, 0};
      if (Attribute) {
        // The driver only reads it.
        Config.attrs = const_cast<CUlaunchAttribute *>(&*Attribute);
        Config.numAttrs = 1;
      }
      SE_CUDA(cuLaunchKernelEx, &Config, Native, Parameters, nullptr);
    });
  };

  std::vector<Rival> Rivals = {
      {"driver", WithDriver(0)},
      {"driver-ex", WithDriverEx(Plain, 1, std::nullopt), "driver"},
      {"driver-three", Repeat([&](int I) {
         void *Parameters[] = {&RawA, &RawB, &RawA, &I};
         SE_CUDA(cuLaunchKernel, RawThree, 1, 1, 1, 32, 1, 1, 0, GPU.Raw,
                 Parameters, nullptr);
       })},
      {"fresh", Repeat([&](int I) {
         GPU.S.thenLaunch(32, 1, Three,
                          getOrDie(GPU.S.allocate<float>(1 << 10)),
                          getOrDie(GPU.S.allocate<float>(1 << 12)),
                          getOrDie(GPU.S.allocate<float>(1 << 14)), I);
       }),
       "driver-three"},
      {"driver-shared", WithDriver(1024)},
      {"runtime",
       Repeat([&](int I) { launchWithRuntime(GPU.Raw, RawA, RawB, I); }),
       "driver"},
      {"typed",
       Repeat([&](int I) { GPU.S.thenLaunch(32, 1, Plain, A, B, 2, I); }),
       "driver"},
      {"shared", Repeat([&](int I) {
         GPU.S.thenLaunch(32, 1, WithShared, A,
                          Scratch::makeFromElementCount(1024), B, 2, I);
       }),
       "driver-shared"},
      {"dynamic",
       Repeat([&](int I) { GPU.S.thenLaunch(32, 1, Dynamic, List.set(3, I)); }),
       "driver"},
      {"borrowed",
       Repeat([&](int I) { Borrowed.thenLaunch(32, 1, Plain, A, B, 2, I); }),
       "driver"}};

  auto AddAttribute = [&](const std::string &Name, Capability Needed,
                          LaunchConfig Config, CUlaunchAttributeID Id,
                          auto SetValue) {
    if (!GPU.Dev.supports(Needed))
      return;
    CUlaunchAttribute Attribute = {};
    Attribute.id = Id;
    SetValue(Attribute.value);
    const Typed &K =
        Needed == Capability::ProgrammaticDependentLaunch ? Waiting : Plain;
    Rivals.push_back({"driver-" + Name, WithDriverEx(K, 2, Attribute)});
    Rivals.push_back({Name, Repeat([&, Config](int I) {
                        GPU.S.thenLaunch(Config, K, A, B, 2, I);
                      }),
                      "driver-" + Name});
  };
  AddAttribute(
      "priority", Capability::Priority, LaunchConfig(32, 2).setPriority(-1),
      CU_LAUNCH_ATTRIBUTE_PRIORITY, [](auto &Value) { Value.priority = -1; });
  AddAttribute("carveout", Capability::SharedMemoryCarveout,
               LaunchConfig(32, 2).setSharedMemoryCarveout(50),
               CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
               [](auto &Value) { Value.sharedMemCarveout = 50; });
  AddAttribute(
      "programmatic", Capability::ProgrammaticDependentLaunch,
      LaunchConfig(32, 2).setProgrammaticDependentLaunch(),
      CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
      [](auto &Value) { Value.programmaticStreamSerializationAllowed = 1; });
  AddAttribute("cluster", Capability::Clusters,
               LaunchConfig(32, 2).setClusterSize(2),
               CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, [](auto &Value) {
                 Value.clusterDim = {2, 1, 1};
               });
  AddAttribute("cooperative", Capability::CooperativeLaunch,
               LaunchConfig(32, 2).setCooperative(),
               CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
               [](auto &Value) { Value.cooperative = 1; });

  compare(State, Rivals);
  dieIfError(Borrowed.getStatus());
  State.counters["allocations"] = static_cast<double>(Allocations);
}
BENCHMARK(cudaLaunch)->Name("cuda/launch")->Iterations(501);

/// Each thread has its own stream, and asks one kernel for 50 to 200 KiB.
SE_CUDA_BENCHMARK(cudaThreads) {
  constexpr int Threads = 16, PerThread = 10000;
  constexpr auto Limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const auto Ours = GPU.load<Kernel<Scratch>>(".entry k() { ret; }");
  const auto ForLocking = GPU.load<Kernel<>>(".entry k() { ret; } // locked"),
             ForBare = GPU.load<Kernel<>>(".entry k() { ret; } // bare");
  CUfunction Locked = getOrDie(cuda::getNative(ForLocking)),
             Bare = getOrDie(cuda::getNative(ForBare));
  SE_CUDA(cuFuncSetAttribute, Bare, Limit, 200 << 10);
  std::vector<Rig> Rigs;
  Rigs.reserve(Threads);
  for (int I = 0; I < Threads; ++I)
    Rigs.emplace_back(GPU.Dev);

  auto OnAllThreads = [&](auto Launch) {
    return [&, Launch] {
      return timeOf([&] {
               std::vector<std::thread> Running;
               Running.reserve(Threads);
               for (Rig &Own : Rigs)
                 Running.emplace_back([&] {
                   Own.makeCurrent();
                   for (int I = 0; I < PerThread; ++I)
                     Launch(
                         Own,
                         static_cast<int>((I + &Own - Rigs.data()) % 4 + 1) * 50
                             << 10);
                   dieIfError(Own.S.blockHostUntilDone());
                 });
               for (std::thread &Thread : Running)
                 Thread.join();
             }) /
             (Threads * PerThread);
    };
  };
  std::mutex Mutex;
  compare(State, {{"bare", OnAllThreads([&](Rig &Own, int Bytes) {
                     SE_CUDA(cuLaunchKernel, Bare, 1, 1, 1, 32, 1, 1, Bytes,
                             Own.Raw, nullptr, nullptr);
                   })},
                  {"ours", OnAllThreads([&](Rig &Own, int Bytes) {
                     Own.S.thenLaunch(32, 1, Ours,
                                      Scratch::makeFromElementCount(Bytes));
                   }),
                   "bare"},
                  {"locked", OnAllThreads([&](Rig &Own, int Bytes) {
                     std::lock_guard Lock(Mutex);
                     SE_CUDA(cuFuncSetAttribute, Locked, Limit, Bytes);
                     SE_CUDA(cuLaunchKernel, Locked, 1, 1, 1, 32, 1, 1, Bytes,
                             Own.Raw, nullptr, nullptr);
                   }),
                   "ours"}});
}
BENCHMARK(cudaThreads)->Name("cuda/threads")->Iterations(7);

} // namespace

} // namespace streamexecutor::bench
