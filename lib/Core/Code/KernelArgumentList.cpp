//===- KernelArgumentList.cpp - Arguments built at run time ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/KernelImpl.h"
#include "Support/Errors.h"
#include "streamexecutor/DynamicKernel.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <deque>
#include <optional>

namespace streamexecutor {

using namespace detail;

struct KernelArgumentList::Storage {
  /// Atomic, since threads may launch one list at once. Copying the list does
  /// not copy this, so the copy is checked anew.
  struct CheckedKernel : std::atomic<uint64_t> {
    CheckedKernel() : atomic(0) {}
    CheckedKernel(const CheckedKernel &) : CheckedKernel() {}
  };

  /// What one argument owns: a value's bytes, or a buffer.
  struct Slot {
    std::string Value;
    MemoryRange Memory;
    size_t SharedBytes = 0;
    /// A buffer's place in Buffers.
    size_t BufferIndex = 0;
  };

  /// Adds the next slot to the arrays that a launch reads.
  void pack() {
    const size_t Index = Types.size();
    Slot &S = Slots[Index];
    if (Signature[Index].Kind == SE_KIND_SHARED_MEMORY) {
      SharedBytes = llvm::SaturatingAdd(SharedBytes, S.SharedBytes);
      return append(SE_ARGUMENT_SHARED_MEMORY, nullptr, S.SharedBytes);
    }
    if (Signature[Index].Kind == SE_KIND_GLOBAL_MEMORY) {
      S.BufferIndex = Buffers.size();
      Buffers.push_back(S.Memory.Base.getObject());
      append(SE_ARGUMENT_GLOBAL_MEMORY, &S.Memory.View, sizeof(void *));
    } else {
      append(SE_ARGUMENT_VALUE, S.Value.data(), S.Value.size());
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
    Buffers.clear();
    SharedBytes = 0;
    while (Types.size() < Slots.size())
      pack();
  }

  /// The id of the kernel that the list, as it is, is known to fit.
  CheckedKernel Fits;
  /// Slots never move, since the arrays point into them.
  std::deque<Slot> Slots;
  std::vector<ArgumentInfo> Signature;
  std::optional<std::string> Misuse;

  std::vector<uint8_t> Types;
  std::vector<const void *> Addresses;
  std::vector<size_t> Sizes;
  std::vector<const void *> Parameters;
  std::vector<Object *> Buffers;
  size_t SharedBytes = 0;
};

KernelArgumentList::KernelArgumentList() { pointAtStorage(); }

KernelArgumentList::KernelArgumentList(const KernelArgumentList &Other)
    : PackedKernelArgumentArrayBase(Other) {
  if (Other.Impl) {
    Impl = std::make_unique<Storage>(*Other.Impl);
    Impl->repack();
  }
  pointAtStorage();
}

KernelArgumentList::KernelArgumentList(KernelArgumentList &&Other) noexcept
    : Impl(std::move(Other.Impl)) {
  pointAtStorage();
  Other.pointAtStorage();
}

KernelArgumentList &
KernelArgumentList::operator=(KernelArgumentList Other) noexcept {
  std::swap(Impl, Other.Impl);
  pointAtStorage();
  return *this;
}

KernelArgumentList::~KernelArgumentList() = default;

void KernelArgumentList::pointAtStorage() {
  Packed = {sizeof(Packed), 0, nullptr, nullptr, nullptr, nullptr, 0};
  Signature = nullptr;
  Buffers = {nullptr, nullptr};
  if (!Impl)
    return;
  Packed = {sizeof(Packed),     Impl->Types.size(), Impl->Addresses.data(),
            Impl->Sizes.data(), Impl->Types.data(), Impl->Parameters.data(),
            Impl->SharedBytes};
  Buffers = {Impl->Buffers.data(), Impl->Buffers.data() + Impl->Buffers.size()};
  Signature = Impl->Signature.data();
  Impl->Fits.store(0, std::memory_order_relaxed);
}

KernelArgumentList &KernelArgumentList::store(size_t Index, ArgumentInfo Info,
                                              const void *Address,
                                              size_t Size) {
  if (!Impl)
    Impl = std::make_unique<Storage>();
  const size_t Count = getArgumentCount();
  const bool IsShared = Info.Kind == SE_KIND_SHARED_MEMORY;
  if (Index > Count ||
      (!IsShared && (!Address || !Size || Size > UINT32_MAX))) {
    Impl->Misuse =
        Index > Count
            ? llvm::formatv("argument {0} was set in a list of {1}", Index,
                            Count)
                  .str()
            : llvm::formatv("argument {0} was given as {1} bytes at {2}", Index,
                            Size, Address)
                  .str();
    pointAtStorage();
    return *this;
  }

  if (Index == Count) {
    Impl->Slots.emplace_back();
    Impl->Signature.emplace_back();
  }
  Info.Bytes = IsShared ? 0 : static_cast<uint32_t>(Size);
  const bool IsInPlace =
      std::exchange(Impl->Signature[Index], Info) == Info && !IsShared;
  Storage::Slot &Slot = Impl->Slots[Index];
  // A memory argument's address is that of its range's first member.
  if (Info.Kind == SE_KIND_GLOBAL_MEMORY) {
    Slot.Memory = *static_cast<const MemoryRange *>(Address);
    if (IsInPlace)
      Impl->Buffers[Slot.BufferIndex] = Slot.Memory.Base.getObject();
  } else if (IsInPlace) {
    std::memmove(Slot.Value.data(), Address, Size);
  } else if (IsShared) {
    Slot = {{}, {}, Size};
  } else {
    Slot = {{static_cast<const char *>(Address), Size}, {}, 0};
  }
  if (IsInPlace)
    return *this;

  if (Index == Count)
    Impl->pack();
  else
    Impl->repack();
  pointAtStorage();
  return *this;
}

Error KernelArgumentList::check(const KernelImpl &Kernel) const {
  if (LLVM_LIKELY(Impl &&
                  Impl->Fits.load(std::memory_order_relaxed) == Kernel.getId()))
    return Error::success();
  if (Impl && Impl->Misuse)
    return make_error(ErrorKind::InvalidArgument, *Impl->Misuse);
  Error Mismatch = Kernel.checkSignature({Signature, getArgumentCount()});
  if (Impl && !Mismatch)
    Impl->Fits.store(Kernel.getId(), std::memory_order_relaxed);
  return Mismatch;
}

} // namespace streamexecutor
