//===- ModuleImpl.cpp - One image, loaded on one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ModuleImpl.h"
#include "Core/Base/UserCode.h"
#include "Image/Image.h"
#include "Image/KernelNames.h"
#include "Support/Structs.h"

using llvm::StringRef;

namespace streamexecutor::detail {

namespace {

/// Finds a device's live modules by their contents. It keeps none alive.
class ModuleCache final : public DevicePart {
public:
  explicit ModuleCache(DeviceImpl &Device) : Device(Device) {}

  /// The result may not be loaded yet. Loading happens outside the cache's
  /// lock, so that different images compile side by side.
  Ref<ModuleImpl> getOrCreate(SE_ImageFormat Format, StringRef Bytes,
                              uint32_t Flags) {
    std::lock_guard Lock(Mutex);
    if (auto Found = Modules.find({Format, Flags, Bytes});
        Found != Modules.end()) {
      if (Found->second->tryRetain())
        return Ref<ModuleImpl>::adopt(Found->second);
      Modules.erase(Found);
    }
    Ref<ModuleImpl> Module = makeRef<ModuleImpl>(&Device, Format, Bytes, Flags);
    Modules[getKey(*Module)] = Module.get();
    return Module;
  }

  void remove(const ModuleImpl &Module) {
    std::lock_guard Lock(Mutex);
    auto Found = Modules.find(getKey(Module));
    if (Found != Modules.end() && Found->second == &Module)
      Modules.erase(Found);
  }

private:
  using Key = std::tuple<SE_ImageFormat, uint32_t, StringRef>;

  static Key getKey(const ModuleImpl &Module) {
    return {Module.getFormat(), Module.getFlags(), Module.getBytes()};
  }

  DeviceImpl &Device;
  LeafMutex Mutex;
  /// Each key points into its module. Guarded by Mutex.
  llvm::DenseMap<Key, ModuleImpl *> Modules;
};

} // namespace

/// The user's code, behind the description that a platform takes.
struct ModuleImpl::HostImage {
  DeviceImpl &Device;
  std::string Name;
  decltype(SE_HostKernel::Run) Run;
  UserContext Context;
  std::vector<SE_Parameter> Parameters = {};
  SE_HostKernel Description = {};

  static void run(void *Context, const SE_Block *Block,
                  const void *const *Arguments) noexcept {
    auto *Self = static_cast<HostImage *>(Context);
    DeviceImpl &Device = Self->Device;
    if (!Device.isLost())
      runWithoutDriver(Device, Device.DroppedByKernels.getList(),
                       "the host kernel " + Twine(Self->Name), [&] {
                         Self->Run(Self->Context.get(), Block, Arguments);
                       });
  }
};

ModuleImpl::ModuleImpl(Ref<DeviceImpl> Device, SE_ImageFormat Format,
                       StringRef Bytes, uint32_t Flags)
    : Object(HandleKind::Module), Device(std::move(Device)), Format(Format),
      Flags(Flags), Bytes(Bytes), Info(makeStruct<SE_ModuleInfo>()) {}

ModuleImpl::~ModuleImpl() { Device->get<ModuleCache>().remove(*this); }

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           SE_ImageFormat Format,
                                           const char *Data, size_t Bytes,
                                           uint32_t Flags) {
  Expected<StringRef> Image = delimitImage(Format, Data, Bytes);
  if (!Image)
    return Image.takeError();
  Ref<ModuleImpl> Module =
      Device.get<ModuleCache>().getOrCreate(Format, *Image, Flags);
  if (Error E = Module->loadOnce(Module->Bytes.c_str(), Module->Bytes.size()))
    return E;
  return Module;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           const se_kernel_form &Form,
                                           UserContext Context) {
  Ref<ModuleImpl> Module = makeRef<ModuleImpl>(&Device, Form.format, "");
  Module->Host = std::make_unique<HostImage>(
      HostImage{Device, Form.name, Form.run, std::move(Context)});
  HostImage &Host = *Module->Host;
  for (size_t I = 0; I < Form.parameter_count; ++I) {
    const SE_Parameter &Given = getElement(Form.parameters, I);
    Host.Parameters.push_back({sizeof(SE_Parameter), Given.Accepts, Given.Bytes,
                               keepText(Given.TypeName)});
  }
  Host.Description = {sizeof(SE_HostKernel),  Host.Name.c_str(),
                      HostImage::run,         &Host,
                      Host.Parameters.data(), Host.Parameters.size()};
  if (Error E = Module->loadOnce(&Host.Description, sizeof(SE_HostKernel)))
    return E;
  return Module;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           const SE_Native &Kernel) {
  Ref<ModuleImpl> Module =
      makeRef<ModuleImpl>(&Device, SE_IMAGE_NATIVE_KERNEL, "");
  Module->Borrowed = Kernel;
  if (Error E = Module->loadOnce(&Module->Borrowed, sizeof(SE_Native)))
    return E;
  return Module;
}

