//===- Argument.cpp - A kernel's argument on the command line -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Argument.h"
#include "Support/Errors.h"

#include <charconv>
#include <cstring>

using llvm::StringRef;

namespace streamexecutor::run {

template <typename T> static bool parseNumber(StringRef Text, T &Value) {
  Text = Text.trim();
  if (Text.take_front(2) != "+-")
    Text.consume_front("+");
  if constexpr (std::is_integral_v<T>)
    if (Text.consume_front_insensitive("0x"))
      return !Text.getAsInteger(16, Value);
  const auto [End, Failure] = std::from_chars(Text.begin(), Text.end(), Value);
  return Failure == std::errc() && End == Text.end();
}

template <typename T> static T read(const char *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof(T));
  return Value;
}

template <typename T>
static constexpr ElementType describeType(const char *Name) {
  return {Name,
          sizeof(T),
          detail::getElementType<T>(),
          [](StringRef Text, std::string &Bytes) {
            T Value = 0;
            const bool IsNumber = parseNumber(Text, Value);
            Bytes.append(reinterpret_cast<const char *>(&Value), sizeof(T));
            return IsNumber;
          },
          [](const char *Value) {
            char Text[32];
            return std::string(
                Text, std::to_chars(Text, std::end(Text), read<T>(Value)).ptr);
          },
          [](const char *Value, KernelArgumentList &Arguments) {
            Arguments.add(read<T>(Value));
          }};
}

static Expected<const ElementType *> findType(StringRef Name) {
  static constexpr ElementType Types[] = {
      describeType<int8_t>("i8"),    describeType<int16_t>("i16"),
      describeType<int32_t>("i32"),  describeType<int64_t>("i64"),
      describeType<uint8_t>("u8"),   describeType<uint16_t>("u16"),
      describeType<uint32_t>("u32"), describeType<uint64_t>("u64"),
      describeType<float>("f32"),    describeType<double>("f64")};
  for (const ElementType &Type : Types)
    if (Name == Type.Name)
      return &Type;
  return invalidArgument(
      "'{0}' is not a type; the types are i8 to i64, u8 to u64, f32 and f64",
      Name);
}

static Expected<size_t> parseSize(StringRef Text, size_t Unit) {
  size_t Count = 0;
  if (!parseNumber(Text, Count) || Count > SIZE_MAX / Unit)
    return invalidArgument("'{0}' is not a count from 0 to {1}", Text,
                           SIZE_MAX / Unit);
  return Count * Unit;
}

Expected<Argument> parseArgument(StringRef Text) {
  Argument Result;
  Result.Kind = Text.consume_front("buf:")      ? Argument::Buffer
                : Text.consume_front("zeros:")  ? Argument::Zeros
                : Text.consume_front("file:")   ? Argument::File
                : Text.consume_front("shared:") ? Argument::Shared
                                                : Argument::Value;
  if (Result.Kind != Argument::Shared) {
    if (!Text.contains(':'))
      return invalidArgument(
          "expected TYPE:VALUE, buf:TYPE:VALUE,..., zeros:TYPE:COUNT, "
          "file:TYPE:PATH or shared:BYTES");
    if (Error E = findType(Text.split(':').first).moveInto(Result.Type))
      return E;
    Text = Text.split(':').second;
  }

  if (Result.Kind == Argument::File) {
    Result.Data = Text.str();
  } else if (Result.Kind == Argument::Zeros ||
             Result.Kind == Argument::Shared) {
    if (Error E = parseSize(Text, Result.Type ? Result.Type->Bytes : 1)
                      .moveInto(Result.Bytes))
      return E;
  } else {
    llvm::SmallVector<StringRef> Values;
    if (Result.Kind == Argument::Value)
      Values.push_back(Text);
    else if (!Text.empty())
      Text.split(Values, ',');
    for (const StringRef Value : Values)
      if (!Result.Type->Parse(Value, Result.Data))
        return invalidArgument("'{0}' is not a number that {1} can hold", Value,
                               Result.Type->Name);
  }
  return Result;
}

Expected<GridDimensions> parseDimensions(StringRef Text) {
  llvm::SmallVector<StringRef, 4> Parts;
  Text.split(Parts, ',', 3);
  uint32_t Extents[3] = {1, 1, 1};
  for (size_t I = 0; I < Parts.size(); ++I)
    if (I == 3 || !parseNumber(Parts[I], Extents[I]))
      return invalidArgument(
          "'{0}' is not one to three counts of 32 bits, as in 64 or 8,8", Text);
  return GridDimensions(Extents[0], Extents[1], Extents[2]);
}

std::string formatElements(const ElementType &Type, StringRef Bytes) {
  constexpr size_t AtEachEnd = 8;
  const size_t Count = Bytes.size() / Type.Bytes;
  std::string Text;
  for (size_t I = 0; I < Count; ++I) {
    if (I == AtEachEnd && Count > 4 * AtEachEnd) {
      Text += " ...";
      I = Count - AtEachEnd;
    }
    Text += ' ' + Type.Format(Bytes.data() + I * Type.Bytes);
  }
  return Text;
}

} // namespace streamexecutor::run
