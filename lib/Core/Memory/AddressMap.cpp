//===- AddressMap.cpp - From addresses to buffers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/AddressMap.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::detail {
namespace {

/// Addresses for buffers that have none. Each size, a power of two, has a zone
/// of its own, whose addresses are reused.
class InventedAddresses {
public:
  static bool contains(uintptr_t Address) {
    return Address >> 60 == Base >> 60;
  }

  uintptr_t take(size_t Bytes) {
    const unsigned Bits = getBits(Bytes);
    Zone &From = Zones[Bits];
    if (From.Free.empty())
      return Base + (uintptr_t(Bits) << 54) + (From.Made++ << Bits);
    return From.Free.pop_back_val();
  }

  void give(uintptr_t Address, size_t Bytes) {
    Zones[getBits(Bytes)].Free.push_back(Address);
  }

private:
  static constexpr uintptr_t Base = uintptr_t(1) << 61;

  /// There is room for a pointer to the end.
  static unsigned getBits(size_t Bytes) {
    return std::max(llvm::Log2_64(Bytes) + 1, 8U);
  }

  struct Zone {
    uintptr_t Made = 0;
    llvm::SmallVector<uintptr_t, 0> Free;
  } Zones[65];
};

/// What only those who change the map use.
struct AddressLedger {
  /// Never destroyed, since static objects may free memory at exit.
  static AddressLedger &get() {
    static auto *Ledger = new AddressLedger;
    return *Ledger;
  }

  RankedLock<LockRank::Leaf, SpinLock> Lock;
  /// These, and changes to the tree, are guarded by Lock.
  std::deque<AddressEntry> Entries;
  std::vector<AddressEntry *> SpareEntries;
  InventedAddresses Invented;
};

} // namespace

Expected<AddressEntry *> AddressMap::list(Buffer &Target) {
  if (AddressEntry *Known = Target.Listed.load(std::memory_order_acquire))
    return Known;
  if (isForkedChild())
    return reportNoDriver();
  const SE_Memory Whole = Target.getAllocated();
  AddressLedger &Ledger = AddressLedger::get();
  std::lock_guard Guard(Ledger.Lock);
  if (AddressEntry *Known = Target.Listed.load(std::memory_order_relaxed))
    return Known;

  if (Ledger.SpareEntries.empty())
    Ledger.SpareEntries.push_back(&Ledger.Entries.emplace_back());
  AddressEntry &Entry = *Ledger.SpareEntries.back();
  const uintptr_t Begin = Target.isFlat()
                              ? reinterpret_cast<uintptr_t>(Whole.Handle)
                              : Ledger.Invented.take(Whole.Bytes);
  std::lock_guard EntryGuard(Entry.Lock);
  if (!Tree.insert(Begin, Begin + Whole.Bytes - 1, &Entry))
    return unsupported(
        "the {0} bytes at {1} overlap another of the runtime's allocations",
        Whole.Bytes, Whole.Handle);
  Ledger.SpareEntries.pop_back();
  const size_t Further =
      ((Begin + Whole.Bytes - 1) >> RegionBits) - (Begin >> RegionBits);
  for (size_t I = 0; I <= std::min(Further, RegionCount); ++I)
    if (std::atomic<bool> &Region = getRegion(Begin + (I << RegionBits));
        !Region)
      Region = true;
  Entry.Target.store(&Target, std::memory_order_relaxed);
  Entry.Begin.store(Begin, std::memory_order_release);
  Entry.Bytes.store(Whole.Bytes, std::memory_order_release);
  Target.Listed.store(&Entry, std::memory_order_release);
  return &Entry;
}

void AddressMap::unlist(Buffer &Target) {
  AddressEntry &Entry = *Target.Listed.load(std::memory_order_relaxed);
  Target.Listed.store(nullptr, std::memory_order_relaxed);
  std::unique_lock EntryGuard(Entry.Lock);
  Entry.Target.store(nullptr, std::memory_order_relaxed);
  Entry.Stamped.store(0, std::memory_order_relaxed);
  Entry.Life.store(Entry.Life + 1, std::memory_order_release);
  EntryGuard.unlock();

  AddressLedger &Ledger = AddressLedger::get();
  std::lock_guard Guard(Ledger.Lock);
  Tree.erase(Entry.Begin, Entry.Begin + Entry.Bytes - 1);
  if (!Target.isFlat())
    Ledger.Invented.give(Entry.Begin, Entry.Bytes);
  Ledger.SpareEntries.push_back(&Entry);
}

void Buffer::unlistSlowly() { AddressMap::unlist(*this); }

Expected<void *> AddressMap::getAddress(const MemoryRange &Range) {
  Buffer &Target = *Range.Base;
  if (!Target.getAllocated().Bytes) {
    if (Target.isFlat() || !Range.View.Handle)
      return Range.View.Handle;
    return unsupported("{0} has no flat addresses, so only the runtime's own "
                       "allocations have any",
                       Target.getDevice().describe());
  }
  Expected<AddressEntry *> Entry = list(Target);
  if (!Entry)
    return Entry.takeError();
  return reinterpret_cast<void *>((*Entry)->Begin + Range.ByteOffset);
}

Expected<void *> AddressMap::keep(MemoryRange Whole) {
  if (!Whole.View.Bytes)
    return nullptr;
  Expected<AddressEntry *> Entry = list(*Whole.Base);
  if (!Entry)
    return Entry.takeError();
  std::lock_guard Guard((*Entry)->Lock);
  (*Entry)->IsOwner = true;
  Whole.Base.take();
  return reinterpret_cast<void *>((*Entry)->Begin.load());
}

