//===- Platforms.cpp - Finding platforms, and adding them -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: platforms PLUGIN-DIRECTORY
///
/// The directory is absolute, and holds the plugins `eager` and `relay`.
///
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Relay.h"
#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <atomic>

using Manager = se::PlatformManager;

static se::Expected<std::unique_ptr<se::PlatformDriver>> createBasicDriver() {
  return RelayDriver<BasicRelay>::create(se::host::createDriver());
}

SE_LINK_PLATFORM(basic, "basic", createBasicDriver)

namespace {

/// The host's device, with smaller blocks and a count of launches.
class CountingDevice : public se::host::HostPlatformDevice {
public:
  CountingDevice() : HostPlatformDevice(/*Ordinal=*/3) {
    Properties.MaxThreadsPerBlock = 2;
  }

  se::Error launch(void *Stream, const SE_Launch &Launch) override {
    ++Launches;
    return HostPlatformDevice::launch(Stream, Launch);
  }

  using HostPlatformDevice::isLost;
  using HostPlatformDevice::lose;

  std::atomic<int> Launches{0};
};

/// Has only the functions that are required.
class OneDeviceDriver : public se::PlatformDriver {
public:
  size_t getDeviceCount() const override { return 1; }
  se::Expected<std::unique_ptr<se::PlatformDevice>>
  openDevice(size_t) override {
    return std::make_unique<CountingDevice>();
  }
};

} // namespace

static void checkPlatform(se::Platform *P, llvm::StringRef Name) {
  check(P->getName() == Name &&
        se::getOrDie(Manager::getPlatformByName(Name.upper())) == P);
  const se::Device Dev = se::getOrDie(P->getDevice(0));
  check(se::getOrDie(P->getDevice(0)) == Dev);
  check(
      fails(P->getDevice(P->getDeviceCount()), se::ErrorKind::InvalidArgument));
  checkSaxpy(Dev, loadSaxpy(Dev));
}

static void checkPlugins(const std::string &Directory) {
  checkPlatform(
      se::getOrDie(Manager::loadPlugin(Directory + "/streamexecutor-eager.so")),
      "eager");
  check(Manager::getPluginDirectories().front() == Directory);
  checkPlatform(se::getOrDie(Manager::getPlatformByName("relay")), "relay");
}

static void checkRegistration() {
  static bool IsReady = false;
  const se::PlatformFactory Factory =
      []() -> se::Expected<std::unique_ptr<se::PlatformDriver>> {
    if (!IsReady)
      return se::make_error(se::ErrorKind::DriverUnavailable, "not ready yet");
    return std::make_unique<OneDeviceDriver>();
  };
  se::dieIfError(Manager::registerPlatform("late", Factory));
  check(fails(Manager::getPlatformByName("late"),
              se::ErrorKind::DriverUnavailable));

  int Listed = 0;
  for (const se::PlatformStatus &Status : Manager::listPlatforms()) {
    Listed += Status.Name == "late" && !Status.Instance &&
              contains(Status.UnavailableReason, "not ready yet");
    Listed += Status.Name == "host" && Status.Instance;
  }
  check(Listed == 2);

  IsReady = true;
  checkPlatform(se::getOrDie(Manager::getPlatformByName("late")), "late");
}

/// The runtime does for a platform what it has no function for.
static void checkDefaults() {
  checkPlatform(se::getOrDie(Manager::getPlatformByName("basic")), "basic");
  const se::Device Dev = openDevice("basic");
  check(se::getOrDie(loadSaxpy(Dev).getOccupancy(1)) == 1);

  se::Stream S = se::getOrDie(Dev.createStream());
  Ints Values = {1, 2, 3, 4};
  const auto Registered = se::getOrDie(Dev.registerHostMemory<int>(Values));
  const auto Column = upload(Dev, Ints(2));
  se::Graph G;
  finish(S.thenReplay(G, [&](se::Stream &Body) {
    Body.thenCopyH2D(Registered, Column, se::CopyShape({1, 2}, {2}, {1}));
  }));
  check(download(Dev, Column) == Ints{1, 3});
}

static void checkSubclass() {
  CountingDevice Backend;
  const se::Device Dev(&Backend);
  check(Dev.getProperties().Ordinal == 3);
  const Saxpy K = loadSaxpy(Dev);
  checkSaxpy(Dev, K);

  se::Stream S = se::getOrDie(Dev.createStream());
  const auto X = upload(Dev, Floats(4));
  check(fails(S.thenLaunch(4, 1, K, 1, X, X), se::ErrorKind::InvalidArgument));
  check(Backend.Launches == 1);

  Backend.lose("it was unplugged");
  check(Backend.isLost() && fails(S.thenFill(X, 1).blockHostUntilDone(),
                                  se::ErrorKind::DeviceLost));
}

static void checkPeerAccess(llvm::StringRef PlatformName) {
  se::Platform *P = se::getOrDie(Manager::getPlatformByName(PlatformName));
  check(P->getDeviceCount() == 2);
  const se::Device Dev = se::getOrDie(P->getDevice(0)),
                   Peer = se::getOrDie(P->getDevice(1));
  const Saxpy K = loadSaxpy(Dev);
  const auto Here = upload(Dev, Floats{1}), There = upload(Peer, Floats{5});
  se::Stream S = se::getOrDie(Dev.createStream());
  se::dieIfError(S.enablePeerAccess(Peer));
  finish(S.thenLaunch(1, 1, K, 2, Here, There));
  S.disablePeerAccess(Peer);
  check(fails(S.thenLaunch(1, 1, K, 2, Here, There),
              se::ErrorKind::DeviceMismatch));
  finish(S.thenCopyPeer(Here, There));
  check(download(Peer, There) == Floats{7});
}

int main(int Count, char **Arguments) {
  check(Count == 2);
  setenv("SE_PLUGIN_PATH", Arguments[1], /*replace=*/1);
  setenv("SE_HOST_DEVICES", "2", /*replace=*/1);
  checkPlugins(Arguments[1]);
  checkRegistration();
  checkDefaults();
  checkSubclass();
  checkPeerAccess("host");
  checkPeerAccess("relay");
}
