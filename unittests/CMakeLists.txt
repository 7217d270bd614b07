find_package(GTest 1.11 REQUIRED)

# Tests gain nothing from more, and it halves the time to build them.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)
include_directories(.)
# Compiling each file alone is there to check the product's includes.
if(SE_SANITIZE)
  set(CMAKE_UNITY_BUILD ON)
endif()

add_library(SETesting STATIC Conformance/Kernels.cpp Conformance/RandomBodies.cpp
            Conformance/RandomKernels.cpp Conformance/Testing.cpp)
target_link_libraries(SETesting PUBLIC StreamExecutorSupport GTest::gtest)

# A program whose tests were all skipped is reported as skipped.
function(se_add_test Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${Name} COMMAND ${Arg_COMMAND})
  set_tests_properties(${Name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "SE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;${Arg_ENVIRONMENT}"
    SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests\\.\n. +SKIPPED[^F]*$")
endfunction()

add_subdirectory(Checker)
add_subdirectory(Conformance)
add_subdirectory(Plugin)
add_subdirectory(Soak)
if(SE_HAS_PTX_CPU)
  add_subdirectory(Fuzz)
  add_subdirectory(Oracle)
endif()

file(GLOB Sources CONFIGURE_DEPENDS API/*Test.cpp Core/*/*Test.cpp CPU/*Test.cpp
     Image/*Test.cpp OpenCLC/*Test.cpp Plugin/*Test.cpp PTX/*Test.cpp
     platforms/host/*Test.cpp platforms/dry-run/*Test.cpp
     platforms/ptx-cpu/*Test.cpp)
if(SE_HAS_OPENCL)
  file(GLOB More CONFIGURE_DEPENDS platforms/opencl/*Test.cpp)
  list(APPEND Sources ${More})
endif()
if(SE_HAS_PTX_CPU)
  list(APPEND Sources ../lib/platforms/ptx-cpu/Checker/Clock.cpp)
else()
  list(FILTER Sources EXCLUDE REGEX "ptx-cpu/(Clock|Tiles)Test")
endif()
se_add_program(se-unittests ${Sources} Oracle/CopyRig.cpp INSIDES LINK SETesting GTest::gtest_main
               $<TARGET_NAME_IF_EXISTS:StreamExecutorPTXCPUMatrices>)
se_precompile(se-unittests gtest/gtest.h)
if(SE_HAS_OPENCL)
  # Its tests watch the platform's calls to the driver.
  target_link_libraries(se-unittests PRIVATE StreamExecutorOpenCL)
endif()
if(SE_BUILD_TOOLS)
  target_sources(se-unittests PRIVATE tools/BindgenTest.cpp tools/RunTest.cpp)
  add_dependencies(se-unittests se-info se-run)
  streamexecutor_embed(se-unittests SOURCE tools/odd.ptx HEADER first/odd.h)
  streamexecutor_embed(se-unittests SOURCE tools/odd.cl HEADER second/odd.h)
  streamexecutor_embed(se-unittests SOURCE tools/odd.ptx HEADER other.h
    NAMESPACE other KERNELS "EOF(const double *, size_t, shared int)")
endif()
se_add_test(unit COMMAND se-unittests --gtest_brief=1)
if(SE_HAS_PTX_CPU)
  foreach(Tier steps strips whole)
    se_add_test(unit.ptx-cpu-${Tier} COMMAND se-unittests --gtest_brief=1 --gtest_filter=PTXOnCPU.*
                ENVIRONMENT SE_PTX_CPU_TIER=${Tier} SE_PTX_CPU_FEATURES=-avx512f)
  endforeach()
endif()

# This program links the cuda platform in, where the others load its plugin.
if(SE_HAS_CUDA)
  add_subdirectory(FakeCUDA)
  add_subdirectory(Hazards)
  file(GLOB Sources CONFIGURE_DEPENDS platforms/cuda/*.cpp CUDACompiler/*.cpp)
  se_add_program(se-cuda-tests ${Sources} INSIDES LINK SETesting GTest::gtest_main
                 StreamExecutorCUDA)
  se_precompile(se-cuda-tests gtest/gtest.h)
  target_include_directories(se-cuda-tests SYSTEM
                             PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_subdirectory(platforms/cuda)
  add_dependencies(se-cuda-tests SETestBinaries)
  set(Command COMMAND se-cuda-tests --gtest_brief=1 --gtest_filter=CUDA*-CUDAFailure.*)
  set(Fake LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-cuda)
  se_add_test(cuda.gpu ${Command})
  se_add_test(cuda.fake ${Command} ENVIRONMENT ${Fake})
  se_add_test(cuda.fake-12.0 ${Command} ENVIRONMENT ${Fake} FAKE_CUDA_VERSION=12000)
  foreach(Test EachCallFailsOnce EachCallRunsOutOfMemoryOnce TheDeviceIsLostAtEachCall)
    set(Command COMMAND se-cuda-tests --gtest_filter=CUDAFailure.${Test})
    if(NOT SE_SANITIZE MATCHES thread)
      se_add_test(cuda.${Test} ${Command} ENVIRONMENT ${Fake})
    endif()
    if(NOT SE_SANITIZE)
      se_add_test(cuda.${Test}-12.0 ${Command} ENVIRONMENT ${Fake} FAKE_CUDA_VERSION=12000)
    endif()
  endforeach()
  se_add_test(cuda.compiler COMMAND se-cuda-tests --gtest_filter=Compiler.*)

  # With such a libcuda.so.1, the reason is given and other platforms work.
  function(se_add_unusable_driver Name Library Reason)
    set(Directory ${CMAKE_CURRENT_BINARY_DIR}/${Name})
    file(MAKE_DIRECTORY ${Directory})
    file(CREATE_LINK ${Library} ${Directory}/libcuda.so.1 SYMBOLIC)
    add_test(NAME cuda.${Name} COMMAND se-info)
    set_tests_properties(cuda.${Name} PROPERTIES
      ENVIRONMENT "LD_LIBRARY_PATH=${Directory};${ARGN}"
      PASS_REGULAR_EXPRESSION "cuda: unavailable: [^\n]*${Reason}.*host\n  device 0")
  endfunction()
  if(SE_BUILD_TOOLS)
    se_add_unusable_driver(broken-driver ${CMAKE_CURRENT_LIST_FILE} "cannot load libcuda")
    se_add_unusable_driver(old-driver ${PROJECT_BINARY_DIR}/fake-cuda/libcuda.so.1
                           "the driver has no" FAKE_CUDA_VERSION=11080)
    find_file(SE_CUDA_STUB libcuda.so PATHS ${CUDAToolkit_LIBRARY_DIR}/stubs NO_DEFAULT_PATH)
    if(SE_CUDA_STUB)
      se_add_unusable_driver(stub-driver ${SE_CUDA_STUB} "the toolkit's stub")
    endif()
  endif()
endif()

add_subdirectory(MLIR)

if(SE_HAS_PYTHON)
  se_add_test(python COMMAND ${SE_PYTHON} -m pytest -q -p no:cacheprovider
                             ${CMAKE_CURRENT_SOURCE_DIR}/Python
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                TRITON_CACHE_DIR=${PROJECT_BINARY_DIR}/triton-cache)
endif()

if(SE_INSTALL AND SE_BUILD_TOOLS AND NOT SE_SANITIZE)
  add_subdirectory(Package)
endif()

if(NOT SE_SANITIZE)
  set(Source ${CMAKE_CURRENT_SOURCE_DIR}/API/MustNotCompile.cpp)
  add_library(MustNotCompile OBJECT ${Source})
  target_link_libraries(MustNotCompile PRIVATE StreamExecutorSupport)
  list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE LLVMFlags)
  file(STRINGS ${Source} Cases REGEX "if CASE")
  foreach(Case IN LISTS Cases)
    string(REGEX MATCH "== ([0-9]+) +// (.*)" Case "${Case}")
    add_test(NAME must-not-compile.${CMAKE_MATCH_1}
             COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only ${LLVMFlags}
                     -I${PROJECT_SOURCE_DIR}/include -DCASE=${CMAKE_MATCH_1} ${Source})
    set_tests_properties(must-not-compile.${CMAKE_MATCH_1} PROPERTIES
                         PASS_REGULAR_EXPRESSION "error.*(${CMAKE_MATCH_2})")
  endforeach()
endif()
add_subdirectory(Releases)
