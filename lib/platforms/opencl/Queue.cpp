//===- Queue.cpp - Streams and events -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Queue.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "platforms/opencl/ExitDrain.h"
#include "platforms/opencl/KernelCall.h"

#include <algorithm>
#include <utility>

namespace streamexecutor::opencl {

Expected<bool> Event::query(bool Block) { return queryMarker(*get(), Block); }

Expected<cl_ulong> Event::getNanoseconds() {
  cl_ulong Time = 0;
  if (Error E = CL.clGetEventProfilingInfo.get(Time, get()->get(),
                                               CL_PROFILING_COMMAND_END))
    return E;
  return Time;
}

/// Counts a command when the caller returns, since even one that fails may have
/// been queued in part.
static auto countAtEnd(Progress &Work) {
  auto Count = [](Progress *Of) { Of->count(); };
  return std::unique_ptr<Progress, decltype(Count)>(&Work, Count);
}

Queue::~Queue() {
  if (MayHaveWork)
    consumeError(synchronize());
}

Error Queue::create() {
  OwnedQueue Handle;
  if (Error E = Handle.create(CL.clCreateCommandQueue, Where.Context,
                              Where.Device, CL_QUEUE_PROFILING_ENABLE))
    return E;
  Native = NativeQueue::share(std::move(Handle));
  return Error::success();
}

Error Queue::borrow(void *Borrowed) {
  OwnedQueue Handle;
  cl_context Context = nullptr;
  cl_device_id Device = nullptr;
  cl_command_queue_properties Flags = 0;
  Error Result = Handle.retain(CL.clRetainCommandQueue, Borrowed);
  auto Ask = [&](auto &Value, cl_command_queue_info Key) {
    if (!Result)
      Result = CL.clGetCommandQueueInfo.get(Value, Handle.get(), Key);
  };
  Ask(Context, CL_QUEUE_CONTEXT);
  Ask(Device, CL_QUEUE_DEVICE);
  Ask(Flags, CL_QUEUE_PROPERTIES);
  if (Result)
    return Result;
  if (Flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return unsupported("a stream cannot be made of an out-of-order queue");
  if (Error E = checkContext(Where, Device == Where.Device ? Context : nullptr,
                             "queue"))
    return E;
  Work.share();
  Native = NativeQueue::share(std::move(Handle));
  return Error::success();
}

/// What a driver keeps of the arguments until the launch has run.
static size_t getQueuedBytes(const SE_Arguments &Arguments) {
  // Drivers describe each argument, and allocate its copy separately.
  constexpr size_t Overhead = 64;
  size_t Bytes = Arguments.Count * Overhead;
  for (size_t I = 0; I < Arguments.Count; ++I)
    if (Arguments.Types[I] != SE_ARGUMENT_SHARED_MEMORY)
      Bytes += Arguments.Sizes[I];
  return Bytes;
}

Error Queue::launch(const SE_Launch &Launch) {
  const auto Counted = countAtEnd(Work);
  if (const std::thread::id Self = std::this_thread::get_id();
      LLVM_UNLIKELY(Self != LastLauncher.load(std::memory_order_relaxed))) {
    drainQueuesAtExit();
    LastLauncher.store(Self, std::memory_order_relaxed);
  }
  if (Error E = Native->admit(getQueuedBytes(*Launch.Arguments)))
    return E;
  {
    KernelCall Call(Launch);
    if (Error E = Call.prepare(Where, Buffers))
      return E;
    if (Error E = Call.enqueue(get()))
      return E;
  }
  Native->flushSoon();
  return Error::success();
}

Error Queue::copyRow(const SE_Copy &Copy, size_t From, size_t To) {
  const SE_Memory &Source = Copy.Source, &Destination = Copy.Destination;
  if (Copy.Direction == SE_COPY_HOST_TO_DEVICE)
    return CL.clEnqueueWriteBuffer(
        get(), static_cast<cl_mem>(Destination.Handle), CL_FALSE,
        Destination.Offset + To, Copy.Extent[0],
        static_cast<char *>(Source.Handle) + From, 0, nullptr, nullptr);
  if (Copy.Direction == SE_COPY_DEVICE_TO_HOST)
    return CL.clEnqueueReadBuffer(
        get(), static_cast<cl_mem>(Source.Handle), CL_FALSE,
        Source.Offset + From, Copy.Extent[0],
        static_cast<char *>(Destination.Handle) + To, 0, nullptr, nullptr);
  return CL.clEnqueueCopyBuffer(get(), static_cast<cl_mem>(Source.Handle),
                                static_cast<cl_mem>(Destination.Handle),
                                Source.Offset + From, Destination.Offset + To,
                                Copy.Extent[0], 0, nullptr, nullptr);
}

Error Queue::copyBox(const SE_Copy &Copy) {
  const size_t From[3] = {Copy.Source.Offset, 0, 0},
               To[3] = {Copy.Destination.Offset, 0, 0};
  const size_t *In = Copy.SourcePitch, *Out = Copy.DestinationPitch;
  auto *Source = static_cast<cl_mem>(Copy.Source.Handle);
  auto *Destination = static_cast<cl_mem>(Copy.Destination.Handle);
  if (Copy.Direction == SE_COPY_HOST_TO_DEVICE)
    return CL.clEnqueueWriteBufferRect(get(), Destination, CL_FALSE, To, From,
                                       Copy.Extent, Out[0], Out[1], In[0],
                                       In[1], Source, 0, nullptr, nullptr);
  if (Copy.Direction == SE_COPY_DEVICE_TO_HOST)
    return CL.clEnqueueReadBufferRect(get(), Source, CL_FALSE, From, To,
                                      Copy.Extent, In[0], In[1], Out[0], Out[1],
                                      Destination, 0, nullptr, nullptr);
  return CL.clEnqueueCopyBufferRect(get(), Source, Destination, From, To,
                                    Copy.Extent, In[0], In[1], Out[0], Out[1],
                                    0, nullptr, nullptr);
}

Error Queue::copyRows(const SE_Copy &Copy) {
  Error Result = Error::success();
  forEachRow(Copy, [&](size_t From, size_t To) {
    if (!Result)
      Result = Native->admit();
    if (!Result)
      Result = copyRow(Copy, From, To);
  });
  return Result;
}

Error Queue::copy(const SE_Copy &Copy) {
  const auto Counted = countAtEnd(Work);
  if (Error E = Native->admit())
    return E;
  BufferView Source, Destination;
  if (Error E = Buffers.viewSides(Copy, Source, Destination))
    return E;
  SE_Copy Viewed = Copy;
  if (Source.Object)
    Viewed.Source = {Source.Object, Source.Offset, Copy.Source.Bytes};
  if (Destination.Object)
    Viewed.Destination = {Destination.Object, Destination.Offset,
                          Copy.Destination.Bytes};

  Error Result = isStrided(Copy) ? copyBox(Viewed) : copyRow(Viewed, 0, 0);
  // Drivers refuse some valid boxes, such as two pitches in one buffer.
  if (isStrided(Copy) && hasKind(Result, ErrorKind::InvalidArgument)) {
    consumeError(std::move(Result));
    Result = copyRows(Viewed);
  }
  Native->flushSoon();
  return Result;
}

Error Queue::fill(const SE_Fill &Fill) {
  const auto Counted = countAtEnd(Work);
  // NVIDIA's driver keeps a fill's size and offset in 32 bits, so a large range
  // is filled in pieces, each through a view of its own.
  constexpr size_t PieceBytes = size_t(1) << 30;
  const size_t End = Fill.Destination.Offset + Fill.Destination.Bytes;
  for (size_t At = Fill.Destination.Offset; At < End;) {
    const size_t Bytes = std::min(End - At, PieceBytes - At % PieceBytes);
    if (Error E = Native->admit())
      return E;
    Expected<BufferView> Piece =
        Buffers.view({Fill.Destination.Handle, At, Bytes});
    if (!Piece)
      return Piece.takeError();
    if (Error E = CL.clEnqueueFillBuffer(get(), Piece->Object, Fill.Pattern,
                                         Fill.PatternBytes, Piece->Offset,
                                         Bytes, 0, nullptr, nullptr))
      return E;
    Native->flushSoon();
    At += Bytes;
  }
  return Error::success();
}

Expected<SharedEvent> Queue::mark() {
  auto Marker = std::make_shared<OwnedEvent>();
  MayHaveWork = true;
  if (Error E = Native->mark(*Marker))
    return E;
  MayHaveWork = false;
  return Marker;
}

Error Queue::record(Event &Recorded) {
  // The core records fences where it cannot wait, and only after other work.
  if (Error E = Recorded.isFence() ? Error::success() : Native->admit())
    return E;
  const uint64_t Count = Work.count();
  Expected<SharedEvent> Marker = mark();
  if (!Marker)
    return Marker.takeError();
  Work.noteMarker(*Marker, Count);
  Recorded.set(std::move(*Marker));
  return Error::success();
}

Error Queue::wait(Event &Awaited) {
  const auto Counted = countAtEnd(Work);
  // The event may be recorded again while this thread is held up.
  const SharedEvent Marker = Awaited.get();
  if (Error E = Native->admit())
    return E;
  return waitFor(Marker);
}

Error Queue::waitFor(const SharedEvent &Marker) {
  cl_event Awaited = Marker->get();
  return CL.clEnqueueBarrierWithWaitList(get(), 1, &Awaited, nullptr);
}

Error Queue::callback(const SE_Callback &Callback) {
  const auto Counted = countAtEnd(Work);
  if (Error E = Native->admit())
    return E;
  std::lock_guard Lock(CallbackMutex);
  if (Error E = Callbacks.start())
    return E;
  Expected<SharedEvent> Before = mark();
  if (!Before)
    return Before.takeError();
  auto Done = std::make_shared<OwnedEvent>();
  if (Error E = Done->create(CL.clCreateUserEvent, Where.Context))
    return E;
  if (Error E = waitFor(Done))
    return E;
  auto Run = [this, Callback, Before = std::move(*Before), Done] {
    if (cl_event Awaited = Before->get();
        CL.clWaitForEvents.Raw(1, &Awaited) == CL_SUCCESS) {
      ++Native->RunningCallbacks;
      Callback.Run(Callback.Context);
      --Native->RunningCallbacks;
    }
    CL.clSetUserEventStatus.Raw(Done->get(), CL_COMPLETE);
  };
  // admit() has bounded these tasks too, and the mutex forbids waiting here.
  Error Result = Callbacks.push(std::move(Run), cpu::WhenFull::Proceed);
  if (Result)
    CL.clSetUserEventStatus.Raw(Done->get(), CL_COMPLETE);
  return Result;
}

Error Queue::synchronize() {
  const uint64_t Count = Work.getCount();
  const cl_int Status = Native->finish();
  if (Status == CL_SUCCESS)
    Work.noteFinished(Count);
  MayHaveWork = Status != CL_SUCCESS;
  return checkWait(Status, CL.clFinish.Name);
}

} // namespace streamexecutor::opencl
