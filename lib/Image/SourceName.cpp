//===- SourceName.cpp - A C++ name, however it is spelled -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SourceName.h"
#include "Support/Words.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/StringMap.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace streamexecutor {
namespace {

using TokenList = std::vector<std::string>;

bool isName(StringRef Token) {
  return !Token.empty() && isNameCharacter(Token[0]) &&
         !llvm::isDigit(Token[0]);
}
bool opens(StringRef Token) { return isOneOf(Token, {"<", "(", "[", "{"}); }
bool closes(StringRef Token) { return isOneOf(Token, {">", ")", "]", "}"}); }

/// An integer is given in decimal, with no suffix.
std::string normalizeLiteral(StringRef Word) {
  uint64_t Value = Word == "true";
  if (Word.size() == 3 && Word[0] == '\'')
    Value = static_cast<unsigned char>(Word[1]);
  else if (Word != "true" && Word != "false" &&
           Word.rtrim("uUlL").getAsInteger(0, Value))
    return Word.str();
  return std::to_string(Value);
}

TokenList splitIntoTokens(StringRef Text) {
  TokenList Tokens;
  while (!(Text = Text.ltrim()).empty()) {
    if (Text.consume_front("(anonymous namespace)::"))
      continue;
    // nvcc makes up this scope for what has internal linkage.
    if (Text.consume_front("_INTERNAL_")) {
      Text = Text.drop_while(isNameCharacter);
      Text.consume_front("::");
      continue;
    }
    if (Text.consume_front("[abi:")) {
      Text = Text.split(']').second;
      continue;
    }
    const size_t Length =
        Text.take_front(2) == "::" ? 2
        : Text[0] == '\'' && Text.substr(2, 1) == "'"
            ? 3
            : std::max<size_t>(Text.take_while(isNameCharacter).size(), 1);
    Tokens.push_back(normalizeLiteral(Text.take_front(Length)));
    Text = Text.drop_front(Length);
  }
  return Tokens;
}

/// The typedefs of the C library and of CUDA, which no symbol has.
StringRef findAlias(StringRef Name) {
  static const auto *Aliases =
      new llvm::StringMap<StringRef>{{"int8_t", "signed char"},
                                     {"uint8_t", "unsigned char"},
                                     {"int16_t", "short"},
                                     {"uint16_t", "unsigned short"},
                                     {"int32_t", "int"},
                                     {"uint32_t", "unsigned"},
                                     {"int64_t", "long"},
                                     {"uint64_t", "unsigned long"},
                                     {"ptrdiff_t", "long"},
                                     {"size_t", "unsigned long"},
                                     {"intptr_t", "long"},
                                     {"uintptr_t", "unsigned long"},
                                     {"half", "__half"},
                                     {"half2", "__half2"},
                                     {"nv_bfloat16", "__nv_bfloat16"},
                                     {"nv_bfloat162", "__nv_bfloat162"},
                                     {"CUtensorMap", "CUtensorMap_st"}};
  return Aliases->lookup(Name);
}

/// Puts tokens into the normal form. A type's keywords may come in any order,
/// so they are gathered until the type ends, and then given as one token for
/// the integer type and one for each qualifier.
class Normalizer {
public:
  TokenList run(const TokenList &Tokens) {
    for (const std::string &Token : Tokens) {
      const StringRef Alias = findAlias(Token);
      if (Alias.empty()) {
        add(Token);
        continue;
      }
      while (Result.size() >= 2 && Result.back() == "::" &&
             isOneOf(Result.end()[-2], {"std", "cuda"}))
        Result.resize(Result.size() - 2);
      for (const StringRef Word : llvm::split(Alias, ' '))
        add(Word);
    }
    endType();
    return std::move(Result);
  }

private:
  /// What has been read within one pair of brackets.
  struct Level {
    size_t Start = 0;
    llvm::SmallVector<StringRef, 4> Keywords = {};
  };

