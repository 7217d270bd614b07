# The package streamexecutor. In the build tree, PYTHONPATH=python finds it.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir ERROR_QUIET
                  OUTPUT_VARIABLE Hint OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_package(nanobind 3.1 CONFIG QUIET HINTS ${Hint})
endif()
# Python itself would have to be built with a sanitizer.
if(SE_SANITIZE)
  set(SE_ENABLE_PYTHON OFF)
endif()
se_decide(SE_HAS_PYTHON "the Python package" "${SE_ENABLE_PYTHON}" "${nanobind_FOUND}"
          "no Python of 3.10 or later was found, with its headers and nanobind 3")
set(SE_HAS_PYTHON ${SE_HAS_PYTHON} PARENT_SCOPE)
if(NOT SE_HAS_PYTHON)
  return()
endif()
set(SE_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)

set(Package ${CMAKE_CURRENT_BINARY_DIR}/streamexecutor)
file(GLOB Sources CONFIGURE_DEPENDS native/*.cpp)
# nanobind's own sources are neither ours to check, nor fit to share a file.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(Unity ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(StreamExecutorPython NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
                    NB_DOMAIN streamexecutor ${Sources})
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(StreamExecutorPython PROPERTIES OUTPUT_NAME _native
  EXPORT_COMPILE_COMMANDS ON UNITY_BUILD "${Unity}" UNITY_BUILD_BATCH_SIZE 0
  LIBRARY_OUTPUT_DIRECTORY $<1:${Package}> INSTALL_RPATH "$ORIGIN/lib")
target_compile_options(StreamExecutorPython PRIVATE -fno-plt)
target_compile_definitions(StreamExecutorPython PRIVATE SE_VERSION="${PROJECT_VERSION}")
target_link_libraries(StreamExecutorPython PRIVATE StreamExecutorC StreamExecutor::Headers)
# A run path would hide the interpreter's own, by which conda's libraries get the
# newer libstdc++ that they need.
target_link_options(StreamExecutorPython PRIVATE LINKER:--disable-new-dtags)
add_dependencies(StreamExecutorPython StreamExecutorPlugins)

file(MAKE_DIRECTORY ${Package})
file(GLOB Files CONFIGURE_DEPENDS streamexecutor/*.py* streamexecutor/py.typed streamexecutor/triton)
foreach(File IN LISTS Files)
  get_filename_component(Name ${File} NAME)
  file(CREATE_LINK ${File} ${Package}/${Name} SYMBOLIC)
endforeach()

# A wheel holds no links, so the runtime goes in under the name that is loaded.
get_property(Plugins GLOBAL PROPERTY SE_PLUGIN_TARGETS)
set(ForWheel COMPONENT Python EXCLUDE_FROM_ALL)
install(TARGETS StreamExecutorPython LIBRARY DESTINATION streamexecutor ${ForWheel})
install(PROGRAMS $<TARGET_FILE:StreamExecutorC> RENAME $<TARGET_SONAME_FILE_NAME:StreamExecutorC>
        DESTINATION streamexecutor/lib ${ForWheel})
if(Plugins)
  install(TARGETS ${Plugins} LIBRARY DESTINATION streamexecutor/lib/streamexecutor ${ForWheel})
endif()
