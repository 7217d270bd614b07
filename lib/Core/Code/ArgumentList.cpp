//===- ArgumentList.cpp - Arguments put together at run time --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ArgumentList.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"
#include <cstring>

namespace streamexecutor::detail {

static std::string findMisuse(size_t Index, size_t Count, uint32_t Kind,
                              const void *Data, size_t Bytes) {
  if (Index > Count)
    return llvm::formatv("argument {0} was set in a list of {1}", Index, Count);
  if (Kind == SE_KIND_SHARED_MEMORY)
    return "";
  if (!Data ||
      (Kind != SE_KIND_GLOBAL_MEMORY && (!Bytes || Bytes > UINT32_MAX)))
    return llvm::formatv("argument {0} was given as {1} bytes at {2}", Index,
                         Bytes, Data);
  if (Kind != SE_KIND_GLOBAL_MEMORY)
    return Kind && !(Kind & ~SE_KIND_ANY_VALUE)
               ? ""
               : llvm::formatv("argument {0} is of no known kind", Index).str();
  if (hasWrongHandle(*static_cast<const MemoryRange *>(Data)))
    return describeWrongHandle("argument " + Twine(Index));
  return "";
}

Error ArgumentList::refuse(std::string Cause) {
  Misuse = std::move(Cause);
  Fits = 0;
  return make_error(ErrorKind::InvalidArgument, Misuse);
}

Error ArgumentList::setElements(size_t Index, SE_ElementType Type) {
  if (Index >= Slots.size())
    return refuse(llvm::formatv(
        "the elements of argument {0} were stated in a list of {1}", Index,
        Slots.size()));
  Elements.resize(Slots.size());
  Elements[Index] = Type;
  Fits = 0;
  return Error::success();
}

Error ArgumentList::set(size_t Index, se_argument_type Type, const void *Data,
                        size_t Bytes) {
  const size_t Count = Slots.size();
  if (std::string Found = findMisuse(Index, Count, Type.kind, Data, Bytes);
      !Found.empty())
    return refuse(std::move(Found));
  if (!Elements.empty()) {
    Elements.resize(std::max(Count, Index + 1));
    Elements[Index] = {};
  }
  if (Index == Count) {
    Slots.emplace_back();
    Signature.emplace_back();
  }
  const bool IsShared = Type.kind == SE_KIND_SHARED_MEMORY,
             IsGlobal = Type.kind == SE_KIND_GLOBAL_MEMORY;
  Type.bytes = IsShared ? 0 : IsGlobal ? sizeof(void *) : Bytes;
  const se_argument_type Old = std::exchange(Signature[Index], Type);
  const bool IsInPlace =
      !IsShared && Old.kind == Type.kind && Old.bytes == Type.bytes;

  Slot &Target = Slots[Index];
  if (IsGlobal)
    Target.Memory = *static_cast<const MemoryRange *>(Data);
  else if (IsInPlace)
    std::memmove(Target.Value.data(), Data, Bytes);
  else if (IsShared)
    Target = {{}, {}, Bytes};
  else
    Target = {{static_cast<const char *>(Data), Bytes}, {}, 0};

  if (!IsInPlace)
    Index == Count ? pack() : repack();
  return Error::success();
}

void ArgumentList::pack() {
  size_t SharedBytes = Described.packed.SharedBytes;
  bool HasPointers = Described.has_pointers;
  auto Append = [&](uint8_t Type, const void *Address, size_t Size) {
    Types.push_back(Type);
    Addresses.push_back(Address);
    Sizes.push_back(Size);
    if (Address)
      Parameters.push_back(Address);
  };
  for (size_t I = Types.size(); I < Slots.size(); ++I) {
    const Slot &Next = Slots[I];
    HasPointers |= mayStartWithAddress(Signature[I]);
    if (Signature[I].kind == SE_KIND_SHARED_MEMORY) {
      SharedBytes = llvm::SaturatingAdd(SharedBytes, Next.SharedBytes);
      Append(SE_ARGUMENT_SHARED_MEMORY, nullptr, Next.SharedBytes);
    } else if (Signature[I].kind == SE_KIND_GLOBAL_MEMORY) {
      Memory.push_back(reinterpret_cast<const se_memory *>(&Next.Memory));
      Append(SE_ARGUMENT_GLOBAL_MEMORY, &Next.Memory, sizeof(void *));
    } else {
      Append(SE_ARGUMENT_VALUE, Next.Value.data(), Next.Value.size());
    }
  }
  Described = {{sizeof(SE_Arguments), Types.size(), Addresses.data(),
                Sizes.data(), Types.data(), Parameters.data(), SharedBytes},
               Signature.data(),
               Memory.data(),
               Memory.size(),
               HasPointers};
  Fits.store(0, std::memory_order_relaxed);
}

void ArgumentList::repack() {
  Types.clear();
  Addresses.clear();
  Sizes.clear();
  Parameters.clear();
  Memory.clear();
  Described = {};
  pack();
}

Error ArgumentList::checkAnew(const KernelImpl &Kernel) const {
  if (!Misuse.empty())
    return make_error(ErrorKind::InvalidArgument, Misuse);
  const ParameterList &Parameters = Kernel.getParameters();
  if (Error E = Parameters.check(Signature))
    return E;
  if (!Elements.empty())
    if (Error E = Parameters.checkElements(Signature, Elements))
      return E;
  Fits.store(Kernel.getId(), std::memory_order_relaxed);
  return Error::success();
}

} // namespace streamexecutor::detail
