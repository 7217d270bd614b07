//===- Modules.cpp - Loading again, and finding kernels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::bench {
namespace {

constexpr const char *ModuleHead =
    ".version 7.0\n.target sm_70\n.address_size 64\n";

/// A module with \p Variables counters, and a kernel that adds to each.
std::string makeCounters(int Variables) {
  std::string Declarations, Sums;
  for (int I = 0; I < Variables; ++I) {
    Declarations += llvm::formatv(".global .u32 count{0} = {1};\n", I, I % 2);
    Sums += llvm::formatv("red.global.add.u32 [count{0}], 1;\n", I);
  }
  return ModuleHead + Declarations +
         ".entry k(.param .u64 out) { .reg .u64 %p; ld.param.u64 %p, [out];\n" +
         Sums + "st.global.u32 [%p], 1; ret; }\n";
}

/// What MLIR's runner does around every launch, over the launch alone.
void reloadModule(benchmark::State &State, const char *Platform,
                  int Variables) {
  const std::optional<Device> Dev = openOrSkip(State, Platform);
  if (!Dev)
    return;
  using Target = Kernel<GlobalDeviceMemory<int>>;
  const std::string Text = makeCounters(Variables);
  Stream S = getOrDie(Dev->createStream());
  const auto Out = getOrDie(Dev->allocateDeviceMemory<int>(1));
  const Target Kept =
      getOrDie(getOrDie(Dev->loadModule(Text, LoadOptions().setPrivate()))
                   .getKernel<Target>("k"));
  constexpr int Count = 200;
  auto Repeat = [](auto Body) {
    return timeOf([&] {
             for (int I = 0; I < Count; ++I)
               Body();
           }) /
           Count;
  };
  auto Launch = [&](const Target &K) {
    dieIfError(S.thenLaunch(1, 1, K, Out).blockHostUntilDone());
  };
  compare(State,
          {{"launch", [&] { return Repeat([&] { Launch(Kept); }); }},
           {"reload",
            [&] {
              return Repeat([&] {
                Launch(getOrDie(
                    getOrDie(Dev->loadModule(Text)).getKernel<Target>("k")));
              });
            },
            "launch"}});
}
BENCHMARK_CAPTURE(reloadModule, , "cuda", 0)
    ->Name("cuda/reload")
    ->Iterations(41);
BENCHMARK_CAPTURE(reloadModule, , "cuda", 8)
    ->Name("cuda/reload-variables")
    ->Iterations(41);
BENCHMARK_CAPTURE(reloadModule, , "ptx-cpu", 0)
    ->Name("ptx-cpu/reload")
    ->Iterations(41);
BENCHMARK_CAPTURE(reloadModule, , "ptx-cpu", 8)
    ->Name("ptx-cpu/reload-variables")
    ->Iterations(41);

/// The time for each kernel, to find all of a new module's by their names in
/// the source. It is the same for both sizes if the whole is linear.
void findKernels(benchmark::State &State) {
  const std::optional<Device> Dev = openOrSkip(State, "dry-run");
  if (!Dev)
    return;
  auto Measure = [&](int Count, const char *Form) {
    std::string Text = ModuleHead;
    for (int I = 0; I < Count; ++I)
      Text += llvm::formatv(".entry _ZN2ns5scaleILj{0}EfEEvv() {{ ret; }\n", I);
    const Module M = getOrDie(Dev->loadModule(Text));
    return timeOf([&] {
             for (int I = 0; I < Count; ++I)
               getOrDie(M.getKernel(llvm::formatv(Form, I).str()));
           }) /
           Count;
  };
  const char *Demangled = "ns::scale<{0}u, float>", *Shortened = "scale<{0}>";
  compare(State, {{"1000", [&] { return Measure(1000, Demangled); }},
                  {"10000", [&] { return Measure(10000, Demangled); }, "1000"},
                  {"short-1000", [&] { return Measure(1000, Shortened); }},
                  {"short-10000", [&] { return Measure(10000, Shortened); },
                   "short-1000"}});
}
BENCHMARK(findKernels)->Name("core/names")->Iterations(9);

} // namespace
} // namespace streamexecutor::bench
