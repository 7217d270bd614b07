//===- MustNotCompile.cpp - Launches that the compiler must refuse --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// With no CASE this compiles. Each case must fail, with a message that matches
/// the expression beside it.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/StreamExecutor.h"

using namespace streamexecutor;

void launch(Stream &S, const Kernel<int, GlobalDeviceMemory<float>> &K,
            const GlobalDeviceMemory<float> &Floats) {
  [[maybe_unused]] const GlobalDeviceMemory<int> Ints;
  [[maybe_unused]] const GlobalDeviceMemorySlice<const float> Constant;
#if CASE == 1 // no matching
  S.thenLaunch(1, 1, K, 1);
#elif CASE == 2  // no matching
  S.thenLaunch(1, 1, K, 1, Floats, 2);
#elif CASE == 3  // conver
  S.thenLaunch(1, 1, K, 1, Ints);
#elif CASE == 4  // conver
  S.thenLaunch(1, 1, K, 1, Constant);
#elif CASE == 5  // conver|invalid initialization
  S.thenLaunch(1, 1, K, Floats, Floats);
#elif CASE == 6  // must be trivially copyable
  S.thenLaunch(1, 1, Kernel<std::string>(), "text");
#elif CASE == 7  // a temporary would be gone
  S.thenCopyH2D(std::vector<float>(4), Floats);
#elif CASE == 8  // cannot write to const
  S.thenFill(Constant, 1);
#elif CASE == 9  // a temporary would be gone
  S.thenCopyH2D({5}, Ints);
#elif CASE == 10 // conver
  RegisteredHostMemorySlice<int> ReadOnly = RegisteredHostMemory<int>();
  MutableRegisteredHostMemorySlice<int> Writable = ReadOnly;
#endif
  S.thenLaunch(1, 1, K, 'c', Floats.asSlice());
}
