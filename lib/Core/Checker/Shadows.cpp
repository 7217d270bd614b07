//===- Shadows.cpp - Devices, streams and buffers as checked --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Shadows.h"

namespace streamexecutor::detail {

namespace {

/// What the indices in tags stand for. An entry goes with its stream's shadow,
/// which outlives the stream's work.
struct TagTable {
  static constexpr unsigned IndexBits = 22;

  struct Entry {
    Place By;
    std::shared_ptr<Strand> On;
  };

  /// Never destroyed, since static objects may queue work at exit.
  static TagTable &get() {
    static auto *Table = new TagTable;
    return *Table;
  }

  std::vector<Entry> Entries;
  std::vector<uint32_t> Vacant;
};

} // namespace

StreamShadow::StreamShadow(DeviceImpl &Owner, uint64_t Id)
    : Device(Owner.get<DeviceShadow>()) {
  Now.On = std::make_shared<Strand>(Id, Device.Marks);
}

StreamShadow::~StreamShadow() {
  if (TagIndices.empty())
    return;
  TagTable &Table = TagTable::get();
  std::lock_guard Lock(CheckerMutex);
  for (const auto &[Key, Index] : TagIndices) {
    Table.Entries[Index].On.reset();
    Table.Vacant.push_back(Index);
  }
}

uint64_t StreamShadow::getTag(const Place &By) {
  const auto [Found, IsNew] =
      TagIndices.try_emplace({reinterpret_cast<uintptr_t>(By.Operation),
                              reinterpret_cast<uintptr_t>(By.Kernel),
                              reinterpret_cast<uintptr_t>(By.File), By.Line});
  if (IsNew) {
    TagTable &Table = TagTable::get();
    if (Table.Vacant.empty()) {
      Table.Vacant.push_back(Table.Entries.size());
      Table.Entries.emplace_back();
    }
    Found->second = Table.Vacant.back();
    Table.Vacant.pop_back();
    Table.Entries[Found->second] = {By, Now.On};
  }
  return Now.At << TagTable::IndexBits |
         Found->second % (1U << TagTable::IndexBits);
}

void StreamShadow::report(uint64_t Tag, const SE_Finding *Found) {
  if (!Found || Found->StructSize < sizeof(SE_Finding))
    return;
  const TagTable &Table = TagTable::get();
  const size_t Index = Tag % (1U << TagTable::IndexBits);
  std::unique_lock Lock(CheckerMutex);
  if (Index >= Table.Entries.size() || !Table.Entries[Index].On)
    return;
  const auto [By, On] = Table.Entries[Index];
  Lock.unlock();

  const llvm::StringRef Text = Found->Text ? Found->Text : "";
  Findings::get().add(
      {Found->Kind ? Found->Kind : "unknown",
       Found->Places && *Found->Places ? Found->Places : By.describe(),
       Text.rtrim().str() + "\n  in " + By.describe(*On), On,
       Tag >> TagTable::IndexBits});
}

BufferShadow::BufferShadow(const MemoryRange &Range, OriginTy Origin,
                           SourceLocation Where)
    : Memory(*Range.Base), Device(Memory.getDevice().get<DeviceShadow>()),
      Whole(Range.View), Origin(Origin), Where(Where),
      // A device that checks its kernels knows better what they have written.
      Unwritten(Origin < AllocatedForHost &&
                        !Memory.getDevice().has(SE_CAPABILITY_CHECKS)
                    ? Whole.Bytes
                    : 0) {}

void BufferShadow::attach(const MemoryRange &Range, OriginTy Origin,
                          SourceLocation Where) {
  if (!Range.Base || !Range.View.Bytes)
    return;
  auto *Made = new BufferShadow(Range, Origin, Where);
  // Scratch memory still has the shadow of its last lease.
  std::unique_ptr<Shadow> Old(Made);
  {
    std::lock_guard Lock(CheckerMutex);
    Range.Base->Checked.swap(Old);
    Made->MadeAfter = LatestStep;
    if (const ByteBox Box = Made->getAddresses(); Origin == Registered)
      Made->Device.Registered.emplace(Box.Begin, Box.End);
  }
  Old.reset();
  Made->tellPlatform(SE_BUFFER_MADE);
}

BufferShadow::~BufferShadow() {
  tellPlatform(SE_BUFFER_DROPPED);
  if (Origin <= Borrowed || !goesByAddress())
    return;
  const ByteBox Box = getAddresses();
  std::lock_guard Lock(CheckerMutex);
  if (Origin == Registered)
    Device.Registered.erase(Device.Registered.find({Box.Begin, Box.End}));
  else // The collector frees it, with no wait by the program.
    Device.ByAddress.forget(Box);
}

ByteBox BufferShadow::getAddresses() const {
  const auto Begin = reinterpret_cast<uintptr_t>(Whole.Handle);
  return {Begin, Begin + Whole.Bytes};
}

void BufferShadow::tellPlatform(SE_BufferEvent Event) const {
  if (!Memory.getDevice().has(SE_CAPABILITY_CHECKS) || Origin == Variable)
    return;
  const std::string Text = Event == SE_BUFFER_MADE ? describeOrigin() : "";
  Memory.getDevice().getBackend().noteBuffer(
      {sizeof(SE_BufferNote), Event, Whole,
       Text.empty() ? nullptr : Text.c_str()});
}

std::string BufferShadow::describeOrigin() const {
  if (Origin == Variable)
    return "of a module's variable";
  const std::string How = Origin == Registered ? "registered"
                          : Origin >= Borrowed ? "borrowed"
                                               : "allocated";
  return Where.File
             ? How + " at " + Where.File + ":" + std::to_string(Where.Line)
             : How + " at an unknown line";
}

UnwrittenBytes &BufferShadow::getUnwritten() {
  // A program that asks for a buffer's address means to use it elsewhere. One
  // that calls se_malloc() has no other way to name the memory.
  if (!Unwritten.isEmpty() && Memory.isListed() &&
      (Origin == Allocated || Device.LatestUnknownWrite > MadeAfter ||
       Memory.getDevice().has(SE_CAPABILITY_HOST_ADDRESSABLE)))
    Unwritten.clear();
  return Unwritten;
}

} // namespace streamexecutor::detail
