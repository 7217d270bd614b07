set(Data ${PROJECT_BINARY_DIR}/data/oracle)
set(Kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
file(GLOB Stored CONFIGURE_DEPENDS answers/*.txt kernels/*.ptx)
file(MAKE_DIRECTORY ${Data})
foreach(File IN LISTS Stored)
  configure_file(${File} ${Data} COPYONLY)
endforeach()

foreach(Folder teams tensor)
  file(GLOB Stored CONFIGURE_DEPENDS kernels/${Folder}/*.ptx)
  file(MAKE_DIRECTORY ${Data}/${Folder})
  foreach(File IN LISTS Stored)
    configure_file(${File} ${Data}/${Folder} COPYONLY)
  endforeach()
endforeach()

set(Compiled "")
macro(se_compile_kernels Name Source)
  list(APPEND Compiled ${Data}/${Name}.ptx)
  add_custom_command(OUTPUT ${Data}/${Name}.ptx VERBATIM
    DEPENDS ${Kernels}/${Source} ${Kernels}/Common.h
    COMMAND ${ARGN} -std=c++17 ${Kernels}/${Source} -o ${Data}/${Name}.ptx)
endmacro()

if(SE_HAS_CUDA)
  set(NVCC ${CUDAToolkit_NVCC_EXECUTABLE} -ptx)
  se_compile_kernels(language Language.cu ${NVCC} -arch=compute_75 -lineinfo)
  se_compile_kernels(debug Language.cu ${NVCC} -arch=compute_75 -G)
  se_compile_kernels(threads Threads.cu ${NVCC} -arch=compute_80)
  se_compile_kernels(numbers Numbers.cu ${NVCC} -arch=compute_90a)
  se_compile_kernels(cub Cub.cu ${NVCC} -arch=compute_80)
endif()
find_program(SE_CLANG clang++)
if(SE_CLANG)
  set(Clang ${SE_CLANG} -S --cuda-device-only --cuda-gpu-arch=sm_60 -nocudainc
            -nocudalib --cuda-path=none)
  se_compile_kernels(clang Plain.cu ${Clang} -O2)
  se_compile_kernels(clang-debug Plain.cu ${Clang} -O0 -g)
endif()

file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
se_add_program(se-oracle ${Sources} ${Compiled} LINK SETesting)
set(Command COMMAND se-oracle --gtest_brief=1 ${Data})
se_add_test(oracle.ptx-cpu ${Command} ptx-cpu)
if(NOT SE_SANITIZE)
  # One run covers the checked mode and processors with no masks.
  se_add_test(oracle.ptx-cpu-checked ${Command} ptx-cpu
              ENVIRONMENT SE_PTX_CPU_CHECKED=1 SE_PTX_CPU_FEATURES=-avx512f)
  foreach(Tier steps strips whole)
    se_add_test(oracle.ptx-cpu-${Tier} ${Command} ptx-cpu
                ENVIRONMENT SE_PTX_CPU_TIER=${Tier} SE_PTX_CPU_FEATURES=-avx512f)
  endforeach()
endif()
