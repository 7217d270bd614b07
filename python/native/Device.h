//===- Device.h - A device, and the streams that it shares ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_DEVICE_H
#define STREAMEXECUTOR_PYTHON_NATIVE_DEVICE_H

#include "Array.h"

#include <map>
#include <thread>

namespace streamexecutor::python {

class Stream;

/// There is one Python object for each of the runtime's devices.
class Device {
public:
  /// With no platform, SE_PLATFORM names it, or else the best is taken.
  static nb::object open(std::optional<std::string> Platform, size_t Index);
  static std::vector<nb::object> listOpen();

  explicit Device(Handle<se_device> Opened);

  se_device *get() const { return Self.get(); }
  const SE_DeviceProperties &getProperties() const { return *Properties; }
  const std::string &getPlatformName() const { return PlatformName; }
  bool isCUDA() const { return Properties->DLPackDeviceType == dlpack::CUDA; }
  bool isOnHost() const { return Properties->DLPackDeviceType == dlpack::CPU; }
  std::string describe() const;

  /// Whether kernels here can use the array. The runtime checks a Buffer.
  bool reaches(const Array &A) const {
    return A.Own ||
           (static_cast<uint32_t>(A.Place.Type) ==
                Properties->DLPackDeviceType &&
            (isOnHost() || (isCUDA() && static_cast<uint32_t>(A.Place.Id) ==
                                            Properties->Ordinal))) ||
           reachesElsewhere(A);
  }
  [[noreturn, gnu::cold]] void refuseUnreached(const Array &A,
                                               const std::string &Role) const;

  /// The one wrapper of a driver's stream. \p Owner, if any, is kept alive.
  nb::object borrowStream(void *Native, nb::handle Owner = {});
  /// Makes \p Lender the wrapper of its own handle.
  void noteLent(void *Native, nb::handle Lender);
  /// The stream for work that names none. \p From is the library of its arrays,
  /// if any.
  nb::object getCurrentStream(const Producer *From);

  bool wait(Timeout Limit);

private:
  /// Each thread has its own per-thread default stream.
  using StreamKey = std::pair<void *, std::thread::id>;

  bool reachesElsewhere(const Array &A) const;
  [[gnu::cold]] nb::object wrapStream(const StreamKey &Key, nb::handle Owner);
  void forgetUnusedStreams();

  const Handle<se_device> Self;
  const SE_DeviceProperties *const Properties;
  const std::string PlatformName;
  std::map<StreamKey, nb::object> SharedStreams;
  /// The entry that was asked for last.
  StreamKey LatestKey;
  nb::object LatestStream;
  size_t StreamsAfterForgetting = 0;
  /// For a platform on which no library has streams.
  nb::object DefaultStream;
};

/// A counted reference to the C++ side of a Python object.
template <typename T> class ObjectRef {
public:
  ObjectRef(nb::object Object)
      : Object(std::move(Object)), Pointer(nb::inst_ptr<T>(this->Object)) {}
  ObjectRef(T &Inside) : Object(nb::find(Inside)), Pointer(&Inside) {}

  T &operator*() const { return *Pointer; }
  T *operator->() const { return Pointer; }
  const nb::object &getObject() const { return Object; }

private:
  nb::object Object;
  T *Pointer;
};

template <typename T, typename... Ts> nb::object makeObject(Ts &&...Arguments) {
  return nb::cast(new T(std::forward<Ts>(Arguments)...),
                  nb::rv_policy::take_ownership);
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_DEVICE_H
