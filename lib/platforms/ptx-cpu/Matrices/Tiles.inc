//===- Tiles.inc - The tuned routines, for any vectors ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The sums stay in the layout of their registers, where a quad holds the even
/// or the odd columns of one row. So one term of a vector of sums is an element
/// of A, spread over its own quad, times a quad of B that all rows share.
///
/// The factors are first *staged*: converted to floats, in that layout. A
/// product of two of their elements is exact, and so is a sum of up to 64
/// products of bytes. A *step* takes the same element from each word of a core
/// matrix, which makes four values of K.
///
/// All here has internal linkage, and uses no function of a library.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Matrices/Tiles.h"
#include "platforms/ptx-cpu/Matrices/Vectors.inc"

namespace streamexecutor::ptxcpu {
namespace {

constexpr int MaxSteps = 16;
/// The tiles whose part of B is staged at once.
constexpr int BatchSize = 4;

SE_INLINE const char *find(const MatrixRegister &R, const char *Rows) {
  return R.Constants ? R.Constants : Rows + R.Offset;
}

SE_INLINE Words readSlice(const char *Register, int Slice) {
  return loadFrom<Words>(Register + Slice * sizeof(Words));
}

SE_INLINE void readCore(const char *Register, Words *V) {
  SE_UNROLL for (int S = 0; S < Slices; ++S) V[S] = readSlice(Register, S);
}

SE_INLINE void gatherCore(const char *Base, const int32_t *Offsets, Words *V) {
  SE_UNROLL for (int S = 0; S < Slices; ++S) {
    V[S] = gatherQuads<1>(Base, Offsets + S * Width / 4);
  }
}

//===----------------------------------------------------------------------===//
// Moving core matrices
//===----------------------------------------------------------------------===//

template <int Count>
SE_INLINE void loadCores(const CoreMatrices &From, char *Rows,
                         const MatrixRegister *To) {
  Words V[Count][Slices];
  SE_UNROLL for (int I = 0; I < Count; ++I) {
    gatherCore(From.Base, From.Offsets + 8 * I, V[I]);
  }
  const bool IsTransposed = From.IsTransposed;
  SE_UNROLL for (int I = 0; I < Count; ++I) {
    if (IsTransposed)
      transposeShorts(V[I]);
    char *const Register = Rows + To[I].Offset;
    SE_UNROLL for (int S = 0; S < Slices; ++S) {
      storeTo(Register + S * sizeof(Words), V[I][S]);
    }
  }
}

void load(const CoreMatrices &From, char *Rows, const MatrixRegister *To,
          unsigned Count) {
  if (Count == 4)
    return loadCores<4>(From, Rows, To);
  if (Count == 2)
    return loadCores<2>(From, Rows, To);
  loadCores<1>(From, Rows, To);
}

void store(const CoreMatrices &To, char *Rows, const MatrixRegister *From,
           unsigned Count) {
  char *const Base = To.Base;
  for (unsigned I = 0; I < Count; ++I) {
    Words V[Slices];
    readCore(find(From[I], Rows), V);
    if (To.IsTransposed)
      transposeShorts(V);
    const int32_t *const Offsets = To.Offsets + 8 * I;
    SE_UNROLL for (int Row = 0; Row < 8; ++Row) {
      __builtin_memcpy(Base + Offsets[Row],
                       reinterpret_cast<const char *>(V) + 16 * Row, 16);
    }
  }
}

void locate(Swizzle Pattern, const uint32_t *Starts, unsigned Count,
            int32_t *Offsets) {
  using Eight = uint32_t __attribute__((vector_size(32)));
  // As many as a descriptor can name.
  constexpr uint32_t AddressMask = (1 << 18) - 1;
  const Eight Steps = Eight{0, 1, 2, 3, 4, 5, 6, 7} * Pattern.Pitch;
  for (unsigned I = 0; I < Count; ++I) {
    Eight At = (Steps + Starts[I]) & AddressMask;
    At ^= ((At >> 3) - (Pattern.Phase << 4)) & (Pattern.Pitch - 16);
    __builtin_memcpy(Offsets + 8 * I, &At, sizeof(At));
  }
}

//===----------------------------------------------------------------------===//
// Staging the factors
//===----------------------------------------------------------------------===//

template <ElementType T>
constexpr int PerWord = T == ElementType::TF32                            ? 1
                        : T == ElementType::F16 || T == ElementType::BF16 ? 2
                        : T == ElementType::S4 || T == ElementType::U4    ? 8
                                                                          : 4;

/// From the high byte of each half, an f16 that is 256 times too small.
SE_INLINE Words convertE4M3(Words X) {
  const Words Size = X & 0x7F007F00;
  const Words IsNaN = (Size + 0x01000100) & 0x80008000;
  return (X & 0x80008000) | Size >> 1 | IsNaN >> 1;
}

/// Converts element E of each word, and puts it in To[E * Stride].
template <ElementType T, int Stride> SE_INLINE void widen(Words X, Floats *To) {
  if constexpr (T == ElementType::F16) {
    widenHalves(X, To[0], To[Stride]);
  } else if constexpr (T == ElementType::BF16) {
    To[0] = Floats(X << 16);
    To[Stride] = Floats(X & 0xFFFF0000);
  } else if constexpr (T == ElementType::TF32) {
    To[0] = Floats(X & 0xFFFFE000);
  } else if constexpr (T == ElementType::E5M2) {
    widenHalves(X << 8 & 0xFF00FF00, To[0], To[2 * Stride]);
    widenHalves(X & 0xFF00FF00, To[Stride], To[3 * Stride]);
  } else if constexpr (T == ElementType::E4M3) {
    Floats Small[4];
    widenHalves(convertE4M3(X << 8), Small[0], Small[2]);
    widenHalves(convertE4M3(X), Small[1], Small[3]);
    SE_UNROLL for (int E = 0; E < 4; ++E) To[E * Stride] = Small[E] * 256;
  } else {
    constexpr int Bits = 32 / PerWord<T>;
    SE_UNROLL for (int E = 0; E < PerWord<T>; ++E) {
      const Words Top = X << (32 - Bits * (E + 1));
      To[E * Stride] =
          __builtin_convertvector(T == ElementType::S8 || T == ElementType::S4
                                      ? Ints(Top) >> (32 - Bits)
                                      : Ints(Top >> (32 - Bits)),
                                  Floats);
    }
  }
}

/// For each step, the upper eight rows and the lower ones.
struct StagedA {
  SE_INLINE Floats *get(int Step, int Half) {
    return Steps + (2 * Step + Half) * Slices;
  }

