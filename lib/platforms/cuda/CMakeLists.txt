se_add_platform(CUDA cuda)
target_include_directories(StreamExecutorCUDA SYSTEM
                           PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
se_export(StreamExecutorCUDA CUDA)
