//===- ManualDevice.h - A device whose time the test controls ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CORE_MANUALDEVICE_H
#define STREAMEXECUTOR_UNITTESTS_CORE_MANUALDEVICE_H

#include "Conformance/Testing.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <deque>
#include <map>
#include <mutex>

namespace streamexecutor::conformance {

/// Runs nothing, and has no memory. A stream's work counts as done when the
/// test says so, or when the core blocks for it.
class ManualDevice : public streamexecutor::host::HostPlatformDevice {
public:
  struct Lane {
    std::atomic<size_t> Queued{0}, Done{0}, WaitsQueued{0};
    std::atomic<bool> IsDestroyed{false};

    void finish() { Done = Queued.load(); }
  };

  explicit ManualDevice(size_t Capacity = size_t(1) << 30) {
    Properties.TotalMemoryBytes = Capacity;
  }

  /// Streams are numbered from 0 as they are made.
  Lane &getLane(size_t Index) {
    std::lock_guard Lock(Mutex);
    return Lanes[Index];
  }

  Expected<void *> allocate(SE_ObjectKind, size_t Bytes) override {
    std::lock_guard Lock(Mutex);
    if (Bytes > Properties.TotalMemoryBytes - BytesInUse)
      return make_error(ErrorKind::OutOfMemory, "it is full");
    BytesInUse += Bytes;
    auto *Address = reinterpret_cast<void *>(NextAddress);
    NextAddress += llvm::alignTo(Bytes, 256);
    Sizes[Address] = Bytes;
    return Address;
  }
  Expected<void *> createStream() override {
    std::lock_guard Lock(Mutex);
    return &Lanes.emplace_back();
  }
  Expected<void *> createEvent(uint32_t) override {
    if (RefusesEvents)
      return make_error("there are no more events");
    ++EventsMade;
    ++LiveEvents;
    return new Point;
  }
  Expected<void *> borrow(const SE_Native &Native) override {
    return Native.Kind == SE_OBJECT_STREAM ? createStream() : Native.Handle;
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_STREAM) {
      asLane(Handle).IsDestroyed = true;
    } else if (Kind == SE_OBJECT_EVENT) {
      --LiveEvents;
      delete static_cast<Point *>(Handle);
    } else if (Kind == SE_OBJECT_MODULE) {
      HostPlatformDevice::destroy(Kind, Handle);
    } else if (Kind == SE_OBJECT_DEVICE_MEMORY ||
               Kind == SE_OBJECT_HOST_MEMORY) {
      std::lock_guard Lock(Mutex);
      BytesInUse -= Sizes.extract(Handle).mapped();
    }
  }

  Error launch(void *S, const SE_Launch &) override { return queue(S); }
  Error copy(void *S, const SE_Copy &) override { return queue(S); }
  Error fill(void *S, const SE_Fill &) override { return queue(S); }
  Error callback(void *S, const SE_Callback &) override { return queue(S); }
  Error record(void *S, void *Event) override {
    *static_cast<Point *>(Event) = {&asLane(S), asLane(S).Queued};
    return Error::success();
  }
  Error wait(void *S, void *) override {
    ++asLane(S).WaitsQueued;
    return Error::success();
  }
  Error synchronize(void *S) override {
    asLane(S).finish();
    return Error::success();
  }
  Expected<bool> queryEvent(void *Event, bool Block) override {
    const Point &At = *static_cast<Point *>(Event);
    ++Queries;
    if (Block && At.On->Done < At.Position)
      At.On->Done = At.Position;
    return At.On->Done >= At.Position;
  }

  Expected<double> getElapsedMilliseconds(void *, void *) override { return 0; }

  std::atomic<size_t> BytesInUse{0}, EventsMade{0}, LiveEvents{0}, Queries{0};
  std::atomic<bool> RefusesEvents{false};
  /// If set, it is called once, inside the next call that queues work, before
  /// that work is queued.
  std::function<void()> BeforeNextWork;

private:
  struct Point {
    Lane *On = nullptr;
    size_t Position = 0;
  };

  static Lane &asLane(void *Stream) { return *static_cast<Lane *>(Stream); }

  Error queue(void *Stream) {
    if (BeforeNextWork)
      std::exchange(BeforeNextWork, nullptr)();
    ++asLane(Stream).Queued;
    return Error::success();
  }

  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  std::deque<Lane> Lanes;
  std::map<void *, size_t> Sizes;
  uintptr_t NextAddress = uintptr_t(1) << 60;
};

/// The stream S is lane 0 of the device.
class ManualTest : public testing::Test {
protected:
  using Chars = GlobalDeviceMemory<char>;

  static constexpr size_t MiB = 1 << 20;

  Stream makeStream() const { return must(Dev.createStream()); }
  Chars allocate(size_t Bytes) const {
    return must(Dev.allocateDeviceMemory<char>(Bytes));
  }
  template <typename... Ts, typename F> Kernel<Ts...> load(F Body) const {
    return must(Dev.createKernel<Kernel<Ts...>>(
        MultiKernelLoaderSpec().addHostKernel("k", Body)));
  }
  /// A kernel that takes one buffer.
  Kernel<Chars> loadAny() const {
    return load<Chars>([](const HostBlock &, char *) {});
  }

  ManualDevice Backend;
  const Device Dev{&Backend};
  Stream S = makeStream();
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CORE_MANUALDEVICE_H
