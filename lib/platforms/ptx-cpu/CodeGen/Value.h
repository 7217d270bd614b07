//===- Value.h - Arithmetic that emits IR -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_VALUE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_VALUE_H

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// A scalar or a vector, whose operators emit instructions. With it, an
/// instruction's semantics read as the ISA writes them, for one lane or for
/// all.
class Value {
public:
  Value(llvm::IRBuilder<> &B, llvm::Value *Raw) : B(&B), Raw(Raw) {}
  operator llvm::Value *() const { return Raw; }

  llvm::Type *getType() const { return Raw->getType(); }
  unsigned getBits() const { return getType()->getScalarSizeInBits(); }
  bool isFloat() const { return getType()->isFPOrFPVectorTy(); }

  /// For a scalar integer that is known as the code is emitted.
  std::optional<uint64_t> getConstant() const {
    const auto *Known = llvm::dyn_cast<llvm::ConstantInt>(Raw);
    return Known ? std::optional(Known->getZExtValue()) : std::nullopt;
  }
  bool isConstant() const { return llvm::isa<llvm::Constant>(Raw); }
  bool isAllOnes() const {
    return isConstant() && llvm::cast<llvm::Constant>(Raw)->isAllOnesValue();
  }

  /// A constant of this value's type.
  template <typename T> Value like(T Number) const {
    if constexpr (std::is_same_v<T, Value>)
      return Number;
    else if (isFloat())
      return wrap(
          llvm::ConstantFP::get(getType(), static_cast<double>(Number)));
    else
      return wrap(llvm::ConstantInt::get(
          getType(), llvm::APInt(64, static_cast<uint64_t>(Number))
                         .sextOrTrunc(getBits())));
  }

#define SE_OPERATOR(Name, ForIntegers, ForFloats)                              \
  template <typename T> Value Name(T Other) const {                            \
    return wrap(isFloat() ? B->Create##ForFloats(Raw, like(Other).Raw)         \
                          : B->Create##ForIntegers(Raw, like(Other).Raw));     \
  }
  SE_OPERATOR(operator+, Add, FAdd)
  SE_OPERATOR(operator-, Sub, FSub)
  SE_OPERATOR(operator*, Mul, FMul)
  SE_OPERATOR(operator/, UDiv, FDiv)
  // Integers compare as unsigned. Only != is true of a NaN.
  SE_OPERATOR(operator==, ICmpEQ, FCmpOEQ)
  SE_OPERATOR(operator!=, ICmpNE, FCmpUNE)
  SE_OPERATOR(operator<, ICmpULT, FCmpOLT)
  SE_OPERATOR(operator<=, ICmpULE, FCmpOLE)
  SE_OPERATOR(operator>, ICmpUGT, FCmpOGT)
  SE_OPERATOR(operator>=, ICmpUGE, FCmpOGE)
  SE_OPERATOR(slt, ICmpSLT, FCmpOLT)
#undef SE_OPERATOR

#define SE_BITWISE(Name, Instruction)                                          \
  template <typename T> Value Name(T Other) const {                            \
    return wrap(B->Create##Instruction(Raw, like(Other).Raw));                 \
  }
  SE_BITWISE(operator&, And)
  SE_BITWISE(operator|, Or)
  SE_BITWISE(operator^, Xor)
  SE_BITWISE(operator<<, Shl)
  SE_BITWISE(operator>>, LShr)
  SE_BITWISE(ashr, AShr)
#undef SE_BITWISE

  Value operator~() const { return wrap(B->CreateNot(Raw)); }
  Value operator-() const {
    return wrap(isFloat() ? B->CreateFNeg(Raw) : B->CreateNeg(Raw));
  }
  Value isNaN() const { return wrap(B->CreateFCmpUNO(Raw, Raw)); }
  /// Whether the sign bit is set.
  Value isNegative() const { return asBits().slt(0); }

  template <typename T> Value select(Value IfTrue, T IfFalse) const {
    return wrap(B->CreateSelect(Raw, IfTrue, IfTrue.like(IfFalse)));
  }
  /// This, but \p Other where \p Condition holds.
  template <typename T> Value unless(Value Condition, T Other) const {
    return Condition.select(like(Other), *this);
  }

  Value call(llvm::Intrinsic::ID Id,
             llvm::ArrayRef<llvm::Value *> Others = {}) const {
    llvm::SmallVector<llvm::Value *, 3> Arguments = {Raw};
    Arguments.append(Others.begin(), Others.end());
    return wrap(B->CreateIntrinsic(Id, llvm::ArrayRef<llvm::Type *>(getType()),
                                   Arguments));
  }
  template <typename T> Value min(T Other, bool IsSigned = false) const {
    return call(IsSigned ? llvm::Intrinsic::smin : llvm::Intrinsic::umin,
                {like(Other)});
  }
  template <typename T> Value max(T Other, bool IsSigned = false) const {
    return call(IsSigned ? llvm::Intrinsic::smax : llvm::Intrinsic::umax,
                {like(Other)});
  }
  Value abs() const {
    return isFloat() ? call(llvm::Intrinsic::fabs)
                     : call(llvm::Intrinsic::abs, {B->getFalse()});
  }
  Value countLeadingZeros() const {
    return call(llvm::Intrinsic::ctlz, {B->getFalse()});
  }

  /// \name Conversions
  /// @{
  Value resize(unsigned Bits, bool IsSigned = false) const {
    return wrap(
        B->CreateIntCast(Raw, withElement(B->getIntNTy(Bits)), IsSigned));
  }
  Value asBits() const {
    return wrap(B->CreateBitCast(Raw, withElement(B->getIntNTy(getBits()))));
  }
  Value asFloat() const {
    return wrap(B->CreateBitCast(Raw, getFloatType(getBits())));
  }
  /// Rounds a float or an integer to the nearest float of 32 or 64 bits.
  Value toFloat(unsigned Bits, bool IsSigned = false) const {
    llvm::Type *To = getFloatType(Bits);
    return wrap(isFloat()  ? B->CreateFPCast(Raw, To)
                : IsSigned ? B->CreateSIToFP(Raw, To)
                           : B->CreateUIToFP(Raw, To));
  }
  /// Where the float is out of range, the result must not be used.
  Value toInteger(unsigned Bits, bool IsSigned) const {
    llvm::Type *To = withElement(B->getIntNTy(Bits));
    return wrap(IsSigned ? B->CreateFPToSI(Raw, To) : B->CreateFPToUI(Raw, To));
  }
  /// Part number \p Index, of parts that have \p Bits each.
  Value part(unsigned Index, unsigned Bits) const {
    return (*this >> (Index * Bits)).resize(Bits);
  }
  /// @}

private:
  Value wrap(llvm::Value *Other) const { return {*B, Other}; }
  llvm::Type *withElement(llvm::Type *Element) const {
    auto *Vector = llvm::dyn_cast<llvm::VectorType>(getType());
    return Vector ? llvm::VectorType::get(Element, Vector->getElementCount())
                  : Element;
  }
  llvm::Type *getFloatType(unsigned Bits) const {
    return withElement(Bits == 64 ? B->getDoubleTy() : B->getFloatTy());
  }

  llvm::IRBuilder<> *B;
  llvm::Value *Raw;
};

using Values = llvm::SmallVector<Value, 4>;

/// The inverse of Value::part: the first is the least significant.
inline Value pack(llvm::ArrayRef<Value> Parts) {
  const unsigned Bits = Parts[0].getBits(), Total = Bits * Parts.size();
  Value Whole = Parts[0].asBits().resize(Total);
  for (size_t I = 1; I < Parts.size(); ++I)
    Whole = Whole | Parts[I].asBits().resize(Total) << (I * Bits);
  return Whole;
}

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_VALUE_H
