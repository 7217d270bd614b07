//===- Command.cpp - One piece of work, and what it touches ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/Command.h"
#include "Support/Structs.h"
#include "streamexecutor/Trace.h"

namespace streamexecutor::detail {

bool areEqual(const SE_LaunchAttributes &A, const SE_LaunchAttributes &B) {
  return A.Flags == B.Flags &&
         (!A.Flags ||
          (std::equal(A.Cluster, A.Cluster + 3, B.Cluster) &&
           A.CarveoutPercent == B.CarveoutPercent && A.Priority == B.Priority));
}

bool Command::Key::operator==(const Key &Other) const {
  return Tag == Other.Tag && Kernel == Other.Kernel &&
         Direction == Other.Direction && areEqual(Attributes, Other.Attributes);
}

Error Command::queueOn(PlatformDevice &Backend, void *Stream) const {
  switch (Tag) {
  case Kind::Launch:
    return Backend.launch(Stream, Launch);
  case Kind::Copy:
    return Backend.copy(Stream, Copy);
  case Kind::Fill:
    return Backend.fill(Stream, Fill);
  case Kind::Callback:
    return Backend.callback(Stream, Callback);
  case Kind::Native:
    return Native->queueOn(Stream);
  case Kind::Loop:
  case Kind::Branch:
    llvm_unreachable("only a replay runs a condition");
  case Kind::Replay:
    return Backend.launchGraph(Stream, Replay.Graph);
  }
  llvm_unreachable("the tag is damaged");
}

SE_Command Command::getNode() const {
  auto Node = makeStruct<SE_Command>();
  switch (Tag) {
  case Kind::Launch:
    Node.Launch = &Launch;
    break;
  case Kind::Copy:
    Node.Copy = &Copy;
    break;
  case Kind::Fill:
    Node.Fill = &Fill;
    break;
  case Kind::Callback:
    Node.Callback = &Callback;
    break;
  case Kind::Native:
    Node.Capture = Native->getCapture();
    break;
  case Kind::Loop:
  case Kind::Branch:
    Node.Condition = &Condition;
    break;
  case Kind::Replay:
    llvm_unreachable("replays do not nest");
  }
  return Node;
}

Command::Key Command::getKey() const {
  Key Fixed = {Tag};
  switch (Tag) {
  case Kind::Launch:
    Fixed.Kernel = Launch.Kernel;
    if (Launch.Attributes)
      Fixed.Attributes = *Launch.Attributes;
    break;
  case Kind::Copy:
    Fixed.Direction = Copy.Direction;
    break;
  case Kind::Fill:
  case Kind::Callback:
  case Kind::Native:
  case Kind::Loop:
  case Kind::Branch:
  case Kind::Replay:
    break;
  }
  return Fixed;
}

bool Command::hasCallbacks() const {
  switch (Tag) {
  case Kind::Launch:
  case Kind::Copy:
  case Kind::Fill:
  case Kind::Native:
  case Kind::Loop:
  case Kind::Branch:
    return false;
  case Kind::Callback:
    return true;
  case Kind::Replay:
    return Replay.HasCallbacks;
  }
  llvm_unreachable("the tag is damaged");
}

const Command *Command::getLastLaunch() const {
  switch (Tag) {
  case Kind::Launch:
    return this;
  case Kind::Copy:
  case Kind::Fill:
  case Kind::Callback:
  case Kind::Native:
  case Kind::Loop:
  case Kind::Branch:
    return nullptr;
  case Kind::Replay:
    return Replay.LastLaunch;
  }
  llvm_unreachable("the tag is damaged");
}

void Command::describe(TraceEvent &Event) const {
  auto Set = [&](TraceEvent::KindTy Shown, llvm::StringRef Name, size_t Bytes) {
    Event.Kind = Shown;
    Event.Name = Name.str();
    Event.Bytes = Bytes;
    Event.Location = Op.Where;
  };
  switch (Tag) {
  case Kind::Launch:
    Event.Grid = {Launch.Grid[0], Launch.Grid[1], Launch.Grid[2]};
    Event.Block = {Launch.Block[0], Launch.Block[1], Launch.Block[2]};
    return Set(TraceEvent::Launch, Op.KernelName,
               Launch.Arguments->SharedBytes);
  case Kind::Copy:
    return Set(TraceEvent::Copy, describeDirection(Copy.Direction),
               getCopiedBytes(Copy));
  case Kind::Fill:
    return Set(TraceEvent::Fill, "fill", Fill.Destination.Bytes);
  case Kind::Callback:
    return Set(TraceEvent::Callback, "callback", 0);
  case Kind::Native:
    return Set(TraceEvent::Native, "native call", 0);
  case Kind::Loop:
    return Set(TraceEvent::Replay, "while", 0);
  case Kind::Branch:
    return Set(TraceEvent::Replay, "if", 0);
  case Kind::Replay:
    return Set(TraceEvent::Replay, "replay", 0);
  }
}

} // namespace streamexecutor::detail
