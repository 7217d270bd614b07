//===- Description.cpp - The device that a dry run stands for -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "platforms/dry-run/DryRunDevice.h"
#include "llvm/Support/JSON.h"

namespace streamexecutor::dryrun {

DeviceDescription describeHopper() {
  auto P = makeStruct<SE_DeviceProperties>();
  setName(P, "Hopper (dry run)");
  P.ImageFormats = SE_IMAGE_PTX | SE_IMAGE_CUDA_BINARY | SE_IMAGE_OPENCL_C |
                   SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION;
  P.Capabilities = SE_CAPABILITY_FLAT_ADDRESSES |
                   SE_CAPABILITY_COOPERATIVE_LAUNCH | SE_CAPABILITY_CLUSTERS |
                   SE_CAPABILITY_CARVEOUT | SE_CAPABILITY_PROGRAMMATIC_LAUNCH |
                   SE_CAPABILITY_PRIORITY | SE_CAPABILITY_STRIDED_COPIES |
                   SE_CAPABILITY_PINNED_ARGUMENTS |
                   SE_CAPABILITY_MANAGED_MEMORY | SE_CAPABILITY_TENSOR_MAPS;
  P.ComputeCapabilityMajor = 9;
  P.MultiprocessorCount = 132;
  P.WarpSize = 32;
  P.MaxThreadsPerBlock = 1024;
  setExtents(P.MaxBlock, 1024, 1024, 64);
  setExtents(P.MaxGrid, INT32_MAX, 65535, 65535);
  P.MaxBlocksPerCluster = 16;
  P.MaxSharedBytesPerBlock = 227 << 10;
  P.MaxParameterBytes = 32764;
  P.MaxFillPatternBytes = 128;
  P.TotalMemoryBytes = uint64_t(80) << 30;
  P.L2CacheBytes = 50 << 20;
  return {P, 2048, 32, 228 << 10};
}

template <typename T>
static bool readNumber(const llvm::json::Value &Value, T &Number) {
  const auto Read = Value.getAsInteger();
  if (!Read || *Read < 0 || uint64_t(*Read) > std::numeric_limits<T>::max())
    return false;
  Number = *Read;
  return true;
}

static bool readExtents(const llvm::json::Value &Value,
                        uint32_t (&Extents)[3]) {
  const llvm::json::Array *List = Value.getAsArray();
  return List && List->size() == 3 && readNumber((*List)[0], Extents[0]) &&
         readNumber((*List)[1], Extents[1]) &&
         readNumber((*List)[2], Extents[2]);
}

static bool readMember(llvm::StringRef Key, const llvm::json::Value &Value,
                       DeviceDescription &D) {
  SE_DeviceProperties &P = D.Properties;
  const std::pair<llvm::StringRef, uint32_t *> Numbers[] = {
      {"ComputeCapabilityMajor", &P.ComputeCapabilityMajor},
      {"ComputeCapabilityMinor", &P.ComputeCapabilityMinor},
      {"MultiprocessorCount", &P.MultiprocessorCount},
      {"MaxThreadsPerBlock", &P.MaxThreadsPerBlock},
      {"MaxBlocksPerCluster", &P.MaxBlocksPerCluster},
      {"MaxSharedBytesPerBlock", &P.MaxSharedBytesPerBlock},
      {"MaxParameterBytes", &P.MaxParameterBytes},
      {"MaxThreadsPerMultiprocessor", &D.MaxThreadsPerMultiprocessor},
      {"MaxBlocksPerMultiprocessor", &D.MaxBlocksPerMultiprocessor},
      {"SharedBytesPerMultiprocessor", &D.SharedBytesPerMultiprocessor}};
  for (const auto &[Name, Number] : Numbers)
    if (Key == Name)
      return readNumber(Value, *Number);
  if (Key == "MaxBlock" || Key == "MaxGrid")
    return readExtents(Value, Key == "MaxBlock" ? P.MaxBlock : P.MaxGrid);
  if (const auto Text = Value.getAsString(); Text && Key == "Name") {
    setName(P, *Text);
    return true;
  }
  if (Key == "L2CacheBytes")
    return readNumber(Value, P.L2CacheBytes);
  return Key == "TotalMemoryBytes" && readNumber(Value, P.TotalMemoryBytes);
}

Expected<DeviceDescription> parseDescription(llvm::StringRef JSON) {
  // The parser recurses, so the size is also what bounds the nesting.
  constexpr size_t MaxBytes = 4096;
  if (JSON.size() > MaxBytes)
    return invalidArgument(
        "a description of {0} bytes is above the limit of {1}", JSON.size(),
        MaxBytes);
  Expected<llvm::json::Value> Parsed = llvm::json::parse(trimText(JSON));
  if (!Parsed)
    return invalidArgument("{0}", llvm::toString(Parsed.takeError()));
  if (!Parsed->getAsObject())
    return invalidArgument("a description is a JSON object");
  DeviceDescription D = describeHopper();
  for (const auto &Member : *Parsed->getAsObject())
    if (!readMember(Member.first, Member.second, D))
      return invalidArgument("'{0}' is not a member that can be {1}",
                             Member.first.str(), Member.second);
  if (D.Properties.ComputeCapabilityMajor < 9 ||
      !D.Properties.MaxBlocksPerCluster)
    D.Properties.Capabilities &= ~uint64_t(SE_CAPABILITY_CLUSTERS);
  if (D.Properties.ComputeCapabilityMajor < 9)
    D.Properties.Capabilities &= ~uint64_t(SE_CAPABILITY_TENSOR_MAPS);
  return D;
}

} // namespace streamexecutor::dryrun
