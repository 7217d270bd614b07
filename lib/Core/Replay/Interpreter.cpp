//===- Interpreter.cpp - Running a script with no graph -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Interpreter.h"
#include "Core/Queue/Transfer.h"

namespace streamexecutor::detail {

static Expected<bool> readFlag(Queue &On, const Command &Condition) {
  if (Error E = On.getTimeline().synchronize())
    return E;
  int32_t Flag = 0;
  const SE_Memory Host = {&Flag, 0, sizeof(Flag)};
  if (Error E = On.getDevice().get<TransferEngine>().copy(
          {makeLinearCopy(SE_COPY_DEVICE_TO_HOST, Condition.Condition.Flag,
                          Host),
           Condition.Uses[0], BufferUse::ofOrdinary(Host, BufferUse::Write)},
          TransferEngine::Direct))
    return E;
  return Flag != 0;
}

static Error runCondition(Queue &On, const Command &Condition,
                          llvm::ArrayRef<const Command *> Body,
                          llvm::ArrayRef<AccessList::Node> Nodes) {
  do {
    Expected<bool> Holds = readFlag(On, Condition);
    if (!Holds || !*Holds)
      return Holds.takeError();
    if (Error E = submitEach(On, Body, Nodes))
      return E;
  } while (Condition.Tag == Command::Kind::Loop);
  return Error::success();
}

static Error submitOne(Queue &On, const Command &C, bool IsUnknown) {
  if (IsUnknown || !On.getDevice().checksKernels())
    return On.submit(C);
  Command Held = C;
  Held.KeepsToSlices = true;
  return On.submit(Held);
}

Error submitEach(Queue &On, llvm::ArrayRef<const Command *> Commands,
                 llvm::ArrayRef<AccessList::Node> Nodes) {
  assert(Nodes.size() == Commands.size() && "the schedule is out of date");
  for (size_t I = 0; I < Commands.size(); ++I) {
    const Command &C = *Commands[I];
    const size_t BodyCount = C.isCondition() ? C.Condition.BodyCount : 0;
    if (Error E = C.isCondition()
                      ? runCondition(On, C, Commands.slice(I + 1, BodyCount),
                                     Nodes.slice(I + 1, BodyCount))
                      : submitOne(On, C, Nodes[I].IsUnknown))
      return C.Op.annotate(
          On.getTimeline().getLastLaunch().blame(std::move(E)));
    I += BodyCount;
  }
  return Error::success();
}

} // namespace streamexecutor::detail
