//===- Embedded.cpp - A program that CMake builds -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: embedded PATH-OF-THE-EAGER-PLUGIN
///
/// Its bindings are made afresh, and live beside those that 1.0 made.
///
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "bound/ptx.h"
#include "kernels.cl.h"
#ifdef HAS_CUDA
#include "scale.h"
#endif

static_assert(std::is_same_v<bound::ptx::swapLast_kernel, Swap> &&
              std::is_same_v<bound::ptx::unpack_kernel, Unpack> &&
              std::is_same_v<kernels_cl_kernels::swapLast_kernel, Swap> &&
              std::is_same_v<kernels_cl_kernels::unpack_kernel, Unpack>);

int main(int Count, char **Arguments) {
  check(Count == 2);
  se::MultiKernelLoaderSpec Spec = bound::ptx::saxpy_spec();
  const se::Device DryRun = se::getOrDie(
      se::getOrDie(se::PlatformManager::getPlatformByName("dry-run"))
          ->getDevice(0));
  checkSaxpy(DryRun,
             se::getOrDie(DryRun.createKernel<bound::ptx::saxpy_kernel>(Spec)));
  checkSaxpy(DryRun,
             se::getOrDie(DryRun.createKernel<kernels_cl_kernels::saxpy_kernel>(
                 kernels_cl_kernels::saxpy_spec())));

  const se::Device Eager =
      se::getOrDie(se::getOrDie(se::PlatformManager::loadPlugin(Arguments[1]))
                       ->getDevice(0));
  checkSaxpy(Eager, se::getOrDie(Eager.createKernel<Saxpy>(
                        Spec.addHostKernel("saxpy", saxpyOnHost))));

#ifdef HAS_CUDA
  using Scale = se::Kernel<se::GlobalDeviceMemory<double>, double>;
  static_assert(std::is_same_v<scale_kernels::scale_kernel, Scale>);
  check(contains(scale_kernels::Code, ".target sm_80"));
  se::dieIfError(
      DryRun.createKernel<Scale>(scale_kernels::scale_spec()).takeError());
#endif
}