  void add(StringRef Token) {
    if (isOneOf(Token, {"struct", "class", "union", "enum", "typename",
                        "restrict", "__restrict", "__restrict__"}))
      return;
    if (isOneOf(Token, {"const", "volatile", "signed", "unsigned", "char",
                        "short", "int", "long"}))
      return Levels.back().Keywords.push_back(Token);
    if (!isName(Token) && Token != "::" && Token != "<")
      endType();
    if ((Token == "-" || llvm::isDigit(Token[0])) && !Result.empty() &&
        Result.back() == ")")
      turnCastIntoScope();
    if (Token == ")" && Result.size() == Levels.back().Start + 2 &&
        Result.back() == "void")
      Result.pop_back();
    if (opens(Token))
      Levels.push_back({Result.size()});
    else if (closes(Token) && Levels.size() > 1)
      LastOpened = Levels.pop_back_val().Start;
    Result.push_back(Token.str());
  }

  /// A demangler prints an enumerator or a char as a cast of a number. The enum
  /// is kept as the number's scope, which may be left out but not mistaken.
  void turnCastIntoScope() {
    if (LastOpened + 2 >= Result.size())
      return;
    const StringRef Type = Result.end()[-2];
    if (isOneOf(Type.substr(Type.rfind(' ') + 1),
                {"bool", "char", "short", "int", "long"}))
      return Result.resize(LastOpened);
    Result.erase(Result.begin() + LastOpened);
    Result.back() = "::";
  }

  void endType() {
    const auto Keywords = std::exchange(Levels.back().Keywords, {});
    auto Count = [&](StringRef Word) { return llvm::count(Keywords, Word); };
    if (size_t(Count("const") + Count("volatile")) != Keywords.size())
      Result.push_back(std::string(Count("unsigned") ? "unsigned "
                                   : Count("signed") && Count("char")
                                       ? "signed "
                                       : "") +
                       (Count("char")       ? "char"
                        : Count("short")    ? "short"
                        : Count("long") > 1 ? "long long"
                        : Count("long")     ? "long"
                                            : "int"));
    for (const char *Qualifier : {"const", "volatile"})
      if (Count(Qualifier))
        Result.emplace_back(Qualifier);
  }

  TokenList Result;
  llvm::SmallVector<Level, 4> Levels = {Level()};
  /// Where the brackets that were closed last began.
  size_t LastOpened = 0;
};

/// Takes off the brackets that \p Tokens end with, and returns them with their
/// contents.
ArrayRef<std::string> takeLastBrackets(ArrayRef<std::string> &Tokens,
                                       StringRef Closing) {
  if (Tokens.empty() || Tokens.back() != Closing)
    return {};
  size_t Start = Tokens.size();
  for (int Depth = 0; Start && (Depth || Start == Tokens.size());) {
    const StringRef Token = Tokens[--Start];
    Depth += closes(Token) - opens(Token);
  }
  return std::exchange(Tokens, Tokens.take_front(Start)).drop_front(Start);
}

bool isScope(ArrayRef<std::string> Tokens, size_t I) {
  return isName(Tokens[I]) && I + 1 < Tokens.size() && Tokens[I + 1] == "::";
}

llvm::hash_code hashWithoutScopes(llvm::hash_code Hash,
                                  ArrayRef<std::string> Tokens) {
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (Tokens[I] != "::" && !isScope(Tokens, I))
      Hash = llvm::hash_combine(Hash, Tokens[I]);
  return llvm::hash_combine(Hash, ',');
}

/// Whether leaving out some scopes of \p Long gives \p Short. A name that
/// begins with `::` keeps its first.
bool omitsOnlyScopes(ArrayRef<std::string> Long, ArrayRef<std::string> Short) {
  for (bool IsInName = false;;) {
    const bool IsRooted = !IsInName && !Short.empty() && Short[0] == "::";
    for (ArrayRef<std::string> *Rest : {&Long, &Short})
      *Rest = Rest->drop_while([](StringRef Token) { return Token == "::"; });
    if (Long.empty() || Short.empty())
      return Long.empty() && Short.empty();
    if (Long[0] == Short[0] && isScope(Long, 0) == isScope(Short, 0)) {
      IsInName = isScope(Short, 0);
      Short = Short.drop_front();
    } else if (IsRooted || !isScope(Long, 0)) {
      return false;
    }
    Long = Long.drop_front();
  }
}

/// A demangler prints the address of a function as `&(f(int))`, for `f`.
ArrayRef<std::string> dropAddressOf(ArrayRef<std::string> Argument) {
  if (Argument.size() < 2 || Argument[0] != "&")
    return Argument;
  Argument = Argument.drop_front();
  if (Argument.size() > 2 && Argument[0] == "(")
    Argument = Argument.drop_front().drop_back();
  (void)takeLastBrackets(Argument, ")");
  return Argument;
}

} // namespace

