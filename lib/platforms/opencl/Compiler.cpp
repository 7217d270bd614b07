//===- Compiler.cpp - The driver's compiler -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Compiler.h"
#include "OpenCLC/TypeProbe.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace streamexecutor::opencl {

constexpr const char *ArgumentInfoFlag = "-cl-kernel-arg-info";

Compiler::~Compiler() {
  for (const int Folder : OpenFolders)
    close(Folder);
}

Error Compiler::setOptions(const SE_LoadOptions &Options) {
  if (Options.LanguageVersion)
    Flags += std::string(" -cl-std=") + Options.LanguageVersion;
  for (size_t I = 0; I < Options.IncludePathCount; ++I) {
    const StringRef Path = Options.IncludePaths[I];
    if (llvm::all_of(Path, [](char C) {
          return llvm::isAlnum(C) || StringRef("/._-+").contains(C);
        })) {
      Flags += " -I " + Path.str();
      continue;
    }
    // Drivers cut their flags at spaces, and no way of quoting suits them all.
    const int Folder = open(Path.data(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (Folder < 0 && errno != ENOENT && errno != ENOTDIR)
      return invalidArgument("cannot open {0}: {1}", Path,
                             std::generic_category().message(errno));
    if (Folder >= 0) {
      OpenFolders.push_back(Folder);
      Flags += llvm::formatv(" -I /proc/{0}/fd/{1}", getpid(), Folder);
    }
  }
  return Error::success();
}

std::string Compiler::getLog(cl_program Built) const {
  std::string Log;
  consumeError(CL.clGetProgramBuildInfo.get(Log, Built, Where.Device,
                                            CL_PROGRAM_BUILD_LOG));
  return StringRef(Log).trim().str();
}

Error Compiler::build(cl_program Program, const std::string &WithFlags) const {
  Error E = CL.clBuildProgram(Program, 1, &Where.Device, WithFlags.c_str(),
                              nullptr, nullptr);
  if (!E)
    return E;
  ErrorDetails Failure = consumeAndGetDetails(std::move(E));
  Failure.Cause += '\n' + getLog(Program);
  return make_error(std::move(Failure));
}

Expected<OwnedProgram> Compiler::buildSource(StringRef Source) const {
  OwnedProgram Program;
  const char *Data = Source.data();
  const size_t Bytes = Source.size();
  if (Error E = Program.create(CL.clCreateProgramWithSource, Where.Context, 1U,
                               &Data, &Bytes))
    return E;
  // With this flag, NVIDIA's compiler fails on any kernel that has no
  // arguments.
  Error E = build(Program.get(), ArgumentInfoFlag + Flags);
  if (hasKind(E, ErrorKind::CompileFailure)) {
    consumeError(std::move(E));
    E = build(Program.get(), Flags);
  }
  if (E)
    return E;
  return Program;
}

Expected<OwnedProgram> Compiler::buildBinary(StringRef Binary) const {
  OwnedProgram Program;
  const unsigned char *Data = Binary.bytes_begin();
  const size_t Bytes = Binary.size();
  if (Error E = Program.create(CL.clCreateProgramWithBinary, Where.Context, 1U,
                               &Where.Device, &Bytes, &Data, nullptr))
    return E;
  if (Error E = build(Program.get(), ArgumentInfoFlag))
    return E;
  return Program;
}

static Expected<openclc::Parameter> describeArgument(cl_kernel Kernel,
                                                     cl_uint Index) {
  cl_kernel_arg_address_qualifier Space = 0;
  const cl_int Status =
      CL.clGetKernelArgInfo.Raw(Kernel, Index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                sizeof(Space), &Space, nullptr);
  // A binary, or another's program, may tell only how many there are.
  if (Status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    return openclc::Parameter();
  if (Error E = check(Status, CL.clGetKernelArgInfo.Name))
    return E;
  std::string Type;
  cl_kernel_arg_access_qualifier Access = 0;
  cl_kernel_arg_type_qualifier Qualifiers = 0;
  auto Ask = [&](auto &Value, cl_kernel_arg_info Key) {
    return CL.clGetKernelArgInfo.get(Value, Kernel, Index, Key);
  };
  if (Error E = Ask(Type, CL_KERNEL_ARG_TYPE_NAME))
    return E;
  if (Error E = Ask(Access, CL_KERNEL_ARG_ACCESS_QUALIFIER))
    return E;
  if (Error E = Ask(Qualifiers, CL_KERNEL_ARG_TYPE_QUALIFIER))
    return E;
  using openclc::AddressSpace;
  return openclc::makeParameter(
      Space == CL_KERNEL_ARG_ADDRESS_PRIVATE    ? AddressSpace::Private
      : Space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? AddressSpace::Local
      : Space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? AddressSpace::Constant
                                                : AddressSpace::Global,
      Type, Qualifiers & CL_KERNEL_ARG_TYPE_CONST,
      Access != CL_KERNEL_ARG_ACCESS_NONE &&
          Space != CL_KERNEL_ARG_ADDRESS_PRIVATE);
}

Expected<openclc::Kernel> Compiler::describe(cl_kernel Kernel) const {
  openclc::Kernel Described;
  cl_uint Count = 0;
  size_t Required[3] = {};
  if (Error E = CL.clGetKernelInfo.get(Described.Name, Kernel,
                                       CL_KERNEL_FUNCTION_NAME))
    return E;
  if (Error E = CL.clGetKernelInfo.get(Count, Kernel, CL_KERNEL_NUM_ARGS))
    return E;
  if (Error E = CL.clGetKernelWorkGroupInfo.get(
          Required, Kernel, Where.Device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE))
    return E;
  std::copy_n(Required, 3, Described.RequiredBlock);
  for (cl_uint I = 0; I < Count; ++I)
    if (Error E = describeArgument(Kernel, I).moveInto(
            Described.Parameters.emplace_back()))
      return E;
  return Described;
}

Expected<openclc::KernelList> Compiler::describe(cl_program Built) const {
  std::string Names;
  if (Error E = CL.clGetProgramInfo.get(Names, Built, CL_PROGRAM_KERNEL_NAMES))
    return E;
  openclc::KernelList Kernels;
  for (const StringRef Name : llvm::split(Names, ';')) {
    if (Name.empty())
      continue;
    OwnedKernel Kernel;
    if (Error E = Kernel.create(CL.clCreateKernel, Built, Name.str().c_str()))
      return E;
    if (Error E = describe(Kernel.get()).moveInto(Kernels.emplace_back()))
      return E;
  }
  return Kernels;
}

Expected<openclc::KernelList>
Compiler::buildAndDescribe(StringRef Source) const {
  Expected<OwnedProgram> Built = buildSource(Source);
  if (!Built)
    return Built.takeError();
  return describe(Built->get());
}

Expected<openclc::KernelList> Compiler::describe(cl_program Built,
                                                 StringRef Source) const {
  Expected<openclc::KernelList> Kernels = describe(Built);
  if (!Kernels)
    return Kernels;

  // If the driver told nothing because of kernels with no arguments, ask it
  // about a copy in which each has one.
  std::string Copy;
  llvm::StringMap<openclc::Kernel *> Untold;
  for (openclc::Kernel &K : *Kernels)
    if (K.Parameters.empty())
      Copy +=
          llvm::formatv("#define {0}(se_none) {0}(int se_unused)\n", K.Name);
    else if (K.Parameters[0].TypeName.empty())
      Untold[K.Name] = &K;
  if (!Copy.empty() && !Untold.empty()) {
    Copy += ("#line 1\n" + Source).str();
    Source = Copy;
    if (auto Told = llvm::expectedToOptional(buildAndDescribe(Source)))
      for (openclc::Kernel &K : *Told)
        if (openclc::Kernel *Ours = Untold.lookup(K.Name))
          *Ours = std::move(K);
  }
  openclc::measureTypes(*Kernels, Source,
                        [&](StringRef Text) { return buildAndDescribe(Text); });
  return Kernels;
}

} // namespace streamexecutor::opencl
