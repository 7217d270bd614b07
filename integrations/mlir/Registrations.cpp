//===- Registrations.cpp - Host memory that kernels may use ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Registrations.h"
#include "Allocations.h"
#include "Devices.h"
#include "Errors.h"
#include "MemRef.h"
#include "Wrappers.h"

#include <algorithm>
#include <cinttypes>
#include <map>
#include <mutex>
#include <set>

using namespace streamexecutor::mgpu;

namespace {

/// Registrations may overlap: they may be of views of one memref, or the
/// program may have freed memory that it never unregistered. In that case the
/// pin holds pages that are no longer at its address. So a registration
/// replaces the pins that it overlaps with one new pin.
class RegistrationTable {
public:
  /// Never destroyed, since a program's destructors may unregister.
  static RegistrationTable &get() {
    static auto *Table = new RegistrationTable;
    return *Table;
  }

  se_error *add(uintptr_t Begin, uintptr_t End) {
    se_device *Device = nullptr;
    SE_TRY(getDefaultDevice(Device));
    std::lock_guard Turn(Changing);
    Pin Union = {Begin, End, {Begin}, {}};
    bool IsMerged = false;
    for (auto Old = findOverlap(Begin, End); Old != Pins.end();
         Old = findOverlap(Begin, End)) {
      IsMerged = true;
      Union.Begin = std::min(Union.Begin, Old->second.Begin);
      Union.End = std::max(Union.End, Old->second.End);
      Union.Starts.merge(Old->second.Starts);
      SE_TRY(unpin(Old));
    }
    se_error *Result = pin(Device, std::move(Union));
    if (!Result || !IsMerged)
      return Result;
    // Some of the older memory is no longer mapped.
    se_error_release(Result);
    return pin(Device, {Begin, End, {Begin}, {}});
  }

  se_error *remove(uintptr_t Begin) {
    std::lock_guard Turn(Changing);
    const auto Found = findOverlap(Begin, Begin + 1);
    if (Found == Pins.end() || !Found->second.Starts.count(Begin))
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "no registered memory starts at 0x%" PRIxPTR, Begin);
    std::multiset<uintptr_t> &Starts = Found->second.Starts;
    Starts.erase(Starts.find(Begin));
    return Starts.empty() ? unpin(Found) : nullptr;
  }

  bool covers(uintptr_t Begin, size_t Bytes) {
    std::lock_guard Lock(Mutex);
    const auto Found = findOverlap(Begin, Begin + 1);
    return Found != Pins.end() && Bytes <= Found->second.End - Begin;
  }

private:
  struct Pin {
    uintptr_t Begin, End;
    /// Where each registration that it serves starts. Guarded by Changing.
    std::multiset<uintptr_t> Starts;
    se_memory Memory;
  };
  using PinMap = std::map<uintptr_t, Pin>;

  PinMap::iterator findOverlap(uintptr_t Begin, uintptr_t End) {
    const auto Found = Pins.upper_bound(Begin);
    return Found != Pins.end() && Found->second.Begin < End ? Found
                                                            : Pins.end();
  }

  se_error *pin(se_device *Device, Pin New) {
    SE_TRY(se_memory_register(Device, reinterpret_cast<void *>(New.Begin),
                              New.End - New.Begin, 1, &New.Memory));
    const uintptr_t End = New.End;
    std::lock_guard Lock(Mutex);
    Pins.emplace(End, std::move(New));
    return nullptr;
  }

  se_error *unpin(PinMap::iterator Old) {
    se_memory Memory = Old->second.Memory;
    {
      std::lock_guard Lock(Mutex);
      Pins.erase(Old);
    }
    // The runtime does not track the uses of such an address.
    se_error *Result = waitForAllDevices();
    se_memory_unregister(&Memory);
    se_memory_release(&Memory);
    return Result;
  }

  /// Is locked before Mutex, and is held while the devices are waited for.
  std::mutex Changing;
  std::mutex Mutex;
  /// Disjoint, by their ends. Reading needs either mutex, and changing both.
  PinMap Pins;
};

/// The bytes from a memref's lowest element to its highest.
struct Span {
  char *Begin = nullptr;
  uint64_t Bytes = 0;
};

} // namespace

bool streamexecutor::mgpu::isRegistered(const void *Address, size_t Bytes) {
  return RegistrationTable::get().covers(reinterpret_cast<uintptr_t>(Address),
                                         Bytes);
}

static se_error *getSpan(int64_t Rank, const void *Descriptor,
                         int64_t ElementBytes, Span &Out) {
  if (Rank < 0 || !Descriptor || ElementBytes < 0)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "no memref has rank %" PRId64 ", descriptor %p and "
                     "elements of %" PRId64 " bytes",
                     Rank, Descriptor, ElementBytes);
  const MemRef View(Rank, Descriptor);
  int64_t Lowest = 0, Highest = 0, Bytes = 0;
  bool IsWrong = false;
  for (int64_t I = 0; I < Rank; ++I) {
    if (View.getSize(I) == 0)
      return nullptr;
    int64_t &Edge = View.getStride(I) < 0 ? Lowest : Highest, Reach = 0;
    IsWrong = IsWrong || View.getSize(I) < 0 ||
              __builtin_mul_overflow(View.getSize(I) - 1, View.getStride(I),
                                     &Reach) ||
              __builtin_add_overflow(Edge, Reach, &Edge);
  }
  if (IsWrong || __builtin_sub_overflow(Highest, Lowest, &Bytes) ||
      __builtin_add_overflow(Bytes, 1, &Bytes) ||
      __builtin_mul_overflow(Bytes, ElementBytes, &Bytes))
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "the memref's sizes are negative, or overflow");
  Out = {View.getFirstElement(ElementBytes) + Lowest * ElementBytes,
         static_cast<uint64_t>(Bytes)};
  return nullptr;
}

/// Kernels can use what the library allocated as it is.
static se_error *registerBytes(void *Address, uint64_t Bytes) {
  if (!Bytes || findAllocation(Address))
    return nullptr;
  const auto Begin = reinterpret_cast<uintptr_t>(Address);
  if (Bytes > UINTPTR_MAX - Begin)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "%" PRIu64 " bytes do not fit at %p", Bytes, Address);
  return RegistrationTable::get().add(Begin, Begin + Bytes);
}

static se_error *unregisterBytes(void *Address) {
  return findAllocation(Address) ? nullptr
                                 : RegistrationTable::get().remove(
                                       reinterpret_cast<uintptr_t>(Address));
}

void mgpuMemHostRegister(void *Address, uint64_t Bytes) {
  run(__func__, [&] { return registerBytes(Address, Bytes); });
}

void mgpuMemHostUnregister(void *Address) {
  run(__func__, [&] { return unregisterBytes(Address); });
}

void mgpuMemHostRegisterMemRef(int64_t Rank, const void *Descriptor,
                               int64_t ElementBytes) {
  run(__func__, [&] {
    Span Whole;
    SE_TRY(getSpan(Rank, Descriptor, ElementBytes, Whole));
    return registerBytes(Whole.Begin, Whole.Bytes);
  });
}

void mgpuMemHostUnregisterMemRef(int64_t Rank, const void *Descriptor,
                                 int64_t ElementBytes) {
  run(__func__, [&] {
    Span Whole;
    SE_TRY(getSpan(Rank, Descriptor, ElementBytes, Whole));
    return Whole.Bytes ? unregisterBytes(Whole.Begin) : nullptr;
  });
}
