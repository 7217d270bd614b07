# The binaries that BinaryTest.cpp loads.
add_custom_target(SETestBinaries)
function(se_add_test_binary Name)
  set(Output ${PROJECT_BINARY_DIR}/data/${Name})
  add_custom_command(OUTPUT ${Output} DEPENDS Binary.cu
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/data
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${ARGN} -o ${Output}
            ${CMAKE_CURRENT_SOURCE_DIR}/Binary.cu)
  target_sources(SETestBinaries PRIVATE ${Output})
endfunction()
se_add_test_binary(turing.cubin -cubin -arch=sm_75)
se_add_test_binary(portable.fatbin -fatbin -arch=sm_75)
se_add_test_binary(text.fatbin -fatbin -no-compress -arch=compute_75)
