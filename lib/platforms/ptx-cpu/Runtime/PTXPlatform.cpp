//===- PTXPlatform.cpp - The platform that runs PTX on the CPU ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/PTXPlatform.h"
#include "Support/SimpleDriver.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/Runtime/CheckingDevice.h"

namespace streamexecutor::ptxcpu {

Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  Expected<Settings> Read = Settings::read();
  if (!Read)
    return Read.takeError();
  // LLVM starts here, and not in the time of the first kernel.
  Host::get();
  return makeSimpleDriver(
      1,
      [Options = *Read](size_t) -> Expected<std::unique_ptr<PlatformDevice>> {
        std::unique_ptr<PTXDevice> Device =
            Options.FindsHazards ? std::make_unique<CheckingDevice>(Options)
                                 : std::make_unique<PTXDevice>(Options);
        if (Options.Timeout.count() > 0)
          if (Error E = Device->limitLaunches(Options.Timeout))
            return E;
        return Device;
      });
}

} // namespace streamexecutor::ptxcpu
