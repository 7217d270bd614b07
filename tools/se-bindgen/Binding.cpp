//===- Binding.cpp - A kernel's signature in C++ --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Binding.h"
#include "Image/Image.h"
#include "Image/KernelNames.h"
#include "OpenCLC/Signatures.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace streamexecutor::bindgen {

namespace {

ParameterType makeNumber(bool IsFloat, bool IsSigned, uint32_t Bytes) {
  if (IsFloat)
    return {SE_KIND_FLOAT, Bytes,
            Bytes == 4   ? "float"
            : Bytes == 8 ? "double"
                         : ""};
  return {SE_KIND_INTEGER, Bytes,
          llvm::formatv("::std::{0}int{1}_t", IsSigned ? "" : "u", Bytes * 8)};
}

/// Describes a type of the language, or of <cstdint>. Any other is a struct.
ParameterType describeValue(StringRef Name) {
  static const llvm::StringMap<uint32_t> Sizes = {
      {"bool", 1},     {"char", 1},     {"short", 2},     {"int", 4},
      {"unsigned", 4}, {"long", 8},     {"long long", 8}, {"size_t", 8},
      {"int8_t", 1},   {"int16_t", 2},  {"int32_t", 4},   {"int64_t", 8},
      {"uint8_t", 1},  {"uint16_t", 2}, {"uint32_t", 4},  {"uint64_t", 8}};
  if (Name == "float" || Name == "double")
    return makeNumber(true, true, Name == "float" ? 4 : 8);
  StringRef Plain = Name;
  for (const StringRef Prefix : {"std::", "unsigned ", "signed "})
    Plain.consume_front(Prefix);
  const uint32_t Bytes = Sizes.lookup(Plain);
  return {static_cast<uint32_t>(Bytes ? SE_KIND_INTEGER : SE_KIND_BYTES), Bytes,
          Name.str()};
}

/// Only names get through, so that nothing else reaches the header. With
/// \p IsDeclared false, a type that the header could not name gets no name.
Expected<ParameterType> parseType(StringRef Text, bool IsDeclared) {
  static const llvm::Regex Grammar(
      "^(shared +)?(const +)?(((un)?signed +)?(long "
      "+)?[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*)( +const)? "
      "*(\\*)?$");
  llvm::SmallVector<StringRef, 10> Parts;
  if (!Grammar.match(Text.trim(), &Parts))
    return invalidArgument(
        "'{0}' is not of the form TYPE, [const] TYPE * or shared TYPE",
        Text.trim());
  ParameterType Type = describeValue(Parts[3]);
  if (Parts[3] == "void" || (!IsDeclared && !Type.Bytes))
    return invalidArgument("'{0}' does not name a type of elements",
                           Text.trim());
  if (!Parts[1].empty())
    return ParameterType{SE_KIND_SHARED_MEMORY, 0, Type.Name};
  if (Parts[9].empty())
    return Type;
  return ParameterType{SE_KIND_GLOBAL_MEMORY, sizeof(void *),
                       (Parts[2].empty() && Parts[8].empty() ? "" : "const ") +
                           Type.Name};
}

Expected<std::vector<ParameterType>> parseParameters(StringRef Declaration,
                                                     bool IsDeclared) {
  StringRef List = Declaration.rsplit('(').second.rtrim();
  if (!List.consume_back(")"))
    return invalidArgument("expected NAME(TYPE, ...)");
  std::vector<ParameterType> Types;
  if (!List.trim().empty())
    for (const StringRef Text : llvm::split(List, ','))
      if (Error E = parseType(Text, IsDeclared).moveInto(Types.emplace_back()))
        return E;
  return Types;
}

Error checkAgainstCode(llvm::ArrayRef<ParameterType> Types,
                       const SE_KernelInfo &Code) {
  if (!(Code.Flags & SE_KERNEL_HAS_SIGNATURE))
    return Error::success();
  size_t Next = 0;
  for (const ParameterType &Type : Types) {
    if (Type.Kind == SE_KIND_SHARED_MEMORY &&
        !(Code.Flags & SE_KERNEL_SHARED_IN_PLACE))
      continue;
    if (Next++ >= Code.ParameterCount)
      continue;
    const SE_Parameter &Theirs = Code.Parameters[Next - 1];
    if (!(Theirs.Accepts & Type.Kind) ||
        (Type.Bytes && Theirs.Bytes && Type.Bytes != Theirs.Bytes))
      return invalidArgument("parameter {0} is {1} in the code", Next - 1,
                             Theirs.TypeName);
  }
  return Next == Code.ParameterCount
             ? Error::success()
             : invalidArgument("it has {0} parameters, but the code has {1}",
                               Next, Code.ParameterCount);
}

class BindingReader {
public:
  Error readPTX(StringRef Code) {
    Expected<ptx::Module> M = ptx::parseModule(Code);
    if (!M)
      return M.takeError();
    Result = {SE_IMAGE_PTX, M->TheTarget.Major, M->TheTarget.Minor, {}};
    ptx::describeKernels(*M, Table);
    for (const ptx::Function &F : M->Functions) {
      if (!F.IsEntry || F.Body.empty())
        continue;
      Binding &B = Result.Kernels.emplace_back(Binding{F.Name.str(), {}, ""});
      // A C++ kernel's name holds the types that its PTX has lost.
      const auto FromName = llvm::expectedToOptional(
          parseParameters(llvm::demangle(B.Symbol), /*IsDeclared=*/false));
      if (FromName &&
          !llvm::errorToBool(checkAgainstCode(*FromName, *Table.find(F.Name))))
        B.Parameters = *FromName;
      else
        for (const ptx::Variable &V : F.Parameters)
          addParameter(B, describePTX(V), ptx::describeType(V));
      if (llvm::any_of(ptx::findSharedVariables(*M, F),
                       [](const ptx::Variable &V) { return V.IsExtern; }))
        B.Parameters.push_back({SE_KIND_SHARED_MEMORY, 0, "char"});
    }
    return Error::success();
  }

