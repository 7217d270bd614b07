//===- System.cpp - Traps, hints and the device's library -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/Frontend/Allocations.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "llvm/Support/Format.h"

#include <cstring>

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

namespace {

const char *toText(uint64_t Address) {
  return Address ? reinterpret_cast<const char *>(Address) : "(null)";
}

/// Reads a kernel's variable arguments, each aligned to its size.
struct ArgumentReader {
  template <typename T> T next() {
    T Result = {};
    Offset = llvm::alignTo(Offset, sizeof(T)) + sizeof(T);
    if (Begin)
      std::memcpy(&Result, Begin + Offset - sizeof(T), sizeof(T));
    ++Count;
    return Result;
  }

  const char *Begin;
  size_t Offset = 0;
  unsigned Count = 0;
};

/// Formats one conversion. Only one that has been read whole reaches the C
/// library.
void formatOne(StringRef &Format, ArgumentReader &Arguments,
               llvm::raw_ostream &OS) {
  const StringRef Flags = Format.take_while(
      [](char C) { return StringRef("-+ #.*0123456789").contains(C); });
  const StringRef Size = Format.drop_front(Flags.size()).take_while([](char C) {
    return StringRef("hlzjt").contains(C);
  });
  const StringRef Kind = Format.substr(Flags.size() + Size.size(), 1);
  Format = Format.substr(Flags.size() + Size.size() + 1);
  std::string Spec = "%";
  for (const char C : Flags)
    Spec +=
        C == '*' ? std::to_string(Arguments.next<int>()) : std::string(1, C);
  auto Print = [&](StringRef Modifier, auto Argument) {
    Spec += (Modifier + Kind).str();
    std::string Text(
        std::clamp(std::snprintf(nullptr, 0, Spec.c_str(), Argument), 0,
                   1 << 20),
        '\0');
    std::snprintf(Text.data(), Text.size() + 1, Spec.c_str(), Argument);
    OS << Text;
  };

  if (Kind.empty() || Kind == "%")
    OS << '%';
  else if (StringRef("diouxX").contains(Kind) &&
           Size.find_first_not_of('h') != StringRef::npos)
    Print("ll", Arguments.next<long long>());
  else if (StringRef("diouxXc").contains(Kind))
    Print(Kind == "c" ? "" : Size.take_front(2), Arguments.next<int>());
  else if (StringRef("aAeEfFgG").contains(Kind))
    Print("", Arguments.next<double>());
  else if (Kind == "s")
    Print("", toText(Arguments.next<uint64_t>()));
  else if (Kind == "p")
    Print("", Arguments.next<void *>());
  else
    OS << Spec << Size << Kind;
}

void print(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    ArgumentReader Arguments = {reinterpret_cast<const char *>(L.Values[1][I])};
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    for (StringRef Format = toText(L.Values[0][I]); !Format.empty();) {
      const StringRef Plain =
          Format.take_until([](char C) { return C == '%'; });
      OS << Plain;
      if (Format = Format.drop_front(Plain.size()); Format.consume_front("%"))
        formatOne(Format, Arguments, OS);
    }
    std::fwrite(Text.data(), 1, Text.size(), stdout);
    L.Values[0][I] = Arguments.Count;
  });
  std::fflush(stdout);
}

void failAssertion(Lanes &L) {
  const unsigned I = __builtin_ctz(L.Mask);
  BlockRunner::fail(L, I,
                    Twine(toText(L.Values[1][I])) + ":" +
                        Twine(uint32_t(L.Values[2][I])) + ": " +
                        toText(L.Values[3][I]) + ": assertion `" +
                        toText(L.Values[0][I]) + "` failed");
}

void allocateForLanes(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    L.Values[0][I] = reinterpret_cast<uintptr_t>(
        allocateZeroed(L.Values[0][I], 16).release());
  });
}

void freeForLanes(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    Allocation().reset(reinterpret_cast<char *>(L.Values[0][I]));
  });
}

