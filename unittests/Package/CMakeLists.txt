file(GLOB Ways CONFIGURE_DEPENDS ways/*.sh)
foreach(File IN LISTS Ways)
  get_filename_component(Way ${File} NAME_WE)
  # These build the project again, so they run only with `ctest -C Packaging`.
  set(Only)
  if(Way MATCHES "^(subdirectory|wheel)$")
    set(Only CONFIGURATIONS Packaging)
  endif()
  add_test(NAME package.${Way} ${Only}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${Way} ${PROJECT_SOURCE_DIR}
                   ${PROJECT_BINARY_DIR} -DLLVM_DIR=${LLVM_DIR})
  set_tests_properties(package.${Way} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                       ENVIRONMENT SE_PYTHON=${SE_PYTHON})
endforeach()
