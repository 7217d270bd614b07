//===- DeviceChecker.cpp - Checking between launches ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/DeviceChecker.h"

#include "Support/Structs.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptxcpu {

static thread_local const SE_Check *CurrentCheck = nullptr;

void DeviceChecker::setCheck(const SE_Check *Check) { CurrentCheck = Check; }

FindingSink DeviceChecker::getSink() {
  return CurrentCheck ? FindingSink{CurrentCheck->Report, CurrentCheck->Tag}
                      : FindingSink();
}

std::unique_ptr<CheckRequest> DeviceChecker::addLaunch(void *Stream,
                                                       const SE_Launch &Launch,
                                                       const CheckPlan &Plan) {
  std::unique_ptr<CheckRequest> Request(
      new CheckRequest{Memory,
                       Memory.getNow(),
                       getSink(),
                       {},
                       std::make_shared<LaunchRecord>(),
                       nullptr,
                       IsStrict});
  Request->Record->HasAllReads = HasWaits;
  const SE_Arguments &Given = *Launch.Arguments;
  for (size_t I = 0; CurrentCheck && CurrentCheck->Arguments && I < Given.Count;
       ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY)
      Request->Arguments.push_back(CurrentCheck->Arguments[I]);

  std::shared_ptr<LaunchRecord> Before;
  {
    const std::lock_guard Lock(Mutex);
    Before = std::exchange(Latest[Stream], Request->Record);
  }
  // A kernel with no wait is launched in order on a GPU too.
  if (Launch.Attributes &&
      (Launch.Attributes->Flags & SE_LAUNCH_PROGRAMMATIC) &&
      Plan.waitsForPredecessor())
    Request->Predecessor = std::move(Before);
  return Request;
}

void DeviceChecker::separate(void *Stream) {
  // It is freed once the lock is released.
  std::shared_ptr<LaunchRecord> Before;
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Latest.find(Stream); Found != Latest.end()) {
    Before = std::move(Found->second);
    Latest.erase(Found);
  }
}

static uint64_t getAddress(const SE_Memory &Range) {
  return reinterpret_cast<uintptr_t>(Range.Handle);
}

std::shared_ptr<HeapBlock>
DeviceChecker::findTracked(const SE_Memory &Range) const {
  std::shared_ptr<HeapBlock> Block = Memory.find(getAddress(Range));
  if (!Block || Block->getKind() == HeapBlock::OnHost ||
      !Block->contains(getAddress(Range), Range.Bytes))
    return nullptr;
  return Block;
}

void DeviceChecker::finishFill(const SE_Memory &Filled) {
  if (const std::shared_ptr<HeapBlock> Block = findTracked(Filled))
    Block->define(getAddress(Filled), Filled.Bytes);
}

void DeviceChecker::checkDownload(const SE_Copy &Copy, HeapBlock &From,
                                  FindingSink Sink) {
  uint64_t Count = 0, First = 0;
  forEachRow(Copy, [&](size_t Offset, size_t) {
    const uint64_t Start = getAddress(Copy.Source) + Offset;
    const llvm::ArrayRef<ByteState> Row(From.getStates(Start, Copy.Extent[0]),
                                        Copy.Extent[0]);
    if (!Count)
      First = Start + (llvm::find(Row, ByteState::Unwritten) - Row.begin());
    Count += llvm::count(Row, ByteState::Unwritten);
  });
  if (Count)
    Sink.send(Hazard::UnwrittenDownload, Memory.getOrigin(From),
              llvm::formatv("it downloads {0} that nothing has written, from "
                            "offset {1} of {2}",
                            countBytes(Count), First - From.getBegin(),
                            Memory.describe(From)));
}

void DeviceChecker::finishCopy(const SE_Copy &Copy, FindingSink Sink) {
  std::shared_ptr<HeapBlock> From = findTracked(Copy.Source);
  if (From && From->isAllDefined())
    From.reset();
  if (From && Copy.Direction == SE_COPY_DEVICE_TO_HOST)
    checkDownload(Copy, *From, Sink);
  const std::shared_ptr<HeapBlock> To = findTracked(Copy.Destination);
  if (!To)
    return;
  const size_t Bytes = Copy.Extent[0];
  forEachRow(Copy, [&](size_t SourceOffset, size_t TargetOffset) {
    const uint64_t Target = getAddress(Copy.Destination) + TargetOffset;
    if (From)
      To->setStates(Target, {From->getStates(
                                 getAddress(Copy.Source) + SourceOffset, Bytes),
                             Bytes});
    else
      To->define(Target, Bytes);
  });
}

} // namespace streamexecutor::ptxcpu
