# This is only ever a plugin, which is how it keeps its LLVM to itself.
se_add_platform(PTXCPU ptx-cpu)
se_add_folders(StreamExecutorPTXCPU IR Frontend Analysis CodeGen Instructions Runtime)
llvm_map_components_to_libnames(Libraries orcjit passes nativecodegen)
target_link_libraries(StreamExecutorPTXCPU PUBLIC ${Libraries})
target_include_directories(StreamExecutorPTXCPUPlugin PRIVATE ${PROJECT_SOURCE_DIR}/lib)
# The disk cache tells one build's code from another's by this.
target_link_options(StreamExecutorPTXCPUPlugin PRIVATE LINKER:--build-id)
