//===- Program.cpp - Programs and their kernels ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Program.h"
#include "Image/Image.h"
#include "OpenCLC/Signatures.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace streamexecutor::opencl {

constexpr size_t BinaryHeaderBytes =
    OpenCLBinaryMagic.size() + sizeof(uint64_t);

Error Program::createFromBinary(StringRef Image) {
  const StringRef Binary = Image.substr(BinaryHeaderBytes);
  if (Binary.empty() ||
      llvm::support::endian::read64le(
          Image.data() + OpenCLBinaryMagic.size()) != llvm::xxHash64(Binary))
    return invalidArgument("the OpenCL binary is truncated or damaged");
  const size_t Bytes = Binary.size();
  const unsigned char *Data = Binary.bytes_begin();
  return Built.create(CL.clCreateProgramWithBinary, Where.Context, 1U,
                      &Where.Device, &Bytes, &Data, nullptr);
}

Error Program::build(const SE_Image &Image, std::string &Names) {
  const auto *Data = static_cast<const char *>(Image.Data);
  if (Error E = Image.Format == SE_IMAGE_OPENCL_C
                    ? Built.create(CL.clCreateProgramWithSource, Where.Context,
                                   1U, &Data, &Image.Bytes)
                    : createFromBinary({Data, Image.Bytes}))
    return E;
  auto Build = [&](const char *Options) {
    return CL.clBuildProgram(get(), 1, &Where.Device, Options, nullptr,
                             nullptr);
  };
  // With this option, NVIDIA's compiler fails on any kernel that has no
  // arguments.
  Error E = Build("-cl-kernel-arg-info");
  if (Image.Format == SE_IMAGE_OPENCL_C &&
      hasKind(E, ErrorKind::CompileFailure)) {
    consumeError(std::move(E));
    E = Build("");
  }
  if (E) {
    ErrorDetails Failure = consumeAndGetDetails(std::move(E));
    std::string Log;
    consumeError(CL.clGetProgramBuildInfo.get(Log, get(), Where.Device,
                                              CL_PROGRAM_BUILD_LOG));
    Failure.Cause += ("\n" + StringRef(Log).rtrim()).str();
    return make_error(std::move(Failure));
  }
  if (Image.Format == SE_IMAGE_OPENCL_C)
    Declared = openclc::readProgram({Data, Image.Bytes}).Kernels;
  return CL.clGetProgramInfo.get(Names, get(), CL_PROGRAM_KERNEL_NAMES);
}

Error Program::borrow(const SE_Native &Native, std::string &Name) {
  OwnedKernel &Kernel = Kernels.emplace_back();
  cl_context Context = nullptr;
  if (Error E = Kernel.retain(CL.clRetainKernel, Native.Handle))
    return E;
  if (Error E =
          CL.clGetKernelInfo.get(Context, Kernel.get(), CL_KERNEL_CONTEXT))
    return E;
  if (Error E = checkContext(Where, Context, "kernel"))
    return E;
  return CL.clGetKernelInfo.get(Name, Kernel.get(), CL_KERNEL_FUNCTION_NAME);
}

Error Program::load(const SE_Image &Image, SE_ModuleInfo &Info) {
  std::string List;
  if (Error E = Image.Format == SE_IMAGE_NATIVE_KERNEL
                    ? borrow(*static_cast<const SE_Native *>(Image.Data), List)
                    : build(Image, List))
    return E;
  llvm::SmallVector<StringRef> Names;
  StringRef(List).split(Names, ';', -1, /*KeepEmpty=*/false);
  for (StringRef Name : Names)
    Table.add(Name);
  Table.list(Info);
  return Error::success();
}

