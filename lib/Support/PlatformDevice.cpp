//===- PlatformDevice.cpp - The optional operations -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/PlatformDevice.h"
#include "Support/Errors.h"

namespace streamexecutor {

PlatformDevice::~PlatformDevice() = default;

Expected<void *> PlatformDevice::registerHostMemory(void *, size_t) {
  return nullptr;
}

bool PlatformDevice::isPinned(const void *) { return false; }

Expected<uint32_t> PlatformDevice::getOccupancy(void *, uint32_t, size_t) {
  return 1;
}

Error PlatformDevice::checkCommand(const SE_Command &) {
  return Error::success();
}

static Error refuse(const char *What) {
  return unsupported("this platform cannot {0}", What);
}

Expected<void *> PlatformDevice::createGraph(llvm::ArrayRef<SE_Command>) {
  return refuse("build a graph");
}

Error PlatformDevice::updateGraph(void *, size_t, const SE_Command &) {
  return refuse("update a graph");
}

Error PlatformDevice::launchGraph(void *, void *) {
  return refuse("launch a graph");
}

Error PlatformDevice::getVariable(void *, const char *, SE_Memory &) {
  return refuse("reach a module's variables");
}

Error PlatformDevice::exportModule(void *, SE_Image &) {
  return refuse("export compiled code");
}

Expected<void *> PlatformDevice::borrow(const SE_Native &) {
  return refuse("borrow this kind of object");
}

Expected<void *> PlatformDevice::lend(SE_ObjectKind, void *) {
  return refuse("lend this kind of object");
}

Error PlatformDevice::allowPeerAccess(void *) {
  return refuse("let one device use another's memory");
}

Expected<void *> PlatformDevice::createStreamWithPriority(int32_t) {
  return refuse("give a stream a priority");
}

Expected<bool> PlatformDevice::queryStream(void *) {
  return refuse("poll a stream");
}

Expected<uint64_t> PlatformDevice::getFreeMemory() {
  return refuse("tell its free memory");
}

Expected<uint32_t> PlatformDevice::getClusterOccupancy(const SE_Launch &) {
  return refuse("tell a cluster's occupancy");
}

Expected<bool> PlatformDevice::isDeviceAddress(const void *, size_t) {
  return refuse("tell where a foreign address lies");
}

PlatformDriver::~PlatformDriver() = default;

Error PlatformDriver::locate(const SE_Native &, SE_Place &) {
  return refuse("borrow a driver's objects");
}

Expected<std::unique_ptr<PlatformDevice>>
PlatformDriver::openContext(const SE_Place &) {
  return refuse("borrow a context");
}

} // namespace streamexecutor
