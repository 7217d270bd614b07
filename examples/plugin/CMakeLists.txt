cmake_minimum_required(VERSION 3.22)
project(SerialPlugin LANGUAGES C)

if(NOT TARGET StreamExecutor::Headers)
  find_package(StreamExecutor REQUIRED)
endif()
find_package(Threads REQUIRED)

streamexecutor_add_plugin(SerialPlugin NAME serial SOURCES Serial.c Queue.c
                          LINK Threads::Threads)
