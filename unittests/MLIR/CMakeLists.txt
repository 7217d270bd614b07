file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
se_add_program(se-mlir-tests ${Sources} LINK StreamExecutorMLIR GTest::gtest_main)
# GoogleTest's header is most of each file.
set_target_properties(se-mlir-tests PROPERTIES UNITY_BUILD ON)

set(Command COMMAND se-mlir-tests --gtest_brief=1)
if(SE_HAS_PTX_CPU)
  se_add_test(mlir.ptx-cpu ${Command} ENVIRONMENT SE_PLATFORM=ptx-cpu SE_PTX_CPU_CHECKED=1)
endif()
if(SE_HAS_CUDA)
  se_add_test(mlir.gpu ${Command} --gtest_filter=MLIR.* ENVIRONMENT SE_PLATFORM=cuda)
  se_add_test(mlir.fake ${Command}
              ENVIRONMENT SE_PLATFORM=cuda LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-cuda)
endif()

# A sanitized library exports more, and MLIR's runner cannot load it.
if(SE_SANITIZE)
  return()
endif()
set(Library $<TARGET_FILE:StreamExecutorMLIR>)
add_test(NAME mlir.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports ${Library}
                                   ${PROJECT_SOURCE_DIR}/integrations/mlir/Wrappers.h)

function(se_add_mlir_program Name Format)
  se_add_test(mlir.${Name}-${Format} ENVIRONMENT SE_PLATFORM=ptx-cpu
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-program ${Library}
            ${CMAKE_CURRENT_SOURCE_DIR}/programs/${Name}.mlir ${Format})
  set_tests_properties(mlir.${Name}-${Format} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
if(SE_HAS_PTX_CPU)
  foreach(Name launch-loop tokens clusters tensor-map)
    se_add_mlir_program(${Name} isa)
  endforeach()
  se_add_mlir_program(launch-loop fatbin)
endif()
