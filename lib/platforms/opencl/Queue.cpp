//===- Queue.cpp - Streams and events -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Queue.h"
#include "Support/Structs.h"
#include "llvm/ADT/DenseMapInfo.h"

namespace streamexecutor::opencl {

Expected<bool> Event::query(bool Block) {
  const SharedEvent Marker = get();
  cl_event Native = Marker->get();
  cl_int Status = CL_COMPLETE;
  if (Block)
    Status = CL.clWaitForEvents.Raw(1, &Native);
  else if (const cl_int Failure =
               CL.clGetEventInfo.Raw(Native, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                     sizeof(Status), &Status, nullptr))
    Status = Failure;
  if (Status < CL_COMPLETE)
    return checkWait(Status, "a queued command");
  return Status == CL_COMPLETE;
}

Expected<cl_ulong> Event::getNanoseconds() {
  cl_ulong Time = 0;
  if (Error E = CL.clGetEventProfilingInfo.get(Time, get()->get(),
                                               CL_PROFILING_COMMAND_END))
    return E;
  return Time;
}

Queue::~Queue() {
  if (MayHaveWork)
    consumeError(synchronize());
}

Error Queue::create() {
  return Handle.create(CL.clCreateCommandQueue, Where.Context, Where.Device,
                       CL_QUEUE_PROFILING_ENABLE);
}

Error Queue::borrow(void *Native) {
  cl_context Context = nullptr;
  cl_device_id Device = nullptr;
  cl_command_queue_properties Flags = 0;
  if (Error E = Handle.retain(CL.clRetainCommandQueue, Native))
    return E;
  if (Error E = CL.clGetCommandQueueInfo.get(Context, get(), CL_QUEUE_CONTEXT))
    return E;
  if (Error E = CL.clGetCommandQueueInfo.get(Device, get(), CL_QUEUE_DEVICE))
    return E;
  if (Error E = CL.clGetCommandQueueInfo.get(Flags, get(), CL_QUEUE_PROPERTIES))
    return E;
  if (Flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return unsupported("a stream cannot be made of an out-of-order queue");
  return checkContext(Where, Device == Where.Device ? Context : nullptr,
                      "queue");
}

/// A kernel's arguments are state, so one thread at a time may launch it. The
/// lock is found by address, as a borrowed kernel may be wrapped many times.
static std::mutex &getLaunchMutex(void *Kernel) {
  struct alignas(64) Stripe {
    std::mutex Mutex;
  };
  static Stripe Stripes[64];
  return Stripes[llvm::DenseMapInfo<void *>::getHashValue(Kernel) % 64].Mutex;
}

static Error makeSubBuffer(const SE_Memory &Slice, size_t Alignment,
                           OwnedBuffer &Part) {
  if (Slice.Offset % Alignment)
    return unsupported("a slice that starts at byte {0} cannot be an argument: "
                       "this device needs an alignment of {1} bytes",
                       Slice.Offset, Alignment);
  const cl_buffer_region Region = {Slice.Offset, Slice.Bytes};
  return Part.create(CL.clCreateSubBuffer, static_cast<cl_mem>(Slice.Handle),
                     cl_mem_flags(0), CL_BUFFER_CREATE_TYPE_REGION, &Region);
}

Error Queue::launch(const SE_Launch &Launch) {
  auto *Kernel = static_cast<cl_kernel>(Launch.Kernel);
  const SE_Arguments &Arguments = *Launch.Arguments;
  llvm::SmallVector<OwnedBuffer, 8> Parts;
  std::lock_guard Lock(getLaunchMutex(Kernel));
  for (size_t I = 0; I < Arguments.Count; ++I) {
    const void *Address = Arguments.Addresses[I];
    cl_mem Part = nullptr;
    if (const auto *Slice = static_cast<const SE_Memory *>(Address);
        Arguments.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY && Slice->Offset) {
      Parts.emplace_back();
      if (Slice->Bytes)
        if (Error E = makeSubBuffer(*Slice, Where.SliceAlignment, Parts.back()))
          return addContext("argument " + Twine(I), std::move(E));
      Part = Parts.back().get();
      Address = &Part;
    }
    // A __local argument may not be empty.
    if (Error E = CL.clSetKernelArg(
            Kernel, I, std::max<size_t>(Arguments.Sizes[I], 1), Address))
      return addContext("argument " + Twine(I), std::move(E));
  }
  size_t Global[3], Local[3];
  for (int I = 0; I < 3; ++I) {
    Local[I] = Launch.Block[I];
    Global[I] = Local[I] * Launch.Grid[I];
  }
  const cl_uint Dimensions = Global[2] > 1 ? 3 : Global[1] > 1 ? 2 : 1;
  return CL.clEnqueueNDRangeKernel(get(), Kernel, Dimensions, nullptr, Global,
                                   Local, 0, nullptr, nullptr);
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

Error Queue::copy(const SE_Copy &Copy) {
  if (!isStrided(Copy))
    return copyRow(Copy, 0, 0);
  // Drivers refuse some sound boxes, such as two pitches in one buffer.
  Error Result = copyBox(Copy);
  if (!hasKind(Result, ErrorKind::InvalidArgument))
    return Result;
  consumeError(std::exchange(Result, Error::success()));
  forEachRow(Copy, [&](size_t From, size_t To) {
    if (!Result)
      Result = copyRow(Copy, From, To);
  });
  return Result;
}

Error Queue::fill(const SE_Fill &Fill) {
  // NVIDIA's driver keeps a fill's size and offset in 32 bits, so what lies
  // beyond the first window is filled through sub-buffers.
  constexpr size_t WindowBytes = size_t(1) << 30;
  const size_t End = Fill.Destination.Offset + Fill.Destination.Bytes;
  for (size_t At = Fill.Destination.Offset; At < End;) {
    const size_t Origin = At / WindowBytes * WindowBytes,
                 Stop = std::min(End, Origin + WindowBytes);
    OwnedBuffer Window;
    if (Error E = Origin ? makeSubBuffer(
                               {Fill.Destination.Handle, Origin, Stop - Origin},
                               Where.SliceAlignment, Window)
                         : Error::success())
      return E;
    if (Error E = CL.clEnqueueFillBuffer(
            get(),
            Origin ? Window.get()
                   : static_cast<cl_mem>(Fill.Destination.Handle),
            Fill.Pattern, Fill.PatternBytes, At - Origin, Stop - At, 0, nullptr,
            nullptr))
      return E;
    At = Stop;
  }
  return Error::success();
}

Expected<SharedEvent> Queue::mark() {
  cl_event Native = nullptr;
  auto Marker = std::make_shared<OwnedEvent>();
  MayHaveWork = true;
  if (Error E = CL.clEnqueueMarkerWithWaitList(get(), 0, nullptr, &Native))
    return E;
  Marker->reset(Native);
  if (Error E = CL.clFlush(get()))
    return E;
  MayHaveWork = false;
  return Marker;
}

Error Queue::waitFor(const SharedEvent &Marker) {
  cl_event Native = Marker->get();
  return CL.clEnqueueBarrierWithWaitList(get(), 1, &Native, nullptr);
}

Error Queue::callback(const SE_Callback &Callback) {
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
  Callbacks.push([Callback, Before = std::move(*Before), Done] {
    if (cl_event Native = Before->get();
        CL.clWaitForEvents.Raw(1, &Native) == CL_SUCCESS)
      Callback.Run(Callback.Context);
    CL.clSetUserEventStatus.Raw(Done->get(), CL_COMPLETE);
  });
  return Error::success();
}

Error Queue::synchronize() {
  const cl_int Status = CL.clFinish.Raw(get());
  MayHaveWork = Status != CL_SUCCESS;
  return checkWait(Status, CL.clFinish.Name);
}

} // namespace streamexecutor::opencl
