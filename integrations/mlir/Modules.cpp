//===- Modules.cpp - Code that runs on any device -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Modules.h"
#include "Devices.h"
#include "Errors.h"
#include "Fatbin.h"
#include "Wrappers.h"

namespace streamexecutor::mgpu {

se_error *Module::load(std::string_view Image, SE_Optimization Optimization,
                       Module *&Out) {
  se_device *Device = nullptr;
  SE_TRY(getDefaultDevice(Device));
  std::unique_ptr<Module> Made(new Module(Image, Optimization));
  std::lock_guard Lock(Made->Mutex);
  se_module *Handle = nullptr;
  SE_TRY(Made->loadOn(Device, Handle));
  Out = Made.release();
  return nullptr;
}

se_error *Module::loadOn(se_device *Device, se_module *&Out) {
  Owned<se_module> &Slot = Loaded[Device];
  if ((Out = Slot.get()))
    return nullptr;

  const SE_DeviceProperties *Properties = nullptr;
  SE_TRY(se_device_get_properties(Device, &Properties));
  std::string_view Code = Image;
  std::string PTX;
  // MLIR makes a fatbin by default.
  if (isFatbin(Image) && !(Properties->ImageFormats & SE_IMAGE_CUDA_BINARY)) {
    const uint32_t Architecture = 10 * Properties->ComputeCapabilityMajor +
                                  Properties->ComputeCapabilityMinor;
    SE_TRY(extractPTX(Image, Architecture, PTX));
    Code = PTX;
  }

  se_load_options Options = {};
  Options.struct_size = sizeof(Options);
  // As with the driver, each load has variables of its own.
  Options.flags = SE_LOAD_PRIVATE;
  Options.optimization = Optimization;
  SE_TRY(se_module_load(Device, Code.data(), Code.size(), &Options, &Out));
  Slot.reset(Out);
  return nullptr;
}

se_error *Module::findKernel(Function &F, se_device *Device, se_kernel *&Out) {
  Owned<se_kernel> &Slot = F.Kernels[Device];
  if ((Out = Slot.get()))
    return nullptr;
  se_module *Handle = nullptr;
  SE_TRY(loadOn(Device, Handle));
  SE_TRY(se_module_get_kernel(Handle, F.Name.c_str(), &Out));
  Slot.reset(Out);
  return nullptr;
}

se_error *Module::getFunction(std::string_view Name, Function *&Out) {
  se_device *Device = nullptr;
  SE_TRY(getDefaultDevice(Device));
  std::lock_guard Lock(Mutex);
  auto Found = Functions.find(Name);
  if (Found == Functions.end())
    Found = Functions.try_emplace(std::string(Name), *this, Name).first;
  se_kernel *Kernel = nullptr;
  SE_TRY(findKernel(Found->second, Device, Kernel));
  Out = &Found->second;
  return nullptr;
}

se_error *Function::getKernel(se_device *Device, se_kernel *&Out) {
  std::lock_guard Lock(Parent.Mutex);
  return Parent.findKernel(*this, Device, Out);
}

} // namespace streamexecutor::mgpu

using namespace streamexecutor::mgpu;

void *mgpuModuleLoad(const void *Image, size_t Bytes) {
  Module *Made = nullptr;
  run(__func__, [&] {
    if (!Image)
      return makeError(SE_ERROR_INVALID_ARGUMENT, "the image is null");
    return Module::load({static_cast<const char *>(Image), Bytes},
                        SE_OPTIMIZE_DEFAULT, Made);
  });
  return Made;
}

void *mgpuModuleLoadJIT(const void *Text, int32_t OptimizationLevel) {
  Module *Made = nullptr;
  run(__func__, [&] {
    if (!Text)
      return makeError(SE_ERROR_INVALID_ARGUMENT, "the text is null");
    if (OptimizationLevel < 0 || OptimizationLevel > 4)
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "the optimization level is %d, and not from 0 to 4",
                       OptimizationLevel);
    return Module::load(static_cast<const char *>(Text),
                        SE_OPTIMIZE_O0 + OptimizationLevel, Made);
  });
  return Made;
}

void mgpuModuleUnload(void *Handle) { delete static_cast<Module *>(Handle); }

void *mgpuModuleGetFunction(void *Handle, const char *Name) {
  Function *Found = nullptr;
  run(__func__, [&] {
    if (!Handle || !Name)
      return makeError(SE_ERROR_INVALID_ARGUMENT, "the %s is null",
                       Handle ? "name" : "module");
    return static_cast<Module *>(Handle)->getFunction(Name, Found);
  });
  return Found;
}
