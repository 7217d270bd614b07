//===- LineIndex.h - Lines and columns in a text ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_LINEINDEX_H
#define STREAMEXECUTOR_LIB_PTX_LINEINDEX_H

#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace streamexecutor::ptx {

/// Names a position in constant time, since each kernel of a module may have an
/// error of its own.
class LineIndex {
public:
  explicit LineIndex(llvm::StringRef Source = {});

  /// Such as "line 3, column 7". \p Position lies in the source, or at its end.
  std::string describe(const char *Position) const;
  size_t getNumber(const char *Position) const { return find(Position).Number; }

private:
  struct Line {
    size_t Number = 1;
    size_t Start = 0;
  };
  static constexpr size_t Stride = 1024;

  Line find(const char *Position) const;
  /// The line at offset \p To, given the line at \p From.
  Line advance(Line Known, size_t From, size_t To) const;

  llvm::StringRef Source;
  /// The line at each multiple of Stride.
  std::vector<Line> Marks;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_LINEINDEX_H
