//===- Program.cpp - Programs and their kernels ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Program.h"
#include "Image/Image.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace streamexecutor::opencl {

/// A driver may not survive a damaged binary. So an exported image is
/// OpenCLBinaryMagic, a digit for its version, the
/// xxHash64 of the rest in little-endian order, and the driver's binary. In
/// version 2, the kernels' signatures and a NUL come before the binary.
constexpr size_t BinaryHeaderBytes =
    OpenCLBinaryMagic.size() + 1 + sizeof(uint64_t);

Error Program::loadBinary(StringRef Image) {
  StringRef Binary = Image.substr(BinaryHeaderBytes);
  const StringRef Header = Image.substr(OpenCLBinaryMagic.size());
  if (Binary.empty() || llvm::support::endian::read64le(Header.data() + 1) !=
                            llvm::xxHash64(Binary))
    return invalidArgument("the OpenCL binary is truncated or damaged");
  if (Header[0] != '1' && Header[0] != '2')
    return unsupported("the OpenCL binary was exported by a later release");
  StringRef Signatures;
  if (Header[0] == '2')
    std::tie(Signatures, Binary) = Binary.split('\0');

  const Compiler Driver(Where);
  if (Error E = Driver.buildBinary(Binary).moveInto(Built))
    return E;
  return (Signatures.empty() ? Driver.describe(get())
                             : openclc::decodeKernels(Signatures))
      .moveInto(Declared);
}

Error Program::loadSource(StringRef Source, const SE_LoadOptions &Options) {
  Compiler Driver(Where);
  if (Error E = Driver.setOptions(Options))
    return E;
  if (Error E = Driver.buildSource(Source).moveInto(Built))
    return E;
  Log = Driver.getLog(get());
  return Driver.describe(get(), Source).moveInto(Declared);
}

Error Program::borrow(const SE_Native &Native) {
  OwnedKernel &Kernel = Kernels.emplace_back();
  cl_context Context = nullptr;
  if (Error E = Kernel.retain(CL.clRetainKernel, Native.Handle))
    return E;
  if (Error E =
          CL.clGetKernelInfo.get(Context, Kernel.get(), CL_KERNEL_CONTEXT))
    return E;
  if (Error E = checkContext(Where, Context, "kernel"))
    return E;
  return Compiler(Where)
      .describe(Kernel.get())
      .moveInto(Declared.emplace_back());
}

Error Program::load(const SE_Image &Image, const SE_LoadOptions &Options,
                    SE_ModuleInfo &Info) {
  const StringRef Bytes(static_cast<const char *>(Image.Data), Image.Bytes);
  if (Error E = Image.Format == SE_IMAGE_NATIVE_KERNEL
                    ? borrow(*static_cast<const SE_Native *>(Image.Data))
                : Image.Format == SE_IMAGE_OPENCL_C ? loadSource(Bytes, Options)
                                                    : loadBinary(Bytes))
    return E;
  for (const openclc::Kernel &K : Declared)
    openclc::describeKernel(K, Table);
  Table.list(Info);
  Info.Log = Log.c_str();
  Info.Flags = SE_MODULE_TOOK_OPTIONS;
  return Error::success();
}

Error Program::getKernel(const char *Name, SE_KernelInfo &Info) {
  if (Built)
    if (Error E = Kernels.emplace_back().create(CL.clCreateKernel, get(), Name))
      return E;
  cl_kernel Kernel = Kernels.back().get();
  size_t MaxThreads = 0;
  cl_ulong LocalBytes = 0, PrivateBytes = 0;
  auto Ask = [&](auto &Value, cl_kernel_work_group_info Key) {
    return CL.clGetKernelWorkGroupInfo.get(Value, Kernel, Where.Device, Key);
  };
  if (Error E = Ask(MaxThreads, CL_KERNEL_WORK_GROUP_SIZE))
    return E;
  if (Error E = Ask(PrivateBytes, CL_KERNEL_PRIVATE_MEM_SIZE))
    return E;
  // The answer counts the __local arguments, which the owner of a borrowed
  // kernel may have set.
  if (Error E =
          Built ? Ask(LocalBytes, CL_KERNEL_LOCAL_MEM_SIZE) : Error::success())
    return E;
  Info = *Table.find(Name);
  Info.Handle = Kernel;
  Info.MaxThreadsPerBlock = MaxThreads;
  Info.StaticSharedBytes = LocalBytes;
  Info.LocalBytesPerThread = PrivateBytes;
  return Error::success();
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
    Binary.insert(0, openclc::encodeKernels(Declared) + '\0');
    char Hash[sizeof(uint64_t)];
    llvm::support::endian::write64le(Hash, llvm::xxHash64(Binary));
    Exported =
        (OpenCLBinaryMagic + "2" + StringRef(Hash, sizeof(Hash)) + Binary)
            .str();
  }
  Image = {sizeof(SE_Image), SE_IMAGE_OPENCL_BINARY, Exported.data(),
           Exported.size()};
  return Error::success();
}

} // namespace streamexecutor::opencl
