//===- TilesTest.cpp - The tuned routines against the plain way -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Matrices/Product.h"

#include <algorithm>
#include <cstring>
#include <gtest/gtest.h>
#include <random>

namespace streamexecutor::ptxcpu {
namespace {

struct TunedRoutines {
  const char *Name;
  const TileRoutines *Routines;
  bool (*CanRun)();

  friend std::ostream &operator<<(std::ostream &OS, const TunedRoutines &T) {
    return OS << T.Name;
  }
};

const TunedRoutines AllTunedRoutines[] = {
    {"Portable", &PortableTileRoutines, [] { return true; }},
#ifdef __x86_64__
    {"AVX2", &AVX2TileRoutines,
     [] {
       return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
     }},
    {"AVX512", &AVX512TileRoutines,
     [] {
       return __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512vl");
     }},
#endif
};

/// A register, or a core matrix.
struct alignas(64) CoreWords : std::array<uint32_t, 32> {};

class Tiles : public testing::TestWithParam<TunedRoutines> {
protected:
  using T = ElementType;

  void SetUp() override {
    if (!GetParam().CanRun())
      GTEST_SKIP() << "this processor cannot run them";
  }

  /// Floats have few bits and lie near 1, so that all sums are exact. With
  /// \p IsRare, some are infinite or NaN.
  uint32_t drawWord(T Type, bool IsRare) {
    if (Type == T::S32 && IsRare)
      return 0x80000000 + (int32_t(Random()) >> 20);
    if (isInteger(Type))
      return Random();
    const unsigned Bits = getBits(Type),
                   Exponent = Type == T::E4M3                     ? 4
                              : Type == T::F16 || Type == T::E5M2 ? 5
                                                                  : 8,
                   Low = Bits - Exponent - 3;
    uint32_t Word = Type == T::TF32 ? Random() % 0x2000 : 0;
    for (unsigned At = 0; At < 32; At += Bits) {
      const uint32_t Size = IsRare && Random() % 64 == 0
                                ? ((4 << Exponent) - 1 - Random() % 2 * 3)
                                          << Low |
                                      (Type == T::E4M3 ? 7 : 0)
                                : ((2 << Exponent) - 8 + Random() % 12) << Low;
      Word |= (Size | Random() % 2 << (Bits - 1)) << At;
    }
    return Word;
  }

  Fragment addFragment(T Type, FragmentLayout Layout, bool IsRare = false) {
    Fragment F = {Type, std::move(Layout), {}};
    while (F.Registers.size() < F.countRegisters()) {
      F.Registers.push_back(
          {nullptr, uint32_t(Rows.size() * sizeof(CoreWords))});
      for (uint32_t &Word : Rows.emplace_back())
        Word = drawWord(Type, IsRare);
    }
    return F;
  }

  MatrixProduct makeProduct(T A, T B, T C, T D, unsigned M, unsigned N,
                            unsigned Depth, bool IsRare = false) {
    const unsigned K = Depth * 128 / getBits(A);
    Rows.clear();
    MatrixProduct P;
    P.A = addFragment(A, FragmentLayout::makeFactor(A, M, K), IsRare);
    P.B = addFragment(B, FragmentLayout::makeFactor(B, N, K, 8), IsRare);
    P.C = addFragment(C, FragmentLayout::makeBlocks(M, N, 2), IsRare);
    P.D = addFragment(D, P.C.Layout);
    return P;
  }

  /// The rows of the registers of \p F, shuffled.
  std::vector<int32_t> scatter(const Fragment &F) {
    std::vector<int32_t> Offsets;
    for (const MatrixRegister &R : F.Registers)
      for (unsigned Row = 0; Row < 8; ++Row)
        Offsets.push_back(R.Offset + 16 * Row);
    std::shuffle(Offsets.begin(), Offsets.end(), Random);
    return Offsets;
  }

  char *getBase() { return reinterpret_cast<char *>(Rows.data()); }

