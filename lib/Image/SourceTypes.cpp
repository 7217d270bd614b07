//===- SourceTypes.cpp - The types that a kernel's source states ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SourceTypes.h"
#include "Support/Words.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"

#include <cstdlib>
#include <memory>

using llvm::StringRef;

namespace streamexecutor {

/// Reads the names that both languages build alike, such as `ushort4`.
static std::optional<NumberType> findShortName(StringRef Name,
                                               uint32_t MaxLanes) {
  NumberType Type;
  Type.IsSigned = !Name.consume_front("unsigned ") && !Name.consume_front("u");
  const StringRef Scalar = Name.take_while(llvm::isAlpha);
  Type.Lane = llvm::StringSwitch<SE_ElementType>(Scalar)
                  .Case("char", {SE_ELEMENT_INTEGER, 1})
                  .Case("short", {SE_ELEMENT_INTEGER, 2})
                  .Case("int", {SE_ELEMENT_INTEGER, 4})
                  .Case("long", {SE_ELEMENT_INTEGER, 8})
                  .Case("longlong", {SE_ELEMENT_INTEGER, 8})
                  .Case("half", {SE_ELEMENT_FLOAT, 2})
                  .Case("float", {SE_ELEMENT_FLOAT, 4})
                  .Case("double", {SE_ELEMENT_FLOAT, 8})
                  .Default({});
  const StringRef Lanes = Name.drop_front(Scalar.size());
  if (!Type.Lane.Kind ||
      (Type.Lane.Kind == SE_ELEMENT_FLOAT && !Type.IsSigned) ||
      (!Lanes.empty() && Lanes.getAsInteger(10, Type.Lanes)) ||
      !llvm::is_contained(llvm::ArrayRef<uint32_t>{1, 2, 3, 4, 8, 16},
                          Type.Lanes) ||
      Type.Lanes > MaxLanes)
    return std::nullopt;
  return Type;
}

std::optional<NumberType> findOpenCLNumber(StringRef Name) {
  Name.consume_front("signed ");
  if (Name.contains("longlong") || Name.take_back() == "1")
    return std::nullopt;
  std::optional<NumberType> Type = findShortName(Name, 16);
  if (Type)
    Type->Lanes += Type->Lanes == 3;
  return Type;
}

std::optional<NumberType> findCUDANumber(StringRef Name) {
  static const auto *Synonyms = new llvm::StringMap<StringRef>{
      {"bool", "uchar"},     {"unsigned", "uint"},
      {"long long", "long"}, {"unsigned long long", "ulong"},
      {"size_t", "ulong"},   {"ptrdiff_t", "long"},
      {"int8_t", "char"},    {"uint8_t", "uchar"},
      {"int16_t", "short"},  {"uint16_t", "ushort"},
      {"int32_t", "int"},    {"uint32_t", "uint"},
      {"int64_t", "long"},   {"uint64_t", "ulong"},
      {"__half", "half"},    {"__half2", "half2"}};
  if (Name == "__nv_bfloat16" || Name == "__nv_bfloat162")
    return NumberType{{SE_ELEMENT_BFLOAT, 2}, Name.back() == '2' ? 2U : 1U};
  for (const StringRef Prefix : {"std::", "signed "})
    Name.consume_front(Prefix);
  for (const StringRef Alignment : {"_16a", "_32a"})
    Name.consume_back(Alignment);
  if (Name == "half1" || Name == "half3" || Name == "half4")
    return std::nullopt;
  const StringRef Synonym = Synonyms->lookup(Name);
  return findShortName(Synonym.empty() ? Name : Synonym, 4);
}

SE_ElementType ParameterSpelling::getElements() const {
  const std::optional<NumberType> Number = findCUDANumber(Name);
  return IsPointer && Number ? Number->Lane : SE_ElementType{};
}

/// Takes the qualifiers off the end of \p Type, and says whether one was const.
static bool takeQualifiers(StringRef &Type) {
  for (bool IsConst = false;;) {
    Type = Type.rtrim();
    const StringRef Word = Type.substr(Type.find_last_of(" *>") + 1);
    if (!isOneOf(Word, {"const", "volatile", "restrict", "__restrict",
                        "__restrict__"}))
      return IsConst;
    IsConst |= Word == "const";
    Type = Type.drop_back(Word.size());
  }
}

static ParameterSpelling readParameter(StringRef Type) {
  ParameterSpelling Result;
  takeQualifiers(Type);
  Result.IsPointer = Type.consume_back("*");
  bool IsConst = takeQualifiers(Type);
  // In a pointer to pointers, a first qualifier is that of the innermost type.
  for (Type = Type.ltrim(); Type.take_back() != "*"; Type = Type.ltrim()) {
    if (Type.consume_front("const "))
      IsConst = true;
    else if (!Type.consume_front("volatile "))
      break;
  }
  Result.IsConst = Result.IsPointer && IsConst;
  llvm::SmallVector<StringRef> Words;
  llvm::SplitString(Type, Words);
  Result.Name = llvm::join(Words, " ");
  return Result;
}

std::vector<ParameterSpelling> readParameterList(StringRef List) {
  std::vector<ParameterSpelling> Parameters;
  if (List.trim().empty())
    return Parameters;
  int Depth = 0;
  for (size_t Start = 0, I = 0; I <= List.size(); ++I)
    if (I == List.size() || (List[I] == ',' && !Depth))
      Parameters.push_back(
          readParameter(List.slice(std::exchange(Start, I + 1), I)));
    else
      Depth += StringRef("<([{").contains(List[I]) -
               StringRef(">)]}").contains(List[I]);
  return Parameters;
}

StringRef dropStaticPrefix(StringRef Symbol) {
  StringRef Rest = Symbol;
  size_t Length = 0;
  if (!Rest.consume_front("__nv_static_") || Rest.consumeInteger(10, Length) ||
      Length >= Rest.size())
    return Symbol;
  Rest = Rest.substr(Length + 1);
  return Rest.consume_front("_") ? Rest : Symbol;
}

std::optional<std::vector<ParameterSpelling>>
readMangledParameters(const std::string &Symbol) {
  const StringRef Mangled = dropStaticPrefix(Symbol);
  llvm::ItaniumPartialDemangler Demangler;
  if (Mangled.take_front(2) != "_Z" ||
      Demangler.partialDemangle(Mangled.data()) || !Demangler.isFunction())
    return std::nullopt;
  const std::unique_ptr<char, void (*)(void *)> List(
      Demangler.getFunctionParameters(nullptr, nullptr), std::free);
  return readParameterList(StringRef(List.get()).drop_front().drop_back());
}

bool canBeViewOf(SE_ElementType Given, SE_ElementType Stated) {
  if (!Given.Kind || !Stated.Kind || Given.Bytes <= 1 || Stated.Bytes <= 1)
    return true;
  auto EitherIs = [&](uint32_t Kind) {
    return Given.Kind == Kind || Stated.Kind == Kind;
  };
  if (EitherIs(SE_ELEMENT_STRUCT))
    return Given.Bytes % Stated.Bytes == 0 || Stated.Bytes % Given.Bytes == 0;
  return Given.Bytes == Stated.Bytes &&
         (Given.Kind == Stated.Kind ||
          (Given.Bytes == 2 && EitherIs(SE_ELEMENT_INTEGER)));
}

bool isValid(SE_ElementType Type) {
  return Type.Kind == SE_ELEMENT_UNKNOWN || Type.Kind == SE_ELEMENT_STRUCT ||
         (Type.Kind < SE_ELEMENT_STRUCT && Type.Bytes);
}

std::string describeElements(SE_ElementType Type) {
  const std::string Bits = std::to_string(uint64_t(Type.Bytes) * 8);
  switch (Type.Kind) {
  case SE_ELEMENT_INTEGER:
    return "int" + Bits;
  case SE_ELEMENT_FLOAT:
    return "float" + Bits;
  case SE_ELEMENT_BFLOAT:
    return "bfloat" + Bits;
  case SE_ELEMENT_STRUCT:
    return std::to_string(Type.Bytes) + "-byte structs";
  default:
    return "anything";
  }
}

} // namespace streamexecutor
