//===- LoadRequestTest.cpp - What a load depends on -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/LoadRequest.h"
#include "Conformance/Testing.h"

#include <set>

namespace streamexecutor::conformance {
namespace {

TEST(LoadRequest, NoWayToIncludeAFileIsMissed) {
  for (const char *Source :
       {"#include <a>", "  #\t include H", "#/* */include \"a\"",
        "#inc\\\r\nlude <a>", "%:include <a>", "?\?=inc?\?/\nlude <a>",
        "#include_next <a>", "#import <a>", "#embed <a>",
        "#if __has_include(<a>)"})
    EXPECT_TRUE(mayIncludeFiles(Source)) << Source;
  EXPECT_FALSE(mayIncludeFiles(
      "// This notice shall be included.\n#define important 1"));
}

TEST(LoadRequest, KeyHoldsEveryOptionOfItsFormatAndNoOther) {
  auto GetKey = [](SE_ImageFormat Format, void (*Set)(se_load_options &)) {
    se_load_options Options = {};
    Set(Options);
    const LoadRequest Request =
        must(LoadRequest::make(Format, "x", 1, Options));
    return Request.getOptionsKey() + Request.getBytes().str();
  };
  static const char *const Definition = "A=1";
  const std::pair<SE_ImageFormat, void (*)(se_load_options &)> Changes[] = {
      {SE_IMAGE_PTX, [](se_load_options &O) { O.flags = SE_LOAD_OVERLAP; }},
      {SE_IMAGE_PTX, [](se_load_options &O) { O.flags = SE_LOAD_LINE_INFO; }},
      {SE_IMAGE_PTX, [](se_load_options &O) { O.optimization = 1; }},
      {SE_IMAGE_PTX, [](se_load_options &O) { O.max_registers = 1; }},
      {SE_IMAGE_OPENCL_C,
       [](se_load_options &O) { O.language_version = "2.0"; }},
      {SE_IMAGE_OPENCL_C, [](se_load_options &O) {
         O.definitions = &Definition;
         O.definition_count = 1;
       }}};
  std::set<std::string> Keys = {"x"};
  for (const auto &[Format, Set] : Changes) {
    EXPECT_TRUE(Keys.insert(GetKey(Format, Set)).second);
    EXPECT_EQ(GetKey(Format ^ SE_IMAGE_PTX ^ SE_IMAGE_OPENCL_C, Set), "x");
  }
}

} // namespace
} // namespace streamexecutor::conformance
