//===- Compiler.c - Compiling and linking CUDA C++ ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
///   release-1.1-c-compiler PLATFORM
///
/// The platform takes PTX. It runs what was linked too, if it takes cubins.
///
//===----------------------------------------------------------------------===//

#include "Check.h"

#include <ftw.h>

static const char Template[] =
    "#include \"combine.h\"\n"
    "template <typename T> __global__ void saxpy(T a, T *x, const T *y) {\n"
    "  const unsigned i = INDEX;\n"
    "  int unused;\n"
    "  x[i] = combine(a, x[i], y[i]);\n"
    "}\n";
static const char Declaration[] =
    "__device__ float combine(float, float, float);";
static const char Definition[] =
    "__device__ float combine(float a, float x, float y) { return a * x + y; }";

static se_cuda_input asInput(const char *Name, const char *Source) {
  return (se_cuda_input){Name, 0, Source, strlen(Source)};
}

/// A runtime may lack the compilers, and so may a machine.
static se_error *skipIfAbsent(se_error *Result) {
  return skipIf(SE_ERROR_UNSUPPORTED,
                skipIf(SE_ERROR_DRIVER_UNAVAILABLE, Result));
}

static void runCode(se_device *Device, Text Code, const char *Name) {
  se_stream *Stream;
  se_module *Module;
  se_kernel *Kernel;
  OK(se_stream_create(Device, &Stream));
  OK(se_module_load(Device, Code.Data, Code.Bytes, NULL, &Module));
  OK(se_module_get_kernel(Module, Name, &Kernel));
  se_memory X = makeFloats(Stream, 2), Y = makeFloats(Stream, 1);
  OK(saxpy(Stream, Kernel, 3, &X, &Y));
  CHECK(holds(&X, 7));
  se_memory_release(&X);
  se_memory_release(&Y);
  se_kernel_release(Kernel);
  se_module_release(Module);
  se_stream_release(Stream);
}

static int removeEntry(const char *Path, const struct stat *Status, int Kind,
                       struct FTW *Place) {
  return remove(Path);
}

static void checkCompiling(se_device *Device, se_cuda_options Options) {
  const se_cuda_input Source = asInput("mine.cu", Template),
                      Header = asInput("combine.h", Definition),
                      Wrong = asInput("wrong.cu", "not C++");
  Text Code = {0}, Log = {0}, Symbol = {0};
  se_cuda_results Results = {sizeof(Results), into(&Code), into(&Log),
                             into(&Symbol), false};
  Options.headers = &Header;
  OK(skipIfAbsent(se_cuda_compile(&Source, &Options, &Results)));
  CHECK(Symbol.Writes == 1 && Log.Data && strstr(Log.Data, "mine.cu"));
  runCode(Device, Code, Symbol.Data);
  free(Code.Data);
  free(Log.Data);
  free(Symbol.Data);

  Results = (se_cuda_results){.struct_size = sizeof(Results)};
  FAILS(se_cuda_compile(&Wrong, &Options, &Results), SE_ERROR_COMPILE_FAILURE);
  char Cache[] = "/tmp/se-cache-XXXXXX";
  const uint64_t MaxBytes = 1 << 20;
  CHECK(mkdtemp(Cache));
  Options.skips_cache = false;
  Options.cache_directory = Cache;
  Options.max_cache_bytes = &MaxBytes;
  for (int IsKnown = 0; IsKnown < 2; ++IsKnown) {
    OK(se_cuda_compile(&Source, &Options, &Results));
    CHECK(Results.is_from_cache == IsKnown);
  }
  CHECK(!nftw(Cache, removeEntry, 8, FTW_DEPTH | FTW_PHYS));
}

static void checkLinking(se_device *Device, se_cuda_options Options) {
  const se_cuda_input Sources[] = {asInput("mine.cu", Template),
                                   asInput("combine.cu", Definition)},
                      Header = asInput("combine.h", Declaration);
  se_cuda_input Inputs[2];
  Text Parts[2] = {{0}}, Cubin = {0};
  Options.headers = &Header;
  Options.flag_count = 2;
  for (int I = 0; I < 2; ++I) {
    se_cuda_results Results = {sizeof(Results), .code = into(&Parts[I])};
    Options.instantiation_count = !I;
    OK(se_cuda_compile(&Sources[I], &Options, &Results));
    Inputs[I] =
        (se_cuda_input){NULL, SE_CODE_PTX, Parts[I].Data, Parts[I].Bytes};
  }

  const se_cuda_options Linking = {sizeof(Linking), Options.architecture,
                                   .skips_cache = true};
  se_cuda_results Results = {sizeof(Results), .code = into(&Cubin)};
  OK(skipIfAbsent(se_cuda_link(Inputs, 2, &Linking, &Results)));
  CHECK(Cubin.Bytes > 4 && !memcmp(Cubin.Data, "\177ELF", 4));
  if (describe(Device)->ImageFormats & SE_IMAGE_CUDA_BINARY)
    runCode(Device, Cubin, "saxpy<float>");
  FAILS(se_cuda_link(Inputs, 1, &Linking, &Results), SE_ERROR_COMPILE_FAILURE);
  free(Parts[0].Data);
  free(Parts[1].Data);
  free(Cubin.Data);
}

int main(int ArgumentCount, char **Arguments) {
  CHECK(ArgumentCount == 2);
  se_device *Device = openDevice(Arguments[1]);
  char Architecture[32];
  snprintf(Architecture, sizeof(Architecture), "sm_%u%u",
           describe(Device)->ComputeCapabilityMajor,
           describe(Device)->ComputeCapabilityMinor);
  const char *Flags[] = {"-DINDEX=blockIdx.x*blockDim.x+threadIdx.x",
                         "-rdc=true"},
             *Instantiations[] = {"saxpy<float>"};
  const se_cuda_options Options = {sizeof(Options),
                                   Architecture,
                                   Flags,
                                   .flag_count = 1,
                                   .output = SE_CODE_PTX,
                                   .header_count = 1,
                                   .instantiations = Instantiations,
                                   .instantiation_count = 1,
                                   .skips_cache = true};
  checkCompiling(Device, Options);
  checkLinking(Device, Options);
  se_device_release(Device);
  return 0;
}
