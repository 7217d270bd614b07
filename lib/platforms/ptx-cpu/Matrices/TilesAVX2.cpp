//===- TilesAVX2.cpp - The tuned routines for AVX2, FMA and F16C ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifdef __x86_64__
#define SE_VECTOR_LANES 8
#define SE_TILE_ROUTINES AVX2TileRoutines
#include "platforms/ptx-cpu/Matrices/Tiles.inc"
#endif
