//===- Memory.cpp - A device's memory, and ranges of it -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Check.h"
#include "Core/Base/Allocation.h"
#include "Core/Memory/AddressMap.h"
#include "Core/Memory/Registration.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static Expected<MemoryRange> allocateOfKind(DeviceImpl &Device,
                                            SE_ObjectKind Kind, size_t Bytes) {
  if (Kind == SE_OBJECT_DEVICE_MEMORY)
    return allocateRange(Device, Kind, Bytes);
  if (Kind != SE_OBJECT_HOST_MEMORY && Kind != SE_OBJECT_MANAGED_MEMORY)
    return invalidArgument("{0} is not a kind of memory", Kind);
  if (Kind == SE_OBJECT_MANAGED_MEMORY &&
      !Device.has(SE_CAPABILITY_MANAGED_MEMORY))
    return unsupported("{0} has no managed memory", Device.describe());
  // The host uses this memory by its address, so that is known from the start.
  Expected<MemoryRange> Made = allocateRange(Device, Kind, Bytes);
  if (Made)
    consumeError(AddressMap::getAddress(*Made).takeError());
  return Made;
}

se_error *se_memory_allocate(se_device *Device, SE_ObjectKind Kind,
                             size_t Count, size_t Size, se_memory *Out) {
  return Call(__func__).handle(Device).result(Out).perform([&] {
    Expected<size_t> Bytes = getByteCount(Count, Size);
    return Bytes ? giveNew(allocateOfKind(unwrap(Device), Kind, *Bytes),
                           Kind == SE_OBJECT_DEVICE_MEMORY
                               ? BufferShadow::Allocated
                               : BufferShadow::AllocatedForHost,
                           Out)
                 : Bytes.takeError();
  });
}

se_error *se_memory_register(se_device *Device, void *Address, size_t Count,
                             size_t Size, se_memory *Out) {
  return Call(__func__).handle(Device).result(Out).perform([&] {
    Expected<size_t> Bytes = getByteCount(Count, Size);
    return Bytes ? giveNew(registerRange(unwrap(Device), Address, *Bytes),
                           BufferShadow::Registered, Out)
                 : Bytes.takeError();
  });
}

void se_memory_unregister(const se_memory *Memory) {
  if (!Memory || !isValid(Memory->buffer))
    return;
  Buffer &Target = unwrap(Memory->buffer);
  const BufferShadow *Known = BufferShadow::of(&Target);
  if (!Known || Known->Origin != BufferShadow::Registered || !mayCallDriver())
    return finish(&Target);
  HostWait Wait;
  Wait.cover(Target);
  finish(&Target);
  Wait.finishSilently();
}

void se_memory_release(se_memory *Memory) {
  if (Memory)
    if (se_buffer *Held = std::exchange(*Memory, {}).buffer; isValid(Held))
      se_release(Held);
}

/// \p Out may be \p Memory, whose reference then passes to the result.
template <typename F>
static se_error *cut(const char *Name, const se_memory *Memory, size_t Size,
                     se_memory *Out, F Cut) {
  return Call(Name)
      .memory(Memory)
      .require(Size, "the element size is zero")
      .pointer(Out, "the place for the result")
      .run([&] {
        MemoryRange Part = Cut(MemoryRange::of(*Memory));
        if (Out == Memory)
          se_memory_release(Out);
        return give(std::move(Part), Out);
      });
}

se_error *se_memory_slice(const se_memory *Memory, size_t Size, size_t First,
                          size_t Count, se_memory *Out) {
  return cut(__func__, Memory, Size, Out, [&](const MemoryRange &Whole) {
    return Whole.slice(Size, First, Count);
  });
}

se_error *se_memory_drop(const se_memory *Memory, size_t Size, size_t Front,
                         size_t Back, se_memory *Out) {
  return cut(__func__, Memory, Size, Out, [&](const MemoryRange &Whole) {
    return Whole.drop(Size, Front, Back);
  });
}

se_error *se_memory_check_elements(const se_memory *Memory, size_t Size,
                                   size_t Alignment) {
  return Call(__func__)
      .memory(Memory)
      .require(Size && Alignment, "the size or the alignment is zero")
      .run([&]() -> Error {
        const MemoryRange &Range = MemoryRange::of(*Memory);
        if (Error E = Range.isByAddress()
                          ? Error::success()
                          : checkRange(Range, nullptr, "the memory"))
          return E;
        if (Range.View.Bytes != SE_UNKNOWN_SIZE && Range.View.Bytes % Size)
          return invalidArgument(
              "{0} bytes are not a whole number of {1}-byte elements",
              Range.View.Bytes, Size);
        const uintptr_t Start = Range.getStart();
        if (Start % Alignment)
          return invalidArgument("the memory starts {0} bytes past a multiple "
                                 "of {1}, the elements' alignment",
                                 Start % Alignment, Alignment);
        return Error::success();
      });
}

se_error *se_memory_get_address(const se_memory *Memory, void **Out) {
  return Call(__func__).memory(Memory).result(Out).run([&]() -> Error {
    const MemoryRange &Range = MemoryRange::of(*Memory);
    if (Range.isByAddress()) {
      *Out = Range.View.Handle;
      return Error::success();
    }
    if (Error E = checkRange(Range, nullptr, "the memory"))
      return E;
    return AddressMap::getAddress(Range).moveInto(*Out);
  });
}

static Expected<bool> waitForMemory(const MemoryRange &Range,
                                    const Deadline &Limit) {
  if (Error E = checkRange(Range, nullptr, "the memory"))
    return E;
  HostWait Wait;
  Wait.cover(*Range.Base);
  Expected<bool> IsIdle = Range.Base->waitUntilIdle(Limit);
  if (IsIdle && !*IsIdle)
    return false;
  if (Error E = Wait.finish(IsIdle.takeError()))
    return E;
  return true;
}

se_error *se_memory_wait(const se_memory *Memory, se_device **Out) {
  if (Out)
    *Out = nullptr;
  return Call(__func__).memory(Memory).wait([&]() -> Error {
    const MemoryRange Range = MemoryRange::of(*Memory);
    if (Error E = waitForMemory(Range, {}).takeError())
      return E;
    return Out ? share(Range.Base->getDevice(), Out) : Error::success();
  });
}

se_error *se_memory_wait_for(const se_memory *Memory, uint64_t Nanoseconds,
                             bool *IsDone) {
  return Call(__func__).memory(Memory).result(IsDone).wait([&] {
    return waitForMemory(MemoryRange::of(*Memory), Deadline(Nanoseconds))
        .moveInto(*IsDone);
  });
}

se_error *se_device_set_allocator(se_device *Device,
                                  const se_allocator *Given) {
  Call C(__func__);
  std::shared_ptr<const se_allocator> Allocator;
  if (Given && C.input(Given, "the allocator").isOK()) {
    Allocator.reset(new se_allocator(*Given), [](const se_allocator *Unused) {
      if (Unused->release)
        Unused->release(Unused->context);
      delete Unused;
    });
    C.require(Given->allocate && Given->deallocate,
              "an allocator needs allocate and deallocate");
  }
  return C.handle(Device).perform([&]() -> Error {
    DeviceImpl &Target = unwrap(Device);
    if (Allocator && !Target.has(SE_CAPABILITY_FLAT_ADDRESSES))
      return unsupported("{0} has no flat addresses, and so takes no allocator",
                         Target.describe());
    Allocation::setAllocator(Target, std::move(Allocator));
    return Error::success();
  });
}
