//===- StreamSet.h - All of a device's streams ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMSET_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMSET_H

#include "platforms/cuda/Stream.h"
#include "llvm/ADT/DenseSet.h"

#include <mutex>

namespace streamexecutor::cuda {

/// Tells when a call that waits for the whole context would find nothing to
/// wait for, as far as the platform can see.
class StreamSet {
public:
  void insert(Stream &S) {
    std::lock_guard Lock(Mutex);
    Streams.insert(&S);
  }

  void erase(Stream &S) {
    std::lock_guard Lock(Mutex);
    Streams.erase(&S);
    if (LastBusy == &S)
      LastBusy = nullptr;
  }

  /// Needs the context current.
  bool areAllKnownIdle() {
    std::lock_guard Lock(Mutex);
    if (LastBusy && !LastBusy->isKnownIdle())
      return false;
    for (Stream *Each : Streams)
      if (!Each->isKnownIdle()) {
        LastBusy = Each;
        return false;
      }
    return true;
  }

  /// Whether a wait for the whole context might last as long as a callback
  /// likes. Needs the context current.
  bool mayBeBlocked() {
    std::lock_guard Lock(Mutex);
    return llvm::any_of(Streams, [](Stream *S) { return S->mayBeBlocked(); });
  }

private:
  std::mutex Mutex;
  /// Both guarded by Mutex.
  llvm::DenseSet<Stream *> Streams;
  /// Asked first, so that asking again does not cost more with more streams.
  Stream *LastBusy = nullptr;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMSET_H
