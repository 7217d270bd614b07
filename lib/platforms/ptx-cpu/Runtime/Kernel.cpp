//===- Kernel.cpp - A kernel and its code ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Kernel.h"
#include "Support/Structs.h"
#include "platforms/ptx-cpu/Analysis/SplitRegisters.h"
#include "platforms/ptx-cpu/CodeGen/WholeKernel.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

/// So short a kernel is compiled whole as quickly as its forms are.
constexpr size_t ShortLength = 64;

/// Long blocks and many live registers are the marks of tile code. LLVM is slow
/// to compile that whole, and strips run it faster.
static bool suitsWhole(const Program &P, const Liveness &Live) {
  constexpr size_t MaxLength = 2000, MaxBlockLength = 256, MaxLive = 64;
  if (P.countInstructions() > MaxLength)
    return false;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
    if (P.Blocks[Index].Instructions.size() > MaxBlockLength ||
        Live.getLiveIn(Index).count() > MaxLive)
      return false;
  return true;
}

CompiledKernel::CompiledKernel(const Variant &Form, CodeLayout Layout,
                               KernelCode Code)
    : Form(Form), Layout(std::move(Layout)), Code(Code),
      CanSplit(llvm::any_of(this->Layout.Pauses, [](const auto &Point) {
        return Point.second != Pause::Barrier;
      })) {}

Kernel::Kernel(const Symbols &Module, const ptx::Function &Declaration,
               Program P, Settings Options)
    : Module(Module), Declaration(Declaration), Flat(std::move(P)),
      Options(Options), Length(Flat.countInstructions()), Steps(Flat, Options),
      Interpreted({WarpSize, /*IsInRows=*/false, Options.isChecked()},
                  Steps.getLayout(), Interpreter::resume),
      SuitsWhole(!Options.FindsHazards && WholeKernel::isPossible(Flat) &&
                 (Options.Wanted == Tier::Whole ||
                  (Options.Wanted == Tier::Automatic &&
                   suitsWhole(Flat, Steps.getSteps().getLiveness())))) {
  Interpreted.Steps = &Steps;
}

Expected<std::unique_ptr<Kernel>>
Kernel::create(const Symbols &Module, const ptx::Function &Declaration,
               Program Flat, Settings Options) {
  // The checker follows pointers by their registers.
  if (Options.FindsHazards)
    Flat = splitRegisters(std::move(Flat));
  std::unique_ptr<Kernel> Made(
      new Kernel(Module, Declaration, std::move(Flat), Options));
  if (Error E =
          Made->Steps.getSteps().decode(Module.getListing(), Declaration.Name))
    return E;
  return Made;
}

Variant Kernel::chooseVariant(const uint32_t (&Block)[3]) const {
  Variant Form;
  Form.IsChecked = Options.isChecked();
  // Narrower vectors keep the lanes in one row, where their addresses are back
  // to back.
  const bool IsOneRow = Block[1] == 1 && Block[2] == 1;
  if (!IsOneRow && !Flat.NeedsWholeWarps && Block[0] % 8 == 0)
    Form.Width = std::min(Block[0] & -Block[0], WarpSize);
  Form.IsInRows = IsOneRow || Block[0] % Form.Width == 0;
  Form.IsFull = getVolume(Block) % Form.Width == 0;
  return Form;
}

Error Kernel::addWhole(const Variant &Form, bool IsWanted) {
  const auto [Known, IsNew] = Wholes.try_emplace(Form);
  if (Known->second || (!IsWanted && !IsNew))
    return Error::success();
  WholeKernel Whole(Flat, Form);
  if (Options.Wanted != Tier::Whole && Whole.isTangled()) {
    SuitsWhole = false;
    return Error::success();
  }
  if (!IsWanted && !Whole.getUnit().isCached())
    return Error::success();
  Expected<LoadedCode> Loaded = Whole.getUnit().load();
  if (!Loaded)
    return Loaded.takeError();
  const auto Code = Loaded->getFunction<KernelCode>(0);
  Known->second.emplace(CompiledKernel(Form, Whole.getLayout(), Code),
                        std::move(*Loaded));
  return Error::success();
}

Expected<const CompiledKernel *> Kernel::getCode(const uint32_t (&Block)[3],
                                                 uint64_t BlockCount) {
  const Variant Form = chooseVariant(Block);
  const uint64_t Warps = llvm::SaturatingMultiply<uint64_t>(
      BlockCount, llvm::divideCeil(getVolume(Block), WarpSize));
  const std::lock_guard Lock(Mutex);
  if (SuitsWhole)
    if (Error E = addWhole(Form, Options.Wanted == Tier::Whole ||
                                     Length <= ShortLength ||
                                     Warps >= getHotRuns() || hasProvedHot())) {
      if (Options.Wanted == Tier::Whole)
        return E;
      // The interpreter may still work.
      llvm::consumeError(std::move(E));
      SuitsWhole = false;
    }
  if (const auto Known = Wholes.find(Form);
      Known != Wholes.end() && Known->second)
    return &Known->second->first;
  if (Error E = Steps.getSteps().link())
    return E;
  return &Interpreted;
}

} // namespace streamexecutor::ptxcpu
