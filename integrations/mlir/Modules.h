//===- Modules.h - Code that runs on any device -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// MLIR 22 loads its modules before the program can choose a device. So a
/// module keeps its image, and loads it again on each other device that
/// launches it.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_MODULES_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_MODULES_H

#include "streamexecutor-c/Code.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace streamexecutor::mgpu {

template <typename T> struct HandleReleaser {
  void operator()(T *Handle) const { se_release(Handle); }
};
template <typename T> using Owned = std::unique_ptr<T, HandleReleaser<T>>;

class Module;

/// A kernel of a module.
class Function {
public:
  Function(Module &Parent, std::string_view Name)
      : Parent(Parent), Name(Name) {}

  se_error *getKernel(se_device *Device, se_kernel *&Out);

private:
  friend Module;

  Module &Parent;
  const std::string Name;
  /// Guarded by the module's mutex.
  std::map<se_device *, Owned<se_kernel>> Kernels;
};

class Module {
public:
  /// Loads the image on the calling thread's device.
  static se_error *load(std::string_view Image, SE_Optimization Optimization,
                        Module *&Out);

  /// Fails if there is no such kernel, or if the calling thread's device cannot
  /// run it.
  se_error *getFunction(std::string_view Name, Function *&Out);

private:
  friend Function;

  Module(std::string_view Image, SE_Optimization Optimization)
      : Image(Image), Optimization(Optimization) {}

  /// Both need the mutex.
  se_error *loadOn(se_device *Device, se_module *&Out);
  se_error *findKernel(Function &F, se_device *Device, se_kernel *&Out);

  const std::string Image;
  const SE_Optimization Optimization;
  std::mutex Mutex;
  /// Both guarded by Mutex.
  std::map<se_device *, Owned<se_module>> Loaded;
  std::map<std::string, Function, std::less<>> Functions;
};

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_MODULES_H
