//===- Emitter.h - What an instruction's lowering works with ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "platforms/ptx-cpu/CodeGen/Value.h"

#include <map>

namespace streamexecutor::ptxcpu {

constexpr ptx::Type Pred = {ptx::Type::Predicate, 1},
                    U32 = {ptx::Type::Unsigned, 32},
                    S32 = {ptx::Type::Signed, 32},
                    U64 = {ptx::Type::Unsigned, 64},
                    F16 = {ptx::Type::Float, 16}, F32 = {ptx::Type::Float, 32},
                    F64 = {ptx::Type::Float, 64};

/// Emits one warp's code. An instruction whose results are scalars is emitted
/// for lane 0 alone, by the same lowering. After a failure, which is kept,
/// reads give zeros, so that a lowering need not check each step.
class Emitter {
public:
  Emitter(const Program &P, const Analysis &Facts, const Variant &V,
          bool HasMasks, llvm::Function &F);

  void emit(const Instruction &Next);
  Error takeError() const {
    return Failure ? make_error(*Failure) : Error::success();
  }

  /// \name The instruction
  /// @{
  const Instruction &get() const { return *Current; }
  llvm::StringRef getName() const { return Current->Meaning->Name; }
  ptx::Type type(size_t Index = 0);
  size_t countOperands() const { return Current->Operands.size(); }
  const Operand &operand(size_t Index);
  /// Whether it has the modifier. One that is never asked for is refused.
  bool take(llvm::StringRef Modifier);
  /// The position of the one that it has, among names with spaces between, or
  /// -1.
  int takeOneOf(llvm::StringRef Modifiers);
  /// Lets any of these pass, as they mean nothing here.
  void ignore(llvm::StringRef Modifiers);
  void fail(const Twine &Reason, ErrorKind Kind = ErrorKind::CompileFailure);
  /// @}

  /// \name Operands
  /// A value is a float or a double if its type is, and otherwise an integer.
  /// @{
  Value read(const Operand &O, ptx::Type T);
  Value in(size_t Index, ptx::Type T) { return read(operand(Index), T); }
  Value in(size_t Index) { return in(Index, type()); }
  /// A value that is narrower than the register is extended.
  void write(const Operand &O, Value New, bool IsSigned = false);
  void out(Value New, bool IsSigned = false) {
    write(operand(0), New, IsSigned);
  }
  /// Sets the part after a `|`, if there is one.
  void outPair(Value First, Value Second);
  /// @}

  /// \name Lanes
  /// @{
  /// Runs \p Body with reads and constants that are lane 0's.
  template <typename F> auto asScalar(F Body) {
    const bool Old = std::exchange(IsScalar, true);
    auto Result = Body();
    IsScalar = Old;
    return Result;
  }
  /// Gives the result that \p Body computes for all lanes, and that is the same
  /// in each if it is kept as a scalar.
  void outAgreed(llvm::function_ref<Value()> Body);
  bool isScalar() const { return IsScalar; }
  Value wrap(llvm::Value *Raw) { return {B, Raw}; }
  Value scalar(uint64_t Number, unsigned Bits = 64) {
    return wrap(B.getInt64(Number)).resize(Bits);
  }
  /// Gives a scalar to all lanes, and adds \p Step for each lane before it.
  Value spread(Value Scalar, int64_t Step = 0);
  Value constant(uint64_t Number, unsigned Bits) {
    return spread(scalar(Number, Bits));
  }
  Value getLane() { return spread(scalar(0, 32), 1); }
  /// A vector of predicates as the bits of a scalar, and back.
  Value toBits(Value Predicates) {
    return wrap(B.CreateBitCast(Predicates, B.getIntNTy(V.Width)));
  }
  Value toPredicates(Value Bits) {
    return wrap(B.CreateBitCast(Bits, vectorOf(B.getInt1Ty())));
  }
  llvm::Type *vectorOf(llvm::Type *Element) const {
    return llvm::FixedVectorType::get(Element, V.Width);
  }

