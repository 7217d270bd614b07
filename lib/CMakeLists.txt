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

# One archive, from which the linker takes only what is used: a plugin gets the
# adapter and Support, but not the core.
add_library(StreamExecutorArchive STATIC)
set_target_properties(StreamExecutorArchive PROPERTIES OUTPUT_NAME StreamExecutor)
target_compile_features(StreamExecutorArchive PUBLIC cxx_std_17)
target_include_directories(StreamExecutorArchive PRIVATE .)
target_include_directories(StreamExecutorArchive SYSTEM
                           PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(StreamExecutorArchive PUBLIC StreamExecutorHeaders
                      StreamExecutor::LLVM -pthread ${CMAKE_DL_LIBS})
se_export(StreamExecutorArchive Archive)

foreach(Directory Support Image Core/* Plugin CPU PTX OpenCLC platforms
                  platforms/host platforms/dry-run)
  file(GLOB Sources CONFIGURE_DEPENDS ${Directory}/*.cpp)
  target_sources(StreamExecutorArchive PRIVATE ${Sources})
  string(MAKE_C_IDENTIFIER ${Directory} Group)
  set_source_files_properties(${Sources} PROPERTIES UNITY_GROUP ${Group})
endforeach()
set_target_properties(StreamExecutorArchive PROPERTIES UNITY_BUILD_MODE GROUP)
# Its two sides, and the start-up hook, go into different binaries.
set_source_files_properties(Plugin/PluginAdapter.cpp Plugin/LinkPlatform.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The installed package makes these two afresh, in StreamExecutorConfig.cmake.
include(StreamExecutorLinking)
streamexecutor_define_targets(LLVMSupport LLVM ${SE_PLUGIN_DIR})

# For this project's own programs and platforms.
add_library(StreamExecutorInternal INTERFACE)
target_include_directories(StreamExecutorInternal INTERFACE .)
target_link_libraries(StreamExecutorInternal INTERFACE StreamExecutorArchive)

add_custom_target(StreamExecutorPlugins)
add_dependencies(StreamExecutor::StreamExecutor StreamExecutorPlugins)

# Builds the current directory as a platform: StreamExecutor::<Name> links it
# in, and streamexecutor-<Platform>.so is its plugin.
function(se_add_platform Name Platform)
  set(Library StreamExecutor${Name})
  string(MAKE_C_IDENTIFIER ${Platform} Id)
  file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER Sources EXCLUDE REGEX "/Plugin\\.cpp$")
  add_library(${Library} STATIC ${Sources})
  set_source_files_properties(Link.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${Library} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${Library} PUBLIC StreamExecutorArchive)
  target_link_options(${Library} INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>>:LINKER:-u,SE_link_${Id}>)

  streamexecutor_add_plugin(${Library}Plugin NAME ${Platform}
                            SOURCES Plugin.cpp LINK ${Library})
  target_link_libraries(${Library}Plugin PRIVATE StreamExecutorInternal)
  set_target_properties(${Library}Plugin PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${SE_PLUGIN_DIR})
  add_dependencies(StreamExecutorPlugins ${Library}Plugin)
  set_property(GLOBAL APPEND PROPERTY SE_PLUGIN_TARGETS ${Library}Plugin)
endfunction()

if(SE_HAS_CUDA)
  add_subdirectory(platforms/cuda)
  add_subdirectory(CUDACompiler)
endif()
if(SE_HAS_OPENCL)
  add_subdirectory(platforms/opencl)
endif()
if(SE_HAS_PTX_CPU)
  add_subdirectory(platforms/ptx-cpu)
endif()
