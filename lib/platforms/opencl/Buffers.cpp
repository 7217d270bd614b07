//===- Buffers.cpp - Buffers, and the parts that commands use -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Buffers.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cassert>

namespace streamexecutor::opencl {

Expected<void *> BufferTable::allocate(size_t Bytes) {
  // A driver may put off allocating until a buffer's first use, and PoCL aborts
  // if it then finds no memory. Host memory is allocated at once, and on a CPU
  // it is the same memory.
  Entry Made;
  Made.Flags = CL_MEM_READ_WRITE | (Where.IsCPU ? CL_MEM_ALLOC_HOST_PTR : 0);
  if (Error E = Made.Object.create(CL.clCreateBuffer, Where.Context, Made.Flags,
                                   Bytes, nullptr))
    return E;
  Made.Whole = {Made.Object.get(), 0, Bytes};
  return add(std::move(Made));
}

Expected<void *> BufferTable::borrow(const SE_Native &Native) {
  Entry Borrowed;
  cl_context Context = nullptr;
  cl_mem Parent = nullptr;
  size_t Origin = 0, Bytes = 0;
  Error Result = Borrowed.Object.retain(CL.clRetainMemObject, Native.Handle);
  auto Ask = [&](auto &Value, cl_mem_info Key) {
    if (!Result)
      Result = CL.clGetMemObjectInfo.get(Value, Borrowed.Object.get(), Key);
  };
  Ask(Context, CL_MEM_CONTEXT);
  Ask(Parent, CL_MEM_ASSOCIATED_MEMOBJECT);
  Ask(Origin, CL_MEM_OFFSET);
  Ask(Bytes, CL_MEM_SIZE);
  Ask(Borrowed.Flags, CL_MEM_FLAGS);
  if (Result)
    return Result;
  if (Error E = checkContext(Where, Context, "buffer"))
    return E;
  if (Native.Bytes > Bytes)
    return invalidArgument("{0} bytes are claimed of a buffer that has {1}",
                           Native.Bytes, Bytes);
  // Sub-buffers do not nest, so the parts of one are made from its parent.
  Borrowed.Whole = {Parent ? Parent : Borrowed.Object.get(), Origin,
                    Origin + Bytes};
  return add(std::move(Borrowed));
}

void *BufferTable::add(Entry Added) {
  void *Handle = Added.Object.get();
  std::lock_guard Lock(Mutex);
  ++Entries.try_emplace(Handle, std::move(Added)).first->second.HandleCount;
  return Handle;
}

void BufferTable::release(void *Handle) {
  // This outlives the lock, as releasing a buffer may wait for the device or
  // run its owner's destructor callback.
  Entry Removed;
  std::lock_guard Lock(Mutex);
  const auto Found = Entries.find(Handle);
  assert(Found != Entries.end() && "not one of this device's buffers");
  if (--Found->second.HandleCount != 0)
    return;
  Removed = std::move(Found->second);
  Entries.erase(Found);
}

BufferTable::Location BufferTable::locate(const SE_Memory &Range,
                                          bool IsArgument) {
  const auto Found = Entries.find(Range.Handle);
  assert(Found != Entries.end() && "not one of this device's buffers");
  const Region &Whole = Found->second.Whole;
  const size_t Begin = Whole.Begin + Range.Offset, End = Begin + Range.Bytes;
  if (Where.AvoidsSubBuffers && !(IsArgument && Range.Offset))
    return {&Found->second, {Whole.Root, Begin, End}, Whole};
  // No sub-buffer can start between the range's end and the next aligned byte.
  // Including those bytes lets more ranges use the buffer's own object.
  return {
      &Found->second,
      {Whole.Root, Begin, End},
      {Whole.Root, llvm::alignDown(Begin, Where.SliceAlignment.value()),
       std::min<size_t>(llvm::alignTo(End, Where.SliceAlignment), Whole.End)}};
}

Error BufferTable::makeView(const Location &Place, BufferView &View) {
  Entry &Buffer = *Place.Buffer;
  const Region &Wanted = Place.Aligned;
  View.Offset = Place.Exact.Begin - Wanted.Begin;
  if (Wanted == Buffer.Whole) {
    View.Object = Buffer.Object.get();
    return Error::success();
  }
  for (const auto &[Covered, Part] : Buffer.Parts)
    if (Covered == Wanted) {
      View.Object = Part.get();
      return Error::success();
    }
  const cl_buffer_region Extent = {Wanted.Begin, Wanted.End - Wanted.Begin};
  Error Result =
      View.Temporary.create(CL.clCreateSubBuffer, Wanted.Root, cl_mem_flags(0),
                            CL_BUFFER_CREATE_TYPE_REGION, &Extent);
  View.Object = View.Temporary.get();
  return Result;
}

void BufferTable::keepForReuse(const Location &Place, BufferView &View) {
  constexpr size_t MaxParts = 16;
  if (View.Temporary && Place.Buffer->Parts.size() < MaxParts)
    Place.Buffer->Parts.emplace_back(Place.Aligned, std::move(View.Temporary));
}

Expected<BufferView> BufferTable::view(const SE_Memory &Range) {
  BufferView View;
  std::lock_guard Lock(Mutex);
  if (Error E = makeView(locate(Range), View))
    return E;
  return View;
}

Error BufferTable::viewArguments(const SE_Arguments &Arguments,
                                 llvm::SmallVectorImpl<BufferView> &Views) {
  assert(Views.empty());
  // What each view stands for. The root is null if the range is empty.
  llvm::SmallVector<Region, 8> Regions;
  std::lock_guard Lock(Mutex);
  for (size_t I = 0; I < Arguments.Count; ++I) {
    if (Arguments.Types[I] != SE_ARGUMENT_GLOBAL_MEMORY)
      continue;
    const auto &Range = *static_cast<const SE_Memory *>(Arguments.Addresses[I]);
    BufferView &View = Views.emplace_back();
    Region &Covered = Regions.emplace_back();
    // A sub-buffer cannot be empty.
    if (!Range.Bytes) {
      View.Object = Range.Offset ? nullptr : static_cast<cl_mem>(Range.Handle);
      continue;
    }
    const Location Place = locate(Range, /*IsArgument=*/true);
    if (Place.Exact.Begin != Place.Aligned.Begin)
      return unsupported("argument {0}: a slice that starts at byte {1} cannot "
                         "be an argument: this device needs an alignment of "
                         "{2} bytes",
                         I, Range.Offset, Where.SliceAlignment.value());
    if (Error E = makeView(Place, View))
      return E;
    keepForReuse(Place, View);
    Covered = Place.Aligned;
  }

  // Ranges that start at the same byte share the longest one's object.
  for (size_t I = 0; I < Regions.size(); ++I)
    for (size_t J = 0; J < I; ++J) {
      if (!Regions[I].Root || Regions[I].Root != Regions[J].Root ||
          Regions[I].Begin != Regions[J].Begin)
        continue;
      const auto [Longer, Shorter] =
          Regions[I].End > Regions[J].End ? std::pair(I, J) : std::pair(J, I);
      Regions[Shorter] = Regions[Longer];
      Views[Shorter].Object = Views[Longer].Object;
    }
  return Error::success();
}

/// Whether a row of \p Copy overlaps its own destination, if the sides start at
/// these bytes of one buffer. The core cannot see this in two borrowed handles.
static bool hasOverlappingRow(const SE_Copy &Copy, size_t Source,
                              size_t Destination) {
  bool Found = false;
  forEachRow(Copy, [&](size_t From, size_t To) {
    Found |= Source + From < Destination + To + Copy.Extent[0] &&
             Destination + To < Source + From + Copy.Extent[0];
  });
  return Found;
}

Error BufferTable::viewSides(const SE_Copy &Copy, BufferView &Source,
                             BufferView &Destination) {
  std::lock_guard Lock(Mutex);
  if (Copy.Direction != SE_COPY_DEVICE_TO_DEVICE) {
    const bool IsUpload = Copy.Direction == SE_COPY_HOST_TO_DEVICE;
    const Location Place = locate(IsUpload ? Copy.Destination : Copy.Source);
    if (Place.Buffer->Flags &
        (CL_MEM_HOST_NO_ACCESS |
         (IsUpload ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY)))
      return invalidArgument("the buffer's flags do not let the host {0} it",
                             IsUpload ? "write" : "read");
    return makeView(Place, IsUpload ? Destination : Source);
  }

  Location From = locate(Copy.Source), To = locate(Copy.Destination);
  if (From.Exact.overlaps(To.Exact) &&
      hasOverlappingRow(Copy, From.Exact.Begin, To.Exact.Begin))
    return invalidArgument("the source and the destination overlap");
  if (Where.CopiesBoxesInRoots && isStrided(Copy)) {
    Source = {From.Exact.Root, From.Exact.Begin, {}};
    Destination = {To.Exact.Root, To.Exact.Begin, {}};
    return Error::success();
  }
  if (!From.Aligned.overlaps(To.Aligned)) {
    if (Error E = makeView(From, Source))
      return E;
    return makeView(To, Destination);
  }
  // A copy between overlapping sub-buffers is undefined, but not one within a
  // sub-buffer that holds both sides.
  From.Aligned.Begin = std::min(From.Aligned.Begin, To.Aligned.Begin);
  From.Aligned.End = std::max(From.Aligned.End, To.Aligned.End);
  if (Error E = makeView(From, Source))
    return E;
  Destination.Object = Source.Object;
  Destination.Offset = To.Exact.Begin - From.Aligned.Begin;
  return Error::success();
}

} // namespace streamexecutor::opencl
