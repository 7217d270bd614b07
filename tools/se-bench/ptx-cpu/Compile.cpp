//===- Compile.cpp - From PTX to a first result ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "ptx-cpu/TileKernel.h"
#include "llvm/Support/FormatVariadic.h"

#include <ctime>

namespace streamexecutor::bench {

namespace {

/// The nanoseconds for which \p Body keeps the process's threads busy.
template <typename F> double processorTimeOf(F Body) {
  const std::clock_t Start = std::clock();
  Body();
  return double(std::clock() - Start) * 1e9 / CLOCKS_PER_SEC;
}

Stream openWithCache(llvm::StringRef Directory) {
  setenv("SE_CACHE_DIR", Directory.str().c_str(), 1);
  return getOrDie(
      getOrDie(
          getOrDie(PlatformManager::getPlatformByName("ptx-cpu"))->getDevice(0))
          .createStream());
}

/// Nothing can be found or stored there.
constexpr const char *NoCache = "/dev/null";

double timeAttention(llvm::StringRef CacheDirectory) {
  constexpr int Length = 128, Elements = Length * 128;
  Stream S = openWithCache(CacheDirectory);
  const std::string Text = readTileKernel("attention");
  const auto In = getOrDie(S.allocate<uint16_t>(2 * Elements));
  const auto Out = getOrDie(S.allocate<float>(Elements));
  dieIfError(S.thenFill(In, 0x3C00).blockHostUntilDone());
  return processorTimeOf([&] {
    const Module M = getOrDie(getOrDie(S.getDevice()).loadModule(Text));
    runTileKernel(S, getOrDie(M.getKernel("attention")), 128, 1, In, In, Out,
                  Length);
  });
}
const bool HasAttentionChild = registerChild("attention", timeAttention);

void cpuAttention(benchmark::State &State) {
  if (!openOrSkip(State, "ptx-cpu"))
    return;
  llvm::SmallString<128> Warm;
  dieIfError(llvm::errorCodeToError(
      llvm::sys::fs::createUniqueDirectory("se-bench", Warm)));
  runChild("attention", Warm);
  compare(State,
          {{"warm", [&] { return runChild("attention", Warm); }},
           {"cold", [] { return runChild("attention", NoCache); }, "warm"}});
  llvm::sys::fs::remove_directories(Warm);
}
BENCHMARK(cpuAttention)->Name("ptx-cpu/attention")->Iterations(11);

/// Five instructions each. `{0}` is the round's number, and `{1}` four times
/// it.
const std::map<llvm::StringRef, const char *> Rounds = {
    {"branches",
     "ld.u32 %v, [%a+{1}]; mad.lo.u32 %s, %s, %v, {0}; setp.lt.u32 %p, "
     "%s, %v; @%p bra L{0}; xor.b32 %s, %s, %t; L{0}:"},
    {"live", "ld.u32 %r{0}, [%a+{1}]; cvt.rn.f16.f32 %h, %r{0}; "
             "ex2.approx.f32 %v, %s; bar.sync 0; xor.b32 %s, %v, %r{0};"},
    {"shuffles",
     "shfl.sync.bfly.b32 %v, %s, 1, 31, -1; setp.lt.u32 %p, %v, {0}; "
     "@%p st.u32 [%a+{1}], %v; div.u32 %r{0}, %v, 3; add.u32 %s, %t, %r{0};"}};

/// \p Argument is the kind of round and a number of instructions, and the
/// result is for each of those. All `%r` stay live to the end.
double timeLongKernel(llvm::StringRef Argument) {
  const auto [Kind, Number] = Argument.split(' ');
  const int Count = std::stoi(Number.str()) / 6;
  std::string Text = llvm::formatv(
      ".version 7.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) "
      "{{ .reg .pred %p; .reg .b32 %t, %v, %s, %r<{0}>; .reg .b16 %h; .reg "
      ".u64 %a;"
      "ld.param.u64 %a, [p]; mov.u32 %t, %tid.x; mad.wide.u32 %a, %t, 4, %a; "
      "mov.u32 %s, 0;\n",
      Count);
  for (int I = 0; I < Count; ++I)
    Text += llvm::formatv(Rounds.at(Kind), I, 4 * I).str() + '\n';
  for (int I = 0; I < Count; ++I)
    Text += llvm::formatv("add.u32 %s, %s, %r{0};\n", I);
  Text += "st.u32 [%a], %s; }";
  Stream S = openWithCache(NoCache);
  const auto Data = getOrDie(S.allocate<int>(Count + 32));
  dieIfError(S.thenFill(Data, 1).blockHostUntilDone());
  return processorTimeOf([&] {
           const Module M = getOrDie(getOrDie(S.getDevice()).loadModule(Text));
           dieIfError(S.thenLaunch(32, 1, getOrDie(M.getKernel("k")), Data)
                          .blockHostUntilDone());
         }) /
         (6 * Count);
}
const bool HasLongKernelChild = registerChild("long-kernel", timeLongKernel);

void cpuLongKernels(benchmark::State &State) {
  if (!openOrSkip(State, "ptx-cpu"))
    return;
  std::vector<Rival> Rivals;
  for (const auto &Round : Rounds)
    for (const char *Length : {"200", "2000", "20000"})
      Rivals.push_back({(Round.first + "-" + Length).str(),
                        [Argument = (Round.first + " " + Length).str()] {
                          return runChild("long-kernel", Argument);
                        }});
  compare(State, Rivals);
}
BENCHMARK(cpuLongKernels)->Name("ptx-cpu/long-kernels")->Iterations(3);

} // namespace

} // namespace streamexecutor::bench
