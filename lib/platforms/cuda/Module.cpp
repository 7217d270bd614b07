//===- Module.cpp - Loaded code -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Module.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "PTX/Interface.h"
#include "Support/Structs.h"
#include "platforms/cuda/OverlapRule.h"
#include "streamexecutor/platforms/cuda/detail/NativeVariants.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::cuda {

Error Module::loadImage(const void *Data) {
  // The driver cuts a log short without saying so. If it fills the buffer,
  // compile again with a larger one.
  for (size_t Capacity = size_t(64) << 10;; Capacity *= 16) {
    llvm::SmallVector<char, 0> Errors, Remarks;
    JITOptions Options = Compiling;
    auto AddLog = [&](llvm::SmallVectorImpl<char> &Into, CUjit_option Buffer,
                      CUjit_option Size) {
      Into.resize_for_overwrite(Capacity);
      Into.front() = Into.back() = '\0';
      Options.add(Buffer, toDevicePointer(Into.data()));
      Options.add(Size, Capacity - 1);
    };
    AddLog(Errors, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    AddLog(Remarks, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
    Options.add(CU_JIT_LOG_VERBOSE, 1);
    Error E = loadWith(Options, Data, Loaded);
    if (!E) {
      Log =
          llvm::StringRef((Twine(Errors.data()) + "\n" + Remarks.data()).str())
              .trim()
              .str();
      return E;
    }
    ErrorDetails Failure = consumeAndGetDetails(std::move(E));
    const llvm::StringRef Text = Errors.data();
    if (Text.size() + 1024 >= Capacity && Capacity < size_t(1) << 28)
      continue;
    if (!Text.empty())
      Failure.Cause += ("\n" + Text.rtrim()).str();
    return make_error(std::move(Failure));
  }
}

/// What a search for the word tells, of PTX that is not parsed.
static Waiting guessWaiting(llvm::StringRef Text) {
  return Text.contains("griddepcontrol") ? Waiting::Maybe : Waiting::Never;
}

/// If this fails, the errors of the text as it was given are the useful ones.
bool Module::tryLoadWithWaits(const ptx::Module &Parsed) {
  const auto Rewritten =
      ptx::insertWaits(Parsed, OverlapRule(Device).getMaxTriggeringBlocks());
  return Rewritten && !llvm::errorToBool(loadImage(Rewritten->Text.c_str()));
}

Error Module::loadPTX(SE_ModuleInfo &Info, ImageVariables &Variables) {
  const std::string Text = ptx::toASCII(getBytes());
  Expected<ptx::Module> Parsed = ptx::parseModule(Text);
  if (!Parsed) {
    // The driver has the last word, and may know newer syntax.
    const ErrorDetails Ours = consumeAndGetDetails(Parsed.takeError());
    DefaultWaiting = guessWaiting(Text);
    Error E = loadImage(Text.c_str());
    if (!E)
      return listBinary(Info);
    ErrorDetails Theirs = consumeAndGetDetails(std::move(E));
    if (Theirs.Kind == ErrorKind::InvalidArgument)
      Theirs.Kind = ErrorKind::CompileFailure;
    if (Theirs.Kind == ErrorKind::CompileFailure)
      Theirs.Cause = Ours.Cause + '\n' + Theirs.Cause;
    return make_error(std::move(Theirs));
  }

  if (Error E = Parsed->TheTarget.checkRunsOn(Device.ComputeCapabilityMajor,
                                              Device.ComputeCapabilityMinor))
    return E;
  if (Device.Capabilities & SE_CAPABILITY_PROGRAMMATIC_LAUNCH)
    Others.emplace(Context, getBytes(), Compiling,
                   OverlapRule(Device).getMaxTriggeringBlocks());
  const bool HasWaits =
      Others && (Flags & SE_LOAD_OVERLAP) && tryLoadWithWaits(*Parsed);
  DefaultWaiting = HasWaits ? Waiting::Inserted : Waiting::Never;
  if (!HasWaits)
    OwnWaits = ptx::findWaits(*Parsed);
  if (Error E = HasWaits ? Error::success() : loadImage(Text.c_str()))
    return hasKind(E, ErrorKind::Unsupported)
               ? addContext("PTX " + Parsed->Version +
                                " on a driver for CUDA " +
                                describeDriverVersion(),
                            std::move(E))
               : std::move(E);
  Variables = findVariables(*Parsed);
  ptx::describeKernels(*Parsed, Kernels);
  Kernels.list(Info);
  return Error::success();
}

Error Module::listBinary(SE_ModuleInfo &Info) {
  if (!Driver.cuModuleGetFunctionCount || !Driver.cuModuleEnumerateFunctions ||
      !Driver.cuFuncGetName)
    return Error::success();
  unsigned Count = 0;
  if (Error E = Driver.cuModuleGetFunctionCount(&Count, get()))
    return E;
  std::vector<CUfunction> Handles(Count);
  if (Count)
    if (Error E =
            Driver.cuModuleEnumerateFunctions(Handles.data(), Count, get()))
      return E;
  for (CUfunction Handle : Handles) {
    const char *Name = nullptr;
    if (Error E = Driver.cuFuncGetName(&Name, Handle))
      return E;
    Kernels.add(Name);
  }
  Kernels.list(Info);
  return Error::success();
}

Error Module::borrowKernel(SE_ModuleInfo &Info) {
  const auto &Native = *static_cast<const SE_Native *>(Image.Data);
  if (Native.Variant == detail::FunctionHandle)
    Borrowed = static_cast<CUfunction>(Native.Handle);
  else if (Error E = Driver.cuKernelGetFunction(
               &Borrowed, static_cast<CUkernel>(Native.Handle)))
    return E;
  const char *Name = "(borrowed kernel)";
  if (Driver.cuFuncGetName)
    if (Error E = Driver.cuFuncGetName(&Name, Borrowed))
      return E;
  Kernels.add(Name);
  Kernels.list(Info);
  return Error::success();
}

Error Module::load(StreamPool &Streams, SE_ModuleInfo &Info) {
  if (Image.Format == SE_IMAGE_NATIVE_KERNEL)
    return borrowKernel(Info);
  const bool IsPTX = Image.Format == SE_IMAGE_PTX;
  ImageVariables Variables =
      IsPTX ? ImageVariables()
            : findVariables(Image.Format, getBytes(), Device);
  if (Error E = IsPTX ? loadPTX(Info, Variables) : loadBinary(Info))
    return E;
  MayHaveVariables = Variables.MayHaveGlobals;
  AtFirst = FirstValues::read(get(), Variables, Streams);
  Info.Flags = AtFirst ? SE_MODULE_REUSABLE : 0;
  Info.Log = Log.c_str();
  return Error::success();
}

Error Module::reset(StreamPool &Streams, ScatterKernel &Scatter) {
  if (IsLent ||
      llvm::any_of(Functions, [](const Function &F) { return F.isLent(); }))
    return unsupported("a module that was lent cannot be reset");
  return AtFirst->restore(/*WithConstants=*/IsExposed.exchange(false), Streams,
                          Scatter);
}

Error Module::loadBinary(SE_ModuleInfo &Info) {
  bool IsPTX = false;
  // Whether the binary runs here is for the driver to say.
  if (const auto Code = llvm::expectedToOptional(
          selectCode(SE_IMAGE_CUDA_BINARY, getBytes(), Device))) {
    describeCubin(Code->Bytes, InBinary);
    IsPTX = Code->Format == SE_IMAGE_PTX;
    if (IsPTX)
      DefaultWaiting = guessWaiting(Code->Bytes);
  }
  // Asking for a log makes the driver start its compiler, which a cubin does
  // not need.
  if (!IsPTX && !llvm::errorToBool(loadWith(Compiling, Image.Data, Loaded)))
    return listBinary(Info);
  if (Error E = loadImage(Image.Data))
    return addContext(llvm::formatv("a binary on compute capability {0}.{1}",
                                    Device.ComputeCapabilityMajor,
                                    Device.ComputeCapabilityMinor),
                      std::move(E));
  return listBinary(Info);
}

Error Module::askForSignature(CUfunction Handle, SE_KernelInfo &Kernel) {
  if (!Driver.cuFuncGetParamInfo)
    return Error::success();
  llvm::SmallVector<SE_Parameter> Parameters;
  for (size_t Offset = 0, Bytes = 0;;) {
    const CUresult Result = Driver.cuFuncGetParamInfo.Raw(
        Handle, Parameters.size(), &Offset, &Bytes);
    if (Result == CUDA_ERROR_INVALID_VALUE)
      break;
    if (Error E = check(Result, Driver.cuFuncGetParamInfo.Name))
      return E;
    Parameters.push_back(Kernels.makeParameter(getUntypedKinds(Bytes), Bytes,
                                               Twine(Bytes) + " bytes"));
  }
  Kernels.setSignature(Kernel, Parameters);
  return Error::success();
}

/// \p PTXVersion is the target that the kernel was compiled from, or zero.
Waiting Module::findWaiting(llvm::StringRef Name, uint32_t PTXVersion) const {
  if (const ptx::KernelWaits Own = OwnWaits.lookup(Name); Own.MayWait)
    return Own.AlwaysWaits ? Waiting::Always : Waiting::Maybe;
  return PTXVersion && PTXVersion < 90 ? Waiting::Never : DefaultWaiting;
}

Error Module::getKernel(const char *Name, SE_KernelInfo &Info) {
  CUfunction Handle = Borrowed;
  if (!Handle)
    if (Error E = Driver.cuModuleGetFunction(&Handle, get(), Name))
      return addContext(Twine("cannot get kernel '") + Name + "'",
                        std::move(E));

  const SE_KernelInfo *Listed = Kernels.find(Name);
  SE_KernelInfo Kernel = Listed ? *Listed : makeStruct<SE_KernelInfo>();
  // No driver call tells the block that a binary requires.
  if (const SE_KernelInfo *Described = InBinary.find(Name))
    std::copy_n(Described->RequiredBlock, 3, Kernel.RequiredBlock);
  if (!(Kernel.Flags & SE_KERNEL_HAS_SIGNATURE))
    if (Error E = askForSignature(Handle, Kernel))
      return E;

  uint32_t LocalBytes = 0, PTXVersion = 0;
  const std::pair<CUfunction_attribute, uint32_t *> Questions[] = {
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &LocalBytes},
      {CU_FUNC_ATTRIBUTE_PTX_VERSION, &PTXVersion},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, &Kernel.RegistersPerThread},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &Kernel.StaticSharedBytes},
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &Kernel.MaxThreadsPerBlock},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &Kernel.RequiredCluster[0]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &Kernel.RequiredCluster[1]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &Kernel.RequiredCluster[2]}};
  for (const auto &[Attribute, Answer] : Questions) {
    int Value = 0;
    if (Error E = Driver.cuFuncGetAttribute(&Value, Attribute, Handle))
      return E;
    *Answer = Value;
  }
  Kernel.LocalBytesPerThread = LocalBytes;
  Kernel.Handle =
      &Functions.emplace_back(Context, Handle, findWaiting(Name, PTXVersion),
                              Others ? &*Others : nullptr, Name);
  Info = Kernel;
  return Error::success();
}

