//===- PackedKernelArgumentArray.h - Packed arguments ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PACKEDKERNELARGUMENTARRAY_H
#define STREAMEXECUTOR_PACKEDKERNELARGUMENTARRAY_H

#include "streamexecutor/detail/ArgumentTraits.h"

#include <memory>

namespace streamexecutor {

enum class KernelArgumentType : uint8_t {
  /// The value's address and size.
  VALUE = SE_ARGUMENT_VALUE,
  /// The handle's address and a pointer's size.
  GLOBAL_DEVICE_MEMORY = SE_ARGUMENT_GLOBAL_MEMORY,
  /// A null address and the byte count.
  SHARED_DEVICE_MEMORY = SE_ARGUMENT_SHARED_MEMORY,
};

/// A launch's arguments, without their C++ types.
class PackedKernelArgumentArrayBase {
public:
  size_t getArgumentCount() const { return Described.packed.Count; }
  size_t getSharedCount() const {
    size_t Count = 0;
    for (size_t I = 0; I < Described.packed.Count; ++I)
      Count += Described.packed.Types[I] == SE_ARGUMENT_SHARED_MEMORY;
    return Count;
  }

  const void *getAddress(size_t Index) const { return getAddresses()[Index]; }
  size_t getSize(size_t Index) const { return getSizes()[Index]; }
  KernelArgumentType getType(size_t Index) const { return getTypes()[Index]; }

  const void *const *getAddresses() const { return Described.packed.Addresses; }
  const size_t *getSizes() const { return Described.packed.Sizes; }
  const KernelArgumentType *getTypes() const {
    return reinterpret_cast<const KernelArgumentType *>(Described.packed.Types);
  }

protected:
  PackedKernelArgumentArrayBase() = default;
  PackedKernelArgumentArrayBase(const PackedKernelArgumentArrayBase &) =
      default;
  PackedKernelArgumentArrayBase &
  operator=(const PackedKernelArgumentArrayBase &) = default;
  ~PackedKernelArgumentArrayBase() = default;

  friend class Stream;

  se_arguments Described;
};

/// Points at its arguments, which must outlive it. It allocates nothing, and
/// each argument's place in each array is fixed at compile time.
template <typename... Ts>
class PackedKernelArgumentArray : public PackedKernelArgumentArrayBase {
public:
  explicit PackedKernelArgumentArray(detail::Argument<Ts>... Arguments) {
    Described.packed.SharedBytes = 0;
    Cursor Next;
    (add(Next, Arguments), ...);
    pointAtArrays();
  }

  PackedKernelArgumentArray(const PackedKernelArgumentArray &Other)
      : PackedKernelArgumentArrayBase(Other), Arrays(Other.Arrays) {
    pointAtArrays();
  }

  PackedKernelArgumentArray &operator=(const PackedKernelArgumentArray &Other) {
    Described = Other.Described;
    Arrays = Other.Arrays;
    pointAtArrays();
    return *this;
  }

private:
  static constexpr size_t Count = sizeof...(Ts);
  template <uint8_t Type>
  static constexpr size_t
      CountOf = (0 + ... + (detail::ArgumentTraits<Ts>::Type == Type));
  static constexpr size_t SharedCount = CountOf<SE_ARGUMENT_SHARED_MEMORY>;
  static constexpr size_t BufferCount = CountOf<SE_ARGUMENT_GLOBAL_MEMORY>;
  static constexpr KernelArgumentType Types[Count + 1] = {
      KernelArgumentType(detail::ArgumentTraits<Ts>::Type)...};

  struct Cursor {
    size_t Argument = 0, Parameter = 0, Buffer = 0;
  };

  void append(Cursor &Next, const void *Address, size_t Size) {
    Arrays.Addresses[Next.Argument] = Address;
    Arrays.Sizes[Next.Argument++] = Size;
  }

  void appendParameter(Cursor &Next, const void *Address, size_t Size) {
    append(Next, Address, Size);
    if constexpr (SharedCount != 0)
      Arrays.Parameters[Next.Parameter++] = Address;
  }

  template <typename T> void add(Cursor &Next, const T &Value) {
    appendParameter(Next, std::addressof(Value), sizeof(T));
  }

  template <typename T>
  void add(Cursor &Next, detail::GlobalArgument<T> Memory) {
    appendParameter(Next, Memory.Range, sizeof(void *));
    Arrays.Buffers[Next.Buffer++] = Memory.Range;
  }

  template <typename T>
  void add(Cursor &Next, detail::SharedArgument<T> Memory) {
    append(Next, nullptr, Memory.Bytes);
    if (__builtin_add_overflow(Described.packed.SharedBytes, Memory.Bytes,
                               &Described.packed.SharedBytes))
      Described.packed.SharedBytes = SIZE_MAX;
  }

  void pointAtArrays() {
    Described.packed.StructSize = sizeof(SE_Arguments);
    Described.packed.Count = Count;
    Described.packed.Addresses = Arrays.Addresses;
    Described.packed.Sizes = Arrays.Sizes;
    Described.packed.Types = reinterpret_cast<const uint8_t *>(Types);
    Described.packed.Parameters =
        SharedCount ? Arrays.Parameters : Arrays.Addresses;
    Described.types = detail::SignatureOf<Ts...>;
    Described.memory = Arrays.Buffers;
    Described.memory_count = BufferCount;
    Described.has_pointers =
        (false || ... ||
         detail::mayStartWithAddress(detail::ArgumentTraits<Ts>::Info));
  }

  // The spare element in each array keeps it from being empty.
  struct {
    const void *Addresses[Count + 1];
    size_t Sizes[Count + 1];
    const void *Parameters[SharedCount ? Count - SharedCount + 1 : 1];
    const se_memory *Buffers[BufferCount + 1];
  } Arrays;
};

template <typename... Ts>
PackedKernelArgumentArray<Ts...>
make_kernel_argument_pack(const Ts &...Arguments) {
  return PackedKernelArgumentArray<Ts...>(Arguments...);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PACKEDKERNELARGUMENTARRAY_H
