//===- Emitter.h - What an instruction's lowering works with ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "platforms/ptx-cpu/CodeGen/Callouts.h"
#include "platforms/ptx-cpu/CodeGen/Value.h"
#include "platforms/ptx-cpu/IR/Decoder.h"

#include <map>

namespace streamexecutor::ptxcpu {

/// What a lowering sees. It emits code for some of a warp's lanes, and leaves
/// it to a subclass where registers are kept. An instruction whose results are
/// scalars is emitted for the first lane alone, by the same lowering.
class Emitter : public Decoder {
public:
  virtual ~Emitter() = default;

  void emit(const Instruction &Next);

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
  /// Operand::Bits, as a scalar. A lowering must not look at that member, since
  /// one piece of code may serve instructions that differ in it.
  virtual Value getBits(const Operand &O) { return scalar(O.Bits); }
  /// @}

  /// \name What is known of an operand's lanes
  /// @{
  virtual Stride getStride(const Operand &O) const;
  /// A stride that it most likely has, and whether it does.
  virtual Stride getLikelyStride(const Operand &) const { return {}; }
  virtual Value hasLikelyStride(const Operand &) { return scalar(0, 1); }
  /// How far each lane's address lies from the first's, if all lanes are active
  /// and that is known.
  virtual llvm::ArrayRef<int64_t> getAddressPattern() const { return {}; }
  /// For an access that has a pattern: how far the first lane's \p Address has
  /// moved since the last time. It is only a hint.
  virtual Value findStep(Value Address) { return Address.like(0); }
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
  Value getLane() { return spread(FirstLane.resize(32), 1); }
  /// A vector of predicates as the bits of a scalar, and back.
  Value toBits(Value Predicates) {
    return wrap(B.CreateBitCast(Predicates, B.getIntNTy(Width)));
  }
  Value toPredicates(Value Bits) {
    return wrap(B.CreateBitCast(Bits, vectorOf(B.getInt1Ty())));
  }
  llvm::Type *vectorOf(llvm::Type *Element) const {
    return llvm::FixedVectorType::get(Element, Width);
  }

  /// Emits a loop over the active lanes. \p Body maps one lane's inputs to its
  /// results.
  Values forEachLane(llvm::ArrayRef<Value> Inputs,
                     llvm::function_ref<Values(llvm::ArrayRef<Value>)> Body);
  /// Calls C++, and returns \p ResultCount values of 64 bits.
  Values callOut(Callout Function, llvm::ArrayRef<Value> Inputs,
                 unsigned ResultCount, uint64_t Option = 0);
  /// Ends the function, with a result of zero, unless \p Condition holds.
  void returnUnless(Value Condition);
  void returnIfFailed();
  /// Calls the routine that is number \p Entry among the program's entries, and
  /// returns if it fails.
  virtual void callRoutine(const Operand &Entry, Value Frame);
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
  /// Room for a Lanes, which any lowering may use.
  Value getScratch();
  /// @}

  llvm::IRBuilder<> B;
  /// The lanes that the code runs at once.
  const unsigned Width;
  const bool IsChecked;
  /// The address of the BlockState.
  Value State;
  /// The warp's number. The first of the lanes, counted within the warp and
  /// within the block. All have 64 bits.
  Value Warp, FirstLane, FirstThread;
  /// Which of the lanes are active. Some are.
  Value Mask;
  /// The lanes that take part in a warp operation from another block.
  Value Guests;
  /// In a routine, the address of its caller's frame for the warp's lane 0.
  Value CallerFrame;
  /// Whether the lanes always lie in one row of the block.
  bool IsInRows = false;
  /// Whether a block ends soon enough that what is prefetched for a later one
  /// stays in the cache.
  bool HasShortBlocks = false;

protected:
  /// \p F returns a byte, which is zero after a failure.
  Emitter(const Program &P, llvm::Function &F, unsigned Width, bool IsChecked);

  /// \name Registers, which hold integers or predicates
  /// @{
  /// A scalar if the register has a stride, or if isScalar().
  virtual Value loadRegister(const Operand &O) = 0;
  virtual void storeRegister(const Operand &O, Value New) = 0;
  /// Whether any NaN in an operand, or in a result, stands for the canonical
  /// one. Making it so is put off until its bits are looked at.
  virtual bool holdsLoose(unsigned /*Register*/) const { return false; }
  virtual bool takesLoose(unsigned /*Register*/) const { return false; }
  /// @}
  virtual Value getOrigin() { return scalar(Current->Origin, 32); }

  using ResultList = llvm::SmallVector<std::pair<Operand, Value>, 4>;
  /// Runs the current instruction's lowering, and returns what it would write.
  ResultList lower();
  Value canonicalize(Value Bits);
  /// Loads in the function's first block.
  Value loadOnEntry(Value Base, size_t Offset, unsigned Bits);

  llvm::Function &F;
  bool IsScalar = false;

private:
  Value readRegister(const Operand &O, ptx::Type T);
  Value readConstant(const Operand &O, ptx::Type T);

  llvm::IRBuilder<> Entry;
  std::map<size_t, Value> Fields;
  llvm::Value *Scratch = nullptr;
  /// Results are written last, as one may also be an operand.
  ResultList Results;
};

// NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
template <typename T> constexpr unsigned countBits() { return 8 * sizeof(T); }

#define SE_FIELD(E, Member)                                                    \
  (E).getField(offsetof(BlockState, Member),                                   \
               countBits<decltype(BlockState::Member)>())

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_EMITTER_H
