//===- KernelUses.cpp - What a kernel does with its arguments -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/KernelUses.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

KernelUses::~KernelUses() {
  delete Declared.load();
  for (const Answer *Each = Answers; Each;)
    delete std::exchange(Each, Each->Next);
}

Error KernelUses::declare(llvm::ArrayRef<se_parameter_use> Uses) {
  if (Parameters.isKnown() && Uses.size() != Parameters.get().size())
    return invalidArgument(
        "{0} uses are given, but the code has {1} parameters", Uses.size(),
        Parameters.get().size());
  for (size_t I = 0; I < Uses.size(); ++I)
    if (Uses[I] > SE_USE_UNKNOWN)
      return invalidArgument("the use of parameter {0}, {1}, is not known", I,
                             Uses[I]);
  auto Copy = std::make_unique<const std::vector<se_parameter_use>>(Uses.vec());
  if (const std::vector<se_parameter_use> *Earlier = nullptr;
      !Declared.compare_exchange_strong(Earlier, Copy.get()))
    return *Earlier == *Copy
               ? Error::success()
               : invalidArgument("other uses have been declared already");
  (void)Copy.release();
  Module.noteChange();
  return Error::success();
}

void KernelUses::fill(Answer &Made,
                      const std::vector<se_parameter_use> *Stated) const {
  // The argument that each parameter takes.
  llvm::SmallVector<size_t, 16> Taken;
  llvm::SmallBitVector IsBuffer;
  for (size_t I = 0; I < Made.Types.size(); ++I)
    if (Made.Types[I] != SE_ARGUMENT_SHARED_MEMORY ||
        Parameters.hasSharedInPlace()) {
      Taken.push_back(I);
      IsBuffer.push_back(Made.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY);
    }
  Made.Uses.assign(Made.Types.size(), SE_USE_NONE);
  Made.IsDeclared = Stated;

  if (!Stated) {
    const KernelEffects Found = Module.findEffects(Symbol, IsBuffer);
    Made.Reach = Found.Reach;
    for (const unsigned I : IsBuffer.set_bits())
      Made.Uses[Taken[I]] = Found.Written[I] ? SE_USE_WRITE : SE_USE_READ;
    return;
  }
  if (Stated->size() != Taken.size())
    return;
  for (size_t I = 0; I < Taken.size(); ++I) {
    const se_parameter_use Use = Made.Uses[Taken[I]] = (*Stated)[I];
    // How far a value leads is not known, as a buffer's size is.
    if (Use == SE_USE_UNKNOWN ||
        (Use != SE_USE_NONE && Made.Types[Taken[I]] == SE_ARGUMENT_VALUE))
      return;
  }
  Made.Reach = KernelEffects::Buffers;
}

const ArgumentUses &KernelUses::get(const SE_Arguments &Arguments) {
  const llvm::ArrayRef<uint8_t> Types(Arguments.Types, Arguments.Count);
  const std::vector<se_parameter_use> *Stated = Declared;
  for (const Answer *Each = Answers; Each; Each = Each->Next)
    if (Each->IsDeclared == (Stated != nullptr) && Types.equals(Each->Types))
      return *Each;

  auto *Made = new Answer;
  Made->Types.assign(Types.begin(), Types.end());
  fill(*Made, Stated);
  while (!Answers.compare_exchange_weak(Made->Next, Made))
    ;
  return *Made;
}

} // namespace streamexecutor::detail
