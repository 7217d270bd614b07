//===- StepTable.cpp - The steps of a kernel's blocks ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/StepTable.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

StepTable::StepTable(const Program &P, Settings Options)
    : P(P), Options(Options), Live(P), Rows(P, Live),
      Natives(P, Rows, Options.isChecked()),
      Forms(P, Rows, Options.emitsChecks()), Blocks(P.Blocks.size()) {}

void StepTable::decodeInto(Step &Place, const Instruction &I) {
  Place = I.Meaning->Decode ? Natives.decode(I) : Step();
  if (I.Meaning->Decode || I.Meaning->is(Opcode::Inert))
    return;
  llvm::SmallVector<uint64_t, 16> Data;
  Unlinked.emplace_back(&Place, Forms.add(I, Data));
  Place.Data = llvm::ArrayRef<uint64_t>(Data).copy(Allocator).data();
}

Error StepTable::decode(std::shared_ptr<const Listing> Module,
                        llvm::StringRef KernelName) {
  if (Options.FindsHazards)
    Plan =
        std::make_unique<CheckPlan>(P, Rows, Live, std::move(Module),
                                    KernelName, Options.Wanted == Tier::Steps);
  auto Compile = [&](const Instruction &I) {
    Step *Made = new (Allocator) Step;
    decodeInto(*Made, I);
    return Made;
  };
  for (size_t Index = 0; Index < Blocks.size(); ++Index) {
    const Block &Source = P.Blocks[Index];
    Step *Singles = Blocks[Index].Singles =
        Allocator.Allocate<Step>(Source.Instructions.size());
    for (size_t At = 0; At < Source.Instructions.size(); ++At) {
      Step &Place = *new (Singles + At) Step;
      if (const auto Watched =
              Plan ? Plan->watch(Index, At, Compile) : std::nullopt)
        Place = *Watched;
      else
        decodeInto(Place, Source.Instructions[At]);
    }
    if (Source.Offer)
      decodeInto(Blocks[Index].Offer, *Source.Offer);
  }
  if (Error E = Natives.takeError())
    return E;
  if (Error E = FormCode.emplace(Forms.makeUnit()).check())
    return E;
  return Plan ? Plan->finish() : Error::success();
}

const Step *StepTable::makeList(llvm::ArrayRef<Step> Steps) {
  Step *const List = Allocator.Allocate<Step>(Steps.size() + 1), *Next = List;
  for (const Step &S : Steps)
    if (S.Code)
      new (Next++) Step(S);
  new (Next) Step;
  return List;
}

Error StepTable::link() {
  if (!FormCode)
    return Error::success();
  Expected<LoadedCode> Loaded = FormCode->load();
  if (!Loaded)
    return Loaded.takeError();
  FormCode.reset();
  for (const auto &[Place, Form] : std::exchange(Unlinked, {}))
    Place->Code = Loaded->getFunction<StepCode>(Form);
  Code.push_back(std::move(*Loaded));
  for (size_t Index = 0; Index < Blocks.size(); ++Index)
    Blocks[Index].Lists[0] = Blocks[Index].Lists[1] =
        makeList({Blocks[Index].Singles, P.Blocks[Index].Instructions.size()});
  return Error::success();
}

AddressPattern StepTable::observe(const Instruction &I,
                                  const WarpState &W) const {
  if (!I.Meaning->is(Opcode::Loads | Opcode::Stores))
    return {};
  const Operand &Address = I.Operands[I.Meaning->is(Opcode::Loads)];
  if (Address.Width != 32 && Address.Width != 64)
    return {};
  const Row Base = {nullptr, Rows.getOffset(Address.Index), Address.Width};
  AddressPattern Pattern(Host::get().getVectorLanes());
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    const unsigned InSlice = Lane & (Pattern.size() - 1);
    const int64_t Distance = llvm::SignExtend64(
        W.get(Base, Lane) - W.get(Base, Lane - InSlice), Base.Bits);
    if (!llvm::isInt<30>(Distance) ||
        (Lane != InSlice && Pattern[InSlice] != Distance))
      return {};
    Pattern[InSlice] = Distance;
  }
  return Pattern;
}

bool StepTable::runSample(unsigned Index, WarpState &W, uint64_t Weight) {
  const std::vector<Instruction> &Instructions = P.Blocks[Index].Instructions;
  const bool IsFull = W.Mask == UINT32_MAX;
  Work.fetch_add(Weight * (Instructions.size() + 1), std::memory_order_relaxed);
  std::vector<AddressPattern> Patterns(IsFull ? Instructions.size() : 0);
  for (size_t I = 0; I < Instructions.size(); ++I) {
    const Step &Single = Blocks[Index].Singles[I];
    // A watched access with no pattern stays out of the strips.
    if (const Watch *X = CheckPlan::getWatch(Single);
        IsFull && (!X || X->hasOpenWindow(*W.Block)))
      Patterns[I] = observe(Instructions[I], W);
    if (Single.Code && !Single.Code(W, Single.Data))
      return false;
  }

  // If another thread is compiling, this one has better things to do than wait.
  const std::unique_lock Lock(Mutex, std::try_to_lock);
  if (!Lock)
    return true;
  Profile &Known = Profiles[{Index, IsFull}];
  if (Known.Seen.empty())
    Known.Seen = Patterns;
  bool IsSlow = !isHot(Index, W);
  for (size_t I = 0; I < Patterns.size(); ++I) {
    if (Known.Seen[I] != Patterns[I])
      Known.Seen[I].clear();
    IsSlow = IsSlow ||
             (!Known.Assumed[I].empty() && Known.Assumed[I] != Patterns[I]);
  }
  if (!IsSlow || (Known.SlowRuns += Weight) < HotRuns)
    return true;
  // The steps still work if strips cannot be made.
  const std::string Flaw = llvm::toString(addStrips(Index, IsFull, Known));
  if (!Flaw.empty() && Options.Wanted == Tier::Strips)
    W.fail(W.getFirstLane(), Flaw);
  return !W.Block->HasFailed;
}

Error StepTable::addStrips(unsigned Index, bool IsFull, Profile &Known) {
  Known.SlowRuns = 0;
  Blocks[Index].IsHot[IsFull] = true;
  Known.Assumed = Known.Seen;
  const llvm::ArrayRef<Step> Singles(Blocks[Index].Singles,
                                     P.Blocks[Index].Instructions.size());
  std::vector<uint32_t> Guards(Singles.size(), StripPlan::Unguarded);
  for (size_t At = 0; At < Singles.size(); ++At)
    if (const Watch *X = CheckPlan::getWatch(Singles[At]))
      Guards[At] =
          IsFull && X->Action == Watch::Load && !Known.Assumed[At].empty()
              ? X->Read
              : StripPlan::InNoStrip;
  const StripPlan Fused(P, Rows, Live, Index, IsFull, Options.emitsChecks(),
                        Known.Assumed, Guards);
  if (Fused.getStrips().empty())
    return Error::success();
  Expected<LoadedCode> Loaded = Fused.makeUnit().load();
  if (!Loaded)
    return Loaded.takeError();

  std::vector<Step> Steps = Singles;
  size_t Number = 0;
  for (const StripPlan::Strip &S : Fused.getStrips()) {
    std::fill_n(&Steps[S.Begin], S.End - S.Begin, Step());
    Steps[S.Begin] = {Loaded->getFunction<StepCode>(Number++),
                      makeList(Singles.slice(S.Begin, S.End - S.Begin))};
  }
  Code.push_back(std::move(*Loaded));
  Blocks[Index].Lists[IsFull].store(makeList(Steps), std::memory_order_release);
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
