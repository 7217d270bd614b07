# Functions for projects that use StreamExecutor.

# Gives a module a plugin's name and exports. Users call the next function.
function(streamexecutor_make_plugin Target Platform)
  string(TOLOWER ${Platform} Name)
  set(Map ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Plugin.map)
  set_target_properties(${Target} PROPERTIES PREFIX ""
                        OUTPUT_NAME streamexecutor-${Name} LINK_DEPENDS ${Map}
                        STREAMEXECUTOR_PLUGIN ON)
  target_link_options(${Target} PRIVATE "LINKER:--version-script=${Map}"
                      LINKER:--as-needed LINKER:--gc-sections)
endfunction()

# streamexecutor_add_plugin(<target> NAME <platform> SOURCES <file>...
#                           [LINK <library>...])
#
# Builds streamexecutor-<platform>.so. A source in C++ names its PlatformDriver
# with SE_DEFINE_PLUGIN; one in C defines SE_getPlugin itself. The plugin exports
# that one symbol, and keeps its copy of LLVM to itself. One in C++ needs
# libstreamexecutor.so only if it calls it, as host::HostPlatformDevice does.
function(streamexecutor_add_plugin Target)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" NAME "SOURCES;LINK")
  if(NOT Arg_NAME OR NOT Arg_SOURCES OR Arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "streamexecutor_add_plugin needs NAME and SOURCES")
  endif()
  add_library(${Target} MODULE ${Arg_SOURCES})
  streamexecutor_make_plugin(${Target} ${Arg_NAME})

  list(FILTER Arg_SOURCES EXCLUDE REGEX "\\.[ch]$")
  if(Arg_SOURCES)
    list(APPEND Arg_LINK StreamExecutor::Archive)
  endif()
  target_link_libraries(${Target} PRIVATE ${Arg_LINK} StreamExecutor::Headers)
endfunction()

# streamexecutor_embed(<target> SOURCE <file> [HEADER <name>] [NAMESPACE <name>]
#                      [KERNELS <signature>...] [INCLUDES <header>...]
#                      [TYPES <struct>...] [OPENCL_FLAGS <flag>...]
#                      [ARCHITECTURE <number>] [NVCC_FLAGS <flag>...]
#                      [PTX_VERSION <x.y>])
#
# Has se-bindgen make a header from a .cu, .ptx or .cl file, and puts it on the
# target's include path. By default the header of x.cu is x.cu.h. A .cu file is
# compiled to PTX by nvcc, by default for architecture 75. PTX_VERSION lowers the
# PTX's version, for drivers older than the toolkit. OPENCL_FLAGS are -I, -D and
# -cl-std=.
function(streamexecutor_embed Target)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "" "SOURCE;HEADER;NAMESPACE;ARCHITECTURE;PTX_VERSION"
                        "KERNELS;INCLUDES;TYPES;OPENCL_FLAGS;NVCC_FLAGS")
  if(NOT Arg_SOURCE OR Arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "streamexecutor_embed needs SOURCE, and got: ${ARGN}")
  endif()
  get_filename_component(Code "${Arg_SOURCE}" ABSOLUTE)
  if(NOT Arg_HEADER)
    get_filename_component(Arg_HEADER "${Code}.h" NAME)
  endif()
  set(Directory "${CMAKE_CURRENT_BINARY_DIR}/${Target}.kernels")
  set(Header "${Directory}/${Arg_HEADER}")
  get_filename_component(Parent "${Header}" DIRECTORY)
  file(MAKE_DIRECTORY "${Parent}")

  if((Code MATCHES "\\.cu$" OR Arg_PTX_VERSION) AND NOT CUDAToolkit_NVCC_EXECUTABLE)
    find_package(CUDAToolkit REQUIRED)
  endif()
  set(Flags ${Arg_OPENCL_FLAGS})
  if(Arg_PTX_VERSION)
    list(APPEND Flags --ptx-version=${Arg_PTX_VERSION} "--ptxas=${CUDAToolkit_BIN_DIR}/ptxas")
  endif()
  set(Dependencies)
  if(Code MATCHES "\\.cl$")
    list(APPEND Flags "--depfile=${Header}.d")
    set(Dependencies DEPFILE "${Header}.d")
  elseif(Code MATCHES "\\.cu$")
    if(NOT Arg_ARCHITECTURE)
      set(Arg_ARCHITECTURE 75)
    endif()
    string(REPLACE " " "\\ " Quoted "${Header}.ptx")
    add_custom_command(OUTPUT "${Header}.ptx" DEPENDS "${Code}" DEPFILE "${Header}.d"
      COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ptx -arch=compute_${Arg_ARCHITECTURE}
              ${Arg_NVCC_FLAGS} -MD -MF "${Header}.d" -MT "${Quoted}"
              "${Code}" -o "${Header}.ptx"
      VERBATIM)
    set(Code "${Header}.ptx")
  endif()

  list(TRANSFORM Arg_KERNELS PREPEND --kernel=)
  list(TRANSFORM Arg_INCLUDES PREPEND --include=)
  list(TRANSFORM Arg_TYPES PREPEND --type=)
  list(TRANSFORM Arg_NAMESPACE PREPEND --namespace=)
  add_custom_command(OUTPUT "${Header}" DEPENDS "${Code}" StreamExecutor::se-bindgen
    ${Dependencies}
    COMMAND StreamExecutor::se-bindgen "${Code}" -o "${Header}" ${Arg_NAMESPACE}
            ${Arg_KERNELS} ${Arg_INCLUDES} ${Arg_TYPES} ${Flags}
    VERBATIM)
  string(MAKE_C_IDENTIFIER "${Target}_${Arg_HEADER}" Maker)
  add_custom_target(${Maker} DEPENDS "${Header}")
  add_dependencies(${Target} ${Maker})

  get_target_property(Type ${Target} TYPE)
  set(Scope PUBLIC)
  if(Type STREQUAL INTERFACE_LIBRARY)
    set(Scope INTERFACE)
  endif()
  target_include_directories(${Target} ${Scope} "$<BUILD_INTERFACE:${Directory}>")
endfunction()
