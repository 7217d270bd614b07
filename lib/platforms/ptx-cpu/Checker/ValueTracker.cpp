//===- ValueTracker.cpp - Following values never written ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/ValueTracker.h"

#include <numeric>

namespace streamexecutor::ptxcpu {

static RegisterBits getLowBits(unsigned Count) {
  return ~RegisterBits(0) >> (128 - Count);
}

/// \p Bytes are laid out as a register's row.
static RegisterBits getLaneOfRow(const char *Bytes, unsigned Bits,
                                 unsigned Lane) {
  if (Bits == 1)
    return Bytes[Lane / 8] >> Lane % 8 & 1;
  RegisterBits Value = 0;
  std::memcpy(&Value, Bytes + Lane * Bits / 8, Bits / 8);
  return Value;
}

static void addLaneToRow(char *Bytes, unsigned Bits, unsigned Lane,
                         RegisterBits Value) {
  if (Bits == 1)
    Bytes[Lane / 8] |= static_cast<char>(Value << Lane % 8);
  else
    std::memcpy(Bytes + Lane * Bits / 8, &Value, Bits / 8);
}

static uint32_t getUndefinedLanes(const WarpState &W,
                                  llvm::ArrayRef<unsigned> Registers) {
  uint32_t Lanes = 0;
  for (const unsigned R : Registers)
    Lanes |= W.Undefined->getLanes(R);
  return Lanes & W.Mask;
}

RegisterBits ValueTracker::read(const WarpState &W, const Operand &O,
                                unsigned Lane, ptx::Type T) const {
  if (O.isConstant())
    return encodeConstant(O.Bits, O.Kind, T);
  if (O.Kind != Operand::Register)
    return 0;
  const Row Values = getRow(O.Index);
  return O.Width > 64 ? getLaneOfRow(W.read<char>(Values), O.Width, Lane)
                      : W.get(Values, Lane) + O.Bits;
}

bool ValueTracker::namesAll(const WarpState &W, const Operand &Members) const {
  if (Members.Kind != Operand::Register)
    return uint32_t(Members.Bits) == UINT32_MAX;
  const uint32_t *Masks = W.read<uint32_t>(getRow(Members.Index));
  return std::accumulate(Masks, Masks + WarpSize, UINT32_MAX,
                         std::bit_and<>()) == UINT32_MAX;
}

//===----------------------------------------------------------------------===//
// Uses
//===----------------------------------------------------------------------===//

void ValueTracker::report(const WarpState &W, unsigned Lane, uint32_t Origin,
                          const char *Use, const Taint &Cause) {
  const llvm::StringRef Spelling = P.Spellings[Origin],
                        First = P.Spellings[Cause.First];
  auto Describe = [&] {
    const std::string Start = Use + Launch.Names.describe(Spelling) +
                              ". It comes from ",
                      Reader = Launch.Names.describe(First);
    if (Cause.Source == Taint::AbsentLane)
      return Start + "a lane that takes no part in " + Reader;
    const std::string Memory =
                          Cause.Where == ptx::Space::Global   ? "global memory"
                          : Cause.Where == ptx::Space::Shared ? "shared memory"
                                                              : "local memory",
                      Place = Cause.Where == ptx::Space::Global
                                  ? ", first " + FirstReads.lookup(Cause.First)
                                  : "";
    if (Cause.Source == Taint::Unwritten)
      return Start + Memory + " that was never written, which " + Reader +
             " reads" + Place;
    return Start + "an undefined value that " + Reader + " finds in " + Memory +
           Place;
  };
  Launch.Found.report(Hazard::Unwritten,
                      {Order.getCluster(), LaneSet(W, 0).First + Lane},
                      Spelling, Describe, {&Launch.Names, First});
}

void ValueTracker::useAsOperand(WarpState &W, const Operand &O) {
  O.forEachLeaf([&](const Operand &Leaf) {
    const uint32_t Lanes =
        Leaf.Kind == Operand::Register ? getUndefinedLanes(W, Leaf.Index) : 0;
    if (!Lanes)
      return;
    const unsigned Lane = __builtin_ctz(Lanes);
    report(W, Lane, W.Origin,
           O.IsAddress ? "gives an undefined address to "
                       : "gives an undefined operand to ",
           W.Undefined->get(Leaf.Index, Lane).Cause);
    W.Undefined->define(Leaf.Index, Lanes);
  });
}

void ValueTracker::useInBranch(WarpState &W, const Operand &Condition) {
  const uint32_t Lanes = getUndefinedLanes(W, Condition.Index);
  if (!Lanes)
    return;
  const unsigned Lane = __builtin_ctz(Lanes);
  const Taint Cause = W.Undefined->get(Condition.Index, Lane).Cause;
  report(W, Lane, Cause.Latest, "branches on the undefined result of ", Cause);
  W.Undefined->define(Condition.Index, Lanes);
}

void ValueTracker::useInPlace(const WarpState &W, unsigned Lane,
                              const MemoryPlace &Place, uint64_t Address,
                              uint64_t Bytes) {
  if (const ByteState *States = Spaces.findUndefined(Place, Address, Bytes))
    report(W, Lane, W.Origin, "updates an undefined value with ",
           getCause(W, Place, Address, {States, Bytes}));
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

Taint ValueTracker::getCause(const WarpState &W, const Instruction &I,
                             unsigned Lane) const {
  const uint32_t Lanes = getUndefinedLanes(W, I.Uses);
  if (!Lanes)
    return FromMemory.value_or(Taint());
  if (!(Lanes >> Lane & 1))
    Lane = __builtin_ctz(Lanes);
  Taint Cause;
  for (const unsigned R : llvm::reverse(I.Uses))
    if (const UndefinedValue V = W.Undefined->get(R, Lane);
        V.Bits && V.Cause.IsComputed >= Cause.IsComputed)
      Cause = V.Cause;
  Cause.Latest = I.Origin;
  return Cause;
}

namespace {
enum class Effect {
  /// Each bit of a result is a bit of an operand.
  Moves,
  /// Some bits of a result may depend on only some of an operand.
  ComputesInParts,
  ComputesWhole,
};
} // namespace

static Effect getEffect(const Instruction &I) {
  static constexpr llvm::StringLiteral Moving[] = {"mov", "selp", "prmt",
                                                   "bfe", "bfi",  "movmatrix",
                                                   "cvta"},
                                       Bitwise[] = {"and",  "or",   "xor",
                                                    "not",  "lop3", "shl",
                                                    "shr",  "shf",  "brev",
                                                    "szext"};
  const llvm::StringRef Name = I.Meaning->Name;
  if (llvm::is_contained(Moving, Name) ||
      (I.Meaning->Kind == Opcode::Convert && I.Modifiers.empty() &&
       llvm::all_of(I.Types, std::mem_fn(&ptx::Type::isInteger))))
    return Effect::Moves;
  return llvm::is_contained(Bitwise, Name) ||
                 I.Meaning->is(Opcode::Collective) ||
                 (!I.Types.empty() && I.Types[0].Lanes > 1 &&
                  I.Meaning->Kind != Opcode::Compare)
             ? Effect::ComputesInParts
             : Effect::ComputesWhole;
}

void ValueTracker::compute(WarpState &W, const Instruction &I, const Step &S) {
  W.Origin = I.Origin;
  if (!I.Meaning->is(Opcode::Pure | Opcode::Collective))
    for (const Operand &O :
         llvm::drop_begin(I.Operands, !I.Operands.empty() &&
                                          !I.Meaning->is(Opcode::NoResult)))
      useAsOperand(W, O);
  if (!getUndefinedLanes(W, I.Uses)) {
    S.Code(W, S.Data);
    return W.Undefined->define(I.Defs, W.Mask);
  }
  const Effect How = getEffect(I);
  if (How == Effect::ComputesWhole)
    return computeWhole(W, I, S);
  // A choice is no move if what decides it is undefined.
  probe(W, I, S,
        How != Effect::Moves ||
            (I.Meaning->Kind == Opcode::Select && I.Operands[3].isPredicate() &&
             getUndefinedLanes(W, I.Operands[3].Index)));
}

void ValueTracker::computeWhole(WarpState &W, const Instruction &I,
                                const Step &S) {
  // A conversion may take only the low part of its register.
  const RegisterBits Read =
      getLowBits(I.Meaning->Kind == Opcode::Convert && I.Types.size() == 2
                     ? I.Types[1].getBits()
                     : 128);
  llvm::SmallVector<std::pair<unsigned, Taint>, WarpSize> Causes;
  LaneSet(W, getUndefinedLanes(W, I.Uses)).forEach([&](unsigned Lane) {
    if (llvm::any_of(I.Uses, [&](unsigned R) {
          return (W.Undefined->get(R, Lane).Bits & Read) != 0;
        }))
      Causes.emplace_back(Lane, getCause(W, I, Lane)).second.IsComputed = true;
  });
  S.Code(W, S.Data);
  W.Undefined->define(I.Defs, W.Mask);
  for (const auto &[Lane, Cause] : Causes)
    for (const unsigned R : I.Defs)
      W.Undefined->add(R, Lane, {getLowBits(P.RegisterBits[R]), Cause});
}

void ValueTracker::probe(WarpState &W, const Instruction &I, const Step &S,
                         bool Computes) {
  Trials.clear();
  Writes.clear();
  FromMemory.reset();
  for (const unsigned R : I.Uses) {
    const Row Input = getRow(R);
    char *Mask =
        Trials
            .addInput(W.write<char>(Input), RowLayout::getRowBytes(Input.Bits))
            .data();
    LaneSet(W, getUndefinedLanes(W, R)).forEach([&](unsigned Lane) {
      addLaneToRow(Mask, Input.Bits, Lane, W.Undefined->get(R, Lane).Bits);
    });
  }
  if (!S.Code(W, S.Data) || (!FromMemory && !getUndefinedLanes(W, I.Uses)))
    return W.Undefined->define(I.Defs, W.Mask);

  for (const unsigned R : I.Defs)
    Trials.addOutput(W.write<char>(getRow(R)),
                     RowLayout::getRowBytes(P.RegisterBits[R]));
  for (const Written &Out : Writes)
    Trials.addOutput(reinterpret_cast<char *>(Out.Address), Out.Bytes);
  IsProbing = true;
  Trials.run([&] { S.Code(W, S.Data); });
  IsProbing = false;

  Taint Causes[WarpSize];
  W.forEachActive([&](unsigned Lane) {
    Causes[Lane] = getCause(W, I, Lane);
    Causes[Lane].IsComputed |= Computes;
  });
  W.Undefined->define(I.Defs, W.Mask);
  size_t Output = 0;
  for (const unsigned R : I.Defs) {
    const char *Changes = Trials.getChanges(Output++).data();
    W.forEachActive([&](unsigned Lane) {
      W.Undefined->add(
          R, Lane,
          {getLaneOfRow(Changes, P.RegisterBits[R], Lane), Causes[Lane]});
    });
  }
  for (Written &Out : Writes) {
    Out.Place.Within = &Out.Within;
    put(W, Out.Lane, Out.Place, Out.Address, Trials.getChanges(Output++),
        Causes[Out.Lane]);
  }
}

/// The lane that a shuffle reads for \p Lane, given its third and fourth
/// operands.
static unsigned findShuffleSource(const Instruction &I, int Lane, int Distance,
                                  int Limits) {
  Distance &= 31;
  const int Segment = Limits >> 8 & 31,
            Bound = (Lane & Segment) | (Limits & 31 & ~Segment);
  if (I.has(Mod::Up))
    return Lane - Distance >= Bound ? Lane - Distance : Lane;
  const int Wanted = I.has(Mod::Down) ? Lane + Distance
                     : I.has(Mod::Bfly)
                         ? Lane ^ Distance
                         : (Lane & Segment) | (Distance & ~Segment);
  return Wanted <= Bound ? Wanted : Lane;
}

void ValueTracker::shuffle(WarpState &W, const Instruction &I, const Step &S) {
  const Operand &Given = I.Operands[1],
                &Result = *I.Operands[0].getElements().begin();
  const Operand Members =
      I.has(Mod::Sync) ? I.Operands[4] : Operand::makeInteger(UINT32_MAX);
  llvm::SmallVector<std::pair<unsigned, UndefinedValue>, 0> Undefined;
  if (W.Mask != UINT32_MAX || !namesAll(W, Members) || !W.Undefined->empty())
    W.forEachActive([&](unsigned Lane) {
      const unsigned From = findShuffleSource(
          I, Lane, read(W, I.Operands[2], Lane), read(W, I.Operands[3], Lane));
      if (!((read(W, Members, Lane) & (W.Mask | W.Guests)) >> From & 1) &&
          From != Lane)
        Undefined.push_back(
            {Lane, {UINT32_MAX, {I.Origin, I.Origin, Taint::AbsentLane}}});
      else if (Given.Kind == Operand::Register &&
               getUndefinedLanes(W, Given.Index) >> From & 1)
        Undefined.emplace_back(Lane, W.Undefined->get(Given.Index, From));
    });
  S.Code(W, S.Data);
  W.Undefined->define(I.Defs, W.Mask);
  if (Result.Kind == Operand::Register)
    for (const auto &[Lane, Value] : Undefined)
      W.Undefined->add(Result.Index, Lane, Value);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Taint ValueTracker::getCause(const WarpState &W, const MemoryPlace &Place,
                             uint64_t Address,
                             llvm::ArrayRef<ByteState> States) {
  if (Place.isGlobal() && !FirstReads.count(W.Origin))
    FirstReads[W.Origin] = Spaces.describe(Place, Address);
  const bool IsComputed = llvm::is_contained(States, ByteState::Computed);
  return {W.Origin, W.Origin,
          IsComputed || llvm::is_contained(States, ByteState::Moved)
              ? Taint::Stored
              : Taint::Unwritten,
          Place.Where, IsComputed};
}

/// \p Undefined has a mask of bits for each byte.
void ValueTracker::put(const WarpState &W, unsigned Lane,
                       const MemoryPlace &Place, uint64_t Address,
                       llvm::ArrayRef<char> Undefined, const Taint &Cause) {
  const bool IsDefined = llvm::all_of(Undefined, [](char C) { return !C; }),
             IsUse = !IsDefined && Place.isGlobal() && Cause.IsComputed;
  if (IsUse)
    report(W, Lane, W.Origin,
           "stores an undefined result in global memory with ", Cause);
  if (IsDefined || IsUse)
    return Spaces.define(Place, Address, Undefined.size());
  // A byte that is defined in part may be a bit field's.
  llvm::SmallVector<ByteState, 32> States;
  for (const char Bits : Undefined)
    States.push_back(Cause.IsComputed && Bits ? ByteState::Computed
                     : Bits == char(0xFF)     ? ByteState::Moved
                                              : ByteState::Defined);
  Spaces.setStates(Place, Address, States);
}

void ValueTracker::load(WarpState &W, const Instruction &I, unsigned Lane,
                        const MemoryPlace &Place, uint64_t Address,
                        uint64_t Bytes) {
  const ByteState *States = Spaces.findUndefined(Place, Address, Bytes);
  if (!States)
    return;
  const unsigned Size = I.Types[0].getBytes();
  for (const Operand &Element : I.Operands[0].getElements()) {
    RegisterBits Bits = 0;
    for (unsigned Byte = 0; Byte < Size; ++Byte)
      if (States[Byte] != ByteState::Defined)
        Bits |= RegisterBits(0xFF) << 8 * Byte;
    if (Bits && Element.Kind == Operand::Register)
      W.Undefined->add(Element.Index, Lane,
                       {Bits, getCause(W, Place, Address, {States, Size})});
    States += Size;
    Address += Size;
  }
}

void ValueTracker::store(WarpState &W, const Instruction &I, unsigned Lane,
                         const MemoryPlace &Place, uint64_t Address) {
  const unsigned Size = I.Types[0].getBytes();
  for (const Operand &Element : I.Operands[1].getElements()) {
    const UndefinedValue Value = Element.Kind == Operand::Register
                                     ? W.Undefined->get(Element.Index, Lane)
                                     : UndefinedValue();
    put(W, Lane, Place, Address,
        {reinterpret_cast<const char *>(&Value.Bits), Size}, Value.Cause);
    Address += Size;
  }
}

static void maskUndefined(llvm::ArrayRef<ByteState> States, char *Masks) {
  llvm::transform(States, Masks, [](ByteState State) {
    return State == ByteState::Defined ? 0 : -1;
  });
}

void ValueTracker::copyFrom(const WarpState &W, const MemoryPlace &Place,
                            uint64_t Address, uint64_t Bytes) {
  if (const ByteState *States = Spaces.findUndefined(Place, Address, Bytes)) {
    FromMemory = getCause(W, Place, Address, {States, Bytes});
    Copied.resize(Bytes);
    maskUndefined({States, Bytes}, Copied.data());
  }
}

void ValueTracker::copyTo(const WarpState &W, unsigned Lane,
                          const MemoryPlace &Place, uint64_t Address,
                          uint64_t Bytes) {
  if (Copied.empty())
    return Spaces.define(Place, Address, Bytes);
  // In global memory, the copy then overwrites the poison, so that what was
  // merely moved counts as defined.
  put(W, Lane, Place, Address, Copied, FromMemory.value_or(Taint()));
  Copied.clear();
}

void ValueTracker::transfer(WarpState &W, const Instruction &I, const Step &S) {
  probe(W, I, S, /*Computes=*/I.Meaning->is(Opcode::Accumulates));
}

void ValueTracker::noteRead(const WarpState &W, const MemoryPlace &Place,
                            uint64_t Address, uint64_t Bytes) {
  if (const ByteState *States = Spaces.findUndefined(Place, Address, Bytes)) {
    if (!FromMemory)
      FromMemory = getCause(W, Place, Address, {States, Bytes});
    maskUndefined(
        {States, Bytes},
        Trials.addInput(reinterpret_cast<char *>(Address), Bytes).data());
  }
}

void ValueTracker::noteWrite(unsigned Lane, const MemoryPlace &Place,
                             uint64_t Address, uint64_t Bytes) {
  Spaces.define(Place, Address, Bytes);
  Writes.push_back(
      {Lane, Place, Place.Within ? *Place.Within : Region(), Address, Bytes});
}

} // namespace streamexecutor::ptxcpu
