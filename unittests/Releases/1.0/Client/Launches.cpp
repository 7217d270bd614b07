//===- Launches.cpp - Typed and dynamic launches --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "Client.h"
#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/LaunchConfig.h"

static void checkTypedLaunches(const se::Device &Dev, se::Stream &S) {
  Saxpy K;
  check(K.getName().empty());
  K = loadSaxpy(Dev);
  checkSaxpy(Dev, K);

  // Arguments convert, and memory may be a slice or a pointer to a buffer.
  const auto X = upload(Dev, Floats{1, 2}), Y = upload(Dev, Floats{1, 1});
  finish(S.thenLaunch(se::BlockDimensions(2), se::GridDimensions(1), K, 2, &X,
                      Y.asSlice())
             .thenLaunch({2, 1, 1}, {1, 1, 1}, K, 1.0, X, Y)
             .thenLaunch(2, 0, K, 9, X, Y));
  check(download(Dev, X) == Floats{4, 6});

  const auto In = upload(Dev, Ints{1, 2, 3, 4}), Out = upload(Dev, Ints(4));
  finish(S.thenLaunch(2, 2, loadKernel<Swap>(Dev, "swapLast", swapOnHost), In,
                      Out,
                      se::SharedDeviceMemory<int>::makeFromElementCount(2)));
  check(download(Dev, Out) == Ints{2, 1, 4, 3});

  const auto Words = se::getOrDie(S.allocate<uint64_t>(4));
  finish(S.thenLaunch(1, 1, loadKernel<Unpack>(Dev, "unpack", unpackOnHost), 1,
                      {2, 3}, 4, Words));
  check(download(Dev, Words) == std::vector<uint64_t>{1, 2, 3, 4});
}

static void checkAttributes(const se::Device &Dev, se::Stream &S) {
  const Saxpy K = loadSaxpy(Dev);
  const auto Y = upload(Dev, Floats{1, 1});
  auto Try = [&](const se::LaunchConfig &Config, bool IsAccepted) {
    const auto X = upload(Dev, Floats{1, 2});
    S.thenLaunch(Config, K, 2, X, Y);
    check(IsAccepted ? download(Dev, X) == Floats{3, 5}
                     : fails(S, se::ErrorKind::Unsupported));
    finish(S);
  };
  Try(se::LaunchConfig(1, 2).setCooperative(),
      Dev.supports(se::Capability::CooperativeLaunch));
  Try(se::LaunchConfig(1, 2).setClusterSize(2),
      Dev.supports(se::Capability::Clusters));
  Try(se::LaunchConfig(1, 2).setPriority(-1).setSharedMemoryCarveout(50), true);
  // With nothing before it, the kernel need not wait for another.
  Try(se::LaunchConfig(1, 2).setProgrammaticDependentLaunch(), true);

  const std::pair<se::Capability, uint64_t> Bits[] = {
      {se::Capability::SharedMemoryCarveout, SE_CAPABILITY_CARVEOUT},
      {se::Capability::ProgrammaticDependentLaunch,
       SE_CAPABILITY_PROGRAMMATIC_LAUNCH},
      {se::Capability::Priority, SE_CAPABILITY_PRIORITY},
      {se::Capability::StridedCopies, SE_CAPABILITY_STRIDED_COPIES},
      {se::Capability::PeerCopies, SE_CAPABILITY_PEER_COPIES}};
  for (const auto &[Ability, Bit] : Bits)
    check(Dev.supports(Ability) ==
          bool(Dev.getProperties().Capabilities & Bit));
}

static void checkDynamicLaunches(const se::Device &Dev, se::Stream &S) {
  const auto K = loadKernel<se::DynamicKernel>(Dev, "saxpy", saxpyOnHost);
  checkSaxpy(Dev, K);
  const auto X = upload(Dev, Floats{1, 2}), Y = upload(Dev, Floats{1, 1});
  check(
      fails(S.thenLaunch(2, 1, K, 2.0, X, Y), se::ErrorKind::InvalidArgument));

  const float Two = 2, Three = 3;
  se::KernelArgumentList List;
  List.addBytes(&Two, sizeof(Two)).add(X).add(Y.asSlice());
  se::KernelArgumentList Copy = List;
  S.thenLaunch(2, 1, K, List).thenLaunch(2, 1, K, List.set(0, 10.0F));
  List = std::move(Copy);
  finish(S.thenLaunch(se::LaunchConfig(2, 1), K,
                      List.setBytes(0, &Three, sizeof(Three)))
             .thenLaunch(se::LaunchConfig(2, 1), K, 1.0F, X, Y));
  check(download(Dev, X) == Floats{95, 155});

  List.clear();
  check(List.getArgumentCount() == 0);
  const auto Out = upload(Dev, Ints(2));
  List.add(upload(Dev, Ints{1, 2}))
      .add(Out)
      .add(se::SharedDeviceMemory<int>::makeFromElementCount(2));
  finish(S.thenLaunch(
      2, 1, loadKernel<se::DynamicKernel>(Dev, "swapLast", swapOnHost), List));
  check(download(Dev, Out) == Ints{2, 1});
}

