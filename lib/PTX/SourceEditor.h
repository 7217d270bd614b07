//===- SourceEditor.h - Replacing parts of a text ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_SOURCEEDITOR_H
#define STREAMEXECUTOR_LIB_PTX_SOURCEEDITOR_H

#include "llvm/ADT/StringRef.h"
#include <cassert>
#include <string>

namespace streamexecutor::ptx {

/// Copies a source with some parts replaced, which must come in order.
class SourceEditor {
public:
  explicit SourceEditor(llvm::StringRef Source) : Rest(Source) {}

  void replace(llvm::StringRef Part, llvm::StringRef With) {
    assert(Part.begin() >= Rest.begin() && "edits are out of order");
    Text.append(Rest.begin(), Part.begin()).append(With.begin(), With.end());
    Rest = Rest.drop_front(Part.end() - Rest.begin());
  }

  /// The same, but what follows stays on its line. \p With has no line break.
  void replaceKeepingLines(llvm::StringRef Part, llvm::StringRef With) {
    replace(Part, With);
    Text.append(Part.count('\n'), '\n');
  }

  std::string finish() {
    return std::move(Text.append(Rest.begin(), Rest.end()));
  }

private:
  llvm::StringRef Rest;
  std::string Text;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_SOURCEEDITOR_H
