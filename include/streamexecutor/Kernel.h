//===- Kernel.h - A loaded kernel -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_KERNEL_H
#define STREAMEXECUTOR_KERNEL_H

#include "streamexecutor-c/Check.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/detail/ArgumentTraits.h"
#include "streamexecutor/detail/Structs.h"
#include "llvm/ADT/ArrayRef.h"
#include <memory>
#include <vector>

namespace streamexecutor {

/// One parameter of the loaded code.
struct KernelParameter {
  /// Its type as the code spells it, such as ".u64" or "float*".
  std::string TypeName;
  /// The size of a value, or zero if the code does not tell.
  size_t Bytes = 0;
  /// The SE_KIND_* arguments that it takes.
  uint32_t Accepts = 0;
};

/// What a kernel does with the memory that one of its parameters leads to.
enum class ParameterUse : se_parameter_use {
  /// It leads to none that is touched, as a number does.
  None = SE_USE_NONE,
  Read = SE_USE_READ,
  /// It may be read too.
  Write = SE_USE_WRITE,
  /// It may lead anywhere, as a pointer to pointers does.
  Unknown = SE_USE_UNKNOWN
};

/// What all kernels have in common. One that was moved from has empty names,
/// zero counts, and errors for answers.
class KernelBase {
public:
  KernelBase() = default;
  explicit KernelBase(detail::Counted<se_kernel> Handle)
      : Impl(std::move(Handle)) {
    const se_kernel_info Info = getInfo();
    if (!Info.name)
      return;
    Text = std::make_unique<Description>(
        Description{Info.name, Info.demangled_name, {}});
    for (size_t I = 0; I < Info.parameter_count; ++I) {
      const SE_Parameter &Parameter = detail::getElement(Info.parameters, I);
      Text->Parameters.push_back(
          {Parameter.TypeName, Parameter.Bytes, Parameter.Accepts});
    }
  }

  const std::string &getName() const { return describe().Name; }
  const std::string &getDemangledName() const {
    return describe().DemangledName;
  }

  /// The handle that the kernel's PlatformDevice gave it.
  const void *getPlatformHandle() const { return getInfo().platform_handle; }

  /// Whether the code tells its parameters. If not, none is checked.
  bool hasSignature() const { return getInfo().has_signature; }
  llvm::ArrayRef<KernelParameter> getParameters() const {
    return describe().Parameters;
  }

  /// Zero where the platform has no such notion.
  unsigned getRegistersPerThread() const {
    return getInfo().registers_per_thread;
  }
  /// Each thread's stack and spills.
  size_t getLocalBytesPerThread() const {
    return getInfo().local_bytes_per_thread;
  }
  size_t getStaticSharedBytes() const { return getInfo().static_shared_bytes; }
  /// The most that a launch's shared arguments may add up to.
  size_t getMaxDynamicSharedBytes() const {
    return getInfo().max_dynamic_shared_bytes;
  }
  unsigned getMaxThreadsPerBlock() const {
    return getInfo().max_threads_per_block;
  }

  /// How many such blocks one multiprocessor holds at once.
  Expected<unsigned>
  getOccupancy(BlockDimensions Block, size_t SharedBytes = 0,
               SourceLocation Where = SourceLocation::current()) const {
    const uint32_t Threads[] = {Block.X, Block.Y, Block.Z};
    return detail::ask<unsigned>("getOccupancy", Where, se_kernel_get_occupancy,
                                 Impl.get(), Threads, SharedBytes);
  }

  /// How many such clusters the whole device holds at once.
  Expected<unsigned>
  getClusterOccupancy(BlockDimensions Block, ClusterDimensions Cluster,
                      size_t SharedBytes = 0,
                      SourceLocation Where = SourceLocation::current()) const {
    const uint32_t Threads[] = {Block.X, Block.Y, Block.Z},
                   Blocks[] = {Cluster.X, Cluster.Y, Cluster.Z};
    return detail::ask<unsigned>("getClusterOccupancy", Where,
                                 se_kernel_get_cluster_occupancy, Impl.get(),
                                 Threads, Blocks, SharedBytes);
  }

  /// The largest block size that keeps the most threads resident.
  Expected<unsigned> getSuggestedBlockSize(
      size_t SharedBytes = 0,
      SourceLocation Where = SourceLocation::current()) const {
    return detail::ask<unsigned>("getSuggestedBlockSize", Where,
                                 se_kernel_get_suggested_block_size, Impl.get(),
                                 SharedBytes);
  }

