//===- CheckingDevice.cpp - The device under SE_CHECK ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/CheckingDevice.h"
#include "CPU/WorkQueue.h"
#include "platforms/ptx-cpu/Runtime/Kernel.h"

namespace streamexecutor::ptxcpu {

CheckingDevice::CheckingDevice(Settings Options)
    : PTXDevice(Options), Checker(Options.IsStrict) {
  Properties.Capabilities |= SE_CAPABILITY_CHECKS;
  if (Options.Major >= 9)
    Properties.Capabilities |= SE_CAPABILITY_PROGRAMMATIC_LAUNCH;
}

template <typename F> Error CheckingDevice::follow(void *Stream, F Finish) {
  Checker.separate(Stream);
  return static_cast<cpu::WorkQueue *>(Stream)->push(
      [this, Finish] {
        if (!isLost())
          Finish();
      },
      cpu::WhenFull::Proceed);
}

void CheckingDevice::setCheck(const SE_Check *Check) {
  DeviceChecker::setCheck(Check);
}

void CheckingDevice::noteBuffer(const SE_BufferNote &Note) {
  Checker.getHeap().noteBuffer(Note);
}

Expected<void *> CheckingDevice::allocate(SE_ObjectKind Kind, size_t Bytes) {
  void *Made =
      Bytes > Properties.TotalMemoryBytes
          ? nullptr
          : Checker.getHeap().allocate(Bytes, Kind == SE_OBJECT_DEVICE_MEMORY
                                                  ? HeapBlock::OnDevice
                                                  : HeapBlock::OnHost);
  if (!Made)
    return make_error(ErrorKind::OutOfMemory, "the system has too little");
  return Made;
}

void CheckingDevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_STREAM)
    Checker.separate(Handle);
  if (Kind == SE_OBJECT_DEVICE_MEMORY || Kind == SE_OBJECT_HOST_MEMORY ||
      Kind == SE_OBJECT_MANAGED_MEMORY)
    Checker.getHeap().free(Handle);
  else
    PTXDevice::destroy(Kind, Handle);
}

Error CheckingDevice::loadModule(const SE_Image &Image, SE_ModuleInfo &Info) {
  Checker.noteModule({static_cast<const char *>(Image.Data), Image.Bytes});
  return PTXDevice::loadModule(Image, Info);
}

Error CheckingDevice::copy(void *Stream, const SE_Copy &Copy) {
  if (Error E = PTXDevice::copy(Stream, Copy))
    return E;
  return follow(Stream, [this, Copy, Sink = DeviceChecker::getSink()] {
    Checker.finishCopy(Copy, Sink);
  });
}

Error CheckingDevice::fill(void *Stream, const SE_Fill &Fill) {
  if (Error E = PTXDevice::fill(Stream, Fill))
    return E;
  return follow(Stream, [this, Filled = Fill.Destination] {
    Checker.finishFill(Filled);
  });
}

Error CheckingDevice::callback(void *Stream, const SE_Callback &Callback) {
  Checker.separate(Stream);
  return PTXDevice::callback(Stream, Callback);
}

Error CheckingDevice::record(void *Stream, void *Event) {
  if (!isFence(Event))
    Checker.separate(Stream);
  return PTXDevice::record(Stream, Event);
}

Error CheckingDevice::synchronize(void *Stream) {
  Error Result = PTXDevice::synchronize(Stream);
  Checker.separate(Stream);
  return Result;
}

std::unique_ptr<CheckRequest>
CheckingDevice::prepareCheck(void *Stream, const SE_Launch &Launch) {
  return Checker.addLaunch(Stream, Launch,
                           *static_cast<Kernel *>(Launch.Kernel)->getPlan());
}

} // namespace streamexecutor::ptxcpu
