se_add_platform(OpenCL opencl)
target_include_directories(StreamExecutorOpenCL SYSTEM
                           PRIVATE ${SE_OPENCL_INCLUDE_DIR})
se_export(StreamExecutorOpenCL OpenCL)
