//===- Script.h - The commands that a graph's body issued -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H

#include "Core/Command/StoredCommand.h"

#include <memory>
#include <vector>

namespace streamexecutor::detail {

/// Each run of a body is written over the one before, which tells what has
/// changed, and allocates nothing if nothing has. The commands' keys, in order,
/// are the script's *topology*: what a platform's graph is built for.
///
/// It is changed under a lock, where no object may be destroyed. So it moves
/// the references that it no longer needs into the caller's Leftovers.
class Script {
public:
  struct Entry {
    explicit Entry(const Command &C) : Stored(C) {}

    /// Whether the values differ from those that were last launched.
    bool IsChanged = true;
    /// Whether the platform has said that it takes the command, since it last
    /// changed.
    bool IsAccepted = false;
    StoredCommand Stored;
  };

  /// \name Recording
  /// @{
  void begin();
  void add(const Command &C);

  /// Adds a launch with no checks, if the same one came here last time.
  bool tryRepeat(const se_launch_config &Config, const KernelImpl *Kernel,
                 const se_arguments &Arguments) {
    if (Next == Entries.size())
      return false;
    Entry &E = *Entries[Next];
    const bool IsRepeated =
        E.Stored.tryRepeat(Config, Kernel, Arguments, E.IsChanged);
    HasNewValues |= E.IsChanged;
    Next += IsRepeated;
    return IsRepeated;
  }

  /// Sets \p Range to the memory that the same allocation got last time, so
  /// that the commands which use it need no patch. False if its size differs,
  /// or if anyone else holds it or uses it on another stream than \p On.
  bool tryReuseScratch(size_t Bytes, const Timeline &On, MemoryRange &Range);
  void addScratch(const MemoryRange &Range);
  /// Keeps memory that the body freed, which its commands may reach unseen.
  void addFreed(Buffer &Memory);

  /// Drops the last run's commands and scratch that this run has not yet
  /// repeated.
  void forgetRest(Leftovers &Released);
  void end(Leftovers &Released);
  /// @}

  /// Fails if \p Backend would refuse any of the commands.
  Error checkEach(PlatformDevice &Backend);

  /// Says that the platform's graph now matches.
  void markLaunched();

  llvm::ArrayRef<std::unique_ptr<Entry>> getEntries() const { return Entries; }
  llvm::ArrayRef<const Command *> getCommands() const { return Commands; }
  llvm::ArrayRef<Buffer *> getFreed() const { return Freed; }
  /// The uses of ordinary memory, which no resource stands for.
  llvm::SmallVector<BufferUse> getOrdinaryUses() const;
  bool hasNewTopology() const { return HasNewTopology; }
  bool hasNewValues() const { return HasNewValues; }

  /// Each resource once.
  llvm::ArrayRef<Resource *> getResources() const { return Resources; }

  /// Describes the launch of \p Graph, which was built from this.
  Command::GraphLaunch getLaunchOf(void *Graph) const {
    return {Graph, Commands.data(), Commands.size(), LastLaunch, HasCallbacks};
  }

private:
  struct Scratch {
    Buffer *Base;
    SE_Memory View;
  };

  std::vector<std::unique_ptr<Entry>> Entries;
  std::vector<Scratch> Scratches;
  std::vector<Buffer *> Freed;
  size_t NextFreed = 0;
  size_t Next = 0;
  size_t NextScratch = 0;
  bool HasNewTopology = true;
  bool HasNewValues = true;
  bool HasNewResources = false;

  /// While a body runs, this holds the old resources and the new.
  Leftovers Held;

  /// These are brought up to date by end().
  std::vector<Resource *> Resources;
  std::vector<const Command *> Commands;
  std::vector<const Command *> OrdinaryCopies;
  const Command *LastLaunch = nullptr;
  bool HasCallbacks = false;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_SCRIPT_H
