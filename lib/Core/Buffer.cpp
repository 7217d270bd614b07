//===- Buffer.cpp - The memory behind ranges ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Buffer.h"
#include "Core/Caller.h"

namespace streamexecutor::detail {
namespace {

class AllocatedBuffer final : public Buffer {
public:
  AllocatedBuffer(Ref<DeviceImpl> Device, bool IsFlat, Handle Memory)
      : Buffer(std::move(Device), IsFlat), Memory(std::move(Memory)) {}

private:
  Handle Memory;
};

/// Keeps memory pinned until the copies that are stamped on it are done.
class PinKeeper final : public Resource {
public:
  PinKeeper(Ref<DeviceImpl> Device, PinTable::Pin Pin)
      : Resource(std::move(Device)), Pin(std::move(Pin)) {}

private:
  PinTable::Pin Pin;
};

/// The user's own memory, which may be freed as soon as its Owner is gone.
class RegisteredBuffer final : public Buffer {
public:
  RegisteredBuffer(Ref<DeviceImpl> Device, PinTable::Pin Pin)
      : Buffer(std::move(Device), /*IsFlat=*/true), Pin(std::move(Pin)) {}

  Error checkUsable() const override {
    return Revoked
               ? invalidArgument("its RegisteredHostMemory has been destroyed")
               : Error::success();
  }

  void finish() override {
    Revoked = true;
    if (mayWait())
      consumeError(waitUntilIdle());
    // A slice or a graph may keep this object long after the memory is freed.
    const auto Keeper = makeRef<PinKeeper>(&getDevice(), std::move(Pin));
    for (const auto &[Line, Last] : getUses())
      Keeper->use(*Line, Last);
  }

private:
  std::atomic<bool> Revoked{false};
  PinTable::Pin Pin;
};

/// Stands for a slice that is out of range. It has no device.
class InvalidBuffer final : public Buffer {
public:
  explicit InvalidBuffer(std::string Reason)
      : Buffer(nullptr, /*IsFlat=*/false), Reason(std::move(Reason)) {}

  Error checkUsable() const override {
    return make_error(ErrorKind::InvalidArgument, Reason);
  }

private:
  const std::string Reason;
};

/// A slice of a range that is already in error keeps the first reason.
MemoryRange makeInvalidSlice(const MemoryRange &Whole, std::string Reason) {
  if (!Whole.Base || llvm::errorToBool(Whole.Base->checkUsable()))
    return makeRange(Whole.Base, {});
  return makeRange(new InvalidBuffer(std::move(Reason)), {});
}

} // namespace

MemoryRange MemoryRange::slice(size_t Size, size_t Drop, size_t Take) const {
  const size_t Count = View.Bytes / Size;
  if (Drop > Count || Take > Count - Drop)
    return makeInvalidSlice(
        *this,
        llvm::formatv("a slice of {0} elements from element {1} is out of "
                      "range, as there are {2}",
                      Take, Drop, Count));
  MemoryRange Part = makeRange(
      Base, getPart(View, Base && Base->isFlat(), Drop * Size, Take * Size));
  Part.ByteOffset = ByteOffset + Drop * Size;
  return Part;
}

MemoryRange MemoryRange::drop(size_t Size, size_t Front, size_t Back) const {
  const size_t Count = View.Bytes / Size;
  if (Front > Count || Back > Count - Front)
    return makeInvalidSlice(
        *this, llvm::formatv("a slice that drops {0} elements is out of range, "
                             "as there are {1}",
                             Front + Back, Count));
  return slice(Size, Front, Count - Front - Back);
}

Expected<size_t> getByteCount(size_t Count, size_t ElementSize) {
  size_t Bytes = 0;
  if (__builtin_mul_overflow(Count, ElementSize, &Bytes))
    return invalidArgument(
        "{0} elements of {1} bytes overflow the limit of {2} bytes", Count,
        ElementSize, size_t(SIZE_MAX));
  return Bytes;
}

Expected<MemoryRange> allocateRange(DeviceImpl &Device, SE_ObjectKind Kind,
                                    size_t Bytes) {
  Expected<Handle> Memory = Bytes ? Device.allocate(Kind, Bytes) : Handle();
  if (!Memory)
    return Memory.takeError();
  const SE_Memory View = {Memory->get(), 0, Bytes};
  const bool IsFlat =
      Kind == SE_OBJECT_HOST_MEMORY || Device.has(SE_CAPABILITY_FLAT_ADDRESSES);
  return makeRange(new AllocatedBuffer(&Device, IsFlat, std::move(*Memory)),
                   View);
}

Expected<MemoryRange> registerRange(DeviceImpl &Device, void *Address,
                                    size_t Bytes) {
  if (!Address && Bytes)
    return invalidArgument("the address of {0} bytes of host memory is null",
                           Bytes);
  // A registration that was dropped in a callback may still hold this range.
  Device.collect();
  Expected<PinTable::Pin> Pin =
      Bytes ? Device.getPins().pin(Address, Bytes) : PinTable::Pin();
  if (!Pin)
    return Pin.takeError();
  return makeRange(new RegisteredBuffer(&Device, std::move(*Pin)),
                   {Address, 0, Bytes});
}

Error checkRange(const MemoryRange &Range, const DeviceImpl *Device,
                 const Twine &What) {
  if (Error E =
          Range.Base ? Range.Base->checkUsable() : reportMovedFrom("buffer"))
    return addContext(What, std::move(E));
  return Device ? Device->checkOwns(Range.Base->getDevice(), What)
                : Error::success();
}

} // namespace streamexecutor::detail
