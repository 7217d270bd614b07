//===- Dot.cpp - A schedule, for Graphviz ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Dot.h"
#include "streamexecutor/Trace.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::detail {

/// Graphviz takes a JSON string as one of its own.
static llvm::json::Value makeLabel(const Command &C) {
  TraceEvent Work;
  C.describe(Work);
  std::string Text = Work.Name;
  if (const SourceLocation Where = Work.Location; Where.File)
    Text +=
        ("\n" + llvm::sys::path::filename(Where.File) + ":" + Twine(Where.Line))
            .str();
  return llvm::json::fixUTF8(Text);
}

std::string writeDot(llvm::ArrayRef<const Command *> Commands,
                     const Dependencies &Order) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << "digraph replay {\n  node [shape=box];\n";
  // The last command of each open cluster.
  llvm::SmallVector<size_t> Ends;
  auto Indent = [&]() -> auto & { return OS.indent(2 + 2 * Ends.size()); };
  for (size_t I = 0; I < Commands.size(); ++I) {
    const bool IsCondition = Commands[I]->isCondition();
    if (IsCondition) {
      Indent() << "subgraph cluster" << I << " {\n";
      Ends.push_back(I + Order.getBodyCount(I));
    }
    Indent() << 'n' << I << " [label=" << makeLabel(*Commands[I])
             << (IsCondition ? ", shape=diamond];\n" : "];\n");
    while (!Ends.empty() && Ends.back() == I) {
      Ends.pop_back();
      Indent() << "}\n";
    }
  }
  for (size_t I = 0; I < Commands.size(); ++I)
    for (const uint32_t Earlier : llvm::reverse(Order.get(I)))
      OS << "  n" << Earlier << " -> n" << I << ";\n";
  OS << "}\n";
  return OS.str();
}

} // namespace streamexecutor::detail
