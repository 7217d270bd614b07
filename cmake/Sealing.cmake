# The archives of a static program. Each has a private copy of LLVM Support.

streamexecutor_flatten_llvm(SE_LLVM_ARCHIVES SE_LLVM_SYSTEM_LIBRARIES)

# What the sealed code needs. A program in C gets none of it by default.
set(SE_SEALED_SYSTEM_LIBRARIES ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER SE_SEALED_SYSTEM_LIBRARIES INCLUDE REGEX "\\+\\+|^m$")
list(TRANSFORM SE_SEALED_SYSTEM_LIBRARIES PREPEND -l)
list(APPEND SE_SEALED_SYSTEM_LIBRARIES ${SE_LLVM_SYSTEM_LIBRARIES} -pthread ${CMAKE_DL_LIBS})

# se_add_sealed_archive(<name> EXPORTS <regex> INPUTS <file>... [MEMBERS <object>...]
#                       DEPENDS <target>...)
#
# Adds the target <name>Sealed, which makes lib<name>.a as Seal.cmake says.
function(se_add_sealed_archive Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" EXPORTS "INPUTS;MEMBERS;DEPENDS")
  set(Output ${SE_LIBRARY_DIR}/lib${Name}.a)
  set(Script ${PROJECT_SOURCE_DIR}/cmake/Seal.cmake)
  set(Libraries $<TARGET_FILE:StreamExecutorSupport> ${SE_LLVM_ARCHIVES})
  separate_arguments(Linker NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  list(PREPEND Linker ${CMAKE_CXX_COMPILER})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND Linker -flinker-output=nolto-rel)
  endif()
  add_custom_command(OUTPUT ${Output} VERBATIM COMMENT "Sealing lib${Name}.a"
    DEPENDS ${Script} ${Arg_DEPENDS} ${Arg_INPUTS} ${Arg_MEMBERS} ${Libraries}
    COMMAND ${CMAKE_COMMAND} "-DOutput=${Output}" "-DExports=${Arg_EXPORTS}"
            "-DInputs=${Arg_INPUTS}" "-DMembers=${Arg_MEMBERS}" "-DLibraries=${Libraries}"
            "-DLinker=${Linker}" "-DNm=${CMAKE_NM}" "-DObjcopy=${CMAKE_OBJCOPY}"
            "-DAr=${CMAKE_AR}" -P ${Script})
  set(All "")
  if(SE_INSTALL)
    set(All ALL)
  endif()
  add_custom_target(${Name}Sealed ${All} DEPENDS ${Output})
  set_property(GLOBAL APPEND PROPERTY SE_SEALED_ARCHIVES ${Output})
endfunction()
