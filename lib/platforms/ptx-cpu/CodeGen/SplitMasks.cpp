//===- SplitMasks.cpp - Predicates without mask registers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/SplitMasks.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace streamexecutor::ptxcpu {

constexpr unsigned PieceLanes = 8;

/// Zero unless \p V is a vector of predicates that has whole pieces, and no
/// more lanes than a warp.
static unsigned countPieces(const llvm::Value *V) {
  const auto *T = llvm::dyn_cast<llvm::FixedVectorType>(V->getType());
  return T && T->isIntOrIntVectorTy(1) &&
                 T->getNumElements() % PieceLanes == 0 &&
                 T->getNumElements() <= 32
             ? T->getNumElements() / PieceLanes
             : 0;
}

/// LLVM's back end sees through a piece that is taken from joined pieces.
static llvm::Value *getPiece(llvm::IRBuilder<> &B, llvm::Value *V,
                             unsigned Index) {
  return V->getType()->isVectorTy()
             ? B.CreateShuffleVector(V, llvm::createSequentialMask(
                                            Index * PieceLanes, PieceLanes, 0))
             : V;
}

/// Each lane tests its own bit.
static llvm::Value *expandPiece(llvm::IRBuilder<> &B, llvm::Value *Bits,
                                unsigned Index) {
  uint32_t Each[PieceLanes];
  for (unsigned Lane = 0; Lane < PieceLanes; ++Lane)
    Each[Lane] = 1U << (Index * PieceLanes + Lane);
  llvm::Value *Own = llvm::ConstantDataVector::get(B.getContext(), Each),
              *All = B.CreateVectorSplat(PieceLanes,
                                         B.CreateZExt(Bits, B.getInt32Ty()));
  return B.CreateICmpEQ(B.CreateAnd(All, Own), Own);
}

static llvm::Value *gatherBits(llvm::IRBuilder<> &B, llvm::Value *Mask,
                               llvm::Type *T) {
  llvm::Value *All = llvm::Constant::getNullValue(T);
  for (unsigned Index = 0; Index < countPieces(Mask); ++Index) {
    llvm::Value *Bits =
        B.CreateBitCast(getPiece(B, Mask, Index), B.getInt8Ty());
    All =
        B.CreateOr(B.CreateShl(B.CreateZExt(Bits, T), Index * PieceLanes), All);
  }
  return All;
}

/// Null if \p I should stay as it is.
static llvm::Value *split(llvm::Instruction &I) {
  if (!llvm::isa<llvm::CmpInst, llvm::BinaryOperator, llvm::SelectInst,
                 llvm::CastInst>(I))
    return nullptr;
  llvm::IRBuilder<> B(&I);
  llvm::Value *First = I.getOperand(0);
  const unsigned Count = std::max(countPieces(&I), countPieces(First));
  const bool IsBitCast = llvm::isa<llvm::BitCastInst>(I),
             Expands = IsBitCast && First->getType()->isIntegerTy();
  if (Count > 1 && IsBitCast && I.getType()->isIntegerTy())
    return gatherBits(B, First, I.getType());
  if (!Count || (!Expands && (Count == 1 || IsBitCast)))
    return nullptr;

  llvm::SmallVector<llvm::Value *, 4> Pieces;
  for (unsigned Index = 0; Index < Count; ++Index) {
    if (Expands) {
      Pieces.push_back(expandPiece(B, First, Index));
      continue;
    }
    llvm::Instruction *Piece = I.clone();
    for (llvm::Use &Used : Piece->operands())
      Used = getPiece(B, Used, Index);
    Piece->mutateType(
        llvm::FixedVectorType::get(I.getType()->getScalarType(), PieceLanes));
    Pieces.push_back(B.Insert(Piece));
  }
  return Count == 1 ? Pieces[0] : llvm::concatenateVectors(B, Pieces);
}

void splitMasks(llvm::Function &F) {
  for (llvm::Instruction &I : llvm::make_early_inc_range(llvm::instructions(F)))
    if (llvm::Value *Joined = split(I)) {
      I.replaceAllUsesWith(Joined);
      I.eraseFromParent();
    }
}

} // namespace streamexecutor::ptxcpu
