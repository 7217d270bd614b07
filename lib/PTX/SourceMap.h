//===- SourceMap.h - Where PTX came from ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_SOURCEMAP_H
#define STREAMEXECUTOR_LIB_PTX_SOURCEMAP_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace streamexecutor::ptx {

/// What the `.loc` and `.file` directives say of each position in a module.
class SourceMap {
public:
  /// \p Source outlives this.
  explicit SourceMap(llvm::StringRef Source);

  /// Such as "scan.cu:12", or "atomic.h:40, inlined at scan.cu:12". It is empty
  /// if the PTX does not say.
  std::string describe(const char *Position) const;

private:
  /// A file's number, a line and a column.
  using Location = std::tuple<uint64_t, uint64_t, uint64_t>;

  struct Entry {
    const char *From;
    /// The two are the same for code that was not inlined.
    Location Innermost, Outermost;
  };

  std::string describe(Location Where) const;

  std::vector<Entry> Entries;
  std::map<uint64_t, llvm::StringRef> Files;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_SOURCEMAP_H
