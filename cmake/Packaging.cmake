# Installs the package. It names its default LLVM by path, and finds its own
# files from where it lies, so that it can be moved.

include(CMakePackageConfigHelpers)

if(TARGET LLVM)
  get_target_property(SE_SHARED_LLVM_LIBRARY LLVM LOCATION)
endif()

list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE Flags)
list(JOIN Flags " " SE_LLVM_INCLUDE_FLAGS)
list(JOIN SE_LLVM_ARCHIVES " " SE_LLVM_LIBRARY_FLAGS)
list(JOIN SE_LLVM_SYSTEM_LIBRARIES " " SE_SYSTEM_LIBRARY_FLAGS)
# These match the link options of StreamExecutor::LLVM.
set(SE_HIDE_LLVM_FLAGS
    "-Wl,--exclude-libs=libLLVMSupport.a:libLLVMDemangle.a -Wl,-Bsymbolic-functions")
set(SE_CXX_FLAGS -std=c++17)
file(RELATIVE_PATH SE_BIN_TO_PREFIX /${CMAKE_INSTALL_BINDIR} /)
file(RELATIVE_PATH SE_PC_TO_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)

get_property(SE_LINKED_PLATFORMS GLOBAL PROPERTY SE_LINKED_PLATFORMS)
set(ConfigDir ${CMAKE_INSTALL_LIBDIR}/cmake/StreamExecutor)
set(Made ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/StreamExecutorConfig.cmake.in
  ${Made}/StreamExecutorConfig.cmake INSTALL_DESTINATION ${ConfigDir}
  PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(${Made}/StreamExecutorConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/streamexecutor.pc.in ${Made}/streamexecutor.pc @ONLY)
configure_file(cmake/streamexecutor-c.pc.in ${Made}/streamexecutor-c.pc @ONLY)
configure_file(tools/streamexecutor-config/streamexecutor-config.in
               ${Made}/streamexecutor-config @ONLY)

get_property(Archives GLOBAL PROPERTY SE_SEALED_ARCHIVES)
get_property(Programs GLOBAL PROPERTY SE_PROGRAM_TARGETS)
get_property(Plugins GLOBAL PROPERTY SE_PLUGIN_TARGETS)
install(TARGETS StreamExecutorHeaders StreamExecutorC ${Programs} EXPORT StreamExecutorTargets)
install(FILES ${SE_LIBRARY_DIR}/libStreamExecutor.a ${Archives} TYPE LIB)
# In 1.0 the CUDA compiler was an archive, which a link line may name.
if(SE_HAS_CUDA)
  install(FILES ${SE_LIBRARY_DIR}/libStreamExecutor.a TYPE LIB
          RENAME libStreamExecutorCUDACompiler.a)
endif()
# Flags that were written for 1.0 put only the plugins' directory on the run path.
file(CREATE_LINK ../libstreamexecutor.so.1 ${Made}/libstreamexecutor.so.1 SYMBOLIC)
install(FILES ${Made}/libstreamexecutor.so.1 DESTINATION ${SE_PLUGIN_SUBDIR})
if(Plugins)
  install(TARGETS ${Plugins} DESTINATION ${SE_PLUGIN_SUBDIR})
endif()
install(EXPORT StreamExecutorTargets NAMESPACE StreamExecutor:: DESTINATION ${ConfigDir})
install(FILES ${Made}/StreamExecutorConfig.cmake
              ${Made}/StreamExecutorConfigVersion.cmake
              cmake/StreamExecutorFunctions.cmake cmake/StreamExecutorLLVM.cmake
              cmake/StreamExecutorLinking.cmake cmake/Plugin.map cmake/Static.list
        DESTINATION ${ConfigDir})
install(FILES ${Made}/streamexecutor.pc ${Made}/streamexecutor-c.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(PROGRAMS ${Made}/streamexecutor-config TYPE BIN)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE.TXT TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The StreamExecutor project")
include(CPack)
