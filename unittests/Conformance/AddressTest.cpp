//===- AddressTest.cpp - Memory and launches by address -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include <random>

namespace streamexecutor::conformance {
namespace {

class AddressFixture : public RunningTest {
protected:
  uint32_t *allocateWords(size_t Count) {
    return static_cast<uint32_t *>(must(S.allocateBytes(4 * Count)));
  }

  uint32_t *put(const Words &Values) {
    uint32_t *Address = allocateWords(Values.size());
    must(S.thenCopyH2D(Values, DevicePointer(Address, Values.size()))
             .blockHostUntilDone());
    return Address;
  }

  Words get(const uint32_t *Address, size_t Count) const {
    return download(DevicePointer(const_cast<uint32_t *>(Address), Count));
  }

  /// Memory of the platform that the runtime knows nothing of.
  std::shared_ptr<uint32_t> makeForeign(size_t Count) const {
    PlatformDevice &Backend = Dev->getPlatformDevice();
    return {static_cast<uint32_t *>(
                must(Backend.allocate(SE_OBJECT_DEVICE_MEMORY, 4 * Count))),
            [&Backend](void *Address) {
              Backend.destroy(SE_OBJECT_DEVICE_MEMORY, Address);
            }};
  }

  static Stream &blend(Stream &On, const KernelBase &K, void *To, void *From,
                       uint32_t Count) {
    return On.thenLaunchParameters(LaunchConfig(Count, 1), K,
                                   {&To, &From, &Count});
  }
};

SE_CONFORMANCE_SUITE(Address, AddressFixture);

TEST_P(Address, AllocatesFillsLaunchesAndFrees) {
  uint32_t *To = allocateWords(8), *From = put(makeSequence<uint32_t>(8));
  const uint32_t Pattern[] = {1, 2};
  ASSERT_OK(se_memfill(toC(S), To, Pattern, sizeof(Pattern), 4));
  ASSERT_OK(blend(S, load<DynamicKernel>("blend"), To, From, 4));
  EXPECT_OK(S.deallocate(From));
  EXPECT_EQ(get(To, 8), (Words{5, 11, 7, 13, 1, 2, 1, 2}));
  EXPECT_OK(S.deallocate(To));
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
  EXPECT_EQ(must(S.allocateBytes(0)), nullptr);
  EXPECT_OK(S.deallocate(nullptr));
}

TEST_P(Address, CopiesFindTheirDirection) {
  SKIP_UNLESS(isOfABI12() || !Dev->supports(Capability::FlatAddresses) ||
              (getProperties().Capabilities & SE_CAPABILITY_HOST_ADDRESSABLE));
  const Words In = makeSequence<uint32_t>(64);
  Words Middle(64), Out(64);
  auto Pinned = must(Dev->allocateHostMemory<uint32_t>(64));
  uint32_t *First = allocateWords(64), *Second = allocateWords(80);
  S.thenCopyBytes(First, In.data(), 256)
      .thenCopyBytes(Second + 16, First, 256)
      .thenCopyBytes(Pinned.getPointer(), Second + 16, 256)
      .thenCopyBytes(Middle.data(), Pinned.getPointer(), 256)
      .thenCopyBytes(Out.data(), Middle.data(), 256);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Out, In);

