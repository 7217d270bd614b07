set(Data ${PROJECT_BINARY_DIR}/data/hazards)
file(GLOB Kernels CONFIGURE_DEPENDS kernels/*.cu)
file(GLOB Headers CONFIGURE_DEPENDS kernels/*.h)
configure_file(compare.py ${Data}/compare.py COPYONLY)

set(Compiled "")
foreach(Source IN LISTS Kernels)
  get_filename_component(Name ${Source} NAME_WE)
  # The tests look up the lines that findings should name.
  configure_file(${Source} ${Data}/${Name}.cu COPYONLY)
  list(APPEND Compiled ${Data}/${Name}.ptx)
  add_custom_command(OUTPUT ${Data}/${Name}.ptx VERBATIM DEPENDS ${Source} ${Headers}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -arch=compute_90a -lineinfo -std=c++17
            ${Source} -o ${Data}/${Name}.ptx)
endforeach()

file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
se_add_program(se-hazards ${Sources} ${Compiled} AS_USER LINK GTest::gtest)

set(Platforms dry-run host cuda)
if(SE_HAS_PTX_CPU)
  list(APPEND Platforms ptx-cpu)
endif()
foreach(Platform IN LISTS Platforms)
  set(Filter *)
  if(SE_SANITIZE MATCHES thread AND NOT Platform STREQUAL dry-run)
    # The planted races are real ones, which ThreadSanitizer would report.
    set(Filter Twin.*)
  endif()
  se_add_test(hazards.${Platform}
    COMMAND se-hazards --gtest_brief=1 --gtest_filter=${Filter} ${Data} ${Platform})
endforeach()
