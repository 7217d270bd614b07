//===- Rig.h - What a case runs on ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_HAZARDS_RIG_H
#define STREAMEXECUTOR_UNITTESTS_HAZARDS_RIG_H

#include "streamexecutor/StreamExecutor.h"

namespace streamexecutor::hazards {

struct Outcome;

using Words = GlobalDeviceMemory<unsigned>;
using ConstWords = GlobalDeviceMemory<const unsigned>;
using AddOne = Kernel<ConstWords, Words>;

/// What word \p I of a result should be.
using Answer = unsigned (*)(unsigned I);

/// Word \p I of the input. The kernels count on this formula.
inline unsigned input(unsigned I) { return 7 * I + 1; }
inline unsigned inputPlusOne(unsigned I) { return input(I) + 1; }
inline unsigned mirrored(unsigned I) { return input(63 - I); }

/// The value, or the end of the case.
template <typename T> T must(Expected<T> Result) {
  if (!Result)
    throw consumeAndGetDetails(Result.takeError());
  return std::move(*Result);
}

std::vector<unsigned> makeInput(size_t Count);

/// A device with two streams. It collects errors, and the case goes on.
class Rig {
public:
  Rig(Platform &P, std::string Data, bool HasFault, Outcome &Result);

  bool isOn(llvm::StringRef Name) const { return PlatformName == Name; }

  /// Takes a kernel from what kernels/<File>.cu was compiled to.
  template <typename KernelT>
  KernelT load(const std::string &File, const std::string &Name) const {
    return must(loadFile(File).getKernel<KernelT>(Name));
  }
  /// The same for a kernel that has a form with the fault and one without.
  template <typename KernelT>
  KernelT loadForm(const std::string &File, const std::string &Name) const {
    return load<KernelT>(File, Name + (Fault ? "<true>" : "<false>"));
  }
  /// This kernel runs on every platform.
  template <typename KernelT = AddOne> KernelT loadAddOne() const {
    return isOn("host") ? must(Dev.createKernel<KernelT>(describeAddOne()))
                        : load<KernelT>("Programs", "addOne");
  }

  Words allocate(size_t Count,
                 SourceLocation Where = SourceLocation::current()) const {
    return must(Dev.allocateDeviceMemory<unsigned>(Count, Where));
  }
  /// These two are finished when they return.
  Words uploadInput(size_t Count = 64,
                    SourceLocation Where = SourceLocation::current());
  Words uploadZeros(size_t Count = 64,
                    SourceLocation Where = SourceLocation::current());

  /// Runs a kernel of one of kernels/Common.h's `KERNEL`s, with an output word
  /// for each thread.
  void launchAlone(const std::string &File, const std::string &Name,
                   const LaunchConfig &Config, Answer Right);

  void note(Error E);
  void wait(Stream &Queue);
  /// Waits for both streams.
  void finish();
  /// These finish, and then check a twin's answer.
  void expect(llvm::ArrayRef<unsigned> Values, Answer Right);
  void expect(const GlobalDeviceMemorySlice<unsigned> &Buffer, Answer Right);

  const bool Fault;
  const Device Dev;
  Stream S, Other;

private:
  static MultiKernelLoaderSpec describeAddOne();
  Module loadFile(const std::string &File) const;

  std::string PlatformName, Data;
  Outcome &Result;
};

} // namespace streamexecutor::hazards

#endif // STREAMEXECUTOR_UNITTESTS_HAZARDS_RIG_H
