//===- CUDACompiler.cpp - Compiling and linking at run time ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: cuda-compiler PLATFORM
///
/// The platform takes PTX. It gets cubins too if it takes those. This program
/// links the cuda platform in.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "Kernels.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

namespace cuda = se::cuda;

static const char *const Template = R"(
#include "combine.h"
template <typename T> __global__ void saxpy(T a, T *x, const T *y) {
  const unsigned i = INDEX;
  int unused;
  x[i] = combine(a, x[i], y[i]);
})";

static const char *const Definition =
    "__device__ float combine(float a, float x, float y) { return a * x + y; }";

static cuda::CompileOptions makeOptions(const se::Device &Dev,
                                        cuda::CodeFormat Output) {
  cuda::CompileOptions Options;
  Options.Architecture = cuda::getArchitecture(Dev);
  Options.Output = Output;
  Options.FileName = "mine.cu";
  Options.Flags = {"-DINDEX=blockIdx.x*blockDim.x+threadIdx.x"};
  Options.Headers = {{"combine.h", Definition}};
  Options.Instantiations = {"saxpy<float>"};
  return Options;
}

static void checkCode(const se::Device &Dev, const std::string &Code,
                      const std::string &Symbol) {
  const Saxpy K =
      se::getOrDie(se::getOrDie(Dev.loadModule(Code)).getKernel<Saxpy>(Symbol));
  check(contains(K.getDemangledName(), "saxpy<float>"));
  checkSaxpy(Dev, K);
}

static void checkCompiling(const se::Device &Dev,
                           const ScratchDirectory &Scratch) {
  cuda::CompileOptions Options = makeOptions(Dev, cuda::CodeFormat::PTX);
  const cuda::CompiledCode First = getOrSkip(cuda::compile(Template, Options));
  check(!First.IsFromCache && First.Symbols.size() == 1 &&
        contains(First.Log, "mine.cu"));
  checkCode(Dev, First.Code, First.Symbols[0]);

  // This is the directory that SE_CACHE_DIR names.
  Options.Cache =
      cuda::CacheOptions{true, Scratch.getPath("cache"), uint64_t{1} << 20};
  check(Options.Cache.Directory == getenv("SE_CACHE_DIR") &&
        Options.Cache.MaxBytes > First.Code.size());
  const cuda::CompiledCode Second =
      se::getOrDie(cuda::compile(Template, Options));
  check(Second.IsFromCache && Second.Code == First.Code &&
        Second.Symbols == First.Symbols);
  Options.Cache.IsEnabled = false;
  check(!se::getOrDie(cuda::compile(Template, Options)).IsFromCache);
  check(
      fails(cuda::compile("not C++", Options), se::ErrorKind::CompileFailure));
}

static void checkLinking(const se::Device &Dev, cuda::CodeFormat Format) {
  cuda::CompileOptions Options = makeOptions(Dev, Format);
  Options.Flags.emplace_back("-rdc=true");
  Options.Headers["combine.h"] =
      "__device__ float combine(float, float, float);";
  const cuda::CompiledCode Caller =
      se::getOrDie(cuda::compile(Template, Options));
  Options.Instantiations.clear();
  const cuda::CompiledCode Callee =
      se::getOrDie(cuda::compile(Definition, Options));

  const cuda::LinkInput Inputs[] = {{Format, Caller.Code},
                                    {Format, Callee.Code}};
  check(Inputs[0].Format == Format && !Inputs[0].Code.empty());
  cuda::LinkOptions Linking;
  Linking.Architecture = Options.Architecture;
  Linking.Flags = {"-O3"};
  Linking.Cache.IsEnabled = false;
  checkCode(Dev, getOrSkip(cuda::link(Inputs, Linking)).Code,
            Caller.Symbols[0]);
}

static void checkLinkedPlatform() {
  se::Expected<std::unique_ptr<se::PlatformDriver>> Driver =
      cuda::createDriver();
  se::Expected<se::Platform *> Found =
      se::PlatformManager::getPlatformByName("cuda");
  if (Driver)
    check((*Driver)->getDeviceCount() ==
          se::getOrDie(std::move(Found))->getDeviceCount());
  else
    check(fails(std::move(Found),
                se::consumeAndGetDetails(Driver.takeError()).Kind));
}

int main(int Count, char **Arguments) {
  check(Count == 2);
  checkLinkedPlatform();
  const se::Device Dev = openDevice(Arguments[1]);
  static const ScratchDirectory Scratch;
  setenv("SE_CACHE_DIR", Scratch.getPath("cache").c_str(), /*replace=*/1);
  checkCompiling(Dev, Scratch);
  if (takes(Dev, SE_IMAGE_CUDA_BINARY))
    for (const auto Format : {cuda::CodeFormat::Cubin, cuda::CodeFormat::PTX,
                              cuda::CodeFormat::LTOIR})
      checkLinking(Dev, Format);
}
