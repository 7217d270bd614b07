//===- Device.cpp - A device, and the streams that it shares --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Device.h"
#include "Callbacks.h"

#include <cstdlib>

namespace streamexecutor::python {

/// By platform and ordinal.
using OpenDevices = std::map<std::pair<std::string, uint32_t>, nb::object>;

Device::Device(Handle<se_device> Opened)
    : Self(std::move(Opened)), Properties(ask<const SE_DeviceProperties *>(
                                   "Device", se_device_get_properties, get())),
      PlatformName(
          ask<const char *>("Device", se_device_get_platform_name, get())) {}

nb::object Device::open(std::optional<std::string> Platform, size_t Index) {
  if (const char *Set = std::getenv("SE_PLATFORM"); !Platform && Set && *Set)
    Platform = Set;
  ObjectRef<Device> Made = makeObject<Device>(Handle<se_device>(
      ask<se_device *>("Device", se_device_open,
                       Platform ? Platform->c_str() : nullptr, Index)));
  nb::object &Known = getImmortal<OpenDevices>()[{Made->PlatformName,
                                                  Made->Properties->Ordinal}];
  if (Known && nb::inst_ptr<Device>(Known)->get() == Made->get())
    return Known;
  // A device that was lost has been replaced. Its streams refer to it.
  if (const nb::object Lost = std::exchange(Known, Made.getObject()))
    nb::inst_ptr<Device>(Lost)->DefaultStream = {};
  return Made.getObject();
}

std::vector<nb::object> Device::listOpen() {
  std::vector<nb::object> All;
  for (const auto &Entry : getImmortal<OpenDevices>())
    All.push_back(Entry.second);
  return All;
}

std::string Device::describe() const {
  return PlatformName + " device " + std::to_string(Properties->Ordinal);
}

bool Device::reachesElsewhere(const Array &A) const {
  // Such a device, as dry-run's, has no memory that a library could know.
  if (!Properties->DLPackDeviceType)
    return true;
  if (A.Place.Type == dlpack::CUDAHost || A.Place.Type == dlpack::CUDAManaged)
    return isCUDA() || isOnHost();
  // PyTorch says of its pinned memory only that it is on the CPU.
  return isCUDA() && A.Place.Type == dlpack::CPU &&
         isTrue(A.Source, "is_pinned");
}

void Device::refuseUnreached(const Array &A, const std::string &Role) const {
  refuse(Role + " is on " + A.describePlace() + ", where " + describe() +
             " cannot use it",
         SE_ERROR_DEVICE_MISMATCH);
}

void Device::forgetUnusedStreams() {
  if (SharedStreams.size() < 2 * StreamsAfterForgetting + 8)
    return;
  std::vector<nb::object> Unused;
  for (auto I = SharedStreams.begin(); I != SharedStreams.end();) {
    if (Py_REFCNT(I->second.ptr()) > 1) {
      ++I;
      continue;
    }
    Unused.push_back(std::move(I->second));
    I = SharedStreams.erase(I);
  }
  StreamsAfterForgetting = SharedStreams.size();
}

nb::object Device::borrowStream(void *Native, nb::handle Owner) {
  constexpr uintptr_t Legacy = 1, PerThread = 2;
  const uintptr_t Number = isCUDA() ? reinterpret_cast<uintptr_t>(Native) : 0;
  const StreamKey Key = {Number == Legacy ? nullptr : Native,
                         Number == PerThread ? std::this_thread::get_id()
                                             : std::thread::id()};
  if (LatestStream && Key == LatestKey)
    return LatestStream;
  const auto Found = SharedStreams.find(Key);
  nb::object Wrapper =
      Found == SharedStreams.end() ? wrapStream(Key, Owner) : Found->second;
  LatestKey = Key;
  LatestStream = Wrapper;
  return Wrapper;
}

nb::object Device::wrapStream(const StreamKey &Key, nb::handle Owner) {
  forgetUnusedStreams();
  const nb::object Kept =
      Owner ? nb::borrow(Owner)
            : nb::module_::import_("streamexecutor._libraries")
                  .attr("find_stream_owner")(
                      reinterpret_cast<uintptr_t>(Key.first));
  const nb::object Made = makeObject<Stream>(
      *this,
      Handle<se_stream>(ask<se_stream *>(
          "Device.borrow_stream", se_stream_borrow, nullptr, get(), Key.first)),
      Kept);
  return SharedStreams.try_emplace(Key, Made).first->second;
}

void Device::noteLent(void *Native, nb::handle Lender) {
  forgetUnusedStreams();
  SharedStreams.try_emplace({Native, {}}, nb::borrow(Lender));
}

nb::object Device::getCurrentStream(const Producer *From) {
  if (isCUDA())
    return borrowStream(From ? From->getCurrentStream(Properties->Ordinal)
                             : nullptr);
  if (!DefaultStream)
    DefaultStream =
        Stream::create(*this, /*Priority=*/0, /*IsIndependent=*/false);
  return DefaultStream;
}

bool Device::wait(Timeout Limit) {
  const bool IsDone =
      waitInterruptibly("Device.wait", Limit, [&](uint64_t Slice, bool *Out) {
        return se_device_wait_for(get(), Slice, Out);
      });
  Stream::collectAll();
  raiseFailedCallback(this);
  return IsDone;
}

} // namespace streamexecutor::python
