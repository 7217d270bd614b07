//===- AddressSpaces.cpp - Where the bytes of an access lie ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/AddressSpaces.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstdlib>

namespace streamexecutor::ptxcpu {

bool AddressSpaces::addBlock(BlockState &Block) {
  const Program &P = Launch.Plan.getProgram();
  SharedBytes = P.getSharedBytes(Block.DynamicSharedBytes);
  LocalBytes = P.LocalBytes;
  ThreadCount = uint64_t{Block.WarpCount} * WarpSize;
  void *States = std::calloc(SharedBytes + LocalBytes * ThreadCount + 1, 1);
  Blocks.push_back({&Block,
                    reinterpret_cast<uintptr_t>(Block.OwnShared),
                    reinterpret_cast<uintptr_t>(Block.Local),
                    {static_cast<ByteState *>(States), std::free}});
  if (Blocks.size() == 1)
    openWindows(Blocks[0]);
  return States;
}

void AddressSpaces::openWindows(const BlockMemory &First) {
  Windows.resize(Launch.Sites.size());
  QuietWindows = Windows;
  for (const Watch &X : Launch.Plan.getWatches()) {
    if (X.Action > Watch::Atomic || Launch.Plan.isPlain())
      continue;
    const uint32_t Site = X.getSite();
    // Strips know no other way to an address.
    if (X.Pointer != PointerBounds::NoRegister &&
        X.Watched->Operands[!X.Watched->Meaning->is(Opcode::NoResult)].Home !=
            ptx::Space::Generic)
      continue;
    if (X.Where == ptx::Space::Shared) {
      const PointerBounds::Variable Within =
          Launch.Bounds.findReach(X.Pointer, SharedBytes);
      QuietWindows[Site] = {First.Shared + Within.Offset,
                            First.Shared + Within.Offset + Within.Bytes};
    } else if (const Region *R = Launch.Bounds.findSole(X.Pointer);
               R && R->IsOnlyRead &&
               (X.Where == ptx::Space::Global ||
                X.Where == ptx::Space::Generic) &&
               (!R->Backing ||
                (R->Backing->getKind() != HeapBlock::FromKernel &&
                 R->Backing->isAllDefined()))) {
      QuietWindows[Site] = Windows[Site] = {R->Begin, R->Begin + R->Bytes};
    }
  }
}

void AddressSpaces::start() {
  // Which cluster has had the memory before must not show in any result.
  auto Forget = [](uint64_t Address, ByteState *States, uint64_t Bytes) {
    std::memset(reinterpret_cast<char *>(Address), 0, Bytes);
    ptxcpu::setStates(States, Bytes, ByteState::Unwritten);
  };
  for (BlockMemory &B : Blocks) {
    Forget(B.Shared, B.States.get(), SharedBytes);
    B.DefinedEnd = B.Shared;
    B.IsQuiet = false;
    B.State->Windows = Windows.data();
    for (uint64_t T = 0; B.DirtyEnd && T < ThreadCount; ++T)
      Forget(B.Local + T * LocalBytes + B.DirtyBegin,
             B.States.get() + SharedBytes + T * LocalBytes + B.DirtyBegin,
             B.DirtyEnd - B.DirtyBegin);
    B.DirtyBegin = UINT64_MAX;
    B.DirtyEnd = 0;
  }
}

void AddressSpaces::noteBarrier(unsigned Rank, bool IsQuiet) {
  BlockMemory &B = Blocks[Rank];
  uint64_t Done = B.DefinedEnd - B.Shared;
  while (Done < SharedBytes && !Launch.Plan.isPlain()) {
    const uint64_t Step = std::min<uint64_t>(SharedBytes - Done, 64);
    if (!areDefined(B.States.get() + Done, Step))
      break;
    Done += Step;
  }
  B.DefinedEnd = B.Shared + Done;
  B.IsQuiet = IsQuiet;
  B.State->Windows = IsQuiet && Done == SharedBytes && Rank == 0
                         ? QuietWindows.data()
                         : Windows.data();
}

std::optional<MemoryPlace> AddressSpaces::placeAll(const WarpState &W,
                                                   const Watch &X,
                                                   const LocatedAccess &L) {
  if (Launch.Plan.isPlain() || (L.Bits & (X.Bytes - 1)) || L.Most > INT64_MAX)
    return std::nullopt;
  const uint32_t Rank = W.Block->ClusterRank;
  const uint64_t Shared = Blocks[Rank].Shared, End = L.Most + X.Bytes;
  const bool IsGeneric = X.Where == ptx::Space::Generic;
  if ((IsGeneric || X.Where == ptx::Space::Shared) && L.Least >= Shared &&
      End <= Shared + SharedBytes &&
      !Launch.Bounds.findVariableLeft(X.Pointer, L.Least - Shared,
                                      End - L.Least))
    return MemoryPlace{ptx::Space::Shared, Rank};
  if (X.Where != ptx::Space::Global && X.Where != ptx::Space::Shared &&
      X.Where != ptx::Space::Constant && X.Action != Watch::Atomic &&
      X.Bytes <= LocalBytes) {
    const uint64_t Frames =
        Blocks[Rank].Local + uint64_t{W.Warp} * WarpSize * LocalBytes;
    bool AreOwn = true;
    W.forEachActive([&](unsigned Lane) {
      AreOwn &= L.Addresses[Lane] - (Frames + Lane * LocalBytes) <=
                LocalBytes - X.Bytes;
    });
    if (AreOwn)
      return MemoryPlace{ptx::Space::Local, Rank};
  }
  if (!IsGeneric && X.Where != ptx::Space::Global)
    return std::nullopt;
  // The host's memory has no bounds, and may have anything between two lanes.
  const Region *Within = Launch.Bounds.find(X.Pointer, L.Least, End - L.Least);
  if (!Within || !Within->Begin ||
      (X.MayWriteGlobal && (Within->Flags & SE_CHECKED_READ_ONLY)))
    return std::nullopt;
  return MemoryPlace{ptx::Space::Global, 0, Within};
}

void AddressSpaces::report(Hazard Kind, const WarpState &W, unsigned Lane,
                           uint64_t Bytes,
                           llvm::function_ref<std::string()> DescribePlace) {
  const llvm::StringRef Spelling = Launch.Plan.getProgram().Spellings[W.Origin];
  Launch.Found.report(Kind, {Order.getCluster(), LaneSet(W, 0).First + Lane},
                      Spelling, [&] {
                        return llvm::formatv("uses {0} on {1} {2}",
                                             Launch.Names.describe(Spelling),
                                             countBytes(Bytes), DescribePlace())
                            .str();
                      });
  if (Kind == Hazard::Misaligned ||
      (Launch.Request.IsStrict && Kind != Hazard::Const &&
       Kind != Hazard::Slice))
    W.fail(Lane,
           "its access to " + countBytes(Bytes) + " is " +
               (Kind == Hazard::Misaligned ? "misaligned" : "out of bounds"));
}

std::optional<MemoryPlace> AddressSpaces::place(const WarpState &W,
                                                const Watch &X, unsigned Lane,
                                                const AccessRequest &Wanted) {
  AccessVerdict Verdict = W.inspect(Lane, Wanted);
  if (!Verdict.Flaw && X.Action == Watch::Atomic &&
      Verdict.Found != ptx::Space::Global &&
      Verdict.Found != ptx::Space::Shared)
    Verdict.Flaw = "neither global nor shared, as an atomic's must be";
  const uint64_t Address = Wanted.Address;
  const bool IsOwn =
      Address - reinterpret_cast<uintptr_t>(Own.data()) < Own.size();
  if (Verdict.Found == ptx::Space::Global && !IsOwn &&
      (Wanted.Where == ptx::Space::Generic ||
       Wanted.Where == ptx::Space::Global))
    return placeInGlobal(W, X, Lane, Wanted);

  const bool HasStates =
      Verdict.Found == ptx::Space::Shared || Verdict.Found == ptx::Space::Local;
  const MemoryPlace Place = {HasStates ? Verdict.Found : ptx::Space::Constant,
                             Verdict.Rank};
  if (const uint64_t Offset = Address - Blocks[Place.Rank].Shared;
      Place.isShared() && !Verdict.Flaw && X.Action <= Watch::Atomic)
    if (const auto Left =
            Launch.Bounds.findVariableLeft(X.Pointer, Offset, Wanted.Bytes))
      report(Hazard::Bounds, W, Lane, Wanted.Bytes, [&] {
        return llvm::formatv("at offset {0} of a shared variable of {1}, which "
                             "is out of bounds",
                             int64_t(Offset - Left->Offset),
                             countBytes(Left->Bytes))
            .str();
      });
  // `ld.const` may follow a pointer to global memory, and is not recorded.
  if (Verdict.Found == ptx::Space::Global)
    Launch.abandon();
  if (!Verdict.Flaw &&
      (Verdict.Found != ptx::Space::Global ||
       (!IsOwn && Launch.Bounds.isMapped(Address, Wanted.Bytes))))
    return Place;

  const llvm::StringRef Flaw = Verdict.Flaw ? Verdict.Flaw : "out of bounds";
  report(Flaw == "misaligned" ? Hazard::Misaligned : Hazard::Bounds, W, Lane,
         Wanted.Bytes, [&] {
           const BlockMemory &B = Blocks[W.Block->ClusterRank];
           std::string Where = "of memory";
           if (Place.isShared())
             Where = describe(Place, Address);
           else if (Wanted.Where == ptx::Space::Shared)
             Where = llvm::formatv("at offset {0} of {1} of shared memory",
                                   int32_t(Address - B.Shared),
                                   countBytes(SharedBytes));
           else if (Wanted.Where == ptx::Space::Local)
             Where = "of local memory";
           return Where + ", which is " + Flaw.str();
         });
  // Another block's memory is still there.
  if (Place.isShared() && Place.Rank != W.Block->ClusterRank &&
      Address % Wanted.Alignment == 0)
    return Place;
  return std::nullopt;
}

std::optional<MemoryPlace>
AddressSpaces::placeInGlobal(const WarpState &W, const Watch &X, unsigned Lane,
                             const AccessRequest &Wanted) {
  PointerBounds &Bounds = Launch.Bounds;
  const uint64_t Address = Wanted.Address, Bytes = Wanted.Bytes;
  const Region *Within = Bounds.find(X.Pointer, Address, Bytes);
  if (!Within) {
    const PointerBounds::Flaw Flaw = Bounds.explain(X.Pointer, Address, Bytes);
    report(Flaw.Kind, W, Lane, Bytes, [&] { return Flaw.Text; });
    // An access to a live buffer harms only the program's own data, so it is
    // made.
    if (const Region *Other =
            Bounds.find(PointerBounds::NoRegister, Address, Bytes);
        Other && (Other->Begin || Flaw.Kind == Hazard::Slice))
      Within = Other;
  }
  if (!Within)
    return !X.MayWriteGlobal && Address % Wanted.Alignment == 0 &&
                   Bounds.isMapped(Address, Bytes)
               ? std::optional(MemoryPlace())
               : std::nullopt;

  if (Address % Wanted.Alignment) {
    report(Hazard::Misaligned, W, Lane, Bytes, [&] {
      return Bounds.describe(*Within, Address) + ", which is misaligned";
    });
    return std::nullopt;
  }
  if (X.MayWriteGlobal && (Within->Flags & SE_CHECKED_READ_ONLY))
    report(Hazard::Const, W, Lane, Bytes, [&] {
      return Bounds.describe(*Within, Address) +
             ", which the launch was only to read";
    });
  return MemoryPlace{ptx::Space::Global, 0, Within};
}

std::string AddressSpaces::describe(const MemoryPlace &Place,
                                    uint64_t Address) const {
  if (Place.isGlobal())
    return Launch.Bounds.describe(*Place.Within, Address);
  return llvm::formatv(
      "at offset {0} of {1}shared memory", Address - Blocks[Place.Rank].Shared,
      Blocks.size() > 1 ? "rank " + std::to_string(Place.Rank) + "'s " : "");
}

ByteState *AddressSpaces::locateStates(const MemoryPlace &Place,
                                       uint64_t Address) {
  const BlockMemory &B = Blocks[Place.Rank];
  return B.States.get() + (Place.isShared() ? Address - B.Shared
                                            : Address - B.Local + SharedBytes);
}

ByteState *AddressSpaces::changeStates(const MemoryPlace &Place,
                                       uint64_t Address, uint64_t Bytes) {
  if (BlockMemory &B = Blocks[Place.Rank]; !Place.isShared()) {
    const uint64_t Offset = (Address - B.Local) % LocalBytes;
    B.DirtyBegin = std::min(B.DirtyBegin, Offset);
    B.DirtyEnd = std::max(B.DirtyEnd, std::min(Offset + Bytes, LocalBytes));
  }
  return locateStates(Place, Address);
}

const ByteState *AddressSpaces::findUndefined(const MemoryPlace &Place,
                                              uint64_t Address,
                                              uint64_t Bytes) {
  if (isAllDefined(Place, Address + Bytes))
    return nullptr;
  // A look for the host's writes takes in bytes that may be another cluster's.
  if (Place.isGlobal() && Launch.Guess) {
    if (!Place.Within->Backing->isKnownDefined(Address, Bytes))
      Launch.abandon();
    return nullptr;
  }
  const ByteState *States =
      Place.isGlobal() ? Place.Within->Backing->getStates(Address, Bytes)
                       : locateStates(Place, Address);
  return areDefined(States, Bytes) ? nullptr : States;
}

void AddressSpaces::define(const MemoryPlace &Place, uint64_t Address,
                           uint64_t Bytes) {
  if (isAllDefined(Place, Address + Bytes))
    return;
  if (Place.isGlobal())
    return Place.Within->Backing->define(Address, Bytes);
  ptxcpu::setStates(changeStates(Place, Address, Bytes), Bytes,
                    ByteState::Defined);
}

void AddressSpaces::setStates(const MemoryPlace &Place, uint64_t Address,
                              llvm::ArrayRef<ByteState> New) {
  // A speculation saves no states that are defined.
  if (Place.isGlobal() && Launch.Guess)
    return Launch.abandon();
  if (Place.isGlobal() && Place.Within->Backing)
    Place.Within->Backing->setStates(Address, New);
  if (Place.isShared()) {
    uint64_t &End = Blocks[Place.Rank].DefinedEnd;
    End = std::min(End, Address);
    Blocks[Place.Rank].State->Windows = Windows.data();
  }
  if (Place.isShared() || Place.Where == ptx::Space::Local)
    std::memmove(changeStates(Place, Address, New.size()), New.data(),
                 New.size());
}

} // namespace streamexecutor::ptxcpu
