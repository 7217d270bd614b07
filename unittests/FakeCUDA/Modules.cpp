//===- Modules.cpp - The fake driver's code and launches ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/HostKernels.h"
#include "FakeCUDA/Memory.h"
#include "FakeCUDA/Objects.h"
#include "Image/Image.h"
#include "PTX/ArgumentTable.h"
#include "PTX/Body.h"
#include "PTX/Interface.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <cstring>
#include <list>
#include <thread>

using namespace streamexecutor;
using llvm::StringRef;

namespace fakecuda {

namespace {

struct Module;

struct Function {
  Function(const Module &Owner, const ptx::Function &Code, int StaticBytes)
      : Owner(Owner), Code(Code), Name(Code.Name), StaticBytes(StaticBytes),
        SharedLimit(DefaultSharedBytes - StaticBytes) {
    conformance::forEachHostKernel([&](StringRef Known, auto *Host) {
      if (Known == Name)
        Body = detail::makeHostCallable(
            Host, static_cast<decltype(std::function(Host)) *>(nullptr));
    });
  }

  const Module &Owner;
  const ptx::Function &Code;
  const std::string Name;
  const int StaticBytes;
  std::atomic<int> SharedLimit;
  std::atomic<bool> AllowsLargeClusters{false};
  detail::HostCallable Body;
};

struct Module : Object {
  Context *Owner = getCurrentContext();
  std::string Text;
  ptx::Module Parsed;
  std::list<Function> Functions;
  std::map<std::string, std::shared_ptr<char>> Variables;
};

struct Link : Object {
  std::string Fatbin;
};

Function &unwrap(CUfunction Handle) {
  return *reinterpret_cast<Function *>(Handle);
}

/// The fake's only binary is a fatbin that holds PTX, right after this.
struct FatbinPrefix {
  uint32_t Magic = 0xBA55ED50;
  uint16_t Version = 1, HeaderBytes = 16;
  uint64_t EntryBytes = 64;
  uint16_t Kind = 1, EntryVersion = 1;
  uint32_t EntryHeaderBytes = 64;
  uint64_t PayloadBytes = 0;
  uint32_t Details[12] = {};
};

/// The latest PTX that this version of the driver takes, as in 84 for 8.4.
int getLatestPTXVersion() {
  if (getVersion() >= 13000)
    return 90 + (getVersion() - 13000) / 10;
  // 12.6 brought no PTX of its own.
  const int Minor = getVersion() % 1000 / 10;
  return 80 + Minor - (Minor >= 6);
}

CUresult parse(Module &M, std::string &Log) {
  const StringRef Text = M.Text;
  if (Text.take_front(3) == "\xEF\xBB\xBF")
    return CUDA_ERROR_INVALID_IMAGE;
  Error E = llvm::isASCII(Text) ? ptx::parseModule(Text).moveInto(M.Parsed)
                                : make_error("a character is not ASCII");
  for (const ptx::Function &F : M.Parsed.Functions)
    if (!E)
      E = ptx::parseBody(M.Parsed, F).takeError();
  if (E) {
    Log = "ptxas " + consumeAndGetDetails(std::move(E)).Cause;
    return CUDA_ERROR_INVALID_PTX;
  }
  if (std::lround(std::stod(M.Parsed.Version.str()) * 10) >
      getLatestPTXVersion())
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (llvm::errorToBool(M.Parsed.TheTarget.checkRunsOn(
          getComputeCapabilityMajor(M.Owner->Device), 0)))
    return CUDA_ERROR_INVALID_PTX;

  SE_DeviceProperties Device = {};
  Device.MaxSharedBytesPerBlock = DefaultSharedBytes;
  for (const ptx::Function &F : M.Parsed.Functions) {
    if (!F.IsEntry)
      continue;
    const auto Bytes =
        llvm::expectedToOptional(ptx::measureSharedMemory(M.Parsed, F, Device));
    if (!Bytes)
      return CUDA_ERROR_INVALID_PTX;
    M.Functions.emplace_back(M, F, static_cast<int>(*Bytes));
  }
  return CUDA_SUCCESS;
}

int getOccupancy(const Function &F, int Threads, int SharedBytes) {
  if (SharedBytes > F.SharedLimit)
    return 0;
  return std::min(
      {32, 2048 / Threads,
       (MaxSharedBytes + 1024) / (SharedBytes + F.StaticBytes + 1024)});
}

template <typename T> T readAs(const std::string &Value) {
  T Result;
  std::memcpy(&Result, Value.data(), sizeof(Result));
  return Result;
}

/// Whether an argument is the address of memory that \p User has no access to.
bool isUnmappedAddress(const std::string &Value, const Context &User) {
  if (Value.size() != sizeof(void *))
    return false;
  const std::optional<Range> Known = findOverlap(readAs<void *>(Value));
  return Known && !Known->isMappedIn(User);
}

/// The arguments of a kernel that is given only the address of their table.
std::vector<std::string> readTable(const Function &F, const char *Table) {
  std::vector<std::string> Values;
  StringRef Layout = F.Code.Body.split("/*").second;
  for (size_t Offset = 0, Bytes = 0;
       Layout.consume_front(" ") && !Layout.consumeInteger(10, Offset) &&
       Layout.consume_front(":") && !Layout.consumeInteger(10, Bytes);)
    Values.emplace_back(Table + Offset, Bytes);
  return Values;
}

/// Runs the host's form of a kernel, with the shared memory as its last
/// argument.
void run(const Function &F, SE_Block Block, size_t SharedBytes,
         std::vector<std::string> Values) {
  if (Values.size() == 1 &&
      F.Code.Parameters[0].Name == ptx::TableParameterName)
    Values = readTable(F, readAs<char *>(Values[0]));
  if (F.Name == "se_store_table")
    std::memcpy(readAs<char *>(Values[1]), Values[0].data(),
                readAs<uint32_t>(Values[2]));
  for (size_t I = 0; F.Name == "se_scatter" && I < Block.Grid[0]; ++I) {
    const std::string Piece = Values[0].substr(16 * I, 16);
    std::memcpy(readAs<char *>(Piece), &Piece[9], Piece[8]);
  }
  if (F.Name == "se_set_condition")
    *readAs<unsigned *>(Values[0]) = *readAs<unsigned *>(Values[1]);
  if (F.Name == "fault")
    return F.Owner.Owner->Fault.store(CUDA_ERROR_LAUNCH_FAILED);
  if (!F.Body.Run)
    return;
  for (const std::string &Value : Values)
    if (isUnmappedAddress(Value, *F.Owner.Owner))
      return F.Owner.Owner->Fault.store(CUDA_ERROR_ILLEGAL_ADDRESS);
  std::vector<std::vector<std::max_align_t>> Aligned;
  llvm::SmallVector<const void *> Arguments;
  for (const std::string &Value : Values)
    Arguments.push_back(std::memcpy(Aligned.emplace_back(Value.size()).data(),
                                    Value.data(), Value.size()));
  const std::unique_ptr<char[]> Shared(new char[SharedBytes]);
  const SE_Memory Scratch = {Shared.get(), 0, SharedBytes};
  Arguments.push_back(&Scratch);
  for (Block.Index[2] = 0; Block.Index[2] < Block.Grid[2]; ++Block.Index[2])
    for (Block.Index[1] = 0; Block.Index[1] < Block.Grid[1]; ++Block.Index[1])
      for (Block.Index[0] = 0; Block.Index[0] < Block.Grid[0]; ++Block.Index[0])
        F.Body.Run(Block, Arguments.data());
}

} // namespace

CUresult LaunchAttributes::set(CUlaunchAttributeID Id,
                               const CUlaunchAttributeValue &Value) {
  switch (Id) {
  case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    IsCooperative = Value.cooperative;
    return CUDA_SUCCESS;
  case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    Cluster[0] = Value.clusterDim.x;
    Cluster[1] = Value.clusterDim.y;
    Cluster[2] = Value.clusterDim.z;
    return CUDA_SUCCESS;
  case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    return getVersion() >= 12050 && Value.sharedMemCarveout <= 100
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
  case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    IsProgrammatic = Value.programmaticStreamSerializationAllowed;
    return CUDA_SUCCESS;
  case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    return CUDA_SUCCESS;
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

void noteOverlap(CUfunction Later) {
  countOverlap();
  if (const Function &F = unwrap(Later);
      !F.Code.Body.contains("griddepcontrol.wait"))
    reportViolation(F.Name + " may start early, and never waits");
}

static SE_Block getShape(const CUDA_KERNEL_NODE_PARAMS &Launch) {
  return {sizeof(SE_Block),
          {},
          {Launch.gridDimX, Launch.gridDimY, Launch.gridDimZ},
          {Launch.blockDimX, Launch.blockDimY, Launch.blockDimZ}};
}

CUresult checkLaunch(const CUDA_KERNEL_NODE_PARAMS &Launch,
                     const LaunchAttributes &Attributes, const Context &On) {
  const Function &F = unwrap(Launch.func);
  if (F.Owner.Owner != &On)
    return CUDA_ERROR_INVALID_HANDLE;
  const SE_Block Shape = getShape(Launch);
  const uint64_t Blocks = getVolume(Shape.Grid),
                 Threads = getVolume(Shape.Block);
  const auto SharedBytes = static_cast<int>(Launch.sharedMemBytes);
  if (!Blocks || !Threads || Threads > 1024 || SharedBytes > F.SharedLimit)
    return CUDA_ERROR_INVALID_VALUE;
  if (getVolume(Attributes.Cluster) > (F.AllowsLargeClusters ? 16U : 8U))
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  for (int I = 0; I < 3; ++I)
    if (!Attributes.Cluster[I] || Shape.Grid[I] % Attributes.Cluster[I])
      return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  if (Attributes.IsCooperative &&
      Blocks > uint64_t(MultiprocessorCount) *
                   getOccupancy(F, static_cast<int>(Threads), SharedBytes))
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  return CUDA_SUCCESS;
}

CUresult makeLaunch(const CUDA_KERNEL_NODE_PARAMS &Launch,
                    const LaunchAttributes &Attributes, const Context &On,
                    Work &Task) {
  if (const CUresult Failure = checkLaunch(Launch, Attributes, On))
    return Failure;
  const Function &F = unwrap(Launch.func);
  std::vector<std::string> Values;
  for (const ptx::Variable &Parameter : F.Code.Parameters)
    Values.emplace_back(
        static_cast<const char *>(Launch.kernelParams[Values.size()]),
        Parameter.getBytes());
  Task = [&F, Block = getShape(Launch), Bytes = Launch.sharedMemBytes,
          Values = std::move(Values)] { run(F, Block, Bytes, Values); };
  return CUDA_SUCCESS;
}

static CUresult readAttributes(const CUlaunchConfig &C,
                               LaunchAttributes &Attributes) {
  for (unsigned I = 0; I < C.numAttrs; ++I)
    if (const CUresult Failure =
            Attributes.set(C.attrs[I].id, C.attrs[I].value))
      return Failure;
  return CUDA_SUCCESS;
}

static CUDA_KERNEL_NODE_PARAMS toNodeParameters(const CUlaunchConfig &C,
                                                CUfunction Handle,
                                                void **Parameters) {
  return {Handle,      C.gridDimX,  C.gridDimY,  C.gridDimZ,
          C.blockDimX, C.blockDimY, C.blockDimZ, C.sharedMemBytes,
          Parameters,  nullptr,     nullptr,     nullptr};
}

DRIVER_CALL(cuLaunchKernelEx, 11060, ReportsFault, const CUlaunchConfig *C,
            CUfunction Handle, void **Parameters, void **) {
  const auto S = findStream(C->hStream);
  if (!S || (isOld() && getCurrentContext() != &S->Owner))
    return CUDA_ERROR_INVALID_CONTEXT;
  LaunchAttributes Attributes;
  if (const CUresult Failure = readAttributes(*C, Attributes))
    return Failure;
  if (Attributes.IsProgrammatic)
    noteOverlap(Handle);
  Work Task;
  const CUresult Result = makeLaunch(toNodeParameters(*C, Handle, Parameters),
                                     Attributes, S->Owner, Task);
  return Result ? Result : S->submit(std::move(Task));
}

DRIVER_CALL(cuModuleLoadDataEx, 2010, NeedsContext, CUmodule *Result,
            const void *Image, unsigned Count, CUjit_option *Options,
            void **Values) {
  auto M = std::make_shared<Module>();
  const auto *Bytes = static_cast<const char *>(Image);
  M->Text = Bytes + (isCUDABinary(Bytes) ? sizeof(FatbinPrefix) : 0);
  std::string Log;
  const CUresult Status = parse(*M, Log);
  if (Count && Options[0] == CU_JIT_ERROR_LOG_BUFFER)
    std::snprintf(static_cast<char *>(Values[0]),
                  reinterpret_cast<uintptr_t>(Values[1]), "%s", Log.c_str());
  if (Status)
    return Status;
  M->Owner->waitForWorkHoldingUpOthers();
  return publish(Result, std::move(M));
}

DRIVER_CALL(cuModuleUnload, 2000, Releases, CUmodule Handle) {
  if (const auto M = find<Module>(Handle))
    M->Owner->waitForWork();
  return retire<Module>(Handle);
}

DRIVER_CALL(cuModuleGetFunction, 2000, NeedsContext, CUfunction *Result,
            CUmodule Handle, const char *Name) {
  for (Function &F : find<Module>(Handle)->Functions)
    if (F.Name == Name) {
      *Result = reinterpret_cast<CUfunction>(&F);
      return CUDA_SUCCESS;
    }
  return CUDA_ERROR_NOT_FOUND;
}

DRIVER_CALL(cuModuleGetGlobal, 3020, NeedsContext, CUdeviceptr *Address,
            size_t *Bytes, CUmodule Handle, const char *Name) {
  const auto M = find<Module>(Handle);
  const auto Found =
      llvm::expectedToOptional(ptx::findVariable(M->Parsed, Name));
  if (!Found)
    return CUDA_ERROR_NOT_FOUND;
  *Bytes = (*Found)->getBytes();
  std::shared_ptr<char> &Memory = M->Variables[Name];
  if (!Memory)
    Memory = allocateVariable(*Bytes);
  *Address = reinterpret_cast<CUdeviceptr>(Memory.get());
  return Memory ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

DRIVER_CALL(cuModuleGetFunctionCount, 12040, NeedsContext, unsigned *Count,
            CUmodule Handle) {
  *Count = find<Module>(Handle)->Functions.size();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuModuleEnumerateFunctions, 12040, NeedsContext, CUfunction *Next,
            unsigned, CUmodule Handle) {
  for (Function &F : find<Module>(Handle)->Functions)
    *Next++ = reinterpret_cast<CUfunction>(&F);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuLinkCreate, 6050, NeedsContext, unsigned, CUjit_option *, void **,
            CUlinkState *Result) {
  return publish(Result, std::make_shared<Link>());
}
DRIVER_CALL(cuLinkDestroy, 5050, Releases, CUlinkState Handle) {
  return retire<Link>(Handle);
}

DRIVER_CALL(cuLinkAddData, 6050, NeedsContext, CUlinkState Handle,
            CUjitInputType, void *Data, size_t Bytes, const char *, unsigned,
            CUjit_option *, void **) {
  FatbinPrefix Prefix;
  Prefix.EntryBytes += Prefix.PayloadBytes = Bytes;
  find<Link>(Handle)
      ->Fatbin.assign(reinterpret_cast<const char *>(&Prefix), sizeof(Prefix))
      .append(static_cast<const char *>(Data), Bytes);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuLinkComplete, 5050, NeedsContext, CUlinkState Handle, void **Data,
            size_t *Bytes) {
  std::string &Fatbin = find<Link>(Handle)->Fatbin;
  *Data = Fatbin.data();
  *Bytes = Fatbin.size();
  return CUDA_SUCCESS;
}

/// A library is a module of the current context, and a kernel a function.
DRIVER_CALL(cuLibraryLoadData, 12000, NeedsContext, CUlibrary *Result,
            const void *Image, CUjit_option *, void **, unsigned,
            CUlibraryOption *, void **, unsigned) {
  return cuModuleLoadDataExBody(reinterpret_cast<CUmodule *>(Result), Image, 0,
                                nullptr, nullptr);
}
DRIVER_CALL(cuLibraryUnload, 12000, Releases, CUlibrary Handle) {
  return retire<Module>(Handle);
}
DRIVER_CALL(cuLibraryGetKernel, 12000, NeedsContext, CUkernel *Result,
            CUlibrary Handle, const char *Name) {
  return cuModuleGetFunctionBody(reinterpret_cast<CUfunction *>(Result),
                                 reinterpret_cast<CUmodule>(Handle), Name);
}
DRIVER_CALL(cuKernelGetFunction, 12000, NeedsContext, CUfunction *Result,
            CUkernel Handle) {
  *Result = reinterpret_cast<CUfunction>(Handle);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuFuncGetAttribute, 2020, ReportsFault, int *Value,
            CUfunction_attribute Attribute, CUfunction Handle) {
  const Function &F = unwrap(Handle);
  const auto MaxThreads = static_cast<int>(getVolume(F.Code.MaxBlock));
  const std::map<CUfunction_attribute, int> Answers = {
      {CU_FUNC_ATTRIBUTE_NUM_REGS, 16},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, F.StaticBytes},
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MaxThreads ? MaxThreads : 1024},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, F.SharedLimit}};
  *Value = Answers.count(Attribute) ? Answers.at(Attribute) : 0;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuFuncSetAttribute, 9000, ReportsFault, CUfunction Handle,
            CUfunction_attribute Attribute, int Value) {
  Function &F = unwrap(Handle);
  if (Attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
    F.AllowsLargeClusters = Value;
  if (Attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return CUDA_SUCCESS;
  if (Value + F.StaticBytes > MaxSharedBytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (F.SharedLimit.exchange(Value) > Value)
    noteLoweredLimit();
  // A real call is slow enough for another thread to come between it and the
  // launch.
  std::this_thread::yield();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuFuncGetName, 12030, ReportsFault, const char **Name,
            CUfunction Handle) {
  *Name = unwrap(Handle).Name.c_str();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuFuncGetParamInfo, 12040, ReportsFault, CUfunction Handle,
            size_t Index, size_t *, size_t *Bytes) {
  const std::vector<ptx::Variable> &Parameters = unwrap(Handle).Code.Parameters;
  if (Index >= Parameters.size())
    return CUDA_ERROR_INVALID_VALUE;
  *Bytes = Parameters[Index].getBytes();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, NeedsContext,
            int *Blocks, CUfunction Handle, int Threads, size_t SharedBytes) {
  *Blocks =
      getOccupancy(unwrap(Handle), Threads, static_cast<int>(SharedBytes));
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuOccupancyMaxActiveClusters, 11070, NeedsContext, int *Clusters,
            CUfunction Handle, const CUlaunchConfig *C) {
  LaunchAttributes Attributes;
  if (const CUresult Failure = readAttributes(*C, Attributes))
    return Failure;
  if (const CUresult Failure =
          checkLaunch(toNodeParameters(*C, Handle, nullptr), Attributes,
                      *getCurrentContext()))
    return Failure;
  const int Blocks =
      MultiprocessorCount *
      getOccupancy(unwrap(Handle),
                   static_cast<int>(C->blockDimX * C->blockDimY * C->blockDimZ),
                   static_cast<int>(C->sharedMemBytes));
  *Clusters = Blocks / static_cast<int>(getVolume(Attributes.Cluster));
  return CUDA_SUCCESS;
}

} // namespace fakecuda
