//===- GraphImpl.h - Recording and replaying --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_GRAPHIMPL_H
#define STREAMEXECUTOR_LIB_CORE_GRAPHIMPL_H

#include "Core/NativeGraph.h"
#include "Core/StreamImpl.h"
#include "streamexecutor/Graph.h"

#include <optional>

namespace streamexecutor::detail {

/// Where a thread's work on one stream goes while a body runs.
struct Recording {
  StreamImpl &Target;
  Script &Commands;

  /// Null unless this thread is in a body that was given \p S.
  static Recording *find(const StreamImpl *S) {
    Recording *Active = ThisThread.ActiveRecording;
    return Active && &Active->Target == S ? Active : nullptr;
  }
};

class GraphImpl final : public Object {
public:
  /// Records \p Body, unless it is null, and launches what was recorded last.
  Error replay(StreamImpl &S, const Operation &Op,
               llvm::function_ref<void()> Body);

  GraphStatistics getStatistics() const;
  Expected<Ref<NativeGraph>> getNative() const;

private:
  /// How many shapes keep their native graphs.
  static constexpr size_t MaxShapes = 8;

  void record(StreamImpl &S, llvm::function_ref<void()> Body);
  Error checkResources(const StreamImpl &S) const;
  /// Leaves a graph that matches the script first in Shapes.
  Error prepareNative();
  Error launch(StreamImpl &S, const Operation &Op);

  /// A body runs under it, and may ask for statistics.
  mutable std::recursive_mutex Mutex;
  /// The rest is guarded by Mutex.
  Ref<DeviceImpl> Device;
  /// Absent until a body has run to its end.
  std::unique_ptr<Script> Commands;
  /// The most recently used is first.
  llvm::SmallVector<Ref<NativeGraph>, 1> Shapes;
  /// Where the latest replay was queued.
  Ref<Timeline> LastLine;
  Ticket LastTicket = 0;
  GraphStatistics Statistics;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_GRAPHIMPL_H
