//===- Kernels.h - The test kernels, in every form --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_KERNELS_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_KERNELS_H

#include "Conformance/HostKernels.h"
#include "streamexecutor/StreamExecutor.h"

namespace streamexecutor::conformance {

template <typename T> using Global = GlobalDeviceMemory<T>;
template <typename T> using Shared = SharedDeviceMemory<T>;

/// HostKernels.h says what each does.
using Nothing = Kernel<>;
using Saxpy = Kernel<float, Global<float>, Global<const float>>;
using Step = Kernel<Global<uint32_t>, uint32_t, uint32_t>;
using Blend = Kernel<Global<uint32_t>, Global<const uint32_t>, uint32_t>;
using SwapFirst = Kernel<Shared<int>, Global<const int>, Global<int>>;
using SwapMiddle = Kernel<Global<const int>, Shared<int>, Global<int>>;
using SwapLast = Kernel<Global<const int>, Global<int>, Shared<int>>;
using Locate = Kernel<Global<uint32_t>>;
using Unpack = Kernel<char, Wide, double, Global<uint64_t>>;

/// All of them, as PTX 4.3 for sm_20, where the three swaps are one kernel.
extern const char *const KernelsPTX;
extern const char *const KernelsOpenCL;

/// The kernel of this name, such as "saxpy", in all three forms.
MultiKernelLoaderSpec getSpec(llvm::StringRef Name);

/// The word that \p Rounds launches of "step", with a value of 1, bring to
/// zero.
inline uint32_t makeCountdown(unsigned Rounds) {
  constexpr uint32_t InverseOfThree = 0xAAAAAAAB;
  uint32_t Word = 0;
  for (; Rounds; --Rounds)
    Word = (Word - 1) * InverseOfThree;
  return Word;
}

/// Puts a header before \p Declarations.
std::string makePTX(llvm::StringRef Declarations,
                    llvm::StringRef Target = "sm_50",
                    llvm::StringRef Version = "6.4");

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_KERNELS_H