  testing::AssertionResult agree(const MatrixProduct &P,
                                 ProductOperands With = {nullptr, nullptr,
                                                         nullptr, true}) {
    const std::optional<TiledProduct> Tiled = TiledProduct::plan(P);
    if (!Tiled)
      return testing::AssertionFailure() << "it is not tuned";
    std::vector<CoreWords> Plain = Rows, Tuned = Rows;
    With.Rows = reinterpret_cast<char *>(Plain.data());
    multiplyPlainly(P, With);
    With.Rows = reinterpret_cast<char *>(Tuned.data());
    Tiled->run(*GetParam().Routines, With);
    for (size_t R = 0; R < Rows.size(); ++R)
      for (unsigned Lane = 0; Lane < 32; ++Lane)
        if (Tuned[R][Lane] != Plain[R][Lane])
          return testing::AssertionFailure()
                 << "lane " << Lane << " of register " << R << " has "
                 << Tuned[R][Lane] << ", not " << Plain[R][Lane];
    return testing::AssertionSuccess();
  }

  std::mt19937 Random;
  std::vector<CoreWords> Rows;
};

TEST_P(Tiles, MultiplyEachTypeAsThePlainWayDoes) {
  static constexpr T Types[][4] = {
      {T::F16, T::F16, T::F32, T::F32},   {T::F16, T::F16, T::F16, T::F16},
      {T::F16, T::F16, T::F16, T::F32},   {T::F16, T::F16, T::F32, T::F16},
      {T::BF16, T::BF16, T::F32, T::F32}, {T::TF32, T::TF32, T::F32, T::F32},
      {T::E4M3, T::E5M2, T::F32, T::F32}, {T::E5M2, T::E4M3, T::F16, T::F16},
      {T::S8, T::U8, T::S32, T::S32},     {T::U8, T::S8, T::S32, T::S32},
      {T::S4, T::U4, T::S32, T::S32},     {T::U4, T::S4, T::S32, T::S32}};
  for (const auto &[A, B, C, D] : Types)
    for (unsigned Bits = 0; Bits < 64; ++Bits) {
      MatrixProduct P =
          makeProduct(A, B, C, D, Bits & 1 ? 32 : 16, Bits & 1 ? 8 : 24,
                      Bits & 2 ? 2 : 1, /*IsRare=*/Bits & 4);
      (isInteger(A) ? P.Saturates : P.Negates) = Bits & 8;
      if (Bits & 32 && C == D)
        P.D = P.C;
      EXPECT_TRUE(agree(P, {nullptr, nullptr, nullptr, !(Bits & 16)}))
          << "type " << int(A) << ", variant " << Bits;
    }
}

TEST_P(Tiles, ReadFactorsFromMemory) {
  for (const T Type : {T::F16, T::BF16, T::TF32, T::E4M3, T::S8})
    for (unsigned Transposed = 0; Transposed < (getBits(Type) == 16 ? 4 : 1);
         ++Transposed) {
      const T Sum = isInteger(Type) ? T::S32 : T::F32;
      MatrixProduct P =
          makeProduct(Type, Type, Sum, Sum, 16, 40, 2, /*IsRare=*/true);
      const std::vector<int32_t> OfA = scatter(P.A), OfB = scatter(P.B);
      const CoreMatrices A = {getBase(), OfA.data(), (Transposed & 1) != 0},
                         B = {getBase(), OfB.data(), (Transposed & 2) != 0};
      P.A.Registers = P.B.Registers = {};
      P.D = P.C;
      EXPECT_TRUE(agree(P, {nullptr, &A, &B, true}))
          << "type " << int(Type) << ", variant " << Transposed;
    }
}

TEST_P(Tiles, ConvertEverySmallFloat) {
  for (const T Type : {T::F16, T::E4M3, T::E5M2})
    for (const T Sum : {T::F32, T::F16}) {
      MatrixProduct P = makeProduct(Type, Type, Sum, Sum, 16, 256, 1);
      // Each sum has one term, which is a number from B times one from A.
      const unsigned Bits = getBits(Type);
      for (uint32_t First = 0; First >> Bits == 0; First += 256) {
        for (const Fragment *F : {&P.A, &P.B}) {
          uint32_t Next = First;
          for (const MatrixRegister &R : F->Registers)
            for (unsigned Lane = 0; Lane < 32; ++Lane)
              Rows[R.Offset / sizeof(CoreWords)][Lane] =
                  Lane % 4    ? 0
                  : F == &P.B ? Next++
                              : Random() >> (32 - Bits);
        }
        ASSERT_TRUE(agree(P, {nullptr, nullptr, nullptr, false}))
            << "type " << int(Type) << ", from " << First;
      }
    }
}

TEST_P(Tiles, LeaveToThePlainWayAResultThatALaterTileReads) {
  MatrixProduct P = makeProduct(T::F16, T::F16, T::F32, T::F32, 16, 16, 2);
  P.D.Registers = P.C.Registers;
  std::swap(P.D.Registers[0], P.D.Registers[3]);
  P.D.Registers[1] = P.A.Registers[3];
  P.D.Registers[2] = P.B.Registers[0];
  EXPECT_TRUE(agree(P));
  std::swap(P.D.Registers[0], P.D.Registers[7]);
  EXPECT_FALSE(TiledProduct::plan(P));
}

TEST_P(Tiles, MoveCoreMatrices) {
  for (const unsigned Count : {1, 2, 4})
    for (const bool IsTransposed : {false, true})
      for (const bool IsStore : {false, true}) {
        const FragmentLayout Layout =
            FragmentLayout::makeBlocks(8, 16 * Count, 4);
        const Fragment InRegisters = addFragment(T::U8, Layout);
        const std::vector<int32_t> Offsets =
            scatter(addFragment(T::U8, Layout));
        std::vector<CoreWords> Wanted = Rows;
        auto *const Base = reinterpret_cast<char *>(Wanted.data());
        for (unsigned M = 0; M < Count; ++M)
          for (unsigned I = 0; I < 64; ++I) {
            char *const Own = Base + InRegisters.Registers[M].Offset + 2 * I;
            char *const InMemory =
                IsTransposed ? Base + Offsets[8 * M + I % 8] + I / 8 * 2
                             : Base + Offsets[8 * M + I / 8] + I % 8 * 2;
            std::memcpy(IsStore ? InMemory : Own, IsStore ? Own : InMemory, 2);
          }
        const TileRoutines &R = *GetParam().Routines;
        (IsStore ? R.Store : R.Load)({getBase(), Offsets.data(), IsTransposed},
                                     getBase(), InRegisters.Registers.data(),
                                     Count);
        EXPECT_TRUE(Rows == Wanted) << Count << IsTransposed << IsStore;
      }
}

TEST_P(Tiles, SwizzleEachLineByItsNumber) {
  const uint32_t Starts[] = {0, 1024 + 32, 3 * 128};
  for (const uint32_t Pitch : {16, 32, 64, 128})
    for (const uint32_t Phase : {0, 3}) {
      int32_t Offsets[3 * 8];
      GetParam().Routines->Locate({Pitch, Phase}, Starts, 3, Offsets);
      for (unsigned I = 0; I < 3 * 8; ++I) {
        const uint32_t At = Starts[I / 8] + I % 8 * Pitch;
        EXPECT_EQ(uint32_t(Offsets[I]),
                  At ^ (At / 128 + 8 - Phase) % (Pitch / 16) * 16);
      }
    }
}

INSTANTIATE_TEST_SUITE_P(PTXOnCPU, Tiles, testing::ValuesIn(AllTunedRoutines),
                         testing::PrintToStringParamName());

} // namespace
} // namespace streamexecutor::ptxcpu
