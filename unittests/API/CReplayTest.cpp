//===- CReplayTest.cpp - Graphs, loops and native calls, from C -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "streamexecutor-c/StreamExecutor.h"

namespace streamexecutor::conformance {
namespace {

class CReplay : public testing::Test {
protected:
  struct Counts {
    int Runs = 0, Releases = 0;
  };

  /// The failure must have stayed on the stream too.
  Error take(se_error *Failure) {
    EXPECT_TRUE(llvm::errorToBool(S.takeError()));
    return toError(Failure);
  }

  static void countCall(void *Calls, se_stream *) {
    ++*static_cast<int *>(Calls);
  }

  const Device Dev =
      must(must(PlatformManager::getPlatformByName("host"))->getDevice(0));
  Stream S = must(Dev.createStream());
  const Global<uint32_t> Data = upload<uint32_t>(Dev, {0, 0});
  const se_memory &Memory = detail::getRange(Data);
  Counts Seen;
  se_native_call Call = {
      sizeof(Call),
      nullptr,
      0,
      [](void *To, void *) -> se_error * {
        ++static_cast<Counts *>(To)->Runs;
        return nullptr;
      },
      [](void *To) { ++static_cast<Counts *>(To)->Releases; },
      &Seen,
      0};
};

TEST_F(CReplay, GraphOptionsAreChecked) {
  se_graph_options Options = {sizeof(Options), SE_SCHEDULE_INFERRED, nullptr};
  auto Create = [](const se_graph_options *With) {
    auto *Made = reinterpret_cast<se_graph *>(&With);
    se_error *Failure = se_graph_create_with_options(With, &Made);
    EXPECT_EQ(!Made, Failure != nullptr);
    se_graph_release(Made);
    return Failure;
  };
  EXPECT_OK(Create(&Options));
  EXPECT_FAILURE(Create(nullptr), InvalidArgument, "null");
  EXPECT_FAILURE(se_graph_create_with_options(&Options, nullptr),
                 InvalidArgument, "se_graph_create_with_options", "null");
  Options.schedule = 7;
  EXPECT_FAILURE(Create(&Options), InvalidArgument, "schedule");
  Options = {sizeof(Options), 0, reinterpret_cast<se_graph *>(toC(S))};
  EXPECT_FAILURE(Create(&Options), InvalidArgument, "another kind");
  Options = {0, 0, nullptr};
  EXPECT_FAILURE(Create(&Options), InvalidArgument, "struct_size");

  struct {
    se_graph_options Known;
    uint64_t Later;
  } Future = {{sizeof(Future), 0, nullptr}, 0};
  EXPECT_OK(Create(&Future.Known));
  Future.Later = 1;
  EXPECT_FAILURE(Create(&Future.Known), InvalidArgument, "does not know");
}

TEST_F(CReplay, DotNeedsAGraphAndASinkAndNoBody) {
  Graph G;
  std::string Text;
  const se_sink Sink = detail::makeSink(Text);
  EXPECT_FAILURE(se_graph_to_dot(nullptr, Sink), InvalidArgument,
                 "se_graph_to_dot", "null");
  EXPECT_FAILURE(se_graph_to_dot(toC(G), {}), InvalidArgument, "null");
  S.thenReplay(G, [&](Stream &Body) {
    EXPECT_FAILURE(se_graph_to_dot(toC(G), Sink), InvalidArgument, "body");
    Body.thenCallback([&] {
      EXPECT_FAILURE(se_graph_to_dot(toC(G), Sink), InvalidArgument,
                     "callback");
    });
  });
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Text, "");
  EXPECT_OK(se_graph_to_dot(toC(G), Sink));
  EXPECT_NE(Text.find("n0 [label="), std::string::npos);
}

TEST_F(CReplay, LoopsAndBranchesCheckTheirArguments) {
  const auto Word = Data.asSlice().slice(1);
  const auto Askew = must(Data.viewAs<char>()).slice(1, 4);
  const se_memory *Flag = &detail::getRange(Word);
  for (auto *Queue : {se_stream_while, se_stream_if}) {
    int Calls = 0;
    EXPECT_FAILURE(Queue(nullptr, Flag, countCall, &Calls, nullptr),
                   InvalidArgument, "se_stream_", "null");
    EXPECT_FAILURE(take(Queue(toC(S), nullptr, countCall, &Calls, nullptr)),
                   InvalidArgument, "flag", "null");
    EXPECT_FAILURE(take(Queue(toC(S), Flag, nullptr, nullptr, nullptr)),
                   InvalidArgument, "body", "null");
    EXPECT_FAILURE(take(Queue(toC(S), &Memory, countCall, &Calls, nullptr)),
                   InvalidArgument, "flag", "8");
    EXPECT_FAILURE(take(Queue(toC(S), &detail::getRange(Askew), countCall,
                              &Calls, nullptr)),
                   InvalidArgument, "flag");
    EXPECT_EQ(Calls, 0);
    EXPECT_OK(Queue(toC(S), Flag, countCall, &Calls, nullptr));
    EXPECT_EQ(Calls, 1);
  }
}

TEST_F(CReplay, ANativeCallIsReleasedOnceWhateverHappens) {
  auto Queue = [&] { return se_stream_native(toC(S), &Call, nullptr); };
  EXPECT_FAILURE(se_stream_native(nullptr, &Call, nullptr), InvalidArgument,
                 "se_stream_native", "null");
  Call.use_count = 1;
  EXPECT_FAILURE(take(Queue()), InvalidArgument, "null");
  se_memory_use Use = {nullptr, true};
  Call.uses = &Use;
  EXPECT_FAILURE(take(Queue()), InvalidArgument, "null");
  Use.memory = &Memory;
  EXPECT_OK(Queue());
  ASSERT_OK(S.blockHostUntilDone());
  Call.run = nullptr;
  EXPECT_FAILURE(take(Queue()), InvalidArgument, "null");
  EXPECT_EQ(Seen.Runs, 1);
  EXPECT_EQ(Seen.Releases, 5);
}

TEST_F(CReplay, ANativeCallNeedsItsSizeButNoRelease) {
  EXPECT_FAILURE(take(se_stream_native(toC(S), nullptr, nullptr)),
                 InvalidArgument, "null");
  Call.release = nullptr;
  EXPECT_OK(se_stream_native(toC(S), &Call, nullptr));
  ASSERT_OK(S.blockHostUntilDone());
  Call.struct_size = 8;
  EXPECT_FAILURE(take(se_stream_native(toC(S), &Call, nullptr)),
                 InvalidArgument, "struct_size");
  EXPECT_EQ(Seen.Runs, 1);
}

TEST_F(CReplay, DeclaredUsesAreChecked) {
  const Step K = must(Dev.createKernel<Step>(getSpec("step")));
  se_parameter_use Uses[] = {SE_USE_WRITE, SE_USE_NONE, 9};
  EXPECT_FAILURE(se_kernel_declare_uses(nullptr, Uses, 3), InvalidArgument,
                 "se_kernel_declare_uses", "null");
  EXPECT_FAILURE(se_kernel_declare_uses(toC(K), nullptr, 3), InvalidArgument,
                 "null");
  EXPECT_FAILURE(se_kernel_declare_uses(toC(K), Uses, 3), InvalidArgument, "9");
  Uses[2] = SE_USE_NONE;
  EXPECT_OK(se_kernel_declare_uses(toC(K), Uses, 3));
}

TEST_F(CReplay, UnknownLoadFlagsAreRefused) {
  se_module *Loaded = nullptr;
  se_load_options Options = {};
  Options.struct_size = sizeof(Options);
  Options.flags = 1U << 20;
  EXPECT_FAILURE(se_module_load(toC(Dev), KernelsPTX, std::strlen(KernelsPTX),
                                &Options, &Loaded),
                 InvalidArgument, "flag");
  EXPECT_FAILURE(
      se_module_load_file_with_options(toC(Dev), nullptr, nullptr, &Loaded),
      InvalidArgument, "se_module_load_file_with_options", "null");
}

} // namespace
} // namespace streamexecutor::conformance
