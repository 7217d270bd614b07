//===- Products.cpp - Matrix products, against OpenBLAS -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/SharedLibrary.h"
#include "Support/ThreadPool.h"
#include "ptx-cpu/TileKernel.h"
#include "llvm/ADT/APFloat.h"

#include <random>

namespace streamexecutor::bench {

namespace {

constexpr int Order = 1024;

/// cblas_sgemm, and the two constants of CBLAS that it is called with.
using SGEMM = void(int Layout, int TransposeA, int TransposeB, int M, int N,
                   int K, float Alpha, const float *A, int PitchA,
                   const float *B, int PitchB, float Beta, float *C,
                   int PitchC);
constexpr int RowMajor = 101, NoTranspose = 111;

Expected<SGEMM *> findSGEMM() {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  Expected<SharedLibrary> Library = SharedLibrary::open("libopenblas.so.0");
  SGEMM *Found = nullptr;
  if (Error E =
          Library ? Library->bind(Found, "cblas_sgemm") : Library.takeError())
    return E;
  return Found;
}

uint16_t toHalf(float X) {
  llvm::APFloat Real(X);
  bool IsInexact = false;
  Real.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven,
               &IsInexact);
  return Real.bitcastToAPInt().getZExtValue();
}

void cpuProducts(benchmark::State &State) {
  const std::optional<Device> Dev = openOrSkip(State, "ptx-cpu");
  if (!Dev)
    return;
  Expected<SGEMM *> Multiply = findSGEMM();
  if (!Multiply)
    return State.SkipWithError(
        consumeAndGetMessage(Multiply.takeError()).c_str());

  // Sums of small whole numbers are exact in any order.
  std::vector<float> Singles(Order * Order), Wanted(Singles), Found(Singles);
  std::generate(
      Singles.begin(), Singles.end(),
      [Random = std::mt19937(1)]() mutable { return int(Random() % 9) - 4; });
  std::vector<uint16_t> Halves(Singles.size());
  llvm::transform(Singles, Halves.begin(), toHalf);
  Stream S = getOrDie(Dev->createStream());
  const auto Wide = getOrDie(Dev->allocateDeviceMemory<float>(Singles.size())),
             Out = getOrDie(Dev->allocateDeviceMemory<float>(Singles.size()));
  const auto Narrow =
      getOrDie(Dev->allocateDeviceMemory<uint16_t>(Halves.size()));
  S.thenCopyH2D(Singles, Wide).thenCopyH2D(Halves, Narrow);

  std::vector<Rival> Rivals = {
      {"openblas", [&] {
         return timeOf([&] {
           (*Multiply)(RowMajor, NoTranspose, NoTranspose, Order, Order, Order,
                       1, Singles.data(), Order, Singles.data(), Order, 0,
                       Wanted.data(), Order);
         });
       }}};
  Rivals[0].Measure();
  auto Add = [&](const char *Name, const auto &In, unsigned Threads,
                 unsigned Tile) {
    const auto K = std::make_shared<DynamicKernel>(getOrDie(
        getOrDie(Dev->loadModule(readTileKernel(Name))).getKernel("product")));
    Rivals.push_back({Name,
                      [=, &S, &In, &Out] {
                        // OpenBLAS has one core.
                        return ThreadPool::getCPUCount() * timeOf([&] {
                                 runTileKernel(S, *K, Threads,
                                               {Order / Tile, Order / Tile}, In,
                                               In, Out, Order);
                               });
                      },
                      "openblas"});
    // The later runs are those of the optimized code.
    for (int Run = 0; Run < 4; ++Run) {
      S.thenFill(Out, 0);
      Rivals.back().Measure();
      dieIfError(S.thenCopyD2H(Out, Found).blockHostUntilDone());
      if (Found != Wanted)
        dieIfError(make_error(Twine("OpenBLAS disagrees with ") + Name));
    }
  };

  Add("mma", Narrow, 128, 128);
  Add("wgmma", Narrow, 128, 128);
  Add("triton-f32", Wide, 128, 64);
  Add("clang-f32", Wide, 256, 128);
  compare(State, Rivals);
  for (const Rival &R : llvm::drop_begin(Rivals))
    State.counters[R.Name + "-rate"] = 1 / State.counters[R.Name + "/openblas"];
}
BENCHMARK(cpuProducts)->Name("ptx-cpu/products")->Iterations(11);

} // namespace

} // namespace streamexecutor::bench
