//===- Kernel.cpp - Questions about a kernel ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Caller.h"
#include "Core/Code/KernelImpl.h"
#include "Support/Access.h"
#include "Support/Structs.h"

namespace streamexecutor {

using namespace detail;

static const std::string &getEmptyName() {
  static const auto *Empty = new std::string;
  return *Empty;
}

const std::string &KernelBase::getName() const {
  return Impl ? Impl->getName() : getEmptyName();
}

const std::string &KernelBase::getDemangledName() const {
  return Impl ? Impl->getDemangledName() : getEmptyName();
}

const void *KernelBase::getPlatformHandle() const {
  return Impl ? Impl->getHandle() : nullptr;
}

bool KernelBase::hasSignature() const {
  return Impl && (Impl->getInfo().Flags & SE_KERNEL_HAS_SIGNATURE);
}

llvm::ArrayRef<KernelParameter> KernelBase::getParameters() const {
  return Impl ? Impl->getParameters() : llvm::ArrayRef<KernelParameter>();
}

unsigned KernelBase::getRegistersPerThread() const {
  return Impl ? Impl->getInfo().RegistersPerThread : 0;
}

size_t KernelBase::getStaticSharedBytes() const {
  return Impl ? Impl->getInfo().StaticSharedBytes : 0;
}

size_t KernelBase::getMaxDynamicSharedBytes() const {
  return Impl ? Impl->getLimits().getMaxDynamicSharedBytes() : 0;
}

unsigned KernelBase::getMaxThreadsPerBlock() const {
  return Impl ? Impl->getLimits().getMaxThreads() : 0;
}

static Expected<unsigned>
askKernel(const KernelBase &K, const char *Name, SourceLocation Where,
          llvm::function_ref<Expected<unsigned>()> Question) {
  return Operation{Name, Where, K.getDemangledName()}.perform([&] {
    return Access::getImpl(K) ? Question() : reportMovedFrom("kernel");
  });
}

Expected<unsigned> KernelBase::getOccupancy(BlockDimensions Block,
                                            size_t SharedBytes,
                                            SourceLocation Where) const {
  return askKernel(*this, "getOccupancy", Where, [&] {
    return Impl->getOccupancy({Block.X, Block.Y, Block.Z}, SharedBytes);
  });
}

Expected<unsigned>
KernelBase::getMaxCooperativeGridSize(BlockDimensions Block, size_t SharedBytes,
                                      SourceLocation Where) const {
  return askKernel(*this, "getMaxCooperativeGridSize", Where, [&] {
    return Impl->getMaxCooperativeGrid({Block.X, Block.Y, Block.Z},
                                       SharedBytes);
  });
}

static Expected<unsigned> suggestBlockSize(const KernelImpl &K,
                                           size_t SharedBytes) {
  if (K.getInfo().RequiredBlock[0])
    return getVolume(K.getInfo().RequiredBlock);

  // Only whole warps are worth trying, and a few dozen sizes are enough.
  const SE_DeviceProperties &Device = K.getDevice().getProperties();
  const uint32_t Largest =
      std::min(K.getLimits().getMaxThreads(), Device.MaxBlock[0]);
  const uint32_t Step = std::max(Device.WarpSize, 32U);
  uint32_t Best = Largest;
  uint64_t MostResident = 0;
  for (uint32_t Size = Largest; Size; Size = (Size - 1) / Step * Step) {
    Expected<uint32_t> Blocks = K.getOccupancy({Size, 1, 1}, SharedBytes);
    if (!Blocks)
      return Blocks.takeError();
    if (const uint64_t Resident = uint64_t(*Blocks) * Size;
        Resident > MostResident) {
      MostResident = Resident;
      Best = Size;
    }
  }
  return Best;
}

Expected<unsigned>
KernelBase::getSuggestedBlockSize(size_t SharedBytes,
                                  SourceLocation Where) const {
  return askKernel(*this, "getSuggestedBlockSize", Where,
                   [&] { return suggestBlockSize(*Impl, SharedBytes); });
}

} // namespace streamexecutor