Error ModuleImpl::loadOnce(const void *Data, size_t Size) {
  auto &Garbage = Device->get<Collector>();
  Garbage.collect();
  return Garbage.retryIfOutOfMemory([&]() -> Error {
    std::lock_guard Mine(PlatformCalls);
    if (Loaded.get())
      return Error::success();
    PlatformDevice &Backend = Device->getBackend();
    const SE_Image Image = {sizeof(Image), Format, Data, Size};
    if (Error E = Flags ? Backend.loadModuleWithOptions(
                              Image, {sizeof(SE_LoadOptions), Flags}, Info)
                        : Backend.loadModule(Image, Info))
      return E;
    Loaded = Handle(Backend, SE_OBJECT_MODULE, Info.Handle);
    return Error::success();
  });
}

Expected<std::string> ModuleImpl::findSymbol(StringRef Name) const {
  return canListKernels() ? resolveKernelName(Name, getKernelNames())
                          : Name.str();
}

Expected<SE_KernelInfo> ModuleImpl::describeKernel(const std::string &Symbol) {
  SE_KernelInfo Kernel;
  if (Error E = Device->get<Collector>().retryIfOutOfMemory([&]() -> Error {
        std::lock_guard Mine(PlatformCalls);
        if (const auto Found = Kernels.find(Symbol); Found != Kernels.end()) {
          Kernel = Found->second;
          return Error::success();
        }
        Kernel = makeStruct<SE_KernelInfo>();
        if (Error E = Device->getBackend().getKernel(Loaded.get(),
                                                     Symbol.c_str(), Kernel))
          return E;
        Kernels[Symbol] = Kernel;
        return Error::success();
      }))
    return E;
  return Kernel;
}

Expected<std::string> ModuleImpl::exportImage() {
  std::lock_guard Mine(PlatformCalls);
  auto Image = makeStruct<SE_Image>();
  if (Error E = Device->getBackend().exportModule(Loaded.get(), Image))
    return E;
  return std::string(static_cast<const char *>(Image.Data), Image.Bytes);
}

KernelEffects ModuleImpl::findEffects(StringRef Symbol,
                                      const llvm::SmallBitVector &IsBuffer) {
  std::lock_guard Mine(PlatformCalls);
  if (!Effects)
    Effects.emplace(Format, Bytes, Device->getProperties());
  return Effects->find(Symbol, IsBuffer);
}

void ModuleImpl::addMember(Resource &Member) {
  std::lock_guard Lock(MembersMutex);
  Members.insert(&Member);
}

void ModuleImpl::removeMember(Resource &Member) {
  std::lock_guard Lock(MembersMutex);
  Members.erase(&Member);
}

StampList ModuleImpl::getMembersPendingWork() {
  StampList Pending;
  std::lock_guard Lock(MembersMutex);
  for (Resource *Member : Members)
    Pending.append(Member->getPendingStamps());
  return Pending;
}

} // namespace streamexecutor::detail
