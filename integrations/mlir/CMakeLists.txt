# libstreamexecutor-mlir.so, which stands in for MLIR's CUDA runtime wrappers. It
# uses the C API alone. It has a handler to run at exit, so it is never unloaded.
file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
set(Map ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(StreamExecutorMLIR SHARED ${Sources})
set_target_properties(StreamExecutorMLIR PROPERTIES OUTPUT_NAME streamexecutor-mlir
  CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${Map}
  LIBRARY_OUTPUT_DIRECTORY $<1:${SE_LIBRARY_DIR}>
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
target_include_directories(StreamExecutorMLIR INTERFACE .)
target_link_libraries(StreamExecutorMLIR PRIVATE StreamExecutorC StreamExecutor::Headers
                      -pthread ${CMAKE_DL_LIBS})
target_link_options(StreamExecutorMLIR PRIVATE "LINKER:--version-script=${Map}" LINKER:-z,nodelete)
add_dependencies(StreamExecutorMLIR StreamExecutorPlugins)
if(SE_INSTALL)
  install(TARGETS StreamExecutorMLIR)
endif()
