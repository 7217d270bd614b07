//===- ModuleImpl.cpp - One image, loaded on one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ModuleImpl.h"
#include "Core/Base/UserCode.h"
#include "Effects/ImageVariables.h"
#include "Support/Errors.h"
#include "Support/Structs.h"

using llvm::StringRef;

namespace streamexecutor::detail {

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

ModuleImpl::ModuleImpl(DeviceImpl &Device, SE_ImageFormat Format,
                       StringRef Bytes, uint32_t Flags)
    : Entry(Device, Format, Bytes), Flags(Flags) {}

ModuleImpl::~ModuleImpl() = default;

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           SE_ImageFormat Format,
                                           const char *Data, size_t Bytes,
                                           const se_load_options &Options) {
  Expected<LoadRequest> Request =
      LoadRequest::make(Format, Data, Bytes, Options);
  if (!Request)
    return Request.takeError();
  // A module that only finished work keeps must count as dropped, not as live.
  Device.get<Collector>().collect();
  auto Module = Ref<ModuleImpl>::adopt(static_cast<ModuleImpl *>(
      Device.get<ModuleCache>()
          .getOrCreate(*Request,
                       [&] {
                         return new ModuleImpl(Device, Format,
                                               Request->getBytes(),
                                               Request->getFlags());
                       })
          .take()));
  const StringRef Image = Module->getBytes();
  if (Error E = Module->loadOnce(Image.data(), Image.size(),
                                 Request->describeOptions()))
    return E;
  if (Request->needsOptions() && !(Module->Info.Flags & SE_MODULE_TOOK_OPTIONS))
    return unsupported("{0} takes no include paths and no language version",
                       Device.describe());
  return Module;
}

Expected<Ref<ModuleImpl>> ModuleImpl::load(DeviceImpl &Device,
                                           const se_kernel_form &Form,
                                           UserContext Context) {
  Ref<ModuleImpl> Module = makeRef<ModuleImpl>(Device, Form.format);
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
  Ref<ModuleImpl> Module = makeRef<ModuleImpl>(Device, SE_IMAGE_NATIVE_KERNEL);
  Module->Borrowed = Kernel;
  if (Error E = Module->loadOnce(&Module->Borrowed, sizeof(SE_Native)))
    return E;
  return Module;
}

Error ModuleImpl::loadOnce(const void *Data, size_t Size,
                           const SE_LoadOptions *Options) {
  auto &Garbage = getDevice().get<Collector>();
  Garbage.collect();
  return Garbage.retryIfOutOfMemory([&]() -> Error {
    std::lock_guard Mine(PlatformCalls);
    PlatformDevice &Backend = getDevice().getBackend();
    if (std::exchange(NeedsReset, false) &&
        llvm::errorToBool(Backend.resetModule(Loaded.get()))) {
      Kernels.clear();
      Loaded.reset();
    }
    if (Loaded.get())
      return Error::success();
    const SE_Image Image = {sizeof(Image), getFormat(), Data, Size};
    Info = makeStruct<SE_ModuleInfo>();
    if (Error E = Options ? Backend.loadModuleWithOptions(Image, *Options, Info)
                          : Backend.loadModule(Image, Info))
      return E;
    Loaded = Handle(Backend, SE_OBJECT_MODULE, Info.Handle);
    return Error::success();
  });
}

bool ModuleImpl::prepareForReuse() {
  NeedsReset = Loaded.get() && (Info.Flags & SE_MODULE_REUSABLE);
  return NeedsReset;
}

Expected<std::string> ModuleImpl::findSymbol(StringRef Name) {
  std::lock_guard Mine(PlatformCalls);
  if (!KernelNames && canListKernels())
    KernelNames.emplace("kernel", getKernelNames(), getBytes());
  if (!KernelNames)
    return Name.str();
  Expected<StringRef> Symbol = KernelNames->find(Name);
  if (!Symbol)
    return Symbol.takeError();
  return Symbol->str();
}

Error ModuleImpl::describeKernel(const std::string &Symbol,
                                 SE_KernelInfo &Kernel) {
  return getDevice().get<Collector>().retryIfOutOfMemory([&]() -> Error {
    std::lock_guard Mine(PlatformCalls);
    if (const auto Found = Kernels.find(Symbol); Found != Kernels.end()) {
      Kernel = Found->second;
      return Error::success();
    }
    Kernel = makeStruct<SE_KernelInfo>();
    if (Error E = getDevice().getBackend().getKernel(Loaded.get(),
                                                     Symbol.c_str(), Kernel))
      return E;
    Kernels[Symbol] = Kernel;
    return Error::success();
  });
}

Expected<SE_Memory> ModuleImpl::findVariable(const char *Name) {
  std::unique_lock Mine(PlatformCalls);
  if (!VariableNames) {
    const ImageVariables Found =
        findVariables(getFormat(), getBytes(), getDevice().getProperties());
    std::vector<const char *> Symbols;
    for (const ImageVariables::Entry &Each : Found.Named)
      Symbols.push_back(Each.Name.c_str());
    VariableNames.emplace("variable", Symbols, getBytes());
    KnowsAllVariables = Found.IsComplete;
  }
  Expected<StringRef> Symbol = VariableNames->find(Name);
  Mine.unlock();

  // The platform may know of variables that the image did not show.
  SE_Memory View = {};
  Error E = getDevice().getBackend().getVariable(
      Loaded.get(), Symbol ? Symbol->data() : Name, View);
  if (!Symbol && KnowsAllVariables && hasKind(E, ErrorKind::InvalidArgument)) {
    consumeError(std::move(E));
    return Symbol.takeError();
  }
  consumeError(Symbol.takeError());
  if (E)
    return E;
  noteExposed();
  return View;
}

Expected<std::string> ModuleImpl::exportImage() {
  std::lock_guard Mine(PlatformCalls);
  auto Image = makeStruct<SE_Image>();
  if (Error E = getDevice().getBackend().exportModule(Loaded.get(), Image))
    return E;
  std::string Code(static_cast<const char *>(Image.Data), Image.Bytes);
  copySpellings(getBytes(), Code);
  return Code;
}

KernelEffects ModuleImpl::findEffects(StringRef Symbol,
                                      const llvm::SmallBitVector &IsBuffer) {
  std::lock_guard Mine(PlatformCalls);
  if (!Effects)
    Effects.emplace(getFormat(), getBytes(), getDevice().getProperties());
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
