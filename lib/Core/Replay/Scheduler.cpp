//===- Scheduler.cpp - Keeping a script's dependencies current ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Scheduler.h"

namespace streamexecutor::detail {

/// Native calls share what no use shows, such as a library's workspace or a
/// communicator. So each writes this, in a space that is no buffer's.
constexpr ByteAccess LibraryState = {1, 0, 1, true};

/// Lists \p Use. False if it cannot be told what else lies there.
static bool listUse(const BufferUse &Use, bool IsWrite,
                    std::vector<ByteAccess> &Accesses) {
  if (!Use.Bytes)
    return true;
  const Buffer *Base = Use.Base;
  if (!Base || (IsWrite && Base->isVariable()))
    return false;
  if (Base->isFlat()) {
    Accesses.push_back({0, Use.Address, Use.Address + Use.Bytes, IsWrite});
    return true;
  }
  // With no addresses, borrowed memory may be a part of any other.
  Accesses.push_back({reinterpret_cast<uintptr_t>(Base), Use.Offset,
                      Use.Offset + Use.Bytes, IsWrite});
  return Base->getAllocated().Bytes;
}

static bool listUses(llvm::ArrayRef<BufferUse> Uses,
                     std::vector<ByteAccess> &Accesses) {
  return llvm::all_of(Uses, [&](const BufferUse &Use) {
    return listUse(Use, Use.Mode == BufferUse::Write, Accesses);
  });
}

static bool listLaunch(const Command &C, std::vector<ByteAccess> &Accesses) {
  const ArgumentUses &Code = C.getKernel().getUses().get(*C.Launch.Arguments);
  if (Code.Reach == KernelEffects::Anything ||
      (Code.Reach == KernelEffects::Arguments && C.HasUnknownUses))
    return false;
  const BufferUse *Next = C.Uses.begin();
  for (size_t I = 0; I < Code.Types.size(); ++I) {
    if (Code.Types[I] != SE_ARGUMENT_GLOBAL_MEMORY)
      continue;
    const BufferUse &Use = *Next++;
    const bool IsWrite = Code.Uses[I] == SE_USE_WRITE &&
                         (Code.IsDeclared || Use.Mode == BufferUse::Write);
    if (Code.Uses[I] != SE_USE_NONE && !listUse(Use, IsWrite, Accesses))
      return false;
  }
  return true;
}

static bool listCopy(const Command &C, std::vector<ByteAccess> &Accesses) {
  const bool IsOnHost[] = {C.Copy.Direction == SE_COPY_HOST_TO_DEVICE,
                           C.Copy.Direction == SE_COPY_DEVICE_TO_HOST};
  for (const size_t Side : {0, 1}) {
    const BufferUse &Use = C.Uses[Side];
    if (IsOnHost[Side] && !Use.Base)
      Accesses.push_back({0, Use.Address, Use.Address + Use.Bytes,
                          Use.Mode == BufferUse::Write});
    else if (!listUses(Use, Accesses))
      return false;
  }
  return true;
}

/// Lists what \p C touches. False if it may touch more.
static bool listAccesses(const Command &C, std::vector<ByteAccess> &Accesses) {
  switch (C.Tag) {
  case Command::Kind::Launch:
    return listLaunch(C, Accesses);
  case Command::Kind::Copy:
    return listCopy(C, Accesses);
  case Command::Kind::Native:
    Accesses.push_back(LibraryState);
    [[fallthrough]];
  case Command::Kind::Fill:
  case Command::Kind::Callback:
  case Command::Kind::Loop:
  case Command::Kind::Branch:
  case Command::Kind::Replay:
    return !C.HasUnknownUses && listUses(C.Uses, Accesses);
  }
  llvm_unreachable("the tag is damaged");
}

bool Scheduler::update(const Script &Commands) {
  Listed.Nodes.clear();
  Listed.Accesses.clear();
  for (const auto &E : Commands.getEntries()) {
    const bool IsKnown =
        Infers && listAccesses(E->Stored.get(), Listed.Accesses);
    Listed.Nodes.push_back({static_cast<uint32_t>(Listed.Accesses.size()),
                            E->BodyCount, !IsKnown});
  }
  if (Listed.Nodes == Known.Nodes) {
    if (!KnownAliasing)
      KnownAliasing.emplace(Known.Accesses);
    if (KnownAliasing->holdsFor(Listed.Accesses))
      return false;
  }
  KnownAliasing.reset();
  std::swap(Known, Listed);
  Dependencies Found = Dependencies::infer(Known);
  if (Found == Order)
    return false;
  Order = std::move(Found);
  return true;
}

} // namespace streamexecutor::detail
