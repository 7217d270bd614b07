//===- Mutator.cpp - Changes that tend to leave text valid ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
/// \file
/// libFuzzer's changes of bytes seldom get past a strict parser. So most inputs
/// that are text have a whole word or line copied, dropped or replaced instead.
///
//===----------------------------------------------------------------------===//

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

using llvm::StringRef;

extern "C" size_t LLVMFuzzerMutate(char *Data, size_t Bytes, size_t MaxBytes);

extern "C" size_t LLVMFuzzerCustomMutator(char *Data, size_t Bytes,
                                          size_t MaxBytes, unsigned Seed) {
  std::mt19937 Random(Seed);
  const StringRef Text(Data, Bytes);
  llvm::SmallVector<StringRef, 0> Parts;
  if (Random() % 3 && !Text.contains('\0')) {
    const char *Delimiters[] = {"\n", " \t\n,;[](){}", " \t\n,;."};
    llvm::SplitString(Text, Parts, Delimiters[Random() % 3]);
  }
  if (Parts.empty())
    return LLVMFuzzerMutate(Data, Bytes, MaxBytes);

  const StringRef Old = Parts[Random() % Parts.size()];
  const std::string Other = Parts[Random() % Parts.size()].str();
  const std::string Choices[] = {"", Other, Other, Other + '\n' + Old.str()};
  std::string Changed = Text.str();
  Changed.replace(Old.data() - Data, Old.size(), Choices[Random() % 4]);
  return Changed.copy(Data, MaxBytes);
}
