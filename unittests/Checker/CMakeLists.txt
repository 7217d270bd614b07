# The checker is on for a whole process, so its tests are a program of their own.
file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
se_add_program(se-checker-tests ${Sources} LINK SETesting)
# GoogleTest's header is most of each file.
set_target_properties(se-checker-tests PROPERTIES UNITY_BUILD ON)
se_add_test(checker COMMAND se-checker-tests --gtest_brief=1)
# The fake driver runs the planted races, which ThreadSanitizer would report.
if(SE_HAS_CUDA AND NOT SE_SANITIZE MATCHES thread)
  se_add_test(checker.fake-cuda COMMAND se-checker-tests --gtest_filter=OnCUDA.*
              ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-cuda)
endif()
if(SE_HAS_PTX_CPU AND NOT SE_SANITIZE)
  # With steps alone the checker takes no short cuts, and with strips it takes all.
  set(Command COMMAND se-checker-tests --gtest_filter=InKernels.*:OnAllCores.*)
  se_add_test(checker.ptx-cpu-steps ${Command} ENVIRONMENT SE_PTX_CPU_TIER=steps)
  se_add_test(checker.ptx-cpu-strips ${Command}-*BruteForce:*InOrder ENVIRONMENT SE_PTX_CPU_TIER=strips)
endif()