  Floats Steps[MaxSteps * 2 * Slices];
};

/// For each step of each tile, eight quads: the even and the odd columns for
/// each value of K. If B came transposed, the four even ones come first.
struct StagedB {
  Floats Steps[BatchSize * MaxSteps * Slices];
};

template <ElementType T>
void stageA(const MatrixRegister *From, const char *Rows, int Depth,
            StagedA &To) {
  for (int Half = 0; Half < 2; ++Half)
    for (int Core = 0; Core < Depth; ++Core) {
      const char *const Register = find(*From++, Rows);
      Floats *const Steps = To.get(Core * PerWord<T>, Half);
      SE_UNROLL for (int S = 0; S < Slices; ++S) {
        widen<T, 2 * Slices>(readSlice(Register, S), Steps + S);
      }
    }
}

template <ElementType T> SE_INLINE void stageCore(Words *V, Floats *To) {
  transposeWords(V);
  SE_UNROLL for (int S = 0; S < Slices; ++S) widen<T, Slices>(V[S], To + S);
}

/// Each row is a value of K, and its words pair the columns already.
template <ElementType T>
SE_INLINE void stageTransposedCore(const char *Base, const int32_t *Offsets,
                                   Floats *To) {
  SE_UNROLL for (int I = 0; I < Slices; ++I) {
    const int Step = I / (Slices / 2), S = I % (Slices / 2);
    widen<T, Slices / 2>(gatherQuads<2>(Base, Offsets + Step + S * Width / 2),
                         To + Step * Slices + S);
  }
}

/// Stages the core matrices from number \p Core up to \p End.
template <ElementType T>
void stageB(const MatrixRegister *From, const ProductOperands &With, int Core,
            int End, Floats *To) {
  constexpr int Size = PerWord<T> * Slices;
  Words V[Slices];
  if (!With.B) {
    for (const char *const Rows = With.Rows; Core < End; ++Core, To += Size) {
      readCore(find(From[Core], Rows), V);
      stageCore<T>(V, To);
    }
    return;
  }
  const CoreMatrices Cores = *With.B;
  for (; Core < End; ++Core, To += Size)
    if (PerWord<T> == 2 && Cores.IsTransposed) {
      stageTransposedCore<T>(Cores.Base, Cores.Offsets + 8 * Core, To);
    } else {
      gatherCore(Cores.Base, Cores.Offsets + 8 * Core, V);
      stageCore<T>(V, To);
    }
}

struct Stager {
  decltype(&stageA<ElementType::F16>) StageA;
  decltype(&stageB<ElementType::F16>) StageB;
  int StepsPerCore;
};

template <ElementType T>
constexpr Stager StagerOf = {stageA<T>, stageB<T>, PerWord<T>};

/// In the order of ElementType.
constexpr Stager Stagers[] = {
    StagerOf<ElementType::F16>,  StagerOf<ElementType::BF16>,
    StagerOf<ElementType::TF32>, StagerOf<ElementType::E4M3>,
    StagerOf<ElementType::E5M2>, StagerOf<ElementType::S8>,
    StagerOf<ElementType::U8>,   StagerOf<ElementType::S4>,
    StagerOf<ElementType::U4>};
static_assert(sizeof(Stagers) / sizeof(Stager) == int(ElementType::B1));

//===----------------------------------------------------------------------===//
// Multiplying
//===----------------------------------------------------------------------===//

/// Two slices of each of a tile's four registers. Eight sums keep two units of
/// four cycles busy, and leave room for the factors in sixteen registers.
using Sums = Floats[4][2];

/// Gives the elements of A that one value of K needs for a Sums, each spread
/// over its quad.
struct SpreadOnDemand {
  template <int K> SE_INLINE Floats get(int First, int Step, int I) const {
    return spread<K>(keepInRegister(A.get(Step, I / 2)[First + I % 2]));
  }

