//===- Vectors.inc - The host's vectors -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All that differs between the processors that Tiles.inc is compiled for.
/// SE_VECTOR_LANES says which this is. A *quad* is four lanes, or 16 bytes.
///
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <utility>

#if SE_VECTOR_LANES > 4
#include <immintrin.h>
#endif

#define SE_INLINE inline __attribute__((always_inline))
#define SE_UNROLL _Pragma("GCC unroll 16")

namespace streamexecutor::ptxcpu {
namespace {

constexpr int Width = SE_VECTOR_LANES;
/// The vectors in a register of a warp.
constexpr int Slices = 32 / Width;

using Words = uint32_t __attribute__((vector_size(Width * 4)));
using Ints = int32_t __attribute__((vector_size(Width * 4)));
using Floats = float __attribute__((vector_size(Width * 4)));
using Shorts = uint16_t __attribute__((vector_size(Width * 4)));

template <typename T> SE_INLINE T loadFrom(const void *From) {
  T Value;
  __builtin_memcpy(&Value, From, sizeof(T));
  return Value;
}

template <typename T> SE_INLINE void storeTo(void *To, T Value) {
  __builtin_memcpy(To, &Value, sizeof(T));
}

/// GCC would rather load a value again for each use, which makes the loads, and
/// not the arithmetic, the limit.
SE_INLINE Floats keepInRegister(Floats X) {
#ifdef __x86_64__
  asm("" : "+v"(X));
#endif
  return X;
}

/// Left alone, GCC mixes the terms of a sum, moves sums from register to
/// register, and keeps one in memory.
SE_INLINE void addProduct(Floats &Sum, Floats X, Floats Y) {
#ifdef __FMA__
  Floats Own = Sum;
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(Own) : "v"(X), "v"(Y));
  Sum = Own;
#else
  Sum += X * Y;
#endif
}

template <int (*Pick)(int), typename T, int... I>
SE_INLINE T shuffle(T X, T Y, std::integer_sequence<int, I...>) {
#ifdef __clang__
  return __builtin_shufflevector(
      X, Y, std::integral_constant<int, Pick(I)>::value...);
#else
  return __builtin_shuffle(X, Y, decltype(X == Y){Pick(I)...});
#endif
}

/// Lane I of the result is lane Pick(I) of \p X and \p Y, laid end to end.
template <int (*Pick)(int), typename T> SE_INLINE T shuffle(T X, T Y) {
  return shuffle<Pick>(
      X, Y, std::make_integer_sequence<int, sizeof(T) / sizeof(X[0])>());
}

template <int Lane> constexpr int pickInQuad(int I) { return I / 4 * 4 + Lane; }

/// Fills each quad with its lane number \p Lane.
template <int Lane> SE_INLINE Floats spread(Floats X) {
  // As integers, since more of Intel's ports shuffle those.
  return Floats(shuffle<pickInQuad<Lane>>(Words(X), Words(X)));
}

#if SE_VECTOR_LANES < 16
template <int Run, int Half> constexpr int pickToInterleave(int I) {
  return I / 4 * 4 + Half * 2 + (Run == 1 ? I % 4 / 2 : I % 2) +
         I / Run % 2 * Width;
}

/// Transposes the 4x4 matrices that the same quads of four vectors make.
template <int Stride> SE_INLINE void transposeQuads(Words *V) {
  const Words A = shuffle<pickToInterleave<1, 0>>(V[0], V[Stride]),
              B = shuffle<pickToInterleave<1, 1>>(V[0], V[Stride]),
              C = shuffle<pickToInterleave<1, 0>>(V[2 * Stride], V[3 * Stride]),
              D = shuffle<pickToInterleave<1, 1>>(V[2 * Stride], V[3 * Stride]);
  V[0] = shuffle<pickToInterleave<2, 0>>(A, C);
  V[Stride] = shuffle<pickToInterleave<2, 1>>(A, C);
  V[2 * Stride] = shuffle<pickToInterleave<2, 0>>(B, D);
  V[3 * Stride] = shuffle<pickToInterleave<2, 1>>(B, D);
}
#endif

// Each section defines these:
//
// hasNaN          says whether any lane is one.
// repeatQuad      fills each quad with the same 16 bytes.
// gatherQuads     reads quad I from Base + Offsets[I * Stride].
// widenHalves     converts the low f16 of each word, and the high one.
// narrowHalves    does the reverse, to nearest. A NaN must be the canonical
//                 one.
// transposeWords  rearranges a core matrix, so that each of its four columns of
//                 words is a quad of the even rows and a quad of the odd ones.
// transposeShorts transposes a core matrix of 8x8 elements.

#if SE_VECTOR_LANES == 16

// GCC 12 warns of the intrinsics that have no mask.
constexpr __mmask16 AllLanes = 0xFFFF;

SE_INLINE bool hasNaN(Floats X) {
  return _mm512_cmp_ps_mask(X, X, _CMP_UNORD_Q);
}

SE_INLINE Floats repeatQuad(const float *From) {
  return _mm512_maskz_broadcast_f32x4(AllLanes, _mm_load_ps(From));
}

template <int Stride>
SE_INLINE Words gatherQuads(const char *Base, const int32_t *Offsets) {
  __m512i V = _mm512_zextsi128_si512(loadFrom<__m128i>(Base + Offsets[0]));
  V = _mm512_inserti32x4(V, loadFrom<__m128i>(Base + Offsets[Stride]), 1);
  V = _mm512_inserti32x4(V, loadFrom<__m128i>(Base + Offsets[2 * Stride]), 2);
  return Words(
      _mm512_inserti32x4(V, loadFrom<__m128i>(Base + Offsets[3 * Stride]), 3));
}

constexpr int pickToSeparate(int I) { return I % Width * 2 + I / Width; }
constexpr int pickToPair(int I) { return I / 2 + I % 2 * Width; }

SE_INLINE void widenHalves(Words X, Floats &Low, Floats &High) {
  const auto Apart = __m512i(shuffle<pickToSeparate>(Shorts(X), Shorts(X)));
  Low = _mm512_maskz_cvtph_ps(AllLanes,
                              _mm512_maskz_extracti64x4_epi64(0xFF, Apart, 0));
  High = _mm512_maskz_cvtph_ps(AllLanes,
                               _mm512_maskz_extracti64x4_epi64(0xFF, Apart, 1));
}

SE_INLINE Words narrowHalves(Floats Low, Floats High) {
  const __m256i X = _mm512_maskz_cvtps_ph(AllLanes, Low, 0),
                Y = _mm512_maskz_cvtps_ph(AllLanes, High, 0);
  const auto Apart =
      Shorts(_mm512_maskz_inserti64x4(0xFF, _mm512_castsi256_si512(X), Y, 1));
  return Words(shuffle<pickToPair>(Apart, Apart));
}

constexpr int pickToTransposeWords(int I) {
  return (I % 4 * 2 + I / 4 % 2) * 4 + I / 8;
}
constexpr int pickToTransposeShorts(int I) { return I % 8 * 8 + I / 8; }
template <int (*Pick)(int), int First> constexpr int pickFrom(int I) {
  return Pick(First + I);
}

SE_INLINE void transposeWords(Words *V) {
  const Words X = V[0], Y = V[1];
  V[0] = shuffle<pickToTransposeWords>(X, Y);
  V[1] = shuffle<pickFrom<pickToTransposeWords, 16>>(X, Y);
}

SE_INLINE void transposeShorts(Words *V) {
  const auto X = Shorts(V[0]), Y = Shorts(V[1]);
  V[0] = Words(shuffle<pickToTransposeShorts>(X, Y));
  V[1] = Words(shuffle<pickFrom<pickToTransposeShorts, 32>>(X, Y));
}

#elif SE_VECTOR_LANES == 8

SE_INLINE bool hasNaN(Floats X) {
  return _mm256_movemask_ps(_mm256_cmp_ps(X, X, _CMP_UNORD_Q));
}

SE_INLINE Floats repeatQuad(const float *From) {
  return _mm256_broadcast_ps(reinterpret_cast<const __m128 *>(From));
}

template <int Stride>
SE_INLINE Words gatherQuads(const char *Base, const int32_t *Offsets) {
  return Words(_mm256_set_m128i(loadFrom<__m128i>(Base + Offsets[Stride]),
                                loadFrom<__m128i>(Base + Offsets[0])));
}

constexpr int pickToSeparateInQuad(int I) {
  return I / 8 * 8 + I % 4 * 2 + I / 4 % 2;
}

SE_INLINE void widenHalves(Words X, Floats &Low, Floats &High) {
  const __m256i Apart = _mm256_permute4x64_epi64(
      __m256i(shuffle<pickToSeparateInQuad>(Shorts(X), Shorts(X))), 0xD8);
  Low = _mm256_cvtph_ps(_mm256_castsi256_si128(Apart));
  High = _mm256_cvtph_ps(_mm256_extracti128_si256(Apart, 1));
}

SE_INLINE Words narrowHalves(Floats Low, Floats High) {
  const __m128i X = _mm256_cvtps_ph(Low, 0), Y = _mm256_cvtps_ph(High, 0);
  return Words(
      _mm256_set_m128i(_mm_unpackhi_epi16(X, Y), _mm_unpacklo_epi16(X, Y)));
}

SE_INLINE void transposeWords(Words *V) { transposeQuads<1>(V); }

constexpr int pickToFinishTranspose(int I) {
  return I / 8 * 8 + I % 2 * 4 + I / 2 % 2 * 2 + I / 4 % 2;
}

SE_INLINE void transposeShorts(Words *V) {
  transposeWords(V);
  SE_UNROLL for (int S = 0; S < Slices; ++S) {
    const auto X = Shorts(_mm256_permute4x64_epi64(__m256i(V[S]), 0xD8));
    V[S] = Words(_mm256_permute4x64_epi64(
        __m256i(shuffle<pickToFinishTranspose>(X, X)), 0xD8));
  }
}

#else

SE_INLINE bool hasNaN(Floats X) {
  return __builtin_isunordered(X[0], X[1]) || __builtin_isunordered(X[2], X[3]);
}

SE_INLINE Floats repeatQuad(const float *From) {
  return loadFrom<Floats>(From);
}

template <int>
SE_INLINE Words gatherQuads(const char *Base, const int32_t *Offsets) {
  return loadFrom<Words>(Base + Offsets[0]);
}

SE_INLINE Floats widenHalf(Words X) {
  const auto Size = Ints(X & 0x7FFF);
  const auto Subnormal = Ints(__builtin_convertvector(Size, Floats) * 0x1p-24F);
  const Ints Normal =
      ((Size << 13) + ((127 - 15) << 23)) | ((Size >= 0x7C00) & 0x7F800000);
  return Floats(Words(Size < 0x400 ? Subnormal : Normal) | (X & 0x8000) << 16);
}

SE_INLINE void widenHalves(Words X, Floats &Low, Floats &High) {
  Low = widenHalf(X);
  High = widenHalf(X >> 16);
}

SE_INLINE Words narrowHalf(Floats X) {
  const Words Size = Words(X) & 0x7FFFFFFF;
  // The last place of a float near a half is that of a subnormal f16.
  const Words Subnormal = Words(Floats(Size) + 0.5F) - 0x3F000000;
  const Words Normal =
      (Size - ((127 - 15) << 23) + 0xFFF + (Size >> 13 & 1)) >> 13;
  const Words Huge = 0x7C00 | (Words(Size > 0x7F800000) & 0x3FF);
  return (Size < (127 - 14) << 23   ? Subnormal
          : Size < (127 + 16) << 23 ? Normal
                                    : Huge) |
         (Words(X) >> 16 & 0x8000);
}

SE_INLINE Words narrowHalves(Floats Low, Floats High) {
  return narrowHalf(Low) | narrowHalf(High) << 16;
}

SE_INLINE void transposeWords(Words *V) {
  transposeQuads<2>(V);
  transposeQuads<2>(V + 1);
}

SE_INLINE void transposeShorts(Words *V) {
  transposeWords(V);
  SE_UNROLL for (int S = 0; S < Slices; S += 2) {
    const Words Even = V[S], Odd = V[S + 1];
    V[S] = (Even & 0xFFFF) | Odd << 16;
    V[S + 1] = Even >> 16 | (Odd & 0xFFFF0000);
  }
}

#endif

} // namespace
} // namespace streamexecutor::ptxcpu
