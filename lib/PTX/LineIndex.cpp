//===- LineIndex.cpp - Lines and columns in a text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/LineIndex.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptx {

LineIndex::LineIndex(llvm::StringRef Source) : Source(Source), Marks(1) {
  for (size_t End = Stride; End <= Source.size(); End += Stride)
    Marks.push_back(advance(Marks.back(), End - Stride, End));
}

LineIndex::Line LineIndex::advance(Line Known, size_t From, size_t To) const {
  const llvm::StringRef Part = Source.slice(From, To);
  if (const size_t Breaks = Part.count('\n'))
    return {Known.Number + Breaks, From + Part.rfind('\n') + 1};
  return Known;
}

LineIndex::Line LineIndex::find(const char *Position) const {
  const size_t Offset = Position - Source.data();
  assert(Offset <= Source.size() && "the position is not in the source");
  return advance(Marks[Offset / Stride], Offset - Offset % Stride, Offset);
}

std::string LineIndex::describe(const char *Position) const {
  const Line Found = find(Position);
  return llvm::formatv("line {0}, column {1}", Found.Number,
                       Position - Source.data() - Found.Start + 1);
}

} // namespace streamexecutor::ptx
