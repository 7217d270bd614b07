//===- Memory.cpp - Buffers, slices, copies and fills ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"
#include "streamexecutor/CopyShape.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/HostMemory.h"
#include "streamexecutor/Stream.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <array>
#include <numeric>

static void checkSlices(const se::Device &Dev, se::Stream &S) {
  se::GlobalDeviceMemory<int> Memory = upload(Dev, Ints{0, 1, 2, 3, 4, 5});
  check(Memory.getElementCount() == 6 &&
        Memory.getByteCount() == 6 * sizeof(int));
  check(Memory.getHandle() && *Memory.getHandleAddress() == Memory.getHandle());

  se::GlobalDeviceMemorySlice<int> Slice;
  Slice = Memory.asSlice().slice(1).drop_back(1);
  const se::GlobalDeviceMemorySlice<const int> Whole = Memory,
                                               Middle(Memory, 2, 2);
  check(Slice.getElementOffset() == 1 &&
        Slice.slice(2, 1).getElementOffset() == 3);
  check(
      fails(S.thenFill(Slice.slice(3, 2), 0), se::ErrorKind::InvalidArgument));

  // Slices keep their buffer alive.
  Memory = {};
  check(download(Dev, Slice) == Ints{1, 2, 3, 4} &&
        download(Dev, Middle) == Ints{2, 3});
  finish(S.thenFill(Slice.slice(1, 2), -1));
  check(download(Dev, Whole) == Ints{0, 1, -1, -1, 4, 5});

  const auto Empty = se::getOrDie(Dev.allocateDeviceMemory<int>(0));
  check(!Empty.getHandle() && download(Dev, Empty).empty());
  finish(S.thenFill(Empty, 1));
}

static void checkFills(const se::Device &Dev, se::Stream &S) {
  using Triple = std::array<int, 3>;
  const auto Bytes = se::getOrDie(Dev.allocateDeviceMemory<char>(3));
  const auto Reals = se::getOrDie(Dev.allocateDeviceMemory<double>(3));
  const auto Triples = se::getOrDie(Dev.allocateDeviceMemory<Triple>(3));
  finish(
      S.thenFill(Bytes, 'x').thenFill(Reals, 0.1).thenFill(Triples, {1, 2, 3}));
  check(download(Dev, Bytes)[2] == 'x' && download(Dev, Reals)[2] == 0.1);
  check(download(Dev, Triples)[2] == Triple{1, 2, 3});
}

static void checkOrdinaryMemory(const se::Device &Dev, se::Stream &S) {
  const auto A = se::getOrDie(Dev.allocateDeviceMemory<int>(3));
  const auto B = se::getOrDie(Dev.allocateDeviceMemory<int>(3));
  const Ints Vector = {1, 2, 3};
  const int Plain[] = {4, 5, 6};
  std::array<int, 3> Array = {};
  Ints Viewed(3), Pointed(3);
  finish(S.thenCopyH2D(Vector, A)
             .thenCopyD2D(A, B)
             .thenCopyD2H(B, Array)
             .thenCopyH2D(Plain, A)
             .thenCopyD2D(A, B, 1)
             .thenCopyD2H(B, llvm::MutableArrayRef<int>(Viewed))
             .thenCopyH2D(llvm::ArrayRef<int>(Vector), B)
             .thenCopyH2D(&Plain[1], B, 2)
             .thenCopyD2H(B, Pointed.data(), 3));
  check(Array == std::array<int, 3>{1, 2, 3} && Viewed == Ints{4, 2, 3} &&
        Pointed == Ints{5, 6, 3});
  check(fails(S.thenCopyH2D(Vector, A.asSlice().slice(1)),
              se::ErrorKind::InvalidArgument));

  se::dieIfError(Dev.synchronousCopyH2D({7, 8, 9}, A));
  se::dieIfError(
      Dev.synchronousCopyD2D(se::GlobalDeviceMemorySlice<const int>(A), B));
  se::dieIfError(Dev.synchronousCopyH2D(Ints{1, 2}, A, 2));
  se::dieIfError(Dev.synchronousCopyD2D(A, B, 1));
  se::dieIfError(Dev.synchronousCopyD2H(B, Pointed.data(), 2));
  check(Pointed == Ints{1, 8, 3});

  // A platform may stage a copy of this size.
  Ints Large(size_t{2} << 20);
  std::iota(Large.begin(), Large.end(), 0);
  check(download(Dev, upload(Dev, Large)) == Large);
}

