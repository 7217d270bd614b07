//===- System.cpp - Traps, hints and the device's library -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Frontend/Allocations.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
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

template <Callout Function, bool HasResult> void lowerLibraryCall(Emitter &E) {
  Values Inputs;
  for (size_t I = HasResult; I < E.countOperands(); ++I)
    Inputs.push_back(E.in(I, U64));
  for (const Value Result : E.callOut(Function, Inputs, HasResult))
    E.out(Result);
  E.returnIfFailed();
}

enum FailureCause {
  Trap,
  Breakpoint,
  StackOverflow,
  NoTarget,
  BadStackPointer
};

template <FailureCause Cause> void emitFailure(Emitter &E) {
  E.callOut(callouts::fail, {}, 0, Cause);
  E.returnIfFailed();
}

void lowerStackCheck(Emitter &E) {
  const Value Bottom = E.spread(
      SE_FIELD(E, Local) + E.FirstThread * E.P.LocalBytes + E.P.AllocaBytes,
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
        emitFailure<StackOverflow>(E);
        E.Mask = All;
        return Values();
      });
}

void lowerRoutineCall(Emitter &E) {
  E.callRoutine(E.operand(0), E.asScalar([&] { return E.in(1, U64); }));
}

void decodeRoutineCall(NativeDecoder &D) {
  D.bind([Entry = D.immediate(0), Frames = D.input(D.operand(1), U64),
          Pitch = D.P.LocalBytes](WarpState &W) {
    const unsigned Lane = W.getFirstLane();
    W.callRoutine(Entry, W.get(Frames, Lane) - Lane * Pitch);
  });
}

/// No policy means anything here.
void lowerCreatePolicy(Emitter &E) {
  E.ignore({Mod::Fractional, Mod::Range, Mod::Cvt, Mod::Global, Mod::L2});
  E.operand(std::max<size_t>(E.countOperands(), 1) - 1);
  E.out(E.constant(0, 64));
}

} // namespace

void callouts::free(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    Allocation().reset(reinterpret_cast<char *>(L.Values[0][I]));
  });
}

void callouts::allocate(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    L.Values[0][I] = reinterpret_cast<uintptr_t>(
        allocateZeroed(L.Values[0][I], 16).release());
  });
}

void callouts::failAssertion(Lanes &L) {
  // Each thread prints the line that it does on a GPU.
  const BlockState &Block = *L.Caller.Block;
  L.forEachActive([&](unsigned I) {
    const unsigned Thread = L.Caller.getThread(I);
    std::fprintf(stderr,
                 "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion "
                 "`%s` failed.\n",
                 toText(L.Values[1][I]), uint32_t(L.Values[2][I]),
                 toText(L.Values[3][I]), Block.Index[0], Block.Index[1],
                 Block.Index[2], Block.ThreadIndices[0][Thread],
                 Block.ThreadIndices[1][Thread], Block.ThreadIndices[2][Thread],
                 toText(L.Values[0][I]));
  });
  const unsigned I = __builtin_ctz(L.Caller.Mask);
  L.Caller.fail(I, Twine(toText(L.Values[1][I])) + ":" +
                       Twine(uint32_t(L.Values[2][I])) + ": " +
                       toText(L.Values[3][I]) + ": assertion `" +
                       toText(L.Values[0][I]) + "` failed");
}

void callouts::print(Lanes &L) {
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

void callouts::fail(Lanes &L) {
  static constexpr const char *Causes[] = {
      "it executed a trap", "it reached a breakpoint", "the stack overflowed",
      "it jumped to none of the possible targets",
      "it restores a pointer that is not in the stack"};
  L.Caller.fail(L.Caller.getFirstLane(), Causes[L.Option]);
}

void lowerNothing(Emitter &) {}

llvm::ArrayRef<Opcode> getSystemOpcodes() {
  constexpr unsigned NoResult = Opcode::NoResult,
                     Inert = NoResult | Opcode::Inert;
  static constexpr Opcode Table[] = {
      {"trap", "", NoResult, emitFailure<Trap>},
      {"brkpt", "", NoResult, emitFailure<Breakpoint>},
      {"nanosleep", "", Inert | Opcode::Polls, lowerNothing},
      {"griddepcontrol", "", Inert, lowerNothing},
      {"setmaxnreg", "", Inert, lowerNothing},
      {"pmevent", "", Inert, lowerNothing},
      {"prefetch", "", Inert, lowerNothing},
      {"prefetchu", "", Inert, lowerNothing},
      {"applypriority", "", Inert, lowerNothing},
      {"discard", "", Inert, lowerNothing},
      {"createpolicy", "", Opcode::Pure, lowerCreatePolicy},
      // These stand for calls, and for checks that jumps need.
      {"%vprintf", "", 0, lowerLibraryCall<callouts::print, true>},
      {"%__assertfail", "", NoResult,
       lowerLibraryCall<callouts::failAssertion, false>},
      {"%malloc", "", 0, lowerLibraryCall<callouts::allocate, true>},
      {"%free", "", NoResult, lowerLibraryCall<callouts::free, false>},
      {"%call", "", NoResult, decodeRoutineCall, lowerRoutineCall},
      {"%pollingcall", "", NoResult | Opcode::Polls, decodeRoutineCall,
       lowerRoutineCall},
      {"%checkstack", "", NoResult, lowerStackCheck},
      {"%overflow", "", NoResult, emitFailure<StackOverflow>},
      {"%badstack", "", NoResult, emitFailure<BadStackPointer>},
      {"%lost", "", NoResult, emitFailure<NoTarget>},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
