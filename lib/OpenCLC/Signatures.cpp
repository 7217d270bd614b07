//===- Signatures.cpp - The kernels in OpenCL C text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Signatures.h"
#include "OpenCLC/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace streamexecutor::openclc {
namespace {

class Reader {
public:
  explicit Reader(StringRef Text) : Source(Text) {}

  Program read() {
    while (const std::optional<Words> Tokens = Source.next())
      for (StringRef Token : *Tokens)
        readToken(Token);
    Result.MayHaveMore |= Source.mayHideKernels() || Depth != 0;
    return std::move(Result);
  }

private:
  void readToken(StringRef Token) {
    if (Token == "#if" || Token == "#else" || Token == "#endif") {
      readCondition(Token);
    } else if (Token == "{") {
      if (Depth++ == 0)
        readDefinition();
    } else if (Token == "}") {
      Depth -= Depth != 0;
    } else if (Depth == 0 && Token == ";") {
      readTypedef();
      Declaration.clear();
    } else if (Depth == 0) {
      IsDivided &= !Declaration.empty();
      Declaration.push_back(Token);
    }
  }

  /// Each branch starts within the same braces.
  void readCondition(StringRef Token) {
    IsDivided = true;
    if (Token == "#if")
      BranchDepths.push_back(Depth);
    else if (Token == "#else")
      Depth = BranchDepths.back();
    else
      BranchDepths.pop_back();
  }

  void readTypedef() {
    if (Declaration.size() <= 2 || Declaration[0] != "typedef")
      return;
    if (isTag(Declaration[1]) && !llvm::is_contained(Declaration, "*"))
      Records.insert(Declaration.back());
    else
      Source.define(Declaration.back(),
                    Words(Declaration.begin() + 1, Declaration.end() - 1));
  }

  static bool isTag(StringRef Token) {
    return Token == "struct" || Token == "union" || Token == "enum";
  }

  /// Takes the attributes out of a declaration, and notes the one that matters.
  static Words dropAttributes(llvm::ArrayRef<StringRef> Tokens, Kernel &K) {
    Words Kept;
    for (size_t I = 0; I < Tokens.size(); ++I) {
      if (Tokens[I] != "__attribute__" && Tokens[I] != "__attribute") {
        Kept.push_back(Tokens[I]);
        continue;
      }
      for (int Depth = 0; ++I < Tokens.size();) {
        uint32_t Block[3] = {};
        if (Tokens[I] == "reqd_work_group_size" && I + 7 < Tokens.size() &&
            !Tokens[I + 2].getAsInteger(0, Block[0]) &&
            !Tokens[I + 4].getAsInteger(0, Block[1]) &&
            !Tokens[I + 6].getAsInteger(0, Block[2]) && Tokens[I + 7] == ")")
          std::copy_n(Block, 3, K.RequiredBlock);
        Depth += (Tokens[I] == "(") - (Tokens[I] == ")");
        if (Depth <= 0)
          break;
      }
    }
    return Kept;
  }

  Parameter readParameter(llvm::ArrayRef<StringRef> Tokens) const {
    const bool IsPointer =
        llvm::is_contained(Tokens, "*") || llvm::is_contained(Tokens, "[");
    Parameter P;
    Words Type;
    bool IsUnsigned = false, IsPastStar = false;
    Tokens =
        Tokens.take_until([](StringRef T) { return T == "[" || T == ")"; });
    for (StringRef Token : Tokens.drop_back(!Tokens.empty())) {
      IsPastStar |= Token == "*" || Token == "(";
      StringRef Keyword = Token;
      Keyword.consume_front("__");
      if (IsPastStar || Keyword == "volatile" || Keyword == "private" ||
          Keyword == "signed")
        continue;
      if (Keyword == "global")
        P.Space = AddressSpace::Global;
      else if (Keyword == "constant")
        P.Space = AddressSpace::Constant;
      else if (Keyword == "local")
        P.Space = AddressSpace::Local;
      else if (Keyword == "const")
        P.IsConst = true;
      else if (Keyword == "unsigned")
        IsUnsigned = true;
      else
        Type.push_back(Token);
    }
    if (Type.size() == 2 && Type.back() == "int")
      Type.pop_back();
    P.TypeName = (IsUnsigned ? "u" : "") +
                 (Type.empty() ? "int" : llvm::join(Type, " "));
    const bool IsValue = !IsPointer && (parseBuiltinType(P.TypeName) ||
                                        Records.count(P.TypeName) ||
                                        (!Type.empty() && isTag(Type[0])));
    if (P.Space == AddressSpace::Private && !IsValue)
      P.Space = AddressSpace::Unknown;
    return P;
  }

