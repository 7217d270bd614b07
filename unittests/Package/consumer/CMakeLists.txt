cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES C CXX)

if(WAY STREQUAL subdirectory)
  add_subdirectory(${SOURCE} se)
elseif(WAY STREQUAL fetch)
  include(FetchContent)
  FetchContent_Declare(se GIT_REPOSITORY file://${SOURCE} GIT_TAG HEAD)
  FetchContent_MakeAvailable(se)
else()
  find_package(LLVM REQUIRED CONFIG)
  find_package(StreamExecutor REQUIRED)
endif()

add_executable(consumer Consumer.cpp)
target_link_libraries(consumer PRIVATE StreamExecutor::StreamExecutor)
# This offers the program's LLVM to every library that it loads.
set_target_properties(consumer PROPERTIES ENABLE_EXPORTS ON)
streamexecutor_embed(consumer SOURCE kernel.cl)

streamexecutor_add_plugin(plugin NAME Twin SOURCES Plugin.cpp)
