//===- Rounding.h - Float formats and rounding modes ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The processor stays in its default mode, and needs no small formats of its
/// own. A result is rounded twice only after rounding to odd, which is
/// harmless.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ROUNDING_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ROUNDING_H

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

namespace streamexecutor::ptxcpu {

enum class Rounding { Nearest, Zero, Down, Up, Away, Odd };

/// From .rn, .rz, .rm, .rp or .rna. With none, it is to nearest.
Rounding takeRounding(Emitter &E);

/// A value of any float type, as a float or a double.
Value widen(Value X, ptx::Type From);

/// Rounds a float or a double to \p To.
Value narrow(Value X, ptx::Type To, Rounding Mode);

/// Rounds an integer to a float or a double.
Value roundInteger(Value X, bool IsSigned, unsigned Bits, Rounding Mode);

/// The sum of two doubles, rounded to odd, and with the zero that \p Mode
/// gives.
Value addToOdd(Value A, Value B, Rounding Mode);

/// Makes a subnormal of type \p T a zero of its sign.
Value flush(Value X, ptx::Type T);

/// Clamps a float or a double to [0, 1], and makes a NaN zero.
Value saturate(Value X);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_ROUNDING_H
