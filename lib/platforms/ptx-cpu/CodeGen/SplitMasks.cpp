//===- SplitMasks.cpp - Predicates without mask registers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/SplitMasks.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"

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

static llvm::Value *gatherPiece(llvm::IRBuilder<> &B, llvm::Value *Piece) {
  if (!Host::get().HasAVX2)
    return B.CreateBitCast(Piece, B.getInt8Ty());
  auto GetType = [](llvm::Type *T) {
    return llvm::FixedVectorType::get(T, PieceLanes);
  };
  return B.CreateIntrinsic(
      llvm::Intrinsic::x86_avx_movmsk_ps_256, {},
      {B.CreateBitCast(B.CreateSExt(Piece, GetType(B.getInt32Ty())),
                       GetType(B.getFloatTy()))});
}

/// The bits that \p Mask was made of, if it was.
static llvm::Value *findBits(llvm::Value *Mask) {
  auto *Cast = llvm::dyn_cast<llvm::BitCastInst>(Mask);
  return Cast && Cast->getSrcTy()->isIntegerTy() ? Cast->getOperand(0)
                                                 : nullptr;
}

static llvm::Value *gatherBits(llvm::IRBuilder<> &B, llvm::Value *Mask,
                               llvm::Type *T) {
  if (llvm::Value *Bits = findBits(Mask))
    return Bits;
  if (auto *Logic = llvm::dyn_cast<llvm::BinaryOperator>(Mask);
      Logic && Logic->isBitwiseLogicOp() &&
      llvm::any_of(Logic->operands(), findBits)) {
    llvm::Value *Left = gatherBits(B, Logic->getOperand(0), T);
    return B.CreateBinOp(Logic->getOpcode(), Left,
                         gatherBits(B, Logic->getOperand(1), T));
  }
  llvm::Value *All = llvm::Constant::getNullValue(T);
  for (unsigned Index = 0; Index < countPieces(Mask); ++Index) {
    llvm::Value *Bits =
        B.CreateZExtOrTrunc(gatherPiece(B, getPiece(B, Mask, Index)), T);
    All = B.CreateOr(B.CreateShl(Bits, Index * PieceLanes), All);
  }
  return All;
}

/// Null unless \p I makes bits of a mask.
static llvm::Value *gather(llvm::Instruction &I) {
  if (!llvm::isa<llvm::BitCastInst>(I) || !I.getType()->isIntegerTy() ||
      !countPieces(I.getOperand(0)))
    return nullptr;
  llvm::IRBuilder<> B(&I);
  return gatherBits(B, I.getOperand(0), I.getType());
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
  for (const auto Rewrite : {gather, split})
    for (llvm::Instruction &I :
         llvm::make_early_inc_range(llvm::instructions(F)))
      if (llvm::Value *New = Rewrite(I)) {
        I.replaceAllUsesWith(New);
        I.eraseFromParent();
      }
}

} // namespace streamexecutor::ptxcpu
