//===- Streams.cpp - Streams, and their reuse -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Streams.h"
#include "Devices.h"
#include "Errors.h"
#include "Wrappers.h"

#include <map>
#include <mutex>
#include <vector>

namespace streamexecutor::mgpu {

/// MLIR makes a stream for each synchronous launch, so idle ones are kept. A
/// busy one is not, since its next owner would wait for unrelated work.
class StreamPool {
public:
  /// Never destroyed, since a program's destructors may launch.
  static StreamPool &get() {
    static auto *Pool = new StreamPool;
    return *Pool;
  }

  se_error *take(se_device *Device, Stream *&Out) {
    std::unique_lock Lock(Mutex);
    if (std::vector<Stream *> &Kept = Idle[Device]; !Kept.empty()) {
      Out = Kept.back();
      Kept.pop_back();
    } else {
      Lock.unlock();
      se_stream *Handle = nullptr;
      SE_TRY(se_stream_create(Device, &Handle));
      Lock.lock();
      if (Empty.empty())
        Empty.push_back(new Stream);
      Out = Empty.back();
      Empty.pop_back();
      Out->Device = Device;
      Out->Handle = Handle;
      Out->MayBeBusy = false;
    }
    Out->Kind = Token::IsStream;
    return nullptr;
  }

  void giveBack(Stream &S) {
    std::unique_lock Lock(Mutex);
    S.Kind = Token::IsDestroyed;
    if (std::vector<Stream *> &Kept = Idle[S.Device];
        !S.MayBeBusy && Kept.size() < MaxIdlePerDevice) {
      Kept.push_back(&S);
      return;
    }
    se_stream *Handle = S.Handle;
    Empty.push_back(&S);
    Lock.unlock();
    se_stream_detach(Handle);
  }

  void retire(Stream &S) {
    S.Kind = Token::IsRetired;
    se_stream_detach(S.Handle);
    std::lock_guard Lock(Mutex);
    Retired.push_back(&S);
  }

  se_error *getDefault(se_device *Device, Stream *&Out) {
    std::lock_guard Lock(DefaultsMutex);
    Stream *&Default = Defaults[Device];
    if (!Default)
      SE_TRY(take(Device, Default));
    Out = Default;
    return nullptr;
  }

private:
  static constexpr size_t MaxIdlePerDevice = 16;

  /// Is locked before Mutex, and guards Defaults.
  std::mutex DefaultsMutex;
  std::map<se_device *, Stream *> Defaults;

  std::mutex Mutex;
  /// All guarded by Mutex. Only an idle one has a stream of the runtime's.
  std::map<se_device *, std::vector<Stream *>> Idle;
  std::vector<Stream *> Empty, Retired;
};

se_error *Stream::find(void *HandleOrNull, Stream *&Out) {
  if (!HandleOrNull) {
    se_device *Device = nullptr;
    SE_TRY(getDefaultDevice(Device));
    return getDefault(Device, Out);
  }
  if (getKind(HandleOrNull) != IsStream)
    return makeError(SE_ERROR_INVALID_ARGUMENT, "the stream's handle is %s",
                     describe(HandleOrNull));
  Out = static_cast<Stream *>(HandleOrNull);
  return nullptr;
}

se_error *Stream::getDefault(se_device *Device, Stream *&Out) {
  return StreamPool::get().getDefault(Device, Out);
}

void Stream::destroy() { StreamPool::get().giveBack(*this); }

se_error *Stream::waitAsEvent() {
  std::lock_guard Lock(EventMutex);
  return Kind == IsRetired ? nullptr : wait();
}

se_error *Stream::retire() {
  std::lock_guard Lock(EventMutex);
  if (Kind == IsRetired)
    return nullptr;
  se_error *Result = wait();
  StreamPool::get().retire(*this);
  return Result;
}

} // namespace streamexecutor::mgpu

using namespace streamexecutor::mgpu;

void *mgpuStreamCreate() {
  Stream *Made = nullptr;
  run(__func__, [&] {
    se_device *Device = nullptr;
    SE_TRY(getDefaultDevice(Device));
    return StreamPool::get().take(Device, Made);
  });
  return Made;
}

void mgpuStreamDestroy(void *Handle) {
  run(__func__, [&]() -> se_error * {
    if (!Handle)
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "the default stream cannot be destroyed");
    Stream *S = nullptr;
    SE_TRY(Stream::find(Handle, S));
    S->destroy();
    return nullptr;
  });
}

void mgpuStreamSynchronize(void *Handle) {
  run(__func__, [&] {
    Stream *S = nullptr;
    SE_TRY(Stream::find(Handle, S));
    return S->wait();
  });
}
