//===- TilesPortable.cpp - The tuned routines for any processor -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#define SE_VECTOR_LANES 4
#define SE_TILE_ROUTINES PortableTileRoutines
#include "platforms/ptx-cpu/Matrices/Tiles.inc"
