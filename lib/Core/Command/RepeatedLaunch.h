//===- RepeatedLaunch.h - A launch like the last one ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_REPEATEDLAUNCH_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_REPEATEDLAUNCH_H

#include "Core/Command/LaunchRequest.h"
#include "Core/Command/StoredCommand.h"
#include "Core/Memory/AddressMap.h"

#include <cstring>

namespace streamexecutor::detail {

/// Writes a launch over a stored one from which it differs at most in its
/// values, and in buffers of the kernel's own device. That needs no check.
///
/// This is inline because a graph starts only after its whole body has run, so
/// each nanosecond here delays the device once for each launch.
class RepeatedLaunch {
public:
  /// \p Hold is called on each buffer that is taken.
  RepeatedLaunch(StoredCommand &Old, llvm::function_ref<void(Buffer &)> Hold)
      : Old(Old), Hold(Hold), NextUse(Old.Uses.data()) {}

  /// \p Given is an se_arguments, or the parameters of se_launch(), of which
  /// there are as many as the code has.
  template <typename ArgumentsT>
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool tryTake(const se_launch_config &Config,
                                            const KernelImpl &Kernel,
                                            const ArgumentsT &Given) {
    if (!hasShapeOf(Config, Kernel) || !takeArguments(Config, Given))
      return false;
    Command &Stored = Old.Stored;
    Changed.Uses |=
        std::exchange(Stored.HasUnknownUses, HasUnknownUses) != HasUnknownUses;
    Stored.Op.Where = {
        KeptSite::get(Config.site.operation, Config.site.file).File,
        Config.site.line};
    return true;
  }

