//===- BufferUseTest.cpp - What commands say they touch -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/Observer.h"
#include "Core/ManualDevice.h"

namespace streamexecutor::conformance {
namespace {

/// Spells each command's uses, such as "r A 8+4, w B 0+4, ?".
class UseLog final : public detail::Observer {
public:
  static UseLog &get() {
    static auto *Log = new UseLog;
    return *Log;
  }

  using Observer::setEnabled;

  Error observe(detail::DeviceImpl &, detail::Timeline *,
                const detail::Command &C,
                llvm::function_ref<Error()> Submit) override {
    std::string &Text = Lines.emplace_back();
    for (const detail::BufferUse &Use : C.Uses)
      Text += llvm::formatv(
          "{0} {1} {2}+{3}, ", Use.Mode == detail::BufferUse::Read ? 'r' : 'w',
          Names.at(Use.Base), Use.Offset - (Use.Base ? 0 : HostAddress),
          Use.Bytes);
    Text += C.HasUnknownUses ? "?" : ".";
    return Submit();
  }
  void noteWait(detail::Timeline &) override {}

  std::map<const detail::Buffer *, std::string> Names;
  uintptr_t HostAddress = 0;
  std::vector<std::string> Lines;
};

class BufferUses : public ManualTest {
protected:
  using Ints = GlobalDeviceMemory<int>;
  using Lines = std::vector<std::string>;

  BufferUses() {
    Log.Names = {
        {nullptr, "host"},
        {detail::MemoryRange::of(detail::getRange(A)).Base.get(), "A"},
        {detail::MemoryRange::of(detail::getRange(B)).Base.get(), "B"}};
    Log.HostAddress = reinterpret_cast<uintptr_t>(Host);
    Log.Lines.clear();
    Log.setEnabled(true);
  }
  ~BufferUses() override { Log.setEnabled(false); }

  UseLog &Log = UseLog::get();
  int Host[16] = {};
  const Ints A = must(Dev.allocateDeviceMemory<int>(16)),
             B = must(Dev.allocateDeviceMemory<int>(16));
};

TEST_F(BufferUses, ConstArgumentsAreRead) {
  const auto K = load<GlobalDeviceMemory<const int>, int, Ints>(
      [](const HostBlock &, const int *, int, int *) {});
  S.thenLaunch(1, 1, K, A.asSlice().slice(2, 3), 7, B);
  Graph G;
  for (const size_t Offset : {0, 1})
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenLaunch(1, 1, K, B, 7, A.asSlice().slice(Offset));
    });
  EXPECT_EQ(Log.Lines, (Lines{"r A 8+12, w B 0+64, .", "r B 0+64, w A 0+64, .",
                              "r B 0+64, w A 4+60, ."}));
}

TEST_F(BufferUses, AListKeepsItsArgumentsConstness) {
  const auto K = must(
      Dev.createKernel<DynamicKernel>(MultiKernelLoaderSpec().addHostKernel(
          "k", [](const HostBlock &, int *) {})));
  KernelArgumentList List;
  S.thenLaunch(1, 1, K, List.add(A))
      .thenLaunch(1, 1, K, List.set(0, B))
      .thenLaunch(1, 1, K, List.set(0, GlobalDeviceMemorySlice<const int>(B)))
      .thenLaunch(1, 1, K, List.set(0, &Host[0]));
  EXPECT_EQ(Log.Lines,
            (Lines{"w A 0+64, .", "w B 0+64, .", "r B 0+64, .", "?"}));
}

TEST_F(BufferUses, CopiesReadTheirSourceAndWriteTheirDestination) {
  S.thenCopyH2D(&Host[1], A, 2)
      .thenCopyD2D(A.asSlice().slice(4), B, CopyShape({2, 2}, {4}, {2}))
      .thenFill(B.asSlice().slice(15), 0)
      .thenCallback([] {});
  EXPECT_OK(Dev.synchronousCopyD2H(B, Host));
  EXPECT_EQ(Log.Lines,
            (Lines{"r host 4+8, w A 0+8, .", "r A 16+24, w B 0+16, .",
                   "w B 60+4, .", "?", "r B 0+64, w host 0+64, ."}));
}

TEST_F(BufferUses, ACopyThroughTheHostIsOneCommand) {
  ManualDevice OtherBackend;
  const auto Far = must(Device(&OtherBackend).allocateDeviceMemory<int>(16));
  Log.Names[detail::MemoryRange::of(detail::getRange(Far)).Base.get()] = "Far";
  EXPECT_OK(S.thenCopyPeer(Far, A));
  EXPECT_EQ(Log.Lines, Lines{"r Far 0+64, w A 0+64, ."});
}

} // namespace
} // namespace streamexecutor::conformance
