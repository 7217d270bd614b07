function(se_add_tool Name)
  file(GLOB Sources CONFIGURE_DEPENDS ${Name}/*.cpp)
  se_add_program(${Name} ${Sources})
  # An error names the line of the call, which should not show where it was built.
  target_compile_options(${Name} PRIVATE -fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=)
  set_property(GLOBAL APPEND PROPERTY SE_PROGRAM_TARGETS ${Name})
endfunction()

se_add_tool(se-bindgen)
add_executable(StreamExecutor::se-bindgen ALIAS se-bindgen)

if(SE_BUILD_TOOLS)
  se_add_tool(se-info)
  se_add_tool(se-run)
  find_package(benchmark QUIET)
  se_decide(SE_HAS_BENCH se-bench "${SE_BUILD_EXAMPLES}" "${benchmark_FOUND}"
            "Google Benchmark was not found")
  if(SE_HAS_BENCH)
    add_subdirectory(se-bench)
  endif()
endif()
