//===- Forms.cpp - Code that instructions share ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Forms.h"
#include "platforms/ptx-cpu/CodeGen/RowEmitter.h"

namespace streamexecutor::ptxcpu {

namespace {

/// In a form, Operand::Index and Operand::Bits are positions in the data, which
/// has the row's offset and the constant. Bits of zero stand for no constant.
constexpr unsigned OriginPosition = 0;
static_assert(Program::Carry == 1, "the carry's row comes next");

class FormEmitter final : public RowEmitter {
public:
  FormEmitter(const Program &P, llvm::Module &M, size_t Number,
              const Instruction &Form, bool IsChecked)
      : RowEmitter(P, M, Number, isSliceable(Form, IsChecked),
                   /*IsFull=*/false, IsChecked) {
    forEachSlice([&] { emit(Form); });
  }

private:
  Value getWord(size_t Position) {
    return loadOnEntry(getData(), Position * sizeof(uint64_t), 64);
  }
  Value getBits(const Operand &O) override {
    return O.Bits ? getWord(O.Bits) : scalar(0);
  }
  Value getOrigin() override { return getWord(OriginPosition).resize(32); }
  Value loadRegister(const Operand &O) override {
    const Value Slice = loadRow(getWord(O.Index), O.Width);
    return IsScalar ? wrap(B.CreateExtractElement(Slice, uint64_t(0))) : Slice;
  }
  void storeRegister(const Operand &O, Value New) override {
    storeRow(getWord(O.Index), New);
  }
};

} // namespace

static void generalize(Operand &O, const RowLayout &Rows,
                       llvm::SmallVectorImpl<uint64_t> &Data) {
  for (Operand &Part : O.Parts)
    generalize(Part, Rows, Data);
  if (O.Kind == Operand::Register)
    Data.push_back(Rows.getOffset(std::exchange(O.Index, Data.size())));
  if (O.Bits || O.isConstant() || O.IsAddress)
    Data.push_back(std::exchange(O.Bits, Data.size()));
}

unsigned FormTable::add(const Instruction &I,
                        llvm::SmallVectorImpl<uint64_t> &Data) {
  Data.assign({I.Origin, Rows.getOffset(Program::Carry)});
  Instruction &Form = Scratch = I;
  for (Operand &O : Form.Operands)
    generalize(O, Rows, Data);
  const size_t Start = Descriptions.size();
  Form.describe(Descriptions);
  const auto [Entry, IsNew] = Numbers.try_emplace(
      llvm::StringRef(Descriptions).drop_front(Start), Forms.size());
  if (IsNew) {
    Form.findRegisters();
    Forms.push_back(Form);
  } else {
    Descriptions.resize(Start);
  }
  return Entry->second;
}

CodeUnit FormTable::makeUnit() const {
  std::string Key = {'F', char(IsChecked)};
  P.describeLayout(Key);
  return {
      Key + Descriptions, [this](llvm::Module &M) -> Error {
        for (size_t Number = 0; Number < Forms.size(); ++Number)
          if (Error E =
                  FormEmitter(P, M, Number, Forms[Number], IsChecked).finish())
            return E;
        return Error::success();
      }};
}

} // namespace streamexecutor::ptxcpu
