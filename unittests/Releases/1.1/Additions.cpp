//===- Additions.cpp - The C++ names that are new in 1.1 ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
///   release-1.1-additions DATA-OF-1.0 PLATFORM
///
/// The platform takes PTX.
///
//===----------------------------------------------------------------------===//

#include "../1.0/Check.h"
#include "streamexecutor/StreamExecutor.h"
#include "streamexecutor/Trace.h"

using se::dieIfError;
using se::getOrDie;
using Buffer = se::GlobalDeviceMemory<float>;
using Saxpy = se::Kernel<float, Buffer, se::GlobalDeviceMemory<const float>>;

namespace {
struct Word {
  Word(float Value) : Value(Value) {}
  Word(const Word &Other) : Value(Other.Value) {}
  float Value;
};

struct Dim3 {
  unsigned x, y, z;
};

struct EmptyPool : se::DeviceAllocator {
  void *allocate(size_t) override { return nullptr; }
  void deallocate(void *, size_t) override { check(false); }
};
} // namespace

template <> struct streamexecutor::IsBitwiseCopyable<Word> : std::true_type {};

static void checkCode(const se::Device &Dev, se::Stream &S, const se::Module &M,
                      const Saxpy &K) {
  se_retain(se::toC(M));
  const auto Same = se::fromC<se::Module>(se::toC(M));
  check(Same.getKernelNames() == M.getKernelNames() &&
        Same.getLog() == M.getLog());
  using Put = se::Kernel<se::GlobalDeviceMemory<double>, float>;
  check(fails(getOrDie(M.getKernel<Put>("put<float>")).checkElements(),
              se::ErrorKind::InvalidArgument));
  dieIfError(K.checkElements());
  se_kernel_info Info = {};
  Info.struct_size = sizeof(Info);
  check(!se_kernel_get_info(se::toC(K), &Info) &&
        K.getLocalBytesPerThread() == Info.local_bytes_per_thread);
  if (Dev.supports(se::Capability::Clusters))
    check(getOrDie(K.getClusterOccupancy(32, 2, 0)) > 0);

  using Untyped = se::Kernel<se::GlobalDeviceMemory<void>, se::AnyValue<4>>;
  const auto X = upload(Dev, Floats(1));
  S.thenLaunch(Dim3{1, 1, 1}, Dim3{1, 1, 1},
               getOrDie(M.getKernel<Untyped>("put")), X, Word(5));
  check(download(Dev, X) == Floats{5});
}

static void checkAddresses(const se::Device &Dev, se::Stream &S,
                           const Saxpy &K) {
  Floats Values = {1, 2};
  float A = 2;
  const Buffer Y = upload(Dev, Floats{10, 20});
  void *X = getOrDie(S.allocateBytes(8)), *YAddress = Y.getAddress();
  S.thenCopyBytes(X, Values.data(), 8)
      .thenLaunchParameters(se::LaunchConfig(2, 1), K, {&A, &X, &YAddress})
      .thenLaunch(2, 1, K, 1, se::DevicePointer(static_cast<float *>(X), 2), Y)
      .thenCopyBytes(Values.data(), X, 8);
  dieIfError(S.deallocate(X));
  check(getOrDie(S.blockHostFor(std::chrono::hours(1))) &&
        getOrDie(S.isDone()));
  check(Values == Floats{22, 44});

  check(download(Dev, getOrDie(Y.viewAs<const uint32_t>()))[0] == 0x41200000);
  check(download(Dev, getOrDie(Dev.borrowMemory(Y.getAddress() + 1, 1))) ==
        Floats{20});
  if (Dev.supports(se::Capability::ManagedMemory) &&
      Dev.supports(se::Capability::PinnedArguments)) {
    const Buffer Managed = getOrDie(Dev.allocateManagedMemory<float>(1));
    auto Pinned = getOrDie(Dev.allocateHostMemory<float>(1));
    *Managed.getAddress() = 3;
    *Pinned.getPointer() = 1;
    finish(S.thenLaunch(1, 1, K, 2, Managed, Pinned));
    check(*Managed.getAddress() == 7);
  }
}

static void checkStreamsAndPools(const se::Device &Dev) {
  se::Stream S = getOrDie(Dev.createStreamWithPriority(-1));
  S.setCacheLimit(0);
  S.thenFill(getOrDie(S.allocate<float>(1)), 1);
  finish(S);
  S.trimCache();
  const se::MemoryCacheStatistics Counts = S.getCacheStatistics();
  check(Counts.Allocations == 1 && Counts.BytesHeld == 0 &&
        Counts.PeakBytesHeld >= Counts.PeakBytesInUse);

  bool HasRun = false;
  S.thenCallback([&] { HasRun = true; }).detach();
  dieIfError(Dev.blockHostUntilDone());
  check(HasRun && getOrDie(Dev.getFreeMemory()) > 0);

  dieIfError(Dev.setAllocator(std::make_shared<EmptyPool>()));
  check(fails(Dev.allocateDeviceMemory<float>(1), se::ErrorKind::OutOfMemory));
  dieIfError(Dev.setAllocator(nullptr));
}

