//===- Client.h - The parts of the main program -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "../Check.h"

void checkErrors();
void checkDescriptions();

void checkMemory(const se::Device &Dev);
void checkLaunches(const se::Device &Dev);
void checkOrder(const se::Device &Dev);
void checkModules(const se::Device &Dev, const std::string &DataDirectory);
void checkTraces(const se::Device &Dev);

#endif // CLIENT_CLIENT_H
