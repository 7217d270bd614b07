//===- Case.cpp - A planted fault and its sound twin ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Hazards/Case.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::hazards {

std::vector<std::string> Outcome::getKinds() const {
  std::vector<std::string> Kinds;
  auto Add = [&](llvm::StringRef Kind) {
    if (!llvm::is_contained(Kinds, Kind))
      Kinds.push_back(Kind.str());
  };
  for (const ErrorDetails &E : Errors) {
    if (E.Kind != ErrorKind::Hazard) {
      Add(E.Kind == ErrorKind::DeviceLost ? LosesDevice : "error");
      continue;
    }
    llvm::SmallVector<llvm::StringRef> Lines;
    llvm::StringRef(E.Cause).split(Lines, '\n');
    for (llvm::StringRef Line : Lines) {
      const llvm::StringRef Word = Line.take_while([](char Letter) {
        return (Letter >= 'a' && Letter <= 'z') || Letter == '-';
      });
      if (!Word.empty() && Line.substr(Word.size(), 2) == ": ")
        Add(Word);
    }
  }
  return Kinds;
}

std::string Outcome::getText() const {
  std::string Text;
  for (const ErrorDetails &E : Errors)
    Text += E.getMessage() + '\n';
  return Text;
}

const std::vector<Case> &getCases() {
  static const std::vector<Case> All = [] {
    std::vector<Case> Cases;
    addKernelCases(Cases);
    addArgumentCases(Cases);
    addCommandCases(Cases);
    return Cases;
  }();
  return All;
}

bool canRun(const Case &C, bool HasFault, llvm::StringRef PlatformName) {
  if (C.Where == Scope::Commands || PlatformName == "ptx-cpu")
    return true;
  if (C.Where == Scope::CommandsWithPTX)
    return PlatformName != "host";
  return PlatformName == "cuda" && (C.Where == Scope::Kernel || !HasFault);
}

Outcome run(const Case &C, bool HasFault, Platform &P,
            const std::string &Data) {
  Outcome Result;
  try {
    Rig R(P, Data, HasFault, Result);
    C.Run(R);
  } catch (const ErrorDetails &Failure) {
    Result.Errors.push_back(Failure);
  }
  return Result;
}

} // namespace streamexecutor::hazards
