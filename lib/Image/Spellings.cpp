//===- Spellings.cpp - The names that instantiated templates --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Spellings.h"
#include "Image/Image.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor {

constexpr llvm::StringLiteral SpellingMark = "\n// se-name ";

void appendSpelling(std::string &Image, Spelling Added) {
  const bool IsAtLineStart = StringRef(Image).take_back() == "\n";
  Image += (SpellingMark.drop_front(IsAtLineStart) + Added.Symbol + " ").str();
  for (const char C : Added.Source)
    Image += llvm::isSpace(C) ? ' ' : C;
  Image += '\n';
}

StringRef findSpellings(StringRef Image) {
  Image = Image.rtrim();
  StringRef Code = Image;
  for (;;) {
    const size_t Line = Code.find_last_of(StringRef("\n\0", 2));
    if (Code.substr(Line, SpellingMark.size()) != SpellingMark)
      return Image.drop_front(Code.size());
    Code = Code.take_front(Line);
  }
}

std::vector<Spelling> readSpellings(StringRef Image) {
  std::vector<Spelling> All;
  for (const StringRef Line : llvm::split(findSpellings(Image), SpellingMark))
    if (const auto [Symbol, Source] = Line.split(' '); !Source.empty())
      All.push_back({Symbol, Source});
  return All;
}

void copySpellings(StringRef From, std::string &To) {
  if (isCUDABinary(To) && findSpellings(To).empty())
    for (const Spelling &Each : readSpellings(From))
      appendSpelling(To, Each);
}

} // namespace streamexecutor
