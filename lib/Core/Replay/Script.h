//===- Script.h - The commands that a graph's body issued -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H

#include "Core/Command/RepeatedLaunch.h"
#include "Core/Replay/ScratchPool.h"

#include <memory>
#include <vector>

namespace streamexecutor::detail {

class Queue;

/// Each run of a body is written over the one before, which tells what has
/// changed, and allocates nothing if nothing has. The commands' keys, in order,
/// and their dependencies are the script's *topology*: what a platform's graph
/// is built for.
///
/// It is changed under a lock, where no object may be destroyed. So it moves
/// the references that it no longer needs into the caller's Leftovers.
class Script {
public:
  /// The deepest that loops and branches may nest.
  static constexpr size_t MaxDepth = 64;

  struct Entry {
    explicit Entry(const Command &C) : Stored(C) {}

    /// Whether the values differ from those that were last launched.
    bool IsChanged = true;
    /// Whether the platform has said that it takes the command, since it last
    /// changed.
    bool IsAccepted = false;
    /// How many of the entries after this are its body.
    uint32_t BodyCount = 0;
    StoredCommand Stored;
  };

  /// \p Pool outlives this. \p IsInOrder says that reusing scratch memory costs
  /// no parallelism.
  Script(ScratchPool &Pool, bool IsInOrder)
      : Pool(Pool), IsInOrder(IsInOrder) {}

  /// \name Recording
  /// @{
  void begin(const Timeline &On, Leftovers &Released);
  void add(const Command &C);

  /// Adds a launch with no checks, if one like it came here last time.
  template <typename ArgumentsT>
  bool tryRepeat(const se_launch_config &Config, const KernelImpl &Kernel,
                 const ArgumentsT &Arguments) {
    if (Next == Entries.size())
      return false;
    Entry &E = *Entries[Next];
    auto Hold = [this](Buffer &New) { hold(New); };
    RepeatedLaunch Again(E.Stored, Hold);
    const bool IsRepeated = Again.tryTake(Config, Kernel, Arguments);
    note(E, Again.Changed);
    Next += IsRepeated;
    return IsRepeated;
  }

  /// The command that came here last time, or null.
  const Command *peek() const {
    return Next < Entries.size() ? &Entries[Next]->Stored.get() : nullptr;
  }

  /// Adds a loop or a branch, whose body is what is added until close(), and
  /// returns the argument for that.
  Expected<size_t> open(const Command &Condition);
  /// False unless this is the innermost that is open.
  bool close(size_t Index);

  /// Sets \p Range to scratch memory, if possible where the same allocation lay
  /// last time, so that the commands which use it need no patch. Failing that,
  /// it says what to allocate for addScratch(). With \p IsFrugal, that is no
  /// more than is needed.
  ScratchPool::Shortage takeScratch(size_t Bytes, bool IsFrugal,
                                    MemoryRange &Range, Leftovers &Released);
  void addScratch(MemoryRange Memory, bool IsExtra, size_t Bytes,
                  MemoryRange &Range);
  /// Keeps memory that the body freed, which its commands may reach unseen.
  void addFreed(Buffer &Memory);

  /// Drops the last run's commands and scratch that this run has not yet
  /// repeated.
  void forgetRest(Leftovers &Released);
  /// Ends a run. After a failure the script is of no use.
  Error end(Leftovers &Released);
  /// Ends a run, if it has not ended, and lets go of everything.
  void clear(Leftovers &Released);
  /// @}

  /// \name Around a launch
  /// A *result* is an allocation that outlived its body. It may lie where a
  /// temporary lay before, since no one knew that it would.
  /// @{
  /// Comes before a launch with no body. It adds copies that carry results past
  /// such temporaries, and fails if the result is another script's.
  Error protectResults(Queue &On, const Operation &Op, Leftovers &Released);
  /// Has \p On wait for other streams' work on scratch that has been dropped.
  Error orderAfterScratchUsers(Timeline &On) const;
  /// Follows a body's launch, and has other streams' work on such results wait
  /// for it.
  Error handOverResults(Timeline &On) const;
  /// @}

  /// Fails if \p Backend would refuse any of the commands.
  Error checkEach(PlatformDevice &Backend);

  void noteNewTopology() { HasNewTopology = true; }
  /// Says that the platform's graph now matches.
  void markLaunched();

  llvm::ArrayRef<std::unique_ptr<Entry>> getEntries() const { return Entries; }
  llvm::ArrayRef<const Command *> getCommands() const { return Commands; }
  llvm::ArrayRef<Buffer *> getFreed() const { return Freed; }
  /// The uses of ordinary memory, which no resource stands for.
  llvm::SmallVector<BufferUse> getOrdinaryUses() const;
  bool hasNewTopology() const { return HasNewTopology; }
  bool hasNewValues() const { return HasNewValues; }
  bool hasNewUses() const { return HasNewUses; }

  /// Each resource once.
  llvm::ArrayRef<Resource *> getResources() const { return Resources; }

  /// Describes the launch of \p Graph, which was built from this.
  Command::GraphLaunch getLaunchOf(void *Graph) const {
    return {Graph, Commands.data(), Commands.size(), LastLaunch, HasCallbacks};
  }

private:
  /// One allocation of the body.
  struct Lease {
    ScratchSlot *Slot;
    size_t Bytes;
    /// How many entries come before it, unless it is in a loop or a branch.
    std::optional<size_t> Position;
    /// Whether the buffer outlived the body, whose earlier commands overwrite
    /// it.
    bool IsOverwritten;
  };

  void note(Entry &E, StoredCommand::Change Change) {
    E.IsChanged |= Change.Values;
    HasNewValues |= Change.Values;
    HasNewTopology |= Change.Key;
    HasNewResources |= Change.Resources;
    HasNewUses |= Change.Uses;
  }
  void hold(Resource &Needed);
  /// Brings what the entries are listed by up to date.
  void index(Leftovers &Released);
  void addLease(ScratchSlot &Slot, size_t Bytes, MemoryRange &Range);

  ScratchPool &Pool;
  const bool IsInOrder;
  const uint64_t Id = drawId<Script>();

  std::vector<std::unique_ptr<Entry>> Entries;
  std::vector<Lease> Leases;
  /// The size of each of the last run's allocations that outlived the body, and
  /// zero for the others.
  std::vector<size_t> ResultBytes;
  std::vector<Buffer *> Freed;
  size_t Next = 0, NextLease = 0, NextFreed = 0;
  /// The index of each open condition, and what the pool needs to close it.
  llvm::SmallVector<std::pair<size_t, uint64_t>, 2> Open;
  bool HasNewTopology = true;
  bool HasNewValues = true;
  bool HasNewUses = true;
  bool HasNewResources = false;

  /// What keeps each resource alive: itself, or its scratch slot. While a body
  /// runs, this has the old resources and the new.
  llvm::DenseMap<const Resource *, Ref<Object>> Held;

  /// These are brought up to date by index().
  std::vector<Resource *> Resources;
  std::vector<const Command *> Commands;
  std::vector<const Command *> OrdinaryCopies;
  const Command *LastLaunch = nullptr;
  bool HasCallbacks = false;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H