/// The range from \p Address to the end of \p Entry's buffer, or none. A buffer
/// that is being dropped counts as gone.
static MemoryRange findRest(AddressEntry *Entry, uintptr_t Address) {
  if (!Entry)
    return {};
  std::lock_guard Guard(Entry->Lock);
  Buffer *Found = Entry->get(Address);
  if (!Found || !Found->tryRetain())
    return {};
  const size_t Offset = Address - Entry->Begin;
  return {getPart(Found->getAllocated(), Found->isFlat(), Offset,
                  Entry->Bytes - Offset),
          Offset, Ref<Buffer>::adopt(Found)};
}

MemoryRange AddressMap::find(const void *Address) {
  const auto Number = reinterpret_cast<uintptr_t>(Address);
  return findRest(Tree.find(Number), Number);
}

Expected<Ref<Buffer>>
AddressMap::release(const void *Address,
                    llvm::function_ref<Error(Buffer &)> Check) {
  const auto Number = reinterpret_cast<uintptr_t>(Address);
  AddressEntry *Entry = Tree.find(Number);
  const MemoryRange Rest = findRest(Entry, Number);
  if (!Rest.Base)
    return invalidArgument("{0} was freed already, or is not the runtime's",
                           Address);
  if (Rest.ByteOffset)
    return invalidArgument("{0} is {1} bytes past the start of its allocation",
                           Address, Rest.ByteOffset);
  if (Error E = Check(*Rest.Base))
    return E;
  if (std::lock_guard Guard(Entry->Lock); std::exchange(Entry->IsOwner, false))
    return Ref<Buffer>::adopt(Rest.Base.get());
  return invalidArgument(
      "{0} was freed already, or was not allocated by address", Address);
}

Expected<MemoryRange> AddressMap::resolve(const MemoryRange &Range,
                                          const DeviceImpl &Device,
                                          const Twine &What) {
  assert(Range.isByAddress());
  const auto Address = reinterpret_cast<uintptr_t>(Range.View.Handle);
  MemoryRange Rest = find(Range.View.Handle);
  if (!Rest.Base) {
    if (InventedAddresses::contains(Address) &&
        !Device.has(SE_CAPABILITY_FLAT_ADDRESSES) && Range.View.Bytes)
      return invalidArgument("{0}, {1}, is not inside any allocation",
                             What.str(), Range.View.Handle);
    return Range;
  }
  if (Range.View.Bytes == SE_UNKNOWN_SIZE)
    return Rest;
  if (Range.View.Bytes > Rest.View.Bytes)
    return invalidArgument(
        "{0} has {1} bytes at {2}, but its allocation ends after {3}",
        What.str(), Range.View.Bytes, Range.View.Handle, Rest.View.Bytes);
  Rest.View.Bytes = Range.View.Bytes;
  return Rest;
}

static bool tryStampEntry(AddressEntry &Entry, uintptr_t Address, Timeline &On,
                          Ticket Now) {
  std::unique_lock Guard(Entry.Lock);
  if (Buffer *Found = Entry.get(Address);
      Found && !Found->isOnHost() && Found->tryStampAgain(On, Now)) {
    Entry.Stamped.store(Now, std::memory_order_release);
    return true;
  }
  Guard.unlock();

  const MemoryRange Rest = findRest(&Entry, Address);
  if (!Rest.Base)
    return true;
  if ((Rest.Base->isOnHost() &&
       !On.getDevice().has(SE_CAPABILITY_PINNED_ARGUMENTS)) ||
      !Rest.Base->tryStamp(On, Now))
    return false;
  Guard.lock();
  Entry.Stamped.store(Now, std::memory_order_release);
  Guard.unlock();
  return true;
}

bool AddressMap::tryStampSlowly(size_t First, size_t Count,
                                llvm::function_ref<uintptr_t(size_t)> Get,
                                Timeline &On, Ticket Now) {
  // With many buffers in use, the tree, the entries and the buffers are all out
  // of the cache. Taking them in three passes lets each kind's misses overlap.
  llvm::SmallVector<std::pair<AddressEntry *, uintptr_t>, 32> Found;
  for (size_t I = First; I < Count; ++I) {
    const uintptr_t Address = Get(I);
    if (AddressEntry *Entry = Tree.find(Address)) {
      __builtin_prefetch(Entry, /*rw=*/1);
      Found.emplace_back(Entry, Address);
    }
  }
  for (const auto &[Entry, Address] : Found) {
    if (getGuess(Address).load(std::memory_order_relaxed) != Entry)
      getGuess(Address).store(Entry, std::memory_order_release);
    const auto Hint = reinterpret_cast<uintptr_t>(
        Entry->Target.load(std::memory_order_relaxed));
    for (size_t Offset = 0; Offset < sizeof(Buffer) + 63; Offset += 64)
      __builtin_prefetch(reinterpret_cast<const void *>(Hint + Offset));
  }
  return llvm::all_of(Found, [&](const auto &Each) {
    return Each.first->covers(Each.second, Now) ||
           tryStampEntry(*Each.first, Each.second, On, Now);
  });
}

void AddressMap::setStamp(uintptr_t Address, Timeline &On, Ticket Now) {
  // A host kernel may have dropped the buffer, which is then still listed but
  // cannot be retained.
  AddressEntry *Entry = Tree.find(Address);
  if (!Entry)
    return;
  std::lock_guard Guard(Entry->Lock);
  if (Buffer *Found = Entry->get(Address);
      Found && &Found->getDevice() == &On.getDevice())
    Found->setStamp(On, Now);
}

} // namespace streamexecutor::detail
