//===- SliceTest.cpp - Slices, as OpenCL's sub-buffers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Fixture.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace streamexecutor::conformance {
namespace {

class OpenCLSlices : public OpenCLTest {
protected:
  void SetUp() override {
    OpenCLTest::SetUp();
    if (!Dev)
      return;
    Unit = Alignment / sizeof(uint32_t);
    S = must(Dev->createStream());
    Data = upload(*Dev, makeSequence<uint32_t>(4 * Unit));
    Mix = must(Dev->createKernel<Blend>(getSpec("blend")));
  }

  GlobalDeviceMemorySlice<uint32_t> units(size_t First, size_t Count) const {
    return Data.asSlice().slice(First * Unit, Count * Unit);
  }

  /// The first unit and the number of units of a sub-buffer of Data.
  using Span = std::pair<size_t, size_t>;
  Span getSpan(cl_mem Object) const {
    cl_mem Parent = nullptr;
    size_t Origin = 0, Bytes = 0;
    must(opencl::CL.clGetMemObjectInfo.get(Parent, Object,
                                           CL_MEM_ASSOCIATED_MEMOBJECT));
    must(opencl::CL.clGetMemObjectInfo.get(Origin, Object, CL_MEM_OFFSET));
    must(opencl::CL.clGetMemObjectInfo.get(Bytes, Object, CL_MEM_SIZE));
    EXPECT_EQ(Parent ? Parent : Object, must(opencl::getNative(Data)));
    return {Origin / Alignment, Bytes / Alignment};
  }

  /// The objects that the driver is given for a launch on two ranges.
  template <typename T, typename U>
  std::vector<cl_mem> launchOn(const T &To, const U &From) {
    std::vector<cl_mem> Objects;
    using SetArgument = Intercept<&opencl::LoaderAPI::clSetKernelArg>;
    const SetArgument Spy(
        [&](cl_kernel K, cl_uint I, size_t Bytes, const void *Value) {
          if (I < 2)
            Objects.push_back(*static_cast<const cl_mem *>(Value));
          return SetArgument::Real(K, I, Bytes, Value);
        });
    must(S.thenLaunch(1, 1, *Mix, To, From, 1).blockHostUntilDone());
    return Objects;
  }

