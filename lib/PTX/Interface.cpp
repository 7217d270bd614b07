//===- Interface.cpp - A PTX module as the runtime sees it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Interface.h"
#include "PTX/Uses.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptx {

static uint32_t getAcceptedKinds(const Variable &V) {
  const uint32_t Any = getUntypedKinds(V.getBytes());
  if (V.IsPointer)
    return Any & ~SE_KIND_FLOAT;
  if (!V.Extents.empty() || V.VectorWidth > 1 || V.Element.Kind == Type::Bits)
    return Any;
  // A struct may wrap any scalar, as __half does.
  return V.Element.isFloat() ? SE_KIND_FLOAT | SE_KIND_BYTES
                             : Any & ~SE_KIND_FLOAT;
}

Error checkVersion(const Module &M) {
  constexpr unsigned Newest = 9;
  unsigned Major = 0;
  if (!M.Version.split('.').first.getAsInteger(10, Major) && Major <= Newest)
    return Error::success();
  return unsupported(
      "the PTX has version {0}, but this platform takes up to {1}.x", M.Version,
      Newest);
}

std::string describeType(const Variable &V) {
  std::string Text =
      V.VectorWidth > 1 ? ".v" + std::to_string(V.VectorWidth) : "";
  Text += V.Element.getName();
  if (V.IsPointer)
    Text += ".ptr";
  for (uint64_t Extent : V.Extents)
    Text += '[' + std::to_string(Extent) + ']';
  return Text;
}

void describeKernels(const Module &M, KernelTable &Table) {
  for (const Function &F : M.Functions) {
    if (!F.IsEntry || F.Body.empty())
      continue;
    llvm::SmallVector<SE_Parameter> Parameters;
    for (const Variable &V : F.Parameters)
      Parameters.push_back(Table.makeParameter(
          getAcceptedKinds(V), std::min<uint64_t>(V.getBytes(), UINT32_MAX),
          describeType(V)));
    SE_KernelInfo &Kernel = Table.add(F.Name);
    Table.setSignature(Kernel, Parameters);
    Kernel.MaxThreadsPerBlock =
        std::min<uint64_t>(getVolume(F.MaxBlock), UINT32_MAX);
    std::copy_n(F.RequiredBlock, 3, Kernel.RequiredBlock);
    std::copy_n(F.RequiredCluster, 3, Kernel.RequiredCluster);
  }
}

std::vector<Variable> findSharedVariables(const Module &M,
                                          const Function &Kernel) {
  std::vector<Variable> Shared;
  auto Add = [&](const Variable &V) {
    if (V.Where == Space::Shared)
      Shared.push_back(V);
  };
  const Uses Used = findUses(M, &Kernel, [&](const Body &B) {
    for (const Scope &S : B.Scopes)
      llvm::for_each(S.Variables, Add);
  });
  for (const Variable *V : Used.Variables)
    Add(*V);
  return Shared;
}

Expected<uint32_t> measureSharedMemory(const Module &M, const Function &Kernel,
                                       const SE_DeviceProperties &Device) {
  uint64_t Bytes = 0;
  for (const Variable &V : findSharedVariables(M, Kernel))
    if (!V.IsExtern)
      Bytes = std::min(llvm::SaturatingAdd(llvm::alignTo(Bytes, V.Alignment),
                                           V.getTotalBytes()),
                       MaxVariableBytes);
  if (Bytes > Device.MaxSharedBytesPerBlock)
    return formatError(
        ErrorKind::CompileFailure,
        "'{0}' has {1} bytes of static shared memory, above the limit of {2}",
        Kernel.Name, Bytes, Device.MaxSharedBytesPerBlock);
  return Bytes;
}

Expected<const Variable *> findVariable(const Module &M, llvm::StringRef Name) {
  if (const Variable *V = M.findVariable(Name).Declaration; V && V->isLasting())
    return V;
  llvm::SmallVector<std::string> Others;
  for (const Variable &V : M.Variables)
    if (V.isLasting())
      Others.push_back(V.NameCount
                           ? (V.Name + "<" + Twine(*V.NameCount) + ">").str()
                           : V.Name.str());
  return invalidArgument("there is no variable '{0}'; the module has [{1}]",
                         Name, llvm::join(Others, ", "));
}

std::string toASCII(llvm::StringRef Source) {
  std::string Text = Source.str();
  std::replace_if(
      Text.begin(), Text.end(), [](char C) { return !llvm::isASCII(C); }, '?');
  return Text;
}

} // namespace streamexecutor::ptx
