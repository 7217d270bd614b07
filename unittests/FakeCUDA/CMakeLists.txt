file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_library(FakeCUDA SHARED ${Sources})
set_target_properties(FakeCUDA PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-cuda)
target_include_directories(FakeCUDA SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(FakeCUDA PRIVATE StreamExecutorSupport)
target_link_options(FakeCUDA PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
