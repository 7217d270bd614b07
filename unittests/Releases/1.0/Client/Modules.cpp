//===- Modules.cpp - Modules, bindings and exported images ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "Client.h"
#include "streamexecutor/Module.h"
#include "llvm/ADT/STLExtras.h"

static_assert(std::is_same_v<PTX_kernels::saxpy_kernel, Saxpy> &&
              std::is_same_v<PTX_kernels::swapLast_kernel, Swap> &&
              std::is_same_v<PTX_kernels::unpack_kernel, Unpack>);
static_assert(std::is_same_v<client::opencl::saxpy_kernel, Saxpy> &&
              std::is_same_v<client::opencl::swapLast_kernel, Swap>);

static void checkModule(const se::Device &Dev, const se::Module &M) {
  check(llvm::is_contained(M.getKernelNames(), "swapLast"));
  const std::vector<se::DynamicKernel> All = se::getOrDie(M.listKernels());
  check(All.size() == M.getKernelNames().size());
  checkSaxpy(Dev, se::getOrDie(M.getKernel("saxpy")));
  checkSaxpy(Dev, se::getOrDie(M.getKernel<Saxpy>("saxpy")));
  check(fails(M.getKernel<Swap>("saxpy"), se::ErrorKind::InvalidArgument));
  check(fails(M.getKernel("absent"), se::ErrorKind::InvalidArgument));

  const std::string Image = se::getOrDie(M.exportImage());
  checkSaxpy(
      Dev, se::getOrDie(
               se::getOrDie(Dev.loadModule(Image)).getKernel<Saxpy>("saxpy")));
}

static void checkPTX(const se::Device &Dev, const std::string &DataDirectory) {
  checkSaxpy(Dev, se::getOrDie(Dev.createKernel<PTX_kernels::saxpy_kernel>(
                      PTX_kernels::saxpy_spec())));

  // This is what 1.0's exportImage gave on ptx-cpu.
  se::Module M;
  M = se::getOrDie(Dev.loadModuleFromFile(DataDirectory + "/ptx-cpu.image"));
  checkModule(Dev, M);

  const auto Put =
      se::getOrDie(M.getKernel<PTX_kernels::put_float_kernel>("put<float>"));
  check(Put.getName() == PTX_kernels::put_float_spec().getKernelName());
  check(contains(Put.getDemangledName(), "put<float>("));

  // Loads of the same contents share their variables.
  const se::Module Again =
      se::getOrDie(Dev.loadModule(readFile(DataDirectory + "/ptx-cpu.image")));
  se::dieIfError(Dev.synchronousCopyH2D(
      {1, 2, 3, 4}, se::getOrDie(M.getVariable<int>("table"))));
  check(download(Dev, se::getOrDie(Again.getVariable<const int>("table"))) ==
        Ints{1, 2, 3, 4});
}

static void checkOpenCL(const se::Device &Dev,
                        const std::string &DataDirectory) {
  checkSaxpy(Dev, se::getOrDie(Dev.createKernel<client::opencl::saxpy_kernel>(
                      client::opencl::saxpy_spec())));
  checkModule(
      Dev, se::getOrDie(Dev.loadModuleFromFile(DataDirectory + "/kernels.cl")));
}

void checkModules(const se::Device &Dev, const std::string &DataDirectory) {
  if (takes(Dev, SE_IMAGE_PTX))
    checkPTX(Dev, DataDirectory);
  if (takes(Dev, SE_IMAGE_OPENCL_C))
    checkOpenCL(Dev, DataDirectory);
  check(fails(Dev.loadModuleFromFile(DataDirectory + "/absent"),
              se::ErrorKind::InvalidArgument));
}
