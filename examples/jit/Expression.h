//===- Expression.h - Arithmetic on x and y ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_JIT_EXPRESSION_H
#define STREAMEXECUTOR_EXAMPLES_JIT_EXPRESSION_H

#include "streamexecutor/Error.h"

#include <vector>

/// One step of an expression, in postfix order.
struct Step {
  enum KindTy { Constant, X, Y, Negate, Add, Subtract, Multiply, Divide } Kind;
  float Value = 0;
};

/// Reads numbers, x, y, parentheses and + - * /, nested at most 256 deep.
llvm::Expected<std::vector<Step>> parseExpression(llvm::StringRef Text);

/// Evaluates an expression with `T Apply(Step, T Left, T Right)`.
template <typename T, typename F>
T evaluate(const std::vector<Step> &Steps, F Apply) {
  std::vector<T> Stack;
  auto PopIf = [&](bool IsNeeded) {
    const T Top = IsNeeded ? Stack.back() : T();
    Stack.resize(Stack.size() - IsNeeded);
    return Top;
  };
  for (const Step &Next : Steps) {
    const T Right = PopIf(Next.Kind >= Step::Negate);
    const T Left = PopIf(Next.Kind >= Step::Add);
    Stack.push_back(Apply(Next, Left, Right));
  }
  return Stack.back();
}

#endif // STREAMEXECUTOR_EXAMPLES_JIT_EXPRESSION_H
