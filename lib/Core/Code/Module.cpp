//===- Module.cpp - The public face of a module ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Module.h"
#include "Core/Base/Caller.h"
#include "Core/Code/KernelImpl.h"
#include "Core/Memory/Buffer.h"
#include "Image/Image.h"
#include "Support/Access.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// Any of a module's kernels may touch its variables, with no argument to say
/// so. A wait for the variable is therefore a wait for the whole module.
class VariableBuffer final : public Buffer {
public:
  VariableBuffer(Ref<ModuleImpl> Module, Handle Memory)
      : Buffer(&Module->getDevice(),
               Module->getDevice().has(SE_CAPABILITY_FLAT_ADDRESSES)),
        Module(std::move(Module)), Memory(std::move(Memory)) {
    this->Module->addMember(*this);
  }
  ~VariableBuffer() override { Module->removeMember(*this); }

  StampList getPendingWork() override {
    return Module->getMembersPendingWork();
  }

private:
  const Ref<ModuleImpl> Module;
  const Handle Memory;
};

Expected<Module> loadAnyImage(DeviceImpl &Device, llvm::StringRef Image) {
  Expected<SE_ImageFormat> Format = identifyImage(Image);
  if (!Format)
    return Format.takeError();
  if (const uint32_t Loadable = Device.getProperties().ImageFormats;
      !(*Format & Loadable))
    return unsupported("the image is {0}, but {1} takes {2}",
                       describeFormats(*Format), Device.describe(),
                       describeFormats(Loadable));
  Expected<Ref<ModuleImpl>> Loaded =
      ModuleImpl::load(Device, *Format, Image.data(), Image.size());
  if (!Loaded)
    return Loaded.takeError();
  return Access::wrap<Module>(std::move(*Loaded));
}

} // namespace

Expected<Module> Device::loadModule(llvm::StringRef Image,
                                    SourceLocation Where) const {
  return Operation{"loadModule", Where}.perform(
      [&] { return loadAnyImage(*Impl, Image); });
}

Expected<Module> Device::loadModuleFromFile(llvm::StringRef Path,
                                            SourceLocation Where) const {
  return Operation{"loadModuleFromFile", Where}.perform(
      [&]() -> Expected<Module> {
        auto File = readFile(Path);
        if (!File)
          return File.takeError();
        Expected<Module> Loaded = loadAnyImage(*Impl, (*File)->getBuffer());
        if (!Loaded)
          return addContext(Path, Loaded.takeError());
        return Loaded;
      });
}

std::vector<std::string> Module::getKernelNames() const {
  if (!Impl)
    return {};
  const llvm::ArrayRef<const char *> Names = Impl->getKernelNames();
  return {Names.begin(), Names.end()};
}

Expected<std::vector<DynamicKernel>>
Module::listKernels(SourceLocation Where) const {
  return Operation{"listKernels", Where}.perform(
      [&]() -> Expected<std::vector<DynamicKernel>> {
        if (!Impl)
          return reportMovedFrom("module");
        if (!Impl->canListKernels())
          return unsupported("this driver cannot list a binary's kernels");
        std::vector<DynamicKernel> Kernels;
        for (const char *Symbol : Impl->getKernelNames()) {
          Expected<Ref<KernelImpl>> Found =
              KernelImpl::findBySymbol(*Impl, Symbol);
          if (!Found)
            return addContext(Symbol, Found.takeError());
          Kernels.emplace_back(std::move(*Found));
        }
        return Kernels;
      });
}

Expected<Ref<KernelImpl>> Module::findKernel(llvm::StringRef Name,
                                             SourceLocation Where) const {
  return Operation{"getKernel", Where, Name}.perform([&] {
    return Impl ? KernelImpl::find(*Impl, Name) : reportMovedFrom("module");
  });
}

Expected<MemoryRange> Module::findVariable(llvm::StringRef Name,
                                           size_t ElementSize,
                                           SourceLocation Where) const {
  return Operation{"getVariable", Where}.perform(
      [&]() -> Expected<MemoryRange> {
        if (!Impl)
          return reportMovedFrom("module");
        PlatformDevice &Backend = Impl->getDevice().getBackend();
        SE_Memory View = {};
        if (Error E = Backend.getVariable(Impl->getHandle(), Name.str().c_str(),
                                          View))
          return E;
        Handle Memory(Backend, SE_OBJECT_BORROWED_MEMORY, View.Handle);
        if (View.Bytes % ElementSize != 0)
          return invalidArgument("variable '{0}' has {1} bytes, which is not a "
                                 "whole number of {2}-byte elements",
                                 Name, View.Bytes, ElementSize);
        return makeRange(new VariableBuffer(Impl, std::move(Memory)), View);
      });
}

Expected<std::string> Module::exportImage(SourceLocation Where) const {
  return Operation{"exportImage", Where}.perform(
      [&] { return Impl ? Impl->exportImage() : reportMovedFrom("module"); });
}

} // namespace streamexecutor
