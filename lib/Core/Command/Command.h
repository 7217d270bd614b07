//===- Command.h - One piece of work, and what it touches -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What is done with a command, other than keeping it, is a function here with
/// one switch on its kind. No such switch has a default, so the compiler names
/// each one that a new kind is missing from.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_COMMAND_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_COMMAND_H

#include "Core/Base/Caller.h"
#include "Core/Code/KernelImpl.h"
#include "Core/Command/BufferUse.h"
#include "Core/Command/NativeWork.h"

namespace streamexecutor {
struct TraceEvent;
} // namespace streamexecutor

namespace streamexecutor::detail {

/// A command has been checked, and is not empty. It owns nothing that it points
/// to: StoredCommand makes a copy that does.
struct Command {
  enum class Kind : uint8_t {
    Launch,
    Copy,
    Fill,
    Callback,
    Native,
    Loop,
    Branch,
    Replay
  };

  /// The launch of a platform's graph. It touches what its commands touch.
  struct GraphLaunch {
    void *Graph;
    const Command *const *Commands;
    size_t Count;
    /// The last of them that launches a kernel, or null.
    const Command *LastLaunch;
    bool HasCallbacks;
  };

  /// The parts that a platform's graph cannot patch.
  struct Key {
    Kind Tag;
    const void *Kernel = nullptr;
    SE_LaunchAttributes Attributes = {};
    SE_CopyDirection Direction = 0;

    bool operator==(const Key &Other) const;
  };

  /// \p Resources is the kernel, and any buffers that raw pointers lead into.
  Command(const Operation &Op, const SE_Launch &Launch,
          llvm::ArrayRef<Resource *> Resources, llvm::ArrayRef<BufferUse> Uses,
          bool HasUnknownUses)
      : Tag(Kind::Launch), HasUnknownUses(HasUnknownUses), Launch(Launch),
        Op(Op), Uses(Uses), Resources(Resources) {}
  /// \p Uses is the source, and then the destination.
  Command(const Operation &Op, const SE_Copy &Copy,
          llvm::ArrayRef<BufferUse> Uses)
      : Tag(Kind::Copy), Copy(Copy), Op(Op), Uses(Uses) {}
  Command(const Operation &Op, const SE_Fill &Fill,
          llvm::ArrayRef<BufferUse> Uses)
      : Tag(Kind::Fill), Fill(Fill), Op(Op), Uses(Uses) {}
  /// \p Resources is the closure, and any buffers that it is known to use.
  Command(const Operation &Op, const SE_Callback &Callback,
          llvm::ArrayRef<Resource *> Resources)
      : Tag(Kind::Callback), HasUnknownUses(true), Callback(Callback), Op(Op),
        Resources(Resources) {}
  /// \p Resources is \p Native, unless that runs at once. With no uses, the
  /// work may touch anything.
  Command(const Operation &Op, NativeWork &Native,
          llvm::ArrayRef<Resource *> Resources, llvm::ArrayRef<BufferUse> Uses)
      : Tag(Kind::Native), HasUnknownUses(Uses.empty()), Native(&Native),
        Op(Op), Uses(Uses), Resources(Resources) {}
  /// A loop or a branch is only ever recorded, and its body follows it in the
  /// script. \p Uses is the flag.
  Command(const Operation &Op, const SE_Condition &Condition,
          llvm::ArrayRef<BufferUse> Uses)
      : Tag(Condition.Repeats ? Kind::Loop : Kind::Branch),
        Condition(Condition), Op(Op), Uses(Uses) {}
  /// \p Resources is the graph, and all that its commands need. Of their uses,
  /// only those of ordinary memory are listed again.
  Command(const Operation &Op, const GraphLaunch &Replay,
          llvm::ArrayRef<Resource *> Resources,
          llvm::ArrayRef<BufferUse> OrdinaryUses)
      : Tag(Kind::Replay), Replay(Replay), Op(Op), Uses(OrdinaryUses),
        Resources(Resources) {}

  /// Gives the command to a platform.
  Error queueOn(PlatformDevice &Backend, void *Stream) const;

  /// The command as a node of a platform's graph. It points into this.
  SE_Command getNode() const;
  Key getKey() const;

  bool isCondition() const { return Tag == Kind::Loop || Tag == Kind::Branch; }
  /// Whether it is of a kind that every platform can queue and check.
  bool isBasic() const { return Tag <= Kind::Callback; }

  /// Whether it runs a callback, which may block for as long as it likes.
  bool hasCallbacks() const;

  /// This or the last of its own commands that launches a kernel, or null.
  const Command *getLastLaunch() const;

  /// Sets what a trace shows of the work itself.
  void describe(TraceEvent &Event) const;

  KernelImpl &getKernel() const {
    assert(Tag == Kind::Launch);
    return *static_cast<KernelImpl *>(Resources.front());
  }

  /// Calls \p Visit on each Resource that must live until the work is done.
  template <typename F> void forEachResource(F Visit) const {
    for (Resource *Needed : Resources)
      Visit(*Needed);
    for (const BufferUse &Use : Uses)
      if (Use.Base)
        Visit(*Use.Base);
  }

  Kind Tag;
  /// Set if it may touch memory that Uses does not list, as a callback may, or
  /// a kernel that is given a raw pointer or a struct.
  bool HasUnknownUses = false;
  /// Set for a launch that an inferred schedule takes to keep within its uses.
  bool KeepsToSlices = false;
  union {
    SE_Launch Launch;
    SE_Copy Copy;
    SE_Fill Fill;
    SE_Callback Callback;
    NativeWork *Native;
    SE_Condition Condition;
    GraphLaunch Replay;
  };
  Operation Op;
  /// A launch's are in the order of its arguments.
  llvm::ArrayRef<BufferUse> Uses;
  /// What it needs besides the buffers in Uses.
  llvm::ArrayRef<Resource *> Resources;
};

bool areEqual(const SE_LaunchAttributes &A, const SE_LaunchAttributes &B);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_COMMAND_H
