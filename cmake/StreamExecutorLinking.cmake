# Defines the two targets that depend on where they are used:
#
#   StreamExecutor::LLVM            LLVM Support. It is linked statically or, with
#       STREAMEXECUTOR_SHARED_LLVM, as the shared libLLVM. A plugin always links
#       it statically.
#   StreamExecutor::StreamExecutor  the runtime, which looks for plugins on the
#       program's run path.
function(streamexecutor_define_targets StaticLLVM SharedLLVM PluginDir)
  set(LLVM ${StaticLLVM})
  if(STREAMEXECUTOR_SHARED_LLVM)
    set(IsPlugin $<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>)
    list(TRANSFORM LLVM REPLACE ".+" "$<${IsPlugin}:\\0>")
    list(APPEND LLVM $<$<NOT:${IsPlugin}>:${SharedLLVM}>)
  endif()
  add_library(StreamExecutor::LLVM INTERFACE IMPORTED GLOBAL)
  target_link_libraries(StreamExecutor::LLVM INTERFACE ${LLVM})

  add_library(StreamExecutor::StreamExecutor INTERFACE IMPORTED GLOBAL)
  target_link_libraries(StreamExecutor::StreamExecutor
                        INTERFACE StreamExecutor::Archive)
  target_link_options(StreamExecutor::StreamExecutor INTERFACE
                      "SHELL:-Xlinker -rpath -Xlinker \"${PluginDir}\"")
endfunction()
