cmake_minimum_required(VERSION 3.22)
project(Reverse LANGUAGES CXX)

find_package(StreamExecutor REQUIRED)

add_executable(reverse Reverse.cpp)
target_link_libraries(reverse PRIVATE StreamExecutor::StreamExecutor)
