cmake_minimum_required(VERSION 3.22)
project(Saxpy LANGUAGES C)

find_package(StreamExecutor REQUIRED)

add_executable(saxpy Saxpy.c)
target_link_libraries(saxpy PRIVATE StreamExecutor::C)
