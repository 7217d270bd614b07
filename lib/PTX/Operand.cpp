//===- Operand.cpp - Operands and constant expressions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Body.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/bit.h"

using llvm::StringRef;

namespace streamexecutor::ptx {
namespace {

/// C's order. Zero for what is not a binary operator.
int getPrecedence(StringRef Operator) {
  static constexpr std::pair<llvm::StringLiteral, int> Table[] = {
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9},  {"<<", 8},
      {">>", 8}, {"<", 7},  {">", 7},  {"<=", 7}, {">=", 7}, {"==", 6},
      {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};
  for (const auto &[Text, Precedence] : Table)
    if (Text == Operator)
      return Precedence;
  return 0;
}

template <typename T>
std::optional<bool> compare(StringRef Operator, T A, T B) {
  return llvm::StringSwitch<std::optional<bool>>(Operator)
      .Case("<", A < B)
      .Case(">", A > B)
      .Case("<=", A <= B)
      .Case(">=", A >= B)
      .Case("==", A == B)
      .Case("!=", A != B)
      .Default(std::nullopt);
}

bool isTest(StringRef Operator) {
  return Operator == "&&" || Operator == "||" ||
         compare(Operator, 0, 0).has_value();
}

std::optional<uint64_t> foldIntegers(StringRef Operator, uint64_t A, uint64_t B,
                                     bool IsUnsigned) {
  const auto SA = static_cast<int64_t>(A), SB = static_cast<int64_t>(B);
  if (auto Truth =
          IsUnsigned ? compare(Operator, A, B) : compare(Operator, SA, SB))
    return *Truth;
  if (Operator == "/" || Operator == "%") {
    if (B == 0)
      return std::nullopt;
    if (Operator == "%")
      return A % B;
    return IsUnsigned ? A / B : SB == -1 ? 0 - A : SA / SB;
  }
  return llvm::StringSwitch<uint64_t>(Operator)
      .Case("*", A * B)
      .Case("+", A + B)
      .Case("-", A - B)
      .Case("<<", A << (B & 63))
      .Case(">>", IsUnsigned ? A >> (B & 63) : SA >> (B & 63))
      .Case("&", A & B)
      .Case("^", A ^ B)
      .Case("|", A | B)
      .Case("&&", A && B)
      .Default(A || B);
}

class OperandParser {
public:
  explicit OperandParser(Lexer &Tokens) : Tokens(Tokens) {}

  Operand parse() {
    if (isBareName()) {
      Operand O;
      O.Kind = Operand::Name;
      O.Text = Tokens.take();
      return O;
    }
    if (!Tokens.is("[") && !Tokens.is("{"))
      return parseConditional();
    const Nested Guard(*this);
    const StringRef Open = Tokens.take();
    return Open == "[" ? parseList(Operand::Address, Open, "]")
                       : parseList(Operand::Vector, Open, "}");
  }

private:
  struct Nested {
    explicit Nested(OperandParser &P) : P(P) {
      if (++P.Depth > MaxNesting)
        P.Tokens.fail(P.Tokens.getPosition(),
                      "an operand nests deeper than the limit of " +
                          Twine(MaxNesting));
    }
    ~Nested() { --P.Depth; }
    OperandParser &P;
  };

  /// Most operands are, and need not go through the grammar of expressions.
  bool isBareName() const {
    if (!Tokens.is(Token::Identifier) || Tokens.is("WARP_SZ"))
      return false;
    const char Next =
        Tokens.peekCharacters(Tokens.peek().Text.size() + 1).back();
    return Next == ',' || Next == ';' || Next == '}' || Next == ']';
  }

  Operand parseList(Operand::KindTy Kind, StringRef Open, StringRef Close) {
    Operand List;
    List.Kind = Kind;
    List.Text = Open;
    if (Kind == Operand::Address || !Tokens.is(Close)) {
      List.Parts.reserve(Kind == Operand::Vector ? 4 : 1);
      do
        List.Parts.push_back(parse());
      while (Tokens.consume(","));
    }
    Tokens.expect(Close);
    if (Kind == Operand::Address)
      Tokens.consume(".unified");
    return List;
  }

