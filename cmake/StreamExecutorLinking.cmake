# Defines the two targets that decide which LLVM is linked:
#
#   StreamExecutor::StreamExecutor  for programs. It links LLVM Support
#       statically or, with STREAMEXECUTOR_SHARED_LLVM, the shared libLLVM.
#   StreamExecutor::PluginSDK       for plugins, which always link it statically.
function(streamexecutor_define_targets StaticLLVM SharedLLVM PluginDir)
  add_library(StreamExecutorSDK INTERFACE IMPORTED GLOBAL)
  target_link_libraries(StreamExecutorSDK INTERFACE StreamExecutor::Archive
                        ${StaticLLVM})
  add_library(StreamExecutor::PluginSDK ALIAS StreamExecutorSDK)

  set(LLVM ${StaticLLVM})
  if(STREAMEXECUTOR_SHARED_LLVM)
    set(LLVM ${SharedLLVM})
  endif()
  add_library(StreamExecutorRuntime INTERFACE IMPORTED GLOBAL)
  target_link_libraries(StreamExecutorRuntime INTERFACE StreamExecutor::Archive
                        ${LLVM})
  # The runtime looks for plugins on the program's run path.
  target_link_options(StreamExecutorRuntime INTERFACE
                      "SHELL:-Xlinker -rpath -Xlinker \"${PluginDir}\"")
  add_library(StreamExecutor::StreamExecutor ALIAS StreamExecutorRuntime)
endfunction()
