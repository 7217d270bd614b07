//===- SimpleDriver.h - A driver with a fixed list of devices ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_SIMPLEDRIVER_H
#define STREAMEXECUTOR_LIB_SUPPORT_SIMPLEDRIVER_H

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor {

/// A driver with \p Count devices, which `Open(Index)` makes.
template <typename F>
std::unique_ptr<PlatformDriver> makeSimpleDriver(size_t Count, F Open) {
  class Driver final : public PlatformDriver {
  public:
    Driver(size_t Count, F Open) : Count(Count), Open(std::move(Open)) {}
    size_t getDeviceCount() const override { return Count; }
    Expected<std::unique_ptr<PlatformDevice>>
    openDevice(size_t Index) override {
      return Open(Index);
    }

  private:
    size_t Count;
    F Open;
  };
  return std::make_unique<Driver>(Count, std::move(Open));
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_SIMPLEDRIVER_H
