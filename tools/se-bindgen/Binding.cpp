//===- Binding.cpp - A kernel's signature in C++ --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Binding.h"
#include "Image/SymbolIndex.h"
#include "OpenCLC/Clang.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace streamexecutor::bindgen {

namespace {

Error checkAgainstCode(llvm::ArrayRef<ParameterType> Types,
                       const SE_KernelInfo &Code) {
  if (!(Code.Flags & SE_KERNEL_HAS_SIGNATURE))
    return Error::success();
  size_t Count = 0;
  for (const ParameterType &Type : Types) {
    if (Type.Kind == SE_KIND_SHARED_MEMORY &&
        !(Code.Flags & SE_KERNEL_SHARED_IN_PLACE))
      continue;
    const size_t I = Count++;
    if (I >= Code.ParameterCount)
      continue;
    const SE_Parameter &Theirs = Code.Parameters[I];
    if (!(Theirs.Accepts & Type.Kind) ||
        (Type.Bytes && Theirs.Bytes && Type.Bytes != Theirs.Bytes))
      return invalidArgument("parameter {0} is {1} in the code", I,
                             Theirs.TypeName);
    if (Code.Elements && !canBeViewOf(Type.Elements, Code.Elements[I]))
      return invalidArgument(
          "parameter {0} points to {1} in the code, not to {2}", I,
          describeElements(Code.Elements[I]), Type.Name);
  }
  return Count == Code.ParameterCount
             ? Error::success()
             : invalidArgument("it has {0} parameters, but the code has {1}",
                               Count, Code.ParameterCount);
}

class BindingReader {
public:
  explicit BindingReader(const ReadOptions &Options) : Options(Options) {}

  Error readPTX(StringRef Code) {
    Expected<ptx::Module> M = ptx::parseModule(Code);
    if (!M)
      return M.takeError();
    Result = {SE_IMAGE_PTX, M->TheTarget.Major, M->TheTarget.Minor, {}};
    ptx::describeKernels(*M, Table);
    for (const ptx::Function &F : M->Functions) {
      if (!F.IsEntry || F.Body.empty())
        continue;
      Binding &B = addKernel(F.Name);
      if (!bindByName(B, F, *Table.find(F.Name)))
        for (const ptx::Variable &V : F.Parameters)
          addParameter(B, bindPTX(V), ptx::describeType(V));
      if (llvm::any_of(ptx::findSharedVariables(*M, F),
                       [](const ptx::Variable &V) { return V.IsExtern; }))
        B.Parameters.push_back({SE_KIND_SHARED_MEMORY, 0, "char"});
    }
    return Error::success();
  }

  Error readOpenCL(StringRef Code) {
    Result.Format = SE_IMAGE_OPENCL_C;
    Expected<openclc::ClangResult> Read =
        openclc::readWithClang(Code, Options.Compiling, Options.ClangFlags);
    // The source may be meant for one vendor's compiler alone.
    if (!Read && Options.Declared.empty())
      return Read.takeError();
    if (!Read) {
      Result.Doubt = consumeAndGetDetails(Read.takeError()).Cause;
      return Error::success();
    }
    for (const openclc::Kernel &K : Read->Kernels) {
      Binding &B = addKernel(K.Name);
      openclc::describeKernel(K, Table);
      for (const openclc::Parameter &P : K.Parameters)
        addParameter(B, bindOpenCL(P, Options.Nameable), P.TypeName);
    }
    return Error::success();
  }

  Error declare(StringRef Declaration, StringRef Code) {
    auto [Name, List] = Declaration.rtrim().rsplit('(');
    Name = Name.trim();
    if (!List.consume_back(")"))
      return invalidArgument("expected NAME(TYPE, ...)");
    Expected<std::vector<ParameterType>> Types = parseDeclaredTypes(List);
    if (!Types)
      return Types.takeError();
    if (!Result.Doubt.empty() && !Table.find(Name)) {
      Table.add(Name);
      addKernel(Name);
      Names.reset();
    }
    if (!Names) {
      std::vector<const char *> Symbols;
      for (const Binding &B : Result.Kernels)
        Symbols.push_back(B.Symbol.c_str());
      Names.emplace("kernel", Symbols, Code);
    }
    Expected<StringRef> Symbol = Names->find(Name);
    if (Symbol && !AlreadyDeclared.insert(*Symbol).second)
      return invalidArgument("'{0}' already has a signature", Name);
    if (Error E = Symbol ? checkAgainstCode(*Types, *Table.find(*Symbol))
                         : Symbol.takeError())
      return E;
    Result.Kernels[IndexOf[*Symbol]] = {Symbol->str(), *Types, ""};
    return Error::success();
  }

  Bindings Result = {};

private:
  Binding &addKernel(StringRef Symbol) {
    IndexOf[Symbol] = Result.Kernels.size();
    return Result.Kernels.emplace_back(Binding{Symbol.str(), {}, ""});
  }

  static void addParameter(Binding &B, ParameterType Type, StringRef Spelling) {
    if (Type.Name.empty() && B.Doubt.empty())
      B.Doubt = llvm::formatv(
          "parameter {0} is {1}, which does not tell its C++ type",
          B.Parameters.size(), Spelling);
    B.Parameters.push_back(std::move(Type));
  }

  /// A C++ kernel's name holds the types that its PTX has lost.
  bool bindByName(Binding &B, const ptx::Function &F, SE_KernelInfo &Code) {
    const auto Spelled = readMangledParameters(B.Symbol);
    if (!Spelled || Spelled->size() != F.Parameters.size())
      return false;
    std::vector<SE_ElementType> Elements;
    for (const ParameterSpelling &Each : *Spelled) {
      addParameter(
          B, bindMangled(Each, F.Parameters[Elements.size()], Options.Nameable),
          Each.Name);
      Elements.push_back(Each.getElements());
    }
    if (Error E = checkAgainstCode(B.Parameters, Code))
      B.Doubt = "its name does not fit it: " +
                consumeAndGetDetails(std::move(E)).Cause;
    Table.setElements(Code, Elements);
    return true;
  }

  const ReadOptions &Options;
  KernelTable Table;
  llvm::StringMap<size_t> IndexOf;
  std::optional<SymbolIndex> Names;
  llvm::StringSet<> AlreadyDeclared;
};

} // namespace

Expected<Bindings> readBindings(SE_ImageFormat Format, StringRef Code,
                                const ReadOptions &Options) {
  BindingReader Reader(Options);
  if (Error E = Format == SE_IMAGE_PTX ? Reader.readPTX(Code)
                                       : Reader.readOpenCL(Code))
    return E;
  for (const std::string &Declaration : Options.Declared)
    if (Error E = Reader.declare(Declaration, Code))
      return addContext("--kernel '" + Declaration + "'", std::move(E));
  if (Reader.Result.Kernels.empty())
    return invalidArgument("it defines no kernel");
  return std::move(Reader.Result);
}

} // namespace streamexecutor::bindgen