SourceName::SourceName(StringRef Text) {
  const TokenList Normal = Normalizer().run(splitIntoTokens(Text));
  ArrayRef<std::string> Rest = Normal;
  if (Rest.size() > 1 && isOneOf(Rest[0], {"&", "void"}))
    Rest = Rest.drop_front();
  Parameters = takeLastBrackets(Rest, ")");
  const ArrayRef<std::string> List = takeLastBrackets(Rest, ">");
  Base = Rest;
  IsTemplate = !List.empty();
  int Depth = 0;
  for (size_t I = 1; I + 1 < List.size(); ++I) {
    const bool IsComma = !Depth && List[I] == ",";
    if (IsComma || Arguments.empty())
      Arguments.emplace_back();
    if (!IsComma)
      Arguments.back().push_back(List[I]);
    Depth += opens(List[I]) - closes(List[I]);
  }
  for (Tokens &Argument : Arguments)
    Argument = dropAddressOf(Argument).vec();
}

std::string SourceName::getKeyWithoutParameters() const {
  const bool IsRooted = !Base.empty() && Base[0] == "::";
  std::string Key = llvm::join(llvm::drop_begin(Base, IsRooted), " ") +
                    (IsTemplate ? " <" : "");
  for (const Tokens &Argument : Arguments)
    Key += llvm::join(Argument, " ") + ',';
  return Key;
}

std::string SourceName::getKey() const {
  return getKeyWithoutParameters() + llvm::join(Parameters, " ");
}

SourceName::Fit SourceName::getFitOf(const SourceName &Short) const {
  if (!omitsOnlyScopes(Base, Short.Base) || Short.IsTemplate > IsTemplate ||
      Short.Arguments.size() > Arguments.size() ||
      (!Short.Parameters.empty() &&
       !omitsOnlyScopes(Parameters, Short.Parameters)))
    return Fit::None;
  for (const auto &[Ours, Theirs] : llvm::zip(Arguments, Short.Arguments))
    if (!omitsOnlyScopes(Ours, Theirs))
      return Fit::None;
  if (IsTemplate != Short.IsTemplate)
    return Fit::NoArguments;
  return Arguments.size() == Short.Arguments.size() ? Fit::Whole
                                                    : Fit::SomeArguments;
}

std::vector<size_t> SourceName::listMarks() const {
  const llvm::hash_code Own = hashWithoutScopes(0, Base);
  std::vector<size_t> Marks = {Own};
  for (const Tokens &Argument : Arguments)
    Marks.push_back(hashWithoutScopes(Marks.back(), Argument));
  auto AddNames = [&](const Tokens &Part) {
    for (const std::string &Token : Part)
      if (isName(Token))
        Marks.push_back(llvm::hash_combine(Own, Token));
  };
  AddNames(Base);
  llvm::for_each(Arguments, AddNames);
  AddNames(Parameters);
  return Marks;
}

} // namespace streamexecutor
