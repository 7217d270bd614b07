//===- Extension.cpp - A shared object that uses the runtime --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include <thread>

static se::Platform *getPlatform() {
  return getOrDie(se::PlatformManager::getPlatformByName("host"));
}

static se::Device getDevice() { return openDevice("host"); }

static se::Stream createStream() {
  return getOrDie(getDevice().createStream());
}

static void append(se::Stream &S, const Cell &Number, int Digit) {
  se::MultiKernelLoaderSpec Spec;
  Spec.addHostKernel(
      "append", [](const se::HostBlock &Block, int *To, int Last) {
        if (Block.Index.X != 0)
          return;
        // Whoever does not wait for this reads the old number.
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        *To = *To * 10 + Last;
      });
  // Many blocks bring in the pool's threads.
  S.thenLaunch(1, 64,
               getOrDie(getDevice().createKernel<se::Kernel<Cell, int>>(Spec)),
               Number, Digit);
}

static void waitFor(se::Stream &S) { se::dieIfError(S.blockHostUntilDone()); }

static void launchPTX(se::Stream &S, const se::Device &Dev, unsigned Threads) {
  se::MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory(
      "idle",
      {{{5, 0},
        ".version 6.4 .target sm_50 .address_size 64 .entry idle() { ret; }"}});
  S.thenLaunch(Threads, 1, getOrDie(Dev.createKernel<se::Kernel<>>(Spec)));
}

static se::Error fail() { return getPlatform()->getDevice(1000).takeError(); }

extern "C" const Extension *getExtension() {
  static const Extension Functions = {
      getPlatform, getDevice, createStream, append, waitFor, launchPTX, fail};
  return &Functions;
}
