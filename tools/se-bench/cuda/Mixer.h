//===- Mixer.h - Buffers, and kernels that mix them -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_MIXER_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_MIXER_H

#include "MixerKernels.h"
#include "Ways.h"

namespace streamexecutor::bench {

/// Numbered buffers, each with an element for every thread of one grid.
struct Mixer {
  static constexpr unsigned Threads = 256;
  using Words = GlobalDeviceMemory<unsigned>;

  Mixer(Rig &GPU, size_t BufferCount, unsigned Blocks)
      : GPU(GPU), Blocks(Blocks), Buffers(BufferCount) {
    for (Words &Buffer : Buffers)
      Buffer = allocate();
    reset();
  }

  void mix(Stream &S, size_t Out, size_t In, unsigned Salt = 0) const {
    S.thenLaunch(Threads, Blocks, Mix, Buffers[Out], Buffers[In], Salt);
  }

  void merge(Stream &S, size_t Out, size_t A, size_t B) const {
    S.thenLaunch(Threads, Blocks, Merge, Buffers[Out], Buffers[A], Buffers[B]);
  }

  /// Goes back and forth between the buffers \p First and First + 1.
  void chain(Stream &S, int Length, size_t First = 0, unsigned Salt = 0) const {
    for (int I = 0; I < Length; ++I)
      mix(S, First + (I + 1) % 2, First + I % 2, Salt);
  }

  /// Checks that the rivals leave the same in every buffer.
  void check(benchmark::State &State, const std::vector<Rival> &Rivals) const {
    checkResults(
        State, Rivals, [&] { reset(); }, [&] { return digest(); });
  }

  Rig &GPU;
  const unsigned Blocks;
  const Module Code = getOrDie(GPU.Dev.loadModule(mixer::Code));
  const mixer::mix_kernel Mix =
      getOrDie(Code.getKernel<mixer::mix_kernel>("mix"));
  const mixer::merge_kernel Merge =
      getOrDie(Code.getKernel<mixer::merge_kernel>("merge"));
  std::vector<Words> Buffers;

private:
  Words allocate() const {
    return getOrDie(GPU.Dev.allocateDeviceMemory<unsigned>(Blocks * Threads));
  }

  void reset() const {
    unsigned Value = 0;
    for (const Words &Buffer : Buffers)
      GPU.S.thenFill(Buffer, ++Value);
    dieIfError(GPU.S.blockHostUntilDone());
  }

  /// The buffers may be gigabytes, so the device folds them into one first.
  llvm::hash_code digest() const {
    const Words Folded = allocate();
    GPU.S.thenFill(Folded, 0);
    for (const Words &Buffer : Buffers)
      GPU.S.thenLaunch(Threads, Blocks, Merge, Folded, Buffer, Folded);
    std::vector<unsigned> Values(Folded.getElementCount());
    dieIfError(GPU.S.thenCopyD2H(Folded, Values).blockHostUntilDone());
    return llvm::hash_combine_range(Values.data(),
                                    Values.data() + Values.size());
  }
};

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_MIXER_H
