//===- Rig.cpp - What a case runs on --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Hazards/Rig.h"
#include "Hazards/Case.h"

namespace streamexecutor::hazards {

std::vector<unsigned> makeInput(size_t Count) {
  std::vector<unsigned> Values(Count);
  for (unsigned I = 0; I < Count; ++I)
    Values[I] = input(I);
  return Values;
}

Rig::Rig(Platform &P, std::string Data, bool HasFault, Outcome &Result)
    : Fault(HasFault), Dev(must(P.getDevice(0))), S(must(Dev.createStream())),
      Other(must(Dev.createStream())), PlatformName(P.getName()),
      Data(std::move(Data)), Result(Result) {}

Module Rig::loadFile(const std::string &File) const {
  return must(Dev.loadModuleFromFile(Data + '/' + File + ".ptx"));
}

MultiKernelLoaderSpec Rig::describeAddOne() {
  MultiKernelLoaderSpec Spec;
  Spec.addHostKernel("addOne",
                     [](const HostBlock &B, const unsigned *In, unsigned *Out) {
                       for (unsigned I = B.Index.X * B.Block.X;
                            I < (B.Index.X + 1) * B.Block.X; ++I)
                         Out[I] = In[I] + 1;
                     });
  return Spec;
}

Words Rig::uploadInput(size_t Count, SourceLocation Where) {
  Words Buffer = allocate(Count, Where);
  const std::vector<unsigned> Values = makeInput(Count);
  note(Dev.synchronousCopyH2D(Values, Buffer, {}, Where));
  return Buffer;
}

Words Rig::uploadZeros(size_t Count, SourceLocation Where) {
  Words Buffer = allocate(Count, Where);
  const std::vector<unsigned> Values(Count);
  note(Dev.synchronousCopyH2D(Values, Buffer, {}, Where));
  return Buffer;
}

void Rig::launchAlone(const std::string &File, const std::string &Name,
                      const LaunchConfig &Config, Answer Right) {
  const auto K = loadForm<Kernel<ConstWords, Words, Words, Words>>(File, Name);
  const Words In = uploadInput(256);
  const Words Out = uploadZeros(Config.getBlock().X * Config.getGrid().X);
  const Words Zeros = uploadZeros(128);
  const Words Fresh = allocate(250);
  S.thenLaunch(Config, K, In, Out, Zeros, Fresh);
  expect(Out, Right);
}

void Rig::note(Error E) {
  if (E)
    Result.Errors.push_back(consumeAndGetDetails(std::move(E)));
}

void Rig::wait(Stream &Queue) {
  note(Queue.blockHostUntilDone());
  consumeError(Queue.takeError());
}

void Rig::finish() {
  wait(S);
  wait(Other);
}

void Rig::expect(llvm::ArrayRef<unsigned> Values, Answer Right) {
  finish();
  if (Fault || isOn("dry-run"))
    return;
  for (unsigned I = 0; I < Values.size(); ++I)
    Result.IsAnswerRight &= Values[I] == Right(I);
}

void Rig::expect(const GlobalDeviceMemorySlice<unsigned> &Buffer,
                 Answer Right) {
  finish();
  if (Fault)
    return;
  std::vector<unsigned> Values(Buffer.getElementCount());
  note(Dev.synchronousCopyD2H(Buffer, Values));
  expect(Values, Right);
}

} // namespace streamexecutor::hazards
