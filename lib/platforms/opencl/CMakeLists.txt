se_add_platform(OpenCL opencl)
target_include_directories(StreamExecutorOpenCL SYSTEM
                           PRIVATE ${SE_OPENCL_INCLUDE_DIR})
se_offer_linked_platform(OpenCL opencl)
