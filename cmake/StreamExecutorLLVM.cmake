# Chooses the LLVM that a program's C++ is built with. The runtime has its own.

# Reduces LLVMSupport and what it needs to paths and flags, so that a user needs
# none of the packages that LLVM's own configuration looks for.
function(streamexecutor_flatten_llvm ArchivesOut OthersOut)
  set(Archives "")
  set(Others "")
  get_target_property(Needed LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM Needed REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  foreach(Name LLVMSupport ${Needed})
    set(Library ${Name})
    set(Type "")
    if(NOT Name OR Name MATCHES "z3|^Threads::")
      continue()
    elseif(TARGET ${Name})
      get_target_property(Type ${Name} TYPE)
      get_target_property(IsImported ${Name} IMPORTED)
      if(Type STREQUAL INTERFACE_LIBRARY)
        continue()
      elseif(IsImported)
        get_target_property(Library ${Name} LOCATION)
      else()
        set(Library $<TARGET_FILE:${Name}>)
      endif()
    elseif(NOT Name MATCHES "^[-/]")
      set(Library -l${Name})
    endif()
    if(Name MATCHES "^LLVM" AND Type STREQUAL STATIC_LIBRARY)
      list(APPEND Archives ${Library})
    else()
      list(APPEND Others ${Library})
    endif()
  endforeach()
  set(${ArchivesOut} ${Archives} PARENT_SCOPE)
  set(${OthersOut} ${Others} PARENT_SCOPE)
endfunction()

# Defines StreamExecutor::LLVM, which is LLVM Support. It is linked statically
# or, with STREAMEXECUTOR_SHARED_LLVM, as the shared libLLVM. A plugin always
# links it statically.
function(streamexecutor_define_llvm Includes Static Shared)
  set(Libraries ${Static})
  if(STREAMEXECUTOR_SHARED_LLVM)
    set(IsPlugin $<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_PLUGIN>>)
    list(TRANSFORM Libraries REPLACE ".+" "$<${IsPlugin}:\\0>")
    list(APPEND Libraries $<$<NOT:${IsPlugin}>:${Shared}>)
  endif()
  add_library(StreamExecutor::LLVM INTERFACE IMPORTED ${ARGN})
  set_target_properties(StreamExecutor::LLVM PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Includes}" INTERFACE_LINK_LIBRARIES "${Libraries}")

  # A shared object may be loaded by a host that exports another LLVM.
  set(IsSharedObject "$<IN_LIST:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY$<SEMICOLON>MODULE_LIBRARY>")
  set(Hides "$<AND:${IsSharedObject},$<NOT:$<BOOL:$<TARGET_PROPERTY:STREAMEXECUTOR_EXPORT_LLVM>>>>")
  target_link_options(StreamExecutor::LLVM INTERFACE
    "$<${Hides}:LINKER:--exclude-libs=libLLVMSupport.a:libLLVMDemangle.a>"
    "$<${Hides}:LINKER:-Bsymbolic-functions>")
endfunction()

# Defines it as the project's own LLVM, or else as the one in LLVM_DIR. If that
# is of no use, Problem says why.
function(streamexecutor_use_project_llvm Problem)
  if(NOT TARGET LLVMSupport)
    find_package(LLVM QUIET CONFIG PATHS "${LLVM_DIR}" NO_DEFAULT_PATH)
  endif()
  if(NOT TARGET LLVMSupport)
    set(${Problem} "LLVM_DIR names no directory that holds LLVMConfig.cmake." PARENT_SCOPE)
  elseif(LLVM_VERSION_MAJOR LESS 14)
    set(${Problem} "It needs LLVM 14 or later, but this project uses LLVM ${LLVM_VERSION_MAJOR}."
        PARENT_SCOPE)
  elseif(NOT LLVM_INCLUDE_DIRS)
    set(${Problem} "This project has LLVMSupport, but LLVM_INCLUDE_DIRS is not set here."
        PARENT_SCOPE)
  else()
    streamexecutor_define_llvm("${LLVM_INCLUDE_DIRS}" LLVMSupport LLVM)
  endif()
endfunction()
