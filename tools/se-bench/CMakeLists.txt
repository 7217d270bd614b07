file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
se_add_program(se-bench ${Sources} LINK benchmark::benchmark)
target_include_directories(se-bench PRIVATE . ${PROJECT_SOURCE_DIR}/examples)
set_target_properties(se-bench PROPERTIES UNITY_BUILD_MODE GROUP)

function(se_add_benchmarks Directory)
  file(GLOB Sources CONFIGURE_DEPENDS ${Directory}/*.cpp)
  target_sources(se-bench PRIVATE ${Sources})
  set_source_files_properties(${Sources} PROPERTIES UNITY_GROUP ${Directory})
endfunction()

if(SE_HAS_OPENCL)
  se_add_benchmarks(opencl)
endif()

if(SE_HAS_CUDA)
  se_add_benchmarks(cuda)
  target_include_directories(se-bench PRIVATE ${PROJECT_SOURCE_DIR}/integrations/mlir)
  add_dependencies(se-bench StreamExecutorMLIR)
  set(Source ${CMAKE_CURRENT_SOURCE_DIR}/cuda/Runtime.cu)
  add_custom_command(OUTPUT Runtime.o DEPENDS ${Source} DEPFILE Runtime.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -O3 -std=c++17 -arch=compute_75
            -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/examples -MD -MF Runtime.d
            ${Source} -o ${CMAKE_CURRENT_BINARY_DIR}/Runtime.o
    VERBATIM)
  target_sources(se-bench PRIVATE Runtime.o)
  target_link_libraries(se-bench PRIVATE StreamExecutor::CUDACompiler
                        DecodeKernels SolverKernels CUDA::cudart_static)
  streamexecutor_embed(se-bench SOURCE cuda/Kernels.cu HEADER MixerKernels.h
                       NAMESPACE streamexecutor::bench::mixer)
endif()

if(SE_HAS_CUDA AND TARGET CUDA::cublas)
  se_add_benchmarks(cublas)
  target_link_libraries(se-bench PRIVATE TrainingKernels)
endif()

if(SE_HAS_CUDA AND SE_HAS_OPENCL AND SE_HAS_PTX_CPU)
  se_add_benchmarks(ptx-cpu)
  configure_file(ptx-cpu/Kernels.cu Kernels.cl COPYONLY)
  foreach(Name stream stencil reduction product divergent histogram)
    list(APPEND Signatures "${Name}(const float *, void *, int)")
  endforeach()
  streamexecutor_embed(se-bench SOURCE ptx-cpu/Kernels.cu HEADER KernelsPTX.h
    NAMESPACE streamexecutor::bench::ptx KERNELS ${Signatures})
  streamexecutor_embed(se-bench SOURCE ${CMAKE_CURRENT_BINARY_DIR}/Kernels.cl
    HEADER KernelsOpenCL.h NAMESPACE streamexecutor::bench::cl
    KERNELS ${Signatures})

  set(Data ${PROJECT_BINARY_DIR}/data/bench)
  file(GLOB Stored CONFIGURE_DEPENDS ptx-cpu/kernels/*.ptx)
  foreach(File IN LISTS Stored)
    get_filename_component(Name ${File} NAME)
    configure_file(${File} ${Data}/${Name} COPYONLY)
  endforeach()
  find_program(SE_CLANG clang++)
  if(SE_CLANG)
    set(Source ${CMAKE_CURRENT_SOURCE_DIR}/ptx-cpu/kernels/Tiled.cu)
    add_custom_command(OUTPUT ${Data}/clang-f32.ptx DEPENDS ${Source} VERBATIM
      COMMAND ${SE_CLANG} -S -O3 --cuda-device-only --cuda-gpu-arch=sm_60 -nocudainc
              -nocudalib --cuda-path=none ${Source} -o ${Data}/clang-f32.ptx)
    target_sources(se-bench PRIVATE ${Data}/clang-f32.ptx)
  endif()
endif()
