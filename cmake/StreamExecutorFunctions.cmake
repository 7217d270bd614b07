# Functions for projects that use StreamExecutor.

# streamexecutor_add_plugin(<target> NAME <platform> SOURCES <file>...
#                           [LINK <library>...])
#
# Builds streamexecutor-<platform>.so. A source in C++ names its PlatformDriver
# with SE_DEFINE_PLUGIN; one in C defines SE_getPlugin itself. The plugin exports
# that one symbol, and keeps its copy of LLVM to itself.
function(streamexecutor_add_plugin Target)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" NAME "SOURCES;LINK")
  if(NOT Arg_NAME OR NOT Arg_SOURCES OR Arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "streamexecutor_add_plugin needs NAME and SOURCES")
  endif()
  string(TOLOWER ${Arg_NAME} Name)
  set(Map ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Plugin.map)
  add_library(${Target} MODULE ${Arg_SOURCES})
  set_target_properties(${Target} PROPERTIES PREFIX ""
                        OUTPUT_NAME streamexecutor-${Name} LINK_DEPENDS ${Map}
                        STREAMEXECUTOR_PLUGIN ON)
  target_link_options(${Target} PRIVATE "LINKER:--version-script=${Map}"
                      LINKER:--as-needed LINKER:--gc-sections)

  list(FILTER Arg_SOURCES EXCLUDE REGEX "\\.[ch]$")
  if(Arg_SOURCES)
    list(APPEND Arg_LINK StreamExecutor::Archive)
  endif()
  target_link_libraries(${Target} PRIVATE ${Arg_LINK} StreamExecutor::Headers)
endfunction()
