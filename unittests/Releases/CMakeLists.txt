# Builds and runs the frozen programs. README.md says what they are for.

set(Version 1.0)
set(Release ${CMAKE_CURRENT_SOURCE_DIR}/${Version})
set(Plugins ${PROJECT_BINARY_DIR}/test-plugins/release-1.0)
set(Tools ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(Data ${Release}/Data)
set(FakeDriver LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-cuda)

# These copies go into the bundle.
file(COPY ${Data} ${Release}/Tools DESTINATION ${PROJECT_BINARY_DIR}/data/release-1.0)

# The programs do little work, and build fastest with no optimization.
add_compile_options(-O0)

# Only a test that needs a driver of the machine's own may be skipped.
function(se_add_release_test Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg MAY_SKIP "" "COMMAND;ENVIRONMENT")
  add_test(NAME release-${Version}.${Name} COMMAND ${Arg_COMMAND})
  set_tests_properties(release-${Version}.${Name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "${Arg_ENVIRONMENT}")
  if(Arg_MAY_SKIP)
    set_tests_properties(release-${Version}.${Name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

se_add_release_test(frozen COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-frozen ${Release})

file(GLOB Sources ${Release}/Client/*.cpp)
se_add_program(release-1.0-client AS_USER ${Sources})
set_target_properties(release-1.0-client PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
se_add_program(release-1.0-platforms AS_USER ${Release}/Platforms.cpp)
se_add_program(release-1.0-dry-run AS_USER ${Release}/DryRun.cpp)
se_add_program(release-1.0-binaries AS_USER ${Release}/Binaries.cpp)
if(SE_DLPACK_INCLUDE_DIR)
  se_add_program(release-1.0-dlpack AS_USER ${Release}/DLPack.cpp)
  target_include_directories(release-1.0-dlpack SYSTEM PRIVATE ${SE_DLPACK_INCLUDE_DIR})
endif()

streamexecutor_add_plugin(release-1.0-relay NAME relay SOURCES ${Release}/Plugins/Relay.cpp)
# The package's test builds this one with today's headers. Here it gets those of
# 1.0, and so stands for a plugin that was never built again.
streamexecutor_add_plugin(release-1.0-eager NAME eager SOURCES ${Release}/Plugins/Eager.c
                          LINK Threads::Threads)
target_include_directories(release-1.0-eager BEFORE PRIVATE ../Plugin/abi-1.0)
set_target_properties(release-1.0-relay release-1.0-eager PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${Plugins})

se_add_release_test(platforms COMMAND release-1.0-platforms ${Plugins})
se_add_release_test(dry-run COMMAND release-1.0-dry-run ${Data})
se_add_release_test(binaries.dry-run COMMAND release-1.0-binaries ${Data} dry-run)

# Runs the programs that suit any platform that does real work.
function(se_add_release_platform Name Platform)
  se_add_release_test(client.${Name} ${ARGN} COMMAND release-1.0-client ${Data} ${Platform})
  if(TARGET release-1.0-dlpack)
    se_add_release_test(dlpack.${Name} ${ARGN} COMMAND release-1.0-dlpack ${Platform})
  endif()
  if(SE_BUILD_TOOLS AND Platform MATCHES "cuda|opencl|ptx-cpu")
    se_add_release_test(se-run.${Name} ${ARGN}
                        COMMAND ${Release}/Tools/se-run ${Tools} ${Platform})
  endif()
endfunction()

se_add_release_platform(host host)
se_add_release_platform(c-plugin eager ENVIRONMENT SE_PLUGIN_PATH=${Plugins})
se_add_release_platform(c++-plugin relay ENVIRONMENT SE_PLUGIN_PATH=${Plugins})
if(SE_HAS_PTX_CPU)
  se_add_release_platform(ptx-cpu ptx-cpu)
endif()

if(SE_HAS_OPENCL)
  se_add_program(release-1.0-opencl-interop AS_USER ${Release}/OpenCLInterop.cpp
                 LINK StreamExecutor::OpenCL)
  target_include_directories(release-1.0-opencl-interop SYSTEM PRIVATE ${SE_OPENCL_INCLUDE_DIR})
  se_add_release_platform(opencl opencl MAY_SKIP)
  se_add_release_test(interop.opencl MAY_SKIP COMMAND release-1.0-opencl-interop)
endif()

if(SE_HAS_CUDA)
  se_add_program(release-1.0-cuda-interop AS_USER ${Release}/CUDAInterop.cpp)
  # It has no cuda.h, so it calls the driver with plain integers for enums.
  target_compile_options(release-1.0-cuda-interop PRIVATE
                         $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  se_add_program(release-1.0-cuda-compiler AS_USER ${Release}/CUDACompiler.cpp
                 LINK StreamExecutor::CUDA StreamExecutor::CUDACompiler)
  se_add_release_platform(cuda cuda MAY_SKIP)
  se_add_release_platform(fake-cuda cuda ENVIRONMENT ${FakeDriver})
  se_add_release_test(interop.cuda MAY_SKIP COMMAND release-1.0-cuda-interop)
  se_add_release_test(interop.fake-cuda ENVIRONMENT ${FakeDriver} COMMAND release-1.0-cuda-interop)
  se_add_release_test(binaries.cuda MAY_SKIP COMMAND release-1.0-binaries ${Data} cuda)
  se_add_release_test(compiler.cuda MAY_SKIP COMMAND release-1.0-cuda-compiler cuda)
  # The fake runs no compiled code. Here it only lets the linked platform start.
  se_add_release_test(compiler.dry-run MAY_SKIP ENVIRONMENT ${FakeDriver}
                      COMMAND release-1.0-cuda-compiler dry-run)
  if(SE_HAS_PTX_CPU)
    se_add_release_test(compiler.ptx-cpu MAY_SKIP COMMAND release-1.0-cuda-compiler ptx-cpu)
  endif()
endif()

se_add_release_test(se-bindgen COMMAND ${Release}/Tools/se-bindgen ${Tools})
se_add_release_test(se-conformance COMMAND ${Release}/Tools/se-conformance ${Tools} ${Plugins})
if(SE_BUILD_TOOLS)
  se_add_release_test(se-info COMMAND ${Release}/Tools/se-info ${Tools} ${Plugins})
  se_add_release_test(se-run.dry-run COMMAND ${Release}/Tools/se-run ${Tools} dry-run)
endif()

if(SE_INSTALL AND NOT SE_SANITIZE)
  set(Prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  se_add_release_test(install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${Prefix})
  se_add_release_test(package COMMAND ${Release}/Tools/package ${Prefix}/${CMAKE_INSTALL_BINDIR}
                      -G${CMAKE_GENERATOR} -DCUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/..)
  se_add_release_test(uninstall COMMAND ${CMAKE_COMMAND} -E rm -rf ${Prefix})
  set_tests_properties(release-1.0.install PROPERTIES FIXTURES_SETUP ReleasePrefix)
  set_tests_properties(release-1.0.package PROPERTIES FIXTURES_REQUIRED ReleasePrefix)
  set_tests_properties(release-1.0.uninstall PROPERTIES FIXTURES_CLEANUP ReleasePrefix)
endif()

set(Version 1.1)
set(Release ${CMAKE_CURRENT_SOURCE_DIR}/${Version})
se_add_release_test(frozen COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-frozen ${Release})

function(se_add_release_c_program Name)
  se_add_program(release-${Version}-c-${Name} ${ARGN} LINK ${CMAKE_DL_LIBS})
  set_target_properties(release-${Version}-c-${Name} PROPERTIES
                        C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # They have no driver's header, so they call it with plain integers for enums.
  target_compile_options(release-${Version}-c-${Name} PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-pedantic> $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
endfunction()

file(GLOB Sources ${Release}/C/Client/*.c)
se_add_release_c_program(client ${Sources})
se_add_release_c_program(backends ${Release}/C/Backends.c)
se_add_release_c_program(checker ${Release}/C/Checker.c)
se_add_release_c_program(compiler ${Release}/C/Compiler.c)
se_add_program(release-1.1-additions AS_USER ${Release}/Additions.cpp)

se_add_release_test(c-backends COMMAND release-1.1-c-backends ${Plugins})
se_add_release_test(c-client.host COMMAND release-1.1-c-client ${Data} host)
if(SE_HAS_OPENCL)
  se_add_release_test(c-client.opencl MAY_SKIP COMMAND release-1.1-c-client ${Data} opencl)
endif()

# Python must leave no compiled file in the frozen folder.
set(PythonSettings PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1
    SE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TRITON_CACHE_DIR=${PROJECT_BINARY_DIR}/triton-cache)

# Runs the programs that need PTX.
function(se_add_release_ptx_platform Platform)
  foreach(Program c-client c-checker additions)
    se_add_release_test(${Program}.${Platform} ${ARGN}
                        COMMAND release-1.1-${Program} ${Data} ${Platform})
  endforeach()
  se_add_release_test(c-compiler.${Platform} MAY_SKIP COMMAND release-1.1-c-compiler ${Platform})
  if(NOT SE_HAS_PYTHON)
    return()
  endif()
  foreach(Program arrays cuda_compiler devices launches order replays tensor_maps traces triton_driver)
    set(Skip ${ARGN})
    if(Program MATCHES "compiler|triton")
      set(Skip MAY_SKIP)
    endif()
    se_add_release_test(python.${Program}.${Platform} ${Skip} ENVIRONMENT ${PythonSettings}
                        COMMAND ${SE_PYTHON} ${Release}/Python/${Program}.py ${Platform})
  endforeach()
endfunction()

if(SE_HAS_PTX_CPU)
  se_add_release_ptx_platform(ptx-cpu)
endif()
if(SE_HAS_CUDA)
  se_add_release_ptx_platform(cuda MAY_SKIP)
endif()
