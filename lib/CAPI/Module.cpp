//===- Module.cpp - Loading and exploring a module ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Check.h"
#include "Image/Image.h"
#include "Support/Files.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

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

  bool isVariable() const override { return true; }

  StampList getPendingWork() override {
    return Module->getMembersPendingWork();
  }

private:
  const Ref<ModuleImpl> Module;
  const Handle Memory;
};

} // namespace

static Error loadAnyImage(DeviceImpl &Device, llvm::StringRef Image,
                          const se_load_options &Options, se_module **Out) {
  auto Load = [&]() -> Expected<Ref<ModuleImpl>> {
    Expected<SE_ImageFormat> Format = identifyImage(Image);
    if (!Format)
      return Format.takeError();
    if (const uint32_t Loadable = Device.getProperties().ImageFormats;
        !(*Format & Loadable))
      return unsupported("the image is {0}, but {1} takes {2}",
                         describeImage(Image, *Format), Device.describe(),
                         describeFormats(Loadable));
    return ModuleImpl::load(Device, *Format, Image.data(), Image.size(),
                            Options);
  };
  return Options.name ? addContext(Options.name, give(Load(), Out))
                      : give(Load(), Out);
}

se_error *se_module_load(se_device *Device, const void *Image, size_t Bytes,
                         const se_load_options *Given, se_module **Out) {
  se_load_options Options;
  return Call(__func__)
      .options(Given, Options)
      .handle(Device)
      .array(Image, Bytes, "the image")
      .result(Out)
      .perform([&] {
        return loadAnyImage(unwrap(Device),
                            {static_cast<const char *>(Image), Bytes}, Options,
                            Out);
      });
}

static se_error *loadFile(Call C, se_device *Device, const char *Path,
                          const se_load_options *Given, se_module **Out) {
  se_load_options Options;
  return C.options(Given, Options)
      .handle(Device)
      .pointer(Path, "the path")
      .result(Out)
      .perform([&] {
        auto File = readFile(Path);
        if (!File)
          return File.takeError();
        const std::string Directory = getDirectoryOf(Path);
        if (!Options.name)
          Options.name = Path;
        if (!Options.directory || !*Options.directory)
          Options.directory = Directory.c_str();
        return loadAnyImage(unwrap(Device), (*File)->getBuffer(), Options, Out);
      });
}

se_error *se_module_load_file(se_device *Device, const char *Path,
                              se_module **Out) {
  return loadFile(Call(__func__), Device, Path, nullptr, Out);
}

se_error *se_module_load_file_with_options(se_device *Device, const char *Path,
                                           const se_load_options *Options,
                                           se_module **Out) {
  return loadFile(Call(__func__), Device, Path, Options, Out);
}

se_error *se_module_get_log(se_module *Module, const char **Out) {
  return Call(__func__).handle(Module).result(Out).run([&]() -> Error {
    *Out = unwrap(Module).getLog();
    return Error::success();
  });
}

se_error *se_module_get_kernel(se_module *Module, const char *Name,
                               se_kernel **Out) {
  return Call(__func__)
      .about(Name ? Name : "")
      .handle(Module)
      .pointer(Name, "the name")
      .result(Out)
      .perform(
          [&] { return give(KernelImpl::find(unwrap(Module), Name), Out); });
}

static Error checkCanList(const ModuleImpl &Module) {
  return Module.canListKernels()
             ? Error::success()
             : unsupported("this driver cannot list a binary's kernels");
}

se_error *se_module_get_kernel_names(se_module *Module,
                                     const char *const **Names, size_t *Count) {
  return Call(__func__).handle(Module).result(Names).result(Count).run([&] {
    *Names = unwrap(Module).getKernelNames().data();
    *Count = unwrap(Module).getKernelNames().size();
    return checkCanList(unwrap(Module));
  });
}

se_error *se_module_get_kernel_at(se_module *Module, size_t Index,
                                  se_kernel **Out) {
  return Call(__func__).handle(Module).result(Out).perform([&]() -> Error {
    if (Error E = checkCanList(unwrap(Module)))
      return E;
    const llvm::ArrayRef<const char *> Names = unwrap(Module).getKernelNames();
    if (Index >= Names.size())
      return invalidArgument("there is no kernel {0}, as the module has {1}",
                             Index, Names.size());
    return addContext(
        Names[Index],
        give(KernelImpl::getListed(unwrap(Module), Names[Index]), Out));
  });
}

se_error *se_module_get_variable(se_module *Module, const char *Name,
                                 size_t Size, se_memory *Out) {
  return Call(__func__)
      .handle(Module)
      .pointer(Name, "the name")
      .require(Size, "the element size is zero")
      .result(Out)
      .perform([&]() -> Error {
        ModuleImpl &Owner = unwrap(Module);
        SE_Memory View = {};
        if (Error E = Owner.findVariable(Name).moveInto(View))
          return E;
        Handle Memory(Owner.getDevice().getBackend(), SE_OBJECT_BORROWED_MEMORY,
                      View.Handle);
        if (View.Bytes % Size != 0)
          return invalidArgument("variable '{0}' has {1} bytes, which is not a "
                                 "whole number of {2}-byte elements",
                                 llvm::StringRef(Name), View.Bytes, Size);
        return giveNew(
            makeRange(new VariableBuffer(&Owner, std::move(Memory)), View),
            BufferShadow::Variable, Out);
      });
}

se_error *se_module_export_image(se_module *Module, se_sink Image) {
  return Call(__func__)
      .handle(Module)
      .pointer(Image.write, "the sink")
      .perform([&] {
        Expected<std::string> Code = unwrap(Module).exportImage();
        if (Code)
          write(Image, *Code);
        return Code.takeError();
      });
}
