//===- Script.h - The commands that a graph's body issued -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_SCRIPT_H
#define STREAMEXECUTOR_LIB_CORE_SCRIPT_H

#include "Core/Buffer.h"
#include "Core/RecordedCommand.h"

#include <memory>
#include <vector>

namespace streamexecutor::detail {

/// Each run of a body is written over the one before, which tells what has
/// changed, and allocates nothing if nothing has.
class Script {
public:
  struct Entry {
    /// Whether the values differ from those that were last launched.
    bool IsChanged = true;
    RecordedCommand Recorded;
  };

  /// \name Recording
  /// @{
  void begin();
  void add(const Operation &Op, const SE_Command &Command,
           llvm::ArrayRef<Resource *> Used);

  /// Adds a launch with no checks, if the same one came here last time.
  bool tryRepeat(const LaunchRequest &Request, const KernelImpl *Kernel,
                 const PackedKernelArgumentArrayBase &Arguments) {
    if (Next == Entries.size())
      return false;
    Entry &E = *Entries[Next];
    const bool IsRepeated =
        E.Recorded.tryRepeat(Request, Kernel, Arguments, E.IsChanged);
    HasNewValues |= E.IsChanged;
    Next += IsRepeated;
    return IsRepeated;
  }

  /// Sets \p Range to the memory that the same allocation got last time, so
  /// that the commands which use it need no patch. If someone else holds or
  /// uses that, \p Allocate sets it.
  Error allocate(size_t Bytes, Timeline &Line, MemoryRange &Range,
                 llvm::function_ref<Error()> Allocate);
  void end();
  /// @}

  /// Says that the platform's graph now matches.
  void markLaunched();

  llvm::ArrayRef<std::unique_ptr<Entry>> getEntries() const { return Entries; }
  bool hasNewShape() const { return HasNewShape; }
  bool hasNewValues() const { return HasNewValues; }
  bool hasCallbacks() const { return HasCallbacks; }
  /// Null if there is no launch.
  const RecordedCommand *getLastLaunch() const { return LastLaunch; }

  /// Each resource once.
  llvm::ArrayRef<Resource *> getResources() const { return Resources; }

private:
  struct Allocation {
    Buffer *Base;
    SE_Memory View;
  };

  std::vector<std::unique_ptr<Entry>> Entries;
  std::vector<Allocation> Allocations;
  size_t Next = 0;
  size_t NextAllocation = 0;
  bool HasNewShape = true;
  bool HasNewValues = true;
  bool HasNewResources = false;

  /// While a body runs, this holds the old resources and the new.
  std::vector<Ref<Resource>> Held;
  std::vector<Resource *> Resources;
  const RecordedCommand *LastLaunch = nullptr;
  bool HasCallbacks = false;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_SCRIPT_H