  /// Reads what came before a `{`.
  void readDefinition() {
    Kernel K;
    const Words Tokens = dropAttributes(Declaration, K);
    if (Tokens.empty() || Tokens.back() != ")")
      return;
    Declaration.clear();
    int Nesting = 0;
    const auto Open = llvm::find_if(llvm::reverse(Tokens), [&](StringRef T) {
                        return (Nesting += (T == ")") - (T == "(")) == 0;
                      }).base();
    if (!isKernel(Tokens) || Open - Tokens.begin() < 2)
      return;
    K.Name = Open[-2].str();
    K.HasOneSignature = !IsDivided;
    llvm::ArrayRef<StringRef> List(Open, Tokens.end() - 1);
    while (List.size() > 1) {
      const auto One = List.take_until([](StringRef T) { return T == ","; });
      K.Parameters.push_back(readParameter(One));
      List = List.drop_front(std::min(One.size() + 1, List.size()));
    }

    auto [Index, IsNew] = Indices.try_emplace(K.Name, Result.Kernels.size());
    if (IsNew)
      Result.Kernels.push_back(std::move(K));
    else if (Result.Kernels[Index->second].Parameters != K.Parameters)
      Result.Kernels[Index->second].HasOneSignature = false;
  }

  Preprocessor Source;
  Program Result;
  /// The braces that are open, now and where each undecided condition began.
  size_t Depth = 0;
  llvm::SmallVector<size_t> BranchDepths;
  /// What has been read of one at the top level, and whether a condition lies
  /// within it.
  Words Declaration;
  bool IsDivided = false;
  /// The typedefs of structs, unions and enums.
  llvm::StringSet<> Records;
  llvm::StringMap<size_t> Indices;
};

} // namespace

Program readProgram(StringRef Source) { return Reader(Source).read(); }

std::optional<BuiltinType> parseBuiltinType(StringRef Name) {
  const bool IsUnsigned =
      Name.consume_front("unsigned ") || Name.consume_front("u");
  const StringRef Scalar = Name.take_while(llvm::isAlpha);
  const auto LaneBytes = llvm::StringSwitch<uint32_t>(Scalar)
                             .Case("char", 1)
                             .Case("short", 2)
                             .Case("half", 2)
                             .Case("int", 4)
                             .Case("float", 4)
                             .Case("long", 8)
                             .Case("double", 8)
                             .Default(0);
  const auto Lanes = llvm::StringSwitch<uint32_t>(Name.substr(Scalar.size()))
                         .Case("", 1)
                         .Case("2", 2)
                         .Case("3", 4)
                         .Case("4", 4)
                         .Case("8", 8)
                         .Case("16", 16)
                         .Default(0);
  const bool IsFloat =
      Scalar == "half" || Scalar == "float" || Scalar == "double";
  if (!LaneBytes || !Lanes || (IsFloat && IsUnsigned))
    return std::nullopt;
  return BuiltinType{IsFloat, !IsUnsigned, LaneBytes, Lanes};
}

/// Whether the type is a handle that no argument of ours can stand for.
static bool isOpaque(StringRef Type) {
  static const llvm::Regex Handles(
      "(^| )(image[123]d[a-z_]*_t|sampler_t|queue_t|pipe)( |$)");
  return Handles.match(Type);
}

SE_Parameter describeParameter(const Parameter &P, KernelTable &Table) {
  if (isOpaque(P.TypeName))
    return Table.makeParameter(0, 0, P.TypeName);
  if (P.Space == AddressSpace::Unknown)
    return Table.makeParameter(getUntypedKinds(0) | SE_KIND_GLOBAL_MEMORY |
                                   SE_KIND_SHARED_MEMORY,
                               0, P.TypeName);
  if (P.Space == AddressSpace::Local)
    return Table.makeParameter(SE_KIND_SHARED_MEMORY, 0,
                               "local " + P.TypeName + "*");
  if (P.Space != AddressSpace::Private)
    return Table.makeParameter(SE_KIND_GLOBAL_MEMORY, sizeof(void *),
                               "global " + P.TypeName + "*");
  const std::optional<BuiltinType> Type = parseBuiltinType(P.TypeName);
  if (!Type)
    return Table.makeParameter(getUntypedKinds(0), 0, P.TypeName);
  const uint32_t Scalar = Type->IsFloat ? SE_KIND_FLOAT : SE_KIND_INTEGER;
  return Table.makeParameter(SE_KIND_BYTES | (Type->Lanes == 1 ? Scalar : 0),
                             Type->LaneBytes * Type->Lanes, P.TypeName);
}

} // namespace streamexecutor::openclc
