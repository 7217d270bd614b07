//===- PointerBounds.cpp - The memory that a launch may use ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/PointerBounds.h"

#include "platforms/ptx-cpu/Frontend/Allocations.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#include <cerrno>
#include <sys/uio.h>
#include <unistd.h>

namespace streamexecutor::ptxcpu {

static Region makeRegion(std::shared_ptr<HeapBlock> Block) {
  if (!Block)
    return {};
  return {Block->getBegin(), Block->getBytes(), std::move(Block)};
}

PointerBounds::PointerBounds(Heap &Memory, uint64_t QueuedAt, const Program &P,
                             const Provenance &Pointers, const char *Parameters,
                             llvm::ArrayRef<SE_CheckedArgument> Arguments)
    : Memory(Memory), QueuedAt(QueuedAt), P(P) {
  uint64_t Known = 0;
  for (const Provenance::Root &Root : Pointers.getRoots()) {
    Region Made;
    if (Root.Kind == Provenance::Root::SharedVariable) {
      SharedRoots |= uint64_t(1) << Roots.size();
      Made.Bytes = P.SharedVariables.at(Root.Value);
    } else if (Root.Kind == Provenance::Root::GlobalVariable) {
      // Constants share one range, and are checked as they are read.
      if (Root.Value != P.ConstantBank)
        Made.Bytes = measureGlobalRange(Root.Value);
      Made.Begin = Made.Bytes ? Root.Value : 0;
    } else if (const size_t Index = getParameter(Root.Value);
               Index < Arguments.size() && Arguments[Index].Bounds.Handle) {
      const SE_CheckedArgument &Given = Arguments[Index];
      const auto Begin = reinterpret_cast<uintptr_t>(Given.Bounds.Handle);
      Made = {Begin, Given.Bounds.Bytes, Memory.find(Begin), Given.Flags, true};
      // Borrowed memory may claim more than the allocation that it lies in.
      if (Made.Backing && !Made.Backing->contains(Begin, Made.Bytes))
        Made = makeRegion(Made.Backing);
    } else {
      uint64_t Address = 0;
      std::memcpy(&Address, Parameters + Root.Value, sizeof(Address));
      Made = makeRegion(Memory.find(Address));
    }
    Made.Source = &Root;
    Known |= uint64_t(Made.Begin != 0) << Roots.size();
    Roots.push_back(std::move(Made));
  }
  Sources = Pointers.trace(Known | SharedRoots);
}

size_t PointerBounds::getParameter(uint64_t Offset) const {
  return llvm::upper_bound(P.ParameterOffsets, Offset) -
         P.ParameterOffsets.begin() - 1;
}

const Region *PointerBounds::find(unsigned Register, uint64_t Address,
                                  uint64_t Bytes) {
  const PointerSource Source = getSource(Register);
  if (!Source.isKnown())
    return findAnywhere(Address, Bytes);
  // Of arguments that are the same memory, the least strict one counts.
  const Region *Best = nullptr;
  for (uint64_t Rest = Source.Roots; Rest; Rest &= Rest - 1)
    if (const Region &R = Roots[__builtin_ctzll(Rest)];
        R.Begin && R.contains(Address, Bytes) && !isGone(R) &&
        (!Best || (Best->Flags & SE_CHECKED_READ_ONLY)))
      Best = &R;
  return Best;
}

std::optional<PointerBounds::Variable>
PointerBounds::findVariableLeft(unsigned Register, uint64_t Offset,
                                uint64_t Bytes) const {
  const PointerSource Source = getSource(Register);
  if (!Source.isKnown() || (Source.Roots & ~SharedRoots))
    return std::nullopt;
  Variable Left = {};
  for (uint64_t Rest = Source.Roots; Rest; Rest &= Rest - 1) {
    const unsigned Index = __builtin_ctzll(Rest);
    Left = {Roots[Index].Source->Value, Roots[Index].Bytes};
    if (Bytes <= Left.Bytes && Offset - Left.Offset <= Left.Bytes - Bytes)
      return std::nullopt;
  }
  return Left;
}

PointerBounds::Variable PointerBounds::findReach(unsigned Register,
                                                 uint64_t SharedBytes) const {
  // No variable has that many bytes.
  return findVariableLeft(Register, 0, UINT64_MAX)
      .value_or(Variable{0, SharedBytes});
}

void PointerBounds::findOnlyRead(llvm::ArrayRef<unsigned> Registers) {
  uint64_t Written = 0;
  for (const unsigned Register : Registers) {
    if (!getSource(Register).isKnown())
      return;
    Written |= getSource(Register).Roots;
  }
  for (Region &R : Roots) {
    R.IsOnlyRead = R.Begin;
    for (uint64_t Rest = Written; Rest; Rest &= Rest - 1) {
      const Region &Other = Roots[__builtin_ctzll(Rest)];
      R.IsOnlyRead &= R.Begin + R.Bytes <= Other.Begin ||
                      Other.Begin + Other.Bytes <= R.Begin;
    }
  }
}

const Region *PointerBounds::findSole(unsigned Register) const {
  const PointerSource Source = getSource(Register);
  if (!Source.isKnown() || !llvm::isPowerOf2_64(Source.Roots))
    return nullptr;
  const Region &R = Roots[__builtin_ctzll(Source.Roots)];
  return R.Begin && !isGone(R) ? &R : nullptr;
}

const Region *PointerBounds::findAnywhere(uint64_t Address, uint64_t Bytes) {
  // A launch's own buffers live as long as it does, even if they are dropped.
  for (const Region &Root : Roots)
    if (Root.IsHeld && !Root.Flags && Root.contains(Address, Bytes))
      return &Root;
  auto Known = Found.lower_bound(Address);
  if (Known == Found.end() || Known->second.Begin > Address) {
    Region Made = makeRegion(Memory.find(Address));
    if (!Made.Backing)
      return isMapped(Address, Bytes) ? &Foreign : nullptr;
    if (Found.size() == MaxFound)
      Found.clear();
    Made.IsHeld = llvm::any_of(Roots, [&](const Region &Root) {
      return Root.IsHeld && Root.Backing == Made.Backing;
    });
    Known = Found.emplace(Made.Begin + Made.Bytes - 1, Made).first;
  }
  const Region &R = Known->second;
  return R.contains(Address, Bytes) && !isGone(R) ? &R : nullptr;
}

static bool isReadable(uint64_t Address) {
  char Byte = 0;
  const iovec To = {&Byte, 1}, From = {reinterpret_cast<void *>(Address), 1};
  return process_vm_readv(getpid(), &To, 1, &From, 1, 0) == 1 ||
         errno != EFAULT;
}

bool PointerBounds::isMapped(uint64_t Address, uint64_t Bytes) {
  static const uint64_t PageBytes = llvm::sys::Process::getPageSizeEstimate();
  // A run of lanes is asked about as a whole only if it is short.
  constexpr uint64_t MaxBytes = 1 << 20;
  if (Bytes > MaxBytes || Address + Bytes < Address)
    return false;
  for (uint64_t Page = Address / PageBytes;
       Page <= (Address + Bytes - 1) / PageBytes; ++Page) {
    if (!MappedPages.contains(Page) && !isReadable(Page * PageBytes))
      return false;
    MappedPages.insert(Page);
  }
  return true;
}

const Region &PointerBounds::findNearestRoot(uint64_t Bits,
                                             uint64_t Address) const {
  auto GetDistance = [&](const Region &R) {
    return Address < R.Begin ? R.Begin - Address
                             : Address - std::min(Address, R.Begin + R.Bytes);
  };
  const Region *Nearest = &Roots[__builtin_ctzll(Bits)];
  for (; Bits; Bits &= Bits - 1)
    if (const Region &R = Roots[__builtin_ctzll(Bits)];
        GetDistance(R) < GetDistance(*Nearest))
      Nearest = &R;
  return *Nearest;
}

bool PointerBounds::leavesSlice(unsigned Register, uint64_t Address,
                                uint64_t Bytes) const {
  const PointerSource Source = getSource(Register);
  if (!Source.isKnown())
    return false;
  const Region &R = findNearestRoot(Source.Roots, Address);
  return (R.Flags & SE_CHECKED_SLICE) &&
         (!R.Backing || R.Backing->contains(Address, Bytes));
}

PointerBounds::Flaw PointerBounds::explain(unsigned Register, uint64_t Address,
                                           uint64_t Bytes) const {
  const PointerSource Source = getSource(Register);
  const Region Elsewhere = makeRegion(Memory.find(Address));
  const Region &R =
      Source.isKnown() ? findNearestRoot(Source.Roots, Address) : Elsewhere;
  // Other addresses change from run to run.
  constexpr uint64_t MaxNullOffset = 1 << 30;
  if (!R.Begin)
    return {Hazard::Bounds,
            Address < MaxNullOffset
                ? llvm::formatv("at address {0:x}, where there is no memory",
                                Address)
                      .str()
                : "at an address where there is no memory"};
  const std::string Where = describe(R, Address);
  if (isGone(R))
    return {Hazard::Freed, Where + ", which has been freed"};
  if (leavesSlice(Register, Address, Bytes))
    return {Hazard::Slice, Where + ", but the inferred schedule counts on its "
                                   "keeping within that slice"};
  return {Hazard::Bounds, Where + ", which is out of bounds"};
}

std::string PointerBounds::describe(const Region &Within,
                                    uint64_t Address) const {
  if (!Within.Begin)
    return "in memory that no buffer of the launch has";
  std::string What = Within.Flags & SE_CHECKED_SLICE
                         ? "a slice of " + countBytes(Within.Bytes)
                         : "a buffer of " + countBytes(Within.Bytes);
  if (const HeapBlock *Block = Within.Backing.get())
    What = Block->getBytes() == Within.Bytes
               ? Memory.describe(*Block)
               : What + " in " + Memory.describe(*Block);
  if (const Provenance::Root *Root = Within.Source)
    What = Root->Kind == Provenance::Root::GlobalVariable
               ? "a variable of " + countBytes(Within.Bytes)
               : llvm::formatv("parameter {0} ({1})", getParameter(Root->Value),
                               What)
                     .str();
  return llvm::formatv("at offset {0} of {1}", int64_t(Address - Within.Begin),
                       What);
}

} // namespace streamexecutor::ptxcpu