template <Callout Function, bool HasResult> void lowerLibraryCall(Emitter &E) {
  Values Inputs;
  for (size_t I = HasResult; I < E.countOperands(); ++I)
    Inputs.push_back(E.in(I, U64));
  for (const Value Result : E.callOut(Function, Inputs, HasResult))
    E.out(Result);
  E.returnIfFailed();
}

void failWithReason(Lanes &L) {
  BlockRunner::fail(L, __builtin_ctz(L.Mask), toText(L.Option));
}

void emitFailure(Emitter &E, const char *Reason) {
  E.callOut(failWithReason, {}, 0, reinterpret_cast<uintptr_t>(Reason));
  E.returnIfFailed();
}

void lowerStackCheck(Emitter &E) {
  const Value Bottom =
      E.spread(SE_FIELD(E, Local) + E.Warp * (E.V.Width * E.P.LocalBytes),
               static_cast<int64_t>(E.P.LocalBytes));
  const Value HostFrame =
      E.wrap(E.B.CreatePtrToInt(E.allocate(E.B.getInt8Ty()), E.B.getInt64Ty()));
  const Value Overflows =
      (E.toBits(E.in(0, U64) < Bottom) & E.Mask)
          .unless(HostFrame < SE_FIELD(E, StackLimit), E.Mask);
  E.branch(
      Overflows == 0, [] { return Values(); },
      [&] {
        const Value All = std::exchange(E.Mask, Overflows);
        emitFailure(E, "the stack overflowed");
        E.Mask = All;
        return Values();
      });
}

void lowerRoutineCall(Emitter &E) {
  llvm::Function *Caller = E.B.GetInsertBlock()->getParent();
  E.B.CreateCall(E.Functions[E.operand(0).Bits],
                 {Caller->getArg(0), E.Mask.resize(32), E.Warp,
                  E.asScalar([&] { return E.in(1, U64); })});
  E.returnIfFailed();
}

void lowerNothing(Emitter &E) {
  for (const StringRef Modifier : E.get().Modifiers)
    E.take(Modifier);
  for (size_t I = 0; I < E.countOperands(); ++I)
    E.operand(I);
  if (!E.get().Defs.empty())
    E.out(E.constant(0, 64));
}

} // namespace

llvm::ArrayRef<Opcode> getSystemOpcodes() {
  constexpr unsigned NoResult = Opcode::NoResult;
  static constexpr Opcode Table[] = {
      {"trap", "", NoResult,
       [](Emitter &E) { emitFailure(E, "it executed a trap"); }},
      {"brkpt", "", NoResult,
       [](Emitter &E) { emitFailure(E, "it reached a breakpoint"); }},
      {"nanosleep", "", NoResult | Opcode::Polls, lowerNothing},
      {"griddepcontrol", "", NoResult, lowerNothing},
      {"setmaxnreg", "", NoResult, lowerNothing},
      {"pmevent", "", NoResult, lowerNothing},
      {"prefetch", "", NoResult, lowerNothing},
      {"prefetchu", "", NoResult, lowerNothing},
      {"applypriority", "", NoResult, lowerNothing},
      {"discard", "", NoResult, lowerNothing},
      {"createpolicy", "", Opcode::Pure, lowerNothing},
      // These stand for calls, and for checks that jumps need.
      {"%vprintf", "", 0, lowerLibraryCall<print, true>},
      {"%__assertfail", "", NoResult, lowerLibraryCall<failAssertion, false>},
      {"%malloc", "", 0, lowerLibraryCall<allocateForLanes, true>},
      {"%free", "", NoResult, lowerLibraryCall<freeForLanes, false>},
      {"%call", "", NoResult, lowerRoutineCall},
      {"%pollingcall", "", NoResult | Opcode::Polls, lowerRoutineCall},
      {"%checkstack", "", NoResult, lowerStackCheck},
      {"%lost", "", NoResult,
       [](Emitter &E) {
         emitFailure(E, "it jumped to none of the possible targets");
       }},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
