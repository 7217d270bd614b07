//===- Signatures.cpp - What a compiler tells of OpenCL kernels -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Signatures.h"
#include "Support/Errors.h"
#include "llvm/Support/JSON.h"

using llvm::StringRef;
namespace json = llvm::json;

namespace streamexecutor::openclc {

Parameter makeParameter(AddressSpace Space, StringRef Type, bool IsConst,
                        bool HasAccess) {
  Parameter P;
  Type = Type.trim();
  const bool IsPointer = Type.consume_back("*");
  P.Space = Space;
  P.TypeName = Type.trim().str();
  P.IsConst = IsConst;
  P.IsOpaque =
      !IsPointer && (HasAccess || Type == "sampler_t" || Type == "queue_t");
  if (findOpenCLNumber(P.TypeName))
    P.Builtin = P.TypeName;
  return P;
}

static SE_Parameter describeParameter(const Parameter &P, KernelTable &Table) {
  if (P.TypeName.empty())
    return Table.makeParameter(UINT32_MAX, 0, "unknown");
  if (P.IsOpaque)
    return Table.makeParameter(0, 0, P.TypeName);
  if (P.Space == AddressSpace::Local)
    return Table.makeParameter(SE_KIND_SHARED_MEMORY, 0,
                               "local " + P.TypeName + "*");
  if (P.Space != AddressSpace::Private)
    return Table.makeParameter(SE_KIND_GLOBAL_MEMORY, sizeof(void *),
                               "global " + P.TypeName + "*");
  const std::optional<NumberType> Number = findOpenCLNumber(P.Builtin);
  if (!Number)
    return Table.makeParameter(
        getUntypedKinds(0), P.Bytes,
        P.Bytes ? llvm::formatv("{0} ({1} bytes)", P.TypeName, P.Bytes).str()
                : P.TypeName);
  uint32_t Accepts = SE_KIND_BYTES;
  if (Number->Lanes == 1 && Number->Lane.Kind == SE_ELEMENT_FLOAT)
    Accepts |= SE_KIND_FLOAT;
  // On the host, a half is the integer cl_half.
  if (Number->Lanes == 1 &&
      (Number->Lane.Kind == SE_ELEMENT_INTEGER || Number->Lane.Bytes == 2))
    Accepts |= SE_KIND_INTEGER;
  return Table.makeParameter(Accepts, Number->getBytes(), P.Builtin);
}

static SE_ElementType getElements(const Parameter &P) {
  if (P.Space == AddressSpace::Private || P.IsOpaque)
    return {};
  if (const std::optional<NumberType> Number = findOpenCLNumber(P.Builtin))
    return Number->Lane;
  return P.Bytes ? SE_ElementType{SE_ELEMENT_STRUCT, P.Bytes}
                 : SE_ElementType{};
}

SE_KernelInfo &describeKernel(const Kernel &K, KernelTable &Table) {
  llvm::SmallVector<SE_Parameter> Parameters;
  llvm::SmallVector<SE_ElementType> Elements;
  for (const Parameter &P : K.Parameters) {
    Parameters.push_back(describeParameter(P, Table));
    Elements.push_back(getElements(P));
  }
  SE_KernelInfo &Info = Table.add(K.Name);
  Table.setSignature(Info, Parameters);
  Table.setElements(Info, Elements);
  Info.Flags |= SE_KERNEL_SHARED_IN_PLACE;
  std::copy_n(K.RequiredBlock, 3, Info.RequiredBlock);
  return Info;
}

static json::Value toJSON(const Parameter &P) {
  return json::Object{{"space", static_cast<int>(P.Space)},
                      {"type", json::fixUTF8(P.TypeName)},
                      {"const", P.IsConst},
                      {"opaque", P.IsOpaque},
                      {"builtin", P.Builtin},
                      {"bytes", P.Bytes}};
}

static json::Value toJSON(const Kernel &K) {
  return json::Object{{"name", json::fixUTF8(K.Name)},
                      {"parameters", K.Parameters},
                      {"block", json::Array(K.RequiredBlock)}};
}

static bool fromJSON(const json::Value &Value, Parameter &P, json::Path At) {
  json::ObjectMapper Fields(Value, At);
  int Space = 0, Bytes = 0;
  if (!Fields || !Fields.map("space", Space) ||
      !Fields.map("type", P.TypeName) || !Fields.map("const", P.IsConst) ||
      !Fields.map("opaque", P.IsOpaque) || !Fields.map("builtin", P.Builtin) ||
      !Fields.map("bytes", Bytes))
    return false;
  P.Space = static_cast<AddressSpace>(Space);
  P.Bytes = Bytes;
  return true;
}

static bool fromJSON(const json::Value &Value, Kernel &K, json::Path At) {
  json::ObjectMapper Fields(Value, At);
  std::vector<int> Block;
  if (!Fields || !Fields.map("name", K.Name) ||
      !Fields.map("parameters", K.Parameters) || !Fields.map("block", Block))
    return false;
  Block.resize(3);
  llvm::copy(Block, K.RequiredBlock);
  return true;
}

std::string encodeKernels(const KernelList &Kernels) {
  return llvm::formatv("{0}", json::Value(Kernels));
}

Expected<KernelList> decodeKernels(StringRef Text) {
  auto Kernels = json::parse<KernelList>(Text);
  if (!Kernels)
    return invalidArgument("its signatures are damaged: {0}",
                           llvm::toString(Kernels.takeError()));
  return std::move(*Kernels);
}

} // namespace streamexecutor::openclc
