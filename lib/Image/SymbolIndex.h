//===- SymbolIndex.h - Finding a kernel or a variable by name -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_SYMBOLINDEX_H
#define STREAMEXECUTOR_LIB_IMAGE_SYMBOLINDEX_H

#include "Image/SourceName.h"
#include "Image/Spellings.h"
#include "streamexecutor/Error.h"
#include "llvm/ADT/StringMap.h"

#include <unordered_map>

namespace streamexecutor {

/// Finds the one symbol that a name stands for. The first of these readings
/// that fits any symbol decides:
///
/// 1. the symbol itself;
/// 2. its demangled name, with or without its parameters and template
/// arguments;
/// 3. the name that instantiated it;
/// 4. its whole name, however C++ may spell that;
/// 5. that without some scopes, or without its last template arguments.
///
/// Symbols are demangled once, when a name first needs it. Not thread-safe.
class SymbolIndex {
public:
  /// \p What is what errors call a symbol, such as "kernel". \p Image, for its
  /// spellings, must outlive this.
  SymbolIndex(const char *What, llvm::ArrayRef<const char *> Symbols,
              llvm::StringRef Image = {});

  /// The result lives as long as this, and a NUL follows it.
  Expected<llvm::StringRef> find(llvm::StringRef Name);

private:
  /// Indices into Symbols.
  using Candidates = llvm::SmallVector<uint32_t, 1>;

  enum Reading : uint8_t {
    Declaration,
    NameAndParameters,
    NameAndArguments,
    QualifiedName,
    Instantiation,
    Normalized,
    ReadingCount
  };

  void build();
  void add(Reading How, llvm::StringRef Key, uint32_t Index);
  Candidates findCandidates(llvm::StringRef Name) const;
  Candidates findShortened(const SourceName &Short) const;
  std::string describe(const Candidates &Some) const;

  const char *const What;
  const llvm::StringRef Image;
  llvm::StringMap<uint32_t> IndexOf;
  std::vector<llvm::StringRef> Symbols;

  /// The rest is empty until build().
  llvm::StringMap<Candidates> Readings[ReadingCount];
  std::unordered_map<size_t, Candidates> ByMark;
  /// These two have an entry for each symbol.
  std::vector<SourceName> Names;
  /// Whether its last template arguments may be defaults.
  std::vector<bool> MayHaveDefaults;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_SYMBOLINDEX_H
