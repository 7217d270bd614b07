# A script that makes the archive Output from one sealed object, and from the
# Members as they are. The sealed object holds the symbols of Inputs that match
# Exports, and what they need of Libraries. Its other symbols are local, so its
# LLVM cannot meet the program's.

cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE Printed COMMAND_ERROR_IS_FATAL ANY)
  set(Printed "\n${Printed}" PARENT_SCOPE)
endfunction()

# Lists the global symbols of some files whose name and type match a pattern.
function(list_symbols Out Pattern)
  run(${Nm} --portability --extern-only --defined-only ${ARGN})
  string(REGEX MATCHALL "\n${Pattern} " Symbols "${Printed}")
  list(TRANSFORM Symbols REPLACE "^\n([^ ]+) .*" "\\1")
  list(REMOVE_DUPLICATES Symbols)
  set(${Out} ${Symbols} PARENT_SCOPE)
endfunction()

get_filename_component(Name "${Output}" NAME_WE)
set(Object ${Name}.o)

list_symbols(Roots "${Exports} T" ${Inputs})
list(TRANSFORM Roots PREPEND -Wl,--undefined= OUTPUT_VARIABLE Flags)
# A section that stayed in a group could be dropped for the program's own copy.
run(${Linker} -r -nostdlib -Wl,--force-group-allocation,--gc-sections ${Flags}
    ${Inputs} ${Libraries} -o ${Object})

# GCC's unique symbols can be made local only once they are weak. Before 2.39,
# objcopy cannot weaken them, and then names of their own keep them apart.
list_symbols(Unique "[^ \n]+ u" ${Object})
list(TRANSFORM Unique REPLACE ".+" "--redefine-sym=\\0=\\0.${Name};--weaken-symbol=\\0.${Name}")
run(${Objcopy} ${Unique} ${Object})
list(TRANSFORM Roots PREPEND --keep-global-symbol=)
run(${Objcopy} ${Roots} ${Object})

file(REMOVE "${Output}")
run(${Ar} rcs "${Output}" ${Object} ${Members})
file(REMOVE ${Object})