static void checkReplay(const se::Device &Dev, se::Stream &S, const Saxpy &K) {
  using Use = se::ParameterUse;
  dieIfError(K.declareUses({Use::None, Use::Write, Use::Read}));
  const Buffer X = upload(Dev, Floats{1}), Y = upload(Dev, Floats{1}),
               One = upload(Dev, Floats{1});
  se::Graph InOrder(se::Schedule::InOrder),
      Inferred(se::Schedule::Inferred, InOrder);
  S.thenReplay(Inferred, [&](se::Stream &Body) {
    Body.thenLaunch(1, 1, K, 2, X, One).thenLaunch(1, 1, K, 3, Y, One);
  });
  const se::GraphStatistics Counts = Inferred.getStatistics();
  check(Counts.LongestPath == 1 && Counts.ScratchBytes == 0 &&
        contains(Inferred.toDot(), "saxpy"));

  const auto Flag = upload(Dev, Ints{1});
  const auto Double = [&](se::Stream &Then) {
    Then.thenLaunch(1, 1, K, 1, X, X);
  };
  S.thenReplay(InOrder, [&](se::Stream &Body) {
    Body.thenWhile(Flag, [&](se::Stream &Round) {
      Round.thenIf(Flag, Double).thenFill(Flag, 0).thenIf(Flag, Double);
    });
  });
  check(download(Dev, X) == Floats{6} && download(Dev, Y) == Floats{4});

  const auto Refuse = [](void *) {
    return se::make_error(se::ErrorKind::Hazard, "my own cause");
  };
  const se::MemoryUse Uses[] = {se::reads(X), se::writes(Y)};
  check(
      fails(S.thenNative(Uses, Refuse, /*Version=*/1), se::ErrorKind::Hazard));
}

static void checkTensorMaps(const se::Device &Dev) {
  const Buffer X = upload(Dev, Floats(1024));
  auto Tiled =
      se::TensorLayout::tiled(se::TensorElement::Float32, {16, 16}, {8, 2});
  Tiled.setStrides({128})
      .setElementStrides({1, 2})
      .setInterleave(se::TensorInterleave::None)
      .setSwizzle(se::TensorSwizzle::Bytes32)
      .setL2Promotion(se::L2Promotion::Bytes128)
      .setFill(se::TensorFill::NaN);
  const SE_TensorLayout Fields = Tiled.describe();
  check(Fields.Strides[0] == 128 && Fields.ElementStrides[1] == 2 &&
        Fields.Swizzle == SE_SWIZZLE_32_BYTES && Fields.Fill == SE_FILL_NAN);
  for (const se::TensorLayout &Layout :
       {Tiled, se::TensorLayout::im2col(se::TensorElement::Float32, {16, 8, 2},
                                        {0}, {0}, 16, 4)}) {
    const se::TensorMap Map = getOrDie(Dev.createTensorMap(X, Layout));
    check(Map.Words[0] == reinterpret_cast<uintptr_t>(X.getAddress()));
  }
  check(fails(Dev.createTensorMap(X, Tiled.setStrides({1024})),
              se::ErrorKind::InvalidArgument));
}

static_assert(uint64_t(se::Capability::LaterTargets) ==
                  SE_CAPABILITY_LATER_TARGETS &&
              uint64_t(se::Capability::Checks) == SE_CAPABILITY_CHECKS &&
              int(se::TraceEvent::Native) == SE_TRACE_NATIVE &&
              se_parameter_use(se::ParameterUse::Unknown) == SE_USE_UNKNOWN);

template <typename T>
static constexpr bool countsUp(std::initializer_list<T> Values) {
  uint32_t Expected = 0;
  for (const T Value : Values)
    if (static_cast<uint32_t>(Value) != Expected++)
      return false;
  return true;
}

using E = se::TensorElement;
using I = se::TensorInterleave;
using L = se::L2Promotion;
using O = se::Optimization;
using Z = se::TensorSwizzle;
static_assert(countsUp({E::UInt8, E::UInt16, E::UInt32, E::Int32, E::UInt64,
                        E::Int64, E::Float16, E::Float32, E::Float64,
                        E::BFloat16, E::Float32FTZ, E::TFloat32,
                        E::TFloat32FTZ}));
static_assert(countsUp({I::None, I::Bytes16, I::Bytes32}));
static_assert(countsUp({L::None, L::Bytes64, L::Bytes128, L::Bytes256}));
static_assert(countsUp({O::Default, O::O0, O::O1, O::O2, O::O3, O::O4}));
static_assert(countsUp({Z::None, Z::Bytes32, Z::Bytes64, Z::Bytes128}));
static_assert(countsUp({se::TensorFill::Zero, se::TensorFill::NaN}));

int main(int Count, char **Arguments) {
  check(Count == 3);
  const se::Device Dev = openDevice(Arguments[2]);
  check(Dev.supports(se::Capability::FlatAddresses));
  const auto Options = se::LoadOptions()
                           .setPrivate()
                           .setOverlap()
                           .setLineInfo()
                           .setOptimization(se::Optimization::O3)
                           .setMaxRegisters(32)
                           .setDirectory(Arguments[1])
                           .addIncludePath(Arguments[1])
                           .addDefinition("N=4")
                           .setLanguageVersion("CL1.2");
  const se::Module M = getOrDie(Dev.loadModuleFromFile(
      Arguments[1] + std::string("/kernels.ptx"), Options));
  const Saxpy K = getOrDie(M.getKernel<Saxpy>("saxpy"));
  se::Stream S = getOrDie(Dev.createStream());
  checkCode(Dev, S, M, K);
  checkAddresses(Dev, S, K);
  checkStreamsAndPools(Dev);
  checkReplay(Dev, S, K);
  if (Dev.supports(se::Capability::TensorMaps))
    checkTensorMaps(Dev);
  if (Dev.supports(se::Capability::Recovery)) {
    dieIfError(Dev.abandon("my own reason"));
    check(fails(S.blockHostUntilDone(), se::ErrorKind::DeviceLost));
  }
}
