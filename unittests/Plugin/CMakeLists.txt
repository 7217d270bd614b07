set(Example ${PROJECT_SOURCE_DIR}/examples/plugin)

# These are built against the header as it was released, which never changes.
function(se_add_test_plugin Name Source)
  add_library(${Name}-plugin MODULE ${Source} ${Example}/Queue.c)
  target_include_directories(${Name}-plugin PRIVATE abi-1.0 ${Example})
  target_compile_definitions(${Name}-plugin PRIVATE ODD_NAME="${Name}" ODD_CHANGE=${ARGN})
  target_link_libraries(${Name}-plugin PRIVATE Threads::Threads)
  set_target_properties(${Name}-plugin PROPERTIES PREFIX "" UNITY_BUILD OFF
    OUTPUT_NAME streamexecutor-${Name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)
endfunction()

se_add_test_plugin(serial ${Example}/Serial.c)
se_add_test_plugin(short OddPlugin.c)
se_add_test_plugin(future OddPlugin.c Table.VersionMajor=2)
se_add_test_plugin(partial OddPlugin.c Table.Launch=NULL)
se_add_test_plugin(impostor OddPlugin.c Table.Name="host")

se_add_test(conformance.abi-1.0 COMMAND se-conformance --gtest_brief=1
            --plugin=$<TARGET_FILE:serial-plugin>)
