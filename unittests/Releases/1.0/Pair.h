//===- Pair.h - A kernel's parameter of a struct type -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef CLIENT_PAIR_H
#define CLIENT_PAIR_H

#include <cstdint>

struct alignas(16) Pair {
  uint64_t Low, High;
};

#endif // CLIENT_PAIR_H