static void checkHostForms(const se::Device &Dev, se::Stream &S) {
  if (takes(Dev, SE_IMAGE_HOST_KERNEL)) {
    se::MultiKernelLoaderSpec Spec;
    Spec.addHostKernel("locate", [](const se::HostBlock &B, int *Out) {
      Out[(B.Index.Z * B.Grid.Y + B.Index.Y) * B.Grid.X + B.Index.X] =
          B.Index.Z * 100 + B.Index.Y * 10 + B.Block.Z;
    });
    const auto Out = upload(Dev, Ints(4));
    finish(S.thenLaunch(
        {1, 1, 3}, {1, 2, 2},
        se::getOrDie(
            Dev.createKernel<se::Kernel<se::GlobalDeviceMemory<int>>>(Spec)),
        Out));
    check(download(Dev, Out) == Ints{3, 13, 103, 113});
  }
  if (takes(Dev, SE_IMAGE_HOST_FUNCTION)) {
    se::MultiKernelLoaderSpec Spec;
    Spec.addHostFunction("store", [](const void *const *Addresses) {
      **static_cast<int *const *>(Addresses[1]) =
          *static_cast<const int *>(Addresses[0]);
    });
    const auto K = se::getOrDie(
        Dev.createKernel<se::Kernel<int, se::GlobalDeviceMemory<int>>>(Spec));
    const auto Out = upload(Dev, Ints(1));
    finish(S.thenLaunch(1, 1, K, 7, Out));
    check(download(Dev, Out) == Ints{7});
  }
}

static void checkKernelFacts(const se::Device &Dev) {
  const Saxpy Typed = loadSaxpy(Dev);
  const se::KernelBase &K = Typed;
  const se::DeviceProperties &Limits = Dev.getProperties();
  check(K.getName() == "saxpy" && K.getDemangledName() == "saxpy");
  check(K.getPlatformHandle() && K.hasSignature() &&
        K.getParameters().size() == 3);
  const se::KernelParameter &First = K.getParameters()[0];
  check(First.Bytes == sizeof(float) && (First.Accepts & SE_KIND_FLOAT));
  check(K.getParameters()[1].Accepts & SE_KIND_GLOBAL_MEMORY);
  check(!K.getParameters()[1].TypeName.empty());
  check(K.getRegistersPerThread() <= 255);
  check(K.getStaticSharedBytes() + K.getMaxDynamicSharedBytes() <=
        Limits.MaxSharedBytesPerBlock);
  check(K.getMaxThreadsPerBlock() <= Limits.MaxThreadsPerBlock);
  for (const unsigned Threads : {se::getOrDie(K.getSuggestedBlockSize()),
                                 se::getOrDie(K.getSuggestedBlockSize(64))})
    check(Threads >= 1 && Threads <= K.getMaxThreadsPerBlock());
  check(se::getOrDie(K.getOccupancy(4)) >= 1 &&
        se::getOrDie(K.getOccupancy({2, 2}, 64)) >= 1);
  if (Dev.supports(se::Capability::CooperativeLaunch))
    check(se::getOrDie(K.getMaxCooperativeGridSize(4)) >= 1 &&
          se::getOrDie(K.getMaxCooperativeGridSize(4, 64)) >= 1);
}

static void checkFailedStream(const se::Device &Dev, se::Stream &S) {
  const Saxpy K = loadSaxpy(Dev);
  const auto X = upload(Dev, Floats{1});
  const unsigned Line = se::SourceLocation::current().Line + 1;
  S.thenLaunch(0, 1, K, 2, X, X);
  check(!S.thenFill(X, 5).isOK());
  check(fails(S.getStatus(), se::ErrorKind::InvalidArgument));
  check(fails(S.blockHostUntilDone(), se::ErrorKind::InvalidArgument));
  const se::ErrorDetails Details = se::consumeAndGetDetails(S.takeError());
  check(Details.Operation == "thenLaunch" && Details.KernelName == "saxpy" &&
        !Details.Cause.empty());
  check(contains(Details.Location.File, "Launches.cpp") &&
        Details.Location.Line == Line);
  check(S.isOK() && download(Dev, X) == Floats{1});

  // A wrapper may pass on the place of its own caller.
  S.thenFill(X.asSlice().slice(2), 0, {"caller.cpp", 12});
  check(se::consumeAndGetDetails(S.takeError()).Location.Line == 12);
}

void checkLaunches(const se::Device &Dev) {
  se::Stream S = se::getOrDie(Dev.createStream());
  checkTypedLaunches(Dev, S);
  checkAttributes(Dev, S);
  checkDynamicLaunches(Dev, S);
  checkHostForms(Dev, S);
  checkKernelFacts(Dev);
  checkFailedStream(Dev, S);
}
