//===- Forms.h - Code that instructions share -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An instruction's *form* is all but its registers' numbers and its constants.
/// A kernel of any length has few forms, so compiling only those is quick.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_FORMS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_FORMS_H

#include "platforms/ptx-cpu/Analysis/RowLayout.h"
#include "platforms/ptx-cpu/CodeGen/CodeUnit.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptxcpu {

class FormTable {
public:
  FormTable(const Program &P, const RowLayout &Rows, bool IsChecked)
      : P(P), Rows(Rows), IsChecked(IsChecked) {}

  /// Returns the number of the form of \p I. Its function runs \p I when it is
  /// given \p Data.
  unsigned add(const Instruction &I, llvm::SmallVectorImpl<uint64_t> &Data);

  size_t size() const { return Forms.size(); }
  /// A function of the type StepCode for each form. It refers to this table.
  CodeUnit makeUnit() const;

private:
  const Program &P;
  const RowLayout &Rows;
  const bool IsChecked;
  std::vector<Instruction> Forms;
  llvm::StringMap<unsigned> Numbers;
  /// Of each form in turn.
  std::string Descriptions;
  /// Kept from call to call, for its memory.
  Instruction Scratch;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_FORMS_H
