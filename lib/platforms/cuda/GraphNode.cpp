//===- GraphNode.cpp - One command of a graph -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/GraphNode.h"
#include "platforms/cuda/Transfers.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace streamexecutor::cuda {

/// Most parameters are of one of two sizes, whose copies then take no call.
static void copyParameter(const void *To, const void *From, size_t Bytes) {
  void *Place = const_cast<void *>(To);
  if (Bytes == 8)
    std::memcpy(Place, From, 8);
  else if (Bytes == 4)
    std::memcpy(Place, From, 4);
  else
    std::memcpy(Place, From, Bytes);
}

void LaunchNode::layOut(const SE_Arguments &Given) {
  Sizes.clear();
  size_t WordCount = 0;
  for (size_t I = 0; I < Given.Count; ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY) {
      Sizes.push_back(Given.Sizes[I]);
      WordCount += llvm::divideCeil(Given.Sizes[I], sizeof(uint64_t));
    }
  Words.resize(WordCount);
  Parameters.clear();
  const uint64_t *Next = Words.data();
  for (const uint32_t Bytes : Sizes) {
    Parameters.push_back(Next);
    Next += llvm::divideCeil(Bytes, sizeof(uint64_t));
  }
}

bool LaunchNode::tryCopy(const SE_Arguments &Given) {
  size_t Next = 0;
  for (size_t I = 0; I < Given.Count; ++I) {
    if (Given.Types[I] == SE_ARGUMENT_SHARED_MEMORY)
      continue;
    if (Next == Sizes.size() || Sizes[Next] != Given.Sizes[I])
      return false;
    copyParameter(Parameters[Next], Given.Parameters[Next], Sizes[Next]);
    ++Next;
  }
  return Next == Sizes.size();
}

bool LaunchNode::assign(const SE_Launch &New) {
  const SE_Arguments &Given = *New.Arguments;
  bool IsReshaped = Given.SharedBytes != Arguments.SharedBytes;
  for (size_t I = 0; I < 3; ++I)
    IsReshaped |=
        New.Grid[I] != Launch.Grid[I] || New.Block[I] != Launch.Block[I];
  ShapeRevision += IsReshaped;
  while (!tryCopy(Given))
    layOut(Given);

  Arguments.Parameters = Parameters.data();
  Arguments.SharedBytes = Given.SharedBytes;
  Launch = New;
  Launch.Arguments = &Arguments;
  if (New.Attributes)
    Launch.Attributes = &(Attributes = *New.Attributes);
  return IsReshaped;
}

void LaunchNode::writeTo(char *Table, const ptx::TabledKernel &Layout) const {
  assert(Layout.Offsets.size() == Sizes.size() && "the core checks that");
  for (size_t I = 0; I < Sizes.size(); ++I)
    copyParameter(Table + Layout.Offsets[I], Parameters[I], Sizes[I]);
}

void GraphNode::assign(const SE_Command &Command) {
  if (Command.Copy) {
    Work = *Command.Copy;
  } else if (Command.Fill) {
    Work = translateFill(*Command.Fill);
  } else if (const SE_Callback *Call = Command.Callback) {
    Work = CUDA_HOST_NODE_PARAMS{Call->Run, Call->Context};
  } else if (Command.Condition) {
    Work = *Command.Condition;
  } else {
    auto *Captured = static_cast<Capture *>(Command.Capture);
    Work = CaptureNode{Captured, Captured->standsAlone()};
  }
}

} // namespace streamexecutor::cuda