  StagedA &A;
};

/// The same from a table. It pays if enough tiles share A, since shuffles
/// compete with multiply-adds and loads do not.
struct SpreadOnce {
  SpreadOnce(SpreadOnDemand From, int Steps) {
    for (int First = 0; First < Slices; First += 2)
      for (int Step = 0; Step < Steps; ++Step) {
        auto &To = Table[First / 2][Step];
        SE_UNROLL for (int I = 0; I < 4; ++I) {
          To[0][I] = From.get<0>(First, Step, I);
          To[1][I] = From.get<1>(First, Step, I);
          To[2][I] = From.get<2>(First, Step, I);
          To[3][I] = From.get<3>(First, Step, I);
        }
      }
  }

  template <int K> SE_INLINE Floats get(int First, int Step, int I) const {
    return keepInRegister(Table[First / 2][Step][K][I]);
  }

  Floats Table[Slices / 2][MaxSteps][4][4];
};

template <int K, bool IsTransposed, typename Spreader>
SE_INLINE void addTerm(const Spreader &A, const Floats *B, int First, int Step,
                       Sums &To) {
  const auto *const Quads = reinterpret_cast<const float *>(B + Step * Slices);
  const Floats Even = repeatQuad(Quads + (IsTransposed ? 4 * K : 8 * K)),
               Odd =
                   repeatQuad(Quads + (IsTransposed ? 4 * K + 16 : 8 * K + 4));
  SE_UNROLL for (int I = 0; I < 4; ++I) {
    const Floats Factor = A.template get<K>(First, Step, I);
    addProduct(To[I / 2 * 2][I % 2], Factor, Even);
    addProduct(To[I / 2 * 2 + 1][I % 2], Factor, Odd);
  }
}

template <bool IsTransposed, typename Spreader>
SE_INLINE void sumProducts(const Spreader &A, const Floats *B, int First,
                           int Steps, Sums &To) {
  SE_UNROLL for (int I = 0; I < 8; ++I) To[I / 2][I % 2] = Floats{};
  int Step = 0;
  do {
    addTerm<0, IsTransposed>(A, B, First, Step, To);
    addTerm<1, IsTransposed>(A, B, First, Step, To);
    addTerm<2, IsTransposed>(A, B, First, Step, To);
    addTerm<3, IsTransposed>(A, B, First, Step, To);
  } while (++Step < Steps);
}

SE_INLINE Floats unifyNaNs(Floats X) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return X == X ? X : Floats(Words{} + 0x7FFFFFFF);
}

SE_INLINE Words addIntegers(Words C, Floats Sum, bool Saturates) {
  const auto Term = Words(__builtin_convertvector(Sum, Ints));
  const Words Total = C + Term;
  if (!Saturates)
    return Total;
  return Ints((Total ^ C) & (Total ^ Term)) < 0 ? (C >> 31) + 0x7FFFFFFF
                                                : Total;
}

/// Adds C to the sums of products. It comes last so that they need not wait for
/// it.
SE_INLINE void addC(const TileProduct &P, const MatrixRegister *C,
                    const char *Rows, int First, Sums &To) {
  if (P.TypeC == ElementType::F32) {
    SE_UNROLL for (int I = 0; I < 8; ++I) {
      To[I / 2][I % 2] +=
          Floats(readSlice(find(C[I / 2], Rows), First + I % 2));
    }
  } else if (P.TypeC == ElementType::F16) {
    SE_UNROLL for (int I = 0; I < 4; ++I) {
      Floats Even, Odd;
      widenHalves(readSlice(find(C[I / 2], Rows), First + I % 2), Even, Odd);
      To[I / 2 * 2][I % 2] += Even;
      To[I / 2 * 2 + 1][I % 2] += Odd;
    }
  }
}

SE_INLINE void writeSums(const TileProduct &P, const MatrixRegister *C,
                         const MatrixRegister *D, char *Rows, int First,
                         Sums &From) {
  if (P.TypeD == ElementType::F16) {
    SE_UNROLL for (int I = 0; I < 4; ++I) {
      storeTo(Rows + D[I / 2].Offset + (First + I % 2) * sizeof(Words),
              narrowHalves(unifyNaNs(From[I / 2 * 2][I % 2]),
                           unifyNaNs(From[I / 2 * 2 + 1][I % 2])));
    }
    return;
  }
  if (P.TypeD == ElementType::F32) {
    SE_UNROLL for (int I = 0; I < 8; ++I) {
      From[I / 2][I % 2] = unifyNaNs(From[I / 2][I % 2]);
    }
  } else {
    SE_UNROLL for (int I = 0; I < 8; ++I) {
      From[I / 2][I % 2] = Floats(addIntegers(
          C ? readSlice(find(C[I / 2], Rows), First + I % 2) : Words{},
          From[I / 2][I % 2], P.Saturates));
    }
  }
  SE_UNROLL for (int R = 0; R < 4; ++R) {
    char *const To = Rows + D[R].Offset + First * sizeof(Words);
    storeTo(To, From[R][0]);
    storeTo(To + sizeof(Words), From[R][1]);
  }
}

/// Any tiles, from number \p Tile up to \p End.
template <bool IsTransposed, typename Spreader>
void multiplyTiles(const TileProduct &P, const ProductOperands &With, int Tile,
                   int End, const Spreader &A, const Floats *B, int Steps) {
  for (; Tile < End; ++Tile, B += Steps * Slices) {
    const MatrixRegister *const C =
        With.AddsC ? P.C + Tile * (P.TypeC == ElementType::F16 ? 2 : 4)
                   : nullptr;
    const MatrixRegister *const D =
        P.D + Tile * (P.TypeD == ElementType::F16 ? 2 : 4);
    for (int First = 0; First < Slices; First += 2) {
      Sums Total;
      sumProducts<IsTransposed>(A, B, First, Steps, Total);
      if (C)
        addC(P, C, With.Rows, First, Total);
      writeSums(P, C, D, With.Rows, First, Total);
    }
  }
}

/// The same, if it adds to floats in place. Returns the sum of the results,
/// whose NaNs it leaves as they come.
template <bool IsTransposed, typename Spreader>
SE_INLINE Floats accumulateTiles(const MatrixRegister *D, char *Rows, int Tile,
                                 int End, const Spreader &A, const Floats *B,
                                 int Steps) {
  Floats All = {};
  for (; Tile < End; ++Tile, B += Steps * Slices)
    for (int First = 0; First < Slices; First += 2) {
      Sums Total;
      sumProducts<IsTransposed>(A, B, First, Steps, Total);
      SE_UNROLL for (int R = 0; R < 4; ++R) {
        char *const At = Rows + First * sizeof(Floats) + D[4 * Tile + R].Offset;
        const Floats X = Total[R][0] + loadFrom<Floats>(At),
                     Y = Total[R][1] + loadFrom<Floats>(At + sizeof(Floats));
        storeTo(At, X);
        storeTo(At + sizeof(Floats), Y);
        All += X + Y;
      }
    }
  return All;
}

template <bool IsTransposed, typename Spreader>
SE_INLINE void multiplyBatches(const TileProduct &P,
                               const ProductOperands &With, const Spreader &A,
                               int Steps) {
  const bool Accumulates =
      P.C == P.D && P.TypeD == ElementType::F32 && With.AddsC;
  Floats All = {};
  StagedB Batch;
  for (int Tile = 0; Tile < P.Tiles; Tile += BatchSize) {
    const int End = Tile + BatchSize < P.Tiles ? Tile + BatchSize : P.Tiles;
    Floats *const B = With.KeptB ? reinterpret_cast<Floats *>(With.KeptB) + Tile * Steps * Slices
                                 : Batch.Steps;
    if (!With.IsBKept)
      Stagers[int(P.TypeB)].StageB(P.B, With, Tile * P.Depth, End * P.Depth, B);
    if (Accumulates)
      All += accumulateTiles<IsTransposed>(P.D, With.Rows, Tile, End, A,
                                           B, Steps);
    else
      multiplyTiles<IsTransposed>(P, With, Tile, End, A, B, Steps);
  }
  if (!hasNaN(All))
    return;
  for (int I = 0; I < 4 * P.Tiles * Slices; ++I) {
    char *const At =
        With.Rows + P.D[I / Slices].Offset + I % Slices * sizeof(Floats);
    storeTo(At, unifyNaNs(loadFrom<Floats>(At)));
  }
}

/// For a B in memory, which is wide as a rule. This is not inlined, so that
/// other products do not pay for its frame.
__attribute__((noinline)) void multiplyWide(const TileProduct &P,
                                            const ProductOperands &With,
                                            StagedA &A, int Steps) {
  const SpreadOnce Spread({A}, Steps);
  if (With.B->IsTransposed)
    return multiplyBatches<true>(P, With, Spread, Steps);
  multiplyBatches<false>(P, With, Spread, Steps);
}

void multiply(const TileProduct &P, const ProductOperands &With) {
  const Stager &ForA = Stagers[int(P.TypeA)];
  const int Steps = P.Depth * ForA.StepsPerCore;
  StagedA A;
  if (With.A) {
    static constexpr MatrixRegister InOrder[] = {
        {nullptr, 0}, {nullptr, 128}, {nullptr, 256}, {nullptr, 384}};
    alignas(64) char Gathered[4 * 128];
    load(*With.A, Gathered, InOrder, 2 * P.Depth);
    ForA.StageA(InOrder, Gathered, P.Depth, A);
  } else {
    ForA.StageA(P.A, With.Rows, P.Depth, A);
  }
  if (P.Negates)
    for (int I = 0; I < Steps * 2 * Slices; ++I)
      A.Steps[I] = -A.Steps[I];

  if (With.B)
    return multiplyWide(P, With, A, Steps);
  multiplyBatches<false>(P, With, SpreadOnDemand{A}, Steps);
}

} // namespace

const TileRoutines SE_TILE_ROUTINES = {load, store, locate, multiply};

} // namespace streamexecutor::ptxcpu
