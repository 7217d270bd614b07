//===- Expression.cpp - Arithmetic on x and y -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Expression.h"

#include <charconv>

namespace {

struct Parser {
  static constexpr unsigned MaxDepth = 256;

  bool consume(const char *Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  bool emit(Step::KindTy Kind, float Value = 0) {
    Steps.push_back({Kind, Value});
    return true;
  }

  bool parseFactor(unsigned Depth) {
    if (Depth > MaxDepth)
      return false;
    if (consume("x"))
      return emit(Step::X);
    if (consume("y"))
      return emit(Step::Y);
    if (consume("-"))
      return parseFactor(Depth + 1) && emit(Step::Negate);
    if (consume("("))
      return parseSum(Depth + 1) && consume(")");
    float Value = 0;
    const auto [End, Failure] =
        std::from_chars(Rest.begin(), Rest.end(), Value);
    Rest = Rest.drop_front(End - Rest.begin());
    return Failure == std::errc() && emit(Step::Constant, Value);
  }

  bool parseProduct(unsigned Depth) {
    bool IsValid = parseFactor(Depth);
    for (bool Multiplies = false;
         IsValid && ((Multiplies = consume("*")) || consume("/"));)
      IsValid = parseFactor(Depth) &&
                emit(Multiplies ? Step::Multiply : Step::Divide);
    return IsValid;
  }

  bool parseSum(unsigned Depth) {
    bool IsValid = parseProduct(Depth);
    for (bool Adds = false; IsValid && ((Adds = consume("+")) || consume("-"));)
      IsValid = parseProduct(Depth) && emit(Adds ? Step::Add : Step::Subtract);
    return IsValid;
  }

  llvm::StringRef Rest;
  std::vector<Step> Steps;
};

} // namespace

llvm::Expected<std::vector<Step>> parseExpression(llvm::StringRef Text) {
  Parser P{Text, {}};
  if (P.parseSum(0) && P.Rest.trim().empty())
    return std::move(P.Steps);
  return streamexecutor::make_error(
      "cannot read the expression at column " +
      llvm::Twine(Text.size() - P.Rest.size() + 1) +
      "; it may have numbers, x, y, + - * / and up to 256 levels of "
      "parentheses");
}
