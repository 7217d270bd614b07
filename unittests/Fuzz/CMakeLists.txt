# Every build compiles the targets, so that they keep up with the parsers.
set(Run ${PROJECT_SOURCE_DIR}/tools/se-run)
set(MLIR ${PROJECT_SOURCE_DIR}/integrations/mlir)
add_library(SEFuzzTargets OBJECT Mutator.cpp Rewriting.cpp Targets.cpp)
target_include_directories(SEFuzzTargets PUBLIC ${Run} ${MLIR})
target_link_libraries(SEFuzzTargets PUBLIC StreamExecutorPTXCPU SETesting)
if(SE_HAS_CUDA)
  target_compile_definitions(SEFuzzTargets PRIVATE SE_HAS_CUDA)
endif()

if(SE_SANITIZE MATCHES fuzzer)
  add_executable(se-fuzz ${Run}/Argument.cpp ${MLIR}/Errors.cpp ${MLIR}/Fatbin.cpp)
  target_link_libraries(se-fuzz PRIVATE SEFuzzTargets StreamExecutorRuntime SESanitizerOptions
                        -fsanitize=fuzzer)
  # ptx-cpu is never linked in as a platform.
  set_target_properties(se-fuzz PROPERTIES STREAMEXECUTOR_PLUGIN ON)
endif()
