# A user's project, which gives the package's functions each of their arguments.

cmake_minimum_required(VERSION 3.22)
project(Client LANGUAGES C CXX)

find_package(StreamExecutor 1.0 REQUIRED)
find_package(Threads REQUIRED)

streamexecutor_add_plugin(plugin NAME Eager SOURCES ../Plugins/Eager.c
                          LINK Threads::Threads)

add_executable(embedded Embedded.cpp)
target_link_libraries(embedded PRIVATE StreamExecutor::StreamExecutor)
target_include_directories(embedded PRIVATE ..)

streamexecutor_embed(embedded SOURCE ../Data/kernels.cl
                     KERNELS "unpack(char, Pair, double, uint64_t *)" INCLUDES Pair.h)
streamexecutor_embed(embedded SOURCE ../Data/kernels.ptx HEADER bound/ptx.h
                     NAMESPACE bound::ptx INCLUDES Pair.h
                     KERNELS "saxpy(float, float *, const float *)"
                             "swapLast(const int *, int *, shared int)"
                             "unpack(char, Pair, double, uint64_t *)")

if(TARGET StreamExecutor::CUDA)
  target_link_libraries(embedded PRIVATE StreamExecutor::CUDA StreamExecutor::CUDACompiler)
  target_compile_definitions(embedded PRIVATE HAS_CUDA)
  streamexecutor_embed(embedded SOURCE Scale.cu HEADER scale.h ARCHITECTURE 80
                       NVCC_FLAGS -DELEMENT=double -O2)
endif()
if(TARGET StreamExecutor::OpenCL)
  target_link_libraries(embedded PRIVATE StreamExecutor::OpenCL)
endif()