  EXPECT_FAILURE(S.thenCopyBytes(First + 1, In.data(), 256), InvalidArgument,
                 "thenCopyBytes", "256", "destination has 252");
  EXPECT_FAILURE(S.thenCopyBytes(Second + 1, Second, 8), InvalidArgument,
                 "overlaps");
  EXPECT_FAILURE(S.thenCopyBytes(First, nullptr, 4), InvalidArgument, "null");
  EXPECT_OK(S.thenCopyBytes(nullptr, nullptr, 0));
  EXPECT_OK(S.thenCopyBytes(First + 64, In.data(), 0));
  EXPECT_OK(S.deallocate(First));
  EXPECT_OK(S.deallocate(Second));
}

TEST_P(Address, FreeingWaitsForAnotherStreamsUse) {
  const auto K = load<DynamicKernel>("blend");
  const auto Out = upload(Words(64, 0));
  uint32_t *In = put(Words(64, 7));
  Stream Other = makeStream();
  Gate Closed(Other);
  blend(Other, K, Out.getAddress(), In, 64);
  ASSERT_OK(S.deallocate(In));
  const auto Next = must(S.allocate<uint32_t>(64));

  ASSERT_OK(S.thenFill(Next, 99).blockHostUntilDone());
  Closed.open();
  EXPECT_EQ(download(Out), Words(64, 7));
}

TEST_P(Address, WrongFreesAreNamed) {
  uint32_t *Live = allocateWords(64), OnStack = 0;
  const auto Typed = allocate<uint32_t>(1);
  EXPECT_FAILURE(S.deallocate(Live + 1), InvalidArgument, "4 bytes past");
  EXPECT_FAILURE(S.deallocate(&OnStack), InvalidArgument, "not the runtime's");
  EXPECT_FAILURE(S.deallocate(Typed.getAddress()), InvalidArgument,
                 "not allocated by address");
  EXPECT_FAILURE(must(getOtherDevice().createStream()).deallocate(Live),
                 DeviceMismatch, "the memory belongs to");
  EXPECT_OK(S.deallocate(Live));
  EXPECT_FAILURE(S.deallocate(Live), InvalidArgument, "freed already");
}

TEST_P(Address, LaunchesAreChecked) {
  const auto K = load<Blend>("blend");
  const auto Mine = allocate<uint32_t>(1);
  const auto Theirs = must(getOtherDevice().allocateDeviceMemory<uint32_t>(2));
  void *Address = Mine.getAddress();
  uint32_t Count = 1;
  const LaunchConfig One(1, 1);
  EXPECT_FAILURE(S.thenLaunchParameters(One, K, {&Address, &Address}),
                 InvalidArgument, "thenLaunchParameters of 'blend'",
                 "2 parameters", "has 3");
  EXPECT_FAILURE(S.thenLaunchParameters(One, K, {&Address, nullptr, &Count}),
                 InvalidArgument, "parameter 1 is null");
  EXPECT_FAILURE(S.thenLaunchParameters(LaunchConfig(1 << 20, 1), K,
                                        {&Address, &Address, &Count}),
                 InvalidArgument, "exceeds");
  EXPECT_FAILURE(blend(S, K, Address, Theirs.getAddress() + 1, 1),
                 DeviceMismatch, "argument 1");
  EXPECT_FAILURE(
      S.thenLaunch(1, 1, K, Mine, DevicePointer(Theirs.getAddress()), 1),
      DeviceMismatch, "argument 1");
}

TEST_P(Address, SharedBytesReachTheKernel) {
  const auto K = load<DynamicKernel>("swapLast");
  const auto In = upload<int>({1, 2, 3, 4}), Out = allocate<int>(4);
  void *From = In.getAddress(), *To = Out.getAddress();
  size_t Bytes = 16;
  SKIP_UNLESS(takes(SE_IMAGE_PTX) || takes(SE_IMAGE_OPENCL_C));
  if (takes(SE_IMAGE_PTX)) {
    ASSERT_OK(
        S.thenLaunchParameters(LaunchConfig(4, 1), K, {&From, &To}, Bytes));
  } else {
    EXPECT_FAILURE(S.thenLaunchParameters(LaunchConfig(4, 1), K,
                                          {&From, &To, &Bytes}, Bytes),
                   InvalidArgument, "as a parameter");
    ASSERT_OK(
        S.thenLaunchParameters(LaunchConfig(4, 1), K, {&From, &To, &Bytes}));
  }
  EXPECT_EQ(download(Out), (std::vector{2, 1, 4, 3}));
}

TEST_P(Address, ForeignPointersPassThrough) {
  const auto K = load<Blend>("blend");
  const auto Ours = upload(Words{1, 2, 3, 4});
  if (!Dev->supports(Capability::FlatAddresses)) {
    uint32_t Word = 0;
    EXPECT_FAILURE(S.thenLaunch(1, 1, K, DevicePointer(&Word), Ours, 1),
                   Unsupported, "foreign address");
    EXPECT_FAILURE(Dev->borrowMemory(&Word, 1), Unsupported,
                   "no flat addresses");
    return;
  }
  const auto Memory = makeForeign(4);
  const DevicePointer Foreign(Memory.get(), 4);
  S.thenFill(Foreign, 1).thenLaunch(4, 1, K, Foreign, Ours, 4);
  blend(S, K, Memory.get() + 2, Ours.getAddress(), 2);
  Words Out(4);
  ASSERT_OK(S.thenCopyD2H(Foreign, Out).blockHostUntilDone());
  EXPECT_EQ(Out, (Words{6, 7, 41, 47}));
  EXPECT_FAILURE(S.thenFill(DevicePointer(Memory.get()), 1), InvalidArgument,
                 "needs a count");

  SKIP_UNLESS(isOfABI12());
  S.thenCopyBytes(Ours.getAddress(), Memory.get(), 16);
  EXPECT_EQ(download(Ours), Out);
  bool IsReleased = false;
  {
    const auto Borrowed =
        must(Dev->borrowMemory(Memory.get(), 4, [&] { IsReleased = true; }));
    EXPECT_EQ(Borrowed.getAddress(), Memory.get());
    S.thenFill(Borrowed, 9);
    EXPECT_EQ(download(Borrowed), Words(4, 9));
  }
  EXPECT_TRUE(IsReleased);
}

TEST_P(Address, ABufferMayBeNull) {
  const auto K = load<Blend>("blend");
  const auto Data = upload(Words{3});
  S.thenLaunch(1, 1, K, Data, nullptr, 0);
  uint32_t Zero = 0;
  void *Null = nullptr;
  S.thenLaunchParameters(LaunchConfig(1, 1), K, {&Null, &Null, &Zero});
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(download(Data), Words{3});
}

TEST_P(Address, SlicesAndViews) {
  const auto Data = upload(Words{0x04030201, 2, 3, 4});
  EXPECT_EQ(Data.asSlice().slice(3).getAddress(), Data.getAddress() + 3);
  EXPECT_EQ(Data.asSlice().slice(5).getAddress(), nullptr);
  EXPECT_EQ(get(Data.getAddress() + 1, 2), (Words{2, 3}));
  EXPECT_FAILURE(S.thenFill(DevicePointer(Data.getAddress() + 1, 4), 0),
                 InvalidArgument, "ends after 12");

  const auto Bytes = must(Data.viewAs<uint8_t>());
  EXPECT_EQ(download(Bytes.slice(1, 2)), (std::vector<uint8_t>{2, 3}));
  S.thenFill(must(Data.asSlice().slice(2).viewAs<uint64_t>()), 7);
  EXPECT_EQ(download(Data), (Words{0x04030201, 2, 7, 0}));
  EXPECT_FAILURE(Bytes.slice(0, 6).viewAs<uint32_t>(), InvalidArgument,
                 "viewAs", "6 bytes", "4-byte");
  EXPECT_FAILURE(Bytes.slice(2, 4).viewAs<uint32_t>(), InvalidArgument,
                 "2 bytes past a multiple of 4");
  EXPECT_FAILURE(Bytes.slice(17).viewAs<char>(), InvalidArgument,
                 "out of range");
}

TEST_P(Address, KernelsTakePinnedMemory) {
  const auto K = load<Blend>("blend");
  auto Allocated = must(Dev->allocateHostMemory<uint32_t>(2));
  Words Own = {10, 20};
  auto Registered = must(Dev->registerHostMemory<uint32_t>(Own));
  std::fill_n(Allocated.getPointer(), 2, 1);
  if (!Dev->supports(Capability::PinnedArguments)) {
    const auto Data = allocate<uint32_t>(2);
    S.thenCopyH2D(Allocated, Data);
    EXPECT_FAILURE(S.thenLaunch(2, 1, K, Data, Allocated, 2), Unsupported,
                   "argument 1 is pinned");
    EXPECT_FAILURE(blend(S, K, Data.getAddress(), Allocated.getPointer(), 2),
                   Unsupported, "argument 1 is pinned");
    return;
  }
  S.thenLaunch(2, 1, K, Registered, Allocated, 2);
  ASSERT_OK(
      blend(S, K, Allocated.getPointer(), Own.data(), 2).blockHostUntilDone());
  EXPECT_EQ(Own, (Words{51, 101}));
  EXPECT_EQ(Allocated.getPointer()[1], 106U);

  const auto Stale = Registered.asSlice();
  S.thenLaunch(2, 1, K, Allocated, Stale, 2);
  Registered = {};
  EXPECT_FAILURE(S.thenLaunch(2, 1, K, Allocated, Stale, 2), InvalidArgument,
                 "has been destroyed");
}

TEST_P(Address, ManagedMemoryIsSharedWithTheHost) {
  if (!Dev->supports(Capability::ManagedMemory)) {
    EXPECT_FAILURE(Dev->allocateManagedMemory<int>(1), Unsupported,
                   "no managed memory");
    return;
  }
  const auto Data = must(Dev->allocateManagedMemory<uint32_t>(64));
  std::fill_n(Data.getAddress(), 64, 2);
  ASSERT_OK(S.thenLaunch(64, 1, load<Step>("step"), Data, 64, 1)
                .blockHostUntilDone());
  EXPECT_EQ(Words(Data.getAddress(), Data.getAddress() + 64), Words(64, 7));
  EXPECT_EQ(download(Data), Words(64, 7));
}

TEST_P(Address, ReplaysFollowChangedAddresses) {
  const auto K = load<DynamicKernel>("blend");
  const Global<uint32_t> Targets[] = {upload(Words{1}), upload(Words{2})};
  Graph G;
  for (uint32_t Round = 0; Round < 4; ++Round)
    S.thenReplay(G, [&](Stream &Body) {
      void *Scratch = must(Body.allocateBytes(4));
      EXPECT_OK(se_memfill(toC(Body), Scratch, &Round, 4, 1));
      blend(Body, K, Targets[Round % 2].getAddress(), Scratch, 1);
      EXPECT_OK(Body.deallocate(Scratch));
    });
  ASSERT_OK(S.thenReplay(G).blockHostUntilDone());
  EXPECT_EQ(download(Targets[0]), Words{(1 * 5 + 0) * 5 + 2});
  EXPECT_EQ(download(Targets[1]), Words{((2 * 5 + 1) * 5 + 3) * 5 + 3});
}

// Each thread frees at once what its launches are still using, so memory that
// came back too early would show as a wrong sum.
TEST_P(Address, ThreadsAllocateLaunchAndFree) {
  const auto K = load<DynamicKernel>("blend");
  runOnThreads(3, [&](unsigned Seed) {
    std::mt19937 Random(Seed);
    Stream Worker = makeStream();
    const auto Sum = upload(Words(32, 0));
    uint32_t Expected = 0;
    for (int I = 0; I < 100; ++I) {
      const uint32_t Value = Random();
      void *In = must(S.allocateBytes(128 << Random() % 6));
      EXPECT_OK(se_memfill(toC(Worker), In, &Value, 4, 32));
      blend(Worker, K, Sum.getAddress(), In, 32);
      EXPECT_OK(S.deallocate(In));
      Expected = Expected * 5 + Value;
    }
    EXPECT_OK(Worker.blockHostUntilDone());
    EXPECT_EQ(download(Sum), Words(32, Expected));
  });
}

/// Hands out one block of the platform's, as a framework's pool would.
struct OneBlockPool final : DeviceAllocator {
  void *allocate(size_t Bytes) override {
    return Bytes > 1024 || IsTaken.exchange(true)
               ? nullptr
               : reinterpret_cast<char *>(Block.get()) + Skew;
  }
  void deallocate(void *, size_t) override { IsTaken = false; }

