//===- Touches.cpp - What a command reads and writes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Touches.h"

#include "Core/Checker/Shadows.h"

namespace streamexecutor::detail {

/// The use that the program has declared for an argument, or SE_USE_UNKNOWN. A
/// declaration that does not fit the launch leaves entries unset.
static se_parameter_use getDeclaredUse(const ArgumentUses &Code, size_t Index) {
  return Code.IsDeclared && (Code.Uses[Index] != SE_USE_NONE ||
                             Code.Reach == KernelEffects::Buffers)
             ? se_parameter_use{Code.Uses[Index]}
             : se_parameter_use{SE_USE_UNKNOWN};
}

/// Calls `Visit(Index, Use)` on each argument that is global memory.
template <typename F> static void forEachMemory(const Command &C, F Visit) {
  const SE_Arguments &Arguments = *C.Launch.Arguments;
  const BufferUse *Next = C.Uses.begin();
  for (size_t I = 0; I < Arguments.Count; ++I)
    if (Arguments.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY)
      Visit(I, *Next++);
}

/// What a kernel does to a buffer that is not const, if its code does not show.
static AccessMode guessMode(const Command &C, const ArgumentUses &Code) {
  // A kernel writes something, and who marks one input const marks them all.
  const bool IsOnlyOutput = C.Uses.size() == 1 && !C.HasUnknownUses &&
                            Code.Reach == KernelEffects::Arguments;
  return IsOnlyOutput || llvm::any_of(C.Uses,
                                      [](const BufferUse &Use) {
                                        return Use.Mode == BufferUse::Read;
                                      })
             ? AccessMode::LikelyWrite
             : AccessMode::MayWrite;
}

/// Where argument \p Index points, in the terms of its use.
static uintptr_t findBareOffset(const Command &C, size_t Index,
                                const BufferUse &Use) {
  // Such an argument runs to the end of its buffer.
  return Use.Bytes -
         static_cast<const SE_Memory *>(C.Launch.Arguments->Addresses[Index])
             ->Bytes;
}

void Touches::addLaunch(const Command &C) {
  const ArgumentUses &Code = C.getKernel().getUses().get(*C.Launch.Arguments);
  By.Kernel = C.getKernel().getKeptName();
  MayWriteMore = Code.Reach == KernelEffects::Anything ||
                 (Code.Reach == KernelEffects::Arguments && C.HasUnknownUses);

  forEachMemory(C, [&](size_t I, const BufferUse &Use) {
    const se_parameter_use Declared = getDeclaredUse(Code, I);
    if (!Use.Bytes || Use.Bytes == SE_UNKNOWN_SIZE || Declared == SE_USE_NONE)
      return;
    AccessMode Mode = AccessMode::Read;
    if (Declared != SE_USE_UNKNOWN)
      Mode = Declared == SE_USE_READ ? AccessMode::Read : AccessMode::Write;
    else if (Use.Mode == BufferUse::Write &&
             Code.Reach != KernelEffects::Buffers)
      Mode = guessMode(C, Code);
    else if (Use.Mode == BufferUse::Write && Code.Uses[I] == SE_USE_WRITE)
      Mode = AccessMode::Write;

    // How far a bare address leads is not known, so only its own byte counts.
    const uintptr_t Begin = Use.IsBare ? findBareOffset(C, I, Use) : Use.Offset;
    List.push_back({&Use, {Begin, Begin + (Use.IsBare ? 1 : Use.Bytes)}, Mode});
  });
}

Touches::Touches(const Command &C)
    : By{C.Op.Name, nullptr, C.Op.Where.File, C.Op.Where.Line},
      MayWriteMore(C.HasUnknownUses) {
  if (C.Tag == Command::Kind::Launch) {
    addLaunch(C);
    return;
  }
  for (const BufferUse &Use : C.Uses) {
    const bool IsRead = Use.Mode == BufferUse::Read;
    if (Use.Bytes && Use.Bytes != SE_UNKNOWN_SIZE)
      List.push_back({&Use,
                      C.Tag == Command::Kind::Copy
                          ? ByteBox::ofCopy(C.Copy, IsRead, Use.Offset)
                          : ByteBox{Use.Offset, Use.Offset + Use.Bytes},
                      IsRead ? AccessMode::Read : AccessMode::Write});
  }
}

void listCheckedArguments(const Command &C,
                          llvm::SmallVectorImpl<SE_CheckedArgument> &Listed) {
  const ArgumentUses &Code = C.getKernel().getUses().get(*C.Launch.Arguments);
  Listed.assign(C.Launch.Arguments->Count, {});
  forEachMemory(C, [&](size_t I, const BufferUse &Use) {
    SE_CheckedArgument &Argument = Listed[I];
    const se_parameter_use Declared = getDeclaredUse(Code, I);
    if (Declared == SE_USE_UNKNOWN ? Use.Mode == BufferUse::Read
                                   : Declared != SE_USE_WRITE)
      Argument.Flags = SE_CHECKED_READ_ONLY;

    if (const BufferShadow *Known = BufferShadow::of(Use.Base)) {
      Argument.Bounds = Known->Whole;
      if (!C.KeepsToSlices)
        return;
      Argument.Bounds =
          getPart(Known->Whole, Use.isFlat(), Use.Offset, Use.Bytes);
      Argument.Flags |= SE_CHECKED_SLICE;
    } else if (!Use.Base && Use.Address && Use.Bytes != SE_UNKNOWN_SIZE) {
      Argument.Bounds = {reinterpret_cast<void *>(Use.Address), 0, Use.Bytes};
    }
  });
}

} // namespace streamexecutor::detail
