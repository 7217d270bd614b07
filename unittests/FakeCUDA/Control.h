//===- Control.h - What tests may ask of the fake driver --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The fake is a libcuda.so.1 that a test gets through LD_LIBRARY_PATH. It has
/// two devices, and runs work on threads. It knows the conformance kernels and
/// the platform's own by name, and runs no other. Where a driver may wait,
/// refuse or reorder, the fake does. The tests in
/// platforms/cuda/Driver*Test.cpp check what it claims against a GPU.
///
/// FAKE_CUDA_VERSION, such as 12000, makes it an old driver: one with no later
/// entry points or PTX, no launch without a current
/// context, and no growth of a graph's memset.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FAKECUDA_CONTROL_H
#define STREAMEXECUTOR_UNITTESTS_FAKECUDA_CONTROL_H

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace fakecuda {

class Control {
public:
  /// The calls since the last time that this was asked, by name.
  virtual std::map<std::string, size_t> takeCalls() = 0;

  /// Contexts, streams, events, modules, allocations, graphs and the like.
  virtual size_t getLiveHandles() = 0;

  /// What was done that a real driver punishes with undefined behaviour.
  virtual std::vector<std::string> takeViolations() = 0;

  /// How often a function's limit on dynamic shared memory was lowered.
  virtual size_t getLoweredLimits() = 0;

  /// The programmatic launches and edges since the last time that this was
  /// asked.
  virtual size_t takeOverlaps() = 0;

  /// Whether devices say that they have memory pools, as they do at first.
  virtual void setHasPools(bool HasPools) = 0;

  /// Fails call number \p Index from now with \p Result. With \p IsSticky, the
  /// devices are lost from that call on. A call that releases something does so
  /// even when it fails.
  virtual void failCall(size_t Index, int Result, bool IsSticky) = 0;

  /// Ends failCall(), and returns the name of the call that it hit, if any.
  virtual std::string stopFailing() = 0;

protected:
  ~Control() = default;
};

} // namespace fakecuda

extern "C" fakecuda::Control *getFakeCUDAControl();

#endif // STREAMEXECUTOR_UNITTESTS_FAKECUDA_CONTROL_H
