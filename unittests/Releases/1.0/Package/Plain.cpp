//===- Plain.cpp - A program that is built by hand ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: plain PLATFORM
///
//===----------------------------------------------------------------------===//

#include "../Kernels.h"

int main(int Count, char **Arguments) {
  check(Count == 2);
  se::Platform *P =
      se::getOrDie(se::PlatformManager::getPlatformByName(Arguments[1]));
  const se::Device Dev = se::getOrDie(P->getDevice(0));
  checkSaxpy(Dev, loadSaxpy(Dev));
}
