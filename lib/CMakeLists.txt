# Gives Target the name StreamExecutor::<Name>, here and when installed.
function(se_export Target Name)
  add_library(StreamExecutor::${Name} ALIAS ${Target})
  set_target_properties(${Target} PROPERTIES EXPORT_NAME ${Name})
  set_property(GLOBAL APPEND PROPERTY SE_EXPORTED_TARGETS ${Target})
endfunction()

add_library(StreamExecutorHeaders INTERFACE)
target_include_directories(StreamExecutorHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
se_export(StreamExecutorHeaders Headers)

# Adds the sources in some folders, of which each is one unity file.
function(se_add_folders Target)
  foreach(Directory IN LISTS ARGN)
    file(GLOB Sources CONFIGURE_DEPENDS ${Directory}/*.cpp)
    target_sources(${Target} PRIVATE ${Sources})
    string(MAKE_C_IDENTIFIER ${Directory} Group)
    set_source_files_properties(${Sources} PROPERTIES UNITY_GROUP ${Group})
  endforeach()
  set_target_properties(${Target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# What the runtime, the platforms and the tools share. It has no state that must
# be one for the process, so each links its own copy.
add_library(StreamExecutorSupport STATIC)
se_add_folders(StreamExecutorSupport Support Image CPU PTX OpenCLC)
target_include_directories(StreamExecutorSupport PUBLIC .)
target_include_directories(StreamExecutorSupport SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(StreamExecutorSupport PUBLIC StreamExecutorHeaders LLVMSupport
                      -pthread ${CMAKE_DL_LIBS})

# The runtime's code. Only tests of its insides link this as it is.
add_library(StreamExecutorRuntime OBJECT)
se_add_folders(StreamExecutorRuntime Plugin Core/* platforms platforms/host
               platforms/dry-run CAPI)
target_compile_options(StreamExecutorRuntime PRIVATE -fvisibility=hidden)
target_link_libraries(StreamExecutorRuntime PUBLIC StreamExecutorSupport)
if(SE_HAS_CUDA)
  se_add_folders(StreamExecutorRuntime CUDACompiler)
  target_include_directories(StreamExecutorRuntime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(StreamExecutorRuntime PRIVATE SE_HAS_CUDA
    SE_CUDA_MAJOR="${CUDAToolkit_VERSION_MAJOR}"
    SE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

# libstreamexecutor.so. Its threads and objects outlive whoever loaded it, so it
# is never unloaded.
set(Map ${PROJECT_SOURCE_DIR}/cmake/Runtime.map)
add_library(StreamExecutorC SHARED)
set_target_properties(StreamExecutorC PROPERTIES OUTPUT_NAME streamexecutor
  VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${Map}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
  INSTALL_RPATH "$ORIGIN/streamexecutor" BUILD_WITH_INSTALL_RPATH ON)
target_link_libraries(StreamExecutorC PUBLIC StreamExecutorHeaders PRIVATE StreamExecutorRuntime)
target_link_options(StreamExecutorC PRIVATE "LINKER:--version-script=${Map}"
                    LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
se_export(StreamExecutorC C)

add_library(StreamExecutorCXX INTERFACE)
target_include_directories(StreamExecutorCXX SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(StreamExecutorCXX INTERFACE StreamExecutorC LLVMSupport)
add_library(StreamExecutor::StreamExecutor ALIAS StreamExecutorCXX)
add_library(StreamExecutor::Archive ALIAS StreamExecutorCXX)
add_library(StreamExecutor::CUDACompiler ALIAS StreamExecutorCXX)

add_custom_target(StreamExecutorPlugins)

# Builds the current directory as a platform: StreamExecutor<Name> links it in,
# and streamexecutor-<Platform>.so is its plugin.
function(se_add_platform Name Platform)
  set(Library StreamExecutor${Name})
  string(MAKE_C_IDENTIFIER ${Platform} Id)
  file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER Sources EXCLUDE REGEX "/Plugin\\.cpp$")
  add_library(${Library} STATIC ${Sources})
  set_source_files_properties(Link.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(${Library} PUBLIC StreamExecutorSupport)
  target_link_options(${Library} INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>>:LINKER:-u,SE_link_${Id}>)

  streamexecutor_add_plugin(${Library}Plugin NAME ${Platform}
                            SOURCES Plugin.cpp LINK ${Library})
  set_target_properties(${Library}Plugin PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${SE_PLUGIN_DIR})
  add_dependencies(StreamExecutorPlugins ${Library}Plugin)
  set_property(GLOBAL APPEND PROPERTY SE_PLUGIN_TARGETS ${Library}Plugin)
endfunction()

if(SE_HAS_CUDA)
  add_subdirectory(platforms/cuda)
endif()
if(SE_HAS_OPENCL)
  add_subdirectory(platforms/opencl)
endif()
if(SE_HAS_PTX_CPU)
  add_subdirectory(platforms/ptx-cpu)
endif()
