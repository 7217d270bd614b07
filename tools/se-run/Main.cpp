//===- Main.cpp - Launches a kernel from a file ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../SourceFlags.h"
#include "Argument.h"
#include "Image/Image.h"
#include "Image/SourceTypes.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "streamexecutor/StreamExecutor.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

#include <optional>

#include <csignal>
#include <cstdlib>
#include <unistd.h>

using namespace streamexecutor;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory Category("se-run options");
cl::opt<std::string> Path(cl::Positional, cl::Required, cl::desc("FILE"),
                          cl::cat(Category));
cl::opt<std::string> KernelName(cl::Positional, cl::Required,
                                cl::desc("KERNEL"), cl::cat(Category));
cl::list<std::string> ArgumentTexts(cl::Positional, cl::desc("ARG..."),
                                    cl::cat(Category));
cl::opt<std::string>
    PlatformName("platform", cl::value_desc("NAME"),
                 cl::desc("By default, the best that can run the file"),
                 cl::cat(Category));
cl::opt<unsigned> Ordinal("device", cl::value_desc("N"),
                          cl::desc("The platform's device, by default 0"),
                          cl::cat(Category));
cl::opt<std::string> GridText("grid", cl::Required, cl::value_desc("X[,Y,Z]"),
                              cl::desc("The blocks in the grid"),
                              cl::cat(Category));
cl::opt<std::string> BlockText("block", cl::Required, cl::value_desc("X[,Y,Z]"),
                               cl::desc("The threads in a block"),
                               cl::cat(Category));
cl::opt<unsigned>
    Repeat("repeat", cl::init(1), cl::value_desc("N"),
           cl::desc("Launch this many times, on the same buffers"),
           cl::cat(Category));
cl::opt<std::string>
    OutputDirectory("output-dir", cl::value_desc("DIR"),
                    cl::desc("Write each buffer there, as argN.bin"),
                    cl::cat(Category));
SourceFlags Source(Category);
cl::opt<Optimization> Level(
    cl::desc("How hard PTX is optimized:"), cl::init(Optimization::Default),
    cl::values(clEnumValN(Optimization::O0, "O0", "Not at all"),
               clEnumValN(Optimization::O1, "O1", ""),
               clEnumValN(Optimization::O2, "O2", ""),
               clEnumValN(Optimization::O3, "O3", ""),
               clEnumValN(Optimization::O4, "O4", "The most, as by default")),
    cl::cat(Category));
cl::opt<unsigned>
    MaxRegisters("max-registers", cl::value_desc("N"),
                 cl::desc("The most that a thread of PTX may have"),
                 cl::cat(Category));
cl::opt<bool> LineInfo("line-info", cl::desc("Keep PTX's line information"),
                       cl::cat(Category));
cl::opt<bool> IsPrivate("private",
                        cl::desc("Share the module with no other load"),
                        cl::cat(Category));
cl::opt<bool> ShowsLog("log", cl::desc("Print what the compiler said"),
                       cl::cat(Category));

cl::opt<bool> Checks("check", cl::desc("Fail on a hazard, as SE_CHECK=1 does"),
                     cl::cat(Category));

constexpr const char *Overview =
    R"(Launches a kernel from PTX, a cubin, a fatbin or OpenCL C.

  Each ARG, with a type from i8 to i64, u8 to u64, f32 and f64, is one of:
    f32:2.5          a value
    buf:f32:1,2,3    a buffer of these values
    zeros:f32:1024   a buffer of zeros
    file:f32:x.bin   a buffer from a raw, little-endian file
    shared:4096      this many bytes of shared memory
)";

template <typename T>
Expected<T> within(const Twine &Context, Expected<T> Result) {
  if (!Result)
    return addContext(Context, Result.takeError());
  return Result;
}

/// It has no results, and its buffers may be larger than this machine.
bool isDryRun() {
  return llvm::StringRef(PlatformName).equals_insensitive("dry-run");
}

/// A kernel that runs on the CPU shares this process.
void explainCrash(int) {
  constexpr llvm::StringLiteral Text =
      "se-run: the kernel seems to have accessed memory out of bounds; on "
      "ptx-cpu, SE_PTX_CPU_CHECKED=1 says where\n";
  (void)!write(STDERR_FILENO, Text.data(), Text.size());
  _exit(1);
}

