# Finds what the project builds on, and says what it must leave out.

find_package(Threads REQUIRED)

# A parent project's LLVM wins. Otherwise take the one that llvm-config names.
if(NOT TARGET LLVMSupport)
  find_program(SE_LLVM_CONFIG llvm-config)
  if(SE_LLVM_CONFIG)
    execute_process(COMMAND ${SE_LLVM_CONFIG} --cmakedir
                    OUTPUT_VARIABLE Hint OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  find_package(LLVM REQUIRED CONFIG HINTS ${Hint})
endif()
if(LLVM_PACKAGE_VERSION VERSION_LESS 14)
  message(FATAL_ERROR "StreamExecutor needs LLVM 14 or later, and found "
                      "'${LLVM_PACKAGE_VERSION}'. Set LLVM_DIR.")
endif()
message(STATUS "StreamExecutor: using LLVM ${LLVM_PACKAGE_VERSION}")
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

# Says why a part is left out, and sets Flag to whether it is built.
function(se_decide Flag Part Enabled Found Missing)
  set(${Flag} OFF PARENT_SCOPE)
  if(NOT Enabled)
    message(STATUS "StreamExecutor: leaving out ${Part}, as asked")
  elseif(NOT Found)
    message(STATUS "StreamExecutor: leaving out ${Part}: ${Missing}")
  else()
    set(${Flag} ON PARENT_SCOPE)
  endif()
endfunction()

if(SE_ENABLE_CUDA)
  find_package(CUDAToolkit 12.6 QUIET)
endif()
se_decide(SE_HAS_CUDA "the cuda platform" "${SE_ENABLE_CUDA}"
          "${CUDAToolkit_FOUND}" "no CUDA toolkit of 12.6 or later was found")

find_path(SE_OPENCL_INCLUDE_DIR CL/cl.h)
se_decide(SE_HAS_OPENCL "the opencl platform" "${SE_ENABLE_OPENCL}"
          "${SE_OPENCL_INCLUDE_DIR}" "CL/cl.h was not found")

set(HasJIT OFF)
if(TARGET LLVMOrcJIT)
  set(HasJIT ON)
endif()
se_decide(SE_HAS_PTX_CPU "the ptx-cpu platform" "${SE_ENABLE_PTX_CPU}" ${HasJIT}
          "this LLVM has no ORC libraries")

find_path(SE_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
