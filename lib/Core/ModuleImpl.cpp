//===- ModuleImpl.cpp - One image, loaded on one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ModuleImpl.h"
#include "Core/Caller.h"
#include "Core/KernelImpl.h"
#include "Core/KernelNames.h"
#include "Image/Image.h"
#include "Support/Structs.h"

using llvm::StringRef;

namespace streamexecutor::detail {

/// A C++ callable, behind the C description that a platform takes.
struct ModuleImpl::HostImage {
  DeviceImpl &Device;
  std::string Name;
  HostCallable Callable;
  SE_HostKernel Description = {};

  static void run(void *Context, const SE_Block *Block,
                  const void *const *Arguments) noexcept {
    auto *Self = static_cast<HostImage *>(Context);
    CallbackScope Scope(Self->Device);
    Self->Callable.Run(*Block, Arguments);
  }
};

ModuleImpl::ModuleImpl(Ref<DeviceImpl> Device, SE_ImageFormat Format,
                       StringRef Bytes)
    : Device(std::move(Device)), Format(Format), Bytes(Bytes),
      Info(makeStruct<SE_ModuleInfo>()) {}

ModuleImpl::~ModuleImpl() { Device->getModules().remove(*this); }

/// Returns the bytes that make up the image, free of what does not matter.
static Expected<StringRef> delimitImage(SE_ImageFormat Format, const char *Data,
                                        size_t Bytes) {
  if (Format == SE_IMAGE_CUDA_BINARY)
    return measureCUDABinary(Data, Bytes);
  if (Bytes > MaxImageBytes)
    return invalidArgument("the image has {0} bytes, above the limit of {1}",
                           Bytes, MaxImageBytes);
  StringRef Image(Data, Bytes);
  if (Format != SE_IMAGE_OPENCL_BINARY)
    Image = trimText(Image);
  if (Image.trim().empty())
    return invalidArgument("the image is empty");
  return Image;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           SE_ImageFormat Format,
                                           const char *Data, size_t Bytes) {
  Expected<StringRef> Image = delimitImage(Format, Data, Bytes);
  if (!Image)
    return Image.takeError();
  Ref<ModuleImpl> Module =
      Device.getModules().getOrCreate(Device, Format, *Image);
  Device.collect();
  if (Error E = Module->loadOnce(Module->Bytes.c_str(), Module->Bytes.size()))
    return E;
  return Module;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           SE_ImageFormat Format,
                                           const std::string &Name,
                                           HostCallable Callable) {
  Device.collect();
  Ref<ModuleImpl> Module = makeRef<ModuleImpl>(&Device, Format, "");
  Module->Host =
      std::make_unique<HostImage>(HostImage{Device, Name, std::move(Callable)});
  HostImage &Host = *Module->Host;
  Host.Description = {sizeof(SE_HostKernel),
                      Host.Name.c_str(),
                      HostImage::run,
                      &Host,
                      Host.Callable.Parameters.data(),
                      Host.Callable.Parameters.size()};
  if (Error E = Module->loadOnce(&Host.Description, sizeof(SE_HostKernel)))
    return E;
  return Module;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           const SE_Native &Kernel) {
  Device.collect();
  Ref<ModuleImpl> Module =
      makeRef<ModuleImpl>(&Device, SE_IMAGE_NATIVE_KERNEL, "");
  Module->Borrowed = Kernel;
  if (Error E = Module->loadOnce(&Module->Borrowed, sizeof(SE_Native)))
    return E;
  return Module;
}

Error ModuleImpl::loadOnce(const void *Data, size_t Size) {
  std::lock_guard Lock(Mutex);
  if (Loaded.get())
    return Error::success();
  if (Error E = Device->retryIfOutOfMemory([&] {
        return Device->getBackend().loadModule(
            {sizeof(SE_Image), Format, Data, Size}, Info);
      }))
    return E;
  Loaded = Handle(Device->getBackend(), SE_OBJECT_MODULE, Info.Handle);
  return Error::success();
}

Expected<Ref<KernelImpl>> ModuleImpl::getKernel(StringRef Name) {
  Expected<std::string> Symbol =
      canListKernels() ? resolveKernelName(Name, getKernelNames()) : Name.str();
  return Symbol ? getKernelBySymbol(std::move(*Symbol)) : Symbol.takeError();
}

Expected<Ref<KernelImpl>> ModuleImpl::getKernelBySymbol(std::string Symbol) {
  std::lock_guard Lock(Mutex);
  auto Found = Kernels.find(Symbol);
  if (Found == Kernels.end()) {
    auto Kernel = makeStruct<SE_KernelInfo>();
    if (Error E = Device->retryIfOutOfMemory([&] {
          return Device->getBackend().getKernel(Loaded.get(), Symbol.c_str(),
                                                Kernel);
        }))
      return E;
    Found = Kernels.try_emplace(Symbol, Kernel).first;
  }
  return makeRef<KernelImpl>(this, std::move(Symbol), Found->second);
}

Expected<std::string> ModuleImpl::exportImage() {
  std::lock_guard Lock(Mutex);
  auto Image = makeStruct<SE_Image>();
  if (Error E = Device->getBackend().exportModule(Loaded.get(), Image))
    return E;
  return std::string(static_cast<const char *>(Image.Data), Image.Bytes);
}

void ModuleImpl::addMember(Resource &Member) {
  std::lock_guard Lock(MembersMutex);
  Members.insert(&Member);
}

void ModuleImpl::removeMember(Resource &Member) {
  std::lock_guard Lock(MembersMutex);
  Members.erase(&Member);
}

Resource::UseList ModuleImpl::getMembersUses() {
  Resource::UseList Uses;
  std::lock_guard Lock(MembersMutex);
  for (Resource *Member : Members)
    Uses.append(Member->getUses());
  return Uses;
}

} // namespace streamexecutor::detail
