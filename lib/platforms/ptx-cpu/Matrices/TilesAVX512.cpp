//===- TilesAVX512.cpp - The tuned routines for AVX-512 -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifdef __x86_64__
#define SE_VECTOR_LANES 16
#define SE_TILE_ROUTINES AVX512TileRoutines
#include "platforms/ptx-cpu/Matrices/Tiles.inc"
#endif
