add_library(StreamExecutorHeaders INTERFACE)
target_include_directories(StreamExecutorHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(StreamExecutorHeaders PROPERTIES EXPORT_NAME Headers)
add_library(StreamExecutor::Headers ALIAS StreamExecutorHeaders)

# The installed package defines the same targets, in StreamExecutorConfig.cmake.
streamexecutor_define_llvm("${LLVM_INCLUDE_DIRS}" LLVMSupport LLVM GLOBAL)
streamexecutor_define_targets(${SE_LIBRARY_DIR} GLOBAL)
if(SE_HAS_CUDA)
  streamexecutor_define_cuda_compiler(GLOBAL)
endif()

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
se_add_folders(StreamExecutorSupport Support Cache Image CPU PTX OpenCLC Effects)
target_include_directories(StreamExecutorSupport PUBLIC .)
target_include_directories(StreamExecutorSupport SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(StreamExecutorSupport PUBLIC StreamExecutor::Headers LLVMSupport
                      -pthread ${CMAKE_DL_LIBS})
se_precompile(StreamExecutorSupport)

# The runtime's code. Only tests of its insides link this as it is.
add_library(StreamExecutorRuntime OBJECT)
se_add_folders(StreamExecutorRuntime Plugin Core/* platforms platforms/host
               platforms/dry-run CAPI)
# GCC limits how far inlining may grow one file. In a unity file, the other
# sources would use that up, and leave calls on the quick path of a launch.
set_source_files_properties(CAPI/Launch.cpp PROPERTIES UNITY_GROUP ""
  SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(StreamExecutorRuntime PRIVATE -fvisibility=hidden)
target_link_libraries(StreamExecutorRuntime PUBLIC StreamExecutorSupport)
se_precompile(StreamExecutorRuntime llvm/Support/FormatVariadic.h)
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
set_target_properties(StreamExecutorC PROPERTIES OUTPUT_NAME streamexecutor EXPORT_NAME Runtime
  VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${Map}
  LIBRARY_OUTPUT_DIRECTORY $<1:${SE_LIBRARY_DIR}>
  INSTALL_RPATH "$ORIGIN/streamexecutor" BUILD_WITH_INSTALL_RPATH ON)
target_link_libraries(StreamExecutorC PRIVATE StreamExecutorRuntime)
target_link_options(StreamExecutorC PRIVATE "LINKER:--version-script=${Map}"
                    LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
add_library(StreamExecutor::Runtime ALIAS StreamExecutorC)
configure_file(../cmake/libStreamExecutor.ld ${SE_LIBRARY_DIR}/libStreamExecutor.a COPYONLY)

add_custom_target(StreamExecutorPlugins)
add_dependencies(StreamExecutor::C StreamExecutorC StreamExecutorPlugins)

if(NOT SE_SANITIZE AND (SE_HAS_CUDA OR SE_HAS_OPENCL))
  se_add_sealed_archive(StreamExecutorStatic EXPORTS "se_[a-z0-9_]+"
    INPUTS $<TARGET_OBJECTS:StreamExecutorRuntime> DEPENDS StreamExecutorRuntime)
endif()

# Builds the current directory as a platform. streamexecutor-<Platform>.so is
# its plugin, and StreamExecutor<Name> is its code, for tests of its insides.
function(se_add_platform Name Platform)
  set(Library StreamExecutor${Name})
  file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER Sources EXCLUDE REGEX "/(Link|Plugin)\\.cpp$")
  add_library(${Library} STATIC ${Sources})
  set_target_properties(${Library} PROPERTIES OUTPUT_NAME ${Library}Code)
  target_link_libraries(${Library} PUBLIC StreamExecutorSupport)
  se_precompile(${Library})

  # Unlike a user's plugin, this one cannot call the runtime.
  set(Plugin ${Library}Plugin)
  add_library(${Plugin} MODULE Plugin.cpp)
  streamexecutor_make_plugin(${Plugin} ${Platform})
  target_link_libraries(${Plugin} PRIVATE ${Library})
  if(NOT SE_SANITIZE)
    target_link_options(${Plugin} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${Plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${SE_PLUGIN_DIR}>)
  add_dependencies(StreamExecutorPlugins ${Plugin})
  set_property(GLOBAL APPEND PROPERTY SE_PLUGIN_TARGETS ${Plugin})
endfunction()

# Defines StreamExecutor::<Name>, with which a program links that platform in.
function(se_offer_linked_platform Name Platform)
  set(Library StreamExecutor${Name})
  add_library(${Library}Link OBJECT Link.cpp)
  target_link_libraries(${Library}Link PRIVATE StreamExecutor::Headers)
  target_sources(${Library} PRIVATE $<TARGET_OBJECTS:${Library}Link>)
  target_link_options(${Library} INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>>:LINKER:--undefined=SE_link_${Platform}>)

  if(SE_SANITIZE)
    add_library(StreamExecutor::${Name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(StreamExecutor::${Name} INTERFACE ${Library} StreamExecutor::Archive)
    return()
  endif()
  se_add_sealed_archive(${Library} EXPORTS SE_getPlatform_${Platform}
    INPUTS $<TARGET_FILE:${Library}> MEMBERS $<TARGET_OBJECTS:${Library}Link> DEPENDS ${Library})
  streamexecutor_define_platform(${Name} ${SE_LIBRARY_DIR} "${SE_SEALED_SYSTEM_LIBRARIES}" GLOBAL)
  add_dependencies(StreamExecutor::${Name} ${Library}Sealed StreamExecutorStaticSealed)
  set_property(GLOBAL APPEND PROPERTY SE_LINKED_PLATFORMS ${Name})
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
