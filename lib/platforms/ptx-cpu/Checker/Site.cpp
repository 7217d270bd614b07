//===- Site.cpp - The accesses that a kernel can make ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Site.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace streamexecutor::ptxcpu {

void Listing::read() const {
  std::call_once(IsRead, [&] {
    Sources = std::make_unique<ptx::SourceMap>(Text);
    Hash = llvm::xxHash64(Text);
  });
}

std::string Listing::describe(llvm::StringRef Spelling) const {
  read();
  const std::string Source = Sources->describe(Spelling.data());
  return llvm::formatv("'{0}' at PTX line {1}{2}", Spelling,
                       Lines.getNumber(Spelling.data()),
                       Source.empty() ? "" : " (" + Source + ")");
}

std::string Listing::identify(llvm::StringRef Spelling) const {
  read();
  std::string Source = Sources->describe(Spelling.data());
  if (Source.empty())
    return llvm::formatv("{0:x}+{1}", Hash, Spelling.data() - Text.data());
  return Source;
}

} // namespace streamexecutor::ptxcpu
