//===- ToolkitTest.cpp - Finding the toolkit and its headers --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Fixture.h"
#include "CUDACompiler/ToolkitLibrary.h"
#include "CUDACompiler/ToolkitSearch.h"

namespace streamexecutor::conformance {
namespace {

using namespace cuda;
using PathList = std::vector<std::string>;

/// Such as "cu13".
std::string getWheelFolder() {
  return "cu" +
         llvm::StringRef(getToolkitFileName("")).rsplit('.').second.str();
}

TEST_F(Compiler, ToolkitHeadersNeedNoFlagAndAreCached) {
  if (findToolkitHeaders(must(ToolkitLibrary::find("nvrtc")).getPath()).empty())
    GTEST_SKIP() << "this NVRTC was installed without headers";
  expectNew("#include <cuda_fp16.h>\n#include <cooperative_groups.h>\n"
            "#include <cuda/std/limits>\n#include <cub/util_ptx.cuh>",
            "12345");
}

TEST_F(Compiler, UsersHeadersComeBeforeTheToolkits) {
  put("cuda_fp16.h", "#define FACTOR 11111");
  Options.Flags = {"-I" + Directory.getPath()};
  expectNew("#include <cuda_fp16.h>", "11111");
  Options.Headers["cuda_fp16.h"] = "#define FACTOR 22222";
  expectNew("#include <cuda_fp16.h>", "22222");
}

TEST_F(Compiler, ToolkitIsSoughtInOrder) {
  auto At = [&](const char *Name) { return Directory.getPath(Name); };
  const std::string File = getToolkitFileName("nvrtc"),
                    Wheel = "/nvidia/" + getWheelFolder() + "/lib/";
  ToolkitPlaces Places;
  Places.LoaderPath = {At("empty"), At("path")};
  Places.Loaded = {put("loaded/libother.so"), At("loaded/") + File};
  Places.Toolkits = {At("home"), At("conda")};
  Places.PackageDirectories = {At("packages")};
  Places.PythonPrefixes = {At("venv")};
  Places.DefaultToolkits = {At("build/lib")};
  Places.LoaderCache =
      put("index", std::string("x\0", 2) + At("indexed/") + File + '\0');
  PathList Expected;
  for (const std::string &Folder :
       PathList{"path/", "loaded/", "home/lib64/", "conda/lib/",
                "packages" + Wheel, "packages/nvidia/cuda_nvrtc/lib/",
                "venv/lib/python3.12/site-packages" + Wheel, "build/lib/",
                "indexed/"})
    Expected.push_back(put(Folder + File));
  for (const std::string &Path : Expected) {
    EXPECT_EQ(must(findToolkitLibrary("nvrtc", Places)), Path);
    std::filesystem::remove(Path);
  }
  EXPECT_FAILURE(findToolkitLibrary("nvrtc", Places), DriverUnavailable, File,
                 "pip install 'nvidia-cuda-nvrtc", At("empty"),
                 At("home/lib64"),
                 At("venv/lib/python3.12/site-packages/nvidia"));
  const std::string Linker =
      put("packages/nvidia/nvjitlink/lib/" + getToolkitFileName("nvJitLink"));
  EXPECT_EQ(must(findToolkitLibrary("nvJitLink", Places)), Linker);
}

TEST_F(Compiler, ProcessNamesThePlacesToSearch) {
  EXPECT_FALSE(isCached());
  const std::string InUse = must(ToolkitLibrary::find("nvrtc")).getPath();
  const TemporaryVariable Home("CUDA_HOME", "/h"), Path("CUDA_PATH", ""),
      Conda("CONDA_PREFIX", "/c"), Packages("PYTHONPATH", "/p::/q"),
      Environment("VIRTUAL_ENV", "/v");
  const ToolkitPlaces Places = ToolkitPlaces::ofThisProcess();
  EXPECT_EQ(Places.Toolkits, (PathList{"/h", "/c"}));
  EXPECT_EQ(Places.PackageDirectories, (PathList{"/p", "/q"}));
  EXPECT_EQ(Places.PythonPrefixes, (PathList{"/v", "/c"}));
  EXPECT_TRUE(llvm::is_contained(Places.Loaded, InUse));
}

TEST_F(Compiler, HeadersAreThoseOfTheLibrarysToolkit) {
  const std::string Root =
      std::filesystem::canonical(Directory.getPath()).string() + '/';
  for (const char *Name :
       {"new/include/cuda_fp16.h", "new/include/cccl/cuda/std/array",
        "nvidia/cuda_runtime/include/cuda_fp16.h",
        "nvidia/cuda_cccl/include/cuda/std/array", "usr/include/cuda_fp16.h",
        "other/include/cuda_fp16.h", "other/lib/keep"})
    put(Name);
  const PathList New = {Root + "new/include", Root + "new/include/cccl"};
  EXPECT_EQ(findToolkitHeaders(put("new/lib/n.so")), New);
  EXPECT_EQ(findToolkitHeaders(put("nvidia/cuda_nvrtc/lib/n.so")),
            (PathList{Root + "nvidia/cuda_runtime/include",
                      Root + "nvidia/cuda_cccl/include"}));
  EXPECT_EQ(findToolkitHeaders(put("usr/lib/target/n.so")),
            PathList{Root + "usr/include"});
  std::filesystem::create_symlink(Root + "new/lib/n.so",
                                  Root + "other/lib/n.so");
  EXPECT_EQ(findToolkitHeaders(Root + "other/lib/n.so"), New);

  const std::string Alone = put("alone/lib/n.so");
  EXPECT_EQ(findToolkitHeaders(Alone), PathList{});
  for (const std::string &Phrase :
       PathList{Root + "alone/include", "nvidia-cuda-runtime"})
    EXPECT_NE(describeMissingHeaders(Alone).find(Phrase), std::string::npos);
}

TEST_F(Compiler, BuiltinsAreAnInput) {
  EXPECT_FALSE(isCached());
  const std::string Name = listEntries().at(0).filename();
  const CacheEntry Entry =
      CacheEntry::decode(llvm::StringRef(Directory.read("cache/" + Name))
                             .drop_back(Cache::SealBytes))
          .value_or(CacheEntry());
  ASSERT_EQ(Entry.Files.size(), 1U);
  EXPECT_NE(Entry.Files.begin()->first.find("/libnvrtc-builtins.so."),
            std::string::npos);
}

TEST_F(Compiler, LoadedLibraryIsToldFromItsSuccessor) {
  const ToolkitLibrary Real = must(ToolkitLibrary::find("nvrtc"));
  const std::string Link = Directory.getPath("n.so");
  std::filesystem::create_symlink(Real.getPath(), Link);
  const SharedLibrary Loaded = must(Real.open());
  EXPECT_TRUE(ToolkitLibrary(Link).isFileOf(Loaded));
  std::filesystem::remove(Link);
  EXPECT_FALSE(ToolkitLibrary(put("n.so", "newer")).isFileOf(Loaded));
}

} // namespace
} // namespace streamexecutor::conformance
