//===- AccessHistory.cpp - Who last touched each byte ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/AccessHistory.h"

namespace streamexecutor::detail {

void AccessHistory::clear() {
  Pieces = {{{0, 0}, {}}};
  Readers.clear();
}

AccessHistory::PieceMap::iterator AccessHistory::split(uintptr_t Space,
                                                       uintptr_t Place) {
  const PieceMap::key_type Key(Space, Place);
  const auto After = Pieces.upper_bound(Key), Around = std::prev(After);
  return Around->first == Key ? Around
                              : Pieces.emplace_hint(After, Key, Around->second);
}

void AccessHistory::followReaders(uint32_t Node, uint32_t LastReader,
                                  llvm::SmallVectorImpl<uint32_t> &Earlier) {
  for (uint32_t Index = LastReader; Index != None;) {
    Reader &Each = Readers[Index];
    if (Each.Follower == Node ||
        (Each.Follower != None && Each.Length > MaxExact))
      return Earlier.push_back(Each.Follower);
    Earlier.push_back(Each.Node);
    Each.Follower = Node;
    Index = Each.Next;
  }
}

void AccessHistory::add(uint32_t Node, const ByteAccess &Access,
                        llvm::SmallVectorImpl<uint32_t> &Earlier) {
  const auto First = split(Access.Space, Access.Begin);
  auto Last = std::next(First);
  if (Last == Pieces.end() ||
      Last->first != std::pair(Access.Space, Access.End))
    Last = split(Access.Space, Access.End);

  // A write merges its pieces, which pays for visiting them.
  auto Each = First;
  for (uint32_t Count = 0; Each != Last && Count < MaxExact; ++Count)
    ++Each;
  const bool Merges = Access.IsWrite || Each != Last;

  for (Each = First; Each != Last; ++Each) {
    auto &[Writer, LastReader] = Each->second;
    if (Merges && LastReader != None)
      followReaders(Node, LastReader, Earlier);
    else if (Writer != None)
      Earlier.push_back(Writer);
    if (Merges)
      continue;
    Readers.push_back({Node, LastReader,
                       LastReader == None ? 1 : Readers[LastReader].Length + 1,
                       None});
    LastReader = Readers.size() - 1;
  }
  if (Merges) {
    Pieces.erase(std::next(First), Last);
    First->second = {Node, None};
  }
}

} // namespace streamexecutor::detail
