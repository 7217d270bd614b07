//===- Loader.cpp - libOpenCL, opened at run time -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Loader.h"
#include "Support/Environment.h"
#include "Support/SharedLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>
#include <mutex>

namespace streamexecutor::opencl {

LoaderAPI CL;

Error makeError(cl_int Status, const char *Call) {
  struct Meaning {
    cl_int Status;
    const char *Name;
    ErrorKind Kind;
  };
#define MEANING(Name, Kind)                                                    \
  { Name, #Name, ErrorKind::Kind }
  static constexpr Meaning Meanings[] = {
      MEANING(CL_DEVICE_NOT_AVAILABLE, DriverUnavailable),
      MEANING(CL_COMPILER_NOT_AVAILABLE, Unsupported),
      MEANING(CL_MEM_OBJECT_ALLOCATION_FAILURE, OutOfMemory),
      MEANING(CL_OUT_OF_RESOURCES, OutOfMemory),
      MEANING(CL_OUT_OF_HOST_MEMORY, OutOfMemory),
      MEANING(CL_INVALID_BUFFER_SIZE, OutOfMemory),
      MEANING(CL_PROFILING_INFO_NOT_AVAILABLE, Unsupported),
      MEANING(CL_INVALID_BINARY, Unsupported),
      MEANING(CL_BUILD_PROGRAM_FAILURE, CompileFailure),
      MEANING(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, DeviceLost),
      MEANING(CL_MEM_COPY_OVERLAP, InvalidArgument),
      MEANING(CL_INVALID_VALUE, InvalidArgument),
      MEANING(CL_INVALID_CONTEXT, InvalidArgument),
      MEANING(CL_INVALID_COMMAND_QUEUE, InvalidArgument),
      MEANING(CL_INVALID_MEM_OBJECT, InvalidArgument),
      MEANING(CL_INVALID_KERNEL, InvalidArgument),
      MEANING(CL_INVALID_KERNEL_NAME, InvalidArgument),
      MEANING(CL_INVALID_ARG_INDEX, InvalidArgument),
      MEANING(CL_INVALID_ARG_VALUE, InvalidArgument),
      MEANING(CL_INVALID_ARG_SIZE, InvalidArgument),
      MEANING(CL_INVALID_KERNEL_ARGS, InvalidArgument),
      MEANING(CL_INVALID_WORK_GROUP_SIZE, InvalidArgument),
      MEANING(CL_INVALID_GLOBAL_WORK_SIZE, InvalidArgument)};
#undef MEANING
  for (const Meaning &Known : Meanings)
    if (Known.Status == Status)
      return formatError(Known.Kind, "{0} gave {1}", Call, Known.Name);
  return formatError(ErrorKind::Unknown, "{0} gave error {1}", Call, Status);
}

Error checkWait(cl_int Status, const char *Call) {
  if (Status == CL_SUCCESS || Status == CL_OUT_OF_HOST_MEMORY)
    return check(Status, Call);
  return make_error(ErrorKind::DeviceLost,
                    consumeAndGetDetails(makeError(Status, Call)).Cause);
}

Error checkContext(const Target &Ours, cl_context Context, const char *What) {
  if (Context == Ours.Context)
    return Error::success();
  return formatError(ErrorKind::DeviceMismatch,
                     "the {0} belongs to another context", What);
}

/// If the program exports its own LLVM, a driver that uses LLVM, such as PoCL,
/// would bind to it, and the two would register the same command-line options
/// and abort. Loading the drivers first, with RTLD_DEEPBIND, makes each of them
/// use its own libraries.
static void shieldDriversFromLLVM() {
  void *Program = dlopen(nullptr, RTLD_LAZY);
  Dl_info Symbol;
  link_map *Owner = nullptr;
  if (!dladdr1(dlsym(Program, "LLVMParseCommandLineOptions"), &Symbol,
               reinterpret_cast<void **>(&Owner), RTLD_DL_LINKMAP) ||
      *Owner->l_name)
    return;
  const llvm::StringRef Setting = getSetting("OCL_ICD_VENDORS");
  std::error_code Failure;
  for (llvm::sys::fs::directory_iterator
           File(Setting.empty() ? "/etc/OpenCL/vendors" : Setting, Failure),
       End;
       !Failure && File != End; File.increment(Failure))
    if (const auto Name = llvm::MemoryBuffer::getFile(File->path());
        Name && llvm::sys::path::extension(File->path()) == ".icd")
      dlopen((*Name)->getBuffer().trim().str().c_str(),
             RTLD_LAZY | RTLD_DEEPBIND);
}

Error openLoader() {
  shieldDriversFromLLVM();
  static std::mutex Mutex;
  static bool IsOpen = false;
  std::lock_guard Lock(Mutex);
  if (IsOpen)
    return Error::success();
  Expected<SharedLibrary> Library = SharedLibrary::open("libOpenCL.so.1");
  if (!Library)
    return Library.takeError();
  Error Result = Error::success();
  auto Bind = [&](auto &Entry) {
    if (!Result)
      Result = Library->bind(Entry.Raw, Entry.Name);
  };
#define OPENCL_ENTRY(Name) Bind(CL.Name);
#include "platforms/opencl/Loader.def"
  IsOpen = !Result;
  return Result;
}

} // namespace streamexecutor::opencl
