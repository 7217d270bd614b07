//===- TraceFileTest.cpp - The trace's file -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "streamexecutor/Trace.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"
#include "llvm/Support/JSON.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

void launchNamed(llvm::StringRef Name) {
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("host"))->getDevice(0));
  MultiKernelLoaderSpec Spec;
  Spec.addHostKernel(Name, [](const HostBlock &) {});
  for (int I = 0; I < 2; ++I)
    must(must(Dev.createStream())
             .thenLaunch({2, 3}, 4, must(Dev.createKernel<Kernel<>>(Spec)))
             .getStatus());
}

std::vector<llvm::json::Object> readSpans(const std::string &Text) {
  std::vector<llvm::json::Object> Spans;
  const llvm::json::Value Trace = must(llvm::json::parse(Text));
  for (const llvm::json::Value &Event :
       *Trace.getAsObject()->getArray("traceEvents"))
    if (*Event.getAsObject()->getString("ph") == "X")
      Spans.push_back(*Event.getAsObject());
  return Spans;
}

TEST(TraceFile, NamesStayText) {
  const TemporaryDirectory Directory;
  ASSERT_OK(startTrace(Directory.getPath("trace.json")));
  EXPECT_FAILURE(startTrace(Directory.getPath("other.json")), InvalidArgument,
                 "already");
  launchNamed("a\"}],\n\\b\xFF");
  ASSERT_OK(stopTrace());

  const std::vector<llvm::json::Object> Spans =
      readSpans(Directory.read("trace.json"));
  ASSERT_EQ(Spans.size(), 2U);
  EXPECT_EQ(*Spans[0].getString("name"), "a\"}],\n\\b\xEF\xBF\xBD");
  EXPECT_EQ(*Spans[0].getObject("args")->getString("block"), "2x3x1");
  EXPECT_TRUE(Spans[0].getObject("args")->getString("line")->contains(
      "TraceFileTest.cpp:"));
  EXPECT_NE(*Spans[0].getInteger("tid"), *Spans[1].getInteger("tid"));
}

TEST(TraceFile, CopiesThatOverlapGetATrackEach) {
  /// The first copy lasts until the second has begun.
  struct Overlapping : streamexecutor::host::HostPlatformDevice {
    Error copy(void *Stream, const SE_Copy &Copy) override {
      for (++Begun; Begun < 2;)
        std::this_thread::yield();
      return HostPlatformDevice::copy(Stream, Copy);
    }
    std::atomic<int> Begun{0};
  } Backend;
  const TemporaryDirectory Directory;
  ASSERT_OK(startTrace(Directory.getPath("trace.json")));
  runOnThreads(2, [&](unsigned) { upload(Device(&Backend), std::vector{1}); });
  upload(Device(&Backend), std::vector{1});
  ASSERT_OK(stopTrace());

  const std::vector<llvm::json::Object> Spans =
      readSpans(Directory.read("trace.json"));
  ASSERT_EQ(Spans.size(), 3U);
  EXPECT_NE(*Spans[0].getInteger("tid"), *Spans[1].getInteger("tid"));
  EXPECT_EQ(*Spans[0].getInteger("tid"), *Spans[2].getInteger("tid"));
}

TEST(TraceFile, FailuresToWriteAreReported) {
  EXPECT_FAILURE(startTrace("/no/such/trace.json"), InvalidArgument,
                 "/no/such/trace.json");
  EXPECT_FAILURE(stopTrace(), InvalidArgument, "no trace");
  ASSERT_OK(startTrace("/dev/full"));
  EXPECT_FAILURE(stopTrace(), InvalidArgument, "No space");
}

} // namespace
} // namespace streamexecutor::conformance