  void readOpenCL(StringRef Code) {
    Result.Format = SE_IMAGE_OPENCL_C;
    const openclc::Program Program = openclc::readProgram(Code);
    MayHaveMore = Program.MayHaveMore;
    for (const openclc::Kernel &K : Program.Kernels) {
      Binding &B = Result.Kernels.emplace_back(Binding{K.Name, {}, ""});
      llvm::SmallVector<SE_Parameter> Described;
      for (const openclc::Parameter &P : K.Parameters) {
        Described.push_back(openclc::describeParameter(P, Table));
        addParameter(B, describeOpenCL(P), Described.back().TypeName);
      }
      SE_KernelInfo &Info = Table.add(K.Name);
      Info.Flags = SE_KERNEL_SHARED_IN_PLACE;
      if (K.HasOneSignature)
        Table.setSignature(Info, Described);
      else
        B.Doubt = "the preprocessor chooses among several definitions";
    }
  }

  Error declare(StringRef Declaration) {
    Expected<std::vector<ParameterType>> Types =
        parseParameters(Declaration, /*IsDeclared=*/true);
    if (!Types)
      return Types.takeError();
    const StringRef Name = Declaration.rsplit('(').first.trim();
    if (MayHaveMore && !Table.find(Name)) {
      Table.add(Name);
      Result.Kernels.push_back({Name.str(), {}, ""});
    }
    std::vector<const char *> Symbols;
    for (const Binding &B : Result.Kernels)
      Symbols.push_back(B.Symbol.c_str());
    Expected<std::string> Symbol = detail::resolveKernelName(Name, Symbols);
    if (Symbol && !AlreadyDeclared.insert(*Symbol).second)
      return invalidArgument("'{0}' already has a signature", Name);
    if (Error E = Symbol ? checkAgainstCode(*Types, *Table.find(*Symbol))
                         : Symbol.takeError())
      return E;
    *llvm::find_if(Result.Kernels, [&](const Binding &B) {
      return B.Symbol == *Symbol;
    }) = {*Symbol, *Types, ""};
    return Error::success();
  }

  Bindings Result = {};

private:
  static void addParameter(Binding &B, ParameterType Type, StringRef Spelling) {
    if (Type.Name.empty() && B.Doubt.empty())
      B.Doubt = llvm::formatv(
          "parameter {0} is {1}, which does not tell its C++ type",
          B.Parameters.size(), Spelling);
    B.Parameters.push_back(std::move(Type));
  }

  /// Bits may be an integer or a float, and 64 of them a pointer to anything.
  static ParameterType describePTX(const ptx::Variable &V) {
    const ptx::Type T = V.Element;
    if (!V.Extents.empty() || V.getBytes() != T.LaneBits / 8U ||
        T.Kind == ptx::Type::Bits || T.Kind > ptx::Type::Float ||
        (T.isInteger() && T.LaneBits == 64))
      return {};
    return makeNumber(T.isFloat(), T.isSigned(), T.getBytes());
  }

  static ParameterType describeOpenCL(const openclc::Parameter &P) {
    if (P.Space == openclc::AddressSpace::Unknown)
      return {};
    const std::optional<openclc::BuiltinType> Builtin =
        openclc::parseBuiltinType(P.TypeName);
    ParameterType Type = Builtin
                             ? makeNumber(Builtin->IsFloat, Builtin->IsSigned,
                                          Builtin->LaneBytes)
                             : ParameterType();
    if (Type.Name.empty())
      return Type;
    if (Builtin->Lanes > 1)
      Type.Name =
          llvm::formatv("::std::array<{0}, {1}>", Type.Name, Builtin->Lanes);
    if (P.Space == openclc::AddressSpace::Local)
      return {SE_KIND_SHARED_MEMORY, 0, Type.Name};
    if (P.Space == openclc::AddressSpace::Private)
      return Type;
    return {SE_KIND_GLOBAL_MEMORY, 0,
            (P.IsConst || P.Space == openclc::AddressSpace::Constant ? "const "
                                                                     : "") +
                Type.Name};
  }

  KernelTable Table;
  bool MayHaveMore = false;
  llvm::StringSet<> AlreadyDeclared;
};

} // namespace

Expected<Bindings> readBindings(StringRef Code,
                                llvm::ArrayRef<std::string> Declared) {
  Expected<SE_ImageFormat> Format = identifyImage(Code);
  if (!Format)
    return Format.takeError();
  BindingReader Reader;
  if (*Format == SE_IMAGE_OPENCL_C)
    Reader.readOpenCL(Code);
  else if (Error E = *Format == SE_IMAGE_PTX
                         ? Reader.readPTX(Code)
                         : unsupported("it is a binary, not PTX or OpenCL C"))
    return E;
  for (const std::string &Declaration : Declared)
    if (Error E = Reader.declare(Declaration))
      return addContext("--kernel '" + Declaration + "'", std::move(E));
  if (Reader.Result.Kernels.empty())
    return invalidArgument("it defines no kernel");
  return std::move(Reader.Result);
}

} // namespace streamexecutor::bindgen
