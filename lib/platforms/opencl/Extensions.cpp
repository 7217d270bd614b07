//===- Extensions.cpp - What only some drivers can tell -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Extensions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cstdio>

namespace streamexecutor::opencl {

/// Asks for \p Key if the device has \p Extension. Keys are given as numbers,
/// since older headers lack their names.
template <typename T>
static std::optional<T> askExtension(cl_device_id Device,
                                     llvm::StringRef Extension,
                                     cl_device_info Key) {
  std::string Names;
  T Value = {};
  if (llvm::errorToBool(
          CL.clGetDeviceInfo.get(Names, Device, CL_DEVICE_EXTENSIONS)) ||
      !llvm::is_contained(llvm::split(Names, ' '), Extension) ||
      llvm::errorToBool(CL.clGetDeviceInfo.get(Value, Device, Key)))
    return std::nullopt;
  return Value;
}

void identify(cl_device_id Device, SE_DeviceProperties &Properties) {
  constexpr cl_device_info UUIDKey = 0x106A; // CL_DEVICE_UUID_KHR
  if (const auto UUID = askExtension<std::array<uint8_t, 16>>(
          Device, "cl_khr_device_uuid", UUIDKey))
    llvm::copy(*UUID, Properties.UUID);

  constexpr cl_device_info BusKey = 0x410F; // CL_DEVICE_PCI_BUS_INFO_KHR
  struct BusInfo {
    cl_uint Domain, Bus, Device, Function;
  };
  if (const auto At =
          askExtension<BusInfo>(Device, "cl_khr_pci_bus_info", BusKey))
    std::snprintf(Properties.PCIAddress, sizeof(Properties.PCIAddress),
                  "%04x:%02x:%02x.%x", At->Domain & 0xFFFFFF, At->Bus & 0xFF,
                  At->Device & 0x1F, At->Function & 7);
}

std::optional<uint64_t> findFreeBytes(cl_device_id Device) {
  constexpr cl_device_info Key = 0x4039; // CL_DEVICE_GLOBAL_FREE_MEMORY_AMD
  // The total and the largest block, in KiB.
  if (const auto Free = askExtension<std::array<size_t, 2>>(
          Device, "cl_amd_device_attribute_query", Key))
    return uint64_t(Free->front()) << 10;
  return std::nullopt;
}

} // namespace streamexecutor::opencl
