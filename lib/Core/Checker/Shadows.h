//===- Shadows.h - Devices, streams and buffers as checked ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_SHADOWS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_SHADOWS_H

#include "Core/Checker/History.h"
#include "Core/Memory/Buffer.h"

#include <map>
#include <set>

namespace streamexecutor::detail {

struct DeviceShadow final : DevicePart {
  explicit DeviceShadow(DeviceImpl &) {}

  const std::shared_ptr<HostMarks> Marks = std::make_shared<HostMarks>();
  /// All that its streams follow on other devices.
  Moment OfPeers;

  /// The accesses to memory that the runtime did not allocate. Several buffers
  /// may stand for it, or none, so it goes by its address.
  History ByAddress{HostMarks::Polled};

  /// The latest command that may have written any buffer whose address is
  /// known. Once another library has the device's handles, that is for ever.
  Step LatestUnknownWrite = 0;

  bool HasPeers = false;
  /// The first byte and the end of each registration.
  std::multiset<std::pair<uintptr_t, uintptr_t>> Registered;
  /// Foreign addresses that have passed, by a hash. These need no lock.
  std::atomic<const void *> GoodAddresses[1024] = {};
};

/// Is also made for a synchronous copy, which is on no stream.
struct StreamShadow final : Shadow {
  StreamShadow(DeviceImpl &Owner, uint64_t Id);
  ~StreamShadow() override;

  /// The caller holds CheckerMutex.
  static StreamShadow &of(Timeline &On) {
    if (LLVM_UNLIKELY(!On.Checked))
      On.Checked = std::make_unique<StreamShadow>(On.getDevice(), On.getId());
    return static_cast<StreamShadow &>(*On.Checked);
  }

  /// \name Tags
  /// A tag stands for a command in a platform's findings. It holds the step,
  /// and the index of the stream and the place. So the many launches from one
  /// place take no memory.
  /// @{

  /// The tag of the stream's latest command.
  uint64_t getTag(const Place &By);
  static void report(uint64_t Tag, const SE_Finding *Found);

  /// @}

  DeviceShadow &Device;
  /// The end of the stream's work.
  Moment Now;
  /// Whether others have its native handle, and so may wait for it unseen.
  bool IsExposed = false;

private:
  std::map<std::tuple<uintptr_t, uintptr_t, uintptr_t, unsigned>, uint32_t>
      TagIndices;
};

/// It lives from when the program is given a buffer until it lets go of it.
class BufferShadow final : public Shadow {
public:
  enum OriginTy : uint8_t {
    /// Device memory, as a handle or from se_malloc().
    Allocated,
    AllocatedByAddress,
    /// Pinned or managed memory, which the host writes unseen.
    AllocatedForHost,
    /// Without a deleter, and with one.
    Borrowed,
    Adopted,
    Registered,
    Variable
  };

  /// Gives the buffer of \p Range, which is all of it, a new shadow.
  static void attach(const MemoryRange &Range, OriginTy Origin,
                     SourceLocation Where);
  /// Null for none, and for a buffer that the program was never given.
  static BufferShadow *of(const Buffer *Memory) {
    return Memory ? static_cast<BufferShadow *>(Memory->Checked.get())
                  : nullptr;
  }

  BufferShadow(const MemoryRange &Range, OriginTy Origin, SourceLocation Where);
  ~BufferShadow() override;

  /// Such as "allocated at main.cpp:12".
  std::string describeOrigin() const;
  /// Whether its accesses are in its device's history, and not in its own.
  bool goesByAddress() const { return Origin >= Borrowed && Memory.isFlat(); }
  /// Gives up on the unwritten bytes if they may have been written unseen.
  UnwrittenBytes &getUnwritten();

  const Buffer &Memory;
  DeviceShadow &Device;
  const SE_Memory Whole;
  const OriginTy Origin;
  const SourceLocation Where;

  History Accesses{HostMarks::Settled};
  UnwrittenBytes Unwritten;

private:
  void tellPlatform(SE_BufferEvent Event) const;
  ByteBox getAddresses() const;

  Step MadeAfter = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_SHADOWS_H
