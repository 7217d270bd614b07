cmake_minimum_required(VERSION 3.22)
project(Extensions LANGUAGES CXX)

find_package(StreamExecutor REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
link_libraries(StreamExecutor::StreamExecutor)

add_library(ErrorsCode OBJECT Errors.cpp)
add_library(errors MODULE $<TARGET_OBJECTS:ErrorsCode>)
add_library(errors-exported SHARED $<TARGET_OBJECTS:ErrorsCode>)
set_target_properties(errors-exported PROPERTIES STREAMEXECUTOR_EXPORT_LLVM ON)

add_library(ExtensionCode OBJECT Extension.cpp)
# The system never unloads a library that brought one of GCC's unique symbols.
target_compile_options(ExtensionCode PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_library(first MODULE $<TARGET_OBJECTS:ExtensionCode>)
add_library(second SHARED $<TARGET_OBJECTS:ExtensionCode>)

add_library(ProgramCode OBJECT Program.cpp)
add_executable(program-shared $<TARGET_OBJECTS:ProgramCode>)
add_custom_target(programs)
add_dependencies(programs first second program-shared)

if(TARGET StreamExecutor::CUDA)
  target_link_libraries(second PRIVATE StreamExecutor::CUDA)
  add_executable(program-static $<TARGET_OBJECTS:ProgramCode>)
  target_link_libraries(program-static PRIVATE StreamExecutor::CUDA)
  add_dependencies(programs program-static)

  add_executable(alone Alone.cpp)
  target_link_libraries(alone PRIVATE StreamExecutor::CUDA)
  if(TARGET StreamExecutor::OpenCL)
    target_link_libraries(alone PRIVATE StreamExecutor::OpenCL)
    target_compile_definitions(alone PRIVATE HAS_OPENCL)
  endif()
endif()
