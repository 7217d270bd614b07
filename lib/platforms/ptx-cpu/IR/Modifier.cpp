//===- Modifier.cpp - An instruction's modifiers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/IR/Modifier.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

static constexpr llvm::StringLiteral Spellings[] = {
#define SE_MODIFIER(Name, Spelling) Spelling,
#include "platforms/ptx-cpu/IR/Modifiers.def"
};

std::optional<Mod> parseModifier(StringRef Word) {
  static const auto *const BySpelling = [] {
    auto *All = new llvm::StringMap<Mod>;
    for (size_t I = 0; I < std::size(Spellings); ++I)
      All->try_emplace(Spellings[I], Mod(I));
    return All;
  }();
  if (const auto Found = BySpelling->find(Word); Found != BySpelling->end())
    return Found->second;
  const auto Found = BySpelling->find(ptx::dropQualifier(Word));
  if (Found == BySpelling->end())
    return std::nullopt;
  switch (Found->second) {
  case Mod::Shared:
  case Mod::Param:
  case Mod::Const:
  case Mod::L1:
  case Mod::L2:
    return Found->second;
  default:
    return std::nullopt;
  }
}

StringRef getSpelling(Mod M) { return Spellings[static_cast<size_t>(M)]; }

bool isStrongOrder(Mod M) {
  return M == Mod::Volatile || M == Mod::Relaxed || M == Mod::Acquire ||
         M == Mod::Release || M == Mod::Cv;
}

ptx::Space getSpace(Mod M) {
  switch (M) {
  case Mod::Global:
    return ptx::Space::Global;
  case Mod::Const:
    return ptx::Space::Constant;
  case Mod::Shared:
  case Mod::SharedCluster:
    return ptx::Space::Shared;
  case Mod::Local:
    return ptx::Space::Local;
  case Mod::Param:
    return ptx::Space::Parameter;
  default:
    return ptx::Space::Generic;
  }
}

std::optional<MatrixShape> MatrixShape::parse(StringRef Word) {
  MatrixShape Shape;
  auto Read = [&](StringRef Letter, uint16_t &Extent) {
    return Word.consume_front(Letter) && !Word.consumeInteger(10, Extent) &&
           Extent;
  };
  if (Read("m", Shape.M) && Read("n", Shape.N) &&
      (Word.empty() || (Read("k", Shape.K) && Word.empty())))
    return Shape;
  return std::nullopt;
}

} // namespace streamexecutor::ptxcpu