  /// Emits a loop over the active lanes. \p Body maps one lane's inputs to its
  /// results.
  Values forEachLane(llvm::ArrayRef<Value> Inputs,
                     llvm::function_ref<Values(llvm::ArrayRef<Value>)> Body);
  /// Calls C++, and returns \p ResultCount values of 64 bits.
  Values callOut(Callout Function, llvm::ArrayRef<Value> Inputs,
                 unsigned ResultCount, uint64_t Option = 0);
  void returnIfFailed();
  /// Emits both, of which the first is the likely one, and merges their
  /// results.
  Values branch(Value Condition, llvm::function_ref<Values()> IfTrue,
                llvm::function_ref<Values()> IfFalse);
  llvm::BasicBlock *addBlock() {
    return llvm::BasicBlock::Create(B.getContext(), "", &F);
  }
  /// @}

  /// \name The host's memory, by scalar addresses of 64 bits
  /// @{
  llvm::Value *pointer(llvm::Value *Address, llvm::Type *Element);
  Value load(llvm::Type *T, Value Address) {
    return wrap(B.CreateAlignedLoad(T, pointer(Address, T), llvm::Align(1)));
  }
  void store(Value New, Value Address) {
    B.CreateAlignedStore(New, pointer(Address, New.getType()), llvm::Align(1));
  }
  /// A member of the BlockState that does not change while the code runs.
  Value getField(size_t Offset, unsigned Bits);
  llvm::AllocaInst *allocate(llvm::Type *T);
  /// A register as it is kept: a scalar or a vector, or bits for a vector of
  /// predicates.
  llvm::AllocaInst *getSlot(unsigned Register);
  /// Whether a register's likely stride is its true one.
  Value hasLikelyStride(unsigned Register) {
    return wrap(B.CreateLoad(B.getInt1Ty(), getShadow(Register).Holds));
  }
  /// @}

  llvm::IRBuilder<> B;
  const Program &P;
  const Analysis &Facts;
  const Variant V;
  /// Whether the processor loads, stores, gathers and scatters under a mask.
  const bool HasMasks;
  /// The block that is being emitted, its warp's number, and its active lanes.
  unsigned BlockIndex = 0;
  Value Warp, Mask;
  /// The lanes that take part in its warp operation from another block.
  Value Guests;
  /// In a routine, the address of its caller's frame for lane 0.
  llvm::Value *CallerFrame = nullptr;
  /// By their numbers among the program's entries.
  llvm::ArrayRef<llvm::Function *> Functions;

private:
  /// Kept beside a vector that has a likely stride, so that the usual access
  /// needs none of the vector's arithmetic.
  struct Shadow {
    llvm::AllocaInst *FirstLane, *Holds;
  };

  Shadow getShadow(unsigned Register);
  void emitShadow(unsigned Register);
  Value readRegister(const Operand &O, ptx::Type T);
  Value canonicalize(Value Bits);
  Value getScratch();

  llvm::Function &F;
  llvm::IRBuilder<> Entry;
  std::vector<llvm::AllocaInst *> Slots;
  std::map<size_t, Value> Fields;
  std::map<unsigned, Shadow> Shadows;
  llvm::Value *Scratch = nullptr;
  const Instruction *Current = nullptr;
  bool IsScalar = false;
  llvm::SmallVector<bool, 8> IsTaken;
  size_t OperandsRead = 0, TypesRead = 0;
  /// Results are written last, as one may also be an operand.
  llvm::SmallVector<std::pair<unsigned, Value>, 4> Results;
  std::optional<ErrorDetails> Failure;
};

#define SE_FIELD(E, Member)                                                    \
  (E).getField(offsetof(BlockState, Member),                                   \
               8 * sizeof(decltype(BlockState::Member)))

/// Tells the scheduler what the active lanes bring to the warp's operation that
/// the current block pauses for.
void emitOffer(Emitter &E);

/// What the runtime must know of a kernel's code.
struct CodeLayout {
  /// The block of each pause, from pause 1 on, and why it pauses.
  std::vector<std::pair<unsigned, Pause>> Pauses;
  uint64_t SavedBytesPerWarp = 0;
};

/// Defines a function called \p Name, of the type KernelCode.
Expected<CodeLayout> emitKernel(const Program &P, const Variant &V,
                                bool HasMasks, llvm::Module &M,
                                llvm::StringRef Name);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H
