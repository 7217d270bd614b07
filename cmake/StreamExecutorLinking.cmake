# Defines the targets that users link. The build tree is laid out as an
# installation is, so the same definitions serve both. In each function, further
# arguments go to add_library.

# Puts a directory on the run path of whatever links Target. Unlike CMake's own
# run path, this one stays when the user's program is installed.
function(streamexecutor_add_run_path Target Directory)
  set(IsWanted $<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_NO_RUN_PATH>>>)
  target_link_options(${Target} INTERFACE
                      "$<${IsWanted}:SHELL:-Xlinker -rpath -Xlinker \"${Directory}\">")
endfunction()

function(streamexecutor_define_targets LibraryDir)
  foreach(Name C Archive StreamExecutor)
    add_library(StreamExecutor::${Name} INTERFACE IMPORTED ${ARGN})
  endforeach()

  # This file is a linker script, which takes libstreamexecutor.so only if it is
  # needed. A static program and most plugins do without.
  target_link_libraries(StreamExecutor::C INTERFACE StreamExecutor::Headers
                        "${LibraryDir}/libStreamExecutor.a")
  streamexecutor_add_run_path(StreamExecutor::C "${LibraryDir}")

  target_compile_features(StreamExecutor::Archive INTERFACE cxx_std_17)
  target_link_libraries(StreamExecutor::Archive INTERFACE StreamExecutor::C
                        StreamExecutor::LLVM -pthread ${CMAKE_DL_LIBS})

  target_link_libraries(StreamExecutor::StreamExecutor INTERFACE StreamExecutor::Archive)
  streamexecutor_add_run_path(StreamExecutor::StreamExecutor "${LibraryDir}/streamexecutor")
endfunction()

# The compiler is a part of the runtime. The target says that it was built.
function(streamexecutor_define_cuda_compiler)
  add_library(StreamExecutor::CUDACompiler INTERFACE IMPORTED ${ARGN})
  target_link_libraries(StreamExecutor::CUDACompiler INTERFACE StreamExecutor::Archive)
endfunction()

# Defines StreamExecutor::<Name>, which links a platform in. An executable gets
# the runtime too, and offers it to all that it loads.
function(streamexecutor_define_platform Name LibraryDir SystemLibraries)
  set(Target StreamExecutor::${Name})
  string(TOLOWER ${Name} Id)
  add_library(${Target} INTERFACE IMPORTED ${ARGN})
  get_property(Languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(API StreamExecutor::C)
  if(CXX IN_LIST Languages)
    set(API StreamExecutor::Archive)
  endif()
  target_link_libraries(${Target} INTERFACE "${LibraryDir}/libStreamExecutor${Name}.a"
                        ${API} ${SystemLibraries})
  streamexecutor_add_run_path(${Target} "${LibraryDir}/streamexecutor")

  set(IsProgram $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  set(Runtime "${LibraryDir}/libStreamExecutorStatic.a")
  set_target_properties(${Target} PROPERTIES INTERFACE_LINK_DEPENDS "$<${IsProgram}:${Runtime}>")
  target_link_options(${Target} INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>>:LINKER:--undefined=SE_link_${Id}>
    # As an option, the runtime comes before libstreamexecutor.so in any order of targets.
    "$<${IsProgram}:LINKER:--undefined=se_platform_register>" "$<${IsProgram}:${Runtime}>"
    "$<${IsProgram}:SHELL:-Xlinker \"--dynamic-list=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Static.list\">"
    # A platform is registered for good, so its code must stay.
    "$<$<NOT:${IsProgram}>:LINKER:-z$<COMMA>nodelete>")
endfunction()
