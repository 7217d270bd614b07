//===- DeviceImpl.h - What all of the core knows of a device ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_DEVICEIMPL_H
#define STREAMEXECUTOR_LIB_CORE_BASE_DEVICEIMPL_H

#include "Core/Base/Fault.h"
#include "Core/Base/Handle.h"
#include "Core/Base/KernelDrops.h"
#include "Core/Base/Shadow.h"

#include <memory>
#include <string>

namespace streamexecutor::detail {

class DeviceImpl;

/// State that a higher layer keeps for each device, such as its collector. A
/// subclass is constructed from the DeviceImpl, and destroyed with it, before
/// any part that its constructor used.
class DevicePart {
public:
  DevicePart() = default;
  DevicePart(const DevicePart &) = delete;
  DevicePart &operator=(const DevicePart &) = delete;
  virtual ~DevicePart() = default;

private:
  friend DeviceImpl;
  /// Higher for a part that was finished later.
  uint64_t Serial = 0;
};

/// There is one for each PlatformDevice, so two objects are of the same device
/// if they point to the same DeviceImpl. Each holds a reference to it.
class DeviceImpl : public Object {
public:
  /// Borrows \p Backend.
  explicit DeviceImpl(PlatformDevice &Backend);
  DeviceImpl(std::unique_ptr<PlatformDevice> Backend,
             llvm::StringRef PlatformName, uint64_t ContextId);
  ~DeviceImpl() override;

  PlatformDevice &getBackend() const {
    assertNoLockIsHeld();
    return Backend;
  }
  const SE_DeviceProperties &getProperties() const { return Properties; }
  bool has(uint64_t Capability) const {
    return Properties.Capabilities & Capability;
  }

  bool checksKernels() const {
    return has(SE_CAPABILITY_CHECKS) && isChecking();
  }

  /// Empty if the backend belongs to no platform.
  llvm::StringRef getPlatformName() const { return PlatformName; }

  /// Zero unless the driver's context is borrowed.
  uint64_t getContextId() const { return ContextId; }

  /// Such as "cuda device 0 (NVIDIA H200)".
  std::string describe() const;

  /// Fails unless \p Other, the device of the object called \p What, is this.
  Error checkOwns(const DeviceImpl &Other, const Twine &What) const;

  /// Whether this device's streams can copy \p Other's memory, and wait for its
  /// events.
  bool isConnectedTo(const DeviceImpl &Other) const {
    return &Other == this ||
           (!PlatformName.empty() && PlatformName == Other.PlatformName &&
            has(SE_CAPABILITY_PEER_COPIES) &&
            Other.has(SE_CAPABILITY_PEER_COPIES));
  }

  /// The device's one T, a DevicePart, which is made on first use.
  template <typename T> T &get() {
    static const size_t Slot = drawId<DevicePart>() - 1;
    assert(Slot < MaxParts && "MaxParts is too low");
    DevicePart *Made = Parts[Slot].load(std::memory_order_acquire);
    return static_cast<T &>(
        LLVM_LIKELY(Made) ? *Made : addPart(Slot, std::make_unique<T>(*this)));
  }

  Expected<Handle> createStream(int32_t Priority = 0);
  Expected<Handle> createEvent(uint32_t Flags);

  /// \name Faults that the platform may not report
  /// @{

  /// From now on every wait fails with the first \p Cause, as after a trap.
  void lose(const Twine &Cause) { Loss->set(Cause.str()); }
  /// Takes a result that no caller will see, and returns whether it is the
  /// device's loss. That is kept, since a later wait may find nothing pending,
  /// and so ask the platform nothing.
  bool keepIfLoss(Error Unreported);
  bool isLost() const { return Loss->isSet(); }
  Error getFault() const { return Loss->get(); }

  /// Says that the two devices use each other's results, and so are lost
  /// together.
  void shareFaultsWith(DeviceImpl &Other) {
    Loss->passOnTo(Other.Loss);
    Other.Loss->passOnTo(Loss);
  }
  /// @}

  /// Has the platform stop the device's work, and loses the device. One that
  /// was lost already keeps its cause.
  Error abandon(const Twine &Cause);

  /// What callbacks and trace listeners have dropped.
  DropList DroppedByCallbacks;
  KernelDrops DroppedByKernels;
  std::atomic<unsigned> RunningCallbacks{0};
  /// Rises at each ModuleImpl::noteChange().
  std::atomic<uint64_t> CodeEpoch{0};

private:
  static constexpr size_t MaxParts = 8;

  DevicePart &addPart(size_t Slot, std::unique_ptr<DevicePart> Part);

  PlatformDevice &Backend;
  const std::unique_ptr<PlatformDevice> OwnedBackend;
  const SE_DeviceProperties Properties;
  const std::string PlatformName;
  const uint64_t ContextId = 0;
  const std::shared_ptr<Fault> Loss = std::make_shared<Fault>();
  /// Each is owned, and set once.
  std::atomic<DevicePart *> Parts[MaxParts] = {};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_DEVICEIMPL_H
