//===- Kernel.h - A loaded kernel -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_KERNEL_H
#define STREAMEXECUTOR_KERNEL_H

#include "streamexecutor/Error.h"
#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/detail/ArgumentTraits.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor {
namespace detail {
class KernelImpl;
} // namespace detail

/// One parameter of the loaded code.
struct KernelParameter {
  /// Its type as the code spells it, such as ".u64" or "float*".
  std::string TypeName;
  /// The size of a value, or zero if the code does not tell.
  size_t Bytes = 0;
  /// The SE_KIND_* arguments that it takes.
  uint32_t Accepts = 0;
};

/// What all kernels have in common. One that was moved from has empty names,
/// zero counts, and errors for answers.
class KernelBase {
public:
  KernelBase() = default;
  explicit KernelBase(detail::Ref<detail::KernelImpl> Impl)
      : Impl(std::move(Impl)) {}

  const std::string &getName() const;
  const std::string &getDemangledName() const;
  /// The handle that the kernel's PlatformDevice gave it.
  const void *getPlatformHandle() const;

  /// Whether the code tells its parameters. If not, none is checked.
  bool hasSignature() const;
  llvm::ArrayRef<KernelParameter> getParameters() const;

  /// Zero where the platform has no such notion.
  unsigned getRegistersPerThread() const;
  size_t getStaticSharedBytes() const;
  /// The most that a launch's shared arguments may add up to.
  size_t getMaxDynamicSharedBytes() const;
  unsigned getMaxThreadsPerBlock() const;

  /// How many such blocks one multiprocessor holds at once.
  Expected<unsigned>
  getOccupancy(BlockDimensions Block, size_t SharedBytes = 0,
               SourceLocation Where = SourceLocation::current()) const;

  /// The largest block size that keeps the most threads resident.
  Expected<unsigned>
  getSuggestedBlockSize(size_t SharedBytes = 0,
                        SourceLocation Where = SourceLocation::current()) const;

  /// The most blocks that a cooperative launch may have.
  Expected<unsigned> getMaxCooperativeGridSize(
      BlockDimensions Block, size_t SharedBytes = 0,
      SourceLocation Where = SourceLocation::current()) const;

protected:
  // Assigning through this class would undo a signature's check.
  KernelBase(KernelBase &&) noexcept = default;
  KernelBase &operator=(KernelBase &&) noexcept = default;

private:
  friend detail::Access;
  detail::Ref<detail::KernelImpl> Impl;
};

/// A kernel whose signature was checked against its code when it was loaded.
/// Each of Ts is a GlobalDeviceMemory, a SharedDeviceMemory or a value's type.
template <typename... Ts> class Kernel : public KernelBase {
public:
  using KernelBase::KernelBase;
};

namespace detail {

/// Checks \p Loaded against a C++ signature, on behalf of \p Operation.
Error checkSignature(const KernelBase &Loaded,
                     llvm::ArrayRef<ArgumentInfo> Signature,
                     const char *Operation, SourceLocation Where);

template <typename... Ts>
Error checkType(const Kernel<Ts...> &Loaded, const char *Operation,
                SourceLocation Where) {
  return checkSignature(Loaded, {SignatureOf<Ts...>, sizeof...(Ts)}, Operation,
                        Where);
}

/// A kernel of no type is checked at each launch instead.
inline Error checkType(const KernelBase &, const char *, SourceLocation) {
  return Error::success();
}

/// Gives a loaded kernel the type KernelT, if its signature allows.
template <typename KernelT>
Expected<KernelT> castKernel(Expected<Ref<KernelImpl>> Loaded,
                             const char *Operation, SourceLocation Where) {
  static_assert(std::is_base_of_v<KernelBase, KernelT>,
                "expected a Kernel<Ts...> or a DynamicKernel");
  if (!Loaded)
    return Loaded.takeError();
  KernelT Result(std::move(*Loaded));
  if (Error E = checkType(Result, Operation, Where))
    return E;
  return Result;
}

} // namespace detail
} // namespace streamexecutor

#endif // STREAMEXECUTOR_KERNEL_H
