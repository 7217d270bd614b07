//===- StoredCommand.h - A command that is kept for later -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H

#include "Core/Command/Command.h"
#include "Core/Command/LaunchRequest.h"

#include <cstring>

namespace streamexecutor::detail {

/// A command with its own copy of all that it points to. It does not keep its
/// resources alive, and never moves.
class StoredCommand {
public:
  using ValueList = llvm::SmallVector<uint64_t, 16>;

  explicit StoredCommand(const Command &New) : Stored(New) { takeCopies(); }
  StoredCommand(const StoredCommand &) = delete;
  StoredCommand &operator=(const StoredCommand &) = delete;

  /// What a command that replaces another has changed.
  struct Change {
    bool Key, Values, Resources;
    /// What it reads and writes may differ.
    bool Uses;
  };
  Change assign(const Command &New);

  /// Takes a launch that differs from this one at most in its values, and in
  /// buffers of the kernel's own device, and so needs no check. Even on failure
  /// it adds what it has written to \p Changed, and calls `Hold(Buffer &)` on
  /// each buffer that it has taken.
  template <typename F>
  bool tryRepeat(const se_launch_config &Config, const KernelImpl *Kernel,
                 const se_arguments &New, Change &Changed, F Hold);

  /// A condition learns this once its body has been recorded.
  void setBodyCount(uint32_t Count) { Stored.Condition.BodyCount = Count; }

  const Command &get() const { return Stored; }

  /// All that a platform's graph can patch, as words to compare.
  const ValueList &getValues() const { return Values; }

private:
  /// Copies all that Stored points to, and points it at the copies.
  void takeCopies();
  void takeArguments();

  /// Appends to Values, in whole words, and returns the first word's index.
  template <typename T> size_t append(const T *Data, size_t Count = 1);

  /// Copies a value, and returns whether it differed. Inlining makes a few
  /// instructions of it where the size is a constant.
  LLVM_ATTRIBUTE_ALWAYS_INLINE static bool
  update(const void *Old, const void *New, size_t Bytes) {
    if (std::memcmp(Old, New, Bytes) == 0)
      return false;
    std::memcpy(const_cast<void *>(Old), New, Bytes);
    return true;
  }

  /// Whether any launch of \p Kernel may be given \p Memory.
  static bool isPlainBufferOf(const Buffer &Memory, const KernelImpl &Kernel) {
    return !Memory.isOnHost() && !llvm::errorToBool(Memory.checkUsable()) &&
           &Memory.getDevice() == &Kernel.getDevice();
  }

  Command Stored;
  SE_Arguments Arguments = {};
  /// The only copy of a launch's arguments and of a fill's pattern.
  ValueList Values;
  /// These two point into Values.
  llvm::SmallVector<const void *, 4> Addresses, Parameters;
  llvm::SmallVector<BufferUse, 2> Uses;
  llvm::SmallVector<Resource *, 1> Resources;
  SE_LaunchAttributes Attributes = {};
};

// This is inline because a graph starts only after its whole body has run, so
// each nanosecond here delays the device once for each launch.
template <typename F>
bool StoredCommand::tryRepeat(const se_launch_config &Config,
                              const KernelImpl *Kernel, const se_arguments &New,
                              Change &Changed, F Hold) {
  auto IsSame = [](const uint32_t(&A)[3], const uint32_t(&B)[3]) {
    return A[0] == B[0] && A[1] == B[1] && A[2] == B[2];
  };
  const SE_Arguments &Given = New.packed;
  const SE_Launch &Launch = Stored.Launch;
  if (Stored.Tag != Command::Kind::Launch || &Stored.getKernel() != Kernel ||
      Given.Count != Arguments.Count || !IsSame(Config.grid, Launch.Grid) ||
      !IsSame(Config.block, Launch.Block) ||
      (hasAttributes(Config)
           ? !Launch.Attributes || !areEqual(getAttributes(Config), Attributes)
           : Launch.Attributes != nullptr))
    return false;

  const se_argument_type *const Signature = New.types;
  const SE_Arguments Old = Arguments;
  BufferUse *NextUse = Uses.data();
  bool HasUnknownUses = false;
  for (size_t I = 0, Count = Old.Count; I < Count; ++I) {
    const uint8_t Type = Given.Types[I];
    const size_t Bytes = Given.Sizes[I];
    if (Type != Old.Types[I] || Bytes != Old.Sizes[I])
      return false;
    const void *To = Old.Addresses[I], *From = Given.Addresses[I];
    bool Differs = false;
    if (Type == SE_ARGUMENT_GLOBAL_MEMORY) {
      const MemoryRange &Range = getArgumentRange(Given, I);
      Buffer *const Base = Range.Base.get();
      if (!Base)
        return false;
      if (LLVM_UNLIKELY(Base != NextUse->Base)) {
        if (!isPlainBufferOf(*Base, *Kernel))
          return false;
        Hold(*Base);
        // Other memory may have come to lie at the same address.
        Differs = Changed.Resources = true;
      }
      Differs |= update(To, From, sizeof(SE_Memory));
      if (LLVM_UNLIKELY(Differs || Signature[I].is_read_only !=
                                       (NextUse->Mode == BufferUse::Read))) {
        *NextUse = BufferUse::ofArgument(Range, Signature[I]);
        Changed.Uses = true;
      }
      ++NextUse;
    } else if (Type == SE_ARGUMENT_VALUE) {
      HasUnknownUses |= mayHoldAddress(Signature[I]);
      Differs = Bytes == 4   ? update(To, From, 4)
                : Bytes == 8 ? update(To, From, 8)
                             : update(To, From, Bytes);
    }
    if (Differs)
      Changed.Values = true;
  }
  Changed.Uses |=
      std::exchange(Stored.HasUnknownUses, HasUnknownUses) != HasUnknownUses;
  Stored.Op.Where = {
      KeptSite::get(Config.site.operation, Config.site.file).File,
      Config.site.line};
  return true;
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_STOREDCOMMAND_H
