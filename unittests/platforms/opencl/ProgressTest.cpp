//===- ProgressTest.cpp - Polling a queue through markers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareStream.h"
#include "platforms/opencl/Fixture.h"
#include "platforms/opencl/OpenCLDevice.h"

namespace streamexecutor::conformance {
namespace {

class OpenCLProgress : public OpenCLTest {
protected:
  std::unique_ptr<PlatformDevice> openBackend() const {
    return must(opencl::openInContext(Context, Id, 0));
  }

  static size_t countMarkers(const std::function<void()> &Body) {
    using Marker = Intercept<&opencl::LoaderAPI::clEnqueueMarkerWithWaitList>;
    size_t Count = 0;
    const Marker Spy([&](auto... Arguments) {
      ++Count;
      return Marker::Real(Arguments...);
    });
    Body();
    return Count;
  }
};

TEST_F(OpenCLProgress, ALoopOfPollsQueuesOneMarker) {
  const auto Backend = openBackend();
  BareStream S(*Backend, /*Priority=*/-1);
  S.hold();
  EXPECT_EQ(countMarkers([&] {
              for (int I = 0; I < 100; ++I)
                EXPECT_FALSE(must(S.query()));
              S.release();
              S.pollUntilDone();
              EXPECT_TRUE(must(S.query()));
            }),
            1U);
}

TEST_F(OpenCLProgress, WorkThatWasWaitedForNeedsNoMarker) {
  const auto Backend = openBackend();
  auto Nothing = [] {};
  BareStream S(*Backend);
  auto ExpectDone = [&] { EXPECT_TRUE(must(S.query())); };
  EXPECT_EQ(countMarkers(ExpectDone), 0U);

  S.call(Nothing);
  ASSERT_OK(S.synchronize());
  EXPECT_EQ(countMarkers(ExpectDone), 0U);

  void *Recorded = must(Backend->createEvent(0));
  S.call(Nothing);
  EXPECT_OK(Backend->record(S.get(), Recorded));
  EXPECT_OK(Backend->queryEvent(Recorded, /*Block=*/true));
  EXPECT_EQ(countMarkers(ExpectDone), 0U);
  Backend->destroy(SE_OBJECT_EVENT, Recorded);

  S.hold();
  EXPECT_FALSE(must(S.query()));
}

TEST_F(OpenCLProgress, TheProgramsOwnCommandsAreSeen) {
  const auto Backend = openBackend();
  BareStream Lent(*Backend);
  const auto Raw = static_cast<cl_command_queue>(Lent.lend());
  BareStream Borrowed(*Backend, BareStream::describe(Raw));
  for (BareStream *S : {&Lent, &Borrowed}) {
    S->pollUntilDone();
    opencl::OwnedEvent Opened;
    must(Opened.create(opencl::CL.clCreateUserEvent, Context));
    cl_event Awaited = Opened.get();
    must(opencl::CL.clEnqueueBarrierWithWaitList(Raw, 1, &Awaited, nullptr));
    EXPECT_EQ(countMarkers([&] {
                for (int I = 0; I < 100; ++I)
                  EXPECT_FALSE(must(S->query()));
              }),
              1U);
    must(opencl::CL.clSetUserEventStatus(Awaited, CL_COMPLETE));
    S->pollUntilDone();
  }
}

} // namespace
} // namespace streamexecutor::conformance
