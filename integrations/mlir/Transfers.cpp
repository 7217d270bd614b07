//===- Transfers.cpp - Copies and fills -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Allocations.h"
#include "Errors.h"
#include "Registrations.h"
#include "Streams.h"
#include "Wrappers.h"

using namespace streamexecutor::mgpu;

/// Does \p Work on a device, in the order of a stream that may be another's.
template <typename F>
static se_error *queueOn(se_device *Device, Stream &InOrderOf, F Work) {
  if (Device == InOrderOf.getDevice())
    return InOrderOf.queue(Work);
  Stream *Theirs = nullptr;
  SE_TRY(Stream::getDefault(Device, Theirs));
  SE_TRY(InOrderOf.wait());
  SE_TRY(Theirs->queue(Work));
  return Theirs->wait();
}

namespace {

/// A range of an allocation.
class Slice {
public:
  Slice() = default;
  Slice(const Slice &) = delete;
  ~Slice() { se_memory_release(&Memory); }

  se_error *take(const Allocation &Whole, const void *Address, size_t Bytes) {
    const size_t Offset = static_cast<const char *>(Address) -
                          static_cast<const char *>(Whole.Address);
    return se_memory_slice(&Whole.Memory, 1, Offset, Bytes, &Memory);
  }

  se_copy_side asSide() const { return {&Memory, nullptr, 0}; }

private:
  se_memory Memory = {};
};

} // namespace

static se_error *copyBetweenDevices(const Slice &To, const Slice &From,
                                    se_stream *S) {
  const se_copy Copy = {
      sizeof(Copy), SE_COPY_PEER, From.asSide(), To.asSide(), 1, nullptr};
  return se_stream_copy(S, &Copy, nullptr);
}

static se_error *copyBytes(void *To, const void *From, size_t Bytes,
                           Stream &On) {
  const std::optional<Allocation> Destination = findAllocation(To),
                                  Source = findAllocation(From);
  if (Destination && Source && Destination->Device != Source->Device) {
    Slice ToSlice, FromSlice;
    SE_TRY(ToSlice.take(*Destination, To, Bytes));
    SE_TRY(FromSlice.take(*Source, From, Bytes));
    return queueOn(Source->Device == On.getDevice() ? Source->Device
                                                    : Destination->Device,
                   On, [&](se_stream *S) {
                     return copyBetweenDevices(ToSlice, FromSlice, S);
                   });
  }

  se_device *Device = Destination ? Destination->Device
                      : Source    ? Source->Device
                                  : On.getDevice();
  SE_TRY(queueOn(Device, On,
                 [&](se_stream *S) { return se_memcpy(S, To, From, Bytes); }));
  // The driver is done with ordinary memory when its copy returns, so programs
  // read, change or free that at once.
  const bool HasOrdinarySide = (!Destination && !isRegistered(To, Bytes)) ||
                               (!Source && !isRegistered(From, Bytes));
  return HasOrdinarySide ? On.wait() : nullptr;
}

void mgpuMemcpy(void *To, const void *From, size_t Bytes, void *StreamHandle) {
  run(__func__, [&] {
    Stream *On = nullptr;
    SE_TRY(Stream::find(StreamHandle, On));
    return Bytes ? copyBytes(To, From, Bytes, *On) : nullptr;
  });
}

template <typename T>
static se_error *fill(void *To, T Value, size_t Count, void *StreamHandle) {
  Stream *On = nullptr;
  SE_TRY(Stream::find(StreamHandle, On));
  const std::optional<Allocation> Destination = findAllocation(To);
  return queueOn(Destination ? Destination->Device : On->getDevice(), *On,
                 [&](se_stream *S) {
                   return se_memfill(S, To, &Value, sizeof(Value), Count);
                 });
}

void mgpuMemset16(void *To, uint16_t Value, size_t Count, void *Stream) {
  run(__func__, [&] { return fill(To, Value, Count, Stream); });
}

void mgpuMemset32(void *To, uint32_t Value, size_t Count, void *Stream) {
  run(__func__, [&] { return fill(To, Value, Count, Stream); });
}
