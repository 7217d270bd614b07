add_library(SEFuzzTargets OBJECT Targets.cpp ${PROJECT_SOURCE_DIR}/tools/se-run/Argument.cpp)
target_include_directories(SEFuzzTargets PRIVATE ${PROJECT_SOURCE_DIR}/tools/se-run)
target_link_libraries(SEFuzzTargets PUBLIC StreamExecutorPTXCPU StreamExecutorSupport)
if(SE_HAS_CUDA)
  target_compile_definitions(SEFuzzTargets PRIVATE SE_HAS_CUDA)
  
endif()

if(SE_SANITIZE MATCHES fuzzer)
  add_executable(se-fuzz)
  target_link_libraries(se-fuzz PRIVATE SEFuzzTargets StreamExecutorRuntime SESanitizerOptions -fsanitize=fuzzer)
  # ptx-cpu is never linked in as a platform.
  set_target_properties(se-fuzz PROPERTIES STREAMEXECUTOR_PLUGIN ON)
endif()
