function(se_add_example Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" "" LINK)
  file(GLOB Sources CONFIGURE_DEPENDS ${Name}/*.cpp ${Name}/*.c)
  se_add_program(example-${Name} ${Sources} LINK ${Arg_LINK})
endfunction()

# Runs an example once on each of these platforms that is built.
function(se_test_example Name Platforms)
  foreach(Platform IN LISTS Platforms)
    string(MAKE_C_IDENTIFIER SE_HAS_${Platform} Flag)
    string(TOUPPER ${Flag} Flag)
    if(SE_BUILD_TESTS AND (Platform STREQUAL host OR ${Flag}))
      add_test(NAME example.${Name}.${Platform}
               COMMAND example-${Name} ${ARGN} ${Platform})
      set_tests_properties(example.${Name}.${Platform} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endfunction()

add_subdirectory(plugin)

se_add_example(reverse)
se_test_example(reverse "host;opencl;cuda;ptx-cpu")

se_add_example(c)
se_test_example(c "cuda;ptx-cpu")

se_add_example(triton)
file(COPY triton/softmax.ptx triton/softmax.json DESTINATION ${PROJECT_BINARY_DIR}/data)
se_test_example(triton "cuda;ptx-cpu" ${PROJECT_BINARY_DIR}/data)

if(TARGET LLVMNVPTXCodeGen)
  se_add_example(jit LINK LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo)
  se_test_example(jit "cuda;ptx-cpu" "2 * x - y / -(x + 0.1)")
endif()

if(NOT SE_HAS_CUDA)
  return()
endif()

# An example whose kernels se-bench runs too. They are in the library <Title>Kernels.
function(se_add_workload Name Title)
  add_library(${Title}Kernels INTERFACE)
  target_link_libraries(${Title}Kernels INTERFACE ${ARGN})
  streamexecutor_embed(${Title}Kernels SOURCE ${Name}/Kernels.cu
                       HEADER ${Title}Kernels.h NAMESPACE ${Name})
  se_add_example(${Name} LINK ${Title}Kernels)
endfunction()

se_add_workload(solver Solver)
se_test_example(solver "cuda;ptx-cpu")

se_add_workload(decode Decode)
se_test_example(decode cuda 64)
se_test_example(decode ptx-cpu 4)

if(TARGET CUDA::cublas)
  se_add_workload(training Training CUDA::cublas)
  se_test_example(training cuda)
endif()

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  se_add_example(lto LINK StreamExecutor::CUDACompiler CUDA::cudart)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 Directory)
  target_compile_definitions(example-lto PRIVATE CUDA_INCLUDE_DIR="${Directory}")
  se_test_example(lto cuda)
endif()

find_library(SE_NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
if(SE_NCCL_LIBRARY)
  se_add_example(nccl LINK CUDA::cudart ${SE_NCCL_LIBRARY})
  streamexecutor_embed(example-nccl SOURCE nccl/Kernels.cu HEADER NcclKernels.h NAMESPACE heat)
  se_test_example(nccl cuda)
endif()
if(SE_NCCL_LIBRARY AND TARGET CUDA::cublas)
  se_add_example(libraries LINK CUDA::cudart CUDA::cublas ${SE_NCCL_LIBRARY})
  streamexecutor_embed(example-libraries SOURCE libraries/Kernels.cu
                       HEADER LibrariesKernels.h NAMESPACE example)
  se_test_example(libraries cuda)
endif()
