//===- RecordedCommand.cpp - A command that is kept for later -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/RecordedCommand.h"
#include "Core/StreamImpl.h"

#include <cstring>

namespace streamexecutor::detail {

bool areEqual(const SE_LaunchAttributes &A, const SE_LaunchAttributes &B) {
  return A.Flags == B.Flags &&
         (!A.Flags ||
          (std::equal(A.Cluster, A.Cluster + 3, B.Cluster) &&
           A.CarveoutPercent == B.CarveoutPercent && A.Priority == B.Priority));
}

bool operator==(const CommandShape &A, const CommandShape &B) {
  return A.Kind == B.Kind && A.Kernel == B.Kernel &&
         A.Direction == B.Direction && areEqual(A.Attributes, B.Attributes);
}

static size_t countWords(size_t Bytes) {
  return llvm::divideCeil(Bytes, sizeof(uint64_t));
}

void RecordedCommand::assignLaunch(const SE_Launch &New) {
  const SE_Arguments &Given = *New.Arguments;
  Types.assign(Given.Types, Given.Types + Given.Count);
  Sizes.assign(Given.Sizes, Given.Sizes + Given.Count);
  auto GetStoredBytes = [&](size_t I) {
    return Types[I] == SE_ARGUMENT_VALUE           ? Sizes[I]
           : Types[I] == SE_ARGUMENT_GLOBAL_MEMORY ? sizeof(SE_Memory)
                                                   : 0;
  };
  size_t WordCount = 0;
  for (size_t I = 0; I < Given.Count; ++I)
    WordCount += countWords(GetStoredBytes(I));
  Words.assign(WordCount, 0);

  Addresses.assign(Given.Count, nullptr);
  Parameters.clear();
  uint64_t *Next = Words.data();
  for (size_t I = 0; I < Given.Count; ++I) {
    if (Types[I] == SE_ARGUMENT_SHARED_MEMORY)
      continue;
    Addresses[I] = std::memcpy(Next, Given.Addresses[I], GetStoredBytes(I));
    Parameters.push_back(Next);
    Next += countWords(GetStoredBytes(I));
  }
  Arguments = {sizeof(SE_Arguments), Given.Count,  Addresses.data(),
               Sizes.data(),         Types.data(), Parameters.data(),
               Given.SharedBytes};

  Shape.Kernel = New.Kernel;
  Launch = New;
  Launch.Arguments = &Arguments;
  if (New.Attributes) {
    Shape.Attributes = *New.Attributes;
    Launch.Attributes = &Shape.Attributes;
  }
}

RecordedCommand::Change
RecordedCommand::assign(const Operation &NewOp, const SE_Command &New,
                        llvm::ArrayRef<Resource *> NewUsed) {
  const CommandShape OldShape = std::exchange(Shape, {});
  const llvm::SmallString<128> OldValues = getValues();
  Kernel = New.Launch ? NewUsed[0] : nullptr;
  if (New.Launch) {
    assignLaunch(*New.Launch);
    Command = makeCommand(Launch);
  } else if (New.Copy) {
    Shape.Kind = CommandShape::Copy;
    Shape.Direction = New.Copy->Direction;
    Command = makeCommand(Copy = *New.Copy);
  } else if (New.Fill) {
    Shape.Kind = CommandShape::Fill;
    Command = makeCommand(Fill = *New.Fill);
    Words.assign(countWords(Fill.PatternBytes), 0);
    Fill.Pattern = std::memcpy(Words.data(), Fill.Pattern, Fill.PatternBytes);
  } else {
    Shape.Kind = CommandShape::Callback;
    Command = makeCommand(Callback = *New.Callback);
  }

  Change Result;
  Result.Shape = !(Shape == OldShape);
  Result.Resources = NewUsed != getResources();
  // Other memory may have come to lie at the same address.
  Result.Values = Result.Resources || getValues() != OldValues;
  Op = NewOp;
  Used.assign(NewUsed.begin(), NewUsed.end());
  return Result;
}

llvm::SmallString<128> RecordedCommand::getValues() const {
  llvm::SmallString<128> Bytes;
  auto AppendAll = [&](const auto *First, size_t Count) {
    Bytes.append(reinterpret_cast<const char *>(First),
                 reinterpret_cast<const char *>(First + Count));
  };
  auto Append = [&](const auto &...Fields) { (AppendAll(&Fields, 1), ...); };
  if (Command.Launch) {
    Append(Launch.Grid, Launch.Block, Arguments.Count);
    AppendAll(Types.data(), Types.size());
    AppendAll(Sizes.data(), Sizes.size());
  } else if (Command.Copy) {
    Append(Copy.Source, Copy.Destination, Copy.Extent, Copy.SourcePitch,
           Copy.DestinationPitch);
  } else if (Command.Fill) {
    Append(Fill.Destination, Fill.PatternBytes);
  } else {
    Append(Callback.Context);
  }
  if (Command.Launch || Command.Fill)
    AppendAll(Words.data(), Words.size());
  return Bytes;
}

} // namespace streamexecutor::detail
