//===- ImageTest.cpp - Telling texts apart --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "Conformance/Testing.h"
#include "PTX/Module.h"

namespace streamexecutor::conformance {
namespace {

TEST(ImageText, DamagedPTXGetsTheErrorOfPTX) {
  for (const char *Text :
       {".target sm_90\n.entry k() { ret; }",
        "junk\n.version 8.0\n.target sm_90", "ion 8.0\n.target sm_90",
        "```ptx\n.version 8.0\n```",
        "warning: it's odd (1)\n.visible .entry kernel() {}",
        "\xC2\xA0.version 8.0"}) {
    EXPECT_EQ(must(identifyImage(Text)), SE_IMAGE_PTX) << Text;
    EXPECT_FAILURE(ptx::parseModule(Text), CompileFailure, "line 1",
                   "expected '.version'");
  }
}

TEST(ImageText, OpenCLCIsNeverTakenForAnythingElse) {
  for (const char *Text : {
           "kernel void k() {}",
           "# 1 \"a.cl\"\nkernel void k() {}",
           "#include \"kernels.h\"",
           "MAKE_KERNELS(float)",
           "float helper(float x) { return x * .5f; }",
           "kernel void k() { asm(\".version 8.0\\n\"\n\".target sm_90\"); }",
           "constant char s[] = \"\\\" \\\n.version 8.0\";",
           "constant char s[] = R\"x(\n)\" .version 8.0\n)x\";",
           "constant char s[] = STRING(\n.version 8.0\n);",
           "#if 0\n.version 8.0\n#endif\n#include KERNELS",
           "#define HEADER \\\r\n.version 8.0\n#include KERNELS",
           "/*\n.version 8.0 __global__ */ // .target sm_90\nKERNELS",
           "constant struct S s = {\n.version = 1, .target = 2};",
           "constant int v = s.version + s.entry;",
           "void define(int a); // @ once",
           "#define __global__ kernel\n__global__ void k() {}",
           "#include \"portable.h\"\n__global__ void k() {}",
       })
    EXPECT_EQ(must(identifyImage(Text)), SE_IMAGE_OPENCL_C) << Text;
}

TEST(ImageText, OtherLanguagesAreNamed) {
  EXPECT_FAILURE(identifyImage("extern \"C\" __global__ void kernel() {}"),
                 Unsupported, "is CUDA C++");
  EXPECT_FAILURE(identifyImage("; it's IR\ndefine ptx_kernel void @k() #0 {}"),
                 Unsupported, "is LLVM IR");
  EXPECT_FAILURE(identifyImage("target triple = \"nvptx64\"\n"), Unsupported,
                 "is LLVM IR");
}

TEST(ImageText, OnlyTextWithSignsOfOpenCLCIsCalledThat) {
  auto Describe = [](llvm::StringRef Text) {
    return describeImage(Text, must(identifyImage(Text)));
  };
  EXPECT_EQ(Describe("__kernel void k() {}"), "OpenCL C");
  EXPECT_EQ(Describe("#include <cuda.h>\n__global__ void k() {}"), "CUDA C++");
  EXPECT_EQ(Describe("kernels/saxpy.ptx"),
            "text of no known kind (PTX starts with .version)");
  EXPECT_EQ(Describe(".version 8.0"), "PTX");
}

TEST(ImageText, OtherEncodingsAreNamed) {
  using namespace std::string_view_literals;
  auto Identify = [](std::string_view Bytes) {
    return identifyImage({Bytes.data(), Bytes.size()});
  };
  EXPECT_FAILURE(Identify("\xFF\xFE.\0v\0e\0"sv), InvalidArgument, "UTF-16");
  EXPECT_FAILURE(Identify("\xFE\xFF\0.\0v\0e"sv), InvalidArgument, "UTF-16");
  EXPECT_FAILURE(Identify(".\0v\0e\0r\0"sv), InvalidArgument, "UTF-16");
  EXPECT_FAILURE(Identify("\xFF\xFE\0\0.\0\0\0"sv), InvalidArgument, "UTF-32");
  EXPECT_FAILURE(Identify("BC\xC0\xDE\x35\x14\0\0\5"sv), InvalidArgument,
                 "LLVM bitcode");
  EXPECT_FAILURE(Identify("\3\2\x23\7\0\0\1"sv), InvalidArgument, "SPIR-V");
}

} // namespace
} // namespace streamexecutor::conformance