Error Module::getVariable(const char *Name, SE_Memory &Memory) {
  CUdeviceptr Address = 0;
  if (Error E =
          Driver.cuModuleGetGlobal(&Address, &Memory.Bytes, expose(), Name))
    return addContext(Twine("cannot get variable '") + Name + "'",
                      std::move(E));
  Memory.Handle = toHandle(Address);
  return Error::success();
}

Error Module::exportBinary(SE_Image &Binary) {
  if (Image.Format == SE_IMAGE_CUDA_BINARY) {
    Binary = Image;
    return Error::success();
  }
  // The driver does not give back the code of a module, only that of a link.
  if (Cubin.empty()) {
    CUlinkState State = nullptr;
    JITOptions Options = Compiling;
    if (Error E = Driver.cuLinkCreate(Options.size(), Options.Keys.data(),
                                      Options.Values.data(), &State))
      return E;
    Owned<CUlinkState, &DriverAPI::cuLinkDestroy> Link;
    Link.reset(State);
    std::string Text = ptx::toASCII(getBytes());
    void *Data = nullptr;
    size_t Bytes = 0;
    if (Error E = Driver.cuLinkAddData(State, CU_JIT_INPUT_PTX, Text.data(),
                                       Text.size() + 1, "module", 0, nullptr,
                                       nullptr))
      return E;
    if (Error E = Driver.cuLinkComplete(State, &Data, &Bytes))
      return E;
    Cubin.assign(static_cast<const char *>(Data), Bytes);
  }
  Binary = {sizeof(SE_Image), SE_IMAGE_CUDA_BINARY, Cubin.data(), Cubin.size()};
  return Error::success();
}

} // namespace streamexecutor::cuda