  /// What has been written, even by a tryTake() that failed.
  StoredCommand::Change Changed = {};

private:
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool hasShapeOf(const se_launch_config &Config,
                                               const KernelImpl &Kernel) const {
    auto IsSame = [](const uint32_t(&A)[3], const uint32_t(&B)[3]) {
      return A[0] == B[0] && A[1] == B[1] && A[2] == B[2];
    };
    const SE_Launch &Launch = Old.Stored.Launch;
    return Old.Stored.Tag == Command::Kind::Launch &&
           &Old.Stored.getKernel() == &Kernel &&
           IsSame(Config.grid, Launch.Grid) &&
           IsSame(Config.block, Launch.Block) &&
           (hasAttributes(Config)
                ? Launch.Attributes &&
                      areEqual(getAttributes(Config), *Launch.Attributes)
                : !Launch.Attributes);
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool takeArguments(const se_launch_config &,
                                                  const se_arguments &New) {
    const SE_Arguments Given = New.packed, Kept = Old.Arguments;
    if (Given.Count != Kept.Count)
      return false;
    for (size_t I = 0; I < Kept.Count; ++I) {
      const uint8_t Type = Given.Types[I];
      if (Type != Kept.Types[I] || Given.Sizes[I] != Kept.Sizes[I])
        return false;
      if (Type == SE_ARGUMENT_GLOBAL_MEMORY) {
        if (!takeRange(Kept.Addresses[I], getArgumentRange(Given, I),
                       New.types[I].is_read_only ? BufferUse::Read
                                                 : BufferUse::Write))
          return false;
      } else if (Type == SE_ARGUMENT_VALUE) {
        if (New.has_pointers && AddressMap::mayHold(getRawPointer(New, I)))
          return false;
        HasUnknownUses |= mayHoldAddress(New.types[I]);
        takeValue(Kept.Addresses[I], Given.Addresses[I], Kept.Sizes[I]);
      }
    }
    return true;
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool
  takeArguments(const se_launch_config &Config, void *const *Given) {
    const llvm::ArrayRef<SE_Parameter> Code =
        Old.Stored.getKernel().getParameters().get();
    const SE_Arguments Kept = Old.Arguments;
    if (Kept.SharedBytes != Config.shared_bytes ||
        Kept.Count != Code.size() + (Config.shared_bytes != 0))
      return false;
    for (size_t I = 0; I < Code.size(); ++I) {
      if (!Given[I] || Kept.Types[I] == SE_ARGUMENT_SHARED_MEMORY)
        return false;
      void *Address = nullptr;
      if (mayStartWithAddress(Code[I]))
        std::memcpy(&Address, Given[I], sizeof(Address));
      if (Kept.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY) {
        if (!takeAddress(Kept.Addresses[I], Address, BufferUse::Write))
          return false;
        continue;
      }
      if (Address && AddressMap::mayHold(Address))
        return false;
      HasUnknownUses |= mayHoldAddress({Code[I].Accepts, 0, false});
      takeValue(Kept.Addresses[I], Given[I], Kept.Sizes[I]);
    }
    return true;
  }

  /// Inlining makes a few instructions of this where the size is a constant.
  LLVM_ATTRIBUTE_ALWAYS_INLINE void update(const void *Kept, const void *New,
                                           size_t Bytes) {
    if (std::memcmp(Kept, New, Bytes) == 0)
      return;
    std::memcpy(const_cast<void *>(Kept), New, Bytes);
    Changed.Values = true;
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE void takeValue(const void *Kept, const void *New,
                                              size_t Bytes) {
    if (Bytes == 4)
      update(Kept, New, 4);
    else if (Bytes == 8)
      update(Kept, New, 8);
    else
      update(Kept, New, Bytes);
  }

  /// False unless any launch of the kernel may be given \p Memory.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool takeBuffer(Buffer &Memory) {
    if (LLVM_LIKELY(&Memory == NextUse->Base))
      return true;
    // Other memory may have come to lie at the same address.
    Changed.Values = Changed.Resources = true;
    Hold(Memory);
    return !Memory.isOnHost() && !llvm::errorToBool(Memory.checkUsable()) &&
           &Memory.getDevice() == &Old.Stored.getKernel().getDevice();
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE void
  takeUse(const void *Kept, const SE_Memory &View, const BufferUse &Use) {
    const auto *Fields = static_cast<const uint64_t *>(Kept);
    update(Fields, &View.Handle, 8);
    update(Fields + 1, &View.Offset, 8);
    update(Fields + 2, &View.Bytes, 8);
    if (LLVM_UNLIKELY(!(*NextUse == Use))) {
      *NextUse = Use;
      Changed.Uses = true;
    }
    ++NextUse;
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool takeRange(const void *Kept,
                                              const MemoryRange &Range,
                                              BufferUse::ModeTy Mode) {
    if (LLVM_UNLIKELY(!Range.Base))
      return Range.isByAddress() &&
             (!Range.View.Handle || Range.View.Bytes == SE_UNKNOWN_SIZE) &&
             takeAddress(Kept, Range.View.Handle, Mode);
    if (!takeBuffer(*Range.Base))
      return false;
    takeUse(Kept, Range.View, BufferUse::of(Range, Mode));
    return true;
  }

  /// Takes an address with no size, which stands for its whole allocation.
  bool takeAddress(const void *Kept, void *Address, BufferUse::ModeTy Mode) {
    SE_Memory View;
    std::memcpy(&View, Kept, sizeof(View));
    if (!Address) {
      ++NextUse;
      return !View.Handle;
    }
    // An address in the same buffer as before, which is held, needs no search.
    Buffer *Base = NextUse->Base;
    SE_Memory Whole = Base ? Base->getAllocated() : SE_Memory();
    auto GetBegin = [&] { return reinterpret_cast<uintptr_t>(Whole.Handle); };
    auto GetOffset = [&] {
      return reinterpret_cast<uintptr_t>(Address) - GetBegin();
    };
    if (GetOffset() >= Whole.Bytes) {
      const MemoryRange Found = AddressMap::find(Address);
      if (!Found.Base)
        return takeForeign(Kept, View, Address, Mode);
      Base = Found.Base.get();
      if (!takeBuffer(*Base))
        return false;
      Whole = Base->getAllocated();
    }
    if (!Base->isFlat())
      return false;
    takeUse(Kept, {Address, 0, Whole.Bytes - GetOffset()},
            {Base, 0, Whole.Bytes, Mode, /*IsBare=*/true, GetBegin()});
    return true;
  }

  /// A foreign address may follow another, which the checks have let pass.
  bool takeForeign(const void *Kept, SE_Memory View, void *Address,
                   BufferUse::ModeTy Mode) {
    if (NextUse->Base || View.Bytes != SE_UNKNOWN_SIZE)
      return false;
    View.Handle = Address;
    takeUse(Kept, View, BufferUse::ofOrdinary(View, Mode));
    return HasUnknownUses = true;
  }

  StoredCommand &Old;
  const llvm::function_ref<void(Buffer &)> Hold;
  BufferUse *NextUse;
  bool HasUnknownUses = false;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_REPEATEDLAUNCH_H
