//===- Descriptions.cpp - Shapes, specs and arguments ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// These objects describe work, and need no device.
///
//===----------------------------------------------------------------------===//

#include "Client.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/LaunchConfig.h"
#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/PackedKernelArgumentArray.h"

static void checkShapes() {
  constexpr se::BlockDimensions Block(8, 4);
  constexpr se::GridDimensions Grid = {size_t{6}, 2U, 3};
  static_assert(Block.X == 8 && Block.Y == 4 && Block.Z == 1 && Grid.Z == 3);
  static_assert(se::BlockDimensions().X == 1 && se::GridDimensions().Y == 1 &&
                se::ClusterDimensions().Z == 1);

  se::LaunchConfig Config(Block, Grid);
  check(Config.getBlock().Y == 4 && Config.getGrid().X == 6);
  const SE_LaunchAttributes &Set = Config.setCooperative()
                                       .setClusterSize({3, 2})
                                       .setSharedMemoryCarveout(50)
                                       .setProgrammaticDependentLaunch()
                                       .setPriority(-1)
                                       .getAttributes();
  check(Set.Flags ==
        (SE_LAUNCH_COOPERATIVE | SE_LAUNCH_CLUSTER | SE_LAUNCH_CARVEOUT |
         SE_LAUNCH_PROGRAMMATIC | SE_LAUNCH_PRIORITY));
  check(Set.Cluster[1] == 2 && Set.CarveoutPercent == 50 && Set.Priority == -1);
  Config.setCooperative(false).setProgrammaticDependentLaunch(false);
  check(!(Config.getAttributes().Flags &
          (SE_LAUNCH_COOPERATIVE | SE_LAUNCH_PROGRAMMATIC)));
}

static void checkSpecs() {
  const char *const Old = "old", *const New = "new", *const Text = "text";
  const se::CUDAPTXInMemorySpec::ComputeCapability Ampere = {8, 0};
  const se::CUDAPTXInMemorySpec::PTXSpec Texts[] = {{{7, 5}, Old},
                                                    {Ampere, New}};
  const se::CUDAPTXInMemorySpec PTX("a", Texts);
  check(PTX.getCode(7, 5) == Old && PTX.getCode(9, 0) == New &&
        !PTX.getCode(7, 0));
  const auto Candidates = PTX.getCandidates(8, 6);
  check(Candidates.size() == 2 && Candidates[0].PTXCode == New);
  check(Candidates[1].TheComputeCapability.Major == 7 &&
        Candidates[1].TheComputeCapability.Minor == 5);
  const se::KernelLoaderSpec &Base = PTX;
  check(Base.getKernelName() == "a");

  int Calls = 0;
  const se::HostFunctionTy Function = [&](const void *const *) { ++Calls; };
  se::HostFunctionSpec("d", Function).getFunction()(nullptr);
  check(se::CUDAFatbinInMemorySpec("b", Text).getByteCount() ==
        se::CUDAFatbinInMemorySpec::UnknownSize);
  check(se::CUDAFatbinInMemorySpec("b", Text, 4).getByteCount() == 4);
  check(se::OpenCLTextInMemorySpec("c", Text).getText() == Text);

  se::MultiKernelLoaderSpec Spec;
  check(!Spec.hasCUDAPTXInMemory() && !Spec.hasCUDAFatbinInMemory() &&
        !Spec.hasOpenCLTextInMemory() && !Spec.hasHostFunction() &&
        !Spec.hasHostKernel());
  Spec.addCUDAPTXInMemory("a", Texts)
      .addCUDAFatbinInMemory("b", Text)
      .addOpenCLTextInMemory("c", Text)
      .addHostFunction("d", Function)
      .addHostKernel("e", [](const se::HostBlock &) {});
  const se::MultiKernelLoaderSpec Copy = Spec;
  Spec = {};
  check(Copy.hasCUDAPTXInMemory() && Copy.hasCUDAFatbinInMemory() &&
        Copy.hasOpenCLTextInMemory() && Copy.hasHostFunction() &&
        Copy.hasHostKernel());
  check(Copy.getKernelName() == "a" &&
        Copy.getCUDAPTXInMemory().getCode(8, 0) == New);
  check(Copy.getCUDAFatbinInMemory().getBytes() == Text);
  check(Copy.getOpenCLTextInMemory().getKernelName() == "c");
  Copy.getHostFunction().getFunction()(nullptr);
  check(Calls == 2);
}

static void checkPackedArguments() {
  using Type = se::KernelArgumentType;
  const double Value = 1;
  const se::GlobalDeviceMemory<int> Global;
  const auto Shared = se::SharedDeviceMemory<int>::makeFromElementCount(3);
  check(Shared.getElementCount() == 3 &&
        Shared.getByteCount() == 3 * sizeof(int));
  static_assert(std::is_same_v<se::SharedDeviceMemory<int>::ElementTy, int>);

  const se::PackedKernelArgumentArray<double, se::GlobalDeviceMemory<int>,
                                      se::SharedDeviceMemory<int>>
      Pack = se::make_kernel_argument_pack(Value, Global, Shared);
  auto Copy = Pack;
  Copy = decltype(Copy)(Value, Global, Shared);
  const se::PackedKernelArgumentArrayBase &Packed = Copy;
  check(Packed.getArgumentCount() == 3 && Packed.getSharedCount() == 1);
  check(Packed.getType(0) == Type::VALUE && Packed.getAddress(0) == &Value &&
        Packed.getSize(0) == sizeof(Value));
  check(Packed.getType(1) == Type::GLOBAL_DEVICE_MEMORY &&
        Packed.getAddress(1) == Global.getHandleAddress() &&
        Packed.getSize(1) == sizeof(void *));
  check(Packed.getTypes()[2] == Type::SHARED_DEVICE_MEMORY &&
        !Packed.getAddresses()[2] &&
        Packed.getSizes()[2] == Shared.getByteCount());
}

void checkDescriptions() {
  checkShapes();
  checkSpecs();
  checkPackedArguments();
}
