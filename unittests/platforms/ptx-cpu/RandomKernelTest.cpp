//===- RandomKernelTest.cpp - Random kernels, against C++ -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// ctest runs this in each tier, so it checks what each does with divergence,
/// shared rows, strides and patterns of addresses.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

constexpr unsigned RegisterCount = 6, InputWords = 2048;

/// One block's threads, which go through each statement together.
struct Threads {
  std::vector<std::array<uint32_t, RegisterCount>> Registers;
  std::vector<uint32_t> Input;
  std::vector<bool> HasExited;
};

using Active = std::vector<bool>;

/// As PTX, and as what it does.
struct Statement {
  std::string Text;
  std::function<void(Threads &, const Active &)> Run;
};

template <typename F> Statement forEachThread(std::string Text, F Run) {
  return {std::move(Text), [Run](Threads &All, const Active &Mask) {
            for (unsigned T = 0; T < Mask.size(); ++T)
              if (Mask[T] && !All.HasExited[T])
                Run(All, All.Registers[T].data(), T);
          }};
}

class KernelMaker {
public:
  explicit KernelMaker(unsigned Seed) : Random(Seed) {}

  Statement makeSequence(unsigned Length, unsigned Depth) {
    std::vector<Statement> Parts;
    std::string Text;
    while (Parts.size() < Length)
      Text += Parts.emplace_back(makeStatement(Depth)).Text + '\n';
    return {Text, [Parts](Threads &All, const Active &Mask) {
              for (const Statement &Part : Parts)
                Part.Run(All, Mask);
            }};
  }

private:
  unsigned pick(unsigned Count) { return Random() % Count; }

  /// Some make the thread's number wrap within a warp.
  uint32_t pickConstant() {
    const uint32_t Constants[] = {0, 1, 4, 37, 0x7FFFFFF0, 0xFFFFFFF7};
    return Constants[pick(std::size(Constants))];
  }

  Statement makeStatement(unsigned Depth) {
    const unsigned To = pick(RegisterCount), A = pick(RegisterCount),
                   B = pick(RegisterCount);
    const uint32_t C = pickConstant();
    auto Spell = [&](const char *Text) {
      return llvm::formatv(Text, To, A, B, C).str();
    };
    switch (pick(Depth < 3 ? 11 : 7)) {
    case 0:
      return forEachThread(
          Spell("add.u32 %r{0}, %t, {3};"),
          [=](Threads &, uint32_t *R, unsigned T) { R[To] = T + C; });
    case 1:
      return forEachThread(
          Spell("mad.lo.u32 %r{0}, %r{1}, {3}, %r{2};"),
          [=](Threads &, uint32_t *R, unsigned) { R[To] = R[A] * C + R[B]; });
    case 2:
      return forEachThread(
          Spell("xor.b32 %r{0}, %r{1}, %r{2};"),
          [=](Threads &, uint32_t *R, unsigned) { R[To] = R[A] ^ R[B]; });
    case 3:
      return forEachThread(
          Spell("mov.u32 %r{0}, {3};"),
          [=](Threads &, uint32_t *R, unsigned) { R[To] = C; });
    case 4:
      return forEachThread(Spell("mul.wide.s32 %w, %r{1}, 3; add.u64 %w, %w, "
                                 "1; shr.u64 %w, %w, 7; "
                                 "cvt.u32.u64 %r{0}, %w;"),
                           [=](Threads &, uint32_t *R, unsigned) {
                             R[To] =
                                 uint64_t(int64_t(int32_t(R[A])) * 3 + 1) >> 7;
                           });
    case 5:
    case 6:
      return makeLoads(A);
    case 7:
    case 8:
      return makeBranch(A, B, Depth);
    case 9:
      return makeLoop(A, To, Depth);
    default:
      return Depth ? makeExit(A) : makeExchange(To, A);
    }
  }

  /// Neighbouring words, from an address that often has a pattern.
  Statement makeLoads(unsigned Index) {
    const unsigned Shift = pick(3), Scale = 1 << pick(4), Count = 1 + pick(4);
    std::string Text = llvm::formatv("shr.u32 %v, %r{0}, {1}; and.b32 %v, %v, "
                                     "127; mad.wide.u32 %w, %v, {2}, %in;",
                                     Index, Shift, Scale * 4);
    std::vector<unsigned> Places;
    for (unsigned I = 0; I < Count; ++I)
      Text += llvm::formatv("ld.global.u32 %r{0}, [%w+{1}];",
                            Places.emplace_back(pick(RegisterCount)), 4 * I);
    return forEachThread(Text, [=](Threads &All, uint32_t *R, unsigned) {
      unsigned At = (R[Index] >> Shift & 127) * Scale;
      for (const unsigned Place : Places)
        R[Place] = All.Input[At++];
    });
  }

