//===- CompilersTest.cpp - What a driver and Clang tell of OpenCL C -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "OpenCLC/Clang.h"

namespace streamexecutor::conformance {
namespace {

template <typename T> using Buffer = GlobalDeviceMemory<T>;

/// Runs on dry-run, which asks Clang, and on each OpenCL device.
class OpenCLSource : public testing::Test {
protected:
  void SetUp() override {
    if (!llvm::errorToBool(openclc::readWithClang("", nullptr).takeError()))
      Devices.push_back(must(
          must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0)));
    const auto Drivers =
        llvm::expectedToOptional(PlatformManager::getPlatformByName("opencl"));
    for (size_t I = 0; Drivers && I < (*Drivers)->getDeviceCount(); ++I)
      Devices.push_back(must((*Drivers)->getDevice(I)));
    if (Devices.empty())
      GTEST_SKIP() << "it needs Clang or an OpenCL driver";
  }

  template <typename F> void onEach(F Body) const {
    for (const Device &Dev : Devices) {
      SCOPED_TRACE(Dev.getName());
      Body(Dev);
    }
  }

  /// The size of the first parameter of `k`.
  static size_t measure(Expected<Module> Loaded) {
    return must(must(std::move(Loaded)).getKernel("k"))
        .getParameters()[0]
        .Bytes;
  }