static void checkPinnedMemory(const se::Device &Dev, se::Stream &S) {
  Ints Own = {1, 2, 3, 4};
  const auto Memory = se::getOrDie(Dev.allocateDeviceMemory<int>(4));
  se::RegisteredHostMemory<int> Pinned;
  Pinned = se::getOrDie(Dev.allocateHostMemory<int>(4));
  {
    const auto Registered = se::getOrDie(Dev.registerHostMemory<int>(Own));
    check(Registered.getPointer() == Own.data() &&
          Registered.getElementCount() == 4);
    const se::RegisteredHostMemorySlice<int> Tail =
        Registered.asSlice().slice(2);
    const se::MutableRegisteredHostMemorySlice<int> Inner =
        Pinned.asSlice().slice(1).drop_back(1);
    check(Tail.getPointer() == &Own[2] && Tail.getElementOffset() == 2);
    check(Inner.getPointer() == Pinned.getPointer() + 1 &&
          Inner.getByteCount() == 2 * sizeof(int));
    finish(S.thenCopyH2D(Registered, Memory)
               .thenCopyD2H(Memory, Pinned)
               .thenCopyH2D(Tail, Memory, 2)
               .thenCopyD2H(Memory, Inner, 2));
  }
  check(Ints(Pinned.getPointer(), Pinned.getPointer() + 4) == Ints{1, 3, 4, 4});

  // Dropping a registration waits for its copies.
  se::dieIfError(Dev.synchronousCopyH2D(Pinned, Memory));
  {
    auto Registered =
        se::getOrDie(Dev.registerHostMemory(llvm::MutableArrayRef<int>(Own)));
    S.thenCopyD2H(Memory, Registered);
  }
  check(Own == Ints{1, 3, 4, 4});
  se::dieIfError(Dev.synchronousCopyD2H(Memory.asSlice().slice(3),
                                        Pinned.asSlice().slice(0, 1)));
  check(*Pinned.getPointer() == 4);
}

static void checkStridedCopies(const se::Device &Dev, se::Stream &S) {
  Ints Cube(27), Corner(4);
  std::iota(Cube.begin(), Cube.end(), 0);
  const auto Box = upload(Dev, Ints(8)), Column = upload(Dev, Ints(4));
  const se::CopyExtent Extent = {2, 2, 2};
  const se::CopyLayout OfCube = {3, 3}, OfBox = {2, 2};
  const se::CopyShape Shape(Extent, OfCube, OfBox);
  check(Shape.Extent.Width * Shape.Extent.Height * Shape.Extent.Depth == 8);
  check(Shape.Source.ElementsPerRow == 3 &&
        Shape.Destination.RowsPerPlane == 2);
  finish(S.thenCopyH2D(Cube, Box, Shape)
             .thenCopyD2D(Box.asSlice().slice(1), Column,
                          se::CopyShape({1, 4}, {2}, {1})));
  check(download(Dev, Box) == Ints{0, 1, 3, 4, 9, 10, 12, 13});
  se::dieIfError(
      Dev.synchronousCopyD2H(Column, Corner, se::CopyShape({1, 2}, {2}, {3})));
  check(Corner == Ints{1, 0, 0, 10});
}

static void checkCache(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  {
    const se::GlobalDeviceMemory<int> Memory =
        se::getOrDie(S.allocate<int>(1000));
    S.thenFill(Memory, 3);
    check(download(Dev, Memory) == Ints(1000, 3));
    const se::MemoryCacheStatistics Now = S.getCacheStatistics();
    check(Now.BytesInUse >= Memory.getByteCount() &&
          Now.BytesHeld >= Now.BytesInUse);
    check(Now.PeakBytesInUse >= Now.BytesInUse &&
          Now.PeakBytesHeld >= Now.BytesHeld);
    check(Now.Allocations >= 1 && Now.PlatformAllocations >= 1);
  }
  finish(S);
  S.trimCache(1024);
  check(S.getCacheStatistics().BytesHeld <= 1024);
  S.trimCache();
  check(S.getCacheStatistics().BytesHeld == 0);

  // The limit never fails an allocation.
  S.setCacheLimit(0);
  finish(S.thenFill(se::getOrDie(S.allocate<int>(1000)), 4));
}

static void checkPeers(const se::Device &Dev, se::Stream &S) {
  static auto *const Backend = new se::host::HostPlatformDevice;
  const se::Device Other(Backend);
  const auto Here = upload(Dev, Ints{1, 2, 3}),
             There = upload(Other, Ints{4, 5, 6});
  check(fails(S.thenFill(There, 0), se::ErrorKind::DeviceMismatch));
  finish(S.thenCopyPeer(Here, There, 1).thenCopyPeer(There, Here));
  check(download(Dev, Here) == Ints{1, 5, 6});
}

void checkMemory(const se::Device &Dev) {
  se::Stream S;
  S = se::getOrDie(Dev.createStream());
  checkSlices(Dev, S);
  checkFills(Dev, S);
  checkOrdinaryMemory(Dev, S);
  checkPinnedMemory(Dev, S);
  checkStridedCopies(Dev, S);
  checkCache(Dev);
  checkPeers(Dev, S);
}
