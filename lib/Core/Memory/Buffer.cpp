//===- Buffer.cpp - The memory behind ranges ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/Buffer.h"
#include "Core/Base/Allocation.h"
#include "Core/Base/Caller.h"

namespace streamexecutor::detail {
namespace {

class AllocatedBuffer final : public Buffer {
public:
  AllocatedBuffer(DeviceImpl &Device, SE_ObjectKind Kind, size_t Bytes,
                  Allocation Memory)
      : Buffer(&Device,
               Kind == SE_OBJECT_HOST_MEMORY ||
                   Device.has(SE_CAPABILITY_FLAT_ADDRESSES),
               Kind == SE_OBJECT_HOST_MEMORY),
        Kind(Kind), Bytes(Bytes), Memory(std::move(Memory)) {}

  SE_Memory getAllocated() const override { return {Memory.get(), 0, Bytes}; }

  Footprint getFootprint() const override {
    return {&getDevice(), Kind, Bytes};
  }

private:
  const SE_ObjectKind Kind;
  const size_t Bytes;
  const Allocation Memory;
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
  if (Whole.Base ? llvm::errorToBool(Whole.Base->checkUsable())
                 : !Whole.isByAddress())
    return makeRange(Whole.Base, {});
  return makeRange(new InvalidBuffer(std::move(Reason)), {});
}

} // namespace

uintptr_t MemoryRange::getStart() const {
  return !Base || Base->isFlat() ? reinterpret_cast<uintptr_t>(View.Handle)
                                 : View.Offset;
}

MemoryRange MemoryRange::slice(size_t Size, size_t Drop, size_t Take) const {
  const size_t Count = View.Bytes / Size;
  if (Drop > Count || Take > Count - Drop)
    return makeInvalidSlice(
        *this,
        llvm::formatv("a slice of {0} elements from element {1} is out of "
                      "range, as there are {2}",
                      Take, Drop, Count));
  if (isByAddress())
    return at(static_cast<char *>(View.Handle) + Drop * Size, Take * Size);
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
  MemoryRange Rest = slice(Size, Front, Count - Front - Back);
  if (View.Bytes == SE_UNKNOWN_SIZE)
    Rest.View.Bytes = SE_UNKNOWN_SIZE;
  return Rest;
}

Expected<size_t> getByteCount(size_t Count, size_t ElementSize) {
  size_t Bytes = 0;
  if (__builtin_mul_overflow(Count, ElementSize, &Bytes))
    return invalidArgument(
        "{0} elements of {1} bytes overflow the limit of {2} bytes", Count,
        ElementSize, size_t(SIZE_MAX));
  return Bytes;
}

Expected<MemoryRange> allocateOnce(DeviceImpl &Device, SE_ObjectKind Kind,
                                   size_t Bytes) {
  Expected<Allocation> Memory =
      Bytes ? Allocation::make(Device, Kind, Bytes) : Allocation();
  if (!Memory)
    return Memory.takeError();
  const SE_Memory View = {Memory->get(), 0, Bytes};
  return makeRange(new AllocatedBuffer(Device, Kind, Bytes, std::move(*Memory)),
                   View);
}

Error allocateWithRetries(DeviceImpl &Device, SE_ObjectKind Kind, size_t Bytes,
                          llvm::function_ref<Error()> Try) {
  if (const uint64_t Total = Device.getProperties().TotalMemoryBytes;
      Kind == SE_OBJECT_DEVICE_MEMORY && Bytes > Total)
    return formatError(ErrorKind::OutOfMemory,
                       "cannot allocate {0} bytes: {1} has {2} in all", Bytes,
                       Device.describe(), Total);
  auto &Garbage = Device.get<Collector>();
  Garbage.collect();
  if (Error E = Garbage.retryIfOutOfMemory(Try, Kind, Bytes))
    return addContext("cannot allocate " + Twine(Bytes) + " bytes on " +
                          Device.describe(),
                      std::move(E));
  return Error::success();
}

Expected<MemoryRange> allocateRange(DeviceImpl &Device, SE_ObjectKind Kind,
                                    size_t Bytes) {
  MemoryRange Range;
  if (Error E = allocateWithRetries(Device, Kind, Bytes, [&] {
        return allocateOnce(Device, Kind, Bytes).moveInto(Range);
      }))
    return E;
  return Range;
}

std::string describeWrongHandle(const Twine &What) {
  return (What + " has a handle that is not a buffer's").str();
}

Error checkRange(const MemoryRange &Range, const DeviceImpl *Device,
                 const Twine &What) {
  if (Range.isByAddress())
    return invalidArgument("{0} is a bare address, where a buffer is needed",
                           What.str());
  if (hasWrongHandle(Range))
    return make_error(ErrorKind::InvalidArgument, describeWrongHandle(What));
  if (Error E =
          Range.Base ? Range.Base->checkUsable() : reportNullHandle("buffer"))
    return addContext(What, std::move(E));
  return Device ? Device->checkOwns(Range.Base->getDevice(), What)
                : Error::success();
}

} // namespace streamexecutor::detail
