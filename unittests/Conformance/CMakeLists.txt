file(GLOB Sources CONFIGURE_DEPENDS *Test.cpp)
se_add_program(se-conformance Main.cpp ${Sources} LINK SETesting)
se_precompile(se-conformance gtest/gtest.h)
set_property(GLOBAL APPEND PROPERTY SE_PROGRAM_TARGETS se-conformance)

function(se_add_conformance Name Platform)
  se_add_test(conformance.${Name} ${ARGN}
              COMMAND se-conformance --platform=${Platform} --gtest_brief=1)
endfunction()

se_add_conformance(host host ENVIRONMENT SE_HOST_DEVICES=2)
se_add_conformance(dry-run dry-run)
if(SE_HAS_OPENCL)
  se_add_conformance(opencl opencl)
endif()
if(SE_HAS_PTX_CPU)
  se_add_conformance(ptx-cpu ptx-cpu)
  if(NOT SE_SANITIZE)
    se_add_conformance(ptx-cpu-checked ptx-cpu ENVIRONMENT SE_PTX_CPU_CHECKED=1)
  endif()
endif()
if(SE_HAS_CUDA)
  se_add_conformance(cuda cuda)
  # The fake compiles nothing, so it is spared the suites that bring their own
  # kernels, whose names end in "Code".
  set(Fake LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-cuda GTEST_FILTER=-*Code.*)
  se_add_conformance(fake-cuda cuda ENVIRONMENT ${Fake})
  se_add_conformance(fake-cuda-12.0 cuda ENVIRONMENT ${Fake} FAKE_CUDA_VERSION=12000)
endif()
