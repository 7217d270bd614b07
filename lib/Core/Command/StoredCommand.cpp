//===- StoredCommand.cpp - A command that is kept for later ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/StoredCommand.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace streamexecutor::detail {

template <typename T>
size_t StoredCommand::append(const T *Data, size_t Count) {
  const size_t First = Values.size(), Bytes = Count * sizeof(T);
  Values.resize(First + llvm::divideCeil(Bytes, sizeof(uint64_t)));
  if (Bytes)
    std::memcpy(&Values[First], Data, Bytes);
  return First;
}

void StoredCommand::takeArguments() {
  const SE_Arguments &Given = *Stored.Launch.Arguments;
  append(&Given.Count);
  const size_t Types = append(Given.Types, Given.Count),
               Sizes = append(Given.Sizes, Given.Count);
  llvm::SmallVector<size_t, 16> Places;
  for (size_t I = 0; I < Given.Count; ++I)
    Places.push_back(append(static_cast<const char *>(Given.Addresses[I]),
                            Given.Types[I] == SE_ARGUMENT_VALUE ? Given.Sizes[I]
                            : Given.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY
                                ? sizeof(SE_Memory)
                                : 0));

  // Values no longer grows, so it can be pointed into.
  Addresses.assign(Given.Count, nullptr);
  Parameters.clear();
  for (size_t I = 0; I < Given.Count; ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY)
      Parameters.push_back(Addresses[I] = Values.data() + Places[I]);
  Arguments = {sizeof(SE_Arguments),
               Given.Count,
               Addresses.data(),
               reinterpret_cast<const size_t *>(Values.data() + Sizes),
               reinterpret_cast<const uint8_t *>(Values.data() + Types),
               Parameters.data(),
               Given.SharedBytes};
  Stored.Launch.Arguments = &Arguments;
}

void StoredCommand::takeCopies() {
  Uses.assign(Stored.Uses.begin(), Stored.Uses.end());
  Resources.assign(Stored.Resources.begin(), Stored.Resources.end());
  Stored.Uses = Uses;
  Stored.Resources = Resources;

  Values.clear();
  auto Append = [&](const auto &...Fields) { (append(&Fields), ...); };
  switch (Stored.Tag) {
  case Command::Kind::Launch:
    if (Stored.Launch.Attributes)
      Stored.Launch.Attributes = &(Attributes = *Stored.Launch.Attributes);
    Append(Stored.Launch.Grid, Stored.Launch.Block);
    return takeArguments();
  case Command::Kind::Copy:
    return Append(Stored.Copy.Source, Stored.Copy.Destination,
                  Stored.Copy.Extent, Stored.Copy.SourcePitch,
                  Stored.Copy.DestinationPitch);
  case Command::Kind::Fill: {
    Append(Stored.Fill.Destination, Stored.Fill.PatternBytes);
    const size_t Pattern =
        append(static_cast<const char *>(Stored.Fill.Pattern),
               Stored.Fill.PatternBytes);
    Stored.Fill.Pattern = &Values[Pattern];
    return;
  }
  case Command::Kind::Callback:
    return Append(Stored.Callback.Context);
  case Command::Kind::Native:
    return Append(Stored.Native->getRevision());
  case Command::Kind::Loop:
  case Command::Kind::Branch:
    return Append(Stored.Condition.Flag);
  case Command::Kind::Replay:
    llvm_unreachable("replays do not nest");
  }
}

StoredCommand::Change StoredCommand::assign(const Command &New) {
  Change Result;
  Result.Key = !(New.getKey() == Stored.getKey());
  Result.Resources =
      New.Resources != Stored.Resources ||
      !std::equal(Uses.begin(), Uses.end(), New.Uses.begin(), New.Uses.end(),
                  [](const BufferUse &A, const BufferUse &B) {
                    return A.Base == B.Base;
                  });
  auto GetTypes = [](const Command &C) {
    const SE_Arguments *Given =
        C.Tag == Command::Kind::Launch ? C.Launch.Arguments : nullptr;
    return Given ? llvm::ArrayRef<uint8_t>(Given->Types, Given->Count)
                 : llvm::ArrayRef<uint8_t>();
  };
  // Two handles of one kernel may have been declared to have other uses.
  Result.Uses = Result.Key ||
                (New.Tag == Command::Kind::Launch &&
                 &New.getKernel() != &Stored.getKernel()) ||
                New.Uses != Stored.Uses ||
                New.HasUnknownUses != Stored.HasUnknownUses ||
                GetTypes(New) != GetTypes(Stored);
  const ValueList OldValues = Values;
  Stored = New;
  takeCopies();
  // Other memory may have come to lie at the same address.
  Result.Values = Result.Key || Result.Resources || Values != OldValues;
  return Result;
}

} // namespace streamexecutor::detail