  /// The elements in one unit of the device's alignment.
  size_t Unit = 0;
  Stream S;
  Global<uint32_t> Data;
  std::optional<Blend> Mix;
};

TEST_F(OpenCLSlices, DisjointArgumentsAreDisjointSubBuffers) {
  if (getPoCLVersion() >= 7)
    GTEST_SKIP() << "sub-buffers are avoided with this driver";
  const std::vector<cl_mem> Objects = launchOn(units(0, 1), units(1, 3));
  EXPECT_EQ(getSpan(Objects.at(0)), Span(0, 1));
  EXPECT_EQ(getSpan(Objects.at(1)), Span(1, 3));
  EXPECT_EQ(download(*Dev, Data)[0], Unit);
}

TEST_F(OpenCLSlices, ArgumentsWithOneStartAreOneObject) {
  std::vector<cl_mem> Objects = launchOn(units(1, 1), units(1, 2));
  EXPECT_EQ(Objects.at(0), Objects.at(1));
  EXPECT_EQ(getSpan(Objects[0]), Span(1, 2));
  Objects = launchOn(units(0, 1), Data);
  EXPECT_EQ(Objects, std::vector<cl_mem>(2, must(opencl::getNative(Data))));
}

TEST_F(OpenCLSlices, ABufferAndItsSliceAreNotRefused) {
  launchOn(Data, units(2, 1));
  EXPECT_EQ(download(*Dev, Data)[0], 2 * Unit);
}

TEST_F(OpenCLSlices, FillsAndCopiesNameOnlyTheirOwnUnits) {
  if (getPoCLVersion() >= 7)
    GTEST_SKIP() << "sub-buffers are avoided with this driver";
  std::vector<Span> Named;
  using Fill = Intercept<&opencl::LoaderAPI::clEnqueueFillBuffer>;
  using Copy = Intercept<&opencl::LoaderAPI::clEnqueueCopyBuffer>;
  using Read = Intercept<&opencl::LoaderAPI::clEnqueueReadBuffer>;
  const Fill FillSpy([&](cl_command_queue Q, cl_mem To, auto... Rest) {
    Named.push_back(getSpan(To));
    return Fill::Real(Q, To, Rest...);
  });
  const Copy CopySpy(
      [&](cl_command_queue Q, cl_mem From, cl_mem To, auto... Rest) {
        Named.insert(Named.end(), {getSpan(From), getSpan(To)});
        EXPECT_EQ(From == To, getSpan(From) == getSpan(To));
        return Copy::Real(Q, From, To, Rest...);
      });
  const Read ReadSpy([&](cl_command_queue Q, cl_mem From, auto... Rest) {
    Named.push_back(getSpan(From));
    return Read::Real(Q, From, Rest...);
  });
  auto Pair = [&](size_t First) { return Data.asSlice().slice(First, 2); };
  ASSERT_OK(S.thenFill(Pair(Unit + 1), 7)
                .thenCopyD2D(Pair(Unit + 1), Pair(3 * Unit - 1))
                .thenCopyD2D(Pair(3 * Unit - 1), Pair(3 * Unit + 1))
                .blockHostUntilDone());
  EXPECT_EQ(download(*Dev, Pair(3 * Unit + 1)), std::vector<uint32_t>(2, 7));
  EXPECT_EQ(Named, (std::vector<Span>{
                       {1, 1}, {1, 1}, {2, 2}, {2, 2}, {2, 2}, {3, 1}}));
}

TEST_F(OpenCLSlices, StreamsWriteDisjointSlicesAtOnce) {
  runOnThreads(4, [&](unsigned I) {
    Stream Own = must(Dev->createStream());
    for (uint32_t Round = 0; Round < 50; ++Round)
      Own.thenFill(units(I, 1), I + Round)
          .thenLaunch(1, 1, *Mix, units(I, 1), units(I, 1), 1);
    EXPECT_OK(Own.blockHostUntilDone());
  });
  std::vector<uint32_t> Wanted;
  for (uint32_t I = 0; I < 4; ++I) {
    Wanted.push_back(6 * (I + 49));
    Wanted.insert(Wanted.end(), Unit - 1, I + 49);
  }
  EXPECT_EQ(download(*Dev, Data), Wanted);
}

TEST_F(OpenCLSlices, ABorrowedSubBufferCanBeSliced) {
  const opencl::OwnedBuffer Parent = createBuffer(4 * Alignment),
                            Part = createSubBuffer(Parent,
                                                   {Alignment, 3 * Alignment});
  const auto Whole =
      must(opencl::borrowMemory<uint32_t>(*Dev, Parent.get(), 4 * Unit));
  const auto Inner =
      must(opencl::borrowMemory<uint32_t>(*Dev, Part.get(), 3 * Unit));
  // Dropping a second handle to the object leaves the first one usable.
  must(opencl::borrowMemory<uint32_t>(*Dev, Part.get(), 1));
  EXPECT_EQ(must(opencl::getNative(Inner)), Part.get());
  ASSERT_OK(S.thenFill(Whole, 1)
                .thenFill(Inner.asSlice().slice(2 * Unit), 2)
                .thenLaunch(1, 1, *Mix, Inner.asSlice().slice(Unit, Unit),
                            Inner.asSlice().slice(2 * Unit), 1)
                .blockHostUntilDone());
  std::vector<uint32_t> Wanted(3 * Unit, 1);
  Wanted.resize(4 * Unit, 2);
  Wanted[2 * Unit] = 7;
  EXPECT_EQ(download(*Dev, Whole), Wanted);
}

} // namespace
} // namespace streamexecutor::conformance