LoadOptions makeLoadOptions() {
  return Source.makeOptions(Path)
      .setOptimization(Level)
      .setMaxRegisters(MaxRegisters)
      .setLineInfo(LineInfo)
      .setPrivate(IsPrivate);
}

class Run {
public:
  Error execute() {
    if (Error E = parseOptions())
      return E;
    if (Error E =
            PlatformName.empty() ? loadOnBestPlatform() : load(PlatformName))
      return E;
    if (Error E = Dev->createStream().moveInto(S))
      return E;
    for (size_t I = 0; I < Parsed.size(); ++I)
      if (Error E = addArgument(I))
        return addContext("argument " + Twine(I), std::move(E));
    warnOfElements();
    Expected<double> Milliseconds = launch();
    if (Error E = Milliseconds ? reportBuffers() : Milliseconds.takeError())
      return E;
    llvm::outs() << llvm::formatv("time per launch: {0:F2} us\n",
                                  *Milliseconds * 1000);
    return Error::success();
  }

private:
  Error parseOptions() {
    if (isDryRun() && !OutputDirectory.empty())
      return invalidArgument("a dry run has no results for --output-dir");
    if (Repeat == 0)
      return invalidArgument("--repeat must be at least 1");
    if (Error E =
            within("--grid", run::parseDimensions(GridText)).moveInto(Grid))
      return E;
    if (Error E =
            within("--block", run::parseDimensions(BlockText)).moveInto(Block))
      return E;
    for (const std::string &Text : ArgumentTexts)
      if (const size_t Index = Parsed.size();
          Error E = within("argument " + Twine(Index), run::parseArgument(Text))
                        .moveInto(Parsed.emplace_back()))
        return E;
    if (const std::error_code Failure =
            OutputDirectory.empty()
                ? std::error_code()
                : llvm::sys::fs::create_directories(OutputDirectory))
      return invalidArgument("cannot create {0}: {1}",
                             OutputDirectory.getValue(), Failure.message());
    return readFile(Path).moveInto(Image);
  }

  Error load(llvm::StringRef Name) {
    Expected<Platform *> Found = PlatformManager::getPlatformByName(Name);
    if (Error E = Found ? (*Found)->getDevice(Ordinal).moveInto(Dev)
                        : Found.takeError())
      return E;
    Expected<Module> Loaded =
        within(Path, Dev->loadModule(Image->getBuffer(), makeLoadOptions()));
    if (const std::string Log = Loaded && ShowsLog ? Loaded->getLog() : "";
        !Log.empty())
      llvm::outs() << Log << '\n';
    if (Error E = Loaded ? Loaded->getKernel(KernelName).moveInto(K)
                         : Loaded.takeError())
      return E;
    llvm::outs() << "platform: " << (*Found)->getName() << " ("
                 << Dev->getName() << ")\n";
    return Error::success();
  }

  Error loadOnBestPlatform() {
    Expected<SE_ImageFormat> Format =
        within(Path, identifyImage(Image->getBuffer()));
    if (!Format)
      return Format.takeError();
    static constexpr std::pair<const char *, SE_ImageFormat> BestFirst[] = {
        {"cuda", SE_IMAGE_PTX | SE_IMAGE_CUDA_BINARY},
        {"ptx-cpu", SE_IMAGE_PTX},
        {"opencl", SE_IMAGE_OPENCL_C | SE_IMAGE_OPENCL_BINARY}};
    std::string Refusals;
    for (const auto &[Name, Formats] : BestFirst) {
      if (!(Formats & *Format))
        continue;
      Error E = PlatformManager::getPlatformByName(Name).takeError();
      if (!E && !hasKind(E = load(Name), ErrorKind::Unsupported))
        return E;
      Refusals += llvm::formatv("\n  {0}: {1}", Name,
                                consumeAndGetDetails(std::move(E)).Cause);
    }
    return unsupported("no platform here can run {0}:{1}", Path.getValue(),
                       Refusals);
  }