  std::vector<Device> Devices;
  const TemporaryDirectory Directory;
};

constexpr const char *Ordinary = R"(
#define PRECISION (32 * 2)
#if PRECISION == 32 || !defined(__OPENCL_VERSION__)
typedef float real;
#else
typedef long real;
#endif
typedef struct { char tag; float4 at; } Particle, *ParticlePointer;
struct __attribute__((packed)) Packed { char a; int b; };
enum Mode { Fast, Slow };
typedef float3 Point;
typedef global short *Shorts;
typedef sampler_t Sampler;
constant int Table[] = {1, 2};
#define DEFINE(Name, T) __kernel void Name##_of(global T *out, T value) {}
DEFINE(real, real)
DEFINE(point, Point)
kernel void records(Particle a, struct Packed b, enum Mode c, constant Particle *d,
                    Shorts e, local void *f) {}
kernel void sampled(Sampler s) {}
kernel void none(void) {}
#define real float
#define long int
// No line break ends this. \)";

void checkOrdinary(const Module &M) {
  EXPECT_EQ(M.getKernelNames().size(), 5U);
  EXPECT_OK(must(M.getKernel<Kernel<Buffer<int64_t>, int64_t>>("real_of"))
                .checkElements());
  EXPECT_FAILURE((M.getKernel<Kernel<Buffer<int64_t>, int32_t>>("real_of")),
                 InvalidArgument, "argument 1");
  EXPECT_FAILURE((M.getKernel<Kernel<Buffer<int64_t>, double>>("real_of")),
                 InvalidArgument, "argument 1");
  EXPECT_FAILURE(must(M.getKernel<Kernel<Buffer<double>, int64_t>>("real_of"))
                     .checkElements(),
                 InvalidArgument, "argument 0 holds float64",
                 "points to int64");
  EXPECT_OK(must(M.getKernel<Kernel<Buffer<float>, AnyValue<16>>>("point_of"))
                .checkElements());
  EXPECT_FAILURE(M.getKernel<Kernel<uint64_t>>("sampled"), InvalidArgument,
                 "argument 0");

  const DynamicKernel Records = must(M.getKernel("records"));
  std::vector<size_t> Sizes, Elements;
  for (const KernelParameter &Each : Records.getParameters()) {
    SE_ElementType Type = {};
    EXPECT_OK(se_kernel_get_element_type(toC(Records), Sizes.size(), &Type));
    Sizes.push_back(Each.Bytes);
    Elements.push_back(Type.Bytes);
  }
  EXPECT_EQ(Sizes, (std::vector<size_t>{32, 5, 4, 8, 8, 0}));
  EXPECT_EQ(Elements, (std::vector<size_t>{0, 0, 0, 32, 2, 0}));
}

TEST_F(OpenCLSource, TypesAreTheCompilers) {
  onEach([](const Device &Dev) {
    const Module M = must(Dev.loadModule(Ordinary));
    checkOrdinary(M);
    if (Dev.getProperties().ImageFormats & SE_IMAGE_OPENCL_BINARY)
      checkOrdinary(must(Dev.loadModule(must(M.exportImage()))));
  });
}

TEST_F(OpenCLSource, ATypeWithNoSizeCostsOnlyItself) {
  onEach([](const Device &Dev) {
    const Module M =
        must(Dev.loadModule("struct Hidden; typedef short S; typedef float F; "
                            "typedef struct {} E;\n"
                            "kernel void k(S a, global struct Hidden *b, "
                            "global F *c, global E *d) {}"));
    EXPECT_EQ(measure(M), 2U);
    using Wrong = Kernel<short, Buffer<int>, Buffer<int>, Buffer<int>>;
    EXPECT_FAILURE(must(M.getKernel<Wrong>("k")).checkElements(),
                   InvalidArgument, "argument 2");
  });
}

TEST_F(OpenCLSource, AnEditedHeaderIsReadAgain) {
  const std::string Path = Directory.write(
      "k.cl", "#define H \"type.h\"\n#include H\nkernel void k(T a) {}");
  onEach([&](const Device &Dev) {
    Directory.write("type.h", "typedef char T;");
    const Module Kept = must(Dev.loadModuleFromFile(Path));
    EXPECT_EQ(measure(Kept), 1U);
    Directory.write("type.h", "typedef long T;");
    EXPECT_EQ(measure(Dev.loadModuleFromFile(Path)), 8U);
  });
}

TEST_F(OpenCLSource, FoldersAreSearchedInOrder) {
  const TemporaryDirectory First, Second;
  First.write("a.h", "#define A 1");
  Second.write("a.h", "#define A 2");
  Second.write("b.h", "#define B 20");
  Second.write("c.h", "#define C 200");
  Directory.write("c.h", "#define C 100");
  const std::string Path = Directory.write(
      "k.cl", "#include <a.h>\n#include \"b.h\"\n#include \"c.h\"\n"
              "struct S { char c[A + B + C]; }; kernel void k(struct S s) {}");
  const LoadOptions Options = LoadOptions()
                                  .addIncludePath("no such folder -DA=5")
                                  .addIncludePath(First.getPath())
                                  .addIncludePath(Second.getPath());
  onEach([&](const Device &Dev) {
    EXPECT_EQ(measure(Dev.loadModuleFromFile(Path, Options)), 121U);
  });
}

TEST_F(OpenCLSource, DefinitionsStayText) {
  const char *Source = "struct S { char c[N]; }; kernel void k(struct S s) {}";
  onEach([&](const Device &Dev) {
    auto Load = [&](const char *Definition) {
      return Dev.loadModule(Source, LoadOptions()
                                        .addDefinition("TWICE(x)=2 * (x)")
                                        .addDefinition("ODD=\\")
                                        .addDefinition(Definition));
    };
    EXPECT_EQ(measure(Load("N")), 1U);
    EXPECT_EQ(measure(Load("N=TWICE(3 + 4)")), 14U);
    EXPECT_EQ(measure(Load("N=sizeof(\"' -DN=1 $x\\\"\")")), 12U);
    EXPECT_FAILURE(Load("N=1\n#error"), InvalidArgument, "line break");
    EXPECT_FAILURE(Load("N=1 /*"), InvalidArgument, "open comment");
    EXPECT_FAILURE(Load("-DN=1"), InvalidArgument, "macro's name");
  });
}

TEST_F(OpenCLSource, TheLanguageVersionIsChosen) {
  const char *Source = "struct S { char c[__OPENCL_C_VERSION__]; }; kernel "
                       "void k(struct S s) {}";
  onEach([&](const Device &Dev) {
    auto Load = [&](const char *Version) {
      return Dev.loadModule(Source, LoadOptions().setLanguageVersion(Version));
    };
    EXPECT_EQ(measure(Load("CL1.1")), 110U);
    EXPECT_EQ(measure(Load("1.2")), 120U);
    EXPECT_FAILURE(Load("CL1.2 -w"), InvalidArgument, "not a version");
  });
}

TEST_F(OpenCLSource, WarningsKeepTheirLines) {
  // A driver's own cache may keep no log.
  const std::string Source =
      "\n#warning careful\nkernel void k(int a) {} // " + Directory.getPath();
  onEach([&](const Device &Dev) {
    const std::string Log =
        must(Dev.loadModule(Source, LoadOptions().addDefinition("A"))).getLog();
    EXPECT_TRUE(llvm::StringRef(Log).contains("careful") &&
                llvm::StringRef(Log).contains(":2:"))
        << Log;
  });
}

TEST(OpenCLDryRun, SourceThatClangCannotReadLoadsUnchecked) {
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
  const Module M =
      must(Dev.loadModule("kernel void k(int a) { vendor_only b; }"));
  EXPECT_TRUE(llvm::StringRef(M.getLog()).contains("Clang")) << M.getLog();
  EXPECT_FALSE(must(M.getKernel("k")).hasSignature());
}

} // namespace
} // namespace streamexecutor::conformance
