//===- Main.cpp - All that a program does with a device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: client DATA-DIRECTORY PLATFORM
///
/// It uses the platform's first device, and then uses it again through a
/// PlatformDevice of its own.
///
//===----------------------------------------------------------------------===//

#include "../Relay.h"
#include "Client.h"
#include "streamexecutor/StreamExecutor.h"

static void checkDevice(const se::Device &Dev,
                        const std::string &DataDirectory) {
  const se::DeviceProperties &Properties = Dev.getProperties();
  check(!Dev.getName().empty() && Properties.MaxThreadsPerBlock >= 4);
  check(se::getOrDie(se::getOrDie(Dev.createStream()).getDevice()) == Dev);
  checkMemory(Dev);
  checkLaunches(Dev);
  checkOrder(Dev);
  checkModules(Dev, DataDirectory);
  checkTraces(Dev);
}

int main(int Count, char **Arguments) {
  check(Count == 3);
  checkErrors();
  checkDescriptions();

  const se::Device Dev = openDevice(Arguments[2]);
  checkDevice(Dev, Arguments[1]);

  // A backend must outlive all that is made from it, so this one is never
  // freed.
  static auto *const Backend = new Relay(Dev.getPlatformDevice());
  se::Device Relayed(Backend);
  check(Relayed != Dev && &Relayed.getPlatformDevice() == Backend);
  checkDevice(Relayed, Arguments[1]);
  Relayed = Dev;
  check(Relayed == Dev);
}
