//===- Signatures.cpp - The kernels in OpenCL C text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Signatures.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace streamexecutor::openclc {
namespace {

using Words = llvm::SmallVector<StringRef, 8>;

bool isNameCharacter(char C) { return llvm::isAlnum(C) || C == '_'; }

/// Takes the next token from \p Text. The end of a line is a token.
StringRef takeToken(StringRef &Text) {
  for (;;) {
    Text = Text.ltrim(" \t\r\f\v");
    if (Text.consume_front("//"))
      Text = Text.substr(Text.find('\n'));
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else if (!Text.consume_front("\\\n") && !Text.consume_front("\\\r\n"))
      break;
  }
  size_t Length = std::max<size_t>(Text.take_while(isNameCharacter).size(), 1);
  if (Text.take_front() == "\"" || Text.take_front() == "'")
    for (bool IsOpen = true; IsOpen && Length < Text.size(); ++Length) {
      IsOpen = Text[Length] != Text[0] && Text[Length] != '\n';
      Length += Text[Length] == '\\';
    }
  const StringRef Token = Text.take_front(Length);
  Text = Text.substr(Length);
  return Token;
}

class Reader {
public:
  Program read(StringRef Text) {
    Words Declaration;
    for (size_t Depth = 0; !Text.empty();) {
      const StringRef Token = takeToken(Text);
      if (Token == "#") {
        readDirective(Text);
      } else if (Token == "{") {
        if (Depth++ == 0)
          readDefinition(Declaration);
      } else if (Token == "}") {
        Depth -= Depth != 0;
      } else if (Depth == 0 && Token == ";") {
        readTypedef(std::exchange(Declaration, {}));
      } else if (Depth == 0 && !Token.trim().empty()) {
        expand(Token, Declaration);
      }
    }
    return std::move(Result);
  }

private:
  /// A name that is defined twice, as by #if and #else, stands for itself.
  void define(StringRef Name, Words Meaning) {
    constexpr size_t LongestType = 16;
    auto [Entry, IsNew] = Aliases.try_emplace(Name, Meaning);
    if (Meaning.size() > LongestType || (!IsNew && Entry->second != Meaning))
      Entry->second = {Name};
  }

  void expand(StringRef Token, Words &Into) const {
    if (auto Found = Aliases.find(Token); Found != Aliases.end())
      Into.append(Found->second);
    else
      Into.push_back(Token);
  }

  void readDirective(StringRef &Text) {
    const StringRef Directive = takeToken(Text);
    const StringRef Name = Directive == "define" ? takeToken(Text) : "";
    const bool HasParameters = Text.take_front() == "(";
    Words Rest;
    for (StringRef Token = Directive; Token != "\n" && !Text.empty();)
      if (Token = takeToken(Text); !Token.trim().empty())
        expand(Token, Rest);
    Result.MayHaveMore |= Directive == "include" || isKernel(Rest);
    // A source that gives `kernel` a meaning does so for another language.
    if (!Name.empty() && !HasParameters && !isKernel(Words{Name}))
      define(Name, std::move(Rest));
  }

  void readTypedef(llvm::ArrayRef<StringRef> Declaration) {
    if (Declaration.size() <= 2 || Declaration[0] != "typedef")
      return;
    if (isTag(Declaration[1]) && !llvm::is_contained(Declaration, "*"))
      Records.insert(Declaration.back());
    else
      define(Declaration.back(),
             Words(Declaration.begin() + 1, Declaration.end() - 1));
  }

  static bool isTag(StringRef Token) {
    return Token == "struct" || Token == "union" || Token == "enum";
  }

  static bool isKernel(llvm::ArrayRef<StringRef> Tokens) {
    return llvm::is_contained(Tokens, "kernel") ||
           llvm::is_contained(Tokens, "__kernel");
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
    Tokens = Tokens.take_until([](StringRef T) { return T == "["; });
    for (StringRef Token : Tokens.drop_back(!Tokens.empty())) {
      IsPastStar |= Token == "*";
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

  /// \p Declaration is what came before a `{`.
  void readDefinition(Words &Declaration) {
    Kernel K;
    const Words Tokens = dropAttributes(Declaration, K);
    if (Tokens.empty() || Tokens.back() != ")")
      return;
    Declaration.clear();
    const auto Open = llvm::find(llvm::reverse(Tokens), "(").base();
    if (!isKernel(Tokens) || Open - Tokens.begin() < 2)
      return;
    K.Name = Open[-2].str();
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

  Program Result;
  llvm::StringMap<Words> Aliases;
  /// The typedefs of structs, unions and enums.
  llvm::StringSet<> Records;
  llvm::StringMap<size_t> Indices;
};

} // namespace

Program readProgram(StringRef Source) { return Reader().read(Source); }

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

SE_Parameter describeParameter(const Parameter &P, KernelTable &Table) {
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