  Statement makeBranch(unsigned A, unsigned B, unsigned Depth) {
    const char *const Relations[] = {"lt.s32", "le.u32", "eq.u32", "gt.s32"};
    const unsigned Which = pick(4);
    const Statement Body = makeSequence(1 + pick(3), Depth + 1);
    return {llvm::formatv(
                "{{ setp.{0} %q, %r{1}, %r{2}; @!%q bra after; {3} after: }",
                Relations[Which], A, B, Body.Text),
            [=](Threads &All, Active Mask) {
              for (unsigned T = 0; T < Mask.size(); ++T) {
                const uint32_t X = All.Registers[T][A], Y = All.Registers[T][B];
                const bool Truths[] = {int32_t(X) < int32_t(Y), X <= Y, X == Y,
                                       int32_t(X) > int32_t(Y)};
                Mask[T] = Mask[T] && Truths[Which];
              }
              Body.Run(All, Mask);
            }};
  }

  /// Each thread goes round up to four times, and then keeps its count.
  Statement makeLoop(unsigned Limit, unsigned To, unsigned Depth) {
    const Statement Body = makeSequence(1 + pick(3), Depth + 1);
    return {llvm::formatv("{{ .reg .b32 %i, %n; and.b32 %n, %r{0}, 3; mov.u32 "
                          "%i, 0; again: {1}"
                          "add.u32 %i, %i, 1; setp.le.u32 %q, %i, %n; @%q bra "
                          "again; mov.u32 %r{2}, %i; }",
                          Limit, Body.Text, To),
            [=](Threads &All, Active Mask) {
              const auto Before = All.Registers;
              for (unsigned Round = 1; Round <= 4; ++Round) {
                Body.Run(All, Mask);
                for (unsigned T = 0; T < Mask.size(); ++T)
                  if (Mask[T] && Round > (Before[T][Limit] & 3)) {
                    All.Registers[T][To] = Round;
                    Mask[T] = false;
                  }
              }
            }};
  }

  Statement makeExit(unsigned A) {
    return forEachThread(
        llvm::formatv("and.b32 %v, %r{0}, 15; setp.eq.u32 %q, %v, 3; @%q exit;",
                      A),
        [=](Threads &All, uint32_t *R, unsigned T) {
          All.HasExited[T] = (R[A] & 15) == 3;
        });
  }

  /// Each thread takes a value from one in another warp, or else a zero.
  Statement makeExchange(unsigned To, unsigned From) {
    return {
        llvm::formatv("mov.u32 %v, s; mad.lo.u32 %v, %t, 4, %v; st.shared.u32 "
                      "[%v], %r{1}; "
                      "bar.sync 0; ld.shared.u32 %r{0}, [%v+140]; bar.sync 0; "
                      "st.shared.u32 [%v], 0; bar.sync 0;",
                      To, From),
        [=](Threads &All, const Active &Mask) {
          const auto Before = All.Registers;
          for (unsigned T = 0, Other = 35; T < Mask.size(); ++T, ++Other)
            All.Registers[T][To] = Other < Mask.size() && !All.HasExited[Other]
                                       ? Before[Other][From]
                                       : 0;
        }};
  }

  std::mt19937 Random;
};

TEST_F(PTXOnCPU, RandomKernelsDoWhatTheirStatementsSay) {
  const Device Dev = open();
  std::vector<uint32_t> Input(InputWords);
  std::generate(Input.begin(), Input.end(), std::mt19937(1));
  const auto In = upload(Dev, Input);
  for (unsigned Seed = 0; Seed < 30; ++Seed) {
    const unsigned Count = Seed % 3 ? 128 : 83;
    const Statement Body = KernelMaker(Seed).makeSequence(12, 0);
    std::string Text = R"(.entry k(.param .u64 in, .param .u64 out) {
      .reg .pred %q; .reg .b32 %t, %v, %r<6>; .reg .b64 %in, %w; .shared .u32 s[256];
      ld.param.u64 %in, [in]; mov.u32 %t, %tid.x; mov.u32 %v, s; mad.lo.u32 %v, %t, 4, %v;
      st.shared.u32 [%v+140], 0; bar.sync 0;)";
    Threads All = {
        {Count, std::array<uint32_t, RegisterCount>()}, Input, Active(Count)};
    for (unsigned R = 0; R < RegisterCount; ++R) {
      Text += llvm::formatv("mul.lo.u32 %r{0}, %t, {0};", R);
      for (unsigned T = 0; T < Count; ++T)
        All.Registers[T][R] = T * R;
    }
    Text += Body.Text + "ld.param.u64 %w, [out]; mad.wide.u32 %w, %t, 24, %w;";
    for (unsigned R = 0; R < RegisterCount; ++R)
      Text += llvm::formatv("st.global.u32 [%w+{1}], %r{0};", R, 4 * R);

    Body.Run(All, Active(Count, true));
    std::vector<uint32_t> Wanted;
    for (unsigned T = 0; T < Count; ++T)
      for (const uint32_t Value : All.Registers[T])
        Wanted.push_back(All.HasExited[T] ? 0 : Value);
    const auto Out = upload(Dev, std::vector<uint32_t>(Wanted.size()));
    const Module M = must(Dev.loadModule(makePTX(Text + "}", "sm_80", "8.0")));
    ASSERT_OK(must(Dev.createStream())
                  .thenLaunch(Count, 1, must(M.getKernel("k")), In, Out)
                  .blockHostUntilDone());
    ASSERT_EQ(download(Dev, Out), Wanted) << "seed " << Seed << '\n' << Text;
  }
}

} // namespace
} // namespace streamexecutor::conformance
