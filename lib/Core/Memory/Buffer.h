//===- Buffer.h - The memory behind ranges --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_BUFFER_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_BUFFER_H

#include "Core/Lifetime/Resource.h"
#include "Core/Memory/MemoryRange.h"

namespace streamexecutor::detail {

struct AddressEntry;

/// Memory on the device or pinned on the host. Subclasses know how to free it.
class Buffer : public Resource {
public:
  /// \p IsFlat says whether an offset may be added to the memory's handle.
  Buffer(Ref<DeviceImpl> Device, bool IsFlat, bool IsOnHost = false)
      : Resource(std::move(Device), HandleKind::Buffer), IsFlat(IsFlat),
        IsOnHost(IsOnHost) {}

  bool isFlat() const { return IsFlat; }
  bool isOnHost() const { return IsOnHost; }

  /// Whether the program has learnt its address, which the runtime allocated.
  bool isListed() const { return Listed.load(std::memory_order_relaxed); }

  /// All of the memory if the runtime allocated it, and otherwise nothing.
  virtual SE_Memory getAllocated() const { return {}; }

  /// Whether it is a module's, whose kernels use it with no argument to say so.
  virtual bool isVariable() const { return false; }

  void dispose() override {
    letGo();
    Resource::dispose();
  }

  /// \name For memory from a stream's cache that is handed out again
  /// @{
  /// Makes this as good as a new allocation in the order of the stream \p On,
  /// if it can. The caller has the only reference.
  virtual bool tryRenew(const Timeline & /*On*/) { return false; }
  /// Changes the size that getAllocated() gives, to no more than it first gave.
  /// The caller has the only reference.
  virtual void setAllocatedBytes(size_t /*Bytes*/) {}
  /// Has each other stream's first use follow all that \p On has been given.
  virtual Error inherit(Timeline &On) { return On.waitFor(On.now()); }
  /// @}

protected:
  /// Takes this out of the AddressMap. Until then, a launch that finds it there
  /// may still stamp it.
  void unlist() {
    if (LLVM_UNLIKELY(Listed.load(std::memory_order_relaxed)))
      unlistSlowly();
  }

  /// Follows the release of the last reference.
  void letGo() {
    unlist();
    if (LLVM_UNLIKELY(Checked))
      Checked.reset();
  }

private:
  friend class AddressMap;
  friend class BufferShadow;
  void unlistSlowly();

  const bool IsFlat, IsOnHost;
  std::atomic<AddressEntry *> Listed{nullptr};
  std::unique_ptr<Shadow> Checked;
};

/// A range over the whole of \p Base, which is at \p View.
inline MemoryRange makeRange(Ref<Buffer> Base, SE_Memory View) {
  MemoryRange Range;
  Range.View = View;
  Range.Base = std::move(Base);
  return Range;
}

/// Part of \p Whole.
inline SE_Memory getPart(SE_Memory Whole, bool IsFlat, size_t Offset,
                         size_t Bytes) {
  if (IsFlat)
    return {static_cast<char *>(Whole.Handle) + Offset, 0, Bytes};
  return {Whole.Handle, Whole.Offset + Offset, Bytes};
}

/// Fails if the size in bytes would wrap.
Expected<size_t> getByteCount(size_t Count, size_t ElementSize);

/// \p Kind is that of device, host or managed memory.
Expected<MemoryRange> allocateRange(DeviceImpl &Device, SE_ObjectKind Kind,
                                    size_t Bytes);

/// \name The two halves of allocateRange()
/// @{
/// Asks the platform once.
Expected<MemoryRange> allocateOnce(DeviceImpl &Device, SE_ObjectKind Kind,
                                   size_t Bytes);
/// Collects garbage, calls \p Try for as long as the collector finds more
/// memory, and names the request in a failure.
Error allocateWithRetries(DeviceImpl &Device, SE_ObjectKind Kind, size_t Bytes,
                          llvm::function_ref<Error()> Try);
/// @}

/// Whether the handle in a range from the user is neither null nor a buffer's.
inline bool hasWrongHandle(const MemoryRange &Range) {
  return Range.Base &&
         Object::peekKind(Range.Base.getObject()) != HandleKind::Buffer;
}
/// Says so of the range that errors call \p What.
std::string describeWrongHandle(const Twine &What);

/// Fails unless \p Range is usable and, if \p Device is given, belongs to it.
Error checkRange(const MemoryRange &Range, const DeviceImpl *Device,
                 const Twine &What);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_BUFFER_H