Error Program::readSignature(cl_kernel Kernel, const char *Name,
                             SE_KernelInfo &Info) {
  cl_uint Count = 0;
  if (Error E = CL.clGetKernelInfo.get(Count, Kernel, CL_KERNEL_NUM_ARGS))
    return E;
  const auto InSource = llvm::find_if(Declared, [&](const openclc::Kernel &K) {
    return K.Name == Name && K.HasOneSignature && K.Parameters.size() == Count;
  });
  llvm::SmallVector<SE_Parameter> Parameters;
  for (cl_uint I = 0; I < Count; ++I) {
    cl_kernel_arg_address_qualifier Space = 0;
    const cl_int Status =
        CL.clGetKernelArgInfo.Raw(Kernel, I, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                  sizeof(Space), &Space, nullptr);
    // A binary, or another's program, may tell only how many there are.
    if (Status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
      Parameters.push_back(
          InSource == Declared.end()
              ? Table.makeParameter(UINT32_MAX, 0, "unknown")
              : openclc::describeParameter(InSource->Parameters[I], Table));
      continue;
    }
    if (Error E = check(Status, CL.clGetKernelArgInfo.Name))
      return E;
    std::string Type;
    if (Error E =
            CL.clGetKernelArgInfo.get(Type, Kernel, I, CL_KERNEL_ARG_TYPE_NAME))
      return E;
    using openclc::AddressSpace;
    // A driver gives a typedef's name, which tells no size.
    if (Space == CL_KERNEL_ARG_ADDRESS_PRIVATE &&
        !openclc::parseBuiltinType(Type) && InSource != Declared.end() &&
        InSource->Parameters[I].Space == AddressSpace::Private)
      Type = InSource->Parameters[I].TypeName;
    Parameters.push_back(openclc::describeParameter(
        {Space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? AddressSpace::Private
         : Space == CL_KERNEL_ARG_ADDRESS_LOCAL ? AddressSpace::Local
                                                : AddressSpace::Global,
         StringRef(Type).rtrim("* ").str()},
        Table));
  }
  Table.setSignature(Info, Parameters);
  Info.Flags |= SE_KERNEL_SHARED_IN_PLACE;
  return Error::success();
}

Error Program::getKernel(const char *Name, SE_KernelInfo &Info) {
  if (Built)
    if (Error E = Kernels.emplace_back().create(CL.clCreateKernel, get(), Name))
      return E;
  cl_kernel Kernel = Kernels.back().get();
  size_t MaxThreads = 0, Required[3] = {};
  cl_ulong LocalBytes = 0, PrivateBytes = 0;
  auto Ask = [&](auto &Value, cl_kernel_work_group_info Key) {
    return CL.clGetKernelWorkGroupInfo.get(Value, Kernel, Where.Device, Key);
  };
  if (Error E = Ask(MaxThreads, CL_KERNEL_WORK_GROUP_SIZE))
    return E;
  if (Error E = Ask(Required, CL_KERNEL_COMPILE_WORK_GROUP_SIZE))
    return E;
  if (Error E = Ask(PrivateBytes, CL_KERNEL_PRIVATE_MEM_SIZE))
    return E;
  // The answer counts the __local arguments, which the owner of a borrowed
  // kernel may have set.
  if (Error E =
          Built ? Ask(LocalBytes, CL_KERNEL_LOCAL_MEM_SIZE) : Error::success())
    return E;
  Info.Handle = Kernel;
  Info.MaxThreadsPerBlock = MaxThreads;
  Info.StaticSharedBytes = LocalBytes;
  Info.LocalBytesPerThread = PrivateBytes;
  std::copy_n(Required, 3, Info.RequiredBlock);
  return readSignature(Kernel, Name, Info);
}

Error Program::exportBinary(SE_Image &Image) {
  if (Exported.empty()) {
    // A borrowed context may have other devices, whose binaries are empty.
    cl_uint Count = 0;
    if (Error E = CL.clGetProgramInfo.get(Count, get(), CL_PROGRAM_NUM_DEVICES))
      return E;
    std::vector<size_t> Sizes(Count);
    if (Error E =
            CL.clGetProgramInfo(get(), CL_PROGRAM_BINARY_SIZES,
                                Count * sizeof(size_t), Sizes.data(), nullptr))
      return E;
    const auto Ours = std::max_element(Sizes.begin(), Sizes.end());
    std::string Binary(*Ours, '\0');
    std::vector<char *> Targets(Count);
    Targets[Ours - Sizes.begin()] = Binary.data();
    if (Error E = CL.clGetProgramInfo(get(), CL_PROGRAM_BINARIES,
                                      Count * sizeof(char *), Targets.data(),
                                      nullptr))
      return E;
    char Hash[sizeof(uint64_t)];
    llvm::support::endian::write64le(Hash, llvm::xxHash64(Binary));
    Exported =
        (OpenCLBinaryMagic + StringRef(Hash, sizeof(Hash)) + Binary).str();
  }
  Image = {sizeof(SE_Image), SE_IMAGE_OPENCL_BINARY, Exported.data(),
           Exported.size()};
  return Error::success();
}

} // namespace streamexecutor::opencl