  Operand parseConditional() {
    const Nested Guard(*this);
    Operand Condition = parseBinary(1);
    if (!Tokens.is("?"))
      return Condition;
    if (Condition.Kind != Operand::Integer)
      Tokens.fail(Tokens.getPosition(), "expected an integer before '?'");
    Tokens.take();
    Operand IfTrue = parseConditional();
    Tokens.expect(":");
    Operand IfFalse = parseConditional();
    return Condition.Bits ? IfTrue : IfFalse;
  }

  /// The lexer gives an operator of two characters as two tokens.
  StringRef peekOperator() const {
    if (!Tokens.is(Token::Punctuation))
      return {};
    const StringRef Both = Tokens.peekCharacters(2);
    return getPrecedence(Both) ? Both : Both.take_front();
  }

  Operand parseBinary(int Lowest) {
    Operand Left = parseUnary();
    for (StringRef Operator;
         getPrecedence(Operator = peekOperator()) >= Lowest;) {
      if (!applyNext(Operator, Left))
        Tokens.fail(Operator.data(), "expected constants that '" + Operator +
                                         "' can be applied to");
    }
    return Left;
  }

  /// Takes \p Operator and its right side.
  bool applyNext(StringRef Operator, Operand &Left) {
    // All that follows a name is its offset, so `a+1<<2` is four bytes on.
    if ((Left.Kind == Operand::Name || Left.Kind == Operand::Applied) &&
        (Operator == "+" || Operator == "-")) {
      const Operand Offset = parseConditional();
      Left.Bits += Offset.Bits;
      return Offset.Kind == Operand::Integer;
    }
    for (size_t I = 0; I < Operator.size(); ++I)
      Tokens.take();
    return apply(Operator, Left, parseBinary(getPrecedence(Operator) + 1));
  }

  static bool apply(StringRef Operator, Operand &Left, Operand Right) {
    if (Operator == "|" && Right.Kind == Operand::Name &&
        Left.Kind != Operand::Pair) {
      Operand Pair;
      Pair.Kind = Operand::Pair;
      Pair.Text = Left.Text;
      Pair.Parts = {std::move(Left), std::move(Right)};
      Left = std::move(Pair);
      return true;
    }
    if (Left.Kind == Operand::Double && Right.Kind == Operand::Double)
      return applyToDoubles(Operator, Left, llvm::bit_cast<double>(Right.Bits));
    if (Left.Kind != Operand::Integer || Right.Kind != Operand::Integer)
      return false;
    Left.IsUnsigned |= Right.IsUnsigned && getPrecedence(Operator) != 8;
    const auto Result =
        foldIntegers(Operator, Left.Bits, Right.Bits, Left.IsUnsigned);
    Left.Bits = Result.value_or(0);
    // A remainder is always unsigned, and a truth value never.
    Left.IsUnsigned = Operator == "%" || (Left.IsUnsigned && !isTest(Operator));
    return Result.has_value();
  }

  static bool applyToDoubles(StringRef Operator, Operand &Left, double B) {
    const auto A = llvm::bit_cast<double>(Left.Bits);
    if (const std::optional<bool> Truth = compare(Operator, A, B)) {
      Left.Kind = Operand::Integer;
      Left.Bits = *Truth;
      return true;
    }
    Left.Bits = llvm::bit_cast<uint64_t>(Operator == "+"   ? A + B
                                         : Operator == "-" ? A - B
                                         : Operator == "*" ? A * B
                                                           : A / B);
    return getPrecedence(Operator) >= 9 && Operator != "%";
  }

