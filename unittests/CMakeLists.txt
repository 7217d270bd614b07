find_package(GTest 1.12 REQUIRED)

# Tests gain nothing from more, and it halves the time to build them.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)
include_directories(.)

add_library(SETesting STATIC Conformance/Kernels.cpp Conformance/Testing.cpp)
target_link_libraries(SETesting PUBLIC StreamExecutorInternal GTest::gtest)

# A program whose tests were all skipped is reported as skipped.
function(se_add_test Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${Name} COMMAND ${Arg_COMMAND})
  set_tests_properties(${Name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "${Arg_ENVIRONMENT}"
    SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests\\.\n. +SKIPPED[^F]*$")
endfunction()

add_subdirectory(Conformance)
if(SE_HAS_CUDA)
  add_subdirectory(FakeCUDA)
endif()
