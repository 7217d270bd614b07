//===- ArgumentList.h - Arguments put together at run time ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_ARGUMENTLIST_H
#define STREAMEXECUTOR_LIB_CORE_CODE_ARGUMENTLIST_H

#include "Core/Code/KernelImpl.h"
#include "Core/Memory/Buffer.h"
#include <deque>

namespace streamexecutor::detail {

/// Keeps a copy of each argument, and the arrays that a launch reads.
class ArgumentList final : public Object {
public:
  ArgumentList() : Object(HandleKind::ArgumentList) { repack(); }
  ArgumentList(const ArgumentList &Other)
      : Object(HandleKind::ArgumentList), Slots(Other.Slots),
        Signature(Other.Signature), Elements(Other.Elements),
        Misuse(Other.Misuse) {
    repack();
  }

  /// A failure stays on the list.
  Error set(size_t Index, se_argument_type Type, const void *Data,
            size_t Bytes);

  Error setElements(size_t Index, SE_ElementType Type);

  const se_arguments &get() const { return Described; }

  /// Compares the list with a kernel's parameters, unless neither has changed.
  Error check(const KernelImpl &Kernel) const {
    return LLVM_LIKELY(Fits.load(std::memory_order_relaxed) == Kernel.getId())
               ? Error::success()
               : checkAnew(Kernel);
  }

private:
  /// What one argument owns: a value's bytes, or a buffer.
  struct Slot {
    std::string Value;
    MemoryRange Memory;
    size_t SharedBytes = 0;
  };

  Error refuse(std::string Cause);
  Error checkAnew(const KernelImpl &Kernel) const;
  /// Adds to the arrays the slots that they lack.
  void pack();
  void repack();

  /// The id of the kernel that the list, as it is, is known to fit.
  mutable std::atomic<uint64_t> Fits{0};
  se_arguments Described = {};
  /// Slots never move, since the arrays point into them.
  std::deque<Slot> Slots;
  std::vector<se_argument_type> Signature;
  /// Empty until one is stated.
  std::vector<SE_ElementType> Elements;
  /// Why an argument could not be set, or empty.
  std::string Misuse;

  std::vector<uint8_t> Types;
  std::vector<const void *> Addresses, Parameters;
  std::vector<size_t> Sizes;
  std::vector<const se_memory *> Memory;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_ARGUMENTLIST_H
