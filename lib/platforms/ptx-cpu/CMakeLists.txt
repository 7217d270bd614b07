# This is only ever a plugin, which is how it keeps its LLVM to itself.
se_add_platform(PTXCPU ptx-cpu)
se_add_folders(StreamExecutorPTXCPU IR Frontend Analysis CodeGen Instructions Checker Runtime)
llvm_map_components_to_libnames(Libraries orcjit passes nativecodegen)
target_link_libraries(StreamExecutorPTXCPU PUBLIC ${Libraries})
target_include_directories(StreamExecutorPTXCPUPlugin PRIVATE ${PROJECT_SOURCE_DIR}/lib)
# The disk cache tells one build's code from another's by this.
target_link_options(StreamExecutorPTXCPUPlugin PRIVATE LINKER:--build-id)

# The arithmetic of matrices needs nothing of the rest, so tests can link it.
add_library(StreamExecutorPTXCPUMatrices STATIC)
se_add_folders(StreamExecutorPTXCPUMatrices Matrices)
target_link_libraries(StreamExecutorPTXCPUMatrices PUBLIC StreamExecutorSupport)
target_link_libraries(StreamExecutorPTXCPU PUBLIC StreamExecutorPTXCPUMatrices)

# Its tuned routines are optimized in every build, each for its own processors.
function(se_tune_tiles Name)
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    set(ARGN "")
  endif()
  set_source_files_properties(Matrices/Tiles${Name}.cpp PROPERTIES UNITY_GROUP ""
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;-ffp-contract=fast;${ARGN}")
endfunction()
se_tune_tiles(Portable)
se_tune_tiles(AVX2 -mavx2 -mfma -mf16c)
se_tune_tiles(AVX512 -mfma -mavx512bw -mavx512dq -mavx512vl)
