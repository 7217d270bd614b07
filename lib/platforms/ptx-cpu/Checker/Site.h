//===- Site.h - The accesses that a kernel can make -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SITE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SITE_H

#include "PTX/LineIndex.h"
#include "PTX/SourceMap.h"
#include "platforms/ptx-cpu/Checker/Clock.h"

#include <memory>
#include <mutex>

namespace streamexecutor::ptxcpu {

/// Who makes an access. An asynchronous operation is made by an *agent* of the
/// thread that issues it, which no barrier waits for.
enum class Agent : uint8_t {
  Thread,
  /// `cp.async`.
  Copy,
  /// The two sides of a copy in a bulk group, which end at different times.
  BulkRead,
  BulkWrite,
  /// `wgmma`, as it reads shared memory.
  Product,
  /// An operation that ends at an mbarrier.
  Delivery,
};

/// The threads with which a strong access or a fence can synchronize.
enum Scope : uint8_t { BlockScope, ClusterScope, DeviceScope, ScopeCount };

/// In PTX's memory model, an access is strong if it is atomic, volatile or has
/// an order. Two strong ones do not race if their scopes take in both threads.
enum AccessKind : uint8_t {
  WeakRead,
  WeakWrite,
  StrongRead,
  StrongWrite,
  AccessKindCount
};

constexpr unsigned WriteKinds = 1 << WeakWrite | 1 << StrongWrite;

/// What one instruction reads, or what it writes.
struct AccessSite {
  bool isWrite() const { return Kind == WeakWrite || Kind == StrongWrite; }
  bool isStrong() const { return Kind >= StrongRead; }

  llvm::StringRef Spelling;
  AccessKind Kind = WeakRead;
  Agent By = Agent::Thread;
  Scope Reach = DeviceScope;
  /// Whether the warp makes it as one, so that it is over for all the lanes.
  bool IsCollective = false;
  /// Whether it is volatile, and no loop polls with it. In shared memory and
  /// with no fences, that marks code which counts on a warp's running in step.
  bool CountsOnLockstep = false;
  /// Whether it sees ordinary stores only after a `fence.proxy.async`.
  bool NeedsProxyFence = false;
  /// Whether it is an `ld.global.nc`, which may see no store of its own kernel.
  bool IsNonCoherent = false;
};

/// An access that has been made.
struct PastAccess {
  /// A thread's number is its block's rank, its warp and its lane.
  static constexpr unsigned LaneBits = 5, BlockBits = 10, ThreadBits = 14;
  static constexpr uint32_t ThreadMask = (1 << ThreadBits) - 1,
                            AgentBit = 1 << ThreadBits;
  static constexpr unsigned SiteShift = ThreadBits + 1;
  static constexpr size_t MaxSites = size_t(1) << (32 - SiteShift);

  uint32_t getThread() const { return Who & ThreadMask; }
  uint32_t getSite() const { return Who >> SiteShift; }

  /// It tells the cluster, too. Zero stands for no access.
  Tick When;
  /// The site, whether an agent made it, and the thread. An Agent::Delivery has
  /// a number of its own in place of the thread's.
  uint32_t Who;
};

/// A copy of a module's text, which a finding can quote after the module is
/// gone. Any thread may use it.
class Listing {
public:
  explicit Listing(llvm::StringRef Source) : Text(Source), Lines(Text) {}

  llvm::StringRef getText() const { return Text; }

  /// Such as "'st.shared.u32' at PTX line 40 (scan.cu:12)".
  std::string describe(llvm::StringRef Spelling) const;
  /// The same for instructions that come from one line of source, and else for
  /// one instruction alone.
  std::string identify(llvm::StringRef Spelling) const;

private:
  void read() const;

  const std::string Text;
  const ptx::LineIndex Lines;
  mutable std::once_flag IsRead;
  mutable std::unique_ptr<ptx::SourceMap> Sources;
  mutable uint64_t Hash = 0;
};

struct SiteTable {
  std::shared_ptr<const Listing> Module;
  std::string KernelName;
  std::vector<AccessSite> Sites;
  /// Whether any two strong accesses might race.
  bool HasNarrowScopes = false;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SITE_H
