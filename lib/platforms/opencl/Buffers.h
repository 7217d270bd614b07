//===- Buffers.h - Buffers, and the parts that commands use -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// OpenCL leaves it undefined to write a buffer while one of its sub-buffers is
/// in use, or the reverse, and to write one of two overlapping sub-buffers
/// while the other is in use. It does define the use of disjoint sub-buffers.
/// So a command that works on part of a buffer names a sub-buffer of just that
/// part, even if the part starts at the buffer's first byte.
///
/// Two cases stay undefined, as OpenCL has no other way to name them: a
/// kernel's arguments that overlap but start at different bytes, and ranges in
/// use on two streams that share a unit of the device's alignment. They work
/// with a driver that keeps a sub-buffer in its parent's memory, and are not
/// refused.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_BUFFERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_BUFFERS_H

#include "platforms/opencl/Loader.h"
#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <mutex>
#include <utility>
#include <vector>

namespace streamexecutor::opencl {

/// The object by which a command names a range of memory, and where the range
/// starts in it.
struct BufferView {
  cl_mem Object = nullptr;
  size_t Offset = 0;
  /// Owns Object, if it is a sub-buffer that was made for this view alone.
  OwnedBuffer Temporary;
};

/// A device's buffers. The handle of each is its cl_mem.
class BufferTable {
public:
  explicit BufferTable(const Target &Where) : Where(Where) {}

  Expected<void *> allocate(size_t Bytes);
  Expected<void *> borrow(const SE_Native &Native);
  void release(void *Handle);

  /// Fills the empty \p Views with one view, with no offset, for each argument
  /// that is global memory. Arguments that start at the same byte get the same
  /// object.
  Error viewArguments(const SE_Arguments &Arguments,
                      llvm::SmallVectorImpl<BufferView> &Views);

  /// Gives a view of each side of \p Copy that is on the device, and fails if
  /// OpenCL does not allow the copy.
  Error viewSides(const SE_Copy &Copy, BufferView &Source,
                  BufferView &Destination);

  Expected<BufferView> view(const SE_Memory &Range);

private:
  /// The bytes [Begin, End) of a buffer that is not a sub-buffer.
  struct Region {
    cl_mem Root;
    size_t Begin, End;

    bool operator==(const Region &Other) const {
      return Root == Other.Root && Begin == Other.Begin && End == Other.End;
    }
    bool overlaps(const Region &Other) const {
      return Root == Other.Root && Begin < Other.End && Other.Begin < End;
    }
  };

  struct Entry {
    OwnedBuffer Object;
    /// All of Object, which is itself a sub-buffer if one was borrowed.
    Region Whole = {};
    cl_mem_flags Flags = 0;
    /// One object may be borrowed many times.
    size_t HandleCount = 0;
    /// The first few sub-buffers that were kernels' arguments, for reuse. None
    /// is released before the buffer is, so a view need not own one.
    std::vector<std::pair<Region, OwnedBuffer>> Parts;
  };

  /// Where a range of memory lies.
  struct Location {
    Entry *Buffer;
    Region Exact;
    /// The region around it that its view stands for.
    Region Aligned;
  };

  void *add(Entry Added);
  /// The caller of these holds Mutex.
  Location locate(const SE_Memory &Range, bool IsArgument = false);
  static Error makeView(const Location &Place, BufferView &View);
  static void keepForReuse(const Location &Place, BufferView &View);

  const Target &Where;
  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<void *, Entry> Entries;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_BUFFERS_H