  std::shared_ptr<uint32_t> Block;
  std::atomic<bool> IsTaken{false};
  size_t Skew = 0;
};

TEST_P(Address, BuffersComeFromTheHostsAllocator) {
  const auto Pool = std::make_shared<OneBlockPool>();
  if (!Dev->supports(Capability::FlatAddresses)) {
    EXPECT_FAILURE(Dev->setAllocator(Pool), Unsupported, "no flat addresses");
    return;
  }
  SKIP_UNLESS(isOfABI12());
  Pool->Block = makeForeign(512);
  const auto Out = allocate<uint32_t>(256);
  ASSERT_OK(Dev->setAllocator(Pool));
  {
    Gate Closed(S);
    const auto Data = allocate<uint32_t>(256);
    EXPECT_EQ(Data.getAddress(), Pool->Block.get());
    S.thenFill(Data, 5).thenCopyD2D(Data, Out);
  }
  // This waits for the block, which the work still uses.
  EXPECT_EQ(must(S.allocate<uint32_t>(256)).getAddress(), Pool->Block.get());
  EXPECT_EQ(download(Out), Words(256, 5));
  S.trimCache();
  EXPECT_FAILURE(Dev->allocateDeviceMemory<char>(2048), OutOfMemory,
                 "the allocator");
  EXPECT_OK(S.blockHostUntilDone());
  Pool->Skew = 4;
  EXPECT_FAILURE(Dev->allocateDeviceMemory<char>(1), InvalidArgument,
                 "aligned");
  EXPECT_FALSE(Pool->IsTaken);

  EXPECT_OK(Dev->setAllocator(nullptr));
  EXPECT_EQ(Pool.use_count(), 1);
  EXPECT_OK(Dev->allocateDeviceMemory<char>(2048));
}

} // namespace
} // namespace streamexecutor::conformance
