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

bool LaunchNode::assign(const SE_Launch &New) {
  const SE_Arguments &Given = *New.Arguments;
  const bool IsReshaped = !std::equal(New.Grid, New.Grid + 3, Launch.Grid) ||
                          !std::equal(New.Block, New.Block + 3, Launch.Block) ||
                          Given.SharedBytes != Arguments.SharedBytes;
  ShapeRevision += IsReshaped;

  Sizes.clear();
  size_t WordCount = 0;
  for (size_t I = 0; I < Given.Count; ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY) {
      Sizes.push_back(Given.Sizes[I]);
      WordCount += llvm::divideCeil(Given.Sizes[I], sizeof(uint64_t));
    }
  Words.resize_for_overwrite(WordCount);
  Parameters.resize_for_overwrite(Sizes.size());
  uint64_t *Next = Words.data();
  for (size_t I = 0; I < Sizes.size(); ++I) {
    Parameters[I] = std::memcpy(Next, Given.Parameters[I], Sizes[I]);
    Next += llvm::divideCeil(Sizes[I], sizeof(uint64_t));
  }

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
    std::memcpy(Table + Layout.Offsets[I], Parameters[I], Sizes[I]);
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
