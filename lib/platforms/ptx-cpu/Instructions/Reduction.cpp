//===- Reduction.cpp - Combining a run of elements with another -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Reduction.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using llvm::APFloat;

namespace streamexecutor::ptxcpu {

template <typename T, T (*Combine)(T, T)>
static void reduceRun(char *To, const char *From, size_t Bytes) {
  for (size_t I = 0; I < Bytes; I += sizeof(T)) {
    auto *Place = reinterpret_cast<T *>(To + I);
    T Given, Old = __atomic_load_n(Place, __ATOMIC_RELAXED);
    std::memcpy(&Given, From + I, sizeof(T));
    while (!__atomic_compare_exchange_n(Place, &Old, Combine(Old, Given), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      ;
  }
}

template <typename T, Mod Operation> static T combineIntegers(T Old, T Given) {
  switch (Operation) {
  case Mod::Add:
    return static_cast<uint64_t>(Old) + Given;
  case Mod::Min:
    return std::min(Old, Given);
  case Mod::Max:
    return std::max(Old, Given);
  case Mod::Inc:
    return Old >= Given ? 0 : Old + 1;
  case Mod::Dec:
    return Old == 0 || Old > Given ? Given : Old - 1;
  case Mod::And:
    return Old & Given;
  case Mod::Or:
    return Old | Given;
  default:
    return Old ^ Given;
  }
}

template <const llvm::fltSemantics &(*GetFormat)(), Mod Operation>
static uint16_t combineHalves(uint16_t Old, uint16_t Given) {
  const APFloat A(GetFormat(), llvm::APInt(16, Old)),
      B(GetFormat(), llvm::APInt(16, Given));
  // A number wins over a NaN, and -0 is below +0.
  const APFloat Result = Operation == Mod::Add   ? A + B
                         : A.isNaN()             ? B
                         : B.isNaN()             ? A
                         : Operation == Mod::Min ? llvm::minimum(A, B)
                                                 : llvm::maximum(A, B);
  return Result.isNaN() ? 0x7FFF : Result.bitcastToAPInt().getZExtValue();
}

template <bool Flushes>
static uint32_t addSingles(uint32_t Old, uint32_t Given) {
  auto Flush = [](float X) {
    return Flushes && std::fpclassify(X) == FP_SUBNORMAL
               ? std::copysign(0.0F, X)
               : X;
  };
  const float Sum = Flush(Flush(llvm::bit_cast<float>(Old)) +
                          Flush(llvm::bit_cast<float>(Given)));
  return std::isnan(Sum) ? 0x7FFFFFFF : llvm::bit_cast<uint32_t>(Sum);
}

/// A NaN is passed on as it is, even if it signals.
static uint64_t addDoubles(uint64_t Old, uint64_t Given) {
  const auto A = llvm::bit_cast<double>(Old), B = llvm::bit_cast<double>(Given);
  if (!std::isnan(A + B))
    return llvm::bit_cast<uint64_t>(A + B);
  return std::isnan(B) ? Given : std::isnan(A) ? Old : 0xFFF8000000000000;
}

template <typename T, Mod... Operations>
static Reducer findIntegerReducer(Mod Wanted) {
  Reducer Found = nullptr;
  ((Found = Wanted == Operations ? reduceRun<T, combineIntegers<T, Operations>>
                                 : Found),
   ...);
  return Found;
}

template <const llvm::fltSemantics &(*GetFormat)()>
static Reducer findHalfReducer(Mod Wanted) {
  switch (Wanted) {
  case Mod::Add:
    return reduceRun<uint16_t, combineHalves<GetFormat, Mod::Add>>;
  case Mod::Min:
    return reduceRun<uint16_t, combineHalves<GetFormat, Mod::Min>>;
  case Mod::Max:
    return reduceRun<uint16_t, combineHalves<GetFormat, Mod::Max>>;
  default:
    return nullptr;
  }
}

Mod takeReduction(Decoder &D) {
  static constexpr Mod Operations[] = {Mod::Add, Mod::Min, Mod::Max, Mod::Inc,
                                       Mod::Dec, Mod::And, Mod::Or,  Mod::Xor};
  const int Index = D.takeOneOf(Operations);
  if (Index < 0)
    D.fail("expected an operation, such as .add");
  return Operations[std::max(Index, 0)];
}

Reducer findReducer(Mod Operation, SE_TensorElement Element) {
  auto IfAdds = [&](Reducer Adder) {
    return Operation == Mod::Add ? Adder : nullptr;
  };
  switch (Element) {
  case SE_TENSOR_UINT32:
    return findIntegerReducer<uint32_t, Mod::Add, Mod::Min, Mod::Max, Mod::Inc,
                              Mod::Dec, Mod::And, Mod::Or, Mod::Xor>(Operation);
  case SE_TENSOR_INT32:
    return findIntegerReducer<int32_t, Mod::Add, Mod::Min, Mod::Max, Mod::And,
                              Mod::Or, Mod::Xor>(Operation);
  case SE_TENSOR_UINT64:
    return findIntegerReducer<uint64_t, Mod::Add, Mod::Min, Mod::Max, Mod::And,
                              Mod::Or, Mod::Xor>(Operation);
  case SE_TENSOR_INT64:
    return findIntegerReducer<int64_t, Mod::Min, Mod::Max>(Operation);
  case SE_TENSOR_FLOAT16:
    return findHalfReducer<APFloat::IEEEhalf>(Operation);
  case SE_TENSOR_BFLOAT16:
    return findHalfReducer<APFloat::BFloat>(Operation);
  case SE_TENSOR_FLOAT32:
  case SE_TENSOR_TFLOAT32:
    return IfAdds(reduceRun<uint32_t, addSingles<false>>);
  case SE_TENSOR_FLOAT32_FTZ:
  case SE_TENSOR_TFLOAT32_FTZ:
    return IfAdds(reduceRun<uint32_t, addSingles<true>>);
  case SE_TENSOR_FLOAT64:
    return IfAdds(reduceRun<uint64_t, addDoubles>);
  default:
    return nullptr;
  }
}

} // namespace streamexecutor::ptxcpu