  Operand parseUnary() {
    const Nested Guard(*this);
    if (Tokens.consume("+"))
      return parseUnary();
    if (!Tokens.is("-") && !Tokens.is("!") && !Tokens.is("~"))
      return parsePrimary();
    const StringRef Operator = Tokens.take();
    Operand O = parseUnary();
    if (O.Kind == Operand::Name && Operator != "~")
      (Operator == "!" ? O.IsNegated : O.IsMinus) ^= true;
    else if (O.Kind == Operand::Integer)
      O.Bits = Operator == "-"   ? 0 - O.Bits
               : Operator == "~" ? ~O.Bits
                                 : !O.Bits;
    else if (Operator == "-" && O.Kind <= Operand::Single)
      O.Bits ^= uint64_t(1) << (O.Kind == Operand::Double ? 63 : 31);
    else
      Tokens.fail(Operator.data(),
                  "expected a constant after '" + Operator + "'");
    if (Operator != "-")
      O.IsUnsigned = Operator == "~";
    return O;
  }

  Operand parseNumber() {
    Operand O;
    O.Text = Tokens.take();
    const std::string Prefix = O.Text.take_front(2).lower();
    double Value = 0;
    if ((Prefix == "0f" && O.Text.size() == 10) ||
        (Prefix == "0d" && O.Text.size() == 18)) {
      O.Kind = Prefix == "0f" ? Operand::Single : Operand::Double;
      if (!O.Text.drop_front(2).getAsInteger(16, O.Bits))
        return O;
    } else if (const std::optional<uint64_t> Integer = parseInteger(O.Text)) {
      O.Bits = *Integer;
      O.IsUnsigned = O.Text.back() == 'U' || O.Bits > INT64_MAX;
      return O;
    } else if (O.Text.size() < 1000 &&
               O.Text.find_first_of(".eE") != StringRef::npos &&
               !O.Text.getAsDouble(Value)) {
      O.Kind = Operand::Double;
      O.Bits = llvm::bit_cast<uint64_t>(Value);
      return O;
    }
    Tokens.fail(O.Text.data(),
                "expected a number, but found '" + O.Text.take_front(60) + "'");
    return O;
  }

  /// A cast, a constant in parentheses, or a call's list.
  Operand parseParentheses() {
    const StringRef Open = Tokens.take();
    if (Tokens.is(".s64") || Tokens.is(".u64")) {
      const bool IsUnsigned = Tokens.take() == ".u64";
      Tokens.expect(")");
      Operand O = parseUnary();
      O.IsUnsigned = IsUnsigned;
      return O;
    }
    Operand List = parseList(Operand::List, Open, ")");
    if (List.Parts.size() == 1 && List.Parts[0].Kind <= Operand::Single)
      return std::move(List.Parts[0]);
    return List;
  }

  Operand parsePrimary() {
    if (Tokens.is("("))
      return parseParentheses();
    Operand O;
    // Elsewhere a dot and a digit begin a modifier, as in tex.1d.
    if (Tokens.is(Token::Number) ||
        (Tokens.is(Token::Directive) && llvm::isDigit(Tokens.peek().Text[1]))) {
      O = parseNumber();
    } else if (Tokens.is("WARP_SZ")) {
      O.Text = Tokens.take();
      O.Bits = WarpSizeConstant;
    } else {
      O.Kind = Operand::Name;
      O.Text = Tokens.expect(Token::Identifier, "an operand");
      if (Tokens.is(Token::Directive))
        O.Selector = Tokens.take();
    }
    if (Tokens.consume("(")) {
      O.Kind = Operand::Applied;
      O.Bits = 0;
      O.Parts.push_back(parseConditional());
      Tokens.expect(")");
    } else if (O.Kind == Operand::Name && Tokens.consume("[")) {
      // An array's element. The index is kept as the name's one part.
      O.Parts.push_back(parseConditional());
      Tokens.expect("]");
    }
    return O;
  }

  Lexer &Tokens;
  unsigned Depth = 0;
};

} // namespace

Operand parseOperand(Lexer &Tokens) { return OperandParser(Tokens).parse(); }

} // namespace streamexecutor::ptx
