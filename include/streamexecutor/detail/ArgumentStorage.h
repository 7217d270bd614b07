//===- ArgumentStorage.h - What a KernelArgumentList owns -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_ARGUMENTSTORAGE_H
#define STREAMEXECUTOR_DETAIL_ARGUMENTSTORAGE_H

#include "streamexecutor/detail/ArgumentTraits.h"
#include <atomic>
#include <cstring>
#include <memory>
#include <vector>

namespace streamexecutor::detail {

/// Keeps a copy of each argument, and the arrays that a launch reads.
class ArgumentStorage {
public:
  ArgumentStorage() = default;
  ArgumentStorage(const ArgumentStorage &Other)
      : Signature(Other.Signature), Misuse(Other.Misuse) {
    for (const std::unique_ptr<Slot> &Each : Other.Slots)
      Slots.push_back(std::make_unique<Slot>(*Each));
    repack();
  }

  /// Takes an argument as a PackedKernelArgumentArray describes it.
  [[gnu::noinline]] void store(size_t Index, se_argument_type Type,
                               const void *Address, size_t Size) {
    const size_t Count = Slots.size();
    const bool IsShared = Type.kind == SE_KIND_SHARED_MEMORY;
    if (Index > Count)
      return refuse(Index, "set in a list of " + Twine(Count));
    if (!IsShared && (!Address || !Size || Size > UINT32_MAX))
      return refuse(Index,
                    "given as " + Twine(Size) + " bytes at 0x" +
                        Twine::utohexstr(reinterpret_cast<uintptr_t>(Address)));
    if (Index == Count) {
      Slots.push_back(std::make_unique<Slot>());
      Signature.emplace_back();
    }
    Type.bytes = IsShared ? 0 : static_cast<uint32_t>(Size);
    const bool IsInPlace =
        isSameType(std::exchange(Signature[Index], Type), Type) && !IsShared;

    Slot &Target = *Slots[Index];
    if (Type.kind == SE_KIND_GLOBAL_MEMORY) {
      const auto &Given = *static_cast<const se_memory *>(Address);
      se_retain(Given.buffer);
      Target.Memory = OwnedMemory(Given);
    } else if (IsInPlace) {
      std::memmove(Target.Value.data(), Address, Size);
    } else if (IsShared) {
      Target = {{}, {}, Size};
    } else {
      Target = {{static_cast<const char *>(Address), Size}, {}, 0};
    }
    if (IsInPlace)
      return;
    Fits.store(0, std::memory_order_relaxed);
    if (Index == Count)
      pack();
    else
      repack();
  }

  se_arguments describe() const {
    return {{sizeof(SE_Arguments), Types.size(), Addresses.data(), Sizes.data(),
             Types.data(), Parameters.data(), SharedBytes},
            Signature.data(),
            Memory.data(),
            Memory.size()};
  }

  /// Compares the list with a kernel's parameters, unless neither has changed.
  bool fits(se_kernel *Kernel, uint64_t Id) {
    if (LLVM_LIKELY(Id && Fits.load(std::memory_order_relaxed) == Id))
      return true;
    se_error *Mismatch =
        se_kernel_check_signature(Kernel, Signature.data(), Signature.size());
    ignore(Mismatch);
    if (Mismatch || !Misuse.empty())
      return false;
    Fits.store(Id, std::memory_order_relaxed);
    return true;
  }

  /// Why an argument could not be stored, or empty.
  const std::string &getMisuse() const { return Misuse; }

private:
  /// What one argument owns: a value's bytes, or a buffer.
  struct Slot {
    std::string Value;
    OwnedMemory Memory;
    size_t SharedBytes = 0;
  };

  void refuse(size_t Index, const Twine &How) {
    Misuse = ("argument " + Twine(Index) + " was " + How).str();
    Fits.store(0, std::memory_order_relaxed);
  }

  /// Adds the next slot to the arrays.
  void pack() {
    const uint32_t Kind = Signature[Types.size()].kind;
    const Slot &Next = *Slots[Types.size()];
    if (Kind == SE_KIND_SHARED_MEMORY) {
      if (__builtin_add_overflow(SharedBytes, Next.SharedBytes, &SharedBytes))
        SharedBytes = SIZE_MAX;
      return append(SE_ARGUMENT_SHARED_MEMORY, nullptr, Next.SharedBytes);
    }
    if (Kind == SE_KIND_GLOBAL_MEMORY) {
      Memory.push_back(&Next.Memory);
      append(SE_ARGUMENT_GLOBAL_MEMORY, Memory.back(), sizeof(void *));
    } else {
      append(SE_ARGUMENT_VALUE, Next.Value.data(), Next.Value.size());
    }
    Parameters.push_back(Addresses.back());
  }

  void append(uint8_t Type, const void *Address, size_t Size) {
    Types.push_back(Type);
    Addresses.push_back(Address);
    Sizes.push_back(Size);
  }

  void repack() {
    Types.clear();
    Addresses.clear();
    Sizes.clear();
    Parameters.clear();
    Memory.clear();
    SharedBytes = 0;
    while (Types.size() < Slots.size())
      pack();
  }

  /// The id of the kernel that the list, as it is, is known to fit. Threads may
  /// launch one list at once.
  std::atomic<uint64_t> Fits{0};
  /// Slots never move, since the arrays point into them.
  std::vector<std::unique_ptr<Slot>> Slots;
  std::vector<se_argument_type> Signature;
  std::string Misuse;

  std::vector<uint8_t> Types;
  std::vector<const void *> Addresses, Parameters;
  std::vector<size_t> Sizes;
  std::vector<const se_memory *> Memory;
  size_t SharedBytes = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_ARGUMENTSTORAGE_H
