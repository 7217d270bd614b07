# How this project's own code is compiled. None of it reaches a user's targets.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out as an installation is.
set(SE_LIBRARY_DIR ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(SE_PLUGIN_SUBDIR ${CMAKE_INSTALL_LIBDIR}/streamexecutor)
set(SE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/${SE_PLUGIN_SUBDIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${SE_LIBRARY_DIR})

add_compile_options(-Wall -Wextra -Werror=switch $<$<BOOL:${SE_WERROR}>:-Werror>
                    -ffunction-sections -fdata-sections
                    $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
# GCC raises this falsely inside LLVM's headers, and LLVM's own build drops it.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
# C has no way to leave a parameter unnamed.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-unused-parameter>)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
if(SE_SANITIZE)
  add_compile_options(-fsanitize=${SE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SE_SANITIZE})
  add_library(SESanitizerOptions OBJECT cmake/SanitizerOptions.cpp)
endif()

# When each file is compiled alone, much of the time goes to a few headers that
# nearly all of a target's files include. These are LLVM's Error.h and the given
# ones. None is ours, so a missing include of ours still fails.
function(se_precompile Target)
  if(CMAKE_UNITY_BUILD OR NOT PROJECT_IS_TOP_LEVEL OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    return()
  endif()
  foreach(Header llvm/Support/Error.h ${ARGN})
    target_precompile_headers(${Target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${Header}$<ANGLE-R>>")
  endforeach()
endfunction()

# Adds a program that finds the runtime and the plugins beside it, wherever the
# tree is moved. With INSIDES it has the runtime's code itself, to test it. With
# AS_USER it has only what a user's program has.
function(se_add_program Name)
  cmake_parse_arguments(PARSE_ARGV 1 Arg "INSIDES;AS_USER" "" LINK)
  add_executable(${Name} ${Arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${Name} PRIVATE ${Arg_LINK} $<TARGET_NAME_IF_EXISTS:SESanitizerOptions>)
  if(Arg_INSIDES)
    target_link_libraries(${Name} PRIVATE StreamExecutorRuntime)
    # A plugin that needs the runtime must get this one.
    target_link_options(${Name} PRIVATE LINKER:--export-dynamic-symbol=se_*)
  elseif(Arg_AS_USER)
    target_link_libraries(${Name} PRIVATE StreamExecutor::StreamExecutor)
  else()
    target_link_libraries(${Name} PRIVATE StreamExecutorSupport StreamExecutorC)
  endif()
  set_target_properties(${Name} PROPERTIES
    INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR};$ORIGIN/../${SE_PLUGIN_SUBDIR}"
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH_USE_LINK_PATH ON
    STREAMEXECUTOR_NO_RUN_PATH ON)
  add_dependencies(${Name} StreamExecutorPlugins)
endfunction()
