//===- Device.cpp - One device of a platform ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Device.h"
#include "Core/Base/Caller.h"
#include "Core/Memory/Registration.h"
#include "Core/Registry/Devices.h"

namespace streamexecutor {

using namespace detail;

Device::Device(PlatformDevice *Backend) : Impl(findOrAddDevice(*Backend)) {}

std::string Device::getName() const { return getProperties().Name; }

const DeviceProperties &Device::getProperties() const {
  return Impl->getProperties();
}

PlatformDevice &Device::getPlatformDevice() const { return Impl->getBackend(); }

Expected<Stream> Device::createStream(SourceLocation Where) const {
  return Operation{"createStream", Where}.perform([&] {
    return makeStream(*Impl, Impl->get<Collector>().create([&] {
      return Impl->createStream();
    }),
                      /*IsBorrowed=*/false);
  });
}

static Expected<MemoryRange>
makeMemory(const Operation &Op, size_t Count, size_t Size,
           llvm::function_ref<Expected<MemoryRange>(size_t)> Make) {
  return Op.perform([&]() -> Expected<MemoryRange> {
    Expected<size_t> Bytes = getByteCount(Count, Size);
    return Bytes ? Make(*Bytes) : Bytes.takeError();
  });
}

Expected<MemoryRange> Device::allocateOnDevice(size_t Count, size_t Size,
                                               SourceLocation Where) const {
  return makeMemory(
      {"allocateDeviceMemory", Where}, Count, Size, [&](size_t Bytes) {
        return allocateRange(*Impl, SE_OBJECT_DEVICE_MEMORY, Bytes);
      });
}

Expected<MemoryRange> Device::allocateOnHost(size_t Count, size_t Size,
                                             SourceLocation Where) const {
  return makeMemory({"allocateHostMemory", Where}, Count, Size,
                    [&](size_t Bytes) {
                      return allocateRange(*Impl, SE_OBJECT_HOST_MEMORY, Bytes);
                    });
}

Expected<MemoryRange> Device::pin(void *Address, size_t Count, size_t Size,
                                  SourceLocation Where) const {
  return makeMemory(
      {"registerHostMemory", Where}, Count, Size,
      [&](size_t Bytes) { return registerRange(*Impl, Address, Bytes); });
}

} // namespace streamexecutor
