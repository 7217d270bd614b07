//===- Module.cpp - The declarations of a PTX module ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Module.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

uint64_t Variable::getBytes() const {
  uint64_t Bytes = uint64_t(Element.getBytes()) * VectorWidth;
  for (uint64_t Extent : Extents)
    Bytes = llvm::SaturatingMultiply(Bytes, Extent);
  return Bytes;
}

uint64_t Variable::getPitch() const {
  return llvm::alignTo(getBytes(), Alignment);
}

uint64_t Variable::getTotalBytes() const {
  return NameCount ? llvm::SaturatingMultiply(*NameCount, getPitch())
                   : getBytes();
}

std::optional<std::pair<StringRef, uint64_t>> splitRangeName(StringRef Name) {
  const StringRef Stem = Name.rtrim("0123456789");
  uint64_t Number = 0;
  if (Name.drop_front(Stem.size()).getAsInteger(10, Number))
    return std::nullopt;
  return std::pair(Stem, Number);
}

Error Target::checkRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const {
  if (ptxRunsOn(DeviceMajor, DeviceMinor))
    return Error::success();
  return unsupported("PTX for {0} does not run on compute capability {1}.{2}",
                     Name, DeviceMajor, DeviceMinor);
}

std::pair<unsigned, unsigned> Module::getISAVersion() const {
  std::pair<unsigned, unsigned> Numbers;
  Version.split('.').first.getAsInteger(10, Numbers.first);
  Version.split('.').second.getAsInteger(10, Numbers.second);
  return Numbers;
}

void Module::indexNames() {
  auto HasPercent = [](const auto &Named) {
    return Named.Name.take_front() == "%";
  };
  HasPercentNames = !Aliases.empty() || llvm::any_of(Functions, HasPercent) ||
                    llvm::any_of(Variables, HasPercent);
  for (size_t I = 0; I < Functions.size(); ++I)
    if (!Functions[I].Body.empty() || !FunctionIndex.count(Functions[I].Name))
      FunctionIndex[Functions[I].Name] = I;
  for (const auto &[Alias, Name] : Aliases)
    if (const Function *F = findFunction(Name))
      FunctionIndex[Alias] = F - Functions.data();
  for (size_t I = 0; I < Variables.size(); ++I) {
    const Variable &V = Variables[I];
    auto &Index = V.NameCount ? RangeIndex : VariableIndex;
    if (!V.IsExtern || !Index.count(V.Name))
      Index[V.Name] = I;
  }
}

const Function *Module::findFunction(StringRef Name) const {
  if (!mayHave(Name))
    return nullptr;
  const auto Found = FunctionIndex.find(Name);
  return Found == FunctionIndex.end() ? nullptr : &Functions[Found->second];
}

NamedVariable Module::findVariable(StringRef Name) const {
  if (!mayHave(Name))
    return {};
  if (const auto Found = VariableIndex.find(Name); Found != VariableIndex.end())
    return {&Variables[Found->second]};
  if (const auto Split =
          RangeIndex.empty() ? std::nullopt : splitRangeName(Name))
    if (const auto Found = RangeIndex.find(Split->first);
        Found != RangeIndex.end() &&
        Split->second < Variables[Found->second].NameCount)
      return {&Variables[Found->second], Split->second};
  return {};
}

} // namespace streamexecutor::ptx