  /// The most blocks that a cooperative launch may have.
  Expected<unsigned> getMaxCooperativeGridSize(
      BlockDimensions Block, size_t SharedBytes = 0,
      SourceLocation Where = SourceLocation::current()) const {
    const uint32_t Threads[] = {Block.X, Block.Y, Block.Z};
    return detail::ask<unsigned>("getMaxCooperativeGridSize", Where,
                                 se_kernel_get_max_cooperative_grid_size,
                                 Impl.get(), Threads, SharedBytes);
  }

  /// States all the memory that the kernel touches, with one entry for each of
  /// the code's parameters. An inferred schedule takes this in place of what
  /// the types and the code say. It holds for this kernel and its copies, not
  /// for another load of the same code, and may be repeated but not changed.
  Error declareUses(llvm::ArrayRef<ParameterUse> Uses,
                    SourceLocation Where = SourceLocation::current()) const {
    llvm::SmallVector<se_parameter_use> Listed;
    for (const ParameterUse Use : Uses)
      Listed.push_back(static_cast<se_parameter_use>(Use));
    return detail::importError(
        se_kernel_declare_uses(Impl.get(), Listed.data(), Listed.size()),
        "declareUses", Where);
  }

protected:
  // Assigning through this class would undo a signature's check.
  KernelBase(KernelBase &&) noexcept = default;
  KernelBase &operator=(KernelBase &&) noexcept = default;

private:
  friend detail::Access;

  struct Description {
    std::string Name, DemangledName;
    std::vector<KernelParameter> Parameters;
  };

  const Description &describe() const {
    static const auto *Empty = new Description;
    return Text ? *Text : *Empty;
  }

  se_kernel_info getInfo() const {
    se_kernel_info Info = {};
    Info.struct_size = sizeof(Info);
    detail::ignore(se_kernel_get_info(Impl.get(), &Info));
    return Info;
  }

  detail::Counted<se_kernel> Impl;
  /// References into it stay valid when the kernel is moved.
  std::unique_ptr<Description> Text;
};

/// A kernel whose signature was checked against its code when it was loaded.
/// Each of Ts is a GlobalDeviceMemory, a SharedDeviceMemory or a value's type.
template <typename... Ts> class Kernel : public KernelBase {
public:
  using KernelBase::KernelBase;

  /// Fails if a buffer of numbers among Ts cannot be a view of the elements
  /// that the code states. Loading does not check this.
  Error checkElements(SourceLocation Where = SourceLocation::current()) const {
    const SE_ElementType Elements[sizeof...(Ts) + 1] = {detail::getElementType<
        typename detail::ArgumentTraits<Ts>::Element>()...};
    return detail::importError(
        se_kernel_check_elements(toC(*this), detail::SignatureOf<Ts...>,
                                 Elements, sizeof...(Ts)),
        "checkElements", Where);
  }
};

namespace detail {

template <typename... Ts> se_error *checkType(const Kernel<Ts...> &Loaded) {
  static constexpr SE_ElementType Elements[sizeof...(Ts) + 1] = {
      getElementType<typename ArgumentTraits<Ts>::Element>()...};
  if (se_error *Failure = se_kernel_check_signature(
          toC(Loaded), SignatureOf<Ts...>, sizeof...(Ts)))
    return Failure;
  return se_check_set_elements(toC(Loaded), SignatureOf<Ts...>, Elements,
                               sizeof...(Ts));
}

/// A kernel of no type is checked at each launch instead.
inline se_error *checkType(const KernelBase &) { return nullptr; }

/// Calls a function that gives a kernel, and gives that the type KernelT if its
/// signature allows.
template <typename KernelT, typename F, typename... Ts>
Expected<KernelT> createKernel(const char *Operation, SourceLocation Where,
                               F *Function, Ts... Arguments) {
  static_assert(std::is_base_of_v<KernelBase, KernelT>,
                "expected a Kernel<Ts...> or a DynamicKernel");
  Expected<KernelT> Loaded =
      create<KernelT, se_kernel>(Operation, Where, Function, Arguments...);
  if (Loaded)
    if (Error E = importError(checkType(*Loaded), Operation, Where))
      return E;
  return Loaded;
}

} // namespace detail
} // namespace streamexecutor

#endif // STREAMEXECUTOR_KERNEL_H