  Error addArgument(size_t Index) {
    run::Argument &A = Parsed[Index];
    if (A.Kind == run::Argument::Value) {
      A.Type->Add(A.Data.data(), Arguments);
      return Error::success();
    }
    if (A.Kind == run::Argument::Shared) {
      Arguments.add(SharedDeviceMemory<char>::makeFromElementCount(A.Bytes));
      return Error::success();
    }
    if (A.Kind == run::Argument::File) {
      auto File = readFile(A.Data);
      if (!File)
        return File.takeError();
      if ((*File)->getBufferSize() % A.Type->Bytes)
        return invalidArgument(
            "{0} has {1} bytes, which is not a whole number of {2}", A.Data,
            (*File)->getBufferSize(), A.Type->Name);
      A.Data = (*File)->getBuffer().str();
    }

    GlobalDeviceMemory<char> &Memory =
        Buffers.emplace_back(Index, GlobalDeviceMemory<char>()).second;
    const bool IsZeros = A.Kind == run::Argument::Zeros;
    if (Error E =
            Dev->allocateDeviceMemory<char>(IsZeros ? A.Bytes : A.Data.size())
                .moveInto(Memory))
      return E;
    Arguments.add(Memory);
    return IsZeros ? S.thenFill(Memory, 0).getStatus()
                   : Dev->synchronousCopyH2D(A.Data, Memory);
  }

  /// A buffer of another type may be meant, as a way to see the bits.
  void warnOfElements() const {
    for (const size_t Index : llvm::make_first_range(Buffers)) {
      // Shared memory is a parameter in OpenCL C alone.
      const size_t Parameter =
          K.getParameters().size() == Parsed.size()
              ? Index
              : std::count_if(Parsed.begin(), Parsed.begin() + Index,
                              [](const run::Argument &A) {
                                return A.Kind != run::Argument::Shared;
                              });
      SE_ElementType Stated = {};
      se_error_release(se_kernel_get_element_type(toC(K), Parameter, &Stated));
      if (!canBeViewOf(Parsed[Index].Type->Elements, Stated))
        llvm::errs() << llvm::formatv(
            "se-run: warning: argument {0} holds {1}, but the code has {2}\n",
            Index, Parsed[Index].Type->Name, describeElements(Stated));
    }
  }

  /// Returns the milliseconds for each launch. The first may have to compile
  /// the kernel, so it counts only if it is alone.
  Expected<double> launch() {
    Event Start, End;
    for (Event *E : {&Start, &End})
      if (Error Failure = Dev->createEvent().moveInto(*E))
        return Failure;
    std::signal(SIGSEGV, explainCrash);
    const unsigned Untimed = Repeat > 1;
    for (unsigned I = 0; I < Repeat && S.isOK(); ++I) {
      if (I == Untimed)
        S.thenRecord(Start);
      S.thenLaunch({Block.X, Block.Y, Block.Z}, Grid, K, Arguments);
    }
    if (Error E = S.thenRecord(End).blockHostUntilDone())
      return E;
    Expected<double> Total = End.getMillisecondsSince(Start);
    return Total ? *Total / (Repeat - Untimed) : std::move(Total);
  }

  Error reportBuffers() {
    if (isDryRun())
      return Error::success();
    for (const auto &[Index, Memory] : Buffers) {
      std::string Bytes(Memory.getByteCount(), '\0');
      if (Error E = Dev->synchronousCopyD2H(Memory, Bytes))
        return E;
      const run::ElementType &Type = *Parsed[Index].Type;
      llvm::outs() << llvm::formatv("arg{0} {1}[{2}]:{3}\n", Index, Type.Name,
                                    Bytes.size() / Type.Bytes,
                                    run::formatElements(Type, Bytes));
      if (Error E =
              OutputDirectory.empty()
                  ? Error::success()
                  : writeFile(OutputDirectory + "/arg" + Twine(Index) + ".bin",
                              Bytes))
        return E;
    }
    return Error::success();
  }

  GridDimensions Grid, Block;
  std::vector<run::Argument> Parsed;
  std::unique_ptr<llvm::MemoryBuffer> Image;
  std::optional<Device> Dev;
  DynamicKernel K;
  Stream S;
  KernelArgumentList Arguments;
  /// Each with its position among the arguments.
  std::vector<std::pair<size_t, GlobalDeviceMemory<char>>> Buffers;
};

} // namespace

int main(int Count, char **Arguments) {
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(Count, Arguments, Overview);
  if (Checks)
    setenv("SE_CHECK", "1", /*overwrite=*/1);
  Error E = Run().execute();
  if (!E)
    return 0;
  // A line of this program is of no use to its user.
  const ErrorDetails Details = consumeAndGetDetails(std::move(E));
  llvm::outs().flush();
  llvm::errs() << "se-run: "
               << (Details.KernelName.empty() ? "" : Details.KernelName + ": ")
               << getErrorKindName(Details.Kind) << ": " << Details.Cause
               << '\n';
  return 1;
}
