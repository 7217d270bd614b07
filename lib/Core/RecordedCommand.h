//===- RecordedCommand.h - A command that is kept for later -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H
#define STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H

#include "Core/Buffer.h"
#include "Core/Caller.h"
#include "Core/KernelImpl.h"

#include "streamexecutor/PackedKernelArgumentArray.h"
#include "llvm/ADT/SmallString.h"
#include <cstring>

namespace streamexecutor::detail {

bool areEqual(const SE_LaunchAttributes &A, const SE_LaunchAttributes &B);

/// What no patch can change about a command.
struct CommandShape {
  enum KindTy : uint32_t { Launch, Copy, Fill, Callback } Kind = Launch;
  /// The platform's handle of a launch's kernel.
  void *Kernel = nullptr;
  SE_LaunchAttributes Attributes = {};
  SE_CopyDirection Direction = 0;

  friend bool operator==(const CommandShape &A, const CommandShape &B);
};

/// A checked command, with its own copy of all that it points to. It does not
/// keep its resources alive, and never moves.
class RecordedCommand {
public:
  RecordedCommand() = default;
  RecordedCommand(const RecordedCommand &) = delete;
  RecordedCommand &operator=(const RecordedCommand &) = delete;

  /// What a command that replaces another has changed.
  struct Change {
    bool Shape = false, Values = false, Resources = false;
  };

  /// A launch's \p Used is its kernel, and then its buffers in order.
  Change assign(const Operation &Op, const SE_Command &Command,
                llvm::ArrayRef<Resource *> Used);

  /// Takes a launch that differs from this one at most in its values, and so
  /// needs no check. \p IsChanged is set if it has written any, even on
  /// failure.
  bool tryRepeat(const LaunchRequest &Request, const KernelImpl *NewKernel,
                 const PackedKernelArgumentArrayBase &New, bool &IsChanged);

  const Operation &getOperation() const { return Op; }
  const SE_Command &getCommand() const { return Command; }
  const CommandShape &getShape() const { return Shape; }
  llvm::ArrayRef<Resource *> getResources() const { return Used; }

  /// All that a patch can change, as bytes to compare.
  llvm::SmallString<128> getValues() const;

private:
  void assignLaunch(const SE_Launch &New);

  /// Copies a value, and returns whether it differed.
  template <typename WordT> static bool update(void *Old, const void *New) {
    const bool Differs = std::memcmp(Old, New, sizeof(WordT)) != 0;
    std::memcpy(Old, New, sizeof(WordT));
    return Differs;
  }

  // What tryRepeat() reads comes first, to share a few cache lines.

  /// Null unless this is a launch.
  const Resource *Kernel = nullptr;
  SE_Launch Launch = {};
  Operation Op = {"", {}};
  llvm::SmallVector<uint8_t, 8> Types;
  llvm::SmallVector<size_t, 4> Sizes;
  llvm::SmallVector<Resource *, 4> Used;
  /// The arguments, each padded to whole words, or a fill's pattern.
  llvm::SmallVector<uint64_t, 12> Words;

  SE_Arguments Arguments = {};
  llvm::SmallVector<const void *, 4> Addresses, Parameters;
  CommandShape Shape;
  SE_Command Command = {};
  SE_Copy Copy = {};
  SE_Fill Fill = {};
  SE_Callback Callback = {};
};

// A replay waits for each of its body's launches to pass through here.
inline bool RecordedCommand::tryRepeat(const LaunchRequest &Request,
                                       const KernelImpl *NewKernel,
                                       const PackedKernelArgumentArrayBase &New,
                                       bool &IsChanged) {
  auto IsSame = [](const Dimensions &A, const uint32_t(&B)[3]) {
    return A.X == B[0] && A.Y == B[1] && A.Z == B[2];
  };
  const SE_Arguments &Given = Access::getPacked(New);
  if (!Kernel || Kernel != NewKernel || Given.Count != Types.size() ||
      !IsSame(Request.Grid, Launch.Grid) ||
      !IsSame(Request.Block, Launch.Block) ||
      (Request.Attributes ? !areEqual(*Request.Attributes, Shape.Attributes)
                          : Launch.Attributes != nullptr))
    return false;

  const uint8_t *const OldTypes = Types.data();
  const size_t *const OldSizes = Sizes.data();
  const MemoryRange *const *NextBuffer = Access::getBuffers(New);
  Resource *const *NextUsed = Used.data() + 1;
  uint64_t *Old = Words.data();
  for (size_t I = 0, Count = Given.Count; I < Count; ++I) {
    const uint8_t Type = Given.Types[I];
    const size_t Bytes = Given.Sizes[I];
    if (Type != OldTypes[I] || Bytes != OldSizes[I])
      return false;
    bool Differs = false;
    if (Type == SE_ARGUMENT_GLOBAL_MEMORY) {
      const MemoryRange &Range = **NextBuffer++;
      if (Range.Base.get() != *NextUsed++)
        return false;
      static_assert(sizeof(SE_Memory) == 3 * sizeof(uint64_t));
      Differs = update<uint64_t>(Old++, &Range.View.Handle);
      Differs |= update<uint64_t>(Old++, &Range.View.Offset);
      Differs |= update<uint64_t>(Old++, &Range.View.Bytes);
    } else if (Type == SE_ARGUMENT_SHARED_MEMORY) {
      continue;
    } else if (Bytes == 4) {
      Differs = update<uint32_t>(Old++, Given.Addresses[I]);
    } else if (Bytes == 8) {
      Differs = update<uint64_t>(Old++, Given.Addresses[I]);
    } else {
      Differs = std::memcmp(Old, Given.Addresses[I], Bytes) != 0;
      std::memcpy(Old, Given.Addresses[I], Bytes);
      Old += llvm::divideCeil(Bytes, sizeof(uint64_t));
    }
    if (Differs)
      IsChanged = true;
  }
  Op.Where = Request.Where;
  return true;
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_RECORDEDCOMMAND_H
