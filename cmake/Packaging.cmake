# Installs the package. It names the LLVM that it was built with by path, and
# finds its own files from where it lies, so that it can be moved.

include(CMakePackageConfigHelpers)

# Reduces LLVMSupport's link interface to paths and flags, so that a user needs
# none of the packages that LLVM's own configuration looks for.
set(SE_LLVM_LIBRARIES "")
set(SE_SYSTEM_LIBRARIES "")
get_target_property(Needed LLVMSupport INTERFACE_LINK_LIBRARIES)
foreach(Library LLVMSupport ${Needed})
  if(Library MATCHES "z3|^Threads::")
    continue()
  elseif(TARGET ${Library})
    get_target_property(Library ${Library} LOCATION)
  elseif(NOT Library MATCHES "^[-/]")
    set(Library -l${Library})
  endif()
  if(Library MATCHES "libLLVM")
    list(APPEND SE_LLVM_LIBRARIES ${Library})
  else()
    list(APPEND SE_SYSTEM_LIBRARIES ${Library})
  endif()
endforeach()
if(TARGET LLVM)
  get_target_property(SE_SHARED_LLVM_LIBRARY LLVM LOCATION)
endif()

list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE Flags)
list(JOIN Flags " " SE_LLVM_INCLUDE_FLAGS)
list(JOIN SE_LLVM_LIBRARIES " " SE_LLVM_LIBRARY_FLAGS)
list(JOIN SE_SYSTEM_LIBRARIES " " SE_SYSTEM_LIBRARY_FLAGS)
string(APPEND SE_SYSTEM_LIBRARY_FLAGS " -pthread")
set(SE_CXX_FLAGS -std=c++17)
file(RELATIVE_PATH SE_BIN_TO_PREFIX /${CMAKE_INSTALL_BINDIR} /)
file(RELATIVE_PATH SE_PC_TO_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)

set(ConfigDir ${CMAKE_INSTALL_LIBDIR}/cmake/StreamExecutor)
set(Made ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/StreamExecutorConfig.cmake.in
  ${Made}/StreamExecutorConfig.cmake INSTALL_DESTINATION ${ConfigDir}
  PATH_VARS SE_PLUGIN_SUBDIR)
write_basic_package_version_file(${Made}/StreamExecutorConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/streamexecutor.pc.in ${Made}/streamexecutor.pc @ONLY)
configure_file(tools/streamexecutor-config/streamexecutor-config.in
               ${Made}/streamexecutor-config @ONLY)

get_property(Exported GLOBAL PROPERTY SE_EXPORTED_TARGETS)
get_property(Programs GLOBAL PROPERTY SE_PROGRAM_TARGETS)
get_property(Plugins GLOBAL PROPERTY SE_PLUGIN_TARGETS)
install(TARGETS ${Exported} ${Programs} EXPORT StreamExecutorTargets)
if(Plugins)
  install(TARGETS ${Plugins} DESTINATION ${SE_PLUGIN_SUBDIR})
endif()
install(EXPORT StreamExecutorTargets NAMESPACE StreamExecutor:: DESTINATION ${ConfigDir})
install(FILES ${Made}/StreamExecutorConfig.cmake
              ${Made}/StreamExecutorConfigVersion.cmake
              cmake/StreamExecutorFunctions.cmake
              cmake/StreamExecutorLinking.cmake cmake/Plugin.map
        DESTINATION ${ConfigDir})
install(FILES ${Made}/streamexecutor.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(PROGRAMS ${Made}/streamexecutor-config TYPE BIN)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE.TXT TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The StreamExecutor project")
include(CPack)
