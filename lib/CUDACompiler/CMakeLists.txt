file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_library(StreamExecutorCUDACompiler STATIC ${Sources})
target_include_directories(StreamExecutorCUDACompiler PRIVATE ..)
target_include_directories(StreamExecutorCUDACompiler SYSTEM
                           PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(StreamExecutorCUDACompiler PRIVATE
  SE_CUDA_MAJOR="${CUDAToolkit_VERSION_MAJOR}"
  SE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(StreamExecutorCUDACompiler PUBLIC StreamExecutorArchive)
se_export(StreamExecutorCUDACompiler CUDACompiler)
